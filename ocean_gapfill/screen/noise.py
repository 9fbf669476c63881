"""Bursts of noise: readings that scatter, each unrelated to the last, far more than before and after."""

from collections.abc import Iterator

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Quantity
from ocean_gapfill.core.quantiles import median, quantile
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.other_series import TYPICAL, geometric_mean, roughness_ratio
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.windows import MEAN_TO_DEVIATION, Sums, mean_between, sample

SHORTEST = 10  # readings
SHORTEST_WINDOW, SHORTEST_FLANK = 12, 24
NOTICED = 2.0  # times the roughness of the flanks, for a window to be looked at
DOUBTED = 1.6  # the same, at least, for it to be doubted
LONG = 64  # readings; the ratio of a shorter burst is more often chance
WHITE, COLOURED = -0.5, -0.12  # the correlation of successive jumps in white noise; in a storm or a bloom it is near 0
TIDAL = 0.7  # the correlation of a series' successive changes, above which noise hardly shows in it
UPPER_QUARTILE = 1.15  # of the size of a standard normal variable
EDGE, SUDDEN = 48, 2.5  # readings on each side of a burst's edge, and the ratio of their roughness


def find_noise(suspect: Suspect) -> Iterator[Finding]:
    """The clearest come first."""
    residuals, panel = suspect.residuals, suspect.panel
    is_sunlight = suspect.series.quantity is Quantity.SUNLIGHT and panel.dated
    shortest = max(SHORTEST, 1 / panel.step) if is_sunlight else SHORTEST  # broken cloud stops at night
    longest = suspect.range.readings / 2  # what a series mostly does is its nature
    # Beside a long calm, ordinary weather is no burst. A burst is rough for the livelier part of the record too.
    usual_roughness = min(quantile(sample(residuals.roughness), 0.75) / UPPER_QUARTILE, 1) * TYPICAL

    for window in _rough_windows(residuals.roughness, residuals.forward, suspect.spreads.tails):
        first, stop = _unbroken(suspect, *_edges(residuals.roughness, *window))
        if not shortest <= stop - first <= longest:
            continue
        if geometric_mean(residuals.roughness[first:stop]) < NOTICED * usual_roughness:
            continue
        # A series is also rough against the others when one of them is noisy, so it must be rough by itself too.
        ratio = min(roughness_ratio(each, first, stop) for each in (residuals.roughness, residuals.roughness_alone))
        if ratio < _needed_ratio(suspect, first, stop) or not _is_sudden(residuals.roughness, first, stop):
            continue
        is_out_of_range = suspect.detached[first:stop].mean() > 0.5  # which says more
        if is_out_of_range or suspect.others.roughened(suspect.column, *residuals.span(first, stop)):
            continue
        size = float(np.diff(residuals.values[first:stop]).std() / np.sqrt(2))
        reason = (
            f"For {stop - first} readings it scatters by {amount(size, suspect.series.units)}, "
            f"{ratio:.0f} times its usual change{suspect.unshared}."
        )
        yield suspect.finding(first, stop, Kind.NOISE, size, reason)


def _needed_ratio(suspect: Suspect, first: int, stop: int) -> float:
    """How much rougher than its flanks a stretch must be: more if it is short, not white, or in a spiky series."""
    correlation = _correlation(suspect.residuals.forward[first:stop])
    if suspect.regression.smoothness < TIDAL:
        correlation = (correlation + _correlation(np.diff(suspect.residuals.values[first:stop]))) / 2
    if correlation > COLOURED:
        return np.inf
    for_colour = np.exp(2 * max(correlation - WHITE, 0))
    for_brevity = np.sqrt(max(LONG / (stop - first), 1))
    return float(max(NOTICED, DOUBTED * for_colour * for_brevity * suspect.spreads.tails**2))


def _unbroken(suspect: Suspect, first: int, stop: int) -> tuple[int, int]:
    """The longest part of a stretch that has no long silence in it."""
    edges = np.minimum(np.maximum(suspect.breaks, first), stop)
    longest = int((edges[1:] - edges[:-1]).argmax())
    return int(edges[longest]), int(edges[longest + 1])


def _correlation(jumps: Floats) -> float:
    """Between successive jumps. They are cut off, or one spike would make any stretch look white."""
    limit = 2 * median(abs(jumps))
    jumps = jumps.clip(-limit, limit)
    return float(jumps[1:] @ jumps[:-1] / (jumps @ jumps)) if limit > 0 else 0.0


def _is_sudden(roughness: Floats, first: int, stop: int) -> bool:
    """Whether a burst begins or ends at once, as a rough season does not."""
    sums = Sums.of(np.log(roughness[max(first - EDGE, 0) : stop + EDGE]))
    first, stop, reach = min(first, EDGE), min(first, EDGE) + stop - first, min(EDGE, stop - first)
    inside = sums.mean(np.array([first, stop - reach]), np.array([first + reach, stop]))
    outside = sums.mean(np.array([0, stop]), np.array([first, stop + EDGE]))
    return not (inside - outside < np.log(SUDDEN)).all()


def _rough_windows(roughness: Floats, jumps: Floats, tails: float) -> Iterator[tuple[int, int]]:
    """Windows of any length that zigzag and are rougher than both flanks: the clearest first, none overlapping."""
    zigzags = Sums.of(np.sign(jumps[1:] * jumps[:-1]))
    windows = _noticed_windows(Sums.of(np.log(roughness)).total, zigzags.total, tails)
    taken = np.zeros(len(roughness), bool)
    for _, first, stop in sorted(windows, key=lambda window: -window[0]):
        if not taken[first:stop].any():
            taken[first:stop] = True
            yield first, stop


@kernel
def _noticed_windows(log_roughness: Floats, zigzags: Floats, tails: float) -> list[tuple[float, int, int]]:
    """The clarity, first reading and stop of each such window, from running totals. Lengths double."""
    windows = []
    count, length = len(log_roughness) - 1, SHORTEST_WINDOW
    while length <= count:
        flank = max(length, SHORTEST_FLANK)
        # A window may hold as little as half of a burst.
        needed = np.log(max(NOTICED, DOUBTED * tails**2 * np.sqrt(LONG / (2 * length))))
        for first in range(0, count - length + length // 4, length // 4):
            stop = min(first + length, count)
            before = mean_between(log_roughness, first - flank, first)
            around = np.fmax(before, mean_between(log_roughness, stop, stop + flank))
            contrast = mean_between(log_roughness, first, stop) - (np.log(TYPICAL) if np.isnan(around) else around)
            if contrast > needed and mean_between(zigzags, first, stop - 1) < COLOURED:
                windows.append((contrast * np.sqrt(length), first, stop))
        length *= 2
    return windows


def _edges(roughness: Floats, first: int, stop: int) -> tuple[int, int]:
    """The run of readings around a window that is likeliest to be as rough as it, and not as calm as its flanks."""
    rough = geometric_mean(roughness[first:stop]) / TYPICAL / MEAN_TO_DEVIATION
    calm = rough / max(roughness_ratio(roughness, first, stop), NOTICED)
    offset = max(first - (stop - first), 0)
    around = np.minimum(roughness[offset : stop + (stop - first)], rough)  # a lone spike is no burst
    log_odds = Sums.of(around * (1 / calm - 1 / rough) - np.log(rough / calm)).total
    end = int(np.argmax(log_odds - np.minimum.accumulate(log_odds)))
    return offset + int(np.argmin(log_odds[: end + 1])), offset + end
