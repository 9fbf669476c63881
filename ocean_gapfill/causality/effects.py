"""One target's regression on past values: the effect of any set of its terms, and the evidence for that effect."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from ocean_gapfill.causality.regression import LEAST_NOISE_SHARE, Inflation, independent, weighted
from ocean_gapfill.core.panel import Floats, Integers, Mask

STRENGTH_STEPS = 4  # a push that lasts adds up over these, and outranks one that only corrects a noisy reading


class Effect(NamedTuple):
    """Of some terms, with others held fixed."""

    terms: Integers
    coefficient: Floats
    covariance: Floats  # of the coefficients
    own_part: Floats  # the weight of every term in what these add to the forecast
    explained: float  # its sum of squares
    importance: Floats  # the signed root of what each term explains: by itself, or beside the rest if that is more


class Evidence(NamedTuple):
    """What a link's p-value rests on, block by block of rows, so that it can be resampled without another fit."""

    response: Floats  # each block's sum of products of the target with the source's own part
    information: Floats  # and its sum of squares of that part
    terms: int
    freedom: tuple[float, float]  # by the two reckonings of `Inflation`
    inflation: tuple[float, float]
    choices: float  # the lags and readings that were tried count as so many tests

    def p_value(self, repeats: Floats | None = None) -> Floats:
        """With each block counted `(resample, block)` times, by default once. It is 1 if the effect changes sign."""
        repeats = np.ones(len(self.response)) if repeats is None else repeats
        squared_t = (repeats @ self.response).clip(0) ** 2 / (repeats @ self.information).clip(1e-300)
        usual, robust = (
            fdtrc(self.terms, freedom, squared_t / (self.terms * inflation))
            for freedom, inflation in zip(self.freedom, self.inflation, strict=True)
        )
        return np.minimum(self.choices * np.maximum(usual, robust), 1)


class Fit:
    """Weighted least squares, in which a row counts less the more its missing regressors matter."""

    def __init__(self, change: Floats, level: Floats, doubt: Floats) -> None:
        change, level = change - change.mean(), level - level.mean(axis=0)
        products = level.T @ level
        self.kept = independent(products)
        if not self.kept.all():
            level, doubt, products = level[:, self.kept], doubt[:, self.kept], products[np.ix_(self.kept, self.kept)]
        self.variance = products[0, 0] / (len(change) - 1)  # of the target
        self.slope = products[0] / products[0, 0]  # of each term on the target
        self._solve(change, level, products)
        self.noise = float(np.mean(self._residual**2))
        total_weight = float(len(change))
        if doubt.any():
            self.noise, weight = _weights(self._residual**2, doubt, self.coefficient)
            level = weighted(level, weight)
            self._solve(weighted(change, weight), level, level.T @ level)
            total_weight = weight.sum()
        self._unexplained = self.noise * total_weight

    def _solve(self, change: Floats, level: Floats, products: Floats) -> None:
        self._level, self._inverse = level, np.linalg.inv(products)
        self.coefficient = self._inverse @ (change @ level)
        self._residual = change - level @ self.coefficient
        self._freedom = max(len(change) - len(products) - 1, 1)
        self._scale = max(float(self._residual @ self._residual) / self._freedom, 1e-24)

    def effect(self, tested: Mask, not_held: Mask) -> Effect:
        """What the `tested` terms add to those that are held, by the partitioned inverse.

        A block of the inverse of the sums of products is the inverse of what the other terms leave of that block.
        """
        released, inner = np.flatnonzero(not_held), tested[not_held]
        partial_products = np.linalg.inv(self._inverse[released][:, released])[:, inner]
        response = self.coefficient[released] @ partial_products
        inverse = np.linalg.inv(partial_products[inner])
        coefficient = inverse @ response
        own_part = self._inverse[:, released] @ (partial_products @ coefficient)
        explained = max(float(coefficient @ response), 1e-300)
        alone = response / np.sqrt(partial_products[inner].diagonal())
        beside = coefficient / np.sqrt(inverse.diagonal())  # more, where a tendency and not a level has the effect
        importance = np.where(abs(alone) >= abs(beside), alone, beside)
        return Effect(np.flatnonzero(tested), coefficient, self._scale * inverse, own_part, explained, importance)

    def strengths(self, effects: list[Effect]) -> list[float]:
        """v / (v + n noise), where v is the variance of what an effect adds to the forecasts of n steps in a row."""
        total = np.cumsum(self._level @ np.array([effect.own_part for effect in effects]).T, axis=0)
        pushes = total[STRENGTH_STEPS:] - total[:-STRENGTH_STEPS]
        explained = len(total) * np.mean(pushes**2, axis=0)
        return (explained / (explained + STRENGTH_STEPS * self._unexplained)).tolist()

    def evidence(self, effects: list[Effect]) -> Iterator[Evidence]:
        """Each effect's own part is one regressor, orthogonal to the held terms. Blocks are √rows long."""
        size = np.sqrt([effect.explained for effect in effects])
        parts = self._level @ (np.array([effect.own_part for effect in effects]).T / size)
        residual = self._residual / np.sqrt(self._scale)
        inflation = Inflation.of(parts, residual)
        starts = np.arange(0, len(residual), round(np.sqrt(len(residual))))
        information = np.add.reduceat(parts**2, starts)
        response = information * size / np.sqrt(self._scale) + np.add.reduceat(parts * residual[:, None], starts)
        for index, effect in enumerate(effects):
            yield Evidence(
                response[:, index],
                information[:, index],
                len(effect.terms),
                (self._freedom, inflation.block_freedom[index]),
                (inflation.neighbours[index], inflation.blocks[index]),
                choices=1.0,
            )


def _weights(squares: Floats, doubt: Floats, coefficient: Floats) -> tuple[float, Floats]:
    """The noise of a complete row, and each row's weight, which is 1 for such a row.

    A series' lags are missing together, and their errors partly cancel. So how much of Σ a² doubt reaches the squared
    residuals is fitted to them. An expectation that rests on few observed rows is trusted less, as in `regress`.
    """
    effect, mean = coefficient**2, max(float(squares.mean()), 1e-24)
    excess = doubt @ effect
    precision = 1 / (mean + excess) ** 2
    centred = excess - np.average(excess, weights=precision)
    slope = centred @ (precision * squares) / (centred @ (precision * centred) + 1e-300)
    share = np.clip(slope, 0, 1)
    intercept = float(np.average(squares - share * excess, weights=precision))
    noise = max(intercept, LEAST_NOISE_SHARE * mean)
    observed_share = np.mean(doubt == 0, axis=0).clip(1 / len(doubt))
    return noise, noise / (noise + share * doubt @ (effect / observed_share))
