"""Whether a series' level has the shape of a fault, once the other series have explained what they can of it.

The level is averaged in blocks, in and around a stretch. With S the sum of the blocks' squared misfits, and s the
usual spread of such a block, the evidence for the fault is

    6 log((2 s² + S without the fault) / (2 s² + S with it))

which is the log likelihood ratio of two fits whose spread is only roughly known.
"""

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Quantity
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import fast_sampling

LEVEL_WEIGHT = 6.0  # about half the number of blocks and of the prior's
FLANK_WEIGHT = 0.5  # the sea has had longer to move there
SCATTER_TO_SPREAD = 2.5  # levels are correlated, so that long blocks differ more than short ones side by side
LEAST_RISE = 0.5  # of a ramp's size
MOST_ROWS_PER_READING = 2  # a stretch that is mostly gap is not one stretch
SHORT, SHORT_ODDS = 14, 5.0  # readings, and the log odds lost for each factor of e below that
WAVE_PERIOD_ODDS = 4.0

# The blocks' edges, in lengths of the stretch from its start, and each fault's share of its size in each block.
_BLOCKS = np.array([-1, -0.5, 0, 0.25, 0.5, 0.75, 1, 1.125, 1.5, 2])
BOX = np.array([0, 0, 1, 1, 1, 1, 0, 0, 0])
RAMP = np.array([0, 0, 0.06, 0.25, 0.5, 0.82, 0, 0, 0])  # between a straight line and a parabola
SHIFT = np.array([0, 0, 1, 1, 1, 1, 1, 1, 1])
_JUST_BEFORE, _LAST_INSIDE = 1, 5
_SHORT_BLOCKS, _ACROSS_ENDS = np.arange(-4, 13) / 8, [3, 11]


def level_evidence(suspect: Suspect, first: Integers, stop: Integers, size: Floats, shape: Floats) -> Floats:
    """The log odds that the level follows the fault's shape, against its following the flanks."""
    if not len(first):
        return np.empty(0)
    length = stop - first
    edges = np.ceil(first + _BLOCKS[:, None] * length).astype(np.intp)
    levels, is_flank = suspect.level.mean(edges[:-1], edges[1:]), shape == 0
    known = ~np.isnan(levels)
    baseline = np.nansum(levels[is_flank], axis=0) / np.maximum(known[is_flank].sum(axis=0), 1)
    departure = np.where(known, levels - baseline, 0)

    # Floods elsewhere in the record must not hide a clean step in a calm season.
    spread = np.interp(length / 2, suspect.spreads.lengths, suspect.spreads.offsets)
    spread = np.minimum(spread, SCATTER_TO_SPREAD * _scatter(suspect, first, length)).clip(suspect.range.resolution / 2)
    misfit_of_none = (departure[~is_flank] ** 2).sum(axis=0)
    misfit_of_fault = np.where(is_flank, FLANK_WEIGHT, 1) @ (departure - shape[:, None] * size * known) ** 2
    evidence = LEVEL_WEIGHT * np.log((2 * spread**2 + misfit_of_none) / (2 * spread**2 + misfit_of_fault))

    # If the level never rose to the jump, that jump is the start of something, and not the end.
    never_rose = (levels[_LAST_INSIDE] - levels[_JUST_BEFORE]) * size < LEAST_RISE * size**2 * (shape is RAMP)
    rows = suspect.residuals.rows
    is_broken = rows[stop - 1] - rows[first] > MOST_ROWS_PER_READING * length * suspect.spacing
    repeated = SHORT_ODDS * np.log(SHORT / length).clip(0)  # the level of a short stretch only repeats its jumps
    return np.where(never_rose | is_broken, -np.inf, evidence - repeated - _extra_odds_needed(suspect))


def _scatter(suspect: Suspect, first: Integers, length: Integers) -> Floats:
    """The mean change of the level from one short block to the next, in and around each stretch."""
    edges = np.ceil(first + _SHORT_BLOCKS[:, None] * length).astype(np.intp)
    changes = abs(np.diff(suspect.level.mean(edges[:-1], edges[1:]), axis=0))
    changes[_ACROSS_ENDS] = np.nan
    return np.nansum(changes, axis=0) / np.maximum(np.isfinite(changes).sum(axis=0), 1)


def _extra_odds_needed(suspect: Suspect) -> float:
    """The log odds that a series needs besides, if nature makes more jumps in it than in most."""
    is_wave_period = suspect.series.quantity is Quantity.WAVE_PERIOD  # it flips between swell and wind sea
    return fast_sampling(suspect.panel) + WAVE_PERIOD_ODDS * is_wave_period
