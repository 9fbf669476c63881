"""The values that a fit sets aside, to weigh its members and calibrate its bands on gaps like the record's own."""

import networkx as nx
import numpy as np

from ocean_gapfill.core.panel import Integers, Mask
from ocean_gapfill.core.runs import runs

SHARE = 0.18
OWN_LENGTHS = 0.6  # of the hidden cells; the rest come in all lengths, since a saved model will meet other gaps
FEWEST_KEPT = 8


def hold_out(observed: Mask, rng: np.random.Generator) -> Mask:
    """Observations to hide: runs in series that fail together, and blackouts about as often as the record has them."""
    rows = len(observed)
    begun = np.logical_or.accumulate(observed, axis=0)
    inside = begun & np.logical_or.accumulate(observed[::-1], axis=0)[::-1]
    gaps = inside & ~observed
    dark = np.asarray(~observed.any(axis=1) & inside.any(axis=1))
    blackouts = np.clip((np.count_nonzero(gaps[dark]) + 1) / (np.count_nonzero(gaps) + 3), 0.15, 0.85)
    hidden = np.zeros_like(observed)
    hidden[_scatter_runs(rows, _lengths(dark), SHARE * blackouts, rng)] = True
    for group in _failing_together(gaps):
        hidden[:, group] |= _scatter_runs(rows, _lengths(gaps[:, group[0]]), SHARE * (1 - blackouts), rng)[:, None]
    hidden[1:-1] &= inside[:-2] & inside[2:]
    hidden[[0, -1]] = False
    hidden &= observed
    return hidden & ((observed & ~hidden).sum(axis=0) >= np.maximum(FEWEST_KEPT, observed.sum(axis=0) / 2))


def _lengths(mask: Mask) -> Integers:
    starts, stops = runs(mask)
    return stops - starts


def _failing_together(gaps: Mask) -> list[list[int]]:
    """Groups of series that share most of their gaps, as the variables of one instrument do."""
    sample = gaps[:: len(gaps) // 20_000 + 1].astype(np.float32)
    common = sample.T @ sample
    either = np.add.outer(common.diagonal(), common.diagonal()) - common
    return sorted(sorted(group) for group in nx.connected_components(nx.from_numpy_array(common > 0.7 * either)))


def _scatter_runs(rows: int, own: Integers, share: float, rng: np.random.Generator) -> Mask:
    """About `share` of the rows, in runs at random places."""
    longest = max(rows // 30, 1)  # several must fit, or one storm would decide
    ladder = np.unique(np.geomspace(1, min(longest, 400), 20).astype(int))
    own = np.minimum(own, longest)
    from_own = OWN_LENGTHS if len(own) else 0.0
    # Each length's share of the hidden cells, and so its expected number of runs.
    lengths, counts = np.unique(own, return_counts=True)
    cells = np.r_[from_own * counts * lengths / max(own.sum(), 1), (1 - from_own) * ladder**0.5 / (ladder**0.5).sum()]
    lengths = np.r_[lengths, ladder]
    expected = np.cumsum(share * rows * cells / lengths)
    lengths = rng.permutation(lengths[np.searchsorted(expected, np.arange(rng.random(), expected[-1]))])
    starts = np.sort(rng.integers(0, max(rows - lengths.sum(), 1), len(lengths))) + np.cumsum(lengths) - lengths
    edges = np.bincount(starts, minlength=rows)[:rows] - np.bincount(starts + lengths, minlength=rows)[:rows]
    return np.cumsum(edges) > 0
