"""What the regressions leave unexplained in one series: its jumps, their usual size nearby, and its level."""

from dataclasses import dataclass, replace

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.regression import Inputs, Regression
from ocean_gapfill.screen.windows import MEAN_TO_DEVIATION, moving_mean

NEAR, FAR = 24, 240  # readings on each side that show how rough the weather is, and the season
SEASON_SHARE = 0.2  # of the usual variance; the nearest readings alone may be calm by chance
LONGEST_SPIKE = 3  # readings
LONGEST_BRIDGED = 12  # rows; deeper in a gap, a series' own lags predict nothing
LARGEST_FOLLOWED = 5.0  # standard deviations of a jump that count towards later predictions, or the usual size
MOST_MISSES = 0.3  # a spike's two leaps stay below this share of recent misses
COUNTS_OF_ROUNDING = 0.7  # the usual jump is never less than this many of the sensor's smallest steps


@dataclass(frozen=True)
class Residuals:
    """One entry for each reading. A jump is the unexplained change from the reading before, and 0 where unknown."""

    rows: Integers
    spacing: Integers  # rows since the reading before; 1 for the first
    values: Floats
    forward: Floats  # the jump, as the earlier readings and the other series see it
    backward: Floats  # as the later readings and the other series see it
    usual: Floats  # the standard deviation of jumps nearby
    forward_alone: Floats  # without the other series, and in standard deviations
    backward_alone: Floats
    roughness: Floats  # the size of the forward jump, in standard deviations of the whole record; never 0
    roughness_alone: Floats
    anomaly: Floats
    level: Floats  # the part of the anomaly that the other series do not explain

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The rows that some readings take up."""
        return int(self.rows[first]), int(self.rows[stop - 1]) + 1


def residuals_of(panel: Panel, inputs: Inputs, column: int, fit: Regression, usual_range: Range) -> Residuals:
    values = np.ascontiguousarray(panel.values[:, column])
    rows = np.flatnonzero(~np.isnan(values))
    spacing = np.ones_like(rows)
    spacing[1:] = rows[1:] - rows[:-1]
    if fit.error_alone == 0:  # no two readings are in successive rows, so there was no change to fit
        fit = replace(fit, error_alone=usual_range.usual_change)
    floor = max(COUNTS_OF_ROUNDING * usual_range.resolution, 1e-3 * fit.error_alone, np.finfo(float).tiny ** 0.25)

    # Over a gap, the error grows as a random walk's does, and faster in a smooth series, up to the series' own.
    error_alone = np.full(len(rows), max(fit.error_alone, floor))
    bridged = np.flatnonzero(spacing > 1)
    grown = error_alone[bridged] * spacing[bridged] ** (0.5 + max(fit.smoothness, 0))
    wander = np.interp(spacing[bridged], 2 ** np.arange(1, len(usual_range.wander) + 1), usual_range.wander)
    error_alone[bridged] = np.maximum(np.minimum(grown, wander), error_alone[bridged])
    nothing, largest = np.zeros(len(values)), usual_range.largest_change
    alone = _both_ways(
        values, rows, fit.lags, (fit.alone, fit.alone), (nothing, nothing), max(fit.error_alone, floor), largest
    )

    neighbours, count = inputs.columns(fit.neighbours), len(fit.lags)
    jumps, error = alone, error_alone
    if neighbours:
        changes = inputs.changes[neighbours]
        weights = fit.forward[:count], fit.backward[:count]
        explained = fit.forward[count:] @ changes, fit.backward[count:] @ changes
        helped = _both_ways(values, rows, fit.lags, weights, explained, max(fit.error, floor), largest)
        lost = (fit.lost_variance @ (~inputs.has_change[neighbours]).astype(float))[rows]
        error_helped = np.sqrt(max(fit.error, floor) ** 2 + lost)
        error_helped[bridged] = np.inf
        jumps, error = np.where(error_helped < error_alone, helped, alone), np.minimum(error_helped, error_alone)
    new_sensor = np.searchsorted(rows, panel.redeployments)
    for each in (jumps, alone):
        each[:, new_sensor[new_sensor < len(rows)]] = 0

    roughness = np.sqrt(jumps[0] ** 2 + (floor / 2) ** 2) / error
    roughness_alone = np.sqrt(alone[0] ** 2 + (floor / 2) ** 2) / error_alone
    nearby = _nearby(roughness)
    by_hour = _time_of_day(panel, rows, roughness / nearby)
    usual = np.maximum(error * nearby * by_hour, floor)
    usual_alone = np.maximum(error_alone * _nearby(roughness_alone), floor) if neighbours else usual
    roughness, roughness_alone = roughness / by_hour, roughness_alone / by_hour
    anomaly = inputs.anomalies[column]
    level = anomaly - fit.level_weights @ inputs.anomalies[inputs.columns(fit.level_neighbours)]
    return Residuals(
        rows=rows,
        spacing=spacing,
        values=values[rows],
        forward=jumps[0],
        backward=jumps[1],
        usual=usual,
        forward_alone=alone[0] / usual_alone,
        backward_alone=alone[1] / usual_alone,
        roughness=roughness,
        roughness_alone=roughness_alone,
        anomaly=anomaly[rows],
        level=level[rows],
    )


def _nearby(roughness: Floats) -> Floats:
    """The root mean square around each reading. It leaves out the reading itself, and the other end of a spike."""
    for _ in range(2):  # another fault nearby must not hide this one
        roughness = np.minimum(roughness, LARGEST_FOLLOWED * MEAN_TO_DEVIATION * moving_mean(roughness, NEAR, 0))
    near = moving_mean(roughness**2, NEAR, LONGEST_SPIKE + 1)
    far = MEAN_TO_DEVIATION * moving_mean(roughness, FAR, LONGEST_SPIKE + 1)
    variance = (1 - SEASON_SHARE) * near + SEASON_SHARE * far**2
    return np.sqrt(np.where(variance > 0, variance, 1))


def _time_of_day(panel: Panel, rows: Integers, scores: Floats) -> Floats | float:
    """How much rougher than the whole day each reading's hour is, as noon is for sunlight. It is never below 1."""
    if not panel.dated or panel.step > 1 / 4:
        return 1.0
    hours = (24 * (panel.start % 1 + rows * panel.step)).astype(np.intp)
    hours -= hours // 24 * 24  # several times faster than %
    squares = np.minimum(scores, LARGEST_FOLLOWED) ** 2
    by_hour = (np.bincount(hours, squares) / squares.mean() + NEAR) / (np.bincount(hours) + NEAR)
    return np.sqrt(by_hour.clip(1))[hours]


def _both_ways(
    values: Floats,
    rows: Integers,
    lags: Integers,
    weights: tuple[Floats, Floats],
    explained: tuple[Floats, Floats],
    error: float,
    largest: float,
) -> Floats:
    """Each reading's jump from the one before, as found forward and as found backward in time."""
    limit, jumps = LARGEST_FOLLOWED * error, np.zeros((2, len(rows)))
    jumps[0] = unexpected_changes(values, lags, weights[0], explained[0], limit, largest)[rows]
    # Seen backward, each change has the other sign, and belongs to the row before.
    explained_backward = np.append(0, -explained[1][:0:-1])
    reverse = unexpected_changes(values[::-1].copy(), lags, weights[1], explained_backward, limit, largest)
    jumps[1, 1:] = -reverse[::-1][rows[:-1]]
    return jumps


@kernel
def unexpected_changes(
    values: Floats, lags: Integers, weights: Floats, explained: Floats, limit: float, largest: float
) -> Floats:
    """Each reading's change from the one before, less what is `explained` and what the rising `lags` predict.

    Predictions stand in for the changes within a gap. Of a jump, only `limit` is passed on to later predictions, so
    that it has no echo one lag later; or the `largest` ordinary change, while the predictions are catching up.
    """
    lead = lags[-1] if len(lags) else 0  # rows of no change before the record, so that every lag has one to read
    changes, jumps = np.zeros(lead + len(values)), np.zeros(len(values))
    last, expected = -1, 0.0
    misses = 1.0  # the recent share of large jumps; where it is high, it is the predictions that have gone astray
    for row in range(len(values)):
        change = explained[row]
        if row - last <= LONGEST_BRIDGED:
            for index in range(len(lags) - 1, -1, -1):  # the row before comes last, for it is the one to wait for
                change += weights[np.uintp(index)] * changes[np.uintp(lead + row - lags[np.uintp(index)])]
        if abs(change) > largest:  # the weights need not be those of a stable process
            change = np.copysign(largest, change)
        changes[lead + row] = change
        expected += change
        if np.isnan(values[row]):
            continue
        if last == row - 1 and last >= 0 and abs(values[row] - values[last] - change) <= limit:
            # The usual case of what follows, in which the next row need not wait for this one's prediction.
            changes[lead + row] = values[row] - values[last]
            jumps[row] = values[row] - values[last] - change
            misses = max(misses - misses / 8, 1e-30)  # never subnormal, which is slow
        elif last >= 0:
            jumps[row] = values[row] - values[last] - expected
            followed = jumps[row] / (row - last)
            misses = 1.0 if row - last > LONGEST_BRIDGED else misses + ((abs(followed) > limit) - misses) / 8
            most = limit if misses < MOST_MISSES else max(limit, largest)
            followed = min(max(followed, -most), most)
            for passed in range(last + 1, row + 1):
                changes[lead + passed] += followed
        last, expected = row, 0.0
    return jumps
