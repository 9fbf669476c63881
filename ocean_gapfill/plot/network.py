"""A causal graph, or the network that does the filling: in a circle, by depth, or on the sites' positions."""

from collections import Counter
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ocean_gapfill.causes import delay_text, main_links, site_positions
from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.plot import style

Link = tuple[Any, Any, dict[str, Any]]

STABLE = 0.7  # a link found in fewer of the resamples is dashed
MOST_ARCS = 40  # of a model's network, which has no ranking into those that matter and the rest
MOST_IN_A_CIRCLE = 12  # more names than this are listed down the side, where they cannot collide
MOST_LISTED = 24  # in a larger graph, nodes without a drawn link are left out
MOST_ON_A_MAP = 12  # by default; the links of several variables run between the same few points
MOST_MARKED_ALIKE = 8  # arrows with one delay
FEWEST_DEPTHS = 3  # that make a string
_SIGNS = {1: ("#0072b2", "raises"), -1: ("#d55e00", "lowers"), 0: ("#555555", "involves a direction")}


def graph(network: Any, ax: Axes | None = None, most_links: int | None = None) -> Axes:
    """Arrows from cause to effect, wider where stronger, and marked with their delays.

    A string of sensors is laid out by depth, with downward links on the right and upward ones on the left.

    Parameters
    ----------
    network : networkx.DiGraph or Model
        `causal_graph(ds)`, `model.graph` or a model.
    ax : Axes, optional
        Where to draw; by default on a new figure.
    most_links : int, optional
        Draw so many of the strongest. By default, a causal graph's `main_links`, or 40 of a model's arcs.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> links = nx.DiGraph([("wind", "waves", {"strength": 0.2}), ("waves", "sst", {"strength": 0.1})])
    >>> graph(links, Figure().add_subplot(), most_links=1).get_title("left")
    'the 1 strongest of 2 links'
    """
    network = network if isinstance(network, nx.DiGraph) else network.graph
    ax = style.axes(ax, 6.5, 5.5)
    links = _strongest_links(network)
    drawn = links[: _how_many(network, most_links)]
    linked = {node for link in drawn for node in link[:2]}
    nodes = [node for node in network if node in linked or len(network) <= MOST_LISTED]
    nodes = [node for node in nodes if "represented_by" not in network.nodes[node]]
    depths = {node: network.nodes[node].get("depth") for node in nodes}
    known = [depth for depth in depths.values() if depth is not None]
    is_string = len(set(known)) >= FEWEST_DEPTHS and len(known) > len(nodes) / 2
    in_a_column = is_string or len(nodes) > MOST_IN_A_CIRCLE
    if is_string:
        nodes.sort(key=lambda node: -np.inf if depths[node] is None else depths[node])
    places = _column(ax, nodes) if in_a_column else _circle(ax, nodes)
    arrows = _Arrows.of(ax, drawn)
    for source, target, link in reversed(drawn):
        start, end = places[source], places[target]
        # In a column, a longer link swings wider, and so clears the shorter ones.
        bend = -(0.6 + 0.16 / abs(end - start).sum()) if in_a_column else 0.14
        colour = _SIGNS[link["sign"]][0] if "sign" in link else style.LINES[0]
        arrows.draw(link, start, end, bend, colour)
    signs = {link.get("sign") for *_, link in drawn}
    _key(
        ax,
        {meaning: colour for sign, (colour, meaning) in _SIGNS.items() if sign in signs},
        drawn,
        arrows.usual_delay,
        below=0,
    )
    _title(ax, len(drawn), len(links), "links")
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")  # the Axes keep their size, so the key keeps its room
    ax.set(xticks=[], yticks=[])  # or each layout would measure ticks that are not drawn
    ax.set_axis_off()
    return ax


def sites(
    network: nx.DiGraph, variable: str | None = None, ax: Axes | None = None, most_links: int | None = None
) -> Axes:
    """The links between sites, drawn on their positions and marked with their delays.

    Parameters
    ----------
    network : networkx.DiGraph
        `causal_graph` of a record of several sites.
    variable : str, optional
        Draw only the links into this variable.
    ax : Axes, optional
        Where to draw; by default on a new figure.
    most_links : int, optional
        Draw so many of the strongest; by default, the few that matter.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> links = nx.DiGraph([("west", "east", {"strength": 0.2})])
    >>> links.add_node("west", variable="sst", site="A", latitude=0.0, longitude=165.0)
    >>> links.add_node("east", variable="sst", site="B", latitude=0.0, longitude=-170.0)
    >>> sites(links, ax=Figure().add_subplot()).get_xlabel()
    'longitude'
    """
    positions, nodes = site_positions(network), network.nodes
    if len(set(positions.values())) < 2:
        raise InputError("The graph has no two sites with positions. Draw it with plot.graph, or give the positions.")
    variables = list(dict.fromkeys(name for _, name in nodes(data="variable")))
    if variable not in (None, *variables):
        raise InputError(f"There is no variable {variable!r}. Choose from: {', '.join(variables)}.")

    def is_wanted(source: Any, target: Any) -> bool:
        ends = {positions.get(nodes[node].get("site")) for node in (source, target)}
        return len(ends - {None}) == 2 and variable in (None, nodes[target]["variable"])

    between = nx.subgraph_view(network, filter_edge=is_wanted)
    links = _strongest_links(between)
    drawn = _strongest_links(main_links(between, most_links))[: MOST_ON_A_MAP if most_links is None else None]
    ax = style.axes(ax, 8, 5.5)
    places, stretch = _map(ax, positions)
    arrows = _Arrows.of(ax, drawn, stretch)
    colours: dict[str, str] = {}
    earlier: Counter[tuple[str, str]] = Counter()
    for source, target, link in drawn:
        kind = " → ".join(dict.fromkeys(style.plain(nodes[node]["variable"], 24) for node in (source, target)))
        colour = colours.setdefault(kind, style.LINES[len(colours)] if len(colours) < len(style.LINES) else style.GREY)
        ends = nodes[source]["site"], nodes[target]["site"]
        earlier[ends] += 1  # links between the same two sites bend more and more
        bend = -0.5 * earlier[ends]
        arrows.draw(link, places[ends[0]], places[ends[1]], bend, colour)
    _key(ax, colours, drawn, arrows.usual_delay, below=-0.12)
    _title(ax, len(drawn), len(links), "links between sites")
    return ax


def _strongest_links(network: nx.DiGraph) -> list[Link]:
    """Links between different series, the strongest first."""
    links = (link for link in network.edges(data=True) if link[0] != link[1])
    return sorted(links, key=lambda link: -_strength(link[2]))


def _strength(link: dict[str, Any]) -> float:
    return abs(float(link.get("strength", 1)))


def _how_many(network: nx.DiGraph, most_links: int | None) -> int:
    if most_links is not None:
        return whole_number("The number of links", most_links, 0)
    return len(main_links(network).edges) if "false_discovery_rate" in network.graph else MOST_ARCS


def _circle(ax: Axes, nodes: list[Any]) -> dict[Any, Floats]:
    """Names stand outside it, clear of the arrows."""
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(nodes)) / max(len(nodes), 1)
    places = dict(zip(nodes, np.column_stack([np.cos(angles), np.sin(angles)]).round(6), strict=True))
    for node, (x, y) in places.items():
        ax.plot(x, y, "o", ms=10, color=style.OBSERVED, zorder=3)
        side = "center" if abs(x) < 0.15 else "right" if x < 0 else "left"
        height = "center" if abs(y) < 0.9 else "top" if y < 0 else "bottom"
        ax.text(1.1 * x, 1.1 * y, style.plain(node, 40).replace("[", "\n["), ha=side, va=height, fontsize="small")
    ax.update_datalim([(-1.7, -1.35), (1.7, 1.35)])  # with room for the names
    return places


def _column(ax: Axes, nodes: list[Any]) -> dict[Any, Floats]:
    """From the top down, each joined to its name by a faint line."""
    places = {node: np.array([0.0, height]) for node, height in zip(nodes, np.linspace(1, 0, len(nodes)), strict=True)}
    size = "small" if len(nodes) <= MOST_LISTED else "x-small"
    for node, (x, y) in places.items():
        ax.plot(x, y, "o", ms=6, color=style.OBSERVED, zorder=3)
        ax.text(-0.41, y, style.plain(node, 40), ha="right", va="center", fontsize=size)
    ax.hlines([y for _, y in places.values()], -0.4, 0, color="#e3e6e9", lw=0.7, zorder=0)
    ax.update_datalim([(-0.95, -0.04), (0.45, 1.04)])  # with room for the names
    return places


def _map(ax: Axes, positions: dict[str, tuple[float, float]]) -> tuple[dict[str, Floats], float]:
    """Each site's place, and how much longer a degree of latitude is drawn than one of longitude."""
    longitude, latitude = np.array(list(positions.values())).T
    # The map is cut in the widest gap between the sites, so that an array across the date line stays whole.
    around = np.sort(longitude % 360)
    west = around[np.diff(around, prepend=around[-1] - 360).argmax()]
    longitude = west + (longitude % 360 - west) % 360
    places = dict(zip(positions, np.column_stack([longitude, latitude]), strict=True))
    ax.plot(longitude, latitude, "o", ms=7, color=style.OBSERVED, zorder=3)
    for name, place in places.items():
        below: style.Look = {"xytext": (0, -9), "textcoords": "offset points", "ha": "center", "va": "top"}
        ax.annotate(style.plain(name, 24), tuple(place), fontsize="small", color=style.OBSERVED, zorder=2, **below)
    stretch = 1 / max(np.cos(np.radians(latitude.mean())), 0.1)
    ax.set_aspect(stretch, adjustable="datalim")
    ax.margins(0.12)
    ax.set(xlabel="longitude", ylabel="latitude")
    ax.xaxis.set_major_formatter(lambda value, _: _degrees(180 - (180 - value) % 360, "W", "E"))
    ax.yaxis.set_major_formatter(lambda value, _: _degrees(value, "S", "N"))
    return places, stretch


def _degrees(value: float, negative: str, positive: str) -> str:
    value = round(value, 6)
    return f"{abs(value):g}°" + ("" if value % 180 == 0 else negative if value < 0 else positive)


def _is_stable(link: dict[str, Any]) -> bool:
    return not link.get("stability", 1) < STABLE


class _Arrows(NamedTuple):
    """What the arrows of one picture share."""

    ax: Axes
    greatest_strength: float
    usual_delay: str | None  # among many arrows it is left to the key, for its marks would cover them
    stretch: float  # of the upward axis

    @classmethod
    def of(cls, ax: Axes, drawn: list[Link], stretch: float = 1) -> "_Arrows":
        delays = Counter(delay_text(link) for *_, link in drawn if "delay" in link)
        usual = next((delay for delay, count in delays.most_common(1) if count > MOST_MARKED_ALIKE), None)
        return cls(ax, max((_strength(link) for *_, link in drawn), default=0) or 1, usual, stretch)

    def draw(self, link: dict[str, Any], start: Floats, end: Floats, bend: float, colour: str) -> None:
        """Bent, so that the two ways between a pair lie apart. The delay stands half way along."""
        weight = _strength(link) / self.greatest_strength
        look = {"color": colour, "ls": "-" if _is_stable(link) else (0, (4, 2)), "lw": 0.8 + 3 * weight}
        shape = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "shrinkA": 6, "shrinkB": 6}
        # An arrow is slow to measure, and lies within the Axes, so the layout need not.
        self.ax.annotate(
            "", tuple(end), tuple(start), arrowprops=look | shape | {"mutation_scale": 13}, in_layout=False
        )
        east, north = end - start
        x, y = middle = (start + end) / 2 + bend / 2 * np.array([north * self.stretch, -east / self.stretch])
        self.ax.update_datalim([middle])
        if "delay" in link and (delay := delay_text(link)) != self.usual_delay:
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
            self.ax.text(x, y, delay, ha="center", va="center", fontsize="x-small", color=colour, bbox=box, zorder=4)


def _key(ax: Axes, colours: dict[str, str], drawn: list[Link], usual_delay: str | None, below: float) -> None:
    handles = [Line2D([], [], color=colour, lw=2, label=meaning) for meaning, colour in colours.items()]
    if not all(_is_stable(link) for *_, link in drawn):
        handles.append(Line2D([], [], color=style.GREY, ls="--", label=f"found in under {STABLE:.0%} of resamples"))
    if usual_delay:
        handles.append(Line2D([], [], ls="", label=f"delay {usual_delay} unless marked"))
    if handles:
        place: style.Look = {"loc": "upper center", "bbox_to_anchor": (0.5, below)}
        ax.legend(handles=handles, ncols=2, frameon=False, fontsize="small", **place)


def _title(ax: Axes, drawn: int, total: int, things: str) -> None:
    note = f"no {things}" if not total else f"the {drawn} strongest of {total} {things}" if drawn < total else ""
    ax.set_title(note, loc="left", fontsize="small", color=style.GREY)
