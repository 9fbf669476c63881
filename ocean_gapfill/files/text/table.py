"""The lines of a text file as a table of cells, each still as it was written."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import pandas as pd

from ocean_gapfill.cf.zones import ABBREVIATIONS
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.header import (
    COMMENT,
    COMMENT_STARTS,
    Header,
    Row,
    find_header,
    is_value,
    split,
    uncommented,
)
from ocean_gapfill.files.text.vocabulary import CLOCK, DATE, NUMBER

ODV_STATION_COLUMNS = 9  # from Cruise to Bot. Depth, with SeaDataNet's two identifiers
_TOTALS = re.compile(r"\W*(?:grand )?(?:totals?|sum|summe|mean|average|avg|count|min|max)\b", re.IGNORECASE)
# NDBC's rows end after the last bin in use, and lack TIDE until the day that it was added.
_MAY_END_BEFORE = re.compile(r"TIDE|DEP\d\d")


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame  # text, as written; the columns are the headings, and the index is the line in the file
    units: dict[str, str]  # by heading, from a row of units
    separator: str
    preamble: str = ""  # the lines above the header
    notes: tuple[str, ...] = ()


def read_table(lines: list[str]) -> Table:
    """The table in a file's lines, the last of which is empty if the file ends as it should."""
    header = find_header(lines)
    separator, first = header.shape.separator, header.first_data_line
    _check_last_line(lines[-1], header)
    body, commented_out = _rows_only(lines, header)
    if separator == " ":
        cells = _aligned_cells(body, header, uncommented(lines[header.line]))
    else:
        cells = _parsed_cells(body, separator, len(header.names), first)
    cells.index += first + 1
    cells.columns = pd.Index(distinct(name or f"column_{number}" for number, name in enumerate(header.names, 1)))
    cells = cells[(cells.to_numpy() != "").any(axis=1)]
    if header.names[:2] == ["Cruise", "Station"]:
        cells = _with_stations_repeated(cells)
    units = {name: unit.strip("()[]") for name, unit in zip(cells, header.units, strict=False) if unit}
    unused = [name for name, given in zip(cells, header.names, strict=True) if not given and (cells[name] == "").all()]
    notes = (f"Rows of data that are commented out were not read: {lines_named(commented_out)}.",)
    preamble = "\n".join(line for line in lines[: header.line] if line.strip(f'{separator}" '))
    return Table(cells.drop(columns=unused), units, separator, preamble, notes if commented_out else ())


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after any that came before.

    >>> distinct(["WDIR", "WSPD", "WDIR"])
    ['WDIR', 'WSPD', 'WDIR_2']
    """
    given = list(names)
    found: dict[str, None] = {}
    for name in given:
        if name in found:
            name = next(new for n in count(2) if (new := f"{name}_{n}") not in found and new not in given)
        found[name] = None
    return list(found)


def lines_named(numbers: list[int]) -> str:
    return f"line {numbers[0]}" + (f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else "") if numbers else ""


def _with_stations_repeated(cells: pd.DataFrame) -> pd.DataFrame:
    """Ocean Data View writes the columns that describe a station in its first row only."""
    continues = (cells["Cruise"] == "") & (cells["Station"] == "")
    described = [name for name in cells.columns[:ODV_STATION_COLUMNS] if (cells[name][continues] == "").all()]
    first_rows = cells.index.to_series().mask(continues).ffill().bfill().astype(int)
    return cells.assign(**{name: cells[name][first_rows].to_numpy() for name in described})


def _check_last_line(line: str, header: Header) -> None:
    cut = split(line, header.shape.separator)
    ends_early = header.shape.separator == " " and _may_end_after(len(cut), header.names)
    is_data = header.shape.fits(cut) or (cut and is_value(cut[0]))
    if is_data and len(cut) < header.shape.width and not ends_early:
        raise InputError("the last line breaks off, so the file seems truncated. Fetch it again, or delete that line.")


def _rows_only(lines: list[str], header: Header) -> tuple[list[str], list[int]]:
    """The lines from the first row of data on, blank where they hold none; and the rows that are commented out.

    Files joined end to end repeat their header, and totals or a legend may follow the last row.
    """
    shape, first = header.shape, header.first_data_line
    above = {line for line in lines[:first] if not shape.fits(split(line, shape.separator))}
    body = ["" if line in above else line for line in lines[first:]]
    comments = [at for at, line in enumerate(body) if line[:1] in COMMENT_STARTS and COMMENT.match(line)]
    marked = {at: split(body[at], shape.separator) for at in comments}
    labels = _first_cells(body, marked, header) if marked else set()
    commented_out = []
    for at, row in marked.items():
        bare = split(uncommented(body[at]), shape.separator)
        is_row = len(bare) >= shape.width and shape.fits(bare)
        if len(bare) >= shape.width and bare[0] == header.names[0] and bare != header.names:
            raise InputError(f"line {first + at + 1} is another header, with other columns. Split the file there.")
        # "#2" may be the name of a station, but not where "2" is one, or where the others are numbers.
        is_name = bare and bare[0] not in labels and not (labels and all(map(is_value, labels)))
        if not (is_row and is_name and shape.fits(row)):
            body[at] = ""
            commented_out += [first + at + 1] if is_row else []
    while body and body[-1].count('"') % 2 == 0 and _is_footer(split(body[-1], shape.separator), header):
        body.pop()
    return body, commented_out


def _first_cells(body: list[str], marked: dict[int, Row], header: Header) -> set[str]:
    separator = None if header.shape.separator == " " else header.shape.separator
    return {
        line.split(separator, 1)[0].strip('" ') for at, line in enumerate(body) if line.strip() and at not in marked
    }


def _is_footer(row: Row, header: Header) -> bool:
    if any(map(_TOTALS.match, row[: header.shape.marker + 1])) and not any(map(DATE.match, row)):
        return True
    if header.shape.fits(row) or (len(row) > header.shape.marker and not row[header.shape.marker]):
        return not any(map(is_value, row))
    return len(row) < header.shape.width or not any(map(NUMBER.match, row))


def _parsed_cells(body: list[str], separator: str, width: int, first: int) -> pd.DataFrame:
    """The cells between separators. Spare ones at the end of a line must be empty."""
    spare = max(line.count(separator) for line in body[:100] or [""]) + 2
    made_up = separator.join(["x"] * max(width + 1, spare))  # sets the width, so pandas takes no column for an index
    try:
        cells = pd.read_csv(
            io.BytesIO("\n".join([made_up, *body]).encode()),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )[1:].reset_index(drop=True)
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(first + int(line[1]) - 1) from error
        raise InputError("a quotation mark is never closed. Close or delete it.") from error
    if (beyond := (cells.to_numpy()[:, width:] != "").any(axis=1)).any():
        raise _too_many_cells(first + 1 + beyond.argmax())
    return cells.iloc[:, :width]


def _aligned_cells(body: list[str], header: Header, header_line: str) -> pd.DataFrame:
    """The cells between runs of spaces."""
    width, marker = len(header.names), header.shape.marker
    rows = [split(line, " ") for line in body]
    if header.shape.dated and header.shape.width > width:
        rows = [_with_time_joined(row, marker, header.shape.width - width) for row in rows]
    full = (line for line in body if len(line.split()) == width)
    template = next(full, header_line)
    for at, row in enumerate(rows):
        if len(row) > width:
            raise _too_many_cells(header.first_data_line + at + 1)
        if len(row) < width:
            rows[at] = _completed(row, body[at], header, template, header.first_data_line + at + 1)
    return pd.DataFrame(rows, columns=range(width), dtype=object)


def _with_time_joined(row: Row, date: int, excess: int) -> Row:
    """One heading may stand over a date and its time of day, and over a PM or a zone after that."""
    clock = date + 1
    if len(row) <= clock or not CLOCK.match(row[clock]):
        return row
    while excess and len(row) > clock + 1 and row[clock + 1].upper() in ("AM", "PM", *ABBREVIATIONS):
        row, excess = [*row[:clock], f"{row[clock]} {row[clock + 1]}", *row[clock + 2 :]], excess - 1
    return [*row[:date], f"{row[date]} {row[clock]}", *row[clock + 1 :]] if excess else row


def _completed(row: Row, line: str, header: Header, template: str, number: int) -> Row:
    """A short row with its blank cells, where the format or the alignment shows which they are."""
    width = len(header.names)
    if not row or _may_end_after(len(row), header.names):
        return row + [""] * (width - len(row))
    positions = _aligned_with(template, line) if len(template.split()) == width else []
    if len(positions) == len(row) and positions == sorted(set(positions)):
        by_position = dict(zip(positions, row, strict=True))
        return [by_position.get(position, "") for position in range(width)]
    if len(row) == width - 1 == header.shape.width:  # a last column, such as of remarks, that most rows lack
        return [*row, ""]
    raise InputError(f"line {number} has too few values, so their columns are unknown. Mend or delete it.")


def _aligned_with(template: str, line: str) -> list[int]:
    """The columns of those words that begin or end just where a word of a line padded to fixed widths does."""
    if "  " not in template.strip():
        return []
    spans = [word.span() for word in re.finditer(r"\S+", template)]
    starts, ends = ({span[side]: column for column, span in enumerate(spans)} for side in (0, 1))
    columns = [ends.get(word.end(), starts.get(word.start())) for word in re.finditer(r"\S+", line)]
    return [column for column in columns if column is not None]


def _may_end_after(cells: int, names: Row) -> bool:
    return cells < len(names) and _MAY_END_BEFORE.fullmatch(names[cells]) is not None


def _too_many_cells(line: object) -> InputError:
    return InputError(
        f"line {line} has more cells than the header. Put quotes round any cell that holds the separator."
    )
