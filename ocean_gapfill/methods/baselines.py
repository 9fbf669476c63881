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
    """A straight line, with Lepot's mean squared error from the autocorrelation and the sensor's error."""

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
    """The nearest observation in time; the earlier of two that are equally near."""

    name: ClassVar[str] = "nearest"


@dataclass(frozen=True)
class Spline(_Curve):
    """The not-a-knot cubic spline, which may overshoot far in a long gap."""

    name: ClassVar[str] = "spline"


@dataclass(frozen=True)
class PCHIP(_Curve):
    """The piecewise cubic that stays between the two neighbours."""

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
            column[missing] = bridge.mean if missing.all() else self._through(column, np.flatnonzero(missing))
        return self.bridge.judge(panel, mean)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.scatter(panel, self.estimate(panel), count, rng)

    def _through(self, values: Floats, rows: Integers) -> Floats:
        from scipy.interpolate import CubicSpline, PchipInterpolator

        known = np.flatnonzero(~np.isnan(values))
        if self.curve == Nearest.name or len(known) == 1:
            return values[known[np.searchsorted((known[:-1] + known[1:]) / 2, rows)]]
        curve = CubicSpline if self.curve == Spline.name else PchipInterpolator
        return curve(known, values[known])(np.clip(rows, known[0], known[-1]))


@dataclass(frozen=True)
class Climatology:
    """The mean and the cycles that the record resolves, whatever was observed beside the gap."""

    name: ClassVar[str] = "climatology"

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedClimatology":
        cycles = fit_cycles(panel)
        anomaly = panel.values - cycles.evaluate(panel)
        return FittedClimatology(cycles, np.nanmean(anomaly**2, axis=0), Bridge().fit(panel.with_values(anomaly)))


@dataclass(frozen=True)
class FittedClimatology:
    cycles: Cycles
    variance: Floats
    bridge: FittedBridge

    def estimate(self, panel: Panel) -> Estimate:
        missing = np.isnan(panel.values)
        return Estimate(np.where(missing, self.cycles.evaluate(panel), panel.values), missing * self.variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.scatter(panel, self.estimate(panel), count, rng)
