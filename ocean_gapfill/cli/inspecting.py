"""The verbs that print a table about a record: gaps and validate."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import say, show
from ocean_gapfill.cli.options import Files
from ocean_gapfill.cli.references import check_no_stray_grid
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings

if TYPE_CHECKING:
    import pandas as pd

SCORE_COLUMNS = ["method", "variable", "gap_length", "gaps", "count", "bias", "rmse", "coverage", "crps"]


@click.command(cls=Verb)
@options.output("Write the table to this .csv file instead.", required=False)
@options.record
def gaps(
    files: Files, output: Path | None, settings_file: Path | None, day_first: bool | None, overwrite: bool
) -> None:
    """List the gaps of a record.

    A gap's length counts its missing values. Its duration runs from the observation before it to the one after, as
    `fill --max-gap` measures it. A gap at an edge lies before a series' first observation or after its last.
    """
    check_outputs(overwrite, output=(output, (".csv",)))
    settings = read_settings(settings_file, day_first).settings
    table = og.find_gaps(og.open_record(*files, settings=settings), settings=settings)
    if output:
        _write(table, output, overwrite)
    elif table.empty:
        say("The record has no gaps.")
    else:
        show(table)


@click.command(cls=Verb)
@options.output("Also write every criterion to this .csv file.", required=False)
@click.option(
    "--method",
    "methods",
    metavar="NAME[,NAME]",
    multiple=True,
    default=("auto", "regression", "linear"),
    help="A method to compare, or a blend. May be repeated.",
)
@options.variables("Score only this variable. May be repeated.")
@click.option(
    "--pattern",
    type=click.Choice(["own", "random", "runs", "blackouts"]),
    default="own",
    help="How values are hidden; own copies the record's gaps.",
)
@click.option(
    "--length",
    "lengths",
    multiple=True,
    metavar="DURATION",
    help="The length of runs or blackouts, such as 6h. May be repeated.",
)
@options.span("--max-gap", "Test only the gaps that a fill with this limit would fill.")
@click.option("--share", type=float, default=0.15, help="Share of the observations hidden in each repeat.")
@click.option("--repeats", type=click.IntRange(1), default=3, help="Times that values are hidden and methods refitted.")
@click.option("--by-length/--all-lengths", default=True, help="Whether each gap length has a row.")
@options.level
@options.seed
@options.references
@options.record
def validate(
    files: Files,
    output: Path | None,
    methods: tuple[str, ...],
    lengths: tuple[str, ...],
    settings_file: Path | None,
    day_first: bool | None,
    overwrite: bool,
    **request: Any,
) -> None:
    """Measure methods on values hidden from this record.

    gap_length counts time steps, and coverage is the share of true values inside the band.
    """
    check_no_stray_grid(files, request["references"])
    check_outputs(overwrite, output=(output, (".csv",)))
    known = read_settings(settings_file, day_first)
    chosen = known.methods(methods)
    ds = og.open_record(*files, settings=known.settings)
    table = og.cross_validate(ds, chosen, lengths=lengths or None, settings=known.settings, **request)
    show(table.filter(SCORE_COLUMNS))
    if request["by_length"]:
        say()
        verdicts = og.worth_filling(table).filter(["method", "variable", "verdict"])
        show(verdicts.rename(columns={"verdict": "worth filling (--max-gap)"}))
    if output:
        _write(table, output, overwrite)


def _write(table: "pd.DataFrame", path: Path, overwrite: bool) -> None:
    from ocean_gapfill.files.text.frames import write_frame

    write_frame(table, path, overwrite)
    say(f"Wrote {len(table)} rows to {path}")
