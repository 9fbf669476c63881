"""PhaSpaSto: random bridges, evolved towards the smoothest path through phase space."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np

from ocean_gapfill.core.checks import is_whole
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.methods.bridge import Bridge, FittedBridge, SeriesBridge, times_in_steps
from ocean_gapfill.methods.phaspasto.evolution import Search, evolve
from ocean_gapfill.methods.phaspasto.population import BridgeSampler, Tuning
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.phase_space.delay import by_mutual_information, check_embeddable, longest_delay
from ocean_gapfill.phase_space.dimension import LARGEST_DIMENSION, choose_dimension, false_shares
from ocean_gapfill.phase_space.histogram import intervals

BRIDGE = Bridge(neighbours=6)  # exponents near 1 reach farther than fitted ones
TUNING = Tuning()
SMALLEST_POPULATION = 4  # two parents and two children
LARGEST_POPULATION = 20_000  # a genome numbers the bridges in 16 bits


@dataclass(frozen=True)
class PhaSpaSto:
    """The interpolation of Raubitzek et al. (2022), "Interpolating strange attractors via fractional Brownian bridges".

    A genetic algorithm chooses among random bridges the path x whose delay embedding
    ``y(t) = (x(t), x(t + delay), ...)`` bends most evenly: it makes ``variance(|y''(t)|)`` least.

    Parameters
    ----------
    delay, dimension : int or "auto"
        Of the embedding. "auto" takes them from mutual information and from false nearest neighbours.
    population : int, optional
        By default 1,000 for a series of up to 250 observations and 5,000 missing values, falling to 100 at ten times
        either.
    generations : int
        The most generations.
    patience : int
        How many generations without change end the search.
    survival : float
        The share of the population that mates.
    mutation : float
        The chance, in each generation, that one member is replaced by a new bridge.
    hurst : (float, float), optional
        The range of the members' exponents in every gap. The paper's is (0, 1).
    amplitude : float
        Of the bridges' random part, as a share of the series' typical change across the gap.

    Notes
    -----
    It departs from the paper in three ways. The bridges' amplitude follows the series, so units do not matter. Where
    the record shows the Hurst exponent, members stay near it: the smoothest bridge of all overshoots far in a long gap.
    And the band is the path's mean squared error on the fitted bridge, for the population's spread is no uncertainty.

    Examples
    --------
    >>> from ocean_gapfill import upsample
    >>> wave = np.sin(np.arange(30.0))
    >>> fine = upsample(wave, 1, PhaSpaSto(dimension=2, population=100))
    >>> bool(abs(fine.value[21] - np.sin(10.5)) < 0.05)
    True
    """

    name: ClassVar[str] = "phaspasto"
    delay: int | Literal["auto"] = 1
    dimension: int | Literal["auto"] = 3
    population: int | None = None
    generations: int = 1000
    patience: int = 10
    survival: float = 0.5
    mutation: float = 0.2
    hurst: tuple[float, float] | None = None
    amplitude: float = 0.01

    def __post_init__(self) -> None:
        for option in ("delay", "dimension"):
            value = getattr(self, option)
            self._require(option, value == "auto" or is_whole(value, 1), 'a whole number of 1 or more, or "auto"')
        for option in ("generations", "patience"):
            self._require(option, is_whole(getattr(self, option), 1, 2**62), "a whole number of 1 or more")
        for option in ("survival", "mutation", "amplitude"):
            self._require(option, _is_share(getattr(self, option)), "a number from 0 to 1")
        if self.population is not None:
            is_valid = is_whole(self.population, SMALLEST_POPULATION, LARGEST_POPULATION)
            self._require("population", is_valid, f"a whole number from {SMALLEST_POPULATION} to {LARGEST_POPULATION}")
        if self.hurst is not None:
            self._require("hurst", _is_range(self.hurst), "two rising numbers from 0 to 1")

    def _require(self, option: str, is_valid: bool, wanted: str) -> None:
        if not is_valid:
            raise InputError(f"PhaSpaSto's {option} is {getattr(self, option)!r}. Give {wanted}.")

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedPhaSpaSto":
        embeddings = []
        for label, column in zip(panel.labels, panel.values.T, strict=True):
            try:
                embeddings.append(self.embedding(column))
            except InputError as error:
                raise InputError(f"{label}: {error} Or give PhaSpaSto a delay and a dimension.") from error
        seed = int(rng.integers(2**31))
        return FittedPhaSpaSto(self, BRIDGE.fit(panel), tuple(embeddings), seed, TUNING)

    def embedding(self, values: Floats) -> tuple[int, int]:
        """The delay and dimension for one series."""
        delay, dimension = self.delay, self.dimension
        if "auto" in (delay, dimension):
            check_embeddable(values[:, None])
        if delay == "auto":
            delay = by_mutual_information(intervals(values), longest_delay(len(values))).delay
        if dimension == "auto":
            dimension = choose_dimension(false_shares(values[:, None], delay, LARGEST_DIMENSION))
        return int(delay), int(dimension)

    def interpolate(
        self,
        times: Floats,
        values: Floats,
        bridge: SeriesBridge,
        embedding: tuple[int, int],
        seed: int,
        tuning: Tuning = TUNING,
    ) -> Floats:
        """One series with its gaps filled, on any rising times."""
        missing = int(np.isnan(values).sum())
        if missing in (0, len(values)):
            return bridge.estimate(times, values).mean

        population = int(self.population or tuning.population_for(len(values) - missing, missing))
        search = Search(
            population=population,
            parents=int(np.clip(round(population * self.survival), 2, population - 1)),
            bridges=round(population * (1 + tuning.spare_share)),
            generations=int(self.generations),
            patience=int(self.patience),
            mutation=float(self.mutation),
            tolerance=tuning.tolerance,
        )
        sampler = BridgeSampler(times, values, bridge, self.hurst, self.amplitude, tuning)
        return evolve(sampler, search, *embedding, np.random.default_rng(seed))


@dataclass(frozen=True)
class FittedPhaSpaSto:
    options: PhaSpaSto
    bridge: FittedBridge
    embeddings: tuple[tuple[int, int], ...]  # each series' delay and dimension
    seed: int
    tuning: Tuning

    def estimate(self, panel: Panel) -> Estimate:
        times = times_in_steps(panel)
        paths = np.empty_like(panel.values)
        for column in track(range(len(self.embeddings)), "Evolving bridges"):
            values, bridge = panel.values[:, column], self.bridge.series[column]
            embedding = self.embeddings[column]
            paths[:, column] = self.options.interpolate(times, values, bridge, embedding, self.seed, self.tuning)
        return self.bridge.with_error(panel, paths)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.draw_around(panel, self.estimate(panel), count, rng)


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1


def _is_range(pair: Any) -> bool:
    is_pair = isinstance(pair, tuple | list) and len(pair) == 2
    return is_pair and all(map(_is_share, pair)) and pair[0] <= pair[1]
