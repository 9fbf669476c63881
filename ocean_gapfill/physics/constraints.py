"""What holds whatever a method says: bounds, dark nights, running totals, profiles and ties."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.quantiles import quantile
from ocean_gapfill.physics.depth import Profile, fit_profiles
from ocean_gapfill.physics.seawater import Density
from ocean_gapfill.physics.stability import Stability, fit_stabilities
from ocean_gapfill.physics.ties import Order, Tie, find_ties
from ocean_gapfill.physics.totals import RunningTotal, find_totals
from ocean_gapfill.physics.vectors import Vector
from ocean_gapfill.transforms.daylight import Daylight, fit_daylight

WHOLE_CIRCLE = 359.9  # degrees; a band so wide is given as 0 to 360
DARK_QUANTILES = (0.1, 0.8)  # of the nights' readings; a ship's lamp or the dawn lifts the highest


@dataclass(frozen=True)
class Constraints:
    """The physics that a record's observations keep. Empty, it holds only the bounds that the series carry.

    An estimate is a mean, which `reconcile` improves with what the physics knows. A draw is a possible record, which
    `enforce` makes keep the physics exactly. Both take `(time, series)` arrays in which the panel's observations stand
    among the estimates, and change only the estimates, in place.
    """

    ties: tuple[Tie, ...] = ()
    suns: tuple[tuple[int, Daylight], ...] = ()
    totals: tuple[RunningTotal, ...] = ()
    profiles: tuple[Profile, ...] = ()
    stabilities: tuple[Stability, ...] = ()
    weighs_errors: bool = True  # otherwise estimates are treated as draws are, and their errors stay

    @classmethod
    def of(cls, panel: Panel) -> "Constraints":
        suns = ((column, fit_daylight(panel, column)) for column in range(len(panel.series)))
        return cls(
            ties=find_ties(panel),
            suns=tuple((column, sun) for column, sun in suns if sun),
            totals=find_totals(panel),
            profiles=fit_profiles(panel),
            stabilities=fit_stabilities(panel),
        )

    def bearing_on(self, columns: Iterable[int]) -> set[int]:
        """These columns, and all those whose estimates can change theirs."""
        groups = [{*rule.columns} for rule in (*self.ties, *self.profiles)]
        groups += [
            {*tie.columns, tie.pressure} for tie in self.ties if isinstance(tie, Density) and tie.pressure is not None
        ]
        groups += [{*rule.columns, *rule.salinities} for rule in self.stabilities]
        reached = set(columns)
        while joining := [group for group in groups if group & reached and group - reached]:
            reached.update(*joining)
        return reached

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Bring the estimates among `values`, and their standard `errors`, in line with the physics."""
        self._apply(panel, values, errors if self.weighs_errors else None)

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Make a drawn record possible."""
        self._apply(panel, values, None)

    def _apply(self, panel: Panel, values: Floats, errors: Floats | None) -> None:
        """From the loosest rule to the most exact, so that the most exact has the last word."""
        free = np.isnan(panel.values)
        orders = [tie for tie in self.ties if isinstance(tie, Order)]
        equations = [tie for tie in self.ties if not isinstance(tie, Order)]

        def follow(*rules: Profile | RunningTotal | Vector | Density) -> None:
            for rule in rules:
                if errors is None:
                    rule.enforce(panel, values)
                else:
                    rule.reconcile(panel, values, errors)

        follow(*self.profiles, *self.totals)
        for stability in self.stabilities:
            stability.enforce(panel, values)
        for column, sun in self.suns:
            night = sun.night(panel)
            rows = np.flatnonzero(night & free[:, column])
            values[rows, column] = _dark_level(panel.values[:, column], night, rows, sun)
        _clip(panel, values, free)
        for order in orders:
            order.enforce(values, free)
        if equations:
            follow(*equations)
            # A speed that follows from its components may have passed its gust, and then the gust gives way if it can.
            untied = free.copy()
            untied[:, [column for tie in equations for column in tie.columns]] = False
            for order, movable in product(orders, (untied, free)):
                order.enforce(values, movable)
        if self.ties:
            _clip(panel, values, free)

    def with_drawn_misfits(self, rng: np.random.Generator) -> "Constraints":
        """For a draw: a density follows from its temperature and salinity only as closely as the observed ones do."""
        ties = [
            replace(tie, offset=rng.normal(tie.offset, tie.misfit)) if isinstance(tie, Density) else tie
            for tie in self.ties
        ]
        return replace(self, ties=tuple(ties))

    def night(self, panel: Panel, column: int) -> tuple[Mask, float]:
        """The rows in which a series is dark, if it is sunlight, and the standard error of its dark level."""
        if not (sun := dict(self.suns).get(column)):
            return np.zeros(len(panel.values), bool), 0.0
        return sun.night(panel), sun.dark_error

    def enforce_on_band(self, panel: Panel, values: Floats, lower: Floats, upper: Floats) -> None:
        """Make a band possible and let it hold its estimates, in place. A direction's then runs clockwise."""
        for edge, outer in ((lower, np.minimum), (upper, np.maximum)):
            self._enforce_on_edge(panel, edge)
            outer(edge, values, out=edge)
        for series, observed, start, end in zip(panel.series, panel.values.T, lower.T, upper.T, strict=True):
            if series.circular:
                rows = np.flatnonzero(np.isnan(observed))
                is_whole = end[rows] - start[rows] >= WHOLE_CIRCLE
                start[rows] = np.where(is_whole, 0, start[rows] % 360)
                end[rows] = np.where(is_whole, 360, end[rows] % 360)

    def _enforce_on_edge(self, panel: Panel, edge: Floats) -> None:
        """The edge of a band may reach what the sensor really reports, such as a humidity of 101%."""
        free = np.isnan(panel.values)
        for tie in self.ties:
            if isinstance(tie, Order):
                tie.enforce(edge, free)
        for total in self.totals:
            total.clip(panel, edge)
        for series, column, observed in zip(panel.series, edge.T, panel.values.T, strict=True):
            if not series.circular and ((column < series.lower) | (column > series.upper)).any():
                lower = np.fmin.reduce(observed, initial=series.lower)
                np.clip(column, lower, np.fmax.reduce(observed, initial=series.upper), out=column)


def _clip(panel: Panel, values: Floats, free: Mask) -> None:
    for series, column, where in zip(panel.series, values.T, free.T, strict=True):
        if series.circular:
            np.mod(column, 360, out=column, where=where)
        else:
            np.copyto(column, series.lower, where=where & (column < series.lower))
            np.copyto(column, series.upper, where=where & (column > series.upper))


def _dark_level(observed: Floats, night: Mask, rows: Integers, sun: Daylight) -> Floats | float:
    """What the nearest nights read, for each pyranometer has its own offset. A stray light is not followed."""
    known = np.flatnonzero(night & ~np.isnan(observed))
    if not len(known):
        return sun.dark
    readings = observed[known]
    return np.interp(rows, known, readings).clip(*(quantile(readings, share) for share in DARK_QUANTILES))
