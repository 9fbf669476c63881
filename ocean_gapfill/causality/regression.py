"""The regression behind a flow: regressors known only in expectation, possibly collinear, possibly very many."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from ocean_gapfill.core.panel import Floats, Mask

ROWS_PER_REGRESSOR = 4  # with fewer, a test has too little power to be worth making
_ALIASED = 1e-6  # a regressor with less than this share of its variance to itself is a copy of others
_MOST_HELD = 32  # of very many regressors, which keeps the cost linear in their number
_WORTH_HOLDING = 2.6  # standard errors: a regressor of no effect passes once in a hundred times
_BATCH = 8  # regressors that join in one round of selection
_BLOCK_EXPONENT = 0.4  # of the rows: blocks outlast the residuals' memory, and are still many
LEAST_NOISE_SHARE = 0.05  # of the residual variance, however much of it the missing regressors seem to explain


class Regression(NamedTuple):
    """For each regressor, with the `held` ones fixed. NaN for one that is a linear function of those."""

    coefficient: Floats
    standard_error: Floats
    p_value: Floats
    held: Mask
    noise: float  # the mean squared residual, less what the regressors' doubt explains


def regress(response: Floats, regressors: Floats, doubt: Floats) -> Regression:
    """Weighted least squares on centred regressors, the first always held. `doubt` is each cell's variance.

    A row's weight is 1 / (noise + Σ_j a_j² doubt_j / share_j), where share_j of regressor j is observed: an
    expectation rests on the rows where its series is observed, and the fewer those are, the less it is trusted.
    """
    fit = forward_selection(response - response.mean(), regressors)
    doubt = doubt[:, fit.held]
    if not doubt.any():
        return _tested(fit, fit.noise)
    effect = fit.coefficient[fit.held] ** 2
    noise = max(fit.noise - float(np.mean(doubt @ effect)), LEAST_NOISE_SHARE * fit.noise)
    observed_share = np.mean(doubt == 0, axis=0).clip(1 / len(doubt))
    weight = 1 / (noise + doubt @ (effect / observed_share))
    fit = LeastSquares(weighted(response, weight), weighted(regressors, weight), fit.held)
    return _tested(fit, max(fit.noise, 1.0))._replace(noise=noise)


def weighted(values: Floats, weight: Floats) -> Floats:
    """Rows centred and scaled, so that ordinary least squares on them is weighted least squares with an intercept."""
    centred = values - weight @ values / weight.sum()
    np.multiply(centred.T, np.sqrt(weight), out=centred.T)
    return centred


class LeastSquares:
    """Each regressor's coefficient, from the part of it that the held ones leave unexplained (Frisch and Waugh).

    Of the `wanted` regressors, those are held that are no linear function of earlier ones.
    """

    def __init__(self, response: Floats, regressors: Floats, wanted: Mask) -> None:
        self.regressors = regressors
        products = regressors[:, wanted].T @ regressors
        self.held = held = wanted.copy()
        held[wanted] = independent(products[:, wanted])
        products = products[held[wanted]]
        self.basis = regressors[:, held]
        inverse = np.linalg.inv(products[:, held])

        # Adding basis @ projection to a regressor leaves what is its own, whose sum of squares is its information.
        self.projection = -inverse @ products
        squares = column_products(regressors, regressors)
        self.information = squares + column_products(products, self.projection)
        self.information[self.information <= 2 * _ALIASED * squares] = np.nan
        self.information[held] = 1 / inverse.diagonal()
        self.projection[:, held] = inverse / inverse.diagonal() - np.eye(len(inverse))

        solution = inverse @ (response @ self.basis)
        self.residual = response - self.basis @ solution
        self.coefficient = self.residual @ regressors / self.information
        self.coefficient[held] = solution
        self.noise = max(float(self.residual @ self.residual) / len(response), 1e-24)

    def t_statistic(self, noise: float) -> Floats:
        return abs(self.coefficient) * np.sqrt(self.information / noise)


def forward_selection(response: Floats, regressors: Floats, least: float = _WORTH_HOLDING) -> LeastSquares:
    """Hold every regressor where the rows allow it, and otherwise the first and those that are found to matter."""
    rows, size = regressors.shape
    room = min(_MOST_HELD, rows // ROWS_PER_REGRESSOR)
    fit = LeastSquares(response, regressors, np.arange(size) < (size if size <= room else 1))
    for _ in range(_MOST_HELD // _BATCH):
        statistic = np.where(fit.held, np.nan, fit.t_statistic(fit.noise))
        joining = np.argsort(-statistic, kind="stable")[: min(_BATCH, room - fit.held.sum())]
        joining = joining[statistic[joining] > least]
        if not len(joining):
            break
        fit = LeastSquares(response, regressors, fit.held | np.isin(np.arange(size), joining))
    return fit


class Inflation(NamedTuple):
    """By how much the usual variance of each coefficient is too small, by two reckonings."""

    neighbours: Floats  # from what adjacent rows share, as differences over two steps always do
    blocks: Floats  # from a jackknife over blocks: long memory, or a few storms that hold most of the evidence
    block_freedom: Floats  # the effective number of blocks

    @classmethod
    def of(cls, regressors: Floats, residual: Floats) -> "Inflation":
        """From regressors of unit length, each orthogonal to what is held fixed, and residuals of unit variance."""
        influence = regressors * residual[:, None]
        shared = column_products(influence[1:], influence[:-1]) / column_products(influence, influence).clip(1e-24)
        starts = np.arange(0, len(residual), round(len(residual) ** _BLOCK_EXPONENT))
        leverage = np.add.reduceat(regressors**2, starts)
        left_out = np.add.reduceat(influence, starts) / (1 - leverage).clip(1e-6)
        blocks = column_products(left_out, left_out).clip(1e-24)
        return cls(1 + 2 * shared.clip(0), blocks, 1 / column_products(leverage, leverage))


def _tested(fit: LeastSquares, noise: float) -> Regression:
    """The p-value is the larger of those by the two reckonings."""
    rows = len(fit.residual)
    freedom = max(rows - fit.held.sum() - 1, 1)
    own_part = fit.basis @ fit.projection
    own_part += fit.regressors
    own_part /= np.sqrt(fit.information)
    inflation = Inflation.of(own_part, fit.residual / np.sqrt(noise))
    statistic = fit.t_statistic(noise * rows / freedom)
    usual = stdtr(freedom, -statistic / np.sqrt(inflation.neighbours))
    robust = stdtr(inflation.block_freedom, -statistic / np.sqrt(inflation.blocks))
    return Regression(fit.coefficient, np.sqrt(noise / fit.information), 2 * np.maximum(usual, robust), fit.held, noise)


def column_products(first: Floats, second: Floats) -> Floats:
    return np.einsum("tj,tj->j", first, second)


def independent(products: Floats) -> Mask:
    """The columns that are no linear function of earlier ones, from their sums of products."""
    keep, left = np.zeros(len(products), bool), products.copy()
    for i in range(len(products)):
        if left[i, i] > _ALIASED * products[i, i] + 1e-18 * products[0, 0]:
            keep[i] = True
            left[i + 1 :, i + 1 :] -= np.outer(left[i, i + 1 :], left[i, i + 1 :] / left[i, i])
    return keep
