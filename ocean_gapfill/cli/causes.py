"""The verb that shows which series drive which."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import printable, say, show
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

FLOW_COLUMNS = ["time", "source", "target", "flow", "normalized_flow", "adjusted_p_value", "count"]
PICTURE_EXTENSIONS = (".png", ".svg", ".pdf")
_EFFECTS = {1: "raises", -1: "lowers", 0: ""}


@click.command(cls=Verb)
@options.output("Also write all the links: .graphml, .dot or .csv. With --flows or --window, .csv.", required=False)
@click.option(
    "--plot", "picture", type=options.PATH, help="Draw the links, or map those between sites: .png, .svg or .pdf."
)
@click.option("--all", "every_link", is_flag=True, help="Show every significant link, not only the few that matter.")
@options.variables("Take this variable, and ignore those not named. Repeat it for each.")
@options.span("--max-delay", "How far back to look, such as 60D, or so many steps.", default=24)
@click.option(
    "--false-discovery-rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    help="Expected share of false links among those found.",
)
@click.option("--multivariate/--bivariate", default=True, help="Whether each link allows for all other series.")
@click.option("--step", type=click.IntRange(1, 2), default=1, help="Time steps in the forward difference.")
@click.option(
    "--remove-cycles/--keep-cycles",
    default=True,
    help="Whether to remove the cycles that series share, which make false links.",
)
@click.option("--resamples", type=click.IntRange(0), default=100, help="Bootstrap rounds for each link's stability.")
@options.seed
@click.option("--flows", is_flag=True, help="List Liang's one-step flow between every pair, significant or not.")
@options.span("--window", "List the flows in a moving window of this length, such as 180D, or of so many steps.")
@options.span("--stride", "How far the window moves each time.")
@options.record
def causes(
    files: tuple[Path, ...],
    output: Path | None,
    picture: Path | None,
    every_link: bool,
    flows: bool,
    window: Any,
    stride: Any,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
    **request: Any,
) -> None:
    """Show which series drive which, and with what delay. The files may be of several sites."""
    from ocean_gapfill.causes import link_table, open_sites
    from ocean_gapfill.files.graphs import write_graph
    from ocean_gapfill.files.text.frames import write_frame

    every_pair = flows or window is not None or stride is not None
    if every_pair and picture:
        raise click.UsageError("--plot draws the links, so it does not go with --flows, --window or --stride.")
    tables = (".csv", *(() if every_pair else options.GRAPH_EXTENSIONS))
    check_outputs(overwrite, output=(output, tables), picture=(picture, PICTURE_EXTENSIONS))
    request["settings"] = read_settings(settings_file, day_first).settings
    sites = open_sites(*files, settings=request["settings"])
    if every_pair:
        table = _show_flows(sites, window, stride, request)
    else:
        graph = og.causal_graph(sites, **request)
        table = link_table(graph)
        _show_links(graph, every_link)
    if output and output.suffix.lower() == ".csv":
        write_frame(table, output, overwrite)
        say(f"Wrote {len(table)} rows to {output}")
    elif output:
        write_graph(graph, output, overwrite)
        say(f"Wrote {output}")
    if picture:
        _draw(graph, every_link, picture, overwrite)
        say(f"Wrote {picture}")


def _show_flows(sites: Any, window: Any, stride: Any, request: dict[str, Any]) -> "pd.DataFrame":
    unused = {"false_discovery_rate", "resamples", "seed"}
    if not options.was_given("max_delay"):  # the option's default is for the graph; a flow looks one step back
        unused.add("max_delay")
    request = {name: value for name, value in request.items() if name not in unused}
    flows = og.information_flow(sites, window=window, stride=stride, **request)
    table = flows.to_dataframe().reset_index().dropna(subset="flow")
    if table.empty:
        say("No flow can be estimated. That takes two series that vary, and that were observed at the same times.")
    else:
        show(table.filter(FLOW_COLUMNS))
    return table


def _show_links(graph: "nx.DiGraph", every_link: bool) -> None:
    from ocean_gapfill.causes import delay_text, link_table, main_links

    shown = graph if every_link else main_links(graph)
    if len(graph) < 2:
        say("A link joins two series, and there is only one. With --var, name the causes as well as the effect.")
    elif not shown.edges:
        say("No link is significant. That proves nothing: the record may be too short, or its steps too long.")
    else:
        links = link_table(shown)
        table = links[["source", "target"]].assign(
            strength=[f"{share:6.1%}" for share in links["strength"]],
            delay=[delay_text(link) for link in links.to_dict("records")],
            effect=links["sign"].map(_EFFECTS),
        )
        show(table.join(links.filter(["stability"])))
    notes = [f"{node} is represented by {other}." for node, other in graph.nodes(data="represented_by") if other]
    if hidden := len(graph.edges) - len(shown.edges):
        notes.insert(0, f"These matter most. --all shows {hidden} more.")
    for note in notes:
        click.echo(printable(note), err=True)  # beside the table, which a pipe gets alone


def _draw(graph: "nx.DiGraph", every_link: bool, path: Path, overwrite: bool) -> None:
    from matplotlib.figure import Figure

    from ocean_gapfill.causes import site_positions
    from ocean_gapfill.files.atomic import whole_file
    from ocean_gapfill.plot import network

    figure = Figure((8, 6), layout="constrained")
    draw = network.sites if len(set(site_positions(graph).values())) > 1 else network.graph
    draw(graph, ax=figure.add_subplot(), most_links=len(graph.edges) if every_link else None)
    with whole_file(path, overwrite) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=150)
