"""The multi-point fractional Brownian bridge: each series fills its own gaps."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.runs import runs
from ocean_gapfill.methods.bridge.conditioning import Neighbourhood, brownian_bridge, condition, random_bridges
from ocean_gapfill.methods.bridge.roughness import Roughness, fit_roughness
from ocean_gapfill.methods.protocol import Estimate

MOST_NEIGHBOURS = 200  # a gap's cost grows with their cube


@dataclass(frozen=True)
class Bridge:
    """Fractional Brownian motion tied to the observations (Raubitzek et al. 2022, eq. 2).

    The motion's increments are Gaussian, with ``E[(x(t + h) - x(t))²] = amplitude · h^(2 hurst)``. The estimate is its
    mean, given the observations around the gap.

    Parameters
    ----------
    hurst : float, optional
        The Hurst exponent, between 0 and 1. Larger is smoother, and 0.5 gives straight lines. By default it is fitted
        for each series and each length of gap.
    neighbours : int
        How many of the nearest observations on each side a gap is conditioned on. A long gap also uses a sample of
        farther ones.

    Examples
    --------
    >>> panel = Panel.of([0, 1, np.nan, np.nan, 4, 3])
    >>> Bridge(hurst=0.5).fit(panel).estimate(panel).mean[:, 0].round(6)
    array([0., 1., 2., 3., 4., 3.])
    """

    name: ClassVar[str] = "bridge"
    hurst: float | None = None
    neighbours: int = 3

    def __post_init__(self) -> None:
        if self.hurst is not None and not (isinstance(self.hurst, float) and 0 < self.hurst < 1):
            raise InputError(f"The bridge's hurst is {self.hurst!r}. Give a number between 0 and 1, or leave it out.")
        whole_number("The bridge's neighbours", self.neighbours, 1, MOST_NEIGHBOURS)

    def fit(self, panel: Panel, rng: np.random.Generator | None = None) -> "FittedBridge":
        times = times_in_steps(panel)
        return FittedBridge(tuple(self.fit_series(times, column) for column in panel.values.T))

    def fit_series(self, times: Floats, values: Floats) -> "SeriesBridge":
        """Fit one series with two or more observations, on any rising times."""
        known = ~np.isnan(values)
        observed = values[known]
        return SeriesBridge(
            roughness=fit_roughness(times[known], observed, self.hurst),
            mean=float(observed.mean()),
            variance=float(observed.var()),
            neighbourhood=Neighbourhood(int(self.neighbours)),
        )


@dataclass(frozen=True)
class SeriesBridge:
    """The bridge of one series. Its usual `mean` and `variance` stand in where a record has no observation of it."""

    roughness: Roughness
    mean: float
    variance: float
    neighbourhood: Neighbourhood

    def estimate(self, times: Floats, values: Floats) -> Estimate:
        missing = np.isnan(values)
        if missing.all():
            return Estimate(np.full(len(values), self.mean), np.full(len(values), self.variance))

        known, targets = np.flatnonzero(~missing), np.flatnonzero(missing)
        classes, hurst = self.gap_classes(times, missing)[targets], self.roughness.hurst
        mean, variance = values.copy(), np.zeros(len(values))
        if (hurst == 0.5).all():
            mean[targets], unit_variance = brownian_bridge(times, values, known, targets)
        else:
            unit_variance = condition(times, mean[:, None], known, targets, classes, hurst, self.neighbourhood)
        variance[targets] = self.roughness.amplitude[classes] * unit_variance
        return Estimate(mean, variance)

    def noise(self, times: Floats, values: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Departures of random bridges from their mean, `(count, time)`."""
        missing = np.isnan(values)
        if missing.all():
            return np.sqrt(self.variance) * rng.standard_normal((count, len(values)))

        classes = self.gap_classes(times, missing)
        unit_noise = random_bridges(times, missing, classes, self.roughness.hurst, self.neighbourhood, count, rng)
        return unit_noise.T * np.sqrt(self.roughness.amplitude[classes])

    def gap_classes(self, times: Floats, missing: Mask) -> Integers:
        """For each row, the class of length of the gap that it lies in, and 0 at an observation."""
        starts, stops = runs(missing)
        row_before = np.maximum(starts - 1, 0)
        row_after = np.minimum(stops, len(times) - 1)
        spans = times[row_after] - times[row_before]
        is_open = (starts == 0) | (stops == len(times))
        spans[is_open] *= 2  # an open end is like half of a gap twice as long

        classes = np.zeros(len(times), np.intp)
        classes[missing] = self.roughness.classes_of(spans).repeat(stops - starts)
        return classes


@dataclass(frozen=True)
class FittedBridge:
    """A bridge for each series. It also lends errors and draws to interpolators that have none of their own."""

    series: tuple[SeriesBridge, ...]

    def estimate(self, panel: Panel) -> Estimate:
        times = times_in_steps(panel)
        mean, variance = np.empty_like(panel.values, order="F"), np.empty_like(panel.values, order="F")
        for column, bridge in enumerate(self.series):
            mean[:, column], variance[:, column] = bridge.estimate(times, panel.values[:, column])
        return Estimate(mean, variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.estimate(panel).mean + self._noise(panel, count, rng)

    def with_error(self, panel: Panel, mean: Floats) -> Estimate:
        """Another interpolator's `mean`, with its mean squared error if the series are such bridges."""
        own = self.estimate(panel)
        squared_bias = (mean - own.mean) ** 2
        return Estimate(mean, own.variance + squared_bias)

    def draw_around(self, panel: Panel, estimate: Estimate, count: int, rng: np.random.Generator) -> Floats:
        """Draws with another method's mean and variance, and the bridge's correlation in time."""
        own_variance = self.estimate(panel).variance
        ratio = np.divide(estimate.variance, own_variance, out=np.zeros_like(own_variance), where=own_variance > 0)
        return estimate.mean + np.sqrt(ratio) * self._noise(panel, count, rng)

    def _noise(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        times = times_in_steps(panel)
        noise = np.empty((count, *panel.values.shape))
        for column, bridge in enumerate(self.series):
            noise[..., column] = bridge.noise(times, panel.values[:, column], count, rng)
        return noise


def times_in_steps(panel: Panel) -> Floats:
    return np.arange(len(panel.values), dtype=float)
