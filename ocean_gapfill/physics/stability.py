"""Filled profiles are as stable as the observed ones: inversions are no larger than those that were seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Quantity
from ocean_gapfill.core.quantiles import quantile
from ocean_gapfill.core.runs import neighbours
from ocean_gapfill.physics.levels import OBSERVED, REACH, profiles, ranks
from ocean_gapfill.physics.seawater import ZERO_CELSIUS, given_density, is_kelvin, surface_density

USUAL = 0.995  # of the observed profiles: the inversions of the rest may be bad readings
FEWEST_ROWS = 30  # in which two levels are both observed, to know their inversions
MOST_ROWS = 3000  # more would add time and no precision
DENSITY_SLACK = 1e-4  # kg/m³: keeps a temperature near that of greatest density from being moved without end
HEAVIER = {Quantity.WATER_TEMPERATURE: -1.0, Quantity.DENSITY: 1.0}  # the sign of a change towards heavier water


@dataclass(frozen=True)
class Stability:
    """How far each level of a profile may be heavier than each level below it.

    Heaviness is minus the temperature, or a density, or with `salinities` the density that those and the temperatures
    give. A record with real inversions has large tolerances, and keeps them.
    """

    columns: tuple[int, ...]  # from the top down
    sign: float
    salinities: tuple[int, ...]  # one for each column, or none
    kelvin: bool
    spreads: Floats  # `(2, level)`, of temperature and salinity: the one that varies more gives way
    counts: Floats  # of each level's observations
    tolerance: Floats  # `[upper, lower]`
    reach: int = REACH

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Move each estimate just so far that it is stable against the better known levels, in place."""
        observed = ~np.isnan(panel.values[:, self.columns])
        if self.salinities:
            observed &= ~np.isnan(panel.values[:, self.salinities])
        heaviness = self.heaviness(values)
        rank = ranks(observed, heaviness, self.counts, self.reach)
        stable = _stabilised(heaviness, rank, rank.argsort(axis=1), observed, *neighbours(observed), self.tolerance)
        rows, levels = np.nonzero(abs(stable - heaviness) > 0)
        columns = np.array(self.columns)[levels]
        if not self.salinities:
            values[rows, columns] = self.sign * stable[rows, levels]
            return
        cells = rows, np.array([columns, np.array(self.salinities)[levels]])
        state = values[cells] - [[ZERO_CELSIUS * self.kelvin], [0]]
        variance = self.spreads[:, levels] ** 2 * np.isnan(panel.values[cells])
        values[cells] += given_density(state, variance, stable[rows, levels], DENSITY_SLACK)[0] - state

    def heaviness(self, values: Floats) -> Floats:
        if self.salinities:
            return surface_density(values[:, self.columns] - ZERO_CELSIUS * self.kelvin, values[:, self.salinities])
        return self.sign * values[:, self.columns]


def fit_stabilities(panel: Panel) -> tuple[Stability, ...]:
    """One for each profile of temperature or density, and then for each of temperature with salinity."""
    found = [(levels, panel.series[levels[0]].quantity) for levels in profiles(panel.series)]
    found = [(levels, quantity) for levels, quantity in found if np.isfinite(panel.values[:, levels]).any()]
    fitted = [_fit(panel, levels, HEAVIER[quantity]) for levels, quantity in found if quantity in HEAVIER]
    fitted += [_fit(panel, temperatures, 1.0, salinities) for temperatures, salinities in _with_salinity(panel, found)]
    return tuple(fitted)


def _with_salinity(
    panel: Panel, found: list[tuple[tuple[int, ...], Quantity]]
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """The columns of temperature and of salinity, at the depths of a station that have both."""
    salinity_at = {
        (panel.series[column].station, panel.series[column].depth): column
        for levels, quantity in found
        if quantity is Quantity.SALINITY
        for column in levels
    }
    for levels, quantity in found:
        places = {column: (panel.series[column].station, panel.series[column].depth) for column in levels}
        shared = tuple(column for column in levels if places[column] in salinity_at)
        if quantity is Quantity.WATER_TEMPERATURE and len(shared) > 1:
            yield shared, tuple(salinity_at[places[column]] for column in shared)


def _fit(panel: Panel, columns: tuple[int, ...], sign: float, salinities: tuple[int, ...] = ()) -> Stability:
    sample = panel.values[:: len(panel.values) // MOST_ROWS + 1]
    spreads = np.array([[_spread(sample[:, column]) for column in each] for each in (columns, salinities or columns)])
    counts = np.isfinite(panel.values[:, columns]).sum(axis=0).astype(float)
    kelvin = bool(salinities) and is_kelvin(panel.values[:, columns])
    stability = Stability(columns, sign, salinities, kelvin, spreads, counts, np.empty(0))
    return replace(stability, tolerance=_tolerances(stability.heaviness(sample)))


def _spread(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.std()) if len(known) else 0.0


def _tolerances(heaviness: Floats) -> Floats:
    """Two levels that were never observed together may be as inverted as all the levels between them add up to."""
    levels = heaviness.shape[1]
    tolerance = np.full((levels, levels), np.nan)
    for upper, lower in combinations(range(levels), 2):
        inversion = heaviness[:, upper] - heaviness[:, lower]
        inversion = inversion[~np.isnan(inversion)]
        if len(inversion) >= FEWEST_ROWS:
            tolerance[upper, lower] = max(quantile(inversion, USUAL), 0)
    own = np.full(levels, np.inf)  # of each level, against the nearest that was observed with it on either side
    for level in range(levels):
        sides = (tolerance[:level, level][::-1], tolerance[level, level + 1 :])
        own[level] = max((side[~np.isnan(side)][0] for side in sides if np.isfinite(side).any()), default=np.inf)
    for upper, lower in np.argwhere(np.triu(np.isnan(tolerance), 1)):
        tolerance[upper, lower] = own[upper : lower + 1].sum()
    return np.nan_to_num(tolerance, posinf=np.inf)


@kernel
def _stabilised(
    heaviness: Floats,
    rank: Floats,
    order: Integers,
    observed: Mask,
    before: Integers,
    after: Integers,
    tolerance: Floats,
) -> Floats:
    """In each row, the estimates in `order` of rank, each clipped by the nearest settled level above and below."""
    stable = heaviness.copy()
    rows, levels = stable.shape
    for row in range(rows):
        for level in order[row]:
            if not OBSERVED < rank[row, level] < np.inf:
                continue
            least, most = -np.inf, np.inf
            for step in (-1, 1):
                other = level + step
                while 0 <= other < levels and rank[row, other] >= rank[row, level]:
                    other += step
                if not 0 <= other < levels:
                    continue
                upper, lower = min(level, other), max(level, other)
                allowed = tolerance[upper, lower]
                # An inversion that is seen at an edge of the gap is real, however rare.
                for edge in (before[row, level], after[row, level]):
                    if 0 <= edge < rows and observed[edge, other]:
                        allowed = max(allowed, heaviness[edge, upper] - heaviness[edge, lower])
                if step < 0:
                    least = stable[row, other] - allowed
                else:
                    most = stable[row, other] + allowed
            if least <= most:  # otherwise the neighbours themselves are inverted
                stable[row, level] = min(max(stable[row, level], least), most)
    return stable
