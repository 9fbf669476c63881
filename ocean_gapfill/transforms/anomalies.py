"""Departures from the usual course, in units of their usual size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.transforms.cycles import Cycles, fit_cycles
from ocean_gapfill.transforms.daylight import Daylight, fit_daylight

TWILIGHT = 0.03  # of the usual noon: in less light than this a reading says little of the clouds
NIGHT_SCALE = 1e-3  # of the usual noon, so that the scale of sunlight is never zero
LEAST_SCALE = 1e-6  # of a series' own spread, for one that its cycles explain exactly


class Standardised(NamedTuple):
    """value = centre + scale × anomaly, each `(series, time)`, though a steady scale has one column only."""

    anomalies: Floats
    centre: Floats
    scale: Floats

    def restored(self, anomalies: Floats, panel: Panel) -> Floats:
        """Turn anomalies `(..., series, time)` into values, in place, with the observations exactly as given."""
        anomalies *= self.scale
        anomalies += self.centre
        np.copyto(anomalies, panel.values.T, where=~np.isnan(panel.values.T))
        return anomalies


@dataclass(frozen=True)
class Anomalies:
    """Sunlight is first divided by the usual light, for clouds scale it, and then it is unknown at night."""

    daylight: tuple[Daylight | None, ...]
    cycles: Cycles
    scale: Floats
    twilight: float = TWILIGHT
    night_scale: float = NIGHT_SCALE

    @classmethod
    def fit(cls, panel: Panel, completed: Panel | None = None) -> "Anomalies":
        """The cycles are those of the `completed` panel, if there is one. The scale is always the observations'."""
        whole = completed or panel
        daylight = tuple(fit_daylight(whole, column) for column in range(len(panel.series)))
        relative = _relative_to_light(panel, daylight, TWILIGHT)
        cycles = fit_cycles(_relative_to_light(whole, daylight, TWILIGHT))
        spread = np.sqrt(np.nanmean((relative.values - cycles.evaluate(panel)) ** 2, axis=0))
        least = LEAST_SCALE * np.nanstd(relative.values, axis=0) + 1e-150
        return cls(daylight, cycles, np.maximum(spread, least))

    def standardise(self, panel: Panel) -> Standardised:
        centre = self.cycles.evaluate(panel).T
        scale = self.scale[:, None]
        relative = _relative_to_light(panel, self.daylight, self.twilight)
        anomalies = np.subtract(relative.values.T, centre, order="C") / scale
        if any(self.daylight):
            scale = np.repeat(scale, centre.shape[1], axis=1)
        for column, daylight in enumerate(self.daylight):
            if daylight:
                light = daylight.usual(panel)
                centre[column] = daylight.dark + light * centre[column]
                scale[column] *= light + self.night_scale * daylight.light[-1]
        return Standardised(anomalies, centre, scale)

    def seasons(self, panel: Panel, harmonics: int) -> Floats:
        """The annual cycles, `(series, time)`, in the units of the anomalies."""
        return self.cycles.seasons(panel, harmonics).T / self.scale[:, None]


def _relative_to_light(panel: Panel, daylights: tuple[Daylight | None, ...], twilight: float) -> Panel:
    if not any(daylights):
        return panel
    values = panel.values.copy(order="K")
    for column, daylight in enumerate(daylights):
        if daylight:
            light = daylight.usual(panel)
            bright = np.where(light > twilight * daylight.light[-1], light, np.nan)
            values[:, column] = (values[:, column] - daylight.dark) / bright
    return panel.with_values(values)
