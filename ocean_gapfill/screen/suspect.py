"""One series under test: its residuals, what is usual for it, and the other series beside it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Series
from ocean_gapfill.core.quantiles import quantile
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.screen.findings import Finding, Kind
from ocean_gapfill.screen.other_series import OtherSeries
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.regression import Regression
from ocean_gapfill.screen.residuals import Residuals
from ocean_gapfill.screen.windows import Sums, sample

RARE = 0.995  # the quantile of the jumps that shows how heavy their tails are
USUAL_RARE_JUMP = 3.5  # standard deviations: that quantile, in a well-behaved series at sea
HEAVIEST_TAILS = 1.7  # turbidity's; what looks heavier is a sensor that spikes often
FEWEST_FOR_TAILS = 400  # readings; with fewer, the rare jumps would be the faults themselves
SILENT_DAYS, SILENT_ROWS = 2, 12  # after a gap of both, the sensor may be another, or have been cleaned
WINDOW_PLACES = np.linspace(0, 1, 200)[:, None]  # from the start of the record to its end
COMMON, COMMON_SCORE = 0.9, 1.645  # a quantile of sizes, and its value for a standard normal variable


@dataclass(frozen=True)
class Spreads:
    """How far a sound series strays from what is predicted."""

    tails: float  # a jump counts for this many times less, if large ones are in the series' nature
    lengths: Integers  # of windows, in readings
    offsets: Floats  # for each length: the standard deviation of a window's level from that of its flanks
    explained: float  # the share of the anomalies' variance that the other series explain

    @classmethod
    def of(cls, residuals: Residuals) -> "Spreads":
        count = len(residuals.rows)
        share = RARE if count >= FEWEST_FOR_TAILS else 1 - FEWEST_FOR_TAILS * (1 - RARE) / count
        rare = quantile(abs(residuals.forward / residuals.usual), share)
        tails = min(max(float(rare / USUAL_RARE_JUMP) ** 0.5, 1.0), HEAVIEST_TAILS)

        lengths = 2 ** np.arange(1, int(np.log2(count / 6)) + 1)
        starts = lengths + (WINDOW_PLACES * (count - 3 * lengths)).astype(np.intp)
        sums = Sums.of(residuals.level)
        before, inside, after = (
            sums.mean(starts + shift * lengths, starts + (shift + 1) * lengths) for shift in (-1, 0, 1)
        )
        offsets = quantile(abs(inside - (before + after) / 2), COMMON) / COMMON_SCORE
        typical = [quantile(abs(sample(each)), COMMON) for each in (residuals.level, residuals.anomaly)]
        explained = 1 - (typical[0] / typical[1]) ** 2 if typical[1] > 0 else 0.0
        return cls(tails, lengths, offsets, float(explained))


@dataclass(frozen=True)
class Suspect:
    """Positions are among the series' readings, and a `stop` is the first reading after a stretch."""

    panel: Panel
    column: int
    range: Range
    regression: Regression
    spreads: Spreads
    residuals: Residuals
    others: OtherSeries
    taken: Mask  # the readings that a finding already accounts for

    @property
    def series(self) -> Series:
        return self.panel.series[self.column]

    @property
    def is_short_file(self) -> bool:
        """The ends of a short file are no deployment's."""
        return self.range.is_short_file(len(self.residuals.rows))

    @property
    def unshared(self) -> str:
        """The end of a reason."""
        return ", and no other series shows it" if len(self.others.residuals) > 1 else ""

    @cached_property
    def level(self) -> Sums:
        return Sums.of(self.residuals.level)

    @cached_property
    def detached(self) -> Mask:
        """The readings that lie far from all the rest."""
        return (self.residuals.values < self.range.floor) | (self.residuals.values > self.range.ceiling)

    @cached_property
    def spacing(self) -> int:
        """The usual number of rows from one reading to the next."""
        return usual_spacing(self.residuals.rows)

    @cached_property
    def deployments(self) -> Integers:
        """The first reading of each deployment, and the number of readings."""
        rows = self.residuals.rows
        return np.array(sorted({0, *rows.searchsorted(self.panel.redeployments), len(rows)}))

    @cached_property
    def breaks(self) -> Integers:
        """The same, with the first reading after each long silence."""
        longest = max(
            SILENT_ROWS * self.spacing, SILENT_DAYS / self.panel.step if self.panel.dated else 4 * SILENT_ROWS
        )
        return np.array(sorted({*self.deployments, *np.flatnonzero(self.residuals.spacing > longest)}))

    def rows_of_jumps(self, first: int | None, stop: int | None) -> tuple[int | None, int | None]:
        """The rows of the jumps into and out of a stretch. There is none at either end of the record."""
        rows = self.residuals.rows
        onset, end = (int(rows[edge]) if edge is not None and 0 < edge < len(rows) else None for edge in (first, stop))
        return onset, end

    def is_alone(self, first: int | None, stop: int | None) -> bool:
        """Whether these jumps are this sensor's own: no other is to blame for them, and none saw an event."""
        onset, end = self.rows_of_jumps(first, stop)
        others = self.others
        return not (others.blame_another(self.column, onset, end) or others.saw_event(self.column, onset, end))

    def finding(self, first: int, stop: int, kind: Kind, size: float, reason: str, sure: bool = False) -> Finding:
        return Finding(self.column, *self.residuals.span(first, stop), kind, float(size), reason, bool(sure))
