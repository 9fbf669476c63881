"""What a series' own values show of its nature, whatever it is called.

Each test takes values in order of time, without the missing ones. Each is cautious: where the values leave room for
doubt, the answer is no.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask

FEWEST_VALUES = 30  # fewer can show any pattern by chance
FEWEST_REPEATS = 3  # a number that a sensor hits this often, far from all others, was not measured
# Degrees, ECCC's tens of degrees, and radians.
FULL_CIRCLES = (360.0, 36.0, 2 * np.pi)

_NINES = [float("9" * whole + "." + "9" * decimals) for whole in range(1, 9) for decimals in range(5)]
_LIMITS_OF_INTEGERS = [32767, 32768, 65535, 327.67, 3276.7, 655.35, 6553.5, 2147483647]
_LOGGERS_CODES = [6999, 7999, 8888, 7777, 1e10, 1e20]
_ONLY_NEGATIVE = [-9, -9.9, -888, -777, -6666, -999.25]
_EITHER_SIGN = [code for code in (*_NINES, *_LIMITS_OF_INTEGERS, *_LOGGERS_CODES) if code not in (9, 9.9)]
USUAL_CODES = np.unique([*_EITHER_SIGN, *np.negative(_EITHER_SIGN), *_ONLY_NEGATIVE])


def among(values: np.ndarray, codes: Floats | Sequence[float]) -> Mask:
    """Where the values are one of the codes, also if they have been in single precision, where 99.9 is 99.900002."""
    if not len(codes):
        return np.zeros(values.shape, bool)
    with np.errstate(over="ignore"):
        return np.isin(values, np.union1d(np.asarray(codes, float), np.asarray(codes, np.float32)))


def missing_codes(values: Floats) -> list[float]:
    """The usual codes for "missing" that stand apart from the real readings, in size or in time.

    >>> missing_codes(np.array([1.2, 1.4, 99.0, 1.3, -9999])), missing_codes(np.array([1003.5, 999.0, 1001.2]))
    ([-9999.0, 99.0], [])
    """
    if not values.size:
        return []
    in_reach = USUAL_CODES[(float(values.min()) - 1 <= USUAL_CODES) & (float(values.max()) + 1 >= USUAL_CODES)]
    suspect = among(values, in_reach)
    if not suspect.any():
        return []
    candidates, counts = np.unique(values[suspect], return_counts=True)
    readings = values[~suspect].astype(float)
    counted = list(zip(candidates.tolist(), counts.tolist(), strict=True))
    if not readings.size:
        return nearest_codes(code for code, count in counted if _is_code_alone(code, count))
    low, high = np.quantile(readings, [0.01, 0.99])
    return nearest_codes(
        code
        for code, count in counted
        if _stands_apart(code, count, readings, low, high) or _breaks_in(code, count, values, suspect)
    )


def nearest_codes(values: Iterable[float]) -> list[float]:
    """The usual codes as they are written, for values that hold them in single precision."""
    return [float(USUAL_CODES[np.abs(USUAL_CODES - value).argmin()]) for value in values]


def _stands_apart(code: float, count: int, readings: Floats, low: float, high: float) -> bool:
    """Nearly all the readings lie between `low` and `high`."""
    if low <= code <= high:
        return False  # 99 degrees and 999 hPa
    distances = np.abs(readings - code)
    gap, nearest = distances.min(), readings[distances.argmin()]
    is_telling = abs(code) >= 99 or readings.size >= FEWEST_VALUES  # -9 and 9.99 are everyday numbers
    if is_telling and gap > max(np.ptp(readings), abs(nearest)):
        return True  # nothing in nature leaps so far to land on just this number
    if gap <= 5 * _resolution(readings):
        return False  # the next step of the sensor, as 99% is after 98%
    if is_telling and code < 0 <= readings.min():
        return True
    # Real extremes are rare, and have others near them. A code is frequent, and alone.
    return count >= FEWEST_REPEATS and readings.size >= FEWEST_VALUES and gap > (high - low) / 4


def _breaks_in(code: float, count: int, values: Floats, suspect: Mask) -> bool:
    """For a code among the real readings: it is far commoner than the numbers beside it, and is reached by leaps."""
    if count < 2 * FEWEST_REPEATS or values.size - suspect.sum() < FEWEST_VALUES:
        return False
    is_code, steps = values == code, np.abs(np.diff(values.astype(float)))
    is_ordinary = ~suspect[1:] & ~suspect[:-1]
    is_border = (is_code[1:] & ~suspect[:-1]) | (is_code[:-1] & ~suspect[1:])
    if is_border.sum() < 2 or not is_ordinary.any():
        return False
    large_step = np.quantile(steps[is_ordinary], 0.95)
    if np.quantile(steps[is_border], 0.25) <= 2 * large_step or large_step == 0:
        return False
    levels, counts = np.unique(values[~suspect], return_counts=True)
    beside = np.argsort(np.abs(levels - code))[:6]
    return bool(count > 3 * counts[beside].mean())


def _is_code_alone(code: float, count: int) -> bool:
    """For a column with nothing else in it: a day of fog may read 99% throughout, and a lone row 999 hPa."""
    return code <= -99 or code >= 9999 or (code >= 999 and count >= FEWEST_REPEATS) or count >= 200


def _resolution(values: Floats) -> float:
    steps = np.diff(np.unique(values))
    return float(np.median(steps)) if steps.size else np.inf


def are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def counts_rows(values: Floats) -> bool:
    """Nearly every row adds one."""
    return values.size > 2 and bool((np.diff(values) == 1).mean() > 0.9)


def is_clock_time(values: Floats) -> bool:
    """Times of day written as hhmm: no value ends in 60 to 99, as two in five other numbers would."""
    distinct = np.unique(values)
    hours, minutes = np.divmod(distinct, 100)
    possible = (distinct >= 0).all() and (distinct <= 2400).all() and (minutes < 60).all()
    varied = distinct.size >= FEWEST_VALUES and np.unique(hours).size >= 12 and np.unique(minutes).size >= 4
    return bool(possible and varied and np.ptp(hours) >= 20)


def is_checksum(values: Floats) -> bool:
    """Spread evenly over one or two bytes, with no memory of the row before."""
    if values.size < 2 * FEWEST_VALUES or values.min() < 0 or np.ptp(values) == 0:
        return False
    shares = values / (255 if values.max() <= 255 else 65535)
    quartiles = np.array([0, 0.25, 0.5, 0.75, 1])
    is_even = shares.max() <= 1 and (np.abs(np.quantile(shares, quartiles) - quartiles) < 0.12).all()
    return bool(is_even and np.abs(np.diff(shares)).mean() > 0.25)  # it is a third between independent values


def is_code(values: Floats) -> bool:
    """A switch, or a few numbers with wide, uneven spaces between them. Rounded measurements fill their scale."""
    levels, counts = np.unique(values, return_counts=True)
    if values.size < FEWEST_VALUES or levels.size < 2 or levels[0] < 0:
        return False
    if levels.size == 2:
        return bool(levels[0] == 0 and np.log2(levels[1]) % 1 == 0)  # one bit
    common = levels[counts >= FEWEST_REPEATS].astype(np.int64)
    if levels.size > 12 or common.size < max(3, 0.75 * levels.size):
        return False
    return bool(np.ptp(common) / np.gcd.reduce(np.diff(common)) > 4 * common.size)


def full_circle(series: list[Floats]) -> float | None:
    """The size of the circle on which the series wrap round, if they do: they step from 359 to 1, and never to 180.

    >>> full_circle([np.arange(300.0, 420, 3) % 360]), full_circle([np.arange(0.0, 360, 3)])
    (360.0, None)
    """
    values = np.concatenate(series)
    steps = np.abs(np.concatenate([np.diff(each) for each in series]))
    for circle in FULL_CIRCLES if steps.size else ():
        start = 0.0 if values.min() >= 0 else -circle / 2
        turns = (values - start) / circle
        leaps = steps[steps > circle / 2] / circle
        if turns.min() < -1e-3 or turns.max() > 1.001 or not leaps.size or (circle == 36 and not are_whole(values)):
            continue
        # Both sides of the seam are visited, variously and about as often. Rain piles up beside zero only.
        after, before = turns[(turns > 0) & (turns < 1 / 8)], turns[turns > 7 / 8]
        varied = min(np.unique(after).size, np.unique(before).size) >= 3
        if varied and 0.1 < after.size / before.size < 10 and np.median(1 - leaps) < 1 / 4:
            return circle
    return None


def rests_on_zero(values: Floats) -> bool:
    """Never negative, though often at zero or close above it. A series that could be negative thins out first."""
    if values.size < FEWEST_VALUES or values.min() < 0 or values.max() == 0:
        return False
    high = np.quantile(values, 0.95)
    crowds = values.min() < high / 20 and (values < high / 10).mean() > 0.12
    return bool(crowds or (values == 0).sum() >= FEWEST_REPEATS)


def ceiling(values: Floats) -> float | None:
    """The highest value, if the series comes up against it again and again, as a saturated sensor does."""
    if values.size < FEWEST_VALUES:
        return None
    top = values.max()
    at_top = values == top
    if at_top.sum() < FEWEST_REPEATS:
        return None
    visits = np.count_nonzero(np.diff(at_top, prepend=False) & at_top)
    levels, counts = np.unique(values, return_counts=True)
    is_full_scale = top in (1, 100)
    # A rounded wave also lingers at its crest, but less than thrice as long as at the next value.
    piles_up = visits >= FEWEST_REPEATS and at_top.mean() > 0.02 and counts[-1] >= 3 * counts[-4:-1].max(initial=0)
    return float(top) if levels.size >= 5 and (is_full_scale or piles_up) else None


def is_running_total(series: list[Floats], fewest_rises: int) -> bool:
    """It only rises or rests, but for a rare reset to near its start."""
    before, after = (np.concatenate([each[part] for each in series]) for part in (slice(-1), slice(1, None)))
    rises, falls = after > before, after < before
    if rises.sum() < max(fewest_rises, 5 * falls.sum()) or before.min() < 0:
        return False
    return bool((after[falls] < before[falls] / 4).all())


def reach_above(bound: float, values: Floats) -> float:
    """How far the values carry on past a bound without a break. Those beyond a break are faults, and do not count.

    >>> reach_above(100, np.r_[np.arange(60.0, 104), 250])
    103.0
    """
    is_beyond = values > bound
    if not is_beyond.any() or is_beyond.all():
        return bound
    within, beyond = values[~is_beyond], np.unique(values[is_beyond])
    widest_step = max(np.ptp(np.quantile(within, [0.02, 0.98])) / 20, 2 * _resolution(values))
    chain = np.r_[bound, beyond]
    breaks = np.flatnonzero(np.diff(chain) > widest_step)
    return float(chain[breaks[0] if breaks.size else -1])
