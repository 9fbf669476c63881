"""Bands that hold: the size and the shape of the errors, as measured on values that the fit never saw.

First a scale regression gives each cell the size of its error. Then the errors of the final estimates, after ties and
bounds, are measured in units of that size, at each distance into a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gamma, ndtr, stdtrit

from ocean_gapfill.core.panel import Floats
from ocean_gapfill.ensemble.cells import DISTANCES, MissingCells, nearness

# Before any evidence, errors are Student's t with so many degrees of freedom, in units of their mean size.
DEGREES = 6
_SHARES = ndtr(np.linspace(-4, 4, 41))  # at which the errors' quantiles are kept
_MEAN_SIZE = np.sqrt(DEGREES / np.pi) * gamma((DEGREES - 1) / 2) / gamma(DEGREES / 2)
_PRIOR_QUANTILES = stdtrit(DEGREES, _SHARES) / _MEAN_SIZE
_PRIOR_SQUARE = float(DEGREES / (DEGREES - 2) / _MEAN_SIZE**2)


class _Feature(NamedTuple):
    prior: float  # the coefficient before any evidence
    between_records: float  # how far it may differ from that
    between_series: float
    lasting: bool  # whether it still tells deep in an outage, where the weather at the gap's ends is forgotten


_FEATURES = {
    "constant": _Feature(-0.28, 0.3, 0.15, False),
    "distance": _Feature(0.0, 0.06, 0.03, False),
    "own error": _Feature(0.0, 0.1, 0.07, False),
    "level": _Feature(0.0, 0.03, 0.1, True),
    "departure": _Feature(0.0, 0.08, 0.05, False),
    "slope": _Feature(0.05, 0.1, 0.03, False),
    "hour": _Feature(0.6, 0.3, 0.15, True),
    "season": _Feature(0.6, 0.2, 0.15, True),
    "weeks": _Feature(0.6, 0.2, 0.1, False),
    "spell": _Feature(0.6, 0.2, 0.1, False),
    "squall": _Feature(0.4, 0.2, 0.1, False),
    "other series": _Feature(0.1, 0.2, 0.1, False),
    "changes at this level": _Feature(0.8, 0.15, 0.1, True),
    # The constant deep in an outage. Its prior is that the methods' own standard error is right.
    "deep": _Feature(-0.3, 0.1, 0.1, True),
}
_PRIOR, _BETWEEN_RECORDS, _BETWEEN_SERIES, _LASTING = np.array(list(_FEATURES.values())).T
DEEP = (16.0, 256.0)  # steps from the nearest observation, between which a cell comes to lie deep in an outage
SCORING_STEPS = 6
WILDEST_RATIO = 10  # of an error to its expected size: one wild error does not widen every band
LOG_SIZE_LIMITS = (-8.0, 2.5)  # features that all point to a storm must not multiply without end

# The errors within a gap are much alike. A gap of n cells counts as n to this power, but never as more than a few.
WITHIN_GAP, MOST_IN_A_GAP = 0.45, 4
OTHER_DISTANCES = 0.2  # how much an error at one distance tells of the shape at the others
COMMON_PRIOR, OWN_PRIOR = 4, 6  # values beyond each quantile, that the prior shape and the common one count as
SQUARE_PRIOR = 100  # values, for the mean square
# The fewer the gaps, the less sure their errors' size: the fit suits them better than it will suit the next. With very
# many, bands are a little narrower than measured, since the errors come from a fit to less data than the final one.
WIDTH_WITH_MANY_GAPS, WIDENING, PRIOR_GAPS = 0.97, 0.35, 8

# Deep in an outage, an error is mostly the part of an anomaly that nothing explains, and the whole record shows those.
ANOMALY_SHAPE = 0.5  # the weight of the anomalies' shape, where nothing explains them
# A record that holds only a few slow swings shows too little of their size, and its cycles absorb some of that.
BLOCKS, SLOW_WIDENING = 16, 0.6  # times the share of the anomalies' variance that lies between so many blocks


class HiddenErrors(NamedTuple):
    """At one series' hidden cells: the truth less the estimate, and the size of error that was stated for it."""

    error: Floats
    stated: Floats
    features: Floats  # (feature, cell)
    cells: MissingCells

    @property
    def weight(self) -> Floats:
        size = self.cells.gap_size
        return np.minimum(size**WITHIN_GAP, MOST_IN_A_GAP) / size


@dataclass(frozen=True)
class ErrorSize:
    """The expected absolute error is the methods' own standard error times exp(coefficients · terms).

    The terms are a cell's features, each faded with the depth into an outage unless it is `lasting`, and that depth.
    """

    coefficients: Floats
    lasting: Floats = field(default_factory=_LASTING[:-1].copy)
    deep: tuple[float, float] = DEEP
    limits: tuple[float, float] = LOG_SIZE_LIMITS

    def terms(self, features: Floats, distance: Floats) -> Floats:
        depth = _depth(distance, self.deep)
        return np.vstack([features * (1 - np.outer(1 - self.lasting, depth)), depth])

    def factor(self, terms: Floats) -> Floats:
        return np.exp((self.coefficients @ terms).clip(*self.limits))


@dataclass(frozen=True)
class ErrorShape:
    """The distribution of errors in units of their size: `quantiles[distance, share]`, and the mean `square`."""

    distances: Floats
    shares: Floats
    quantiles: Floats
    square: float

    def quantile(self, share: float, distance: Floats) -> Floats:
        """The error that so large a share of errors lies below. Between the stored shares it follows Student's t."""
        knots, wanted = stdtrit(DEGREES, self.shares), stdtrit(DEGREES, share)
        at_distances = [np.interp(wanted, knots, line) for line in self.quantiles]
        return np.interp(np.log(distance), np.log(self.distances), at_distances)


PRIOR_SHAPE = ErrorShape(DISTANCES, _SHARES, np.tile(_PRIOR_QUANTILES, (len(DISTANCES), 1)), _PRIOR_SQUARE)


@dataclass(frozen=True)
class Calibration:
    size: ErrorSize
    shape: ErrorShape

    def with_outages_like(self, anomalies: Floats, unexplained: float) -> "Calibration":
        """Let a series' own `anomalies` tell of the errors deep in an outage, which few hidden gaps can show."""
        known = anomalies[~np.isnan(anomalies)]
        if len(known) < 2 * BLOCKS or known.var() == 0:
            return self
        standardised = (known - known.mean()) / known.std()
        own_shape = np.quantile(standardised, _SHARES) * np.sqrt(np.pi / 2)  # in mean sizes of a normal error
        weight = ANOMALY_SHAPE * min(unexplained, 1) * _depth(self.shape.distances, self.size.deep)[:, None]
        quantiles = (1 - weight) * self.shape.quantiles + weight * own_shape

        slow_share = np.var([block.mean() for block in np.array_split(standardised, BLOCKS)])
        coefficients = self.size.coefficients.copy()
        coefficients[-1] += np.log1p(SLOW_WIDENING * slow_share)
        return Calibration(replace(self.size, coefficients=coefficients), replace(self.shape, quantiles=quantiles))


def _depth(distance: Floats, deep: tuple[float, float]) -> Floats:
    """From zero near an observation to one deep in an outage."""
    return np.interp(np.log(distance), np.log(deep), [0, 1])


def fit_sizes(hidden: Sequence[HiddenErrors]) -> list[ErrorSize]:
    """Gamma regressions with a log link, by Fisher scoring. Each series has few gaps, so all lean on a common mean."""
    to_common, to_prior = np.diag(_BETWEEN_SERIES**-2), np.diag(_BETWEEN_RECORDS**-2)
    weights = [each.weight for each in hidden]
    terms = [ErrorSize(_PRIOR).terms(each.features, each.cells.distance) for each in hidden]
    information = np.array([(x * weight) @ x.T for x, weight in zip(terms, weights, strict=True)])
    covariance = np.linalg.inv(information + to_common)
    common_precision = to_prior + (to_common - to_common @ covariance @ to_common).sum(axis=0)

    coefficients = np.tile(_PRIOR, (len(hidden), 1))
    for _ in range(SCORING_STEPS):
        scores = np.array([_score(*each) for each in zip(hidden, terms, weights, coefficients, strict=True)])
        evidence = scores + np.einsum("sij,sj->si", information, coefficients)
        pooled_evidence = to_common @ np.einsum("sij,sj->i", covariance, evidence)
        common = np.linalg.solve(common_precision, to_prior @ _PRIOR + pooled_evidence)
        coefficients = np.einsum("sij,sj->si", covariance, evidence + to_common @ common)
    return [ErrorSize(each) for each in coefficients]


def _score(hidden: HiddenErrors, terms: Floats, weight: Floats, coefficients: Floats) -> Floats:
    """The gradient of the log-likelihood, damped where errors are far larger than expected, lest the step overshoot."""
    expected = hidden.stated * ErrorSize(coefficients).factor(terms)
    misfit = (abs(hidden.error) / expected).clip(max=WILDEST_RATIO) - 1
    mean_ratio = 1 + weight @ misfit / (weight.sum() + 1)
    return terms @ (weight * misfit) / np.sqrt(max(1, mean_ratio))


def fit_shapes(hidden: Sequence[HiddenErrors]) -> list[ErrorShape]:
    """Each series' own quantiles, leaning on those of all series. Here `stated` is the expected absolute error."""
    scaled = [each.error / each.stated for each in hidden]
    near = [nearness(each.cells.distance) for each in hidden]
    all_errors, all_weights = np.concatenate(scaled), np.concatenate([each.weight for each in hidden])
    # Series lean their own ways, so the common shape is symmetric.
    mirrored_weights = np.tile(all_weights * np.hstack(near), 2) / 2
    common = _quantiles(np.r_[all_errors, -all_errors], mirrored_weights, _PRIOR_QUANTILES, COMMON_PRIOR)
    common_square = _mean_square(all_errors, all_weights, _PRIOR_SQUARE)

    shapes = []
    for each, errors, at_distance in zip(hidden, scaled, near, strict=True):
        quantiles = _quantiles(errors, each.weight * (at_distance + OTHER_DISTANCES), common, OWN_PRIOR)
        gaps = np.minimum.accumulate(at_distance @ (1 / each.cells.gap_size))
        width = WIDTH_WITH_MANY_GAPS + WIDENING / np.sqrt(gaps[:, None] + PRIOR_GAPS)
        square = width.min() ** 2 * _mean_square(errors, each.weight, common_square)
        shapes.append(ErrorShape(DISTANCES, _SHARES, width * quantiles, float(square)))
    return shapes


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
    squares = np.minimum(errors**2, (2 * WILDEST_RATIO) ** 2)
    return float((weights @ squares + SQUARE_PRIOR * prior) / (weights.sum() + SQUARE_PRIOR))
