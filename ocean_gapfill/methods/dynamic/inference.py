"""The distribution of the missing values, given every observation before and after them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ocean_gapfill.core import conjugate
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.methods.dynamic.elimination import JITTER, Elimination
from ocean_gapfill.methods.dynamic.network import LaggedNetwork

Weight = Floats | float

ROUGH_TOLERANCE = 0.2  # of the first mean, which only shows where the bursts are


@dataclass(frozen=True)
class Robustness:
    """How far an equation is trusted, from the size of its innovations over a burst and over a spell of rows."""

    burst_steps: float = 5.0
    spell_steps: float = 300.0
    spell_prior_steps: float = 10.0  # of innovations of the usual size, where few are observed
    least_trust: float = 0.02
    most_trust: float = 2.0

    def trust(self, squared_innovations: Floats) -> Floats:
        """For one series, whose innovations are NaN where it is not observed."""
        usual = np.ones_like(squared_innovations)
        spell = local_mean(squared_innovations, self.spell_steps, usual, self.spell_prior_steps)
        burst = local_mean(squared_innovations, self.burst_steps, spell, 1.0)
        in_bursts = (1 / burst).clip(self.least_trust, 1)
        in_quiet_spells = (spell.mean() / spell).clip(1, self.most_trust)
        return in_bursts * in_quiet_spells


class Posterior:
    """Means and draws under `network`, whose memory is too long to factorise.

    They come from conjugate gradients. The same graph with a `short` memory is factorised to guide those, and gives
    the variances. Each deployment, which begins at a row of `redeployments`, adds an unknown offset to each series.
    An `elimination` of `short` over the same gaps is used again.
    A `tolerance` is the error allowed in a typical cell, in its posterior standard deviations.
    """

    def __init__(
        self,
        network: LaggedNetwork,
        short: LaggedNetwork,
        values: Floats,
        redeployments: tuple[int, ...] = (),
        elimination: Elimination | None = None,
    ) -> None:
        self.network, self.values, self.redeployments = network, values, redeployments
        size, rows = values.shape
        # Before the record come rows that are unknown, and before those the level at which it opens.
        lead, unknown = network.memory, short.memory
        opening = values[:, :lead]
        level = np.nansum(opening, axis=1) / (np.count_nonzero(~np.isnan(opening), axis=1) + 1)
        self.known = np.hstack([np.repeat(level[:, None], lead - unknown, 1), np.full((size, unknown), np.nan), values])
        missing = np.isnan(self.known)
        self.known[missing] = 0
        row, series = np.divmod(np.flatnonzero(missing[:, lead - unknown :].T), size)
        self.cells = series * (lead + rows) + row + lead - unknown
        self.elimination = elimination or Elimination(short, row, series, unknown + rows)
        self.offsets = _Offsets(missing, np.array(redeployments, np.intp) + lead, network.noise)
        self.prior = np.r_[np.where(row < unknown, 1, JITTER), np.ones(self.offsets.count)]

    def robust_mean(self, tolerance: float, robustness: Robustness, bursty: Mask) -> Floats:
        """The mean, with each equation trusted less in a burst of large changes, and more in a quiet spell.

        A squall at the edge of a gap is then taken for a squall, and not for a level that lasted through the gap.
        The `bursty` series are trusted throughout.
        """
        rough = self._solve(self.known, 0, 0, 1, ROUGH_TOLERANCE)
        state = self._spread(rough) + self.known
        surprise = np.where(np.isnan(self.values), np.nan, self.network.innovations(state) ** 2)
        trust = np.array([robustness.trust(squares) for squares in surprise])
        trust[bursty] = 1
        return self._measured(rough + self._solve(state, 0, -self.prior * rough, trust, tolerance))

    def mean(self, tolerance: float) -> Floats:
        return self._measured(self._solve(self.known, 0, 0, 1, tolerance))

    def departure(self, rng: np.random.Generator, tolerance: float) -> Floats:
        """A draw, less the mean."""
        return self._measured(self._perturbed(0 * self.known, rng, tolerance)) - self.known[:, self.network.memory :]

    def draw_state(self, rng: np.random.Generator, tolerance: float, calm: Weight = 1.0) -> Floats:
        """A draw for learning, which is free of the deployments' offsets. `calm` scales each equation's noise."""
        return (self._spread(self._perturbed(self.known, rng, tolerance, calm)) + self.known)[:, self.network.memory :]

    def variance(self) -> Floats:
        variance = np.zeros(self.known.shape)
        variance.ravel()[self.cells] = self.elimination.variances()
        return variance[:, self.network.memory :]

    def _perturbed(self, state: Floats, rng: np.random.Generator, tolerance: float, calm: Weight = 1.0) -> Floats:
        """The mean under randomly shifted equations and priors is an exact draw (Papandreou and Yuille 2010)."""
        pull = np.zeros_like(self.prior)
        pull[self.prior > JITTER] = rng.standard_normal(np.count_nonzero(self.prior > JITTER))
        return self._solve(state, calm * rng.standard_normal(self.values.shape), pull, 1, tolerance)

    def _solve(self, state: Floats, shift: Weight, pull: Weight, trust: Weight, tolerance: float) -> Floats:
        """The unknowns that, added to `state`, best meet the equations, each shifted and weighted by its `trust`."""
        right = self._gather(self.network.adjoint(shift - trust * self.network.innovations(state))) + pull
        precision = partial(self._precision, trust)
        return conjugate.solve(precision, self._precondition, right, tolerance * np.sqrt(len(right)), "the network")

    def _precision(self, trust: Weight, unknowns: Floats) -> Floats:
        innovations = self.network.innovations(self._spread(unknowns))
        if isinstance(trust, np.ndarray):
            innovations *= trust
        return self._gather(self.network.adjoint(innovations)) + self.prior * unknowns

    def _precondition(self, residual: Floats) -> Floats:
        if not self.offsets.count:
            return self.elimination.solve(residual)
        cells, offsets = np.split(residual, [len(self.cells)])
        return np.concatenate([self.elimination.solve(cells), offsets / self.offsets.precision])

    def _spread(self, unknowns: Floats) -> Floats:
        """What the unknowns add to the known state."""
        state = self.offsets.spread(-unknowns[len(self.cells) :])
        state.ravel()[self.cells] = unknowns[: len(self.cells)]
        return state

    def _gather(self, state: Floats) -> Floats:
        """The transpose of `_spread`."""
        return np.concatenate([state.ravel()[self.cells], -self.offsets.gather(state)])

    def _measured(self, unknowns: Floats) -> Floats:
        """The record as its sensors would have read it."""
        state = self._spread(unknowns) + self.known + self.offsets.spread(unknowns[len(self.cells) :])
        return state[:, self.network.memory :]


class _Offsets:
    """One number for each series and deployment, if there are several."""

    def __init__(self, missing: Mask, starts: Integers, noise: Floats) -> None:
        self.missing = missing
        self.starts = np.unique(np.r_[0, starts[(starts > 0) & (starts < missing.shape[1])]])
        self.count = len(missing) * len(self.starts) if len(self.starts) > 1 else 0
        self.precision = np.repeat(1 + noise**-2, len(self.starts))[: self.count]

    def spread(self, offsets: Floats) -> Floats:
        if not self.count:
            return np.zeros(self.missing.shape)
        lengths = np.diff(self.starts, append=self.missing.shape[1])
        return np.repeat(offsets.reshape(len(self.missing), -1), lengths, axis=1)

    def gather(self, state: Floats) -> Floats:
        """The transpose of `spread`, over the observed cells."""
        if not self.count:
            return np.empty(0)
        return np.add.reduceat(np.where(self.missing, 0, state), self.starts, axis=1).ravel()
