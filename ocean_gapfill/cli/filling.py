"""The verbs that write a record or a model: fill, fit and upsample."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import printable, say, say_wrapped, show_counts
from ocean_gapfill.cli.options import PATH
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings

Files = tuple[Path, ...]


@click.command(cls=Verb)
@options.output("The filled record, .nc or .csv. With --each, a folder.")
@options.method
@options.variables("Fill only this variable; the others still inform it. May be repeated.")
@options.span("--max-gap", "Leave gaps longer than this, such as 30D or 6h.")
@click.option("--extrapolate", is_flag=True, help="Also fill before a series' first observation and after its last.")
@options.level
@click.option("--samples", "n_samples", type=click.IntRange(0), default=0, help="Draw this many plausible records.")
@options.seed
@click.option("--model", "model_file", type=PATH, help="Fill with a model saved by `fit`, and with its seed.")
@click.option("--report", type=PATH, help="Also write a page of pictures and validation, .html.")
@click.option("--each", is_flag=True, help="Treat each file as a record of its own.")
@click.option("--workers", type=click.IntRange(1), help="With --each: local processes.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="With --each: a Dask scheduler, in place of local processes.")
@click.option(
    "--format", "file_format", type=click.Choice(["nc", "csv"]), default="nc", help="With --each: the outputs'."
)
@options.record
def fill(
    files: Files,
    output: Path,
    method: str,
    model_file: Path | None,
    report: Path | None,
    each: bool,
    workers: int | None,
    scheduler: str | None,
    file_format: str,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
    **request: Any,
) -> None:
    """Fill the gaps of a record.

    Several files are merged into one record, unless --each is given.
    """
    _check_combination(each, report, model_file)
    if not each:
        check_outputs(overwrite, output=(output, _record_extensions()), report=(report, (".html", ".htm")))
    known = read_settings(settings_file, day_first)
    request["settings"] = known.settings
    model = og.load_model(model_file) if model_file else None
    if model is None:
        (request["method"],) = known.methods([method])
    elif not options.was_given("seed"):
        request["seed"] = model.seed
    if each:
        where = {"scheduler": scheduler, "workers": workers}
        _tell(
            og.fill_each(files, output, model=model, suffix=f".{file_format}", overwrite=overwrite, **where, **request)
        )
    else:
        ds = og.open_record(*files, settings=known.settings)
        show_summary(fill_one(ds, output, report, model, overwrite, files[0].name, **request))
        say(f"Wrote {output}" + (f" and {report}" if report else ""))


def fill_one(
    ds: Any, output: Path, report: Path | None, model: Any, overwrite: bool, title: str = "", **request: Any
) -> Any:
    """Fill a Dataset, and write it and its report. The report draws the model, so only then is that kept."""
    learning = {name: request[name] for name in ("method", "settings", "seed") if name in request}
    if report and model is None:
        model = og.fit(ds, **learning)
        request.pop("method", None)
    filled = model.fill(ds, **request) if model else og.fill_gaps(ds, **request)
    og.write_record(filled, output, overwrite)
    if report:
        from ocean_gapfill.report import write_report

        write_report(filled, report, model, overwrite=overwrite, title=ds.attrs.get("title", title), **learning)
    return filled


def show_summary(filled: Any) -> None:
    from ocean_gapfill.record.summary import COUNTS, summary_of

    summary = summary_of(filled)
    show_counts("variable", summary.counts, COUNTS)
    if sentences := summary.sentences():
        say()
    for sentence in sentences:
        say_wrapped(sentence)


def _record_extensions() -> tuple[str, ...]:
    from ocean_gapfill.files.writing import NETCDF_EXTENSIONS

    return (*NETCDF_EXTENSIONS, ".csv")


def _check_combination(each: bool, report: Path | None, model_file: Path | None) -> None:
    if model_file and options.was_given("method"):
        raise click.UsageError("--model brings its own method. Leave out --method.")
    if each and report:
        raise click.UsageError("--report describes one record. Leave out --each or --report.")
    if not each and any(map(options.was_given, ("workers", "scheduler", "file_format"))):
        raise click.UsageError("--workers, --scheduler and --format go with --each.")


def _tell(outcomes: list[Any]) -> None:
    count = Counter(outcome.status for outcome in outcomes)
    hint = " (already there; --overwrite fills them again)" if count["skipped"] else ""
    say(f"{count['filled']} filled, {count['skipped']} skipped{hint}, {count['failed']} failed")
    for outcome in outcomes:
        if outcome.status == "failed":
            click.echo(printable(f"Error: {outcome.source}: {outcome.error}"), err=True)
    if count["failed"]:
        click.get_current_context().exit(2)


@click.command(cls=Verb)
@options.output("The model, such as site.model.nc.")
@options.method
@options.seed
@click.option("--graph", type=PATH, help="Also write the network that does the filling, .graphml or .dot.")
@click.option("--bif", type=PATH, help="Also write the discrete network of --method ifbn, .bif.")
@options.record
def fit(
    files: Files,
    output: Path,
    method: str,
    seed: int,
    graph: Path | None,
    bif: Path | None,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
) -> None:
    """Learn from a record, and save the model for `fill --model`."""
    if bif and method.strip().lower().split(",")[0] != "ifbn":
        raise click.UsageError("--bif needs the discrete network. Name it first in --method, as in ifbn,phaspasto.")
    check_outputs(overwrite, output=(output, ()), graph=(graph, options.GRAPH_EXTENSIONS), bif=(bif, (".bif",)))
    known = read_settings(settings_file, day_first)
    (chosen,) = known.methods([method])
    model = og.fit(og.open_record(*files, settings=known.settings), chosen, settings=known.settings, seed=seed)
    model.save(output, overwrite)
    if graph or bif:
        from ocean_gapfill.files.graphs import write_bif, write_graph

        if graph:
            write_graph(model.graph, graph, overwrite)
        if bif:
            write_bif(model.to_pgmpy(), bif, overwrite)
    say(f"Fitted {model.method} to {len(model.graph)} series, with {len(model.graph.edges)} arcs between them.")
    say(f"Wrote {', '.join(str(path) for path in (output, graph, bif) if path)}")


@click.command(cls=Verb)
@options.output("The finer record, .nc or .csv.")
@click.option("--points-between", type=click.IntRange(1), default=5, help="New points between each pair of times.")
@click.option("--method", type=click.Choice(["phaspasto", "bridge"]), default="phaspasto", help="The interpolator.")
@options.variables("Upsample only this variable. May be repeated.")
@options.level
@options.seed
@options.record
def upsample(
    files: Files,
    output: Path,
    method: str,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
    **request: Any,
) -> None:
    """Estimate new points between the observations."""
    check_outputs(overwrite, output=(output, _record_extensions()))
    known = read_settings(settings_file, day_first)
    (chosen,) = known.methods([method])
    ds = og.open_record(*files, settings=known.settings)
    finer = og.upsample(ds, method=chosen, settings=known.settings, **request)
    og.write_record(finer, output, overwrite)
    show_summary(finer)
    say(f"Wrote {output}")
