"""The random bridges that the genetic algorithm starts from (Raubitzek et al., section 3.1)."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.methods.bridge import SeriesBridge
from ocean_gapfill.methods.bridge.conditioning import condition, random_bridges

HURST_RANGE = (0.001, 0.999)  # the paper's 0 to 1, at whose ends the covariance is singular


class Tuning(NamedTuple):
    """The numbers of the search that are no option. A saved model keeps them."""

    full_population: int = 1000  # the paper's
    short_observations: int = 250  # a series up to this size gets the full population, as the paper's series do ...
    short_missing: int = 5000  # ... and a larger one gets fewer members, so that its time stays about the same
    least_population: int = 100
    spare_share: float = 0.2  # bridges made for mutations, as a share of the population
    tolerance: float = 1e-7  # a relative change in the mean loss that counts as none
    hurst_levels: int = 16  # members at one level of the exponent share their factorisations
    hurst_leeway: float = 0.1  # on either side of a fitted exponent
    context_rows: int = 8  # on either side of the gaps, which hold the random part of a bridge down

    def population_for(self, observations: int, missing: int) -> int:
        excess = max(observations / self.short_observations, missing / self.short_missing)
        return int(np.clip(self.full_population / excess, self.least_population, self.full_population))


class BridgeSampler:
    """Makes bridges through one series, with exponents in the range `hurst`, or else near the fitted ones."""

    def __init__(
        self,
        times: Floats,
        values: Floats,
        bridge: SeriesBridge,
        hurst: tuple[float, float] | None,
        amplitude: float,
        tuning: Tuning,
    ) -> None:
        self.times = times
        self.values = values
        self._tuning = tuning
        self._neighbourhood = bridge.neighbourhood
        missing = np.isnan(values)
        self._known = np.flatnonzero(~missing)
        self._classes = bridge.gap_classes(times, missing)
        self._scratch = values.reshape(-1, 1).copy()

        # The rest have one entry for each class of gap.
        roughness = bridge.roughness
        self._spans = roughness.spacing * 2.0 ** np.arange(len(roughness.hurst))
        self._noise_size = amplitude * np.sqrt(roughness.amplitude) * self._spans**roughness.hurst
        if hurst is None:
            lowest = roughness.hurst - tuning.hurst_leeway
            highest = roughness.hurst + tuning.hurst_leeway
            # Below the spacing of its observations a record says nothing of the exponent.
            lowest[0], highest[0] = HURST_RANGE
        else:
            lowest, highest = (np.full(len(self._spans), float(end)) for end in hurst)
        self._lowest_hurst = np.clip(lowest, *HURST_RANGE)
        self._highest_hurst = np.clip(highest, *HURST_RANGE)

    def smoothest(self, rows: Integers) -> Floats:
        """The mean of the bridges with the highest exponent, at missing `rows`."""
        return self._mean(rows, self._highest_hurst)

    def sample(self, rows: Integers, count: int, rng: np.random.Generator) -> Floats:
        """Random bridges over the gaps that `rows` make up, each with a random exponent, as `(row, count)`."""
        context, level_count = self._tuning.context_rows, self._tuning.hurst_levels
        around = slice(max(rows[0] - context, 0), rows[-1] + context + 1)
        times, classes = self.times[around], self._classes[around]
        missing = np.zeros(len(times), bool)
        missing[rows - around.start] = True

        bridges = np.empty((len(rows), count))
        levels = rng.permutation(count) % level_count
        exponents = np.linspace(self._highest_hurst, self._lowest_hurst, level_count)
        for level, hurst in enumerate(exponents[:count]):
            members = np.flatnonzero(levels == level)
            noise = random_bridges(times, missing, classes, hurst, self._neighbourhood, len(members), rng)[missing]
            scale = self._noise_size / self._spans**hurst  # so that every exponent has the same size across a gap
            bridges[:, members] = self._mean(rows, hurst)[:, None] + scale[classes[missing], None] * noise
        return bridges

    def _mean(self, rows: Integers, hurst: Floats) -> Floats:
        condition(self.times, self._scratch, self._known, rows, self._classes[rows], hurst, self._neighbourhood)
        return self._scratch[rows, 0]
