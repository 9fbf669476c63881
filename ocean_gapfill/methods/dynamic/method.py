"""The dynamic network as a method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import networkx as nx
import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.methods.dynamic.export import as_graph, as_pgmpy
from ocean_gapfill.methods.dynamic.inference import Posterior
from ocean_gapfill.methods.dynamic.learning import Learner, Networks, reach
from ocean_gapfill.methods.dynamic.stretches import Stretch, excerpt, stretches
from ocean_gapfill.methods.dynamic.structure import kindred_groups
from ocean_gapfill.methods.dynamic.windows import LONGEST_MEMORY, Windows
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.transforms.anomalies import Anomalies

MEAN_TOLERANCE, DRAW_TOLERANCE = 0.02, 0.05  # in posterior standard deviations


@dataclass(frozen=True)
class Dynamic:
    """A Gaussian network over same-time and lagged arcs, on the departures from each series' cycles.

    `seeded` starts the search from the information flows. `memory` is the longest lag in steps: by default a fifteenth
    of the record. A series chooses its parents among so many `candidates`, the series most correlated with it.
    `robust` lets a burst of large changes count for less; without it the network is purely Gaussian.
    """

    name: ClassVar[str] = "dynamic"
    seeded: bool = True
    memory: int | None = None
    candidates: int = 12
    robust: bool = True

    def __post_init__(self) -> None:
        if self.memory is not None and not (isinstance(self.memory, int) and 1 <= self.memory <= LONGEST_MEMORY):
            raise InputError(f"memory is {self.memory!r}: give a whole number of steps from 1 to {LONGEST_MEMORY}.")
        if not (isinstance(self.candidates, int) and self.candidates >= 0):
            raise InputError(f"candidates is {self.candidates!r}: give a whole number, 0 or more.")

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedDynamic":
        anomalies, parts = Anomalies.fit(panel), []
        values = anomalies.standardise(panel)[0]
        for series in kindred_groups(values):
            windows = Windows.of(panel, len(series), self.memory)
            learner = Learner(*excerpt(values[series], panel.redeployments), windows, rng)
            parts.append(Part(series, windows, learner.learn(self.candidates, self.seeded)))
        return FittedDynamic(self, panel.labels, anomalies, tuple(parts))


class Part(NamedTuple):
    """The network over some of the series: all of them, unless there are very many."""

    series: Integers
    windows: Windows
    networks: Networks


@dataclass(frozen=True)
class FittedDynamic:
    options: Dynamic
    labels: tuple[str, ...]
    anomalies: Anomalies
    parts: tuple[Part, ...]

    def refit(self, panel: Panel, rng: np.random.Generator) -> "FittedDynamic":
        anomalies, parts = Anomalies.fit(panel), []
        values = anomalies.standardise(panel)[0]
        for part in self.parts:
            learner = Learner(*excerpt(values[part.series], panel.redeployments), part.windows, rng)
            parts.append(part._replace(networks=learner.relearn(self.options.candidates, part.networks)))
        return replace(self, anomalies=anomalies, parts=tuple(parts))

    def estimate(self, panel: Panel) -> Estimate:
        anomalies, centre, scale = self.anomalies.standardise(panel)
        mean, variance = np.empty_like(anomalies), np.empty_like(anomalies)
        for part, stretch, posterior in self._posteriors(panel, anomalies):
            # The short network lacks the slowest swings, so its variance levels off too low. Deep in a blackout it
            # must reach that of the anomalies, which is one.
            short, ceiling = stretch.inner(posterior.variance()), part.networks.ceiling.clip(max=1)[:, None]
            variance[part.series, stretch.wanted] = short + (1 - ceiling) * np.minimum(short / ceiling, 1) ** 2
            mean[part.series, stretch.wanted] = stretch.inner(self._mean(posterior))
        variance *= scale**2
        variance[~np.isnan(panel.values.T)] = 0
        return Estimate(_restored(mean, panel, centre, scale).T, variance.T)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        anomalies, centre, scale = self.anomalies.standardise(panel)
        draws = np.empty((count, *anomalies.shape))
        for part, stretch, posterior in self._posteriors(panel, anomalies):
            mean = self._mean(posterior)
            for draw in track(list(draws), "Drawing"):
                draw[part.series, stretch.wanted] = stretch.inner(mean + posterior.departure(rng, DRAW_TOLERANCE))
        return _restored(draws, panel, centre, scale).transpose(0, 2, 1)

    def graph(self) -> nx.DiGraph:
        graphs = (as_graph(p.networks.long, self._labels_of(p), p.networks.strength) for p in self.parts)
        return nx.compose_all(graphs)

    def to_pgmpy(self) -> Any:
        return as_pgmpy((part.networks.long, self._labels_of(part)) for part in self.parts)

    def _labels_of(self, part: Part) -> list[str]:
        return [self.labels[series] for series in part.series]

    def _mean(self, posterior: Posterior) -> Floats:
        """A wild parent takes no estimate far beyond anything that the series has shown."""
        mean = posterior.robust_mean(MEAN_TOLERANCE) if self.options.robust else posterior.mean(MEAN_TOLERANCE)
        limit = 2 * reach(posterior.values)
        return mean.clip(-limit, limit)

    def _posteriors(self, panel: Panel, anomalies: Floats) -> Iterator[tuple[Part, Stretch, Posterior]]:
        observed = np.isfinite(anomalies)
        work = [(p, each) for p in self.parts for each in stretches(observed[p.series], p.networks.long.memory)]
        for part, stretch in track(work, "Estimating"):
            values, redeployments = anomalies[part.series, stretch.read], stretch.rows_within(panel.redeployments)
            yield part, stretch, Posterior(part.networks.long, part.networks.short, values, redeployments)


def _restored(anomalies: Floats, panel: Panel, centre: Floats, scale: Floats) -> Floats:
    """Turn anomalies `(..., series, time)` into values, in place, with the observations exactly as given."""
    anomalies *= scale
    anomalies += centre
    np.copyto(anomalies, panel.values.T, where=~np.isnan(panel.values.T))
    return anomalies
