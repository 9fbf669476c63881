"""Depth as a coordinate: each level is also estimated from the levels above and below it.

A level's value is a cubic through its neighbours, plus a residual::

    x = cubic + scale * (mean + spread * z),    scale = separation**p * (|gradient| + least_gradient)**q

`z` has unit variance and persists in time. `mean` and `spread` are measured for each level and each choice of
neighbours, as functions of the cubic's value, which tells where the level lies in the thermocline. Where the three were
never in the water together, the spread is that of like choices, and the powers, which are learned from the whole
profile, carry it over to the other separation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.physics.interpolation import Interpolation, between_knots, interpolate, nearest
from ocean_gapfill.physics.levels import FIRST_ESTIMATE, OBSERVED, REACH, profiles, ranks

FARTHEST = 3  # of the levels in the water at one time; a neighbour farther away tells little
MOST_CHOICES = 16  # on either side of a level, where every deployment has depths of its own
FEWEST_ROWS = 30  # with two levels observed, to learn anything from
MOST_FITTED_ROWS = 1500  # more would add time and no precision
PRIOR_ROWS = 20  # with fewer residuals than this, a choice of neighbours leans mostly on others like it
CLOSEST = 0.05  # of the usual spacing: two sensors at one depth still differ, by calibration and noise
LEAST_GRADIENT = 0.1  # of the mean gradient: a level between two equal neighbours still differs from them
SEPARATION_POWERS = (0.5, 1.0)  # from a random walk in depth to a steady gradient; more would trust near levels blindly
LIKE_CHOICES = 8  # of neighbours, which lend their spread to a choice that was never observed
UNSEEN = 2.0  # times the variance of like choices, for what may set a choice apart from them
KNOTS = 7  # values of a level, between which its mean and spread are interpolated
KNOT_SHARES = np.linspace(0.02, 0.98, KNOTS)  # of its observations, that lie below each
KNOT_ROWS = 30  # with fewer residuals than this near a knot, it leans mostly on the other knots
ROUGH_SHARE = 0.99  # of the observed z that a stretch of estimates may reach
LEAST_ROUGHEST = 2.0  # real levels do stay two standard deviations from their neighbours for months
FORGOTTEN = 0.02  # a correlation with the edge of a gap that is not worth its time
FAR_LAG = 8  # rows; with the lag of one row, it tells a residual's noise from its memory


class ErrorScale(NamedTuple):
    """How the error of interpolation grows with the distance to the neighbours, and with the gradient between them."""

    separation_power: float
    gradient_power: float
    least_gradient: float

    def of(self, near: Interpolation) -> Floats:
        steepness = (near.gradient + self.least_gradient) ** self.gradient_power
        return near.separation**self.separation_power * steepness


class _Expectation(NamedTuple):
    """The estimate from depth, at rows where a level is missing and has a neighbour."""

    rows: Integers
    near: Interpolation
    value: Floats
    error: Floats  # if the neighbours are exact
    usual_error: Floats  # the same far from the gap's edges


@dataclass(frozen=True)
class Profile:
    """How closely the levels of one quantity follow each other.

    `mean` and `spread` are indexed `[level, up, down, knot]`, by how many levels away the neighbours are, zero being
    none; `roughest` likewise, without the knot.
    """

    columns: tuple[int, ...]
    depths: Floats
    counts: Floats  # of each level's observations
    closest: float  # metres
    scale: ErrorScale
    knots: Floats  # `[level, knot]`, rising
    mean: Floats
    spread: Floats
    roughest: Floats  # the root mean square z that a stretch may have
    lasting: Floats  # the share of each level's z that is not noise
    memory: Floats  # the correlation of that share from one row to the next
    reach: int = REACH
    calm_rows: float = 4.0  # of no departure, added to each stretch: one wild row does not make a profile rough
    # The methods have seen the neighbours too, so an estimate from depth adds little unless it is the better one.
    weight_power: float = 3.0
    head_start: float = 8.0

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Weigh each estimate against the one from depth, by their errors, in place."""
        known, error = values[:, self.columns], errors[:, self.columns]
        observed, rank = panel.values[:, self.columns], self.ranks(panel, values)
        # First from observations alone, so that an estimate is at its best before others lean on it.
        for from_estimates, level in product((False, True), np.argsort(-self.counts, kind="stable")):
            if not (depth := self._expectation(observed, known, rank, level, from_estimates)):
                continue
            own, own_error = known[depth.rows, level], error[depth.rows, level]
            inherited = self._inherited(error, depth, level)
            # An error that the neighbours share does not count against an estimate. A rough profile does.
            unshared = ((own_error - inherited).clip(0) / depth.error) ** 2
            excess = self._roughness(own, depth, level) ** 2 - 1
            odds = np.maximum(unshared / self.head_start ** (1 / self.weight_power), excess) ** self.weight_power
            weight = odds / (1 + odds)
            known[depth.rows, level] = own + weight * (depth.value - own)
            error[depth.rows, level] = own_error + weight * (np.sqrt(depth.error**2 + inherited**2) - own_error)
        values[:, self.columns], errors[:, self.columns] = known, error

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Make a drawn profile no rougher than the observed ones, in place."""
        known, observed, rank = values[:, self.columns], panel.values[:, self.columns], self.ranks(panel, values)
        for from_estimates, level in product((False, True), np.argsort(-self.counts, kind="stable")):
            if not (depth := self._expectation(observed, known, rank, level, from_estimates)):
                continue
            own = known[depth.rows, level]
            too_rough = self._roughness(own, depth, level).clip(1)
            known[depth.rows, level] = depth.value + (own - depth.value) / too_rough
        values[:, self.columns] = known

    def ranks(self, panel: Panel, values: Floats) -> Floats:
        return ranks(~np.isnan(panel.values[:, self.columns]), values[:, self.columns], self.counts, self.reach)

    def neighbours(self, rank: Floats, limit: Floats, rows: Integers, level: int) -> tuple[Integers, Integers]:
        """How many levels up, and down, the nearest cell is that ranks under each row's limit; zero for none."""
        farthest = self.mean.shape[1] - 1
        return nearest(rank, limit, rows, level, -1, farthest), nearest(rank, limit, rows, level, 1, farthest)

    def scores(self, observed: Floats, rows: Integers, level: int, up: Integers, down: Integers) -> Floats:
        """z in these rows, or NaN where the level or one of these neighbours is missing."""
        near = interpolate(observed, self.depths, self.closest, rows, level, up, down)
        expected, error = self._given(near, level)
        return (observed[rows, level] - expected) / error

    def _given(self, near: Interpolation, level: int) -> tuple[Floats, Floats]:
        """The mean and standard deviation of a level, given its neighbours."""
        knot, share = between_knots(near.value, self.knots[level])
        choices, knots = self.mean.shape[2:]
        at = (near.up * choices + near.down) * knots + knot  # in a level's flattened table, which is faster to read
        mean, spread = (
            (1 - share) * table[level].take(at) + share * table[level].take(at + 1)
            for table in (self.mean, self.spread)
        )
        scale = self.scale.of(near)
        return near.value + scale * mean, scale * spread

    def _expectation(
        self, observed: Floats, known: Floats, rank: Floats, level: int, from_estimates: bool
    ) -> _Expectation | None:
        """From the nearest observed levels, or else from the nearest better known ones if one is an estimate."""
        own_rank = rank[:, level]
        rows = np.flatnonzero(np.isfinite(own_rank) & (own_rank > OBSERVED))
        limit = own_rank[rows] if from_estimates else np.full(len(rows), FIRST_ESTIMATE)
        up, down = self.neighbours(rank, limit, rows, level)
        wanted = (up > 0) | (down > 0)
        if from_estimates:
            away = np.array([-up, down])
            wanted = ((away != 0) & (rank[rows, level + away] > OBSERVED)).any(axis=0)
        if not wanted.any():
            return None
        rows, up, down = rows[wanted], up[wanted], down[wanted]
        near = interpolate(known if from_estimates else observed, self.depths, self.closest, rows, level, up, down)
        score, variance = self._bridge(observed, rows, level, up, down)
        expected, error = self._given(near, level)
        return _Expectation(rows, near, expected + error * score, error * np.sqrt(variance), error)

    def _bridge(
        self, observed: Floats, rows: Integers, level: int, up: Integers, down: Integers
    ) -> tuple[Floats, Floats]:
        """The mean and variance of z in a gap, by kriging from its two edges."""
        known = np.flatnonzero(~np.isnan(observed[:, level]))
        following = known.searchsorted(rows)
        edges = np.concatenate([[0], known, [len(observed) - 1]]).take([following, following + 1])
        # The rows of a gap that have the same neighbours share the scores at its edges.
        first, stretch = _stretches(rows, up, down)
        twice = np.append(first, first)
        scores = self.scores(observed, edges[:, first].ravel(), level, up[twice], down[twice]).reshape(2, -1)
        is_known = ~np.isnan(scores)  # which it is not at an end of the record, where the level is missing
        scores, is_known = np.where(is_known, scores, 0).take(stretch, axis=1), is_known.take(stretch, axis=1)
        remembered = np.exp(np.log(self.memory[level]) * abs(edges - rows))
        correlation = self.lasting[level] * remembered * (is_known & (remembered > FORGOTTEN))
        across = correlation.prod(axis=0) / self.lasting[level]
        weights = (correlation - across * correlation[::-1]) / (1 - across**2)
        return (weights * scores).sum(axis=0), 1 - (weights * correlation).sum(axis=0)

    def _inherited(self, errors: Floats, depth: _Expectation, level: int) -> Floats:
        """The neighbours' own errors, each by its nearness."""
        sides = level - depth.near.up, level + depth.near.down
        by_level = 1 / np.maximum(abs(self.depths - self.depths[level]), self.closest)
        by_level[level] = 0
        upper, lower = (by_level[side] for side in sides)
        return (upper * errors[depth.rows, sides[0]] + lower * errors[depth.rows, sides[1]]) / (upper + lower)

    def _roughness(self, own: Floats, depth: _Expectation, level: int) -> Floats:
        """How far each run of rows with the same neighbours departs from them. One is the most that is observed."""
        _, stretch = _stretches(depth.rows, depth.near.up, depth.near.down)
        squares = np.bincount(stretch, ((own - depth.value) / depth.usual_error) ** 2)
        departure = np.sqrt(squares / (np.bincount(stretch) + self.calm_rows))
        return departure[stretch] / self.roughest[level, depth.near.up, depth.near.down]


def _stretches(rows: Integers, up: Integers, down: Integers) -> tuple[Integers, Integers]:
    """Where each run of rows with the same neighbours begins, and the number of each row's run."""
    begins = np.ones(len(rows), bool)
    begins[1:] = (rows[1:] - rows[:-1] != 1) | (up[1:] != up[:-1]) | (down[1:] != down[:-1])
    return np.flatnonzero(begins), begins.cumsum() - 1


class _Residuals(NamedTuple):
    """The errors of interpolation to one level from one choice of neighbours, where all were observed."""

    level: int
    up: int
    down: int
    near: Interpolation
    error: Floats


def fit_profiles(panel: Panel) -> tuple[Profile, ...]:
    """A profile for each quantity that was observed at several depths at once."""
    fitted = (_fit(panel, levels) for levels in profiles(panel.series) if not panel.series[levels[0]].circular)
    return tuple(profile for profile in fitted if profile)


def _fit(panel: Panel, columns: tuple[int, ...]) -> Profile | None:
    observed = panel.values[:, columns]
    depths = np.array([panel.series[column].depth for column in columns], float)
    sample = observed[np.isfinite(observed).sum(axis=1) > 1]
    sample = np.asfortranarray(sample[:: len(sample) // MOST_FITTED_ROWS + 1])  # as the panel: one layout to compile
    if len(sample) < FEWEST_ROWS:
        return None
    closest, farthest = _reach_in_depth(np.isfinite(sample), depths)
    residuals = list(_residuals(sample, depths, closest, farthest))
    if not any(each.error.any() for each in residuals):
        return None
    scale = _fit_scale(residuals)
    knots = _knots(residuals, len(columns))
    moments = _fit_moments(residuals, scale, knots, depths, closest, farthest)
    counts, no_memory = np.isfinite(observed).sum(axis=0).astype(float), np.zeros(len(columns))
    profile = Profile(columns, depths, counts, closest, scale, knots, *moments, no_memory, no_memory)
    lasting, memory = np.array([_fit_memory(profile, observed, level) for level in range(len(columns))]).T
    return replace(profile, lasting=lasting, memory=memory)


def _reach_in_depth(seen: Mask, depths: Floats) -> tuple[float, int]:
    """The least distance to a neighbour, and the most levels away, by the spacing of those observed together."""
    rows, levels = np.nonzero(seen)
    same_row = np.diff(rows) == 0
    metres, steps = np.diff(depths[levels])[same_row], np.diff(levels)[same_row]
    spacing = np.median(metres[metres > 0]) if metres.any() else np.ptp(depths)
    return CLOSEST * float(spacing), min(int(np.ceil(FARTHEST * steps.mean())), MOST_CHOICES, len(depths) - 1)


def _choices(levels: int, farthest: int) -> Iterator[tuple[int, int, int]]:
    """Each level with each choice of neighbours."""
    for level, up, down in np.ndindex(levels, farthest + 1, farthest + 1):
        if (up or down) and level - up >= 0 and level + down < levels:
            yield level, up, down


def _residuals(sample: Floats, depths: Floats, closest: float, farthest: int) -> Iterator[_Residuals]:
    seen = np.isfinite(sample.T)
    for level, up, down in _choices(len(depths), farthest):
        if len(rows := np.flatnonzero(seen[level] & seen[level - up] & seen[level + down])):
            near = interpolate(sample, depths, closest, rows, level, np.full(len(rows), up), np.full(len(rows), down))
            yield _Residuals(level, up, down, near, sample[rows, level] - near.value)


def _fit_scale(residuals: list[_Residuals]) -> ErrorScale:
    """The gradient's power is seen from row to row, and the separation's from one choice of neighbours to another."""
    between = [each for each in residuals if each.near.gradient.any()]
    least = LEAST_GRADIENT * float(np.mean([each.near.gradient.mean() for each in between])) if between else 1.0
    covariance = np.zeros((2, 2))
    for each in between:
        size = abs(each.error) + 0.01 * least * each.near.separation  # rounded readings may agree exactly
        logs = np.log([each.near.gradient + least, size])
        logs -= logs.mean(axis=1, keepdims=True)
        covariance += logs @ logs.T
    gradient_power = float(np.clip(covariance[0, 1] / (covariance[0, 0] + 1), 0, 1))

    flat = ErrorScale(0.0, gradient_power, least)
    inexact = [each for each in residuals if each.error.any()]
    alike = [each for each in inexact if each.near.gradient.any()] or inexact
    separation = np.log([each.near.separation[0] for each in alike])
    size = np.log([np.abs(each.error / flat.of(each.near)).mean() for each in alike])
    separation -= separation.mean()
    separation_power = separation @ size / (separation @ separation + 1e-9)
    return ErrorScale(float(np.clip(separation_power, *SEPARATION_POWERS)), gradient_power, least)


def _knots(residuals: list[_Residuals], levels: int) -> Floats:
    """Even quantiles of each level's observations."""
    knots = np.zeros((levels, KNOTS))
    for level, own in groupby(residuals, lambda each: each.level):
        fullest = max(own, key=lambda each: len(each.error))
        readings = np.sort(fullest.near.value + fullest.error)
        knots[level] = np.interp(KNOT_SHARES * (len(readings) - 1), np.arange(len(readings)), readings)
    return knots


def _fit_moments(
    residuals: list[_Residuals], scale: ErrorScale, knots: Floats, depths: Floats, closest: float, farthest: int
) -> tuple[Floats, Floats, Floats]:
    """The mean and spread of the scaled residuals, and how many spreads they reach."""
    scaled = [each.error / scale.of(each.near) for each in residuals]
    count, total, squares = sums = np.zeros((3, len(depths), farthest + 1, farthest + 1))
    for (level, up, down, *_), own in zip(residuals, scaled, strict=True):
        sums[:, level, up, down] = len(own), own.sum(), own @ own
    prior = UNSEEN * _mean_square_of_like_choices(count, squares, depths, closest)
    overall_mean = total / (count + PRIOR_ROWS)
    overall_variance = (squares - overall_mean * total + PRIOR_ROWS * prior) / (count + PRIOR_ROWS)

    mean, variance = (np.repeat(each[..., None], KNOTS, axis=3) for each in (overall_mean, overall_variance))
    roughest, prior_rows = np.full(count.shape, LEAST_ROUGHEST), KNOT_ROWS * np.eye(KNOTS)
    for (level, up, down, near, _), own in zip(residuals, scaled, strict=True):
        choice = level, up, down
        knot, share = between_knots(near.value, knots[level])
        weights = np.zeros((KNOTS, len(own)))
        at = knot * len(own) + np.arange(len(own))
        weights.ravel()[at], weights.ravel()[at + len(own)] = 1 - share, share
        ridge = weights @ weights.T + prior_rows
        mean[choice] += lapack.dposv(ridge, weights @ (own - overall_mean[choice]))[1]
        unexplained = (own - mean[choice] @ weights) ** 2
        variance[choice] = (weights @ unexplained + KNOT_ROWS * overall_variance[choice]) / ridge.sum(axis=1)
        sizes, rough = np.sqrt(unexplained) / (np.sqrt(variance[choice]) @ weights), int(ROUGH_SHARE * len(own))
        roughest[choice] = max(np.partition(sizes, rough)[rough], LEAST_ROUGHEST)
    return mean, np.sqrt(variance), roughest


def _mean_square_of_like_choices(count: Floats, squares: Floats, depths: Floats, closest: float) -> Floats:
    """Choices are alike if their levels are near each other, and their neighbours about as far away."""
    from scipy.spatial import KDTree  # slow to import, and most buoys have no profile

    level, up, down = choices = tuple(np.array(list(_choices(len(depths), count.shape[1] - 1))).T)
    spacing = closest / CLOSEST
    distances = np.array([depths[level] - depths[level - up], depths[level + down] - depths[level]])
    absent = 10.0  # as a logarithm: unlike any neighbour that is there
    log_distances = np.where([up, down], np.log(distances.clip(closest) / spacing), absent)
    position = np.column_stack([*log_distances, depths[level] / spacing])

    seen = np.flatnonzero(count[choices])
    unlikeness, like = KDTree(position[seen]).query(position, range(1, min(LIKE_CHOICES, len(seen)) + 1))
    weight = np.exp(unlikeness[:, :1] - unlikeness)
    pooled_squares, pooled_count = ((weight * each[choices][seen[like]]).sum(axis=1) for each in (squares, count))
    mean_square = np.ones_like(count)
    # Levels that always agreed exactly must still get an error to divide by.
    mean_square[choices] = np.maximum(pooled_squares / pooled_count, 1e-8 * squares.sum() / count.sum())
    return mean_square


def _fit_memory(profile: Profile, observed: Floats, level: int) -> tuple[float, float]:
    """The correlation of z at a lag is `lasting * memory**lag`."""
    rows = np.flatnonzero(~np.isnan(observed[:-FAR_LAG, level]))
    rows = rows[:: len(rows) // MOST_FITTED_ROWS + 1].copy()
    rank = np.where(np.isnan(np.asfortranarray(observed[rows])), np.inf, OBSERVED)
    up, down = profile.neighbours(rank, np.full(len(rows), FIRST_ESTIMATE), np.arange(len(rows)), level)
    now = profile.scores(observed, rows, level, up, down)

    def correlation(lag: int) -> float:
        pairs = np.array([now, profile.scores(observed, rows + lag, level, up, down)])
        pairs = pairs.compress(np.isfinite(pairs).all(axis=0), axis=1)
        return min(max(float(pairs[0] @ pairs[1] / ((pairs**2).sum() / 2 + 1)), 0.01), 0.999)

    near, far = correlation(1), correlation(FAR_LAG)
    memory = float(np.clip((far / near) ** (1 / (FAR_LAG - 1)), near, 0.999))
    return near / memory, memory
