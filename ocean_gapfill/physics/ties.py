"""Ties between variables, kept in the estimates wherever the record's own observations keep them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity

FEWEST_ROWS = 10
Q = Quantity
_ORDERS = ((Q.WIND_SPEED, Q.WIND_GUST), (Q.DEW_POINT, Q.AIR_TEMPERATURE))
_VECTORS = (
    (Q.WIND_EASTWARD, Q.WIND_NORTHWARD, Q.WIND_SPEED, Q.WIND_DIRECTION),
    (Q.CURRENT_EASTWARD, Q.CURRENT_NORTHWARD, Q.CURRENT_SPEED, Q.CURRENT_DIRECTION),
)


@dataclass(frozen=True)
class Order:
    """The first column never exceeds the second: a gust is no weaker than the wind, the air no colder than its dew."""

    columns: tuple[int, ...]

    def enforce(self, values: Floats, free: Mask) -> None:
        low, high = self.columns
        excess = np.nan_to_num(values[:, low] - values[:, high]).clip(0)
        lowered = values[:, low] - excess * free[:, low] / (1 + free[:, high])
        values[:, high] = np.where(free[:, high] & (excess > 0), lowered, values[:, high])
        values[:, low] = np.where(free[:, low] & (excess > 0), values[:, high], values[:, low])


@dataclass(frozen=True)
class Vector:
    """Eastward and northward components, with their speed, their direction, or both."""

    east: int
    north: int
    speed: int | None
    direction: int | None
    turn: float  # 0 where the direction is "towards", 180 where it is "from"

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(column for column in (self.east, self.north, self.speed, self.direction) if column is not None)

    def enforce(self, values: Floats, free: Mask) -> None:
        """Observed parts decide. Of estimates, the speed's own is the best length: a mean vector is too short."""
        parts = [self.east, self.north]
        vector, loose = values[:, parts], free[:, parts]
        both = loose.all(axis=1)
        if self.direction is not None:
            angle = np.radians(values[:, self.direction] - self.turn)
            unit = np.column_stack([np.sin(angle), np.cos(angle)])
            # Along the observed direction: as far as an observed component says, unless the two are nearly square.
            share, given = (unit * ~loose).sum(axis=1), (vector * ~loose).sum(axis=1)
            length = np.where(both, np.hypot(*vector.T), abs(given / np.where(abs(share) > 0.2, share, np.nan)))
            aimed = ~free[:, [self.direction]] & loose & np.isfinite(length * angle)[:, None]
            vector = np.where(aimed, length[:, None] * unit, vector)
        if self.speed is not None:
            speed = values[:, self.speed]
            left = np.sqrt((speed**2 - ((vector * ~loose) ** 2).sum(axis=1)).clip(0))
            stretch = left / np.sqrt(((vector * loose) ** 2).sum(axis=1) + 1e-300)
            stretched = (both | ~free[:, self.speed]) & np.isfinite(stretch)
            vector = np.where(stretched[:, None] & loose, vector * stretch[:, None], vector)
            _set(values, free, self.speed, np.hypot(*vector.T))
        if self.direction is not None:
            _set(values, free, self.direction, (np.degrees(np.arctan2(*vector.T)) + self.turn) % 360)
        values[:, parts] = vector


@dataclass(frozen=True)
class Density:
    """Density follows from temperature and salinity (TEOS-10), but for an offset such as 1000, or the depth's."""

    columns: tuple[int, ...]  # temperature, salinity, density
    kelvin: bool
    offset: float = 0.0
    slope: float = 0.0  # with temperature: compression, and other definitions of density, leave a little
    misfit: float = 0.0  # the standard deviation of what remains

    def of(self, temperature: Floats, salinity: Floats) -> Floats:
        import gsw

        celsius = temperature - 273.15 * self.kelvin
        return gsw.rho_t_exact(gsw.SR_from_SP(salinity.clip(0)), celsius, 0) + self.offset + self.slope * celsius

    def enforce(self, values: Floats, free: Mask) -> None:
        temperature, salinity, density = self.columns
        # With density observed, Newton's method moves salinity or, if that is observed too, temperature.
        for column, loose in ((1, free[:, salinity]), (0, free[:, temperature] & ~free[:, salinity])):
            rows = np.flatnonzero(loose & ~free[:, density] & np.isfinite(values[:, self.columns]).all(axis=1))
            state, nudge = values[rows][:, [temperature, salinity]], 1e-3 * np.eye(2)[column]
            for _ in range(3):
                now = self.of(*state.T)
                gradient = (self.of(*(state + nudge).T) - now) / 1e-3
                # Near the temperature of greatest density, density says nothing of temperature.
                state[:, column] += (values[rows, density] - now) / np.where(abs(gradient) > 0.04, gradient, np.inf)
            values[rows, self.columns[column]] = state[:, column]
        _set(values, free, density, self.of(values[:, temperature], values[:, salinity]))


Tie = Order | Vector | Density


def find_ties(panel: Panel) -> tuple[Tie, ...]:
    return (*_vectors(panel), *_densities(panel), *_orders(panel))


def _set(values: Floats, free: Mask, column: int, derived: Floats) -> None:
    values[:, column] = np.where(free[:, column] & np.isfinite(derived), derived, values[:, column])


def _together(panel: Panel, *quantities: Quantity) -> Iterator[tuple[int, ...]]:
    """Columns of these quantities that may be measured at one place."""
    kinds = [
        [i for i, series in enumerate(panel.series) if series.quantity is quantity and not series.exogenous]
        for quantity in quantities
    ]
    for place in dict.fromkeys(panel.series[i].place for kind in kinds for i in kind):
        # A series without a place, such as the surface temperature, may go with any.
        near = [[i for i in kind if panel.series[i].place in (place, "")] for kind in kinds]
        yield from (c for c in product(*near) if not place or any(panel.series[i].place for i in c))


def _complete_rows(panel: Panel, columns: tuple[int, ...]) -> Floats | None:
    values = panel.values[:, columns]
    values = values[~np.isnan(values).any(axis=1)]
    return values[:: len(values) // 2000 + 1].T if len(values) >= FEWEST_ROWS else None


def _orders(panel: Panel) -> Iterator[Order]:
    for columns in (columns for pair in _ORDERS for columns in _together(panel, *pair)):
        rows, (low, high) = _complete_rows(panel, columns), (panel.series[column] for column in columns)
        if rows is not None and low.units == high.units and np.mean(rows[0] <= rows[1]) >= 0.98:
            yield Order(columns)


def _vectors(panel: Panel) -> Iterator[Vector]:
    for eastward, northward, speed_kind, direction_kind in _VECTORS:
        speeds, directions = {}, {}
        for columns in _together(panel, eastward, northward, speed_kind):
            rows = _complete_rows(panel, columns)
            # A daily mean of speeds exceeds the speed of the mean vector, and is not tied to it.
            if rows is not None and np.quantile(abs(np.hypot(*rows[:2]) - rows[2]), 0.9) < 0.03 * rows[2].mean():
                speeds[columns[:2]] = columns[2]
        for columns, turn in product(_together(panel, eastward, northward, direction_kind), (0.0, 180.0)):
            rows = _complete_rows(panel, columns)
            if rows is not None and np.median(np.cos(np.arctan2(*rows[:2]) - np.radians(rows[2] - turn))) > 0.9995:
                directions[columns[:2]] = columns[2], turn
        for east, north in speeds | directions:
            yield Vector(east, north, speeds.get((east, north)), *directions.get((east, north), (None, 0.0)))


def _densities(panel: Panel) -> list[Density]:
    """For each density, the temperature and salinity that give it best, if any do."""
    found = []
    for columns in _together(panel, Q.WATER_TEMPERATURE, Q.SALINITY, Q.DENSITY):
        if (rows := _complete_rows(panel, columns)) is not None:
            kelvin = bool(rows[0].mean() > 200)
            excess = rows[2] - Density(columns, kelvin).of(*rows[:2])
            design = np.column_stack([np.ones_like(excess), rows[0] - 273.15 * kelvin])
            offset, slope = np.linalg.lstsq(design, excess)[0]
            misfit = np.quantile(abs(excess - design @ [offset, slope]), 0.9) / 1.645
            if abs(slope) < 0.02 and misfit < min(0.06 * rows[2].std(), 0.012):
                found.append(Density(columns, kelvin, float(offset), float(slope), float(misfit)))
    return list({tie.columns[2]: tie for tie in sorted(found, key=lambda tie: -tie.misfit)}.values())
