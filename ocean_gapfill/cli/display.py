"""Tables on standard output, and progress on standard error where that is a terminal."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ocean_gapfill.core.progress import listener

if TYPE_CHECKING:
    import pandas as pd

NARROWEST = 20  # columns
MOST_WRAPPED_ROWS = 300  # rich takes seconds over thousands of rows


def printable(text: str) -> str:
    """Names come from files, so they must neither steer the terminal nor trip its encoding."""
    if text.isascii() and text.isprintable():
        return text
    encoding = sys.stdout.encoding or "utf-8"
    return re.sub(r"[\0-\x1f\x7f-\x9f]", " ", text).encode(encoding, "backslashreplace").decode(encoding)


def say(text: str = "") -> None:
    click.echo(printable(text))


def say_wrapped(text: str, indent: int = 2) -> None:
    """Sentences, in lines no wider than the terminal. The lines after the first are indented."""
    width = line_width()
    later = " " * min(indent, width // 2)
    for line in textwrap.wrap(printable(text), width, subsequent_indent=later, break_on_hyphens=False):
        click.echo(line)


def line_width() -> int:
    """The terminal's, or 80 in a pipe. COLUMNS overrules both."""
    return max(shutil.get_terminal_size().columns, NARROWEST)


def show(frame: "pd.DataFrame") -> None:
    """On a terminal long cells wrap. In a pipe each row is one line, and nothing is cut."""
    columns = [[str(name), *map(_cell, column)] for name, column in frame.items()]
    numeric = [column.dtype.kind in "iuf" for _, column in frame.items()]
    if sys.stdout.isatty() and len(frame) <= MOST_WRAPPED_ROWS:
        _show_wrapped(columns, numeric)
        return
    rows = zip(*map(_aligned, columns, numeric), strict=True)
    click.echo("\n".join("  ".join(row).rstrip() for row in rows))


def show_counts(heading: str, counts: Mapping[str, Mapping[str, int]], keys: Sequence[str]) -> None:
    """A table of whole numbers by name, in lines no wider than the terminal."""
    rows = [(heading, *keys), *((printable(name), *(f"{row[key]:,}" for key in keys)) for name, row in counts.items())]
    widths = [max(len(row[position + 1]) for row in rows) + 2 for position in range(len(keys))]
    room = line_width() - sum(widths)
    if room < len(heading):
        for name, *cells in rows[1:]:
            say_wrapped(f"{name}: {', '.join(f'{cell} {key}' for cell, key in zip(cells, keys, strict=True))}")
        return
    room = max(len(name) for name, *_ in rows if len(name) <= room)
    for name, *cells in rows:
        if len(name) > room:
            say_wrapped(name)  # its numbers follow on a line of their own
            name = ""
        click.echo(name.ljust(room) + "".join(map(str.rjust, cells, widths)))


def _aligned(cells: list[str], right: bool) -> list[str]:
    width = max(map(len, cells))
    return [cell.rjust(width) if right else cell.ljust(width) for cell in cells]


def _cell(value: Any) -> str:
    if value is None or value != value:  # NaN and NaT differ from themselves
        return ""
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 and value % 1 else f"{value:.0f}"
    return printable(str(value))


def _show_wrapped(columns: list[list[str]], numeric: list[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for (heading, *_), right in zip(columns, numeric, strict=True):
        table.add_column(Text(heading), justify="right" if right else "left", no_wrap=right, overflow="fold")
    for row in list(zip(*columns, strict=True))[1:]:
        table.add_row(*map(Text, row))  # as plain text, or T_20[depth=25] would be read as markup
    Console().print(table)


@contextmanager
def progress_bars() -> Iterator[None]:
    """One bar for each piece of work under way."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks = {}

    def tell(description: str, done: int, total: int) -> None:
        if description not in tasks:
            tasks[description] = bars.add_task(printable(description), total=total)
            bars.start()
        bars.update(tasks[description], completed=done, total=total)
        if done >= total:
            bars.remove_task(tasks.pop(description))
        if not tasks:
            bars.stop()  # results are printed between pieces of work, and must not be drawn over

    token = listener.set(tell)
    try:
        yield
    finally:
        listener.reset(token)
        bars.stop()
