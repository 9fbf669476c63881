"""The methods that the others are measured against. The interpolators hold their last observation over an open end."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.methods.bridge import Bridge, FittedBridge
from ocean_gapfill.methods.lepot import FittedNeighbours
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.transforms.cycles import Cycles, fit_cycles


@dataclass(frozen=True)
class Linear:
    """A straight line, with Lepot's mean squared error from the autocorrelation and the sensor's error.

    Examples
    --------
    >>> panel = Panel.of([0, 1, np.nan, np.nan, 16, 25])
    >>> Linear().fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0].round(2)
    array([ 0.,  1.,  6., 11., 16., 25.])
    """

    name: ClassVar[str] = "linear"

    def fit(self, panel: Panel, rng: np.random.Generator) -> FittedNeighbours:
        return FittedNeighbours.of(panel, optimal=False)


@dataclass(frozen=True)
class _Curve:
    name: ClassVar[str]

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedCurve":
        return FittedCurve(self.name, Bridge().fit(panel))


@dataclass(frozen=True)
class Nearest(_Curve):
    """The nearest observation in time; the earlier of two that are equally near.

    Examples
    --------
    >>> panel = Panel.of([0, 1, np.nan, np.nan, 16, 25])
    >>> Nearest().fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0].round(2)
    array([ 0.,  1.,  1., 16., 16., 25.])
    """

    name: ClassVar[str] = "nearest"


@dataclass(frozen=True)
class Spline(_Curve):
    """The not-a-knot cubic spline, which may overshoot far in a long gap.

    Examples
    --------
    >>> panel = Panel.of([0, 1, np.nan, np.nan, 16, 25])
    >>> Spline().fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0].round(2)
    array([ 0.,  1.,  4.,  9., 16., 25.])
    """

    name: ClassVar[str] = "spline"


@dataclass(frozen=True)
class PCHIP(_Curve):
    """The piecewise cubic that stays between the two neighbours.

    Examples
    --------
    >>> panel = Panel.of([0, 0, np.nan, np.nan, 1, 1])
    >>> PCHIP().fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0].round(2)
    array([0.  , 0.  , 0.26, 0.74, 1.  , 1.  ])
    """

    name: ClassVar[str] = "pchip"


@dataclass(frozen=True)
class FittedCurve:
    """One of SciPy's curves. Its error is that which it would have on the series' fitted bridge."""

    curve: str
    bridge: FittedBridge

    def estimate(self, panel: Panel) -> Estimate:
        mean = panel.values.copy()
        for column, bridge in zip(mean.T, self.bridge.series, strict=True):
            missing = np.isnan(column)
            column[missing] = bridge.mean if missing.all() else self._interpolate(column, np.flatnonzero(missing))
        return self.bridge.with_error(panel, mean)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.draw_around(panel, self.estimate(panel), count, rng)

    def _interpolate(self, values: Floats, rows: Integers) -> Floats:
        from scipy.interpolate import CubicSpline, PchipInterpolator

        known = np.flatnonzero(~np.isnan(values))
        if self.curve == Nearest.name or len(known) == 1:
            halfway = (known[:-1] + known[1:]) / 2
            return values[known[np.searchsorted(halfway, rows)]]
        curve = CubicSpline if self.curve == Spline.name else PchipInterpolator
        inside = np.clip(rows, known[0], known[-1])
        return curve(known, values[known])(inside)


@dataclass(frozen=True)
class Climatology:
    """The mean and the cycles that the record resolves, whatever was observed beside the gap.

    Examples
    --------
    >>> panel = Panel.of([1, 2, np.nan, 9])
    >>> Climatology().fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0].round(2)
    array([1., 2., 4., 9.])
    """

    name: ClassVar[str] = "climatology"

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedClimatology":
        cycles = fit_cycles(panel)
        anomalies = panel.with_values(panel.values - cycles.evaluate(panel))
        variance = np.nanmean(anomalies.values**2, axis=0)
        return FittedClimatology(cycles, variance, Bridge().fit(anomalies))


@dataclass(frozen=True)
class FittedClimatology:
    cycles: Cycles
    variance: Floats
    bridge: FittedBridge

    def estimate(self, panel: Panel) -> Estimate:
        missing = np.isnan(panel.values)
        mean = np.where(missing, self.cycles.evaluate(panel), panel.values)
        return Estimate(mean, missing * self.variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.draw_around(panel, self.estimate(panel), count, rng)
