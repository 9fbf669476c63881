"""The sun's course over a pyranometer, learned from its own readings: no position or time zone is needed."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity

LONGEST_STEP = 0.13  # days; a coarser record has no nights to speak of
LIT = 0.004  # of a bright noon, above the dark level


@dataclass(frozen=True)
class Daylight:
    """The sine of the sun's height is a sum of daily and annual waves, and the usual light rises with it."""

    waves: Floats
    heights: Floats  # rising, from that of first light
    light: Floats  # the usual reading at each height, above the dark level
    dark: float
    dark_error: float

    def usual(self, panel: Panel) -> Floats:
        """The usual light above the dark level at each row: zero at night."""
        return np.interp(_waves(panel) @ self.waves, self.heights, self.light)

    def night(self, panel: Panel) -> Mask:
        return self.usual(panel) == 0


def fit_daylight(panel: Panel, column: int) -> Daylight | None:
    """None unless the column is sunlight, and shows days and nights."""
    seen = ~np.isnan(panel.values[:, column])
    if panel.series[column].quantity is not Quantity.SUNLIGHT or not panel.dated or panel.step > LONGEST_STEP:
        return None
    if seen.sum() * panel.step < 2:
        return None
    values, waves = panel.values[seen, column], _waves(panel)[seen]
    dark, noon = np.quantile(values, [0.15, 0.99])
    lit = values - dark > max(LIT * (noon - dark), 2 * (dark - np.quantile(values, 0.02)))
    if not 0.1 < lit.mean() < 0.8:
        return None
    height = _fit_height(waves, lit)
    heights = waves @ height
    first_light = np.quantile(heights[lit], 0.002)
    if not 0.1 < np.mean(heights < first_light) < 0.9:
        return None
    dark, day = np.median(values[heights < first_light]), np.flatnonzero(heights >= first_light)
    classes = np.array_split(day[np.argsort(heights[day])], min(len(day) // 10 + 1, 16))
    light = np.maximum.accumulate([LIT * (noon - dark), *(values[rows].mean() - dark for rows in classes)])[1:]
    heights_of_classes = np.r_[first_light, [heights[rows].mean() for rows in classes]]
    dark_error = np.quantile(abs(values[heights < first_light] - dark), 0.95) / 2
    return Daylight(height, heights_of_classes, np.r_[0, light], float(dark), float(dark_error))


def _waves(panel: Panel) -> Floats:
    day, year = (2 * np.pi * panel.times / period for period in (1, panel.year))
    return np.column_stack([np.ones_like(day), np.cos(day), np.sin(day), np.cos(year), np.sin(year)])


def _fit_height(waves: Floats, lit: Mask) -> Floats:
    """Logistic regression of lit against dark. Clouds move neither sunrise nor sunset, and so do not bias it."""
    stride = len(lit) // 20_000 * 2 + 1
    waves, lit = waves[::stride], lit[::stride]
    ridge, height = np.diag([1e-3, 1e-3, 1e-3, 0.05, 0.05]), np.zeros(5)
    for _ in range(12):
        chance = 0.5 + 0.5 * np.tanh(waves @ height / 2)
        curvature = (waves.T * (chance * (1 - chance))) @ waves + ridge
        height += np.linalg.solve(curvature, waves.T @ (lit - chance) - ridge @ height)
    return height
