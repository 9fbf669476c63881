"""Ties between variables. One is kept in the estimates only if the record's own observations keep it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity
from ocean_gapfill.core.quantiles import median, quantile
from ocean_gapfill.physics.seawater import ZERO_CELSIUS, Density, is_kelvin, surface_density
from ocean_gapfill.physics.vectors import Vector

WINDS = (Quantity.WIND_EASTWARD, Quantity.WIND_NORTHWARD, Quantity.WIND_SPEED, Quantity.WIND_DIRECTION)
CURRENTS = (Quantity.CURRENT_EASTWARD, Quantity.CURRENT_NORTHWARD, Quantity.CURRENT_SPEED, Quantity.CURRENT_DIRECTION)
ORDERS = ((Quantity.WIND_SPEED, Quantity.WIND_GUST), (Quantity.DEW_POINT, Quantity.AIR_TEMPERATURE))
# A sensor's pressure or depth has no quantity of its own, and may be taken for either of the others.
PRESSURES = (Quantity.OTHER, Quantity.SEA_LEVEL, Quantity.AIR_PRESSURE)

FEWEST_ROWS = 10  # in which all of a tie's series are observed
MOST_ROWS = 2000  # more would add time and change no decision
IN_ORDER = 0.98  # of the rows; rounding and bad readings break the order in the rest
SPEED_TOLERANCE = 0.03  # of the mean speed: a mean of speeds exceeds the mean vector's by more, and is not tied to it
DIRECTION_TOLERANCE = 1.8  # degrees, in the typical row; directions are often rounded to whole ones
LEAST_SPEED_MISFIT = 1e-3  # of the mean speed: no estimate is given as exact
DENSITY_TOLERANCE = 0.012  # kg/m³, which rounding to two decimals stays within
DENSITY_SHARE = 0.06  # of the density's own spread: in uniform water, any sensor would fit within the tolerance
STEEPEST_SLOPE = 0.15  # kg/m³ per degree: what compression adds to thermal expansion at 6,000 m
LEAST_DENSITY_MISFIT = 1e-4  # kg/m³
NORMAL_90 = 1.645  # standard deviations that hold nine values in ten


@dataclass(frozen=True)
class Order:
    """The first column never exceeds the second: a gust is no weaker than the wind, the air no colder than its dew."""

    columns: tuple[int, ...]

    def enforce(self, values: Floats, free: Mask) -> None:
        """Where the order is broken, the free values meet: halfway, or at the one that is not free."""
        rows = np.flatnonzero(values[:, self.columns[0]] > values[:, self.columns[1]])
        cells = rows[:, None], self.columns
        fixed = ~free[cells]
        weight = np.where(fixed.any(axis=1, keepdims=True), fixed, 1)
        meeting = (weight * values[cells]).sum(axis=1, keepdims=True) / weight.sum(axis=1, keepdims=True)
        values[cells] = np.where(fixed, values[cells], meeting)


Tie = Order | Vector | Density


def find_ties(panel: Panel) -> tuple[Tie, ...]:
    return (*_vectors(panel), *_densities(panel), *_orders(panel))


def _together(panel: Panel, *quantities: Quantity) -> Iterator[tuple[int, ...]]:
    """Columns of these quantities that may be measured at one place."""
    own = {column: series for column, series in enumerate(panel.series) if not series.exogenous}
    kinds = [[column for column in own if own[column].quantity is quantity] for quantity in quantities]
    for place in dict.fromkeys(own[column].place for kind in kinds for column in kind):
        # A series without a place, such as the surface temperature, may go with any.
        near = [[column for column in kind if own[column].place in (place, "")] for kind in kinds]
        for columns in product(*near):
            if any(own[column].place == place for column in columns):
                yield columns


def _complete_rows(panel: Panel, columns: tuple[int, ...]) -> Floats | None:
    """`(series, row)`: a sample of the rows in which all are observed, if there are enough."""
    values = panel.values.T[list(columns)]
    rows = np.flatnonzero(~np.isnan(values).any(axis=0))
    return values.take(rows[:: len(rows) // MOST_ROWS + 1], axis=1) if len(rows) >= FEWEST_ROWS else None


def _misfit(residuals: Floats) -> float:
    """Their root mean square, but for the odd bad reading."""
    size = abs(residuals)
    return float(np.sqrt(np.mean(size.clip(max=quantile(size, 0.995)) ** 2)))


def _orders(panel: Panel) -> Iterator[Order]:
    for columns in (columns for pair in ORDERS for columns in _together(panel, *pair)):
        rows = _complete_rows(panel, columns)
        low, high = (panel.series[column] for column in columns)
        if rows is not None and low.units == high.units and np.mean(rows[0] <= rows[1]) >= IN_ORDER:
            yield Order(columns)


def _vectors(panel: Panel) -> Iterator[Vector]:
    for eastward, northward, speed_kind, direction_kind in (WINDS, CURRENTS):
        speeds = dict(_speeds(panel, _together(panel, eastward, northward, speed_kind)))
        directions = dict(_directions(panel, _together(panel, eastward, northward, direction_kind)))
        for east, north in speeds | directions:
            speed, along = speeds.get((east, north), (None, 0.0))
            direction, turn, across = directions.get((east, north), (None, 0.0, 0.0))
            yield Vector(east, north, speed, direction, turn, max(along, across))


def _speeds(panel: Panel, candidates: Iterator[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], tuple[int, float]]]:
    """For each pair of components, the column that is their speed, and its misfit."""
    for columns in candidates:
        if (rows := _complete_rows(panel, columns)) is not None:
            east, north, speed = rows
            residuals = np.hypot(east, north) - speed
            if quantile(abs(residuals), 0.9) < SPEED_TOLERANCE * speed.mean():
                yield columns[:2], (columns[2], max(_misfit(residuals), LEAST_SPEED_MISFIT * float(speed.mean())))


def _directions(
    panel: Panel, candidates: Iterator[tuple[int, ...]]
) -> Iterator[tuple[tuple[int, ...], tuple[int, float, float]]]:
    """For each pair of components, the column that is their direction, its turn, and its misfit as a speed."""
    for columns, turn in product(candidates, (0.0, 180.0)):
        if (rows := _complete_rows(panel, columns)) is not None:
            east, north, direction = rows
            speed = np.hypot(east, north)
            degrees = (np.degrees(np.arctan2(east, north)) + turn - direction + 180) % 360 - 180
            if median(abs(degrees)) < DIRECTION_TOLERANCE:
                misfit = max(_misfit(speed * np.radians(degrees)), LEAST_SPEED_MISFIT * float(speed.mean()))
                yield columns[:2], (columns[2], turn, misfit)


def _densities(panel: Panel) -> list[Density]:
    """For each density, the temperature, salinity and pressure that give it best, if any do."""
    best: dict[int, Density] = {}
    for columns in _together(panel, Quantity.WATER_TEMPERATURE, Quantity.SALINITY, Quantity.DENSITY):
        if (tie := _best_density(panel, columns)) and tie.misfit <= best.get(columns[2], tie).misfit:
            best[columns[2]] = tie
    return list(best.values())


def _best_density(panel: Panel, columns: tuple[int, ...]) -> Density | None:
    """A pressure is known by what it explains: it halves the misfit, whatever its name and units."""
    plain = _fit_density(panel, columns, None)
    if plain and plain.misfit <= 2 * LEAST_DENSITY_MISFIT:
        return plain
    places = (panel.series[columns[2]].place, "")
    pressures = [
        column
        for column, series in enumerate(panel.series)
        if series.quantity in PRESSURES and series.place in places and not (series.circular or series.exogenous)
    ]
    compressed = [tie for column in pressures if (tie := _fit_density(panel, columns, column))]
    better = [tie for tie in compressed if plain is None or tie.misfit < plain.misfit / 2]
    return min(better, key=lambda tie: tie.misfit, default=plain)


def _fit_density(panel: Panel, columns: tuple[int, ...], pressure: int | None) -> Density | None:
    rows = _complete_rows(panel, columns if pressure is None else (*columns, pressure))
    if rows is None:
        return None
    temperature, salinity, density, *pressures = rows
    kelvin = is_kelvin(temperature)
    celsius = temperature - ZERO_CELSIUS * kelvin
    excess = density - surface_density(celsius, salinity)
    if not np.isfinite(excess).all():
        return None
    design = np.column_stack([np.ones_like(excess), celsius, *pressures])
    coefficients = np.linalg.lstsq(design, excess)[0]
    offset, slope, compression = [*coefficients.tolist(), 0.0][:3]
    residuals = excess - design @ coefficients
    typical = quantile(abs(residuals), 0.9) / NORMAL_90
    if abs(slope) > STEEPEST_SLOPE or not typical < min(DENSITY_SHARE * density.std(), DENSITY_TOLERANCE):
        return None
    persistence = float(np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals + 1e-300), 0, 1))
    misfit = max(_misfit(residuals), LEAST_DENSITY_MISFIT)
    spreads = float(celsius.std()), float(salinity.std())
    return Density(columns, kelvin, offset, slope, misfit, pressure, compression, persistence, spreads)
