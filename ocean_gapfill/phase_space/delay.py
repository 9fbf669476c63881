"""The delay of an embedding, from autocorrelation or from mutual information (Fraser and Swinney)."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Mask

FEWEST_POINTS = 10  # that have a phase space
FEWEST_PAIRS = FEWEST_POINTS // 2  # at one delay; so many are left to the shortest series at its longest delay
LONGEST_DELAY = 500  # searched unless more is asked for
FALLBACK_SHARE = 0.8  # of the information, where it has no minimum (eq. 8 of the paper on quaternions)
CLEAR_RISE = 5.0  # standard deviations of chance; hundreds of delays are looked at, so fewer would pass ripples


class DelayCurve(NamedTuple):
    """A measure of dependence at delays 0, 1, 2 and so on (NaN where too few pairs were seen), and the choice."""

    values: Floats
    delay: int
    rule: str


def check_embeddable(values: Floats) -> None:
    """Refuse `(time, component)` values that have no phase space."""
    whole = values[~np.isnan(values).any(axis=1)]
    if len(whole) < FEWEST_POINTS:
        raise InputError(f"The series has {len(whole)} observations, too few to embed. Give at least {FEWEST_POINTS}.")
    if (whole == whole[0]).all():
        raise InputError("The series is constant, so it has no phase space. Give one that varies.")


def longest_delay(length: int, asked: int | None = None) -> int:
    if asked is None:
        return min(max(length // 4, 3), LONGEST_DELAY)
    if asked > length // 2:
        raise InputError(f"max_delay is {asked}, and the series has {length} points. Give at most {length // 2}.")
    return asked


def by_autocorrelation(values: Floats, max_delay: int) -> DelayCurve:
    """The first delay at which `(time, component)` values are no longer positively correlated.

    A series with a trend may never get there, and then takes the first delay below 1/e.
    """
    whole = ~np.isnan(values).any(axis=1)
    centred = np.where(np.expand_dims(whole, 1), values - values[whole].mean(axis=0), 0)
    present = whole.astype(float)
    curve = np.full(max_delay + 1, np.nan)
    for delay in range(max_delay + 1):
        stop = len(values) - delay
        pairs = present[:stop] @ present[delay:]
        if pairs >= FEWEST_PAIRS:
            curve[delay] = np.vdot(centred[:stop], centred[delay:]) / pairs
    curve /= curve[0]
    return _choose(curve, {"first zero": curve <= 0, "first below 1/e": curve <= 1 / np.e})


def by_mutual_information(positions: Floats, max_delay: int) -> DelayCurve:
    """The first clear minimum of the average mutual information, in bits, between `positions` in a histogram.

    A value at 2.25 counts three quarters in bin 2 and one quarter in bin 3. A minimum is clear if the curve then
    rises by more than chance would raise it. Without one, the delay is the first at which four fifths of the
    information are left (eq. 8 of the paper on quaternions).
    """
    from scipy.signal import find_peaks

    binned = positions[~np.isnan(positions)]
    bins = int(np.ceil(binned.max())) + 1
    curve = np.array([_information(positions, bins, delay) for delay in range(max_delay + 1)])

    # In a shuffled series the information is a multiple of chi-squared with (bins - 1)² degrees of freedom.
    shuffled = np.random.default_rng(0).permutation(binned)
    by_chance = _information(shuffled, bins, delay=1)
    chance_spread = by_chance * np.sqrt(2) / (bins - 1)

    measured = np.flatnonzero(~np.isnan(curve))
    dips, _ = find_peaks(-curve[measured], prominence=CLEAR_RISE * chance_spread)
    minimum = np.zeros(len(curve), bool)
    minimum[measured[dips]] = True
    forgotten = curve <= 2 * by_chance
    if forgotten.any():  # long after the series has forgotten its past, a rise is a coincidence
        minimum[2 * forgotten.argmax() + 1 :] = False
    return _choose(curve, {"first minimum": minimum, "four fifths": curve <= FALLBACK_SHARE * curve[0]})


def _choose(curve: Floats, rules: dict[str, Mask]) -> DelayCurve:
    """The first delay that meets the first rule that any delay meets."""
    if np.isnan(curve[1:]).all():
        raise InputError("Too few observations lie near each other to find a delay. Give a series with fewer gaps.")
    for rule, met in rules.items():
        if met.any():
            return DelayCurve(curve, int(met.argmax()), rule)
    raise InputError(
        f"The series still depends strongly on its past after {len(curve) - 1} steps. Raise max_delay, or remove its"
        " trend."
    )


def _information(positions: Floats, bins: int, delay: int) -> float:
    """I = Σ p(a, b) log2(p(a, b) / (p(a) p(b))), over the bins of a value and of the one `delay` steps later."""
    joint = np.zeros((bins + 1, bins + 1))
    _count_pairs(positions, delay, joint)
    if joint.sum() < FEWEST_PAIRS:
        return np.nan
    joint /= joint.sum()
    if_independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    seen = joint > 0
    return float(joint[seen] @ np.log2(joint[seen] / if_independent[seen]))


@kernel
def _count_pairs(positions: Floats, delay: int, joint: Floats) -> None:
    for row in range(len(positions) - delay):
        first, second = positions[row], positions[row + delay]
        if np.isnan(first + second):
            continue
        for i in range(int(first), int(first) + 2):
            for j in range(int(second), int(second) + 2):
                joint[i, j] += (1 - abs(first - i)) * (1 - abs(second - j))
