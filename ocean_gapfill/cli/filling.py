"""The verbs that write a record or a model: fill, fit and upsample."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import printable, say, say_wrapped, show_counts
from ocean_gapfill.cli.options import PATH, Files
from ocean_gapfill.cli.references import check_no_stray_grid, show_helpers, show_references
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings

if TYPE_CHECKING:
    import xarray as xr

    from ocean_gapfill.batch.tasks import Outcome
    from ocean_gapfill.methods import Choice


@click.command(cls=Verb)
@options.output("The filled record, .nc or .csv. With --each or --array, a folder.")
@options.references
@options.method
@options.variables("Fill only this variable; the others still inform it. May be repeated.")
@options.span("--max-gap", "Leave gaps empty that are longer than this, such as 30D or 6h.")
@click.option("--extrapolate", is_flag=True, help="Also fill before a series' first observation and after its last.")
@options.level
@click.option(
    "--samples",
    "n_samples",
    type=click.IntRange(0),
    default=0,
    help="Add this many plausible records, for the error bar of a mean or a maximum.",
)
@options.seed
@click.option("--model", "model_file", type=PATH, help="Fill with a model saved by `fit`, and with its seed.")
@click.option("--since", metavar="TIME", help="Write only from this time on; what comes before still informs it.")
@click.option("--report", type=PATH, help="Also write an .html page on which to review the fill.")
@click.option("--each", is_flag=True, help="Treat each file as a record of its own.")
@click.option("--array", is_flag=True, help="Group the files by site, and fill each site with its neighbours' help.")
@click.option("--workers", type=click.IntRange(1), help="For many records: local processes, by default one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="For many records: a Dask scheduler, in place of local processes.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["nc", "csv"]),
    default="nc",
    help="For many records: the format to write.",
)
@options.record
def fill(
    files: Files,
    output: Path,
    method: str,
    model_file: Path | None,
    report: Path | None,
    each: bool,
    array: bool,
    workers: int | None,
    scheduler: str | None,
    file_format: str,
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
    **request: Any,
) -> None:
    """Fill the gaps of a record.

    Several files are merged into one record, unless --each or --array is given.
    """
    _check_combination(each, array, report, model_file)
    check_no_stray_grid(files, request["references"])
    if not (each or array):
        check_outputs(overwrite, output=(output, _record_extensions()), report=(report, (".html", ".htm")))
    known = read_settings(settings_file, day_first)
    request["settings"] = known.settings
    model = og.load_model(model_file) if model_file else None
    if model is None:
        (request["method"],) = known.methods([method])
    elif not options.was_given("seed"):
        request["seed"] = model.seed
    if each or array:
        fill_many = og.fill_array if array else og.fill_each
        request |= {"scheduler": scheduler, "workers": workers, "suffix": f".{file_format}", "overwrite": overwrite}
        outcomes = fill_many(files, output, model=model, **request)
        if array or request["references"]:
            show_helpers([outcome.output for outcome in outcomes if outcome.status == "filled"])
        _show_outcomes(outcomes)
    else:
        ds = og.open_record(*files, settings=known.settings)
        filled = fill_one(ds, output, report, overwrite, model=model, model_file=model_file, files=files, **request)
        _show_summary(filled)
        say(f"Wrote {output}" + (f" and {report}" if report else ""))


def fill_one(
    ds: "xr.Dataset",
    output: Path,
    report: Path | None,
    overwrite: bool,
    *,
    method: "Choice" = "auto",
    model: "og.Model | None" = None,
    model_file: Path | None = None,
    settings: "og.Settings | None" = None,
    references: Files = (),
    files: Files = (),
    **choices: Any,
) -> "xr.Dataset":
    """Fill a record, and write it and its report. The record and its references are read once for both."""
    from ocean_gapfill.fill import fit_and_fill
    from ocean_gapfill.model import FillOptions
    from ocean_gapfill.record import read_record
    from ocean_gapfill.references import open_references

    record = read_record(ds, settings)
    offered = open_references(references, record, model.references if model else None)
    if model:
        filled = model.fill_record(record, FillOptions(**choices), offered)
    else:
        model, filled = fit_and_fill(record, method, FillOptions(**choices), offered)
    og.write_record(filled, output, overwrite)
    if report:
        from ocean_gapfill.report.command import Inputs

        title = str(record.dataset.attrs.get("title", files[0].name if files else ""))
        inputs = Inputs(files, model_file, references) if files else None
        og.write_report(filled, report, model, overwrite=overwrite, references=offered, title=title, inputs=inputs)
    return filled


def _show_summary(filled: "xr.Dataset") -> None:
    from ocean_gapfill.record.reference_use import uses_in
    from ocean_gapfill.record.summary import COUNTS, summary_of

    summary = summary_of(filled)
    show_counts("variable", summary.counts, COUNTS)
    if sentences := summary.sentences():
        say()
    for sentence in sentences:
        say_wrapped(sentence)
    show_references(uses_in(filled))


def _record_extensions() -> tuple[str, ...]:
    from ocean_gapfill.files.writing import NETCDF_EXTENSIONS

    return (*NETCDF_EXTENSIONS, ".csv")


def _check_combination(each: bool, array: bool, report: Path | None, model_file: Path | None) -> None:
    if model_file and options.was_given("method"):
        raise click.UsageError("--model brings its own method. Leave out --method.")
    if each and array:
        raise click.UsageError("--each fills each file alone, and --array each site from the others. Choose one.")
    if array and model_file:
        raise click.UsageError("--model is fitted to one site. Leave out --array or --model.")
    if (each or array) and report:
        raise click.UsageError(f"--report describes one record. Leave out --{'each' if each else 'array'} or --report.")
    if not (each or array) and any(map(options.was_given, ("workers", "scheduler", "file_format"))):
        raise click.UsageError("--workers, --scheduler and --format go with --each or --array.")


def _show_outcomes(outcomes: list["Outcome"]) -> None:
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
@options.references
@options.method
@options.seed
@click.option("--graph", type=PATH, help="Also write the network that does the filling, .graphml or .dot.")
@click.option("--bif", type=PATH, help="Also write the discrete network of --method ifbn, .bif.")
@options.record
def fit(
    files: Files,
    output: Path,
    references: Files,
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
    check_no_stray_grid(files, references)
    check_outputs(overwrite, output=(output, ()), graph=(graph, options.GRAPH_EXTENSIONS), bif=(bif, (".bif",)))
    known = read_settings(settings_file, day_first)
    (chosen,) = known.methods([method])
    ds = og.open_record(*files, settings=known.settings)
    model = og.fit(ds, chosen, settings=known.settings, seed=seed, references=references)
    model.save(output, overwrite)
    if graph or bif:
        from ocean_gapfill.files.graphs import write_bif, write_graph

        if graph:
            write_graph(model.graph, graph, overwrite)
        if bif:
            write_bif(model.to_pgmpy(), bif, overwrite)
    say(f"Fitted {model.method} to {len(model.graph)} series, with {len(model.graph.edges)} arcs between them.")
    show_references(model.references)
    if any(use.variable for use in model.references):
        say_wrapped("To fill with this model, give `fill --model` the same references, for the time of its record.")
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
    _show_summary(finer)
    say(f"Wrote {output}")
