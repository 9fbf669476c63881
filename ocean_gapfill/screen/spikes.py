"""Spikes: a few readings that leap away from what is predicted, and back."""

from collections.abc import Iterator

import numpy as np

from ocean_gapfill.core.quantiles import quantile
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.residuals import LONGEST_SPIKE, NEAR
from ocean_gapfill.screen.suspect import Suspect

DOUBTED = 5.4  # standard deviations, of both leaps; a series with heavy tails needs more
SURE = 12.0
BESIDE_A_GAP, SURE_BESIDE_A_GAP = 2.5, 10.0  # of the leap over a gap, where little is known, and of the other leap
DOUBTED_SHOULDER, SURE_SHOULDER = 0.5, 0.2  # of the spike's size
SMOOTH = 0.5  # of its changes are left unexplained in a tide, whose own range would hide a spike
HEAVY_TAILS = 1.2  # a series with heavier tails than this may hide a spike's shoulders in a gap
SKEW_POWER = 0.4
CLEARANCE = 0.75  # a sure spike clears the readings around it by this share of their range


def find_spikes(suspect: Suspect) -> Iterator[Finding]:
    """The highest come first."""
    residuals = suspect.residuals
    for height, first, stop in sorted(_candidates(suspect), reverse=True):
        is_brief = residuals.rows[stop - 1] - residuals.rows[first] <= (stop - first) * suspect.spacing
        size = (residuals.forward[first] - residuals.backward[stop]) / 2
        # Nature leans into its extremes: the readings on either side are on the way there, or on the way back.
        shoulder = max(residuals.forward[first - 1] / size, -residuals.backward.take(stop + 1, mode="wrap") / size)
        if is_brief and shoulder < DOUBTED_SHOULDER and suspect.is_alone(first, stop):
            reason = (
                f"It leaps {amount(abs(size), suspect.series.units)} {'up' if size > 0 else 'down'} and back, "
                f"{abs(size) / residuals.usual[[first, stop]].min():.0f} times its usual change{suspect.unshared}."
            )
            sure = shoulder < SURE_SHOULDER and _is_sure(suspect, first, stop, size, height)
            yield suspect.finding(first, stop, Kind.SPIKE, size, reason, sure)


def _candidates(suspect: Suspect) -> Iterator[tuple[float, int, int]]:
    """The height in standard deviations, the first reading and the stop, of each pair of opposite leaps."""
    residuals = suspect.residuals
    unit = residuals.usual * suspect.spreads.tails
    # Where high readings lie far apart by nature, as turbidity's do, a leap up counts for less.
    discount = suspect.range.skew**SKEW_POWER
    away, back = (
        np.minimum(leaps, leaps / discount) for leaps in (residuals.forward / unit, -residuals.backward / unit)
    )
    after_gap, height = residuals.spacing > suspect.spacing, abs(away)
    for first in np.flatnonzero((height > DOUBTED) | (after_gap & (height > BESIDE_A_GAP))).tolist():
        for stop in range(first + 1, min(first + LONGEST_SPIKE + 1, len(away))):
            if away[first] * back[stop] > 0:
                lesser, greater = sorted([height[first], abs(back[stop])])
                if (after_gap[first] or after_gap[stop]) and lesser > BESIDE_A_GAP and greater > SURE_BESIDE_A_GAP:
                    yield greater, first, stop
                elif lesser > DOUBTED:
                    yield lesser, first, stop


def _is_sure(suspect: Suspect, first: int, stop: int, size: float, height: float) -> bool:
    rows, tails = suspect.residuals.rows, suspect.spreads.tails
    if suspect.others.saw_event(suspect.column, *suspect.rows_of_jumps(first, stop), share=0):
        return False
    if suspect.regression.error_alone < SMOOTH * suspect.range.usual_change:
        return height * tails > SURE  # in so smooth a series, it is the spikes that make the tails heavy
    beside_gap = rows[stop] - rows[first - 1] > (stop - first + 1) * suspect.spacing
    may_hide_shoulders = beside_gap and tails > HEAVY_TAILS
    return height > SURE and not may_hide_shoulders and _stands_clear(suspect, first, stop, size)


def _stands_clear(suspect: Suspect, first: int, stop: int, size: float) -> bool:
    """Whether a spike lies outside what the series does around it, as the calm in a hurricane's eye does not."""
    residuals = suspect.residuals
    values = np.sign(size) * residuals.values[max(first - NEAR, 0) : stop + NEAR]
    inside = slice(min(first, NEAR), min(first, NEAR) + stop - first)
    around = np.delete(values, inside)
    low, high = quantile(around, 0.07), quantile(around, 0.93)  # another spike nearby must not hide this one
    return bool(values[inside].min() - high > CLEARANCE * (high - low) * (suspect.range.skew if size > 0 else 1))
