"""Which gaps are filled, and why the others are left.

A gap is filled whole or left whole, and one decision holds for each outage of an instrument.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import DAY, Clock
from ocean_gapfill.cf.fill_flags import OBSERVED, FillFlag
from ocean_gapfill.cf.settings import Period
from ocean_gapfill.core.panel import SPEED_OF, Floats, Integers, Mask
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.timeline import Timeline

LONG_DAYS = 90  # a season of the usual cycle would pass for data in every mean and trend
LONG_STEPS = 10  # in a monthly or yearly record, a few lost values are no long gap
SAME_OUTAGE = 0.5  # of the time that either of two gaps spans, which both must span
QUORUM = 0.2  # of an outage's series: any one of an anemometer's, but not a profiler's stray bin
DEFAULT_RULE = (
    f"Outages of over {LONG_DAYS} days were left empty where the estimates were little better than the usual cycle."
)


class Reason(StrEnum):
    """Why a value is left empty."""

    NEVER_OBSERVED = auto()
    LEAVE_PERIOD = auto()
    EDGE = auto()
    MAX_GAP = auto()
    POORLY_KNOWN = auto()
    NOT_ESTIMATED = auto()


@dataclass(frozen=True)
class Gaps:
    """The rows at which one series is due and has no value, grouped by the observations around them."""

    rows: Integers
    number: Integers  # of each row's gap
    sizes: Integers  # of each gap, in rows
    starts: Floats  # the time of the observation before each gap, or of the first row
    ends: Floats
    inside: Mask  # it has an observation on both sides

    @classmethod
    def of(cls, column: Column, wanting: Mask, timeline: Timeline) -> "Gaps":
        return cls.between(column.held, wanting & ~_calm(column, timeline), timeline.times)

    @classmethod
    def between(cls, observed: Mask, missing: Mask, times: Floats) -> "Gaps":
        rows, held = np.flatnonzero(missing), np.flatnonzero(observed)
        following = np.searchsorted(held, rows)  # the position, among the observations, of the one after each row
        is_first = np.diff(following, prepend=-1) > 0
        after, number = following[is_first], np.cumsum(is_first) - 1
        edges = np.concatenate([[0], held, [-1]])
        starts, ends = times[edges[after]], times[edges[after + 1]]
        return cls(rows, number, np.bincount(number), starts, ends, (after > 0) & (after < len(held)))

    @property
    def spans(self) -> Floats:
        return self.ends - self.starts

    def share(self, mask: Mask) -> Floats:
        """For each gap, the share of its rows that are marked."""
        return np.bincount(self.number[mask], minlength=len(self.sizes)) / self.sizes


class Candidate(NamedTuple):
    """One series' gaps, and what the estimator made of each of their rows."""

    column: Column
    gaps: Gaps
    estimated: Mask
    climatology: Mask  # the estimate is hardly better than the usual cycle


@dataclass(frozen=True)
class Policy:
    """The user's choices on one time axis."""

    clock: Clock
    max_gap: float | None  # in the clock's numbers
    extrapolate: bool
    leave: Sequence[Period]

    @classmethod
    def of(cls, clock: Clock, max_gap: Any, extrapolate: bool, leave: Sequence[Period]) -> "Policy":
        """With `max_gap` as the user gave it."""
        return cls(clock, None if max_gap is None else clock.duration(max_gap, "max_gap"), extrapolate, leave)

    def flags(self, instrument: Sequence[Candidate], times: Floats) -> Iterator[Integers]:
        """For each series of an instrument, the flag of each row of its gaps."""
        left = self._left_for_length(instrument)
        if len(instrument) > 1 and any(each.any() for each in left):
            left = _with_strays(instrument, left, len(times))
        for candidate, gap_left in zip(instrument, left, strict=True):
            column, gaps, _, climatology = candidate
            filled = (self._fillable(candidate) & ~gap_left)[gaps.number]
            filled &= ~self._in_leave_period(column.series.label, column.series.variable, times[gaps.rows])
            flags = np.where(climatology, FillFlag.CLIMATOLOGY, FillFlag.INTERPOLATED)
            flags[~gaps.inside[gaps.number]] = FillFlag.EXTRAPOLATED
            flags[~filled] = FillFlag.MISSING
            yield flags

    def string_flags(self, string: Sequence[Candidate], alone: Sequence[Integers], times: Floats) -> Iterator[Integers]:
        """The sensors of a string fail one by one, and keep the flags that they got `alone`.

        But where all are silent the outage is the string's, and the gaps that reach into it are decided together.
        """
        silent = ~np.any([candidate.column.held for candidate in string], axis=0)
        for (_, gaps, _, _), own, joint in zip(string, alone, self.flags(string, times), strict=True):
            in_silence = gaps.share(silent[gaps.rows]) > 0
            yield np.where(in_silence[gaps.number], joint, own)

    def reasons(self, label: str, variable: str, flags: np.ndarray, times: Floats) -> dict[Reason, Integers]:
        """The empty rows of one series of a result, from its flags, each under the first reason that holds."""
        observed = np.isin(flags, (*OBSERVED, FillFlag.MANUAL))
        gaps = Gaps.between(observed, flags == FillFlag.MISSING, times)
        causes = {
            Reason.NEVER_OBSERVED: np.full(len(gaps.rows), not observed.any()),
            Reason.LEAVE_PERIOD: self._in_leave_period(label, variable, times[gaps.rows]),
            Reason.EDGE: (~gaps.inside & (not self.extrapolate))[gaps.number],
            Reason.POORLY_KNOWN if self.max_gap is None else Reason.MAX_GAP: self._long(gaps)[gaps.number],
        }
        explained, rows = np.zeros(len(gaps.rows), bool), {}
        for reason, holds in causes.items():
            rows[reason] = gaps.rows[holds & ~explained]
            explained |= holds
        return rows | {Reason.NOT_ESTIMATED: gaps.rows[~explained]}

    def _fillable(self, candidate: Candidate) -> Mask:
        """Which gaps could be filled, whatever their length."""
        return (candidate.gaps.inside | self.extrapolate) & (candidate.gaps.share(candidate.estimated) == 1)

    def _long(self, gaps: Gaps) -> Mask:
        if self.max_gap is not None:
            rounding = 1e-4 * gaps.spans / (gaps.sizes + 1)  # stamps that are stored as floats wobble
            return gaps.spans > self.max_gap + rounding
        over_a_season = gaps.spans > LONG_DAYS * DAY + 1
        return over_a_season & (gaps.sizes + gaps.inside > LONG_STEPS) & self.clock.in_seconds

    def _left_for_length(self, instrument: Sequence[Candidate]) -> list[Mask]:
        """Each gap has a verdict of its own, and the gaps of one outage then agree on one."""
        gaps = [candidate.gaps for candidate in instrument]
        voting = [self._fillable(candidate) for candidate in instrument]
        long = [self._long(each) & votes for each, votes in zip(gaps, voting, strict=True)]
        if self.max_gap is not None:
            # No gap over the user's limit is ever filled, so the others can only join it.
            shares = _outage_shares(gaps, voting, long)
            return [own | (share >= QUORUM) for own, share in zip(long, shares, strict=True)]
        poor = [own & (each.gaps.share(each.climatology) > 0.5) for own, each in zip(long, instrument, strict=True)]
        # What is worth filling is not lost for its partners' sake. They come along, flagged as climatology.
        return [share > 1 - QUORUM for share in _outage_shares(gaps, voting, poor)]

    def _in_leave_period(self, label: str, variable: str, times: Floats) -> Mask:
        covered = np.zeros(len(times), bool)
        for period in self.leave:
            if period.applies_to(label, variable):
                covered |= period.covers(times, self.clock)
        return covered


def _outage_shares(gaps: Sequence[Gaps], voting: Sequence[Mask], marked: Sequence[Mask]) -> list[Floats]:
    """For each gap of each series, the share that is marked of the voting gaps in its outage, itself among them."""
    starts, ends = np.concatenate([each.starts for each in gaps]), np.concatenate([each.ends for each in gaps])
    shares = np.zeros(len(starts))
    if (is_marked := np.concatenate(marked)).any():
        spans = ends - starts
        asked = np.concatenate(voting) & (spans >= SAME_OUTAGE * spans[is_marked].min())
        starts, ends = starts[asked], ends[asked]
        partners, marked_partners = np.zeros((2, len(starts)))
        for other, votes, marks in zip(gaps, voting, marked, strict=True):
            if votes.any():
                # Two gaps that mostly overlap hold each other's middle.
                at = np.searchsorted(other.ends, (starts + ends) / 2).clip(max=len(votes) - 1)
                both = np.minimum(ends, other.ends[at]) - np.maximum(starts, other.starts[at])
                either = np.maximum(ends, other.ends[at]) - np.minimum(starts, other.starts[at])
                partner = votes[at] & (both > SAME_OUTAGE * either)
                partners += partner
                marked_partners += partner & marks[at]
        shares[asked] = marked_partners / partners.clip(1)
    return np.split(shares, np.cumsum([len(each.sizes) for each in gaps])[:-1])


def _with_strays(instrument: Sequence[Candidate], left: Sequence[Mask], rows: int) -> list[Mask]:
    """Also leave the gaps that run through a shorter one which is left while the whole instrument is silent.

    A profiler's top bin may be missing for years, and its estimates would pass there for the whole water column.
    """
    shortest = np.full(rows, np.inf)
    for (_, gaps, _, _), gap_left in zip(instrument, left, strict=True):
        shortest[gaps.rows] = np.minimum(shortest[gaps.rows], np.where(gap_left, gaps.spans, np.inf)[gaps.number])
    for candidate in instrument:
        shortest[candidate.column.held] = np.inf
    return [
        gap_left | (gaps.share(gaps.spans[gaps.number] > shortest[gaps.rows]) > 0)
        for (_, gaps, _, _), gap_left in zip(instrument, left, strict=True)
    ]


def _calm(column: Column, timeline: Timeline) -> Mask:
    """Without wind or current there is no direction to measure."""
    calm = np.zeros(len(column.states), bool)
    if speed := SPEED_OF.get(column.series.quantity):
        speeds = [
            other
            for other in timeline.columns
            if other.series.quantity is speed and other.series.place == column.series.place
        ]
        for each in speeds:
            calm |= each.good & (each.values == 0)
        for each in speeds:
            calm &= ~(each.good & (each.values > 0))
    return calm & ~column.sampled
