"""The dynamic network as a method."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.methods.dynamic.export import as_graph, as_pgmpy
from ocean_gapfill.methods.dynamic.inference import Posterior, Robustness
from ocean_gapfill.methods.dynamic.learning import Learner, Networks, reach
from ocean_gapfill.methods.dynamic.stretches import Stretch, excerpt, stretches
from ocean_gapfill.methods.dynamic.structure import network_groups
from ocean_gapfill.methods.dynamic.windows import LONGEST_MEMORY, Windows
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.methods.regression import joint_anomalies
from ocean_gapfill.transforms.anomalies import Anomalies, Standardised
from ocean_gapfill.transforms.skew import lives_in_bursts

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Dynamic:
    """A Gaussian Bayesian network over same-time and lagged arcs, on the departures z from each series' cycles.

        z[child, t] = Σ weight · mean(z[parent, t − lag] for the lags of a window) + noise[child] ε[child, t]

    Arcs are chosen by BIC and fitted by EM. A gap is filled from both sides, and from all series at once. A reference
    from outside the record gets no equation here: `Regression` uses it.

    Parameters
    ----------
    seeded
        Start the search for arcs from the information flows.
    memory
        The longest lag, in steps. By default a fifteenth of the record, and at most 2,000.
    candidates
        A series chooses its parents among so many of the series most correlated with it.
    robust
        Let a burst of large changes count for less. Without it the network is purely Gaussian.

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> _, record = simulate_buoy(days=20)
    >>> graph = og.fit(record, og.methods.Dynamic(memory=12)).graph
    >>> graph.to_undirected().has_edge("wind_speed", "wind_gust")
    True
    """

    name: ClassVar[str] = "dynamic"
    seeded: bool = True
    memory: int | None = None
    candidates: int = 12
    robust: bool = True

    def __post_init__(self) -> None:
        if self.memory is not None:
            whole_number("memory", self.memory, 1, LONGEST_MEMORY)
        whole_number("candidates", self.candidates, 0)

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedDynamic":
        anomalies = joint_anomalies(panel)
        return self.fit_on(panel, anomalies, rng).refit(panel, anomalies, rng)

    def fit_on(self, panel: Panel, anomalies: Anomalies, rng: np.random.Generator) -> "FittedDynamic":
        values = anomalies.standardise(panel).anomalies
        measured = np.flatnonzero([not series.exogenous for series in panel.series])
        parts = []
        for group, filled in network_groups(values[measured]) if len(measured) else ():
            series = measured[group]
            windows = Windows.of(panel, len(series), self.memory)
            learner = Learner(*excerpt(values[series], panel.redeployments), windows, rng)
            parts.append(Part(series, filled, windows, learner.learn(self.candidates, self.seeded)))
        bursty = np.array([lives_in_bursts(series) for series in values])
        return FittedDynamic(self, panel.labels, anomalies, tuple(parts), Tuning().farthest_levels(values), bursty)


class Part(NamedTuple):
    """The network over some of the series: all of them, unless there are very many."""

    series: Integers
    filled: int  # so many of the first are this network's to fill; the rest only inform them
    windows: Windows
    networks: Networks


@dataclass(frozen=True)
class Tuning:
    """The numbers that a fill depends on, and that are no option."""

    mean_tolerance: float = 0.04  # in posterior standard deviations
    draw_tolerance: float = 0.05
    # A wild parent takes no estimate beyond this many times the series' largest anomaly, plus a margin.
    reach_factor: float = 2.0
    reach_margin: float = 2.0
    level_steps: float = 100.0  # over which a series' level is averaged: longer than weather, shorter than a season
    robustness: Robustness = field(default_factory=Robustness)

    def levels(self, anomalies: Floats) -> Floats:
        return np.array([local_mean(values, self.level_steps, np.zeros_like(values), 1e-3) for values in anomalies])

    def farthest_levels(self, anomalies: Floats) -> Floats:
        return abs(self.levels(anomalies)).max(axis=1)


@dataclass(frozen=True)
class FittedDynamic:
    solves_redeployments: ClassVar[bool] = True
    draws_jointly: ClassVar[bool] = True
    options: Dynamic
    labels: tuple[str, ...]
    anomalies: Anomalies
    parts: tuple[Part, ...]
    farthest_levels: Floats  # of each series' anomalies in the record of the fit
    bursty: Mask  # the series whose bursts count in full
    tuning: Tuning = field(default_factory=Tuning)

    def refit(self, panel: Panel, anomalies: Anomalies, rng: np.random.Generator) -> "FittedDynamic":
        values, parts = anomalies.standardise(panel).anomalies, []
        for part in self.parts:
            learner = Learner(*excerpt(values[part.series], panel.redeployments), part.windows, rng)
            parts.append(part._replace(networks=learner.relearn(self.options.candidates, part.networks)))
        farthest_levels = self.tuning.farthest_levels(values)
        return replace(self, anomalies=anomalies, parts=tuple(parts), farthest_levels=farthest_levels)

    def estimate(self, panel: Panel) -> Estimate:
        standardised = self._standardise(panel)
        mean, variance = np.zeros_like(standardised.anomalies), np.ones_like(standardised.anomalies)
        for part, stretch, posterior in self._posteriors(panel, standardised.anomalies):
            cells = part.series[: part.filled], stretch.wanted
            mean[cells] = stretch.inner(self._mean(part, posterior))[: part.filled]
            variance[cells] = stretch.inner(_variance(posterior, part.networks))[: part.filled]
        variance *= np.isnan(panel.values.T) * standardised.scale**2
        return Estimate(standardised.restored(mean, panel).T, variance.T)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        standardised = self._standardise(panel)
        draws = np.zeros((count, *standardised.anomalies.shape))
        for part, stretch, posterior in self._posteriors(panel, standardised.anomalies):
            mean = self._mean(part, posterior)
            for draw in track(list(draws), "Drawing"):
                drawn = mean + posterior.departure(rng, self.tuning.draw_tolerance)
                draw[part.series[: part.filled], stretch.wanted] = stretch.inner(drawn)[: part.filled]
        return standardised.restored(draws, panel).transpose(0, 2, 1)

    def graph(self) -> "nx.DiGraph":
        import networkx as nx

        graph = nx.DiGraph()
        for part in self.parts:
            labels = self._labels_of(part)
            whole = as_graph(part.networks.long, labels, part.networks.strength)
            graph.add_nodes_from(labels[: part.filled])
            graph.add_edges_from(whole.in_edges(labels[: part.filled], data=True))
        return graph

    def to_pgmpy(self) -> Any:
        return as_pgmpy((part.networks.long, self._labels_of(part), part.filled) for part in self.parts)

    def _labels_of(self, part: Part) -> list[str]:
        return [self.labels[series] for series in part.series]

    def _standardise(self, panel: Panel) -> Standardised:
        """A level beyond any that the fit saw, as in a new season, is the new normal, and no anomaly that will fade."""
        anomalies, centre, scale = self.anomalies.standardise(panel)
        levels, farthest = self.tuning.levels(anomalies), self.farthest_levels[:, None]
        beyond = abs(levels) / np.maximum(farthest, 1) - 1
        shift = levels * beyond.clip(0, 1)
        return Standardised(anomalies - shift, centre + scale * shift, scale)

    def _mean(self, part: Part, posterior: Posterior) -> Floats:
        tuning = self.tuning
        if self.options.robust:
            mean = posterior.robust_mean(tuning.mean_tolerance, tuning.robustness, self.bursty[part.series])
        else:
            mean = posterior.mean(tuning.mean_tolerance)
        limit = tuning.reach_factor * reach(posterior.values, tuning.reach_margin)
        return mean.clip(-limit, limit)

    def _posteriors(self, panel: Panel, anomalies: Floats) -> Iterator[tuple[Part, Stretch, Posterior]]:
        observed = np.isfinite(anomalies)
        work = [
            (part, stretch)
            for part in self.parts
            for stretch in stretches(observed[part.series], part.networks.long.memory)
        ]
        for part, stretch in track(work, "Estimating"):
            values, redeployments = anomalies[part.series, stretch.read], stretch.rows_within(panel.redeployments)
            yield part, stretch, Posterior(part.networks.long, part.networks.short, values, redeployments)


def _variance(posterior: Posterior, networks: Networks) -> Floats:
    if posterior.redeployments:
        # A level may have jumped by any amount, so each deployment has only its own readings to go by.
        cuts = [0, *posterior.redeployments, posterior.values.shape[1]]
        deployments = (posterior.values[:, start:stop] for start, stop in pairwise(cuts))
        short = np.hstack([Posterior(networks.short, networks.short, values).variance() for values in deployments])
    else:
        short = posterior.variance()
    # The short network lacks the slowest swings, so its variance levels off too low. Deep in a blackout it must reach
    # that of the anomalies, which is one.
    ceiling = networks.ceiling.clip(max=1)[:, None]
    return short + (1 - ceiling) * np.minimum(short / ceiling, 1) ** 2
