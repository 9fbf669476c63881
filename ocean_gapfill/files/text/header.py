"""Find the table among the lines of a text file: its separator, its header, its row of units and its first row."""

import csv
import re
from collections.abc import Iterator
from statistics import mode
from typing import NamedTuple

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.vocabulary import (
    CLOCK,
    DATE,
    NUMBER,
    SPREADSHEET_ERROR,
    cleaned,
    is_unit,
    names_time,
    speaks_of_time,
)

SEPARATORS = ("\t", ";", "|", ",", " ")  # the least likely to stand inside a cell comes first
HEAD_LINES = 5000  # the header must stand within these
SAMPLE_LINES = 60  # spread over the file, to learn what its rows of data look like
HEADER_ROWS = 6  # names, units, formats and the like, between the preamble and the data
COMMENT = re.compile(rf"(?!{SPREADSHEET_ERROR})(?:#+|%+(?![,;\t])|```|//(?![,;\t])|\*+|!)")
COMMENT_STARTS = frozenset("#%`/*!")  # which spares a million rows the pattern

Row = list[str]


class NoTableError(InputError):
    """The text holds no time series at all, where another error means one that cannot be read."""


class Shape(NamedTuple):
    """What the rows of data have in common."""

    separator: str
    width: int  # of most of them
    marker: int  # a column in which each has a date, or failing that a number
    dated: bool
    kinds: tuple[str, ...]  # of the cells of most of them

    def fits(self, row: Row) -> bool:
        return len(row) > self.marker and bool((DATE if self.dated else NUMBER).match(row[self.marker]))

    def differs(self, row: Row) -> bool:
        """Whether it has another kind of value where the others have their time, as a row of the preamble may."""
        pairs = zip(self.kinds, map(_kind, row), strict=False)
        return any(usual in ("date", "clock") and own not in (usual, "") for usual, own in pairs)


class Header(NamedTuple):
    shape: Shape
    names: Row
    units: Row  # one for each name, or none at all
    line: int  # of the names, counted from 0
    first_data_line: int


def find_header(lines: list[str]) -> Header:
    """Titles, export details and legends may stand above the header, and units below it."""
    shapes = list(_shapes(lines))
    for shape in shapes:
        if header := _header(lines[:HEAD_LINES], shape):
            return header
    if shapes:
        raise NoTableError(
            "it is neither NetCDF nor a table with a header: no line above its rows names their columns. "
            "Add one that does, such as time,temperature."
        )
    raise NoTableError(
        "it is neither NetCDF nor a table of data. A table has a header that names each column, and below it rows "
        "with a time and at least one value."
    )


def split(line: str, separator: str) -> Row:
    if separator == " " and '"' not in line:
        return line.split()
    line = line[: csv.field_size_limit()].strip(" ")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cleaned(cell) for cell in cells]


def uncommented(line: str) -> str:
    """The line with spaces in place of its mark of comment, so that aligned columns stay aligned."""
    mark = COMMENT.match(line)
    return " " * mark.end() + line[mark.end() :] if mark else line


def is_value(cell: str) -> bool:
    return bool(DATE.match(cell) or NUMBER.match(cell))


def _under(names: str, line: str) -> list[int]:
    """For each word of a line, the position of the word in `names` that stands most nearly above it, or -1."""
    above = [word.span() for word in re.finditer(r"\S+", names)]
    positions = []
    for word in re.finditer(r"\S+", line):
        overlaps = [min(end, word.end()) - max(start, word.start()) for start, end in above]
        positions.append(overlaps.index(max(overlaps)) if max(overlaps) > 0 else -1)
    return positions


def _kind(cell: str) -> str:
    return "date" if DATE.match(cell) else "clock" if CLOCK.match(cell) else "number" if NUMBER.match(cell) else ""


def _shapes(lines: list[str]) -> Iterator[Shape]:
    """One for each separator that parts most of the rows into values. One in a remark or a title does not."""
    filled = [line for line in lines if line and not line.isspace()]
    plain = [line for line in filled if line[0] not in COMMENT_STARTS or not COMMENT.match(line)]
    filled = plain if len(plain) > 1 else filled
    sample = filled[:: -(len(filled) // SAMPLE_LINES + 1)]
    rows = {separator: _rows_of_data(sample, separator) for separator in SEPARATORS}
    most = max(map(len, rows.values()))
    for separator, data in rows.items():
        if data and 2 * len(data) >= most:
            width = mode(max(i for i, cell in enumerate(row) if cell) + 1 for row in data)
            full = [row for row in data if len(row) >= width]
            for pattern in (DATE, NUMBER):
                alike = [i for i in range(width) if 2 * sum(bool(pattern.match(row[i])) for row in full) >= len(full)]
                if alike:
                    kinds = tuple(mode(_kind(row[i]) for row in full) for i in range(width))
                    yield Shape(separator, width, alike[0], pattern is DATE, kinds)
                    break


def _rows_of_data(lines: list[str], separator: str) -> list[Row]:
    """The rows with a date, if several have one, or else those that are values for a good part."""
    rows = [row for line in lines if len(row := split(line, separator)) > 1]
    if separator == " ":
        rows = [row for row in rows if not any(cell.endswith((",", ";", "|")) for cell in row)]
    numeric = [row for row in rows if any(map(is_value, row)) and (separator != " " or _is_mostly_values(row))]
    dated = [row for row in numeric if any(map(DATE.match, row))]
    return dated if 4 * len(dated) > len(numeric) else numeric


def _is_mostly_values(row: Row) -> bool:
    """Prose has numbers too, but few."""
    return 3 * sum(is_value(cell) or bool(CLOCK.match(cell)) or cell == "MM" for cell in row) >= len(row)


def _header(lines: list[str], shape: Shape) -> Header | None:
    above: dict[int, Row] = {}
    for number, line in enumerate(lines):
        row = split(line, shape.separator)
        commented_out = COMMENT.match(line) and not (shape.marker and len(row) >= shape.width)
        if shape.fits(row) and not commented_out and not shape.differs(row):
            if listed := _listed_columns(lines[:number], shape):
                return Header(shape, listed, [], number - 1, number)
            worded = [at for at, cells in above.items() if not _has_reading(cells)]  # as rows without a time are not
            nearest = {*worded[-HEADER_ROWS:], *list(above)[-HEADER_ROWS:]}
            if near := {at: above[at] for at in nearest if _may_name(above[at], shape, lines[at])}:
                best = max(near, key=lambda at: (_rank(near[at], shape), at))
                return _with_units(lines, shape, above, best, number)
        elif any(row):
            above[number] = _headings(line, shape)
    return None


def _listed_columns(lines: list[str], shape: Shape) -> Row:
    """The names of a header that gives one on each line, as "# Column 3: sea level (m)"."""
    listed = [found for line in lines if (found := re.fullmatch(r"\W*col(?:umn)? ?(\d+)\W+(.+)", line, re.IGNORECASE))]
    is_complete = [int(found[1]) for found in listed] == list(range(1, shape.width + 1))
    return [found[2].strip() for found in listed] if is_complete and COMMENT.match(lines[-1]) else []


def _headings(line: str, shape: Shape) -> Row:
    """A line's cells, if it were the header. A lone "#" before a separator is the name of a column."""
    if shape.separator != " ":
        row = split(line, shape.separator)
        return row if row[0] == "#" and len(row) == shape.width else split(uncommented(line), shape.separator)
    line = uncommented(line)
    if '"' in line:
        return split(line, " ")
    with_units = re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", line)
    ways = [line.split(), with_units, re.split(r"\s{2,}", line.strip())]
    return next((row for width in (shape.width, shape.width - 1) for row in ways if len(row) == width), ways[0])


def _may_name(row: Row, shape: Shape, line: str) -> bool:
    over_time = row[: shape.marker + 1 + (not shape.dated)] if shape.separator == " " else row
    if COMMENT.match(line) and not any(map(speaks_of_time, over_time)):
        return False  # a remark may happen to have as many words as the table has columns
    if shape.separator != " ":
        return len(row) >= shape.width and sum(map(bool, row)) >= max(1, shape.width - 1) and "=" not in row[0]
    is_prose = any(cell == "=" or cell.endswith((":", ",")) for cell in row)
    fewest = max(2, shape.width - (2 if shape.dated else 1))  # one heading may stand over "2024-01-31 1:50 PM"
    if is_prose or len(row) < fewest:
        return False
    return len(row) in (shape.width, shape.width + 1) or speaks_of_time(row[0])


def _rank(row: Row, shape: Shape) -> tuple[bool, ...]:
    """A header is no row of units, names the time, is as wide as the data and holds no values, in that order."""
    mostly_units = 2 * sum(is_unit(cell) or cell.startswith(("(", "[")) for cell in row) > sum(map(bool, row))
    has_date = any(map(DATE.match, row))
    fits = shape.separator != " " or len(row) == shape.width
    names_the_time, mentions_time = any(map(names_time, row)), any(map(speaks_of_time, row))
    return not mostly_units, not has_date, names_the_time, fits, not _has_reading(row), mentions_time


def _has_reading(row: Row) -> bool:
    return any(NUMBER.match(cell) and not is_unit(cell) for cell in row)


def _with_units(lines: list[str], shape: Shape, rows: dict[int, Row], line: int, first_dated: int) -> Header:
    names = rows[line]
    below = [at for at in rows if at > line]
    # A row of data whose time cannot be read is still a row of data.
    undated = [
        at for at in below if len(rows[at]) >= shape.width and _has_reading(rows[at]) and not COMMENT.match(lines[at])
    ]
    first = min([*undated, first_dated])
    for at in (at for at in below if at < first):
        units = rows[at]
        if shape.separator == " " and len(units) < len(names) == len(uncommented(lines[line]).split()):
            by_position = dict(zip(_under(uncommented(lines[line]), uncommented(lines[at])), units, strict=False))
            units = [by_position.get(position, "") for position in range(len(names))] if -1 not in by_position else []
        is_format = all(re.fullmatch(r"\d+[sdn]|[-=_]*", cell) for cell in units)  # as in USGS's files, or a rule
        fits = len(units) == len(names) if shape.separator == " " else len(units) >= shape.width
        if fits and not is_format:
            return Header(shape, names, (units + [""] * len(names))[: len(names)], line, first)
    return Header(shape, names, [], line, first)
