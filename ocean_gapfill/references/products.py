"""A gridded product, in one file or many: choose its wet points near a station, and read them as small Datasets."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.roles import is_flag, text
from ocean_gapfill.cf.units import same_units
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Integers
from ocean_gapfill.references.grids import SAME_POINT_KM, WINDOW, Cells, GridFile
from ocean_gapfill.references.positions import Position
from ocean_gapfill.references.sites import Period, run_side_by_side

FEWEST_POINTS, MOST_POINTS = 4, 25  # for each variable: the corners of the station's cell, up to two rings of cells
MOST_SERIES, MOST_VALUES = 250, 30_000_000  # of one product; a rich or long one offers fewer points
MOST_LEVELS = 8
SMALL_VARIABLE = 10_000_000  # bytes in one file
REACH_CELLS, REACH_KM = 5, 50.0  # a station in a bay takes the open water this far out, whichever is further
MARGIN_DAYS = 2  # read beyond each end of the record, for a series that is moved by its lag
PROBES = 12  # times at which a cell is tested for water: ice and cloud hide it at some
# The others speak of packed numbers, or of the grid.
_KEPT_ATTRIBUTES = ("units", "standard_name", "long_name", "ancillary_variables", "flag_values", "flag_meanings")


class OutOfReach(InputError):
    """A grid has nothing near a station."""


class Station(NamedTuple):
    """What the choice of points and levels needs to know of the record."""

    position: Position | None
    period: Period
    depths: tuple[float, ...]
    most_points: int = MOST_POINTS


class _Part(NamedTuple):
    """A file, with its cells near the station and its rows within the station's time."""

    file: GridFile
    cells: Cells
    rows: Integers


class _Field(NamedTuple):
    """One variable of a product, with the files that hold it and the levels that are read."""

    name: str
    parts: list[_Part]
    levels: dict[Hashable, Integers]

    @classmethod
    def of(cls, name: str, parts: list[_Part], station: Station, points: Sequence[Position] | None) -> "_Field":
        return cls(name, parts, _levels(parts[0].file, name, station.depths if points is None else None))

    @property
    def variable(self) -> xr.Variable:
        return self.parts[0].file.ds.variables[self.name]

    @property
    def is_flag(self) -> bool:
        return is_flag(self.name, self.variable)

    @property
    def shape(self) -> list[int]:
        """At one time and point."""
        return [len(each) for each in self.levels.values()]

    def wet_points(self) -> list[Position]:
        """The points within reach at which it has values, nearest first."""
        distances: dict[Position, float] = {}
        probed = _spread(len(self.parts), PROBES)
        for file, cells, rows in (self.parts[number] for number in probed):
            probes = rows[_spread(len(rows), PROBES // len(probed))]
            values = file.read(self.name, probes, self.levels, cells.indices)
            is_wet = np.isfinite(values).reshape(-1, len(cells.indices)).any(axis=0)
            for cell in np.flatnonzero(is_wet)[:MOST_POINTS]:
                distances.setdefault(cells.point(cell), round(float(cells.distance[cell]), 2))
        return sorted(distances, key=distances.__getitem__)

    def read(self, part: _Part, cells: Sequence[int | None]) -> np.ndarray:
        """Its values in one file, as `(time, *levels, cell)`. None stands for a point that the file lacks."""
        found = {number: cell for number, cell in enumerate(cells) if cell is not None}
        block = np.full((len(part.rows), *self.shape, len(cells)), np.nan, np.float32)
        if found:
            indices = part.cells.indices[list(found.values())]
            block[..., list(found)] = part.file.read(self.name, part.rows, self.levels, indices)
        return block

    def joined(self, blocks: Sequence[np.ndarray]) -> xr.Dataset:
        """What was read from each of its files. Of two that hold one time, the first with values counts."""
        values = np.concatenate(blocks)
        stamps = np.concatenate([part.file.time.values[part.rows] for part in self.parts])
        with_values = np.flatnonzero(np.isfinite(values).reshape(len(values), -1).any(axis=1))
        stamps, first = np.unique(stamps[with_values], return_index=True)

        axes = self.parts[0].file.ds.variables
        coords = {"time": stamps, **{dim: axes[dim][index] for dim, index in self.levels.items() if dim in axes}}
        attrs = {key: value for key, value in self.variable.attrs.items() if key in _KEPT_ATTRIBUTES}
        return xr.Dataset({self.name: (["time", *self.levels, "point"], values[with_values[first]], attrs)}, coords)


class Product:
    """Files on one grid that add variables or times to each other."""

    def __init__(self, first: _Part) -> None:
        self.parts: list[_Part] = []
        self._holders: dict[str, list[_Part]] = {}  # by variable
        self._ends: dict[str, float] = {}  # each variable's latest time
        self.add(first)

    def add(self, part: _Part) -> None:
        self.parts.append(part)
        for name in part.file.variables:
            self._holders.setdefault(name, []).append(part)
            self._ends[name] = max(self._ends.get(name, -np.inf), part.file.period[1])

    @property
    def name(self) -> str:
        first, *others = dict.fromkeys(part.file.name for part in self.parts)
        return f"{first} and {len(others)} more" if others else first

    @property
    def period(self) -> Period:
        starts, ends = zip(*(part.file.period for part in self.parts), strict=True)
        return min(starts), max(ends)

    def overlaps(self, period: Period) -> bool:
        has_rows = any(len(part.rows) for part in self.parts)
        return has_rows and self.period[0] <= period[1] and self.period[1] >= period[0]

    def admits(self, new: _Part) -> bool:
        cells = self.parts[0].cells
        if cells.point(0).distance_to(*new.cells.point(0)) > SAME_POINT_KM:
            return False
        # Two products may share a grid and a variable's name. They then differ in its form, or cover the same times.
        for name in self._holders.keys() & new.file.variables:
            holders = self._holders[name]
            if not _same_form(holders[0].file, new.file, name):
                return False
            is_later = new.file.period[0] > self._ends[name]  # as most are, so thousands need not be compared
            if not is_later and any(_share_times(part.file, new.file) for part in holders):
                return False
        return True

    def read(self, station: Station, points: Sequence[Position] | None = None) -> dict[Position, xr.Dataset]:
        """The record of each point: those given, with every level, or else each variable's nearest wet ones."""
        in_time = {name: [part for part in parts if len(part.rows)] for name, parts in self._holders.items()}
        fields = [_Field.of(name, parts, station, points) for name, parts in in_time.items() if parts]
        fields = _without_stray_flags(fields)
        measured = [field for field in fields if not field.is_flag]
        if points is None:
            count = min(_affordable_points(measured), station.most_points)
            chosen = {field.name: field.wet_points()[:count] for field in measured}
        else:
            on_this_grid = [point for point in points if self.parts[0].cells.find(point) is not None]
            chosen = {field.name: on_this_grid for field in measured}
        all_points = list(dict.fromkeys(point for own in chosen.values() for point in own))
        if not all_points:
            raise only_land(self.name)

        wanted = [(field, chosen.get(field.name, all_points)) for field in fields]
        return self._read_at(all_points, [(field, own) for field, own in wanted if own])

    def _read_at(
        self, points: list[Position], wanted: list[tuple[_Field, list[Position]]]
    ) -> dict[Position, xr.Dataset]:
        """File by file, for opening a small one takes longer than reading it."""
        blocks = defaultdict(list)
        for part in (part for part in self.parts if len(part.rows)):
            cells = {point: part.cells.find(point) for point in points}
            for field, own in wanted:
                if field.name in part.file.variables:
                    blocks[field.name].append(field.read(part, [cells[point] for point in own]))
                    if field.variable.nbytes > SMALL_VARIABLE:
                        part.file.ds.close()  # it holds a cache of each variable's chunks; xarray opens it again
            part.file.ds.close()

        at_points: dict[Position, list[xr.Dataset]] = {point: [] for point in points}
        for field, own in wanted:
            values = field.joined(blocks.pop(field.name))
            for number, point in enumerate(own):
                at_points[point].append(values.isel(point=number))
        return {point: xr.merge(own, join="outer", compat="override") for point, own in at_points.items()}


def only_land(name: str) -> OutOfReach:
    return OutOfReach(
        f"The reference {name} has only land, or no values that vary, around the station. "
        "Check the station's position, or give a grid that reaches open water."
    )


def products_of(files: Sequence[GridFile], station: Station, points: Sequence[Position] | None = None) -> list[Product]:
    """Sort files into products. With `points`, those files are passed over that have none of them."""
    products: list[Product] = []
    outside = []
    for file in files:
        cells = _cells_around(file, station) if points is None else _cells_holding(file, points)
        if cells is None:
            outside.append(file)
            continue
        part = _Part(file, cells, _rows_within(file, station.period))
        if product := next((each for each in products if each.admits(part)), None):
            product.add(part)
        else:
            products.append(Product(part))
    if outside and points is None:
        raise OutOfReach(
            f"The station, at {station.position}, lies outside the reference {outside[0].name}, which spans "
            f"{outside[0].extent}. Check the position (west and south are negative), or give a grid around it."
        )
    return products


def _cells_around(file: GridFile, station: Station) -> Cells | None:
    """The cells within reach of the station, or None if it lies outside the grid."""
    if station.position is None:
        if file.is_one_point:
            return file.cells_near(Position.at(file.latitude.values.item(), file.longitude.values.item()))
        raise InputError(
            f"The reference {file.name} is a grid, and the record gives no single position to look up in it. "
            "Give latitude and longitude in the settings."
        )
    cells = file.cells_near(station.position)
    if file.is_one_point:
        return cells
    spacing = _spacing(file, cells)
    if cells.distance[0] > spacing:
        return None
    # Half of the window, so that all the points that are chosen lie within the window around any one of them.
    reach = min(max(REACH_CELLS * spacing, REACH_KM), WINDOW / 2 * spacing)
    return Cells._make(part[cells.distance <= reach] for part in cells)


def _cells_holding(file: GridFile, points: Sequence[Position]) -> Cells | None:
    near = (file.cells_near(point) for point in points)
    return next((cells for cells in near if cells.distance[0] < SAME_POINT_KM), None)


def _spacing(file: GridFile, cells: Cells) -> float:
    """Kilometres from the nearest cell to the next, in the direction in which that is furthest."""
    around = file.cells_near(cells.point(0))
    if len(file.horizontal) == 1:
        return float(around.distance[:7].max())  # a node of a triangular mesh has six neighbours
    adjacent = np.abs(around.indices - around.indices[0]).sum(axis=1) == 1
    return float(around.distance[adjacent].max(initial=0))


def _rows_within(file: GridFile, period: Period) -> Integers:
    """With a little more at each end, to interpolate from and to allow for a lag."""
    step = np.nanmedian(np.abs(np.diff(file.times))) if len(file.times) > 1 else 0
    margin = step + MARGIN_DAYS * file.clock.day
    return np.flatnonzero((file.times >= period[0] - margin) & (file.times <= period[1] + margin))


def _same_form(one: GridFile, other: GridFile, name: str) -> bool:
    """Whether a variable has the same units and levels in two files."""
    units = [text(file.ds.variables[name], "units") for file in (one, other)]
    levels = [{dim: file.ds[dim].values.tolist() for dim in file.levels(name)} for file in (one, other)]
    return (units[0] == units[1] or same_units(*units)) and levels[0] == levels[1]


def _share_times(one: GridFile, other: GridFile) -> bool:
    if not run_side_by_side(one.period, other.period):
        return False
    return bool(np.isin(one.times, other.times).any())  # the steps of a forecast run side by side, and interleave


def _levels(file: GridFile, name: str, depths: Sequence[float] | None) -> dict[Hashable, Integers]:
    """All of a few levels. Of many, the top two and those nearest the station's own, or else a spread of them."""
    chosen = {}
    for dim in file.levels(name):
        levels = file.ds[dim].values
        if len(levels) <= MOST_LEVELS or depths is None:
            chosen[dim] = np.arange(len(levels))
            continue
        below_surface = np.abs(levels) if levels.dtype.kind in "fiu" else np.arange(len(levels))
        downwards = np.argsort(below_surface)
        if depths and dim in file.ds.variables:
            nearest = np.unique([0, 1, *(np.abs(below_surface[downwards] - depth).argmin() for depth in depths)])
            ranks = nearest[np.linspace(0, len(nearest) - 1, 2 * MOST_LEVELS).round().astype(int)]
        else:
            ranks = np.geomspace(1, len(levels), MOST_LEVELS).round().astype(int) - 1
        chosen[dim] = np.unique(downwards[ranks])
    return chosen


def _without_stray_flags(fields: list[_Field]) -> list[_Field]:
    """A land mask or a quality level is of no use, unless a variable names it as its flag."""
    linked = {name for field in fields for name in text(field.variable, "ancillary_variables").split()}
    return [field for field in fields if not field.is_flag or field.name in linked]


def _affordable_points(fields: list[_Field]) -> int:
    series = sum(prod(field.shape) for field in fields)
    values = sum(prod(field.shape) * len(part.rows) for field in fields for part in field.parts)
    return max(min(MOST_SERIES // max(series, 1), MOST_VALUES // max(values, 1)), FEWEST_POINTS)


def _spread(length: int, count: int) -> Integers:
    return np.unique(np.linspace(0, length - 1, count).round().astype(int))
