"""Steps and drift: stretches that read too high or too low, and begin or end with a jump that nothing explains.

Each candidate is weighed in log odds. Its jumps count by how rare they are. Its level counts by how much better the
fault's shape, at the size of the jumps, fits what the other series leave unexplained than no fault does. Nature
is seldom fitted: its anomalies mostly begin suddenly and fade, where fouling grows slowly and is wiped off at once.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.levels import BOX, RAMP, SHIFT, SHORT, level_evidence
from ocean_gapfill.screen.other_series import SHARE_OF_JUMP
from ocean_gapfill.screen.residuals import LONGEST_SPIKE
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import Sums

NOTICED, OPEN_NOTICED = 2.5, 6.0  # standard deviations, for a jump to be looked at; and if it is a step's only one
DEGREES = 6  # of freedom, of the Student's t that natural jumps follow
STEP_DOUBTED, DRIFT_DOUBTED = 21.0, 19.0  # log odds
OPEN_STEP_DOUBTED, OPEN_DRIFT_DOUBTED = 27.0, 22.0  # for those that the record, or a deployment, cuts short
SHIFT_DOUBTED = 32.0  # for a jump that lasts, as a front's may
# A sensor that drifted one way so often is likelier to do so again, by these log odds.
REPEATED_DRIFTS, REPEAT_ODDS = 2, 3.0
LEAST_JUMP_ODDS = 2.0  # of a step's jumps, as a log; no level could make up for less
MOST_PARTNERS = 32  # later jumps, among which a step's end is sought
MOST_OF_A_STEP = 0.6
UNEQUAL = 0.1  # a fault's gain changes with the level, so that its two jumps differ by about this share
LONGEST_DAYS, LONGEST_READINGS = 60, 200  # a fault may last the longer of these
SHORTEST_DRIFT_DAYS, SHORTEST_DRIFT_READINGS = 3, 24
LONGEST_WEATHER_DAYS, LONGEST_WEATHER_READINGS = 21, 100  # an event that ends at once lasts the longer of these
TWO_JUMPS_ODDS = 10.0  # a step that passes goes before a drift with the same end, which leaves its onset unexplained
LEAST_UNBENT_RISE = 0.3  # of a drift's size
CLOSE_NEIGHBOUR = 0.8  # the share of the variance that the other series explain


class Jumps(NamedTuple):
    """The jumps that are worth a look."""

    position: Integers
    size: Floats
    usual: Floats
    surprise: Floats
    lasts: Mask  # it is a great one, and no spike's

    @classmethod
    def of(cls, suspect: Suspect) -> "Jumps":
        forward, backward, usual = suspect.residuals.forward, suspect.residuals.backward, suspect.residuals.usual
        # An echo of a jump shows in one direction of time only, so the lesser of the two counts.
        scores = np.minimum(abs(forward), abs(backward)) * (forward * backward > 0) / (usual * suspect.spreads.tails)
        position = np.flatnonzero(scores > NOTICED)
        position = position[~suspect.taken[position] & ~suspect.taken[position - 1]]
        own = (forward[position] + backward[position]) / 2

        # Where readings are means over their time step, two of them share a jump.
        size, shared = own.copy(), (np.diff(position) == 1) & (own[1:] * own[:-1] > 0)
        size[1:] += shared * own[:-1]
        size[:-1] += shared * own[1:]
        held = suspect.level.mean(position, position + SHORT) - suspect.level.mean(position - SHORT, position)
        lasts = (scores[position] > OPEN_NOTICED) & (held / size > MOST_OF_A_STEP)
        return cls(position, size, usual[position], _surprise(scores[position]), lasts)


class Candidates(NamedTuple):
    first: Integers
    stop: Integers
    size: Floats
    margin: Floats  # the evidence, less what is needed


_NO_CANDIDATES = Candidates(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), np.empty(0))


class Candidate(NamedTuple):
    judge: Callable[[Suspect, int, int, float], Finding | None]  # asks the other series, and words the finding
    first: int
    stop: int
    size: float
    margin: float


def find_offsets(suspect: Suspect) -> Iterator[Finding]:
    """The clearest come first."""
    jumps = Jumps.of(suspect)
    searches = {
        _step: _steps(suspect, jumps),
        _drift: _drifts(suspect, jumps),
        _open_step: _open_steps(suspect, jumps),
        _open_drift: _open_drifts(suspect),
    }
    found = [
        Candidate(judge, int(each.first[index]), int(each.stop[index]), each.size[index], each.margin[index])
        for judge, each in searches.items()
        for index in np.flatnonzero(each.margin > -REPEAT_ODDS)
    ]
    settled, drifts = np.zeros_like(suspect.taken), Counter[bool]()
    for judge, first, stop, size, margin in sorted(found, key=_precedence, reverse=True):
        is_likely = margin > 0 or (judge in (_step, _drift) and drifts[size > 0] >= REPEATED_DRIFTS)
        is_free = not settled[max(first - 1, 0) : stop + 1].any()  # and so are its jumps, which serve one fault only
        if is_likely and is_free and (finding := judge(suspect, first, stop, size)):
            settled[first:stop] = True
            drifts[size > 0] += finding.kind is Kind.DRIFT
            yield finding
    yield from _shifts(suspect, jumps, settled)


def _precedence(candidate: Candidate) -> float:
    return candidate.margin + TWO_JUMPS_ODDS * (candidate.judge is _step and candidate.margin > 0)


def _steps(suspect: Suspect, jumps: Jumps) -> Candidates:
    """Pairs of opposite jumps of about one size."""
    count = len(jumps.position)
    partners = np.arange(count)[:, None] + np.arange(1, MOST_PARTNERS + 1)
    lengths = jumps.position.take(partners, mode="clip") - jumps.position[:, None]
    is_opposite = (partners < count) & (jumps.size.take(partners, mode="clip") * jumps.size[:, None] < 0)
    paired = np.flatnonzero(is_opposite & (lengths > LONGEST_SPIKE) & (lengths <= _longest(suspect)))
    onset, end, length = paired // MOST_PARTNERS, partners.take(paired), lengths.take(paired)

    size = (jumps.size[onset] - jumps.size[end]) / 2
    allowed = np.sqrt(jumps.usual[onset] ** 2 + jumps.usual[end] ** 2 + (UNEQUAL * size) ** 2)
    mismatch = _surprise((jumps.size[onset] + jumps.size[end]) / allowed)
    evidence = jumps.surprise[onset] + jumps.surprise[end] - mismatch - np.log(length)
    is_equal = abs(jumps.size[onset] + jumps.size[end]) < np.maximum(abs(size), 3 * allowed)
    plausible = is_equal & (evidence > LEAST_JUMP_ODDS)
    first, stop, size = jumps.position[onset[plausible]], jumps.position[end[plausible]], size[plausible]
    evidence = evidence[plausible] + level_evidence(suspect, first, stop, size, BOX)
    margin = evidence - STEP_DOUBTED
    for index in np.flatnonzero(margin > -REPEAT_ODDS):
        if _is_mispaired(suspect, jumps, first[index], stop[index], size[index]):
            margin[index] = -np.inf
    return Candidates(first, stop, size, margin)


def _is_mispaired(suspect: Suspect, jumps: Jumps, first: int, stop: int, size: float) -> bool:
    """Whether its jumps belong to two steps: it spans both, or it is the sound stretch between them."""
    reach = _longest(suspect)

    def shares(after: int, before: int) -> Floats:
        between = slice(*jumps.position.searchsorted([after + 1, before]))
        return jumps.size[between][jumps.lasts[between]] / size

    returns_earlier = (shares(first + 1, stop - 1).cumsum() < -MOST_OF_A_STEP).any()
    step_before = shares(first - reach, first - 1).sum() < -MOST_OF_A_STEP
    step_after = shares(stop + 1, stop + reach).sum() > MOST_OF_A_STEP
    # Of two levels, the sound one is that which holds for long. At an end of the record, that cannot be seen.
    cut_before, cut_after = first < reach, stop + reach > len(suspect.taken)
    return bool(returns_earlier or (step_before and (step_after or cut_after)) or (step_after and cut_before))


def _drifts(suspect: Suspect, jumps: Jumps) -> Candidates:
    """Each jump as the end of a ramp, of any length."""
    lengths = _drift_lengths(suspect)
    reset, chosen = np.nonzero(lengths <= jumps.position[:, None])
    length = lengths[chosen]
    stop, size = jumps.position[reset], -jumps.size[reset]
    evidence = jumps.surprise[reset] + level_evidence(suspect, stop - length, stop, size, RAMP)
    return Candidates(stop - length, stop, size, evidence - DRIFT_DOUBTED)


def _open_steps(suspect: Suspect, jumps: Jumps) -> Candidates:
    """Each jump as the end of a step that began with the deployment, and as the onset of one that ends with it."""
    breaks, great = suspect.breaks, jumps.surprise > _surprise(OPEN_NOTICED)
    if not great.any():
        return _NO_CANDIDATES
    position, size, surprise = jumps.position[great], jumps.size[great], jumps.surprise[great]
    following = np.searchsorted(breaks, position, side="right")
    first, stop = np.append(breaks[following - 1], position), np.append(position, breaks[following])
    size, evidence = np.append(-size, size), np.append(surprise, surprise)
    plausible = (stop > first) & (stop - first <= _longest(suspect))
    first, stop, size = first[plausible], stop[plausible], size[plausible]
    evidence = evidence[plausible] + level_evidence(suspect, first, stop, size, BOX)
    return Candidates(first, stop, size, evidence - OPEN_STEP_DOUBTED)


def _open_drifts(suspect: Suspect) -> Candidates:
    """Ramps that last until the sensor falls silent. With no jump to show them, they need a close neighbour."""
    if not suspect.spreads.explained > CLOSE_NEIGHBOUR:
        return _NO_CANDIDATES
    lengths = _drift_lengths(suspect)
    silence, chosen = np.nonzero(lengths + lengths // 2 <= suspect.breaks[:, None])
    stop, length = suspect.breaks[silence], lengths[chosen]
    first = stop - length

    def growth(sums: Sums) -> Floats:
        return (sums.mean(stop - length // 4, stop) - sums.mean(first - length // 2, first)) / RAMP.max()

    # Twins that part are equally far from each other. The one that moved more is doubted.
    size, own_growth = growth(suspect.level), growth(Sums.of(suspect.residuals.anomaly))
    moved = abs(own_growth) > abs(own_growth - size)
    evidence = level_evidence(suspect, first, stop, size, RAMP)
    return Candidates(first, stop, size, np.where(moved, evidence, 0) - OPEN_DRIFT_DOUBTED)


def _shifts(suspect: Suspect, jumps: Jumps, settled: Mask) -> Iterator[Finding]:
    """Jumps that never come back. Either side may be the wrong one, so only the jump itself is listed."""
    length = max(_longest(suspect) // 8, SHORTEST_DRIFT_READINGS)
    plausible = (jumps.surprise > _surprise(OPEN_NOTICED)) & (jumps.position + 2 * length < len(settled))
    first, size = jumps.position[plausible], jumps.size[plausible]
    evidence = jumps.surprise[plausible] + level_evidence(suspect, first, first + length, size, SHIFT)
    for index in np.flatnonzero(evidence > SHIFT_DOUBTED):
        at = first[index]
        if not settled[max(at - 2, 0) : at + 2].any() and suspect.is_alone(at, None):
            settled[at] = True
            reason = (
                f"It jumps {amount(abs(size[index]), suspect.series.units)} {'up' if size[index] > 0 else 'down'} for "
                f"good{suspect.unshared}. If the sensor was exchanged, add this time to the setting redeployments."
            )
            yield suspect.finding(at, at + 1, Kind.STEP, size[index], reason)


def _surprise(score: Floats | float) -> Floats:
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


def _is_own(suspect: Suspect, first: int | None, stop: int, length: int, share: float = SHARE_OF_JUMP) -> bool:
    """All the sensors of a sonde jump when it is exchanged. So only a stretch as short as the weather is an event."""
    column, others, rows = suspect.column, suspect.others, suspect.rows_of_jumps(first, stop)
    is_weather = (
        not suspect.panel.dated
        or length * suspect.panel.step < LONGEST_WEATHER_DAYS
        or length < LONGEST_WEATHER_READINGS
    )
    return not (others.blame_another(column, *rows) or (is_weather and others.saw_event(column, *rows, share)))


def _step(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    if not _is_own(suspect, first, stop, stop - first):
        return None
    reason = (
        f"It jumps {amount(abs(size), suspect.series.units)} {'up' if size > 0 else 'down'}, stays there for "
        f"{stop - first} readings and jumps back{suspect.unshared if suspect.is_alone(first, stop) else ''}."
    )
    return suspect.finding(first, stop, Kind.STEP, size, reason)


def _drift(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    # The running mean that anomalies are taken from bends towards a jump that lasts, and so makes a ramp before it.
    residuals, length = suspect.residuals, stop - first
    before, last = slice(max(first - length // 2, 0), first + 1), slice(stop - length // 4, stop)
    unbent = [np.mean(residuals.values[at] - residuals.anomaly[at] + residuals.level[at]) for at in (before, last)]
    if (unbent[1] - unbent[0]) / size < LEAST_UNBENT_RISE:
        return None
    if not _is_own(suspect, None, stop, length, share=0.5):  # one jump is often shared by chance
        return None
    reason = (
        f"It creeps {amount(abs(size), suspect.series.units)} too {'high' if size > 0 else 'low'} over {stop - first} "
        "readings and then returns at once, as a fouled sensor does when it is cleaned."
    )
    return suspect.finding(first, stop, Kind.DRIFT, size, reason)


def _open_step(suspect: Suspect, first: int, stop: int, size: float) -> Finding | None:
    begins_with_jump = first not in suspect.breaks
    beyond = first - 1 if begins_with_jump else stop
    if suspect.detached[beyond] and not suspect.detached[first:stop].any():
        return None  # it is the other side that is off
    if not (suspect.is_alone(first, None) if begins_with_jump else suspect.is_alone(None, stop)):
        return None
    offset, readings = amount(abs(size), suspect.series.units), count_of(stop - first, "reading")
    if begins_with_jump:
        reason = f"It jumps {offset} {'up' if size > 0 else 'down'} and stays there for its last {readings}"
    else:
        reason = f"It starts {offset} too {'high' if size > 0 else 'low'} and jumps back after {readings}"
    return suspect.finding(first, stop, Kind.STEP, size, f"{reason}{suspect.unshared}.")


def _open_drift(suspect: Suspect, first: int, stop: int, size: float) -> Finding:
    reason = (
        f"Over its last {stop - first} readings it creeps {amount(abs(size), suspect.series.units)} "
        f"{'above' if size > 0 else 'below'} what the other series predict."
    )
    return suspect.finding(first, stop, Kind.DRIFT, size, reason)
