"""Whether a series' level has the shape of a fault, once the other series have explained what they can of it.

The level is averaged in blocks, in and around a stretch. With S the sum of the blocks' squared misfits, and s the
usual spread of such a block, the evidence for the fault is

    6 log((2 s² + S without the fault) / (2 s² + S with it))

which is the log likelihood ratio of two fits whose spread is only roughly known.
"""

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Quantity
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import fast_sampling, mean_between

LEVEL_WEIGHT = 6.0  # about half the number of blocks and of the prior's
FLANK_WEIGHT = 0.5  # the sea has had longer to move there
SCATTER_TO_SPREAD = 2.5  # levels are correlated, so that long blocks differ more than short ones side by side
LEAST_RISE = 0.5  # of a ramp's size
MOST_ROWS_PER_READING = 2  # a stretch that is mostly gap is not one stretch
SHORT, SHORT_ODDS = 14, 5.0  # readings, and the log odds lost for each factor of e below that
WAVE_PERIOD_ODDS = 4.0

# The blocks' edges, in lengths of the stretch from its start, and each fault's share of its size in each block.
_BLOCKS = np.array([-1, -0.5, 0, 0.25, 0.5, 0.75, 1, 1.125, 1.5, 2])
BOX = np.array([0.0, 0, 1, 1, 1, 1, 0, 0, 0])
RAMP = np.array([0, 0, 0.06, 0.25, 0.5, 0.82, 0, 0, 0])  # between a straight line and a parabola
SHIFT = np.array([0.0, 0, 1, 1, 1, 1, 1, 1, 1])
_JUST_BEFORE, _LAST_INSIDE = 1, 5
_SHORT_BLOCKS, _ACROSS_ONSET, _ACROSS_END = np.arange(-4, 13) / 8, 3, 11


def level_evidence(suspect: Suspect, first: Integers, stop: Integers, size: Floats, shape: Floats) -> Floats:
    """The log odds that the level follows the fault's shape, against its following the flanks."""
    if not len(first):
        return np.empty(0)
    length, rows = stop - first, suspect.residuals.rows
    spread = np.interp(length / 2, suspect.spreads.lengths, suspect.spreads.offsets)
    least_rise = LEAST_RISE if shape is RAMP else 0.0
    least_spread = suspect.range.resolution / 2
    evidence = _shape_evidence(suspect.level.total, first, length, size, shape, spread, least_spread, least_rise)
    evidence[rows[stop - 1] - rows[first] > MOST_ROWS_PER_READING * suspect.spacing * length] = -np.inf
    repeated = SHORT_ODDS * np.log(np.maximum(SHORT / length, 1))  # a short stretch's level only repeats its jumps
    return evidence - repeated - _extra_odds_needed(suspect)


@kernel
def _shape_evidence(
    total: Floats,
    first: Integers,
    length: Integers,
    size: Floats,
    shape: Floats,
    usual_spread: Floats,
    least_spread: float,
    least_rise: float,
) -> Floats:
    """The formula above for each stretch, from the running `total` of the level."""
    evidence, levels = np.empty(len(first)), np.empty(len(_SHORT_BLOCKS) - 1)
    for index in range(len(first)):
        # Floods elsewhere in the record must not hide a clean step in a calm season.
        _block_means(total, first[index], length[index], _SHORT_BLOCKS, levels)
        spread = max(min(usual_spread[index], SCATTER_TO_SPREAD * _scatter(levels)), least_spread)

        _block_means(total, first[index], length[index], _BLOCKS, levels)
        flank_total, flank_count = 0.0, 0
        for block in range(len(shape)):
            if shape[block] == 0 and not np.isnan(levels[block]):
                flank_total, flank_count = flank_total + levels[block], flank_count + 1
        baseline = flank_total / max(flank_count, 1)
        misfit_of_none = misfit_of_fault = 2 * spread**2
        for block in range(len(shape)):
            departure = levels[block] - baseline
            if np.isnan(departure):
                continue
            if shape[block] == 0:
                misfit_of_fault += FLANK_WEIGHT * departure**2
            else:
                misfit_of_none += departure**2
                misfit_of_fault += (departure - shape[block] * size[index]) ** 2
        evidence[index] = LEVEL_WEIGHT * np.log(misfit_of_none / misfit_of_fault)

        # If the level never rose to the jump, that jump is the start of something, and not the end.
        if (levels[_LAST_INSIDE] - levels[_JUST_BEFORE]) * size[index] < least_rise * size[index] ** 2:
            evidence[index] = -np.inf
    return evidence


@kernel
def _block_means(total: Floats, first: int, length: int, edges: Floats, means: Floats) -> None:
    for block in range(len(edges) - 1):
        start, stop = np.ceil(first + edges[block] * length), np.ceil(first + edges[block + 1] * length)
        means[block] = mean_between(total, int(start), int(stop))


@kernel
def _scatter(levels: Floats) -> float:
    """The mean change of the level from one short block to the next, in and around a stretch."""
    total, count = 0.0, 0
    for block in range(len(levels) - 1):
        change = abs(levels[block + 1] - levels[block])
        if block != _ACROSS_ONSET and block != _ACROSS_END and not np.isnan(change):
            total, count = total + change, count + 1
    return total / max(count, 1)


def _extra_odds_needed(suspect: Suspect) -> float:
    """The log odds that a series needs besides, if nature makes more jumps in it than in most."""
    is_wave_period = suspect.series.quantity is Quantity.WAVE_PERIOD  # it flips between swell and wind sea
    return fast_sampling(suspect.panel) + WAVE_PERIOD_ODDS * is_wave_period
