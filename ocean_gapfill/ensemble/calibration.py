"""Bands that hold: the size and the shape of the errors, as measured on values that the fit never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import gamma, ndtr, stdtrit

from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.ensemble.context import DISTANCES, nearness

# Before any evidence, errors are Student's t with so many degrees of freedom, in units of their mean size.
DEGREES = 6
_SHARES = ndtr(np.linspace(-4, 4, 41))  # at which the errors' quantiles are kept
_STUDENT = stdtrit(DEGREES, _SHARES)
_MEAN_SIZE = np.sqrt(DEGREES / np.pi) * gamma((DEGREES - 1) / 2) / gamma(DEGREES / 2)
_PRIOR_QUANTILES = _STUDENT / _MEAN_SIZE
_PRIOR_SQUARE = float(DEGREES / (DEGREES - 2) / _MEAN_SIZE**2)

# Each feature's coefficient before any evidence, and how far it may differ between records and between series.
_FEATURES = {
    "constant": (-0.28, 0.3, 0.15),
    "distance": (0.0, 0.06, 0.03),
    "own error": (0.0, 0.1, 0.07),
    "level": (0.0, 0.03, 0.1),
    "departure": (0.0, 0.08, 0.05),
    "slope": (0.05, 0.1, 0.03),
    "hour": (0.6, 0.3, 0.15),
    "season": (0.6, 0.2, 0.15),
    "weeks": (0.6, 0.2, 0.1),
    "spell": (0.6, 0.2, 0.1),
    "squall": (0.4, 0.2, 0.1),
    "other series": (0.1, 0.2, 0.1),
}
_PRIOR, _BETWEEN_RECORDS, _BETWEEN_SERIES = np.array(list(_FEATURES.values())).T

OTHER_DISTANCES = 0.2  # how much an error at one distance tells of the shape at the others
REHEARSAL_HANDICAP = 0.97  # the errors come from a fit to less data than the final one has


class Trial(NamedTuple):
    """One series' hidden cells: truth minus estimate, and what was known without the truth."""

    error: Floats
    own_error: Floats  # the methods' own standard error
    features: Floats  # (feature, cell)
    distance: Floats
    gap: Integers


@dataclass(frozen=True)
class Calibration:
    """An error is `size` times a variable whose `quantiles`, `[distance, score]`, and mean `square` are measured."""

    coefficients: Floats
    quantiles: Floats
    square: float

    def size(self, own_error: Floats, features: Floats) -> Floats:
        """The expected absolute error: the methods' own, scaled by the weather."""
        return own_error * np.exp((self.coefficients @ features).clip(-8, 4))

    def quantile(self, student: Floats | float, near: Floats) -> Floats:
        """The error, in sizes, that is as rare as a value of Student's t: one for all cells, or `(..., cell)`."""
        lines = zip(near, self.quantiles, strict=True)
        return reduce(np.add, (share * np.interp(student, _STUDENT, line) for share, line in lines))


UNCALIBRATED = Calibration(_PRIOR, np.tile(_PRIOR_QUANTILES, (len(DISTANCES), 1)), _PRIOR_SQUARE)


def calibrate(trials: Sequence[Trial]) -> tuple[Calibration, ...]:
    """A series has few long gaps to learn from, so each leans on the others, and all on a prior."""
    weights = [_independence(trial.gap) for trial in trials]
    ratios = [abs(trial.error) / trial.own_error for trial in trials]
    coefficients = _regress(ratios, [trial.features for trial in trials], weights)
    sized = [
        t.error / t.own_error / np.exp((c @ t.features).clip(-8, 4)) for t, c in zip(trials, coefficients, strict=True)
    ]
    errors, weight = np.concatenate(sized), np.concatenate(weights)
    near = np.hstack([nearness(trial.distance) for trial in trials])
    # Series lean their own ways, so the common shape is symmetric.
    common = _quantiles(np.r_[errors, -errors], np.tile(weight * near, 2) / 2, _PRIOR_QUANTILES, 1)
    square = _mean_square(errors, weight, _PRIOR_SQUARE)
    # The fewer the gaps, the less sure their errors' size: the fit suits them better than it will suit the next.
    gaps = [nearness(trial.distance) @ (1 / np.bincount(trial.gap)[trial.gap]) for trial in trials]
    result = []
    for trial, coefficient, error, own, few in zip(trials, coefficients, sized, weights, gaps, strict=True):
        quantiles = _quantiles(error, own * (nearness(trial.distance) + OTHER_DISTANCES), common, 6)
        doubt = REHEARSAL_HANDICAP + 0.35 / np.sqrt(np.minimum.accumulate(few)[:, None] + 8)
        result.append(Calibration(coefficient, doubt * quantiles, doubt.min() ** 2 * _mean_square(error, own, square)))
    return tuple(result)


def _independence(gap: Integers) -> Floats:
    """How much each cell counts: the errors within a gap are much alike."""
    return np.bincount(gap)[gap].astype(float) ** -0.55


def _regress(ratios: Sequence[Floats], features: Sequence[Floats], weights: Sequence[Floats]) -> Floats:
    """Gamma regressions with a log link, by Fisher scoring, whose coefficients scatter about a common mean."""
    pull, anchor = np.diag(_BETWEEN_SERIES**-2), np.diag(_BETWEEN_RECORDS**-2)
    information = np.array([(x * w) @ x.T for x, w in zip(features, weights, strict=True)])
    covariance = np.linalg.inv(information + pull)
    coefficients = np.tile(_PRIOR, (len(ratios), 1))
    for _ in range(6):
        # The cap keeps one wild error from widening every band.
        misfit = [
            (y / np.exp((c @ x).clip(-8, 4))).clip(max=10) - 1
            for y, x, c in zip(ratios, features, coefficients, strict=True)
        ]
        score = [
            x @ (w * r) / max(1, (w @ r / (w.sum() + 1) + 1) ** 0.5)
            for x, w, r in zip(features, weights, misfit, strict=True)
        ]
        target = np.array(score) + np.einsum("sij,sj->si", information, coefficients)
        common = np.linalg.solve(
            anchor + (pull - pull @ covariance @ pull).sum(axis=0),
            anchor @ _PRIOR + pull @ np.einsum("sij,sj->si", covariance, target).sum(axis=0),
        )
        coefficients = np.einsum("sij,sj->si", covariance, target + pull @ common)
    return coefficients


def _quantiles(errors: Floats, weights: Floats, prior: Floats, prior_count: float) -> Floats:
    """For each row of weights. The `prior` counts as `prior_count` values in the tail beyond each quantile."""
    order = np.argsort(errors)
    result = np.broadcast_to(prior, (len(weights), len(_SHARES))).copy()
    for line, weight in zip(result, weights[:, order], strict=True):
        if (count := weight.sum()) > 0:
            measured = np.interp(count * _SHARES, np.cumsum(weight) - weight / 2, errors[order])
            in_tail = count * np.minimum(_SHARES, 1 - _SHARES)
            line += in_tail / (in_tail + prior_count) * (measured - line)
    return np.sort(result, axis=1)


def _mean_square(errors: Floats, weights: Floats, prior: float) -> float:
    return float((weights @ np.minimum(errors**2, 400) + 100 * prior) / (weights.sum() + 100))
