"""Which known values to hide, so that a fill can be scored against them.

Every pattern takes the `(time, series)` mask of observations and returns a mask of cells to hide. It sees no values,
and keeps each series' first and last observation. It hides up to `share` of a series, and more only to make room for
a long outage. Columns in none of the `instruments` are never hidden. Cells that were `tested` in an earlier round are
avoided, so that a few rounds of long outages meet different seasons.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Integers, Mask
from ocean_gapfill.core.runs import neighbours, runs

Instruments = Sequence[Sequence[int]]

LARGEST_SHARE = 0.35  # of a series; with more hidden, the fit would say little of the fit to the whole record
SPARE_ROOM = 1.3  # times the long outages' rows, so that short gaps still find room beside them
MOST_OUTAGES = 500  # copied for one series in one round; more would add time and little precision
MOST_OF_ONE_LENGTH = 200
CANDIDATE_PLACES = 12  # drawn for each outage, which takes the best; a long one, which fits in fewer, gets more
RETESTED = 0.3  # the worth of hiding a value again, against that of a new one
UNFLANKED = 0.1  # the worth of a place beside a real gap, where the hidden one would be longer than was asked


class Outage(NamedTuple):
    """Each column's missing rows, from `starts` to `stops`, counted from the outage's first row."""

    columns: Integers
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, columns: Sequence[int], length: int) -> "Outage":
        return cls(np.array(columns), np.zeros(len(columns), np.intp), np.full(len(columns), length))

    @property
    def length(self) -> int:
        return int(self.stops.max())

    def cut_to(self, longest: int) -> "Outage":
        """The same outage, shrunk to `longest` rows if it has more."""
        if self.length <= longest:
            return self
        stops = np.ceil(self.stops * longest / self.length).astype(np.intp)
        return Outage(self.columns, self.starts * longest // self.length, stops)


def at_random(observed: Mask, instruments: Instruments, share: float, rng: np.random.Generator) -> Mask:
    """Single rows of each instrument, independently."""
    hidden = np.zeros_like(observed)
    for columns in instruments:
        hidden[:, columns] = (rng.random(len(observed)) < share)[:, None]
    return hidden & observed & interior(observed)


def in_runs(
    observed: Mask,
    instruments: Instruments,
    share: float,
    rng: np.random.Generator,
    lengths: Sequence[int],
    tested: Mask | None = None,
) -> Mask:
    """Runs of the given lengths, with one instrument failing while the others go on."""
    most = LARGEST_SHARE * observed.sum(axis=0)
    fitting = np.array(lengths)[:, None] * (np.array(lengths)[:, None] <= most)
    placer = _Placer(observed, share, fitting.sum(axis=0), rng, tested)
    for columns in instruments:
        placer.place_runs(columns, lengths)
    return placer.hidden


def in_blackouts(
    observed: Mask,
    instruments: Instruments,
    share: float,
    rng: np.random.Generator,
    lengths: Sequence[int],
    tested: Mask | None = None,
) -> Mask:
    """Runs of the given lengths, in all instruments at once."""
    everything = [column for columns in instruments for column in columns]
    return in_runs(observed, [everything], share, rng, lengths, tested)


def like_own_gaps(
    observed: Mask,
    instruments: Instruments,
    share: float,
    rng: np.random.Generator,
    gaps: Mask | None = None,
    scored: Mask | None = None,
    tested: Mask | None = None,
) -> Mask:
    """Copies of the record's own outages, moved to other times: the same lengths, and the same series out together.

    Only the missing cells among `gaps` are copied, if that is given. A series that is to be `scored` and has no gap to
    copy goes out with its instrument; if that has none either, it gets runs of doubling lengths.
    """
    real = _RealOutages(observed, instruments, gaps, scored)
    placer = _Placer(observed, share, real.longest, rng, tested)
    copies = []
    for column in np.flatnonzero(real.longest).tolist():
        room = placer.allowance[column]
        longest = max(int(room / SPARE_ROOM), 1)
        copies += [outage.cut_to(longest) for outage in real.sample(column, room, longest, rng)]
    # The longest go first: among many short gaps they would find no place, and the test would be too easy.
    for outage in sorted(copies, key=lambda outage: (-outage.length, rng.random())):
        placer.place(outage, placer.allowance)

    longest_run = np.inf if gaps is None or not real.longest.any() else real.longest.max()
    for columns in instruments:
        if real.scored[list(columns)].any() and not placer.hidden[:, columns].any():
            lengths = doubling_lengths(placer.room_of(columns))
            placer.place_runs(columns, [length for length in lengths if length <= longest_run])
    return placer.hidden


def doubling_lengths(room: float) -> list[int]:
    """1, 2, 4 and so on, as far as one run of each takes no more than half of `room` cells.

    >>> doubling_lengths(100)
    [1, 2, 4, 8, 16]
    """
    return [2**power for power in range(int(np.log2(max(room / 4, 1))) + 1)]


def hidden_gaps(observed: Mask, hidden: Mask) -> tuple[Integers, Integers]:
    """For each gap made in one series, its length and the number of values hidden in it.

    The length runs from the first hidden value to the last. A real gap alongside is not counted, or three values
    hidden at the edge of a year's outage would pass for a test of a year.
    """
    rows = np.flatnonzero(hidden)
    kept_before = np.cumsum(observed & ~hidden)[rows]
    _, first, count = np.unique(kept_before, return_index=True, return_counts=True)
    return rows[first + count - 1] - rows[first] + 1, count


def interior(observed: Mask) -> Mask:
    """Cells with an observation somewhere before them and somewhere after."""
    seen = np.cumsum(observed, axis=0)
    return (seen - observed > 0) & (seen < seen[-1])


class _Placer:
    """Puts outages where they hide the most, apart from each other, until each series' allowance is used up."""

    def __init__(
        self, observed: Mask, share: float, long_rows: Integers, rng: np.random.Generator, tested: Mask | None
    ) -> None:
        self.observed, self.rng = observed, rng
        self.hideable = observed & interior(observed)
        self.hidden = np.zeros_like(observed)
        counts = observed.sum(axis=0)
        for_long_outages = np.minimum(SPARE_ROOM * long_rows, LARGEST_SHARE * counts)
        self.allowance = np.maximum(share * counts, for_long_outages).astype(np.intp)
        self.used = np.zeros_like(self.allowance)
        worth = self.hideable if tested is None else self.hideable * np.where(tested, RETESTED, 1)
        self.hideable_before = np.vstack([self.used, np.cumsum(self.hideable, axis=0)])
        self.worth_before = np.vstack([self.used, np.cumsum(worth, axis=0)])

    def room_of(self, columns: Sequence[int]) -> int:
        return int(self.allowance[list(columns)].max())

    def place_runs(self, columns: Sequence[int], lengths: Sequence[int]) -> None:
        """The longest go first, while there is space.

        Errors within a gap are alike, so long gaps need more cells: each length's part goes with its square root.
        """
        room, lengths = self.room_of(columns), sorted(lengths)
        parts_of_the_rest = np.sqrt(lengths) / np.cumsum(np.sqrt(lengths))
        for length, part in zip(lengths[::-1], parts_of_the_rest[::-1], strict=True):
            count = min(max(round(part * room / length), 1), MOST_OF_ONE_LENGTH)
            # Series by series too, or the long gaps would use up all of one that has few observations.
            limit = np.minimum(self.used + part * (self.allowance - self.used) + length, self.allowance)
            outage = Outage.of(columns, length)
            room -= length * sum(self.place(outage, limit) for _ in range(count))

    def place(self, outage: Outage, limit: np.ndarray) -> bool:
        """Whether a place was found that hides no series beyond its `limit` of cells."""
        columns, spare_rows = outage.columns, len(self.observed) - outage.length
        if spare_rows < 2:
            return False
        rows = self.rng.integers(1, spare_rows, (CANDIDATE_PLACES + int(np.sqrt(outage.length)), 1))
        starts, stops = rows + outage.starts, rows + outage.stops
        cells = self.hideable_before[stops, columns] - self.hideable_before[starts, columns]
        worth = self.worth_before[stops, columns] - self.worth_before[starts, columns]
        flanked = self.observed[starts - 1, columns] & self.observed[stops, columns]
        allowed = (self.used[columns] + cells <= limit[columns]).all(axis=1)
        merit = (worth * (UNFLANKED + flanked)).sum(axis=1) * allowed
        for best in np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]:
            if not self.hidden[starts[best].min() - 1 : stops[best].max() + 1, columns].any():
                for column, start, stop in zip(columns, starts[best], stops[best], strict=True):
                    self.hidden[start:stop, column] = self.hideable[start:stop, column]
                self.used[columns] += cells[best]
                return True
        return False


class _RealOutages:
    """The gaps that a record has between its observations."""

    def __init__(self, observed: Mask, instruments: Instruments, gaps: Mask | None, scored: Mask | None) -> None:
        self.instrument_of = np.full(observed.shape[1], -1)
        for index, columns in enumerate(instruments):
            self.instrument_of[list(columns)] = index
        self.missing = ~observed & (self.instrument_of >= 0)
        self.gaps = self.missing & interior(observed) & (True if gaps is None else gaps)
        self.scored = np.ones(observed.shape[1], bool) if scored is None else scored
        self.before, self.after = neighbours(~self.gaps)
        self.longest = (self.after - self.before - 1).max(axis=0).clip(0)  # of each series' gaps, in rows

    def sample(self, column: int, room: int, longest: int, rng: np.random.Generator) -> Iterator[Outage]:
        """The outages around enough of a series' gaps to fill `room` cells, each about equally often."""
        starts, stops = runs(self.gaps[:, column])
        typical = np.minimum(stops - starts, longest).mean()
        chosen = np.resize(rng.permutation(len(starts)), min(int(np.ceil(room / typical)), MOST_OUTAGES))
        start, stop = starts[chosen, None], stops[chosen, None]
        middle = (starts[chosen] + stops[chosen]) // 2

        # The series whose gap mostly overlaps this one share the outage, each with its own start and stop.
        starts, stops = self.before[middle] + 1, self.after[middle]
        common = np.minimum(stops, stop) - np.maximum(starts, start)
        either = np.maximum(stops, stop) - np.minimum(starts, start)
        sharing = self.gaps[middle] & (2 * common > either)
        # A part of the instrument that was out for longer must not give the copy away.
        ungapped = self.scored & (self.longest == 0)
        was_out = self.missing[middle] & (~self.gaps[middle] | (common == stop - start))
        along = (self.instrument_of == self.instrument_of[column]) & (was_out | ungapped) & ~sharing
        starts, stops = np.where(along, start, starts), np.where(along, stop, stops)

        # Each series that shares an outage draws it too, so only one of them keeps it: each in its turn.
        turn = np.where(sharing, starts, 0).max(axis=1) % sharing.sum(axis=1)  # the same whichever series asks
        for kept in np.flatnonzero(sharing[:, :column].sum(axis=1) == turn):
            columns = np.flatnonzero(sharing[kept] | along[kept])
            first = starts[kept, columns].min()
            yield Outage(columns, starts[kept, columns] - first, stops[kept, columns] - first)
