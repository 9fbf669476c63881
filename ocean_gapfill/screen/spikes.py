"""Spikes: a few readings that leap away from what is predicted, and back."""

from collections.abc import Iterator

import numpy as np

from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.residuals import LONGEST_SPIKE, NEAR
from ocean_gapfill.screen.suspect import Suspect

DOUBTED = 5.4  # standard deviations, of both leaps; a series with heavy tails needs more
SURE = 12.0
BESIDE_A_GAP = 2.5  # of the leap over a gap, where little is known, if the other leap is sure
DOUBTED_SHOULDER, SURE_SHOULDER = 0.5, 0.2  # of the spike's size
FITFUL = 1.2  # tails heavier than this
SKEW_POWER = 0.4
CLEARANCE = 0.75  # a sure spike clears the readings around it by this share of their range


def find_spikes(suspect: Suspect) -> Iterator[Finding]:
    """The highest come first."""
    residuals, tails = suspect.residuals, suspect.spreads.tails
    away, back = residuals.forward / residuals.usual / tails, -residuals.backward / residuals.usual / tails
    # Where high readings lie far apart by nature, as turbidity's do, a leap up counts for less.
    away, back = (np.where(leap > 0, leap / suspect.range.skew**SKEW_POWER, leap) for leap in (away, back))
    after_gap = np.diff(residuals.rows, prepend=residuals.rows[0]) > 1
    candidates = []
    beside_gap = np.convolve(after_gap, np.ones(LONGEST_SPIKE + 1))[LONGEST_SPIKE:] > 0
    for first in np.flatnonzero(abs(away) > np.where(beside_gap, BESIDE_A_GAP, DOUBTED)):
        for stop in range(first + 1, min(first + LONGEST_SPIKE + 1, len(away))):
            if away[first] * back[stop] > 0:
                lesser, greater = sorted([abs(away[first]), abs(back[stop])])
                over_gap = (after_gap[first] or after_gap[stop]) and lesser > BESIDE_A_GAP and greater > SURE
                if lesser > DOUBTED or over_gap:
                    candidates.append((greater if over_gap else lesser, first, stop))

    for height, first, stop in sorted(candidates, reverse=True):
        onset, end = residuals.rows[[first, stop]]
        is_brief = residuals.rows[stop - 1] - onset < 2 * LONGEST_SPIKE
        if not is_brief or not suspect.is_alone(first, stop):
            continue
        size = (residuals.forward[first] - residuals.backward[stop]) / 2
        # Nature leans into its extremes: the readings on either side are on the way there, or on the way back.
        before, after = residuals.forward[first - 1], -residuals.backward.take(stop + 1, mode="wrap")
        shoulder = max(before / size, after / size)
        if shoulder > DOUBTED_SHOULDER:
            continue
        reason = (
            f"It leaps {amount(abs(size), suspect.series.units)} {'up' if size > 0 else 'down'} and back, "
            f"{abs(size) / residuals.usual[[first, stop]].min():.0f} times its usual change{suspect.unshared}."
        )
        unseen = not suspect.witnesses.saw_event(suspect.column, onset, end, share=0)
        is_hidden = tails > FITFUL and after_gap[[first, stop]].any()  # its shoulders may be in the gap
        sure = (
            height > SURE
            and unseen
            and shoulder < SURE_SHOULDER
            and not is_hidden
            and _stands_clear(suspect, first, stop, size)
        )
        yield suspect.finding(first, stop, Kind.SPIKE, size, reason, sure)


def _stands_clear(suspect: Suspect, first: int, stop: int, size: float) -> bool:
    """Whether a spike lies outside what the series does around it, as the calm in a hurricane's eye does not."""
    residuals = suspect.residuals
    # A tide's own range would hide a spike. In so smooth a series, no leap is natural.
    if suspect.regression.error_alone < 0.5 * suspect.range.usual_change:
        return True
    values = np.sign(size) * residuals.values[max(first - NEAR, 0) : stop + NEAR]
    inside = slice(min(first, NEAR), min(first, NEAR) + stop - first)
    low, high = np.quantile(np.delete(values, inside), [0.07, 0.93])  # another spike nearby must not hide this one
    return bool(values[inside].min() - high > CLEARANCE * (high - low) * (suspect.range.skew if size > 0 else 1))
