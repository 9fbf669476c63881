"""What every verb does alike: check the outputs first, show progress, and end bad input with one message."""

import re
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocean_gapfill.cli.display import printable, progress_bars
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.signals import signals_unwind


class Refusal(click.ClickException):
    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


class Verb(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with signals_unwind(), progress_bars():
                return super().invoke(ctx)
        except InputError as error:
            raise Refusal(_naming_a_file(str(error), ctx.params)) from error
        except MemoryError as error:
            message = "there is not enough memory. Split the record by time or by variable."
            raise Refusal(_naming_a_file(message, ctx.params)) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)


def check_outputs(overwrite: bool, **outputs: tuple[Path | None, Sequence[str]]) -> None:
    """Refuse, before the work starts, an output that could not be written, or that is another of the verb's files.

    Each keyword is an option's name, with its path and the extensions that it allows; none stands for any.
    """
    from ocean_gapfill.files.atomic import check_writable
    from ocean_gapfill.references.sources import expanded

    given = click.get_current_context().params
    taken = [path for name, paths in given.items() if name not in outputs for path in _paths(paths)]
    taken += _paths(tuple(expanded(given.get("references"))))  # the files of a folder or a pattern
    for path, extensions in outputs.values():
        if path is None:
            continue
        if any(_same_file(path, other) for other in taken):
            raise InputError(f"{path} is an input, or another output, and would be replaced. Choose another name.")
        if extensions and path.suffix.lower() not in extensions:
            raise InputError(f"{path} has no known extension. End the name with one of: {', '.join(extensions)}.")
        check_writable(path, overwrite)
        taken.append(path)


def _same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


def _paths(value: Any) -> list[Path]:
    return [item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, Path)]


def _naming_a_file(message: str, params: dict[str, Any]) -> str:
    files = params.get("files", ())
    paths = (re.escape(str(path)) for value in params.values() for path in _paths(value))
    named = (re.search(rf"(?:^|[\s/]){path}[\s:,./]", message) for path in paths)
    if not files or params.get("each") or any(named):
        return message
    more = f" and {len(files) - 3} more" if len(files) > 3 else ""
    return f"{', '.join(map(str, files[:3]))}{more}: {message}"
