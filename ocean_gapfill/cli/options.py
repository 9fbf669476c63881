"""Arguments and options that several verbs share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Files = tuple[Path, ...]

PATH = click.Path(path_type=Path, readable=False)  # a missing or unreadable file gets the reader's own message
METHOD_NAMES = (
    "auto, dynamic, regression, ifbn, bridge, phaspasto, kriging, linear, nearest, spline, pchip, climatology or lepot"
)
GRAPH_EXTENSIONS = (".graphml", ".dot", ".gv")


def _span(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | float | None:
    """A duration such as 30D stays text. A bare number is a number."""
    for kind in (int, float):
        try:
            return kind(text or "")
        except ValueError:
            continue
    return text


def span(name: str, help: str, default: int | None = None) -> Callable:
    return click.option(name, metavar="DURATION", type=str, default=default, callback=_span, help=help)


def output(help: str, required: bool = True) -> Callable:
    return click.option("-o", "--output", type=PATH, required=required, help=help)


def variables(help: str) -> Callable:
    def all_if_none(_context: click.Context, _parameter: click.Parameter, names: tuple[str, ...]) -> list[str] | None:
        return list(names) or None

    return click.option("--var", "variables", metavar="NAME", multiple=True, callback=all_if_none, help=help)


def record(command: Callable) -> Any:
    """The files of a record, and what the user knows of it."""
    for decorate in (
        overwrite,
        click.option("--day-first/--month-first", default=None, help="How to read 03/04/2020 in a text file."),
        click.option("--settings", "settings_file", type=PATH, help="TOML file of settings and methods' options."),
        click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH),
    ):
        command = decorate(command)
    return command


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not click.core.ParameterSource.DEFAULT


overwrite = click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
method = click.option(
    "--method",
    default="auto",
    metavar="NAME[,NAME]",
    help=f"{METHOD_NAMES}. Several are blended.",
)
references = click.option(
    "--reference",
    "references",
    metavar="FILE",
    type=PATH,
    multiple=True,
    help="A reanalysis, satellite grid or other station to learn from: a file, a folder or a quoted pattern. May be "
    "repeated.",
)
level = click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    help="Share of true values that the band should hold.",
)
seed = click.option("--seed", type=click.IntRange(0), default=0, help="Fixes every random choice.")
