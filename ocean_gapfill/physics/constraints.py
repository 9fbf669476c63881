"""What is certain whatever a method says: bounds, dark nights and ties."""

from dataclasses import dataclass, replace

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity
from ocean_gapfill.physics.ties import Density, Order, Tie, find_ties
from ocean_gapfill.transforms.channels import joined
from ocean_gapfill.transforms.daylight import Daylight, fit_daylight


@dataclass(frozen=True)
class Constraints:
    """Empty, it holds only the bounds that the series carry."""

    ties: tuple[Tie, ...] = ()
    suns: tuple[tuple[int, Daylight], ...] = ()
    rains: tuple[int, ...] = ()

    @classmethod
    def of(cls, panel: Panel) -> "Constraints":
        suns = ((column, fit_daylight(panel, column)) for column in range(len(panel.series)))
        rains = (column for column, series in enumerate(panel.series) if series.quantity is Quantity.RAIN)
        return cls(find_ties(panel), tuple((column, sun) for column, sun in suns if sun), tuple(rains))

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Bring the estimates among `values`, and their standard `errors`, in line with the physics, in place."""
        self.enforce(panel, values)

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Change the estimates among `values` in place. The observations among them stay."""
        free = np.isnan(panel.values)
        for column, sun in self.suns:
            night = sun.night(panel)
            rows = night & free[:, column]
            values[rows, column] = _dark_level(panel.values[:, column], night, sun)[rows]
        _clip(panel, values, free)
        for tie in self.ties:
            tie.enforce(values, free)
        if self.ties:
            _clip(panel, values, free)

    def shaken(self, rng: np.random.Generator) -> "Constraints":
        """For a draw: a density follows from its temperature and salinity only as closely as the observed ones do."""
        ties = (replace(t, offset=rng.normal(t.offset, t.misfit)) if isinstance(t, Density) else t for t in self.ties)
        return replace(self, ties=tuple(ties))

    def night(self, panel: Panel, column: int) -> tuple[Mask, float]:
        """The rows in which a series is dark, if it is sunlight, and the standard error of its dark level."""
        if not (sun := dict(self.suns).get(column)):
            return np.zeros(len(panel.values), bool), 0.0
        return sun.night(panel), sun.dark_error

    def enforce_on_edge(self, panel: Panel, edge: Floats) -> None:
        """The edge of a band may reach what the sensor really reports, such as a humidity of 101%."""
        free = np.isnan(panel.values)
        for tie in self.ties:
            if isinstance(tie, Order):
                tie.enforce(edge, free)
        for series, column, observed in zip(panel.series, edge.T, panel.values.T, strict=True):
            if not series.circular:
                lower = np.fmin.reduce(observed, initial=series.lower)
                np.clip(column, lower, np.fmax.reduce(observed, initial=series.upper), out=column)


def _clip(panel: Panel, values: Floats, free: Mask) -> None:
    for series, column, where in zip(panel.series, values.T, free.T, strict=True):
        if series.circular:
            np.mod(column, 360, out=column, where=where)
        elif np.isfinite([series.lower, series.upper]).any():
            np.clip(column, series.lower, series.upper, out=column, where=where)


def _dark_level(observed: Floats, night: Mask, sun: Daylight) -> Floats:
    """What the nearest nights read, for each pyranometer has its own offset. A stray light is not followed."""
    readings = np.where(night, observed, np.nan)
    if np.isnan(readings).all():
        return np.full(len(observed), sun.dark)
    return joined(readings).clip(*np.nanquantile(readings, [0.1, 0.8]))
