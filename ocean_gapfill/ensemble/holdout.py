"""The values that a fit sets aside, to weigh its members and calibrate its bands on gaps like the record's own."""

from collections.abc import Sequence

import numpy as np

from ocean_gapfill.core.panel import Integers, Mask
from ocean_gapfill.core.runs import runs

SHARE = 0.18
OWN_LENGTHS = 0.6  # of the hidden cells; the rest come in all lengths, since a saved model will meet other gaps
LONGEST_SHARE = 1 / 12  # of the record, in one run: with a longer one the fit would be unlike the final fit
LADDER_SHARE, LONGEST_IN_LADDER = 1 / 30, 400  # of the record, and in steps: several must fit, or one storm decides
BLACKOUT_SHARES = (0.15, 0.85)  # whatever the record has had, it may yet have the other kind of outage
FEWEST_KEPT = 8


def hold_out(observed: Mask, instruments: Sequence[Sequence[int]], rng: np.random.Generator) -> Mask:
    """Observations to hide: outages of each instrument, and blackouts about as often as the record has them.

    Columns of no instrument are never hidden, and do not end a blackout.
    """
    rows = len(observed)
    columns = [column for instrument in instruments for column in instrument]
    begun = np.logical_or.accumulate(observed, axis=0)
    unfinished = np.logical_or.accumulate(observed[::-1], axis=0)[::-1]
    inside = begun & unfinished
    gaps = inside & ~observed
    dark = np.asarray(~observed[:, columns].any(axis=1) & inside[:, columns].any(axis=1))
    in_blackouts, in_all = np.count_nonzero(gaps[dark][:, columns]), np.count_nonzero(gaps[:, columns])
    blackouts = np.clip((in_blackouts + 1) / (in_all + 3), *BLACKOUT_SHARES)

    hidden = np.zeros_like(observed)
    hidden[:, columns] = _scatter_runs(rows, _lengths(dark), SHARE * blackouts, rng)[:, None]
    for instrument in instruments:
        outages = _scatter_runs(rows, _lengths(gaps[:, instrument[0]]), SHARE * (1 - blackouts), rng)
        hidden[:, instrument] |= outages[:, None]

    # Each series keeps its first and last observation, and enough others to be fitted.
    hidden[1:-1] &= inside[:-2] & inside[2:]
    hidden[[0, -1]] = False
    hidden &= observed
    kept = (observed & ~hidden).sum(axis=0)
    return hidden & (kept >= np.maximum(FEWEST_KEPT, observed.sum(axis=0) / 2))


def _lengths(mask: Mask) -> Integers:
    starts, stops = runs(mask)
    return stops - starts


def _scatter_runs(rows: int, own: Integers, share: float, rng: np.random.Generator) -> Mask:
    """About `share` of the rows, in runs at random places. `own` are the lengths of the real gaps."""
    own = np.minimum(own, max(int(LONGEST_SHARE * rows), 1))
    own_lengths, counts = np.unique(own, return_counts=True)
    ladder = np.unique(np.geomspace(1, np.clip(LADDER_SHARE * rows, 1, LONGEST_IN_LADDER), 20).astype(int))
    from_own = OWN_LENGTHS if len(own) else 0.0
    own_cells = from_own * counts * own_lengths / max(own.sum(), 1)
    ladder_cells = (1 - from_own) * np.sqrt(ladder) / np.sqrt(ladder).sum()

    # Systematic sampling gives each length its expected number of runs, to within one.
    lengths = np.r_[own_lengths, ladder]
    expected = np.cumsum(share * rows * np.r_[own_cells, ladder_cells] / lengths)
    lengths = rng.permutation(lengths[np.searchsorted(expected, np.arange(rng.random(), expected[-1]))])
    free_rows_before = np.sort(rng.integers(0, max(rows - lengths.sum(), 1), len(lengths)))
    starts = free_rows_before + np.cumsum(lengths) - lengths
    edges = np.bincount(starts, minlength=rows)[:rows] - np.bincount(starts + lengths, minlength=rows)[:rows]
    return np.cumsum(edges) > 0
