"""The graph of the links that are significant, and the few of them that matter."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ocean_gapfill.causality.discovery import adjusted, cutoff
from ocean_gapfill.causality.grids import SeriesLink, as_flows, delayed_links
from ocean_gapfill.causes.anomalies import Anomalies, Data
from ocean_gapfill.causes.flows import ATTRIBUTES, Length, delays_in_steps
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel, Series

MOST_RESAMPLES = 10_000
MAIN_LINKS = (8, 20)  # between these, as many as would join the series in a chain
NEGLIGIBLE = 0.05  # of the strongest link; a long record makes even such links significant
_HOURS_IN = {"d": 24, "h": 1, "min": 1 / 60, "s": 1 / 3600}


def causal_graph(
    ds: Data,
    variables: Sequence[str] | None = None,
    false_discovery_rate: float = 0.05,
    multivariate: bool = True,
    step: int = 1,
    remove_cycles: bool = True,
    resamples: int = 100,
    seed: int = 0,
    settings: Settings | None = None,
    *,
    max_delay: Length = 24,
) -> nx.DiGraph:
    """Which series drive which, how strongly, and with what delay, from observations only.

    A link says that the source's past helps to forecast the target, beyond what the past of all other series does.
    Readings of one thing, such as a wind's speed, gust and components, or twin sensors, neither cause nor hide each
    other. The graph may have cycles.

    Parameters
    ----------
    ds : Dataset, or dict of them
        The record, or one for each site's name, as `open_sites` gives.
    variables : list of str, optional
        The variables or series to take. The rest are ignored.
    false_discovery_rate : float
        At most this share of the links is expected to be false.
    multivariate : bool
        Hold the other series fixed, so that a common driver or a go-between makes no link.
    step : {1, 2}
        The length of the forward difference.
    remove_cycles : bool
        Subtract the annual, daily and tidal cycles first: series that only share one would seem to drive each other.
    resamples, seed : int
        Of the block bootstrap that gives each link's `stability`. With no resamples it is left out.
    settings : Settings, optional
        How to read the record.
    max_delay : int or duration
        How far back to look: a number of each target's time steps, or a duration such as "60D", up to 500 steps.
        1 gives Liang's flow.

    Returns
    -------
    networkx.DiGraph
        Each link has its `rank` and its `strength`: of what the other series leave unexplained in the target's change
        over four steps, the share that the source explains. It has its `delay` in the target's time steps, and
        `delay_hours` in a dated record; its `sign`, 1 if the target rises after the source does, -1 if it falls, and
        0 for a direction; its `stability`; and the values of `information_flow`. Each node has its `variable` and,
        where known, its `depth`, `site`, `latitude` and `longitude`. A copy or a derived series has no links, and is
        `represented_by` another.

    Examples
    --------
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> graph = causal_graph(simulate_buoy()[1])
    >>> graph.edges["wind_speed", "wave_height"]["sign"], graph.nodes["wind_gust"]["represented_by"]
    (1, 'wind_speed')
    """
    if not (isinstance(false_discovery_rate, Real) and 0 < false_discovery_rate < 1):
        raise InputError(f"The false discovery rate is {false_discovery_rate!r}. Give a share, such as 0.05.")
    resamples = whole_number("The number of resamples", resamples, 0, MOST_RESAMPLES)
    check_seed(seed)
    anomalies = Anomalies.of(ds, settings, variables, remove_cycles)
    delays = delays_in_steps(anomalies, max_delay)
    series = anomalies.series
    links = delayed_links(anomalies.grids, step, delays, multivariate)
    p_value = as_flows(links, len(series)).p_value
    adjusted_p_value = adjusted(p_value)

    graph = nx.DiGraph(false_discovery_rate=float(false_discovery_rate), max_delay=delays[0])
    graph.add_nodes_from((each.label, _node(each, anomalies)) for each in series)
    significant = [pair for pair in links if adjusted_p_value[pair] <= false_discovery_rate]
    significant.sort(key=lambda pair: -links[pair].mean("strength"))
    threshold = cutoff(p_value, false_discovery_rate)
    for rank, pair in enumerate(significant, start=1):
        source, target = (series[end] for end in pair)
        values = {"rank": rank, **_link(links[pair], source, target, anomalies.own_panels[target.label])}
        values["adjusted_p_value"] = float(adjusted_p_value[pair])
        if resamples:
            values["stability"] = links[pair].stability(threshold, resamples, seed)
        graph.add_edge(source.label, target.label, **values)
    return graph


def link_table(graph: nx.DiGraph) -> pd.DataFrame:
    """A graph's links as a table, the strongest first.

    Parameters
    ----------
    graph : networkx.DiGraph
        From `causal_graph` or `main_links`, or a model's `graph`.

    Returns
    -------
    DataFrame
        A row for each link: `source`, `target`, and each of its attributes.

    Examples
    --------
    >>> link_table(nx.DiGraph([("rain", "salinity", {"strength": 0.1}), ("wind", "waves", {"strength": 0.3})]))
      source    target  strength
    0   wind     waves       0.3
    1   rain  salinity       0.1
    """
    rows = [{"source": source, "target": target, **values} for source, target, values in _strongest_first(graph)]
    if_empty = ["source", "target", "rank", "strength", "delay", "delay_hours", "sign", *ATTRIBUTES, "stability"]
    return pd.DataFrame(rows, columns=None if rows else if_empty)


def main_links(graph: nx.DiGraph, most: int | None = None) -> nx.DiGraph:
    """The same graph with only the links that matter, which is what the command and the pictures show.

    Parameters
    ----------
    graph : networkx.DiGraph
        From `causal_graph`.
    most : int, optional
        Keep so many of the strongest. By default 8 for a buoy and up to 20 for many series, less any that are
        negligible beside the first.

    Returns
    -------
    networkx.DiGraph
        With all the nodes.

    Examples
    --------
    >>> graph = nx.DiGraph([("wind", "waves", {"strength": 0.3}), ("waves", "sst", {"strength": 0.001})])
    >>> list(main_links(graph).edges)
    [('wind', 'waves')]
    """
    links = _strongest_first(graph)
    if most is None:
        links = [link for link in links if link[2]["strength"] >= NEGLIGIBLE * links[0][2]["strength"]]
        most = int(np.clip(sum("represented_by" not in node for node in graph.nodes.values()) - 1, *MAIN_LINKS))
    main = nx.create_empty_copy(graph)
    main.add_edges_from(links[: whole_number("The number of links", most, 0)])
    return main


def site_positions(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    """The longitude and latitude of each of a graph's sites that has them.

    Parameters
    ----------
    graph : networkx.DiGraph
        From `causal_graph`.

    Returns
    -------
    dict
        By the site's name. It is empty for a record of one site.

    Examples
    --------
    >>> graph = nx.DiGraph()
    >>> graph.add_node("sst[station=A]", site="A", latitude=0.0, longitude=165.0)
    >>> site_positions(graph)
    {'A': (165.0, 0.0)}
    """
    placed = [node for node in graph.nodes.values() if {"site", "latitude", "longitude"} <= node.keys()]
    return {node["site"]: (node["longitude"], node["latitude"]) for node in placed}


def delay_text(link: Mapping[Any, Any]) -> str:
    """A link's delay, in the unit that suits it.

    >>> [delay_text({"delay": 3, "delay_hours": hours}) for hours in (0.5, 3, 72)], delay_text({"delay": 1})
    (['30 min', '3 h', '3 d'], '1 step')
    """
    if (hours := link.get("delay_hours")) is None:
        return "1 step" if link["delay"] == 1 else f"{link['delay']} steps"
    unit = next((unit for unit, length in _HOURS_IN.items() if hours >= 2 * length or np.isclose(hours, length)), "s")
    return f"{np.format_float_positional(hours / _HOURS_IN[unit], 3, fractional=False, trim='-')} {unit}"


def _strongest_first(graph: nx.DiGraph) -> list[tuple[str, str, dict[str, Any]]]:
    return sorted(graph.edges(data=True), key=lambda link: -link[2]["strength"])


def _node(series: Series, anomalies: Anomalies) -> dict[str, Any]:
    """What is not known is left out, for graph files have no word for it."""
    known: dict[str, Any] = {"variable": series.variable, "depth": series.depth}
    if site := anomalies.sites.get(series.label):
        known |= {"site": site.name, **(site.position._asdict() if site.position else {})}
    known["represented_by"] = anomalies.represented_by.get(series.label)
    return {name: value for name, value in known.items() if value is not None}


def _link(link: SeriesLink, source: Series, target: Series, panel: Panel) -> dict[str, Any]:
    main = link.main
    return {
        "strength": link.mean("strength"),
        "delay": main.delay,
        **({"delay_hours": round(24 * panel.step * main.delay, 9)} if panel.dated else {}),
        "sign": 0 if source.circular or target.circular else main.sign,
        "flow": link.flow,
        "normalized_flow": link.mean("normalized_flow"),
        "standard_error": link.standard_error,
        "count": main.count,
        "p_value": link.p_value,
    }
