"""Draws that are possible weather.

Each cell is drawn as T(μ + s ε). T is the series' own distribution, as a function of a normal score. μ and s are such
that the cell has the estimate as its mean and the calibrated standard error. Deep in an outage s nears one, and the
draws have the record's own storm peaks, dry days and wind rose. In a short gap s is small, and T is a straight line.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.ensemble.blend import Blend, SeriesEstimate, deployments
from ocean_gapfill.ensemble.cells import MissingCells, nearness
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.transforms.channels import varies
from ocean_gapfill.transforms.marginal import FARTHEST_SCORE, Marginal

SPREADS = np.r_[np.geomspace(1e-3, 0.3, 40, endpoint=False), np.linspace(0.3, 1.3, 26)]  # the tabulated values of s
SCORE_STEP = 0.05  # between the values of μ
STORMINESS = 0.3  # standard deviation of the logarithm of a short gap's errors: as heavy-tailed as the bands' prior
LEAST_LASTING = 0.1  # of an error's variance: what the fit itself gets wrong, which lasts through a whole gap
PRIOR_SCORES = 20  # of unit variance, when the variance of a member's scores is measured
ROSE_SECTORS = 72

_NODES = np.linspace(-5, 5, 101)  # a quadrature for the standard normal, fine enough for the kink where rain begins
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


def drawn_values(readings: Floats, mean: Floats, error: Floats, scores: Floats, storms: Floats) -> Floats:
    """`(sample, cell)`, from standard normal `scores` and `storms` of that shape."""
    if not len(mean) or not varies(readings):
        return mean + error * scores
    marginal = Marginal.of(readings)
    centres = np.arange(-FARTHEST_SCORE, FARTHEST_SCORE, SCORE_STEP)
    outcomes = marginal.value(centres[:, None] + SPREADS[:, None, None] * _NODES)  # [spread, centre, node]
    means = outcomes @ _WEIGHTS
    deviations = np.sqrt((outcomes - means[..., None]) ** 2 @ _WEIGHTS)
    attainable = np.array([np.interp(mean, *table) for table in zip(means, deviations, strict=True)])
    index, reached = _matching_spread(attainable, error)
    centre, modelled = np.empty((2, len(mean)))
    for each in np.unique(index):
        chosen = index == each
        centre[chosen] = np.interp(mean[chosen], means[each], centres)
        modelled[chosen] = np.interp(centre[chosen], centres, means[each])

    spread = SPREADS[index]
    scores = scores * _storm_factor(storms, spread)
    drawn = marginal.value(centre + spread * scores)
    if marginal.rests_on_a_bound:
        return drawn
    # The table is coarse, and an error may exceed all that the record has shown, as in a season that it never saw.
    reached = np.maximum(reached, 1e-300)
    return mean + (drawn - modelled) * np.minimum(error / reached, 1) + (error - reached).clip(0) * scores


def drawn_directions(readings: Floats, direction: Floats, error: Floats, scores: Floats, storms: Floats) -> Floats:
    """The same on the circle, where T is the rose: a draw turns by an angle that holds a share s ε of the readings."""
    known = readings[~np.isnan(readings)] % 360
    counts, edges = np.histogram(known, ROSE_SECTORS, (0, 360))
    counts = counts + 1  # no direction is impossible
    shares = np.r_[0, np.cumsum(counts)] / counts.sum()

    def turned(start: Floats, turn: Floats) -> Floats:
        return np.interp((np.interp(start, edges, shares) + turn) % 1, shares, edges)

    turns = turned(edges[:, None], SPREADS[:, None, None] * _NODES) - edges[:, None]
    deviations = np.sqrt(((turns + 180) % 360 - 180) ** 2 @ _WEIGHTS)
    attainable = np.array([np.interp(direction % 360, edges, table) for table in deviations])
    index, reached = _matching_spread(attainable, error)
    spread = SPREADS[index] * np.minimum(error / reached, 1)
    return turned(direction % 360, spread * scores * _storm_factor(storms, np.sqrt(12) * spread))


def _matching_spread(attainable: Floats, error: Floats) -> tuple[np.ndarray, Floats]:
    """For each cell, the first tabulated spread that reaches its error or else the last, and the error it gives."""
    short = np.maximum.accumulate(attainable, axis=0) < error
    index = np.minimum(short.sum(axis=0), len(SPREADS) - 1)
    return index, attainable[index, np.arange(len(error))]


def _storm_factor(storms: Floats, spread: Floats) -> Floats:
    """Log-normal, with a mean square of one. It fades as the spread nears one, where T itself holds the storms."""
    width = STORMINESS * np.sqrt((1 - spread**2).clip(0))
    return np.exp(width * storms - width**2)


def error_scores(
    blend: Blend,
    panel: Panel,
    estimates: Sequence[Estimate],
    blended: Sequence[SeriesEstimate],
    count: int,
    rng: np.random.Generator,
) -> Iterator[Floats]:
    """For each series, standard normal `(sample, cell)`, correlated in time and between series as the errors are."""
    member, (mean, variance) = blend.members[blend.drawing_member], estimates[blend.drawing_member]
    encoded = blend.channels.encode(panel)
    draws = np.concatenate([member.draw(each, count + 1, rng) for each in deployments(member, encoded)], axis=1)
    for estimate, parts in zip(blended, blend.channels.parts, strict=True):
        cells = estimate.cells
        at = np.ix_(cells.rows, np.array(parts))
        # A direction errs by what lies across its vector.
        across = mean[at][:, ::-1] * [1, -1] + 1e-12 if len(parts) == 2 else np.ones(1)
        departures = ((draws[:, cells.rows][:, :, parts] - mean[at]) * across).sum(axis=2)
        scores = _standardised(departures / np.sqrt((variance[at] * across**2).sum(axis=1) + 1e-300), cells)

        # What the blend doubts beyond this member is slow: levels, cycles and weights. It comes from the middle of
        # the next draw's gap, so that it too is correlated between series.
        _, own_variance = blend.channels.decode(parts, mean[at].T, variance[at].T)
        lasting = np.maximum(1 - own_variance / estimate.own_error**2, LEAST_LASTING)
        middle = cells.first_of_gap + cells.gap_size // 2
        yield np.sqrt(1 - lasting) * scores[:-1] + np.sqrt(lasting) * scores[1:, middle]


def _standardised(scores: Floats, cells: MissingCells) -> Floats:
    """A method's variance may only approximate that of its draws. As far as the draws show that, it is undone."""
    near = nearness(cells.distance)
    weight = near / np.sqrt(cells.gap_size)
    squares = weight @ (scores**2).sum(axis=0) + PRIOR_SCORES
    counts = len(scores) * weight.sum(axis=1) + PRIOR_SCORES
    return scores / np.sqrt((squares / counts) @ near)
