"""Structural EM: complete the record by a joint draw, choose the arcs, fit their weights, and go round again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.core.progress import track
from ocean_gapfill.methods.dynamic import structure
from ocean_gapfill.methods.dynamic.elimination import Elimination
from ocean_gapfill.methods.dynamic.families import Family, shrunk_weights
from ocean_gapfill.methods.dynamic.inference import Posterior
from ocean_gapfill.methods.dynamic.moments import TrainingRows
from ocean_gapfill.methods.dynamic.network import LaggedNetwork
from ocean_gapfill.methods.dynamic.stretches import excerpt
from ocean_gapfill.methods.dynamic.windows import LEAST_MEMORY, Windows

# The first rounds have a short memory. They also draw short gaps with less noise: EM is slow to unlearn the roughness
# of its first draws, and quick to add what is lacking.
CALM_START = (0.3, 0.6, 1.0)
OPENING_SHARE = 0.3  # of what the later rounds may learn from: a short memory needs few rows
SMALL = 40_000  # cells: a record with fewer takes more rounds, and several draws in each
MORE_ROUNDS_IF_SMALL, MOST_DRAWS = 2, 4
TOLERANCE = 0.15  # of a draw, in standard deviations
MOSTLY_OBSERVED = 0.6  # of the rows: such a series learns from them all, so that equations share their moments
SHARE_FOR_MEMORY = 0.5  # of the rows, for a series to get the whole memory; with fewer it gets less in proportion
LONGEST_RED_MEMORY = 0.9995  # the correlation from one step to the next; at one, a series would wander without end
FIRST_PENALTY = 0.1  # on each weight, before the evidence has moved it
FIRST_UPDATES, LATER_UPDATES = 6, 2  # of the penalties: later rounds go on from the earlier ones


@dataclass(frozen=True)
class Networks:
    """The network that fills, and the same graph fitted with a short memory, which can be factorised."""

    long: LaggedNetwork
    short: LaggedNetwork
    ceiling: Floats  # the variance at which the short network levels off
    strength: Floats  # [source, target]: the share of the target's otherwise unexplained variance that an arc explains


class Learner:
    def __init__(
        self, anomalies: Floats, redeployments: tuple[int, ...], windows: Windows, rng: np.random.Generator
    ) -> None:
        self.anomalies, self.redeployments, self.windows, self.rng = anomalies, redeployments, windows, rng
        self.counts = np.maximum(np.isfinite(anomalies).sum(axis=1), 2)
        # A draw from an unsettled network could run away in a long gap, and take the next fit with it.
        self.limit = reach(anomalies)
        self.draws = int(np.clip(SMALL // anomalies.size, 1, MOST_DRAWS))
        self.sparse = structure.nearly_all_gap(anomalies)
        self.near = _near_observations(anomalies)
        self.training_rows = TrainingRows(_training_rows(self.near, windows.short_memory))
        self.penalties: dict[bytes, Floats] = {}
        # The latest factorisation: it only guides the solver, so it need not follow each round's weights.
        self.guide: tuple[LaggedNetwork | None, Elimination | None] = None, None

    def learn(self, candidates: int, seeded: bool) -> Networks:
        """A first fit, which `relearn` goes on from."""
        allowed = structure.candidates(self.anomalies, candidates)
        opening = Learner(*excerpt(self.anomalies, self.redeployments, OPENING_SHARE), self.windows, self.rng)
        short = opening._short_network(allowed)
        states = self._complete(short, short)
        seeds = None
        if seeded and allowed.any():
            seeds = structure.flow_seeds(self.anomalies, states[0][:, self.windows.memory :], allowed)
        families, expected = self._choose(states, allowed, seeds)
        return self._improve(families, expected, short, rounds=0)

    def relearn(self, candidates: int, earlier: Networks) -> Networks:
        """Go on from an earlier fit, whose arcs now seed the search, on a record that may have more observations."""
        states = self._complete(earlier.long, earlier.short)
        allowed = structure.candidates(self.anomalies, candidates)
        seeds = structure.network_seeds(earlier.long, earlier.strength)
        families, expected = self._choose(states, allowed, seeds)
        return self._improve(families, expected, earlier.short, rounds=1)

    def _short_network(self, allowed: Mask) -> LaggedNetwork:
        """Every allowed arc, with a short memory."""
        rank = np.argsort(np.argsort(-self.counts, kind="stable"))
        dense = self._trimmed(structure.all_arcs(allowed, rank, self.windows))
        short = self._red_noise()
        brief = [family.within(self.windows.short_memory, self.windows) for family in dense]
        for calm in CALM_START:
            states = self._complete(short, short, np.where(self.near, calm, 1.0))
            short = self._maximise(brief, self._expect(states, brief))
        return short

    def _improve(
        self, families: Sequence[Family], expected: list[Floats], guide: LaggedNetwork, rounds: int
    ) -> Networks:
        """So many more rounds of EM with the same families, or more on a small record; and then both networks."""
        rounds += MORE_ROUNDS_IF_SMALL if self.anomalies.size < SMALL else 0
        for left in track(range(rounds, 0, -1), "Fitting the network"):
            fresh = self._expect(self._complete(self._maximise(families, expected), guide), families)
            # The last draws are averaged, which halves their noise.
            expected = fresh if left > 1 else [(old + new) / 2 for old, new in zip(expected, fresh, strict=True)]
        brief = [family.within(self.windows.short_memory, self.windows) for family in families]
        short = self._maximise(brief, _narrowed(expected, families, brief))
        long = self._maximise(families, expected)
        return Networks(long, short, short.stationary_variance(), structure.strengths(families, expected))

    def _tidal(self, states: list[Floats]) -> list[bool]:
        """Which series follow tides of their own."""
        windows, size = self.windows, len(self.anomalies)
        if not len(windows.hourly):
            return [False] * size
        alone = self._expect(states, [Family.of(child, (), (), True, windows) for child in range(size)])
        return [structure.follows_tides(*pair, windows) for pair in zip(alone, self.counts, strict=True)]

    def _choose(self, states: list[Floats], allowed: Mask, seeds: Floats | None) -> tuple[list[Family], list[Floats]]:
        """The families that BIC chooses, and their moments."""
        windows, sources = self.windows, [np.flatnonzero(column) for column in allowed.T]
        every = [Family.of(child, others, others, False, windows) for child, others in enumerate(sources)]
        expected = self._expect(states, every)
        arcs = structure.choose_arcs(every, expected, self.counts, allowed, seeds, windows)
        tidal = self._tidal(states)
        families = self._trimmed([Family.of(child, *each, tidal[child], windows) for child, each in enumerate(arcs)])
        # The hourly terms are the only ones whose moments are not known yet.
        with_tides = [family for family in families if tidal[family.child]]
        for family, moment in zip(with_tides, self._expect(states, with_tides), strict=True):
            every[family.child], expected[family.child] = family, moment
        return families, _narrowed(expected, every, families)

    def _trimmed(self, families: Sequence[Family]) -> list[Family]:
        """A series that is seldom observed shows few slow swings, so its equation reaches less far back."""
        share = self.training_rows.counts / self.training_rows.counts.max()
        longest_lags = np.where(self.sparse, 1, (share / SHARE_FOR_MEMORY * self.windows.memory).clip(LEAST_MEMORY))
        pairs = zip(families, longest_lags, strict=True)
        return [family.within(longest, self.windows) for family, longest in pairs]

    def _red_noise(self) -> LaggedNetwork:
        """Where EM starts: each series on its own, remembering one step."""
        memory = []
        for values in self.anomalies:
            rows = np.flatnonzero(~np.isnan(values))
            squares_per_step = np.diff(values[rows]) ** 2 / np.diff(rows)
            semivariance = squares_per_step.sum() / max(2 * len(squares_per_step), 1)
            memory.append(1 - semivariance)
        own, weight = np.arange(len(memory)), np.clip(memory, 0.1, LONGEST_RED_MEMORY)
        first_lag = np.ones_like(own)
        return LaggedNetwork(own, own, first_lag, first_lag + 1, weight, noise=np.sqrt(1 - weight**2))

    def _complete(self, long: LaggedNetwork, short: LaggedNetwork, calm: Floats | float = 1.0) -> list[Floats]:
        """Joint draws of the record, each after as many rows of its opening level as the windows reach back."""
        guide, elimination = self.guide
        posterior = Posterior(long, short, self.anomalies, self.redeployments, elimination if guide is short else None)
        self.guide = short, posterior.elimination
        lead, states = self.windows.memory, []
        for _ in range(self.draws):
            state = posterior.draw_state(self.rng, TOLERANCE, calm).clip(-self.limit, self.limit)
            opening_level = state[:, :lead].mean(axis=1, keepdims=True)
            states.append(np.hstack([np.repeat(opening_level, lead, axis=1), state]))
        return states

    def _expect(self, states: list[Floats], families: Sequence[Family]) -> list[Floats]:
        return self.training_rows.moments(states, families, self.windows)

    def _maximise(self, families: Sequence[Family], expected: Sequence[Floats]) -> LaggedNetwork:
        terms, weights, noises = [], [], []
        for child, (family, moment) in enumerate(zip(families, expected, strict=True)):
            key = np.array(family).tobytes()
            rounds = LATER_UPDATES if key in self.penalties else FIRST_UPDATES
            penalty = self.penalties.get(key, np.full(len(moment) - 1, FIRST_PENALTY))
            count = int(self.training_rows.counts[child])
            weight, noise, self.penalties[key] = shrunk_weights(moment, count, family, penalty, rounds)
            first, stop = family.lags(self.windows).T
            table = np.vstack([np.full(len(moment), child), family.parent, first, stop])
            terms.append(table[:, 1:])  # the first term is the child itself
            weights.append(weight.clip(-LONGEST_RED_MEMORY, LONGEST_RED_MEMORY) if self.sparse[child] else weight)
            noises.append(noise)
        child, parent, first, stop = np.hstack(terms)
        return LaggedNetwork(child, parent, first, stop, np.concatenate(weights), np.array(noises))


def reach(anomalies: Floats, margin: float = 2.0) -> Floats:
    """A little more than each series' largest anomaly."""
    return np.nanmax(abs(anomalies), axis=1, keepdims=True, initial=1) + margin


def _narrowed(moments: Sequence[Floats], families: Sequence[Family], narrower: Sequence[Family]) -> list[Floats]:
    """The moments of some of each family's terms."""
    terms = [each.among(family) for each, family in zip(narrower, families, strict=True)]
    return [moment.take(own, 0).take(own, 1) for moment, own in zip(moments, terms, strict=True)]


def _near_observations(anomalies: Floats) -> Mask:
    """Cells within two steps of an observation of their series."""
    seen = np.pad(np.isfinite(anomalies), ((0, 0), (2, 2)))
    return np.logical_or.reduce([seen[:, shift : shift + anomalies.shape[1]] for shift in range(5)])


def _training_rows(near_observation: Mask, short_memory: int) -> Mask:
    """The rows that each series' equation is learned from.

    Deep in a gap a draw only repeats the last round's equation. Where that is much of the record, EM would crawl.
    """
    mostly_observed = near_observation.mean(axis=1, keepdims=True) > MOSTLY_OBSERVED
    never_observed = ~near_observation.any(axis=1, keepdims=True)
    training_rows = near_observation | mostly_observed | never_observed
    # The first rows' recent past is invented, so they teach nothing, unless a series has little else.
    opening = min(short_memory, near_observation.shape[1] // 10)
    has_later_rows = training_rows[:, opening:].sum(axis=1) > 2 * opening
    training_rows[has_later_rows, :opening] = False
    return training_rows
