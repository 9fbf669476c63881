"""Stretches that lie far from all the other readings, with nothing in between: on deck, or out of range."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel, Quantity
from ocean_gapfill.core.quantiles import median, quantile
from ocean_gapfill.core.runs import runs
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.other_series import EVENT_JUMP, roughness_ratio
from ocean_gapfill.screen.ranges import TAIL
from ocean_gapfill.screen.residuals import LONGEST_SPIKE, NEAR
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import sample

ALL_SEASONS_DAYS = 330  # a shorter record does not show what the site can read
LONGEST_ON_DECK_DAYS = 21
NOTHING = 0.02  # of a series' median
SUDDEN_FALL = 8.0  # times that, and times its usual change; anoxia and drought come by degrees
FAR = 4.0  # interquartile ranges beyond the quartiles
SHORTEST_IN_AIR = 6  # readings
AIR_ROUGHNESS = 4.0  # the air's temperature moves at least this many times faster than the water's
ABSURD = 20.0  # times the series' range; no event takes it so far for a moment, however many instruments agree
IN_THE_WATER = (
    *(Quantity.WATER_TEMPERATURE, Quantity.SALINITY, Quantity.DENSITY, Quantity.SEA_LEVEL),
    *(Quantity.CURRENT_SPEED, Quantity.CURRENT_EASTWARD, Quantity.CURRENT_NORTHWARD, Quantity.OTHER),
)


def find_detached(suspect: Suspect) -> Iterator[Finding]:
    residuals, usual, series = suspect.residuals, suspect.range, suspect.series
    detached = suspect.detached & ~suspect.taken
    for first, stop in zip(*runs(detached), strict=True):
        values = residuals.values[first:stop]
        level = median(values)
        nearest = float(np.clip(level, usual.lowest, usual.highest))
        reads = (
            f"it reads {amount(level, series.units)}, where its range is "
            f"{amount(usual.lowest, '')} to {amount(usual.highest, series.units)}"
        )
        is_whole = stop - first == len(detached)
        # A season that a saved model never saw comes by degrees.
        is_sudden = _largest_leap(residuals.values, first, stop) > abs(level - nearest) / 4
        if not (usual.days > ALL_SEASONS_DAYS if is_whole else is_sudden):
            continue
        if _is_on_deck(suspect, first, stop):
            sure = stop - first <= TAIL * len(detached)
            reason = _on_deck_reason(first in suspect.breaks, reads)
            yield suspect.finding(first, stop, Kind.OUT_OF_WATER, level - nearest, reason, sure)
            continue
        # A dead sensor reads zero, and its fellows on the same cable may die with it.
        is_dead = level == 0 or not series.lower < level < series.upper
        edges = suspect.rows_of_jumps(first, stop)
        is_brief = stop - first <= LONGEST_SPIKE
        is_dead |= is_brief and abs(level - nearest) > ABSURD * (usual.highest - usual.lowest)
        if is_dead or not suspect.others.saw_event(suspect.column, *edges):
            sure = is_dead or (is_brief and not suspect.others.saw_event(suspect.column, *edges, share=0))
            kind = Kind.SPIKE if is_brief else Kind.OUT_OF_RANGE
            yield suspect.finding(first, stop, kind, level - nearest, f"All at once {reads}.", sure)


def find_dropouts(suspect: Suspect) -> Iterator[Finding]:
    """Falls to nothing, all at once, of a series that lives far above it: a dead sensor, or one that has run dry."""
    values, units = suspect.residuals.values, suspect.series.units
    typical = median(sample(values))
    nothing = NOTHING * typical
    if not (abs(suspect.series.lower) < nothing and quantile(sample(values), 0.25) > typical / 2):
        return
    for first, stop in zip(*runs(values < nothing), strict=True):
        if _largest_leap(values, first, stop) > SUDDEN_FALL * max(suspect.range.usual_change, nothing):
            reason = f"All at once it reads next to nothing, where it usually reads {amount(typical, units)}."
            yield suspect.finding(first, stop, Kind.OUT_OF_RANGE, -typical, reason)


def find_far_ends(suspect: Suspect) -> Iterator[Finding]:
    """The ends of a deployment that lie far off beyond one great jump, but are too long to count as detached."""
    values = suspect.residuals.values
    for begin, end, longest in _deployments_in_water(suspect):
        entry = begin + 1 + int(abs(np.diff(values[begin : begin + longest + 1])).argmax())
        recovery = end - 1 - int(abs(np.diff(values[end - longest - 1 : end][::-1])).argmax())
        rest = values[begin + longest : end - longest]
        low, high = rest.min(), rest.max()
        for first, stop, edge in ((begin, entry, entry), (recovery, end, recovery)):
            level = median(values[first:stop])
            if not max(low - level, level - high) > high - low > 0:
                continue
            size = level - median(rest)
            is_sudden = abs(values[edge] - values[edge - 1]) > abs(size) / 3
            if is_sudden and not suspect.detached[first:stop].all():
                reason = _on_deck_reason(first == begin, f"it reads {amount(level, suspect.series.units)}")
                yield suspect.finding(first, stop, Kind.OUT_OF_WATER, size, reason)


def find_in_air(suspect: Suspect) -> Iterator[Finding]:
    """A thermometer at one end of a deployment that is as restless as the air, and away from the water's warmth."""
    if suspect.series.quantity is not Quantity.WATER_TEMPERATURE or suspect.panel.step > 1 / 4:  # daily means are calm
        return
    for (begin, end, longest), at_start in product(_deployments_in_water(suspect), (True, False)):
        inward = suspect.residuals.values[begin:end][:: 1 if at_start else -1][: 2 * longest]
        changes = np.hypot(np.diff(inward), suspect.range.resolution / 2)
        log_ratios = np.log(changes[:longest]) - np.log(changes[longest:]).mean()
        length = 1 + int(np.argmax(np.cumsum(log_ratios - np.log(AIR_ROUGHNESS) / 2)))
        air, water = inward[:length], inward[length : length + max(length, NEAR)]
        ratio = roughness_ratio(changes, 0, length)
        if length >= SHORTEST_IN_AIR and ratio > AIR_ROUGHNESS and _is_far(median(air), water):
            first, stop = (begin, begin + length) if at_start else (end - length, end)
            reason = _on_deck_reason(at_start, f"it changes {ratio:.0f} times as fast as in the water")
            yield suspect.finding(first, stop, Kind.OUT_OF_WATER, median(air) - median(water), reason)


def stuck_on_deck(panel: Panel, finding: Finding) -> Finding:
    """In air, salinity and pressure rest at zero. So a sensor that is stuck far off, at either end, was on deck."""
    values, series = panel.values[:, finding.column], panel.series[finding.column]
    before, after = (part[~np.isnan(part)] for part in (values[: finding.start], values[finding.stop :]))
    is_short = (finding.stop - finding.start) * panel.step * panel.dated <= LONGEST_ON_DECK_DAYS
    others, level = max(before, after, key=len), values[finding.start]
    if min(len(before), len(after)) > LONGEST_SPIKE or not len(others) or not is_short:
        return finding
    if series.quantity not in IN_THE_WATER or series.circular or level > median(others) or not _is_far(level, others):
        return finding
    reason = _on_deck_reason(others is after, f"it rests at {amount(level, series.units)}")
    return replace(finding, kind=Kind.OUT_OF_WATER, size=float(level) - median(others), reason=reason)


def also_on_deck(suspect: Suspect, on_deck: Sequence[Finding]) -> Iterator[Finding]:
    """The air may be about as warm as the sea. A sensor that jumps when another enters or leaves the water did too."""
    residuals = suspect.residuals
    for other in on_deck:
        first, stop = (int(edge) for edge in np.searchsorted(residuals.rows, [other.start, other.stop]))
        if stop > first and _is_on_deck(suspect, first, stop):
            at_start = first in suspect.breaks
            score = residuals.backward_alone[stop] if at_start else residuals.forward_alone[first]
            size = -residuals.backward[stop] if at_start else residuals.forward[first]
            if abs(score) > EVENT_JUMP:
                label = suspect.panel.labels[other.column]
                reason = (
                    f"It jumps by {amount(abs(size), suspect.series.units)} just as {label} enters or leaves the water."
                )
                yield suspect.finding(first, stop, Kind.OUT_OF_WATER, size, reason)


def _deployments_in_water(suspect: Suspect) -> Iterator[tuple[int, int, int]]:
    """The first reading and the stop of each deployment of an underwater sensor, and its longest wait on deck."""
    panel = suspect.panel
    if suspect.series.quantity in IN_THE_WATER and not suspect.is_short_file:
        most = LONGEST_ON_DECK_DAYS / panel.step / suspect.spacing if panel.dated else np.inf
        for begin, end in pairwise(suspect.deployments):
            if (longest := int(min(most, (end - begin) // 4))) >= SHORTEST_IN_AIR:
                yield begin, end, longest


def _is_far(level: float, others: Floats) -> bool:
    """By quartiles, for the others may hold a wait on deck at their other end."""
    low, high = quantile(others, 0.25), quantile(others, 0.75)
    return bool(max(low - level, level - high) > FAR * (high - low) > 0)


def _on_deck_reason(at_start: bool, what: str) -> str:
    return f"It seems {'not yet' if at_start else 'no longer'} to be in the water: {what}."


def _largest_leap(values: Floats, first: int, stop: int) -> float:
    """Of the changes into and out of a stretch."""
    return max((abs(values[edge] - values[edge - 1]) for edge in (first, stop) if 0 < edge < len(values)), default=0.0)


def _is_on_deck(suspect: Suspect, first: int, stop: int) -> bool:
    """Whether a stretch could be a wait on deck: a short one, at an end of an underwater sensor's deployment."""
    start_row, stop_row = suspect.residuals.span(first, stop)
    is_short = not suspect.panel.dated or (stop_row - start_row) * suspect.panel.step <= LONGEST_ON_DECK_DAYS
    at_one_end = (first in suspect.breaks) != (stop in suspect.breaks)
    return at_one_end and is_short and not suspect.is_short_file and suspect.series.quantity in IN_THE_WATER
