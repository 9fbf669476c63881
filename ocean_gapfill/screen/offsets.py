"""Steps and drift: stretches that read too high or too low, and begin or end with a jump that nothing explains.

Each candidate is weighed in log odds. Its jumps count by how rare they are. Its level counts by how much better the
fault's shape, at the size of the jumps, fits what the other series leave unexplained than no fault does. Nature
is seldom fitted: its anomalies mostly begin suddenly and fade, where fouling grows slowly and is wiped off at once.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Quantity
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.residuals import LONGEST_SPIKE
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import Sums, fast_sampling

NOTICED = 2.5  # standard deviations, for a jump to be looked at
MOST_PARTNERS = 32  # later jumps, among which a step's end is sought
LONGEST_DAYS, LONGEST_READINGS = 60, 200  # a fault may last the longer of these
SHORTEST_DRIFT_DAYS, SHORTEST_DRIFT_READINGS = 3, 24
LONGEST_WEATHER_DAYS = 14
DEGREES = 6  # of freedom, of the Student's t that natural jumps follow
LEVEL_WEIGHT = 6.0  # about half the number of blocks, as in the likelihood of a fit whose spread is unknown
STEP_DOUBTED, DRIFT_DOUBTED = 21.0, 19.0  # log odds
OPEN_STEP_DOUBTED, OPEN_DRIFT_DOUBTED = 27.0, 22.0  # for those that the record, or a deployment, cuts short
OPEN_NOTICED = 6.0  # standard deviations, of an open step's only jump
CLOSE_NEIGHBOUR = 0.8  # the share of the variance that the other series explain
FLANK_WEIGHT = 0.5
SCATTER_TO_SPREAD = 2.5  # levels are correlated, so that long blocks differ more than short ones side by side
MOST_ROWS_PER_READING = 2  # a stretch that is mostly gap is not one stretch
WAVE_PERIOD_ODDS = 4.0
SHORT, SHORT_ODDS = 14, 5.0  # readings, and the log odds lost for each factor of e below that
LEAST_RISE = 0.4  # of a fault's size
RELAPSES, RELAPSE_ODDS = 2, 3.0  # a sensor that drifted one way so often is likelier to do so again, by these log odds
UNEQUAL = 0.3  # the sea moves on under a fault, so that its two jumps may differ by this share

# The level is compared in blocks, whose edges are in lengths of the stretch from its start.
_BLOCKS = np.array([-1, -0.5, 0, 0.25, 0.5, 0.75, 1, 1.125, 1.5, 2])
_BOX = np.array([0, 0, 1, 1, 1, 1, 0, 0, 0])
_RAMP = np.array([0, 0, 0.06, 0.25, 0.5, 0.82, 0, 0, 0])  # between a straight line and a parabola
_JUST_BEFORE, _LAST_INSIDE = 1, 5
_SHORT_BLOCKS, _ACROSS_ENDS = np.arange(-4, 13) / 8, [3, 11]


class Candidates(NamedTuple):
    first: Integers
    stop: Integers
    size: Floats
    margin: Floats  # the evidence, less what is needed


def find_offsets(suspect: Suspect) -> Iterator[Finding]:
    """The clearest come first."""
    residuals, sums = suspect.residuals, Sums.of(suspect.residuals.level)
    # An echo of a jump shows in one direction of time only, so the lesser of the two counts.
    lesser = np.minimum(abs(residuals.forward), abs(residuals.backward)) * (residuals.forward * residuals.backward > 0)
    scores = lesser / residuals.usual / suspect.spreads.tails
    scores[suspect.taken | np.roll(suspect.taken, 1)] = 0
    jumps = Jumps.of(suspect, scores)

    searches = {
        _step: _steps(suspect, sums, jumps),
        _drift: _drifts(suspect, sums, jumps),
        _open_step: _open_steps(suspect, sums, jumps),
        _open_drift: _open_drifts(suspect, sums),
    }
    found = [
        (describe, *(field[index] for field in candidates))
        for describe, candidates in searches.items()
        for index in np.flatnonzero(candidates.margin > -RELAPSE_ODDS)
    ]
    settled, drifts = np.zeros(len(scores), bool), Counter[bool]()
    for describe, first, stop, size, margin in sorted(found, key=lambda candidate: -candidate[-1]):
        is_likely = margin > 0 or (describe in (_step, _drift) and drifts[size > 0] >= RELAPSES)
        # A jump is the edge of one fault only, so the reading on either side must be free too.
        if (
            is_likely
            and not settled[max(first - 1, 0) : stop + 1].any()
            and (finding := describe(suspect, first, stop, size))
        ):
            settled[first:stop] = True
            drifts[size > 0] += finding.kind is Kind.DRIFT
            yield finding


class Jumps(NamedTuple):
    position: Integers
    size: Floats
    usual: Floats
    surprise: Floats

    @classmethod
    def of(cls, suspect: Suspect, scores: Floats) -> "Jumps":
        residuals, at = suspect.residuals, np.flatnonzero(scores > NOTICED)
        size = (residuals.forward[at] + residuals.backward[at]) / 2
        # Where readings are means over their time step, two of them share a jump.
        shared = (np.diff(at) == 1) & (size[1:] * size[:-1] > 0)
        size = size + np.r_[0, size[:-1] * shared][: len(at)] + np.r_[size[1:] * shared, 0][: len(at)]
        return cls(at, size, residuals.usual[at], _surprise(scores[at]))


def _steps(suspect: Suspect, sums: Sums, jumps: Jumps) -> Candidates:
    """Pairs of opposite jumps of about one size."""
    onset = np.repeat(np.arange(len(jumps.position)), MOST_PARTNERS)
    end = onset + np.tile(np.arange(1, MOST_PARTNERS + 1), len(jumps.position))
    onset, end = onset[end < len(jumps.position)], end[end < len(jumps.position)]
    length = jumps.position[end] - jumps.position[onset]
    paired = (jumps.size[onset] * jumps.size[end] < 0) & (length > LONGEST_SPIKE) & (length <= _longest(suspect))
    onset, end, length = onset[paired], end[paired], length[paired]

    size = (jumps.size[onset] - jumps.size[end]) / 2
    allowed = np.sqrt(jumps.usual[onset] ** 2 + jumps.usual[end] ** 2 + (UNEQUAL * size / 3) ** 2)
    mismatch = _surprise((jumps.size[onset] + jumps.size[end]) / allowed)
    evidence = jumps.surprise[onset] + jumps.surprise[end] - mismatch - np.log(length)
    is_equal = abs(jumps.size[onset] + jumps.size[end]) < np.maximum(abs(size), 3 * allowed)
    hopeful = is_equal & (evidence > 0)
    first, stop, size = jumps.position[onset[hopeful]], jumps.position[end[hopeful]], size[hopeful]
    evidence = evidence[hopeful] + _level_evidence(suspect, sums, first, stop, size, _BOX)
    return Candidates(first, stop, size, evidence - STEP_DOUBTED)


def _drifts(suspect: Suspect, sums: Sums, jumps: Jumps) -> Candidates:
    """Each jump as the end of a ramp, of any length."""
    lengths = _drift_lengths(suspect)
    reset, length = np.repeat(np.arange(len(jumps.position)), len(lengths)), np.tile(lengths, len(jumps.position))
    inside = length <= jumps.position[reset]
    reset, length = reset[inside], length[inside]
    stop, size = jumps.position[reset], -jumps.size[reset]
    evidence = jumps.surprise[reset] + _level_evidence(suspect, sums, stop - length, stop, size, _RAMP)
    return Candidates(stop - length, stop, size, evidence - DRIFT_DOUBTED)


def _open_steps(suspect: Suspect, sums: Sums, jumps: Jumps) -> Candidates:
    """Each jump as the end of a step that began with the deployment, and as the onset of one that ends with it."""
    breaks = suspect.breaks
    following = np.searchsorted(breaks, jumps.position, side="right")
    first, stop = np.r_[breaks[following - 1], jumps.position], np.r_[jumps.position, breaks[following]]
    size, evidence = np.r_[-jumps.size, jumps.size], np.tile(jumps.surprise, 2)
    hopeful = (stop > first) & (stop - first <= _longest(suspect)) & (evidence > _surprise(OPEN_NOTICED))
    first, stop, size = first[hopeful], stop[hopeful], size[hopeful]
    evidence = evidence[hopeful] + _level_evidence(suspect, sums, first, stop, size, _BOX)
    return Candidates(first, stop, size, evidence - OPEN_STEP_DOUBTED)


def _open_drifts(suspect: Suspect, sums: Sums) -> Candidates:
    """Ramps that last until the sensor falls silent. With no jump to show them, they need a close neighbour."""
    lengths = _drift_lengths(suspect)
    ends = suspect.breaks[1:] if suspect.spreads.explained > CLOSE_NEIGHBOUR else suspect.breaks[:0]
    stop, length = np.repeat(ends, len(lengths)), np.tile(lengths, len(ends))
    stop, length = stop[1.5 * length <= stop], length[1.5 * length <= stop]
    first = stop - length

    def growth(sums: Sums) -> Floats:
        return (sums.mean(stop - length // 4, stop) - sums.mean(first - length // 2, first)) / _RAMP.max()

    # Twins that part are equally far from each other. The one that moved more is doubted.
    size, own_growth = growth(sums), growth(Sums.of(suspect.residuals.anomaly)) if len(stop) else 0
    moved = abs(own_growth) > abs(own_growth - size)
    evidence = _level_evidence(suspect, sums, first, stop, size, _RAMP)
    return Candidates(first, stop, size, np.where(moved, evidence, 0) - OPEN_DRIFT_DOUBTED)


def _level_evidence(
    suspect: Suspect, sums: Sums, first: Integers, stop: Integers, size: Floats, shape: Floats
) -> Floats:
    """The log odds that the level follows the fault's shape, against its following the flanks."""
    length = stop - first
    edges = np.ceil(first + _BLOCKS[:, None] * length).astype(np.intp)
    levels, is_flank = sums.mean(edges[:-1], edges[1:]), shape == 0
    known = ~np.isnan(levels)
    baseline = np.nansum(levels[is_flank], axis=0) / np.maximum(known[is_flank].sum(axis=0), 1)
    departure = np.where(known, levels - baseline, 0)

    # Floods elsewhere in the record must not hide a clean step in a calm season.
    spread = np.interp(length / 2, suspect.spreads.lengths, suspect.spreads.offsets)
    spread = np.minimum(spread, SCATTER_TO_SPREAD * _scatter(sums, first, length)).clip(suspect.range.resolution / 2)
    misfit_of_none = (departure[~is_flank] ** 2).sum(axis=0)
    misfit_of_fault = np.where(is_flank, FLANK_WEIGHT, 1) @ (departure - shape[:, None] * size * known) ** 2
    evidence = LEVEL_WEIGHT * np.log((2 * spread**2 + misfit_of_none) / (2 * spread**2 + misfit_of_fault))

    # If the level never rose to the jump, that jump is the start of something, and not the end.
    never_rose = (levels[_LAST_INSIDE] - levels[_JUST_BEFORE]) * size < LEAST_RISE * size**2
    rows = suspect.residuals.rows
    is_broken = rows[stop - 1] - rows[first] > MOST_ROWS_PER_READING * length * suspect.spacing
    repeated = SHORT_ODDS * np.log(SHORT / length).clip(0)  # the level of a short stretch only repeats its jumps
    return np.where(never_rose | is_broken, -np.inf, evidence - repeated - _handicap(suspect))


def _scatter(sums: Sums, first: Integers, length: Integers) -> Floats:
    """The mean change of the level from one short block to the next, in and around each stretch."""
    edges = np.ceil(first + _SHORT_BLOCKS[:, None] * length).astype(np.intp)
    changes = abs(np.diff(sums.mean(edges[:-1], edges[1:]), axis=0))
    changes[_ACROSS_ENDS] = np.nan
    return np.nansum(changes, axis=0) / np.maximum(np.isfinite(changes).sum(axis=0), 1)


def _handicap(suspect: Suspect) -> float:
    """The log odds that a series needs besides, if nature makes more jumps in it than in most."""
    is_wave_period = suspect.series.quantity is Quantity.WAVE_PERIOD  # it flips between swell and wind sea
    return fast_sampling(suspect.panel) + WAVE_PERIOD_ODDS * is_wave_period


def _surprise(score: Floats) -> Floats:
    """How much less likely than no jump at all a natural jump of this many standard deviations is, as a log."""
    return (DEGREES + 1) / 2 * np.log1p(score**2 / (DEGREES - 2))


def _longest(suspect: Suspect) -> int:
    panel = suspect.panel
    longest = max(LONGEST_READINGS, LONGEST_DAYS / panel.step) if panel.dated else 5 * LONGEST_READINGS
    return int(min(longest, suspect.range.readings / 3))


def _drift_lengths(suspect: Suspect) -> Integers:
    panel, longest = suspect.panel, _longest(suspect)
    shortest = max(SHORTEST_DRIFT_READINGS, min(SHORTEST_DRIFT_DAYS / panel.step if panel.dated else 0, longest / 8))
    return (shortest * 2 ** np.arange(0, np.log2(max(longest / shortest, 1)), 0.5)).astype(np.intp)


def _step(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    if not suspect.is_alone(first, stop):
        return None
    reason = (
        f"It jumps {amount(abs(size), suspect.series.units)} {'up' if size > 0 else 'down'}, stays there for "
        f"{stop - first} readings and jumps back{suspect.unshared}."
    )
    return suspect.finding(first, stop, Kind.STEP, size, reason)


def _drift(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    # All the sensors of a sonde jump when it is exchanged. So only a ramp as short as the weather can be an event.
    column, witnesses, rows = suspect.column, suspect.witnesses, suspect.rows_of_jumps(None, stop)
    is_weather = not suspect.panel.dated or (stop - first) * suspect.panel.step < LONGEST_WEATHER_DAYS
    if witnesses.blame_another(column, *rows) or (is_weather and witnesses.saw_event(column, *rows, share=0.5)):
        return None
    reason = (
        f"It creeps {amount(abs(size), suspect.series.units)} too {'high' if size > 0 else 'low'} over {stop - first} "
        "readings and then returns at once, as a fouled sensor does when it is cleaned."
    )
    return suspect.finding(first, stop, Kind.DRIFT, size, reason)


def _open_step(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    begins_with_jump = first not in suspect.breaks
    if not (suspect.is_alone(first, None) if begins_with_jump else suspect.is_alone(None, stop)):
        return None
    offset = amount(abs(size), suspect.series.units)
    if begins_with_jump:
        reason = (
            f"It jumps {offset} {'up' if size > 0 else 'down'} and stays there for its last {stop - first} readings"
        )
    else:
        reason = f"It starts {offset} too {'high' if size > 0 else 'low'}, and jumps back after {stop - first} readings"
    return suspect.finding(first, stop, Kind.STEP, size, f"{reason}{suspect.unshared}.")


def _open_drift(suspect: Suspect, first: int, stop: int, size: float) -> Finding:
    reason = (
        f"Over its last {stop - first} readings it creeps {amount(abs(size), suspect.series.units)} "
        f"{'above' if size > 0 else 'below'} what the other series predict."
    )
    return suspect.finding(first, stop, Kind.DRIFT, size, reason)
