"""Departures from the usual course, in units of their usual size."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.transforms.cycles import Cycles, fit_cycles
from ocean_gapfill.transforms.daylight import Daylight, fit_daylight

TWILIGHT = 0.03  # of the usual noon: in less light than this a reading says little of the clouds


@dataclass(frozen=True)
class Anomalies:
    """Sunlight is first divided by the usual light, for clouds scale it, and then it is unknown at night."""

    daylight: tuple[Daylight | None, ...]
    cycles: Cycles
    scale: Floats

    @classmethod
    def fit(cls, panel: Panel) -> "Anomalies":
        daylight = tuple(fit_daylight(panel, column) for column in range(len(panel.series)))
        relative = _relative(panel, daylight)
        cycles = fit_cycles(relative)
        spread = np.nanstd(relative.values - cycles.evaluate(panel), axis=0)
        return cls(daylight, cycles, np.maximum(spread, 1e-6 * np.nanstd(relative.values, axis=0)) + 1e-150)

    def standardise(self, panel: Panel) -> tuple[Floats, Floats, Floats]:
        """The anomalies, with the centre and scale that turn them back into values; each `(series, time)`."""
        centre = self.cycles.evaluate(panel).T
        scale = self.scale[:, None]
        anomalies = np.subtract(_relative(panel, self.daylight).values.T, centre, order="C") / scale
        if any(self.daylight):
            scale = np.repeat(scale, centre.shape[1], axis=1)
        for column, daylight in enumerate(self.daylight):
            if daylight:
                light = daylight.usual(panel)
                centre[column] = daylight.dark + light * centre[column]
                scale[column] *= light + 1e-3 * daylight.light[-1]
        return anomalies, centre, scale


def _relative(panel: Panel, daylights: tuple[Daylight | None, ...]) -> Panel:
    values = panel.values.copy(order="K") if any(daylights) else panel.values
    for column, daylight in enumerate(daylights):
        if daylight:
            light = daylight.usual(panel)
            bright = np.where(light > TWILIGHT * daylight.light[-1], light, np.nan)
            values[:, column] = (values[:, column] - daylight.dark) / bright
    return panel.with_values(values)
