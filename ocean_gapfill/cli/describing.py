"""The verb that shows how a record is read."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import say, say_wrapped
from ocean_gapfill.cli.running import Verb, check_outputs
from ocean_gapfill.cli.settings_file import read_settings

if TYPE_CHECKING:
    from ocean_gapfill.description import Decision

_LABEL_WIDTH = len("  missing codes  ")


@click.command(cls=Verb)
@options.output("Also write the decisions to this .toml file, to edit and pass as --settings.", required=False)
@options.record
def describe(
    files: tuple[Path, ...], output: Path | None, settings_file: Path | None, day_first: bool | None, overwrite: bool
) -> None:
    """Show how each variable is read, and why."""
    from ocean_gapfill.description import description_of
    from ocean_gapfill.files.atomic import whole_file

    check_outputs(overwrite, output=(output, (".toml",)))
    settings = read_settings(settings_file, day_first).settings
    description = description_of(og.open_record(*files, settings=settings), settings)
    for name, decisions in description.decisions.items():
        say_wrapped(f"{name}: {_with_basis(decisions['role'])}", indent=4)
        for aspect, decision in decisions.items():
            if aspect != "role":
                label = f"  {aspect.replace('_', ' ')}".ljust(_LABEL_WIDTH)
                say_wrapped(label + _with_basis(decision), indent=_LABEL_WIDTH)
    if description.notes:
        say()
    for note in description.notes:
        say_wrapped(note)
    if output:
        with whole_file(output, overwrite) as partial:
            partial.write_text(description.settings_text(), "utf-8")
        say(f"Wrote {output}")


def _with_basis(decision: "Decision") -> str:
    return f"{decision.shown} ({decision.basis})" if decision.basis else decision.shown
