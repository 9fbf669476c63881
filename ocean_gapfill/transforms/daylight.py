"""The sun's course over a light sensor, learned from its own readings: no position or time zone is needed."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity
from ocean_gapfill.core.quantiles import median, quantile

LONGEST_STEP = 0.13  # days; a coarser record has no nights to speak of
FEWEST_DAYS = 2
DARKEST, DARK, NOON = 0.02, 0.15, 0.99  # quantiles: even a summer at high latitude has this much night
LIT = 0.004  # of a bright noon, above the dark level
LIT_SHARES = (0.1, 0.8)  # of the readings, for there to be both days and nights
NIGHT_SHARES = (0.1, 0.9)
FIRST_LIGHT = 0.002  # the quantile of the sun's height among the lit readings, which passes over a stray light
# A series that is not known to be sunlight is taken for it if its nights are this flat, and its days this punctual.
FLAT_NIGHT, PUNCTUAL = 0.01, 0.9
HEIGHT_CLASSES, READINGS_IN_A_CLASS = 16, 10
MOST_FITTED_ROWS = 20_000
NEWTON_STEPS = 12
CERTAIN = 100.0  # log odds; more would overflow in the end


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
        return np.interp(self.waves @ _waves(panel), self.heights, self.light)

    def night(self, panel: Panel) -> Mask:
        return self.waves @ _waves(panel) <= self.heights[0]


def fit_daylight(panel: Panel, column: int) -> Daylight | None:
    """None unless the column shows days and nights, as sunlight does whatever it is called."""
    series = panel.series[column]
    named = series.quantity is Quantity.SUNLIGHT
    may_be_light = named or (series.quantity is Quantity.OTHER and not series.circular)
    if not may_be_light or not panel.dated or panel.step > LONGEST_STEP:
        return None
    seen = ~np.isnan(panel.values[:, column])
    values = panel.values[:, column][seen]
    if len(values) * panel.step < FEWEST_DAYS:
        return None
    darkest, dark, noon = (quantile(values, share) for share in (DARKEST, DARK, NOON))
    if not named and dark - darkest >= FLAT_NIGHT * (noon - dark):
        return None
    least_light = LIT * (noon - dark)
    lit = values - dark > max(least_light, 2 * (dark - darkest))
    if not LIT_SHARES[0] < lit.mean() < LIT_SHARES[1]:
        return None

    waves = _waves(panel).compress(seen, axis=1)
    coefficients = _fit_height(waves, lit)
    height = coefficients @ waves
    first_light = quantile(height[lit], FIRST_LIGHT)
    night = height < first_light
    if not NIGHT_SHARES[0] < night.mean() < NIGHT_SHARES[1] or (not named and np.mean(lit != night) < PUNCTUAL):
        return None

    dark = median(values[night])
    dark_error = quantile(abs(values[night] - dark), 0.95) / 2
    day = np.flatnonzero(~night)
    classes = np.array_split(day[np.argsort(height[day])], min(len(day) // READINGS_IN_A_CLASS + 1, HEIGHT_CLASSES))
    light = np.maximum.accumulate([max(values[rows].mean() - dark, least_light) for rows in classes])
    heights = [first_light, *(height[rows].mean() for rows in classes)]
    return Daylight(coefficients, np.array(heights), np.r_[0, light], float(dark), float(dark_error))


def _waves(panel: Panel) -> Floats:
    """`(5, time)`: one, and the cosine and sine of the day and of the year."""
    rows = len(panel.values)
    waves = np.ones((5, rows))
    # exp(iωt) is the product of a coarse and a fine table, each of √rows entries, which spares most of the sines.
    ticks = np.arange(int(rows**0.5) + 1)
    for cosine, period in ((1, 1.0), (3, panel.year)):
        turn = 2j * np.pi / period
        coarse, fine = np.exp(turn * (panel.start + panel.step * len(ticks) * ticks)), np.exp(turn * panel.step * ticks)
        wave = np.outer(coarse, fine).ravel()[:rows]
        waves[cosine], waves[cosine + 1] = wave.real, wave.imag
    return waves


def _fit_height(waves: Floats, lit: Mask) -> Floats:
    """Logistic regression of lit against dark. Clouds move neither sunrise nor sunset, and so do not bias it."""
    stride = len(lit) // MOST_FITTED_ROWS * 2 + 1  # odd, so that it meets every hour of the day
    waves, lit = waves[:, ::stride], lit[::stride]
    ridge = np.diag([1e-3, 1e-3, 1e-3, 0.05, 0.05])  # a short record cannot tell the annual terms from the constant
    first, second = np.triu_indices(5)
    products, coefficients, curvature = waves[first] * waves[second], np.zeros(5), np.empty((5, 5))
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(np.minimum(-coefficients @ waves, CERTAIN)))
        gradient = waves @ (lit - chance) - ridge @ coefficients
        curvature[first, second] = curvature[second, first] = products @ (chance * (1 - chance))
        coefficients += np.linalg.solve(curvature + ridge, gradient)
    return coefficients
