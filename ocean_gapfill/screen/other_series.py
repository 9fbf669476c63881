"""What the other series did at the same moment: whether they saw an event too, or are themselves to blame."""

import math
from collections.abc import Mapping

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity, Series
from ocean_gapfill.screen.residuals import Residuals

EVENT_JUMP = 4.5  # standard deviations: a jump of another series that shows an event, at its onset
EVENT_JUMP_AT_BOTH_ENDS = 3.0  # or at both of its ends
TYPICAL = 0.53  # the geometric mean of the size of a standard normal variable, and so of a sound series' roughness
OWN_JUMP = 9.0  # standard deviations: a series that jumps so far by itself is not just misled by another
ROUGHENED = 2.0  # times its own roughness before and after
SHARE_OF_JUMP = 0.2  # another series must jump at least this much of it, for one always jumps a little
SHARE_OF_BLAME = 0.5  # a series that disagrees with the others by this much of what the suspect does may be the cause
_COMPUTED_FROM = {
    Quantity.DENSITY: {Quantity.SALINITY, Quantity.WATER_TEMPERATURE},
    Quantity.DEW_POINT: {Quantity.HUMIDITY},
}


class OtherSeries:
    """The jumps of all series side by side, in standard deviations, as `(time, series)`."""

    def __init__(self, panel: Panel, residuals: Mapping[int, Residuals]) -> None:
        self.series, self.residuals = panel.series, residuals
        self.onset, self.end, self.unexplained = np.zeros((3, *panel.values.shape[::-1]), np.float32).transpose(0, 2, 1)
        for column, each in residuals.items():
            self.onset[:, column][each.rows], self.end[:, column][each.rows] = each.forward_alone, each.backward_alone
            self.unexplained[:, column][each.rows] = (each.forward + each.backward) / (2 * each.usual)

    def saw_event(self, column: int, onset: int | None, end: int | None, share: float = SHARE_OF_JUMP) -> bool:
        """Whether an independent sensor jumped in the row where this one left its course, or in both its rows."""
        edges = [abs(jumps[row]) for jumps, row in ((self.onset, onset), (self.end, end)) if row is not None]
        if not edges:
            return False
        jumped = edges[0] > EVENT_JUMP
        if len(edges) == 2:
            jumped |= np.minimum(*edges) > EVENT_JUMP_AT_BOTH_ENDS
        jumped &= np.max(edges, axis=0) > share * min(edge[column] for edge in edges)
        return bool(self._independent(column, jumped))

    def blame_another(self, column: int, onset: int | None, end: int | None) -> bool:
        """Whether the series only seems to jump, because one that predicts it did."""
        edges = [
            (sign, own, row) for sign, own, row in ((1, self.onset, onset), (-1, self.end, end)) if row is not None
        ]
        alone = sum(sign * own[row] for sign, own, row in edges) * np.ones(len(self.series))
        unexplained = sum(sign * self.unexplained[row] for sign, _, row in edges) * np.ones(len(self.series))
        moved = alone * np.sign(unexplained)
        if moved[column] > OWN_JUMP * len(edges):
            return False
        also_unexplained = abs(unexplained) > SHARE_OF_BLAME * abs(unexplained[column])
        related = [_is_computed(self.series[column], other) for other in self.series]
        return bool(moved[column] <= 0 or (also_unexplained & (moved > moved[column]) & ~np.array(related)).any())

    def roughened(self, column: int, start: int, stop: int) -> bool:
        """Whether an independent sensor is rough in the same rows, for its own part."""
        ratios = np.zeros(len(self.series))
        for other, each in self.residuals.items():
            first, last = np.searchsorted(each.rows, [start, stop])
            if 2 * (last - first) >= stop - start:
                ratios[other] = roughness_ratio(each.roughness_alone, first, last)
        return bool(self._independent(column, ratios > max(ROUGHENED, ratios[column] ** 0.5)))

    def _independent(self, column: int, candidates: Mask) -> list[int]:
        suspect = self.series[column]
        others = np.flatnonzero(candidates).tolist()
        return [other for other in others if other != column and not _is_computed(suspect, self.series[other])]


def roughness_ratio(roughness: Floats, first: int, stop: int, shortest_flank: int = 24) -> float:
    """How many times rougher some readings are than the rougher of their two flanks, by geometric means."""
    flank = max(stop - first, shortest_flank)
    flanks = [roughness[max(first - flank, 0) : first], roughness[stop : stop + flank]]
    around = [geometric_mean(each) for each in flanks if len(each) >= shortest_flank // 2]
    return geometric_mean(roughness[first:stop]) / max(around, default=TYPICAL)


def geometric_mean(values: Floats) -> float:
    return math.exp(np.log(values).sum() / len(values))


def _is_computed(one: Series, other: Series) -> bool:
    """Whether either is computed from the other, so that a fault of one sensor shows in both."""
    pairs = (one.quantity, other.quantity), (other.quantity, one.quantity)
    return one.place == other.place and any(source in _COMPUTED_FROM.get(result, ()) for result, source in pairs)
