"""Time of any kind as plain numbers: seconds from 1970 for dates and for elapsed time, else the record's own."""

import re
from dataclasses import dataclass
from datetime import timedelta
from numbers import Real
from typing import Any

import cftime
import numpy as np
import pandas as pd

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats

DAY = 86400.0
_EPOCH = "seconds since 1970-01-01"
_YEARS = {"360_day": 360.0, "noleap": 365.0, "all_leap": 366.0, "julian": 365.25}


def is_dates(values: Any) -> bool:
    """Whether an array or variable holds datetime64 or cftime dates."""
    if values.dtype.kind != "O":
        return values.dtype.kind == "M"
    flat = np.asarray(values).ravel()
    return flat.size > 0 and isinstance(flat[0], cftime.datetime)


@dataclass(frozen=True)
class Clock:
    dtype: np.dtype
    calendar: str | None = None  # of cftime dates

    @classmethod
    def of(cls, stamps: np.ndarray) -> "Clock":
        return cls(stamps.dtype, stamps.flat[0].calendar if stamps.dtype.kind == "O" else None)

    @property
    def dated(self) -> bool:
        return self.dtype.kind in "MO"

    @property
    def in_seconds(self) -> bool:
        return self.dtype.kind in "MOm"

    @property
    def day(self) -> float:
        """What to divide by for a panel's unit of time."""
        return DAY if self.dated else 1.0

    @property
    def year(self) -> float:
        """In days."""
        return _YEARS.get(self.calendar or "", 365.2422)

    def numbers(self, stamps: np.ndarray) -> Floats:
        """NaN where a stamp is missing."""
        if self.calendar:
            known, numbers = pd.notna(stamps), np.full(stamps.shape, np.nan)
            numbers[known] = cftime.date2num(stamps[known], _EPOCH, self.calendar)
            return numbers
        if self.in_seconds:
            return (stamps - np.zeros((), stamps.dtype)) / np.timedelta64(1, "s")
        return stamps.astype(float)

    def stamps(self, numbers: Floats) -> np.ndarray:
        """In the record's own type, or a finer one if that cannot hold them."""
        if not self.in_seconds:
            typed = numbers.astype(self.dtype)
            return typed if self.dtype.kind == "f" or (typed == numbers).all() else numbers
        # A float resolves a quarter of a microsecond at today's dates, so the last digit is noise.
        microseconds = 10 * np.round(numbers * 1e5).astype(np.int64)
        if self.calendar:
            return np.asarray(cftime.num2date(microseconds, f"micro{_EPOCH}", self.calendar))
        exact = microseconds.astype(f"{self.dtype.kind}8[us]")
        return typed if ((typed := exact.astype(self.dtype)) == exact).all() else exact

    def show(self, number: float) -> str:
        return str(self.stamps(np.round([number]))[0])[:19].replace("T", " ") if self.dated else f"{number:g}"

    def period(self, when: Any) -> tuple[float, float]:
        """The first and last instant that a user's time names. A bare date is a whole day, as in pandas."""
        try:
            if not self.dated:
                number = pd.Timedelta(when).total_seconds() if self.in_seconds else float(when)
                return number, number
            match = re.fullmatch(r"(\d{4})(?:-(\d\d?))?(?:-(\d\d?))?(?:[ T](.+))?", str(when).strip())
            if match is None:
                raise ValueError(when)
            year, month, day = (int(part or 1) for part in match.groups()[:3])
            first = self._midnight(year, month, day)
            if match[4]:
                instant = first + pd.Timestamp(f"1970-01-01 {match[4]}").timestamp()
                return instant, instant
            following = self._midnight(year, month + (1 if match[2] else 12), 1)
            return first, (first + DAY if match[3] else following) - 0.01
        except (TypeError, ValueError) as error:
            example = '"2020-06-14" or "2020-06-14 13:50"' if self.dated else "the record's own times"
            raise InputError(f"{when!r} is no time of this record. Write it like {example}.") from error

    def duration(self, length: Any, name: str) -> float:
        """A length of time that a user gave, in the clock's numbers."""
        try:
            number = self._seconds(length) if self.in_seconds else float(length)
        except (TypeError, ValueError, OverflowError) as error:
            form = 'a duration such as "30D", "6h" or "10min"' if self.in_seconds else "a number, as the times are"
            raise InputError(f"{name} is {length!r}. Give {form}.") from error
        if not number > 0:
            raise InputError(f"{name} is {length!r}. Give a positive length of time.")
        return number

    def months_in(self, step: float) -> int:
        """The number of calendar months that make a step, or 0 if it is no whole number."""
        months = step / (self.year * DAY / 12)
        return round(months) if self.dated and np.isclose(months, round(months), rtol=1e-9) else 0

    def on_calendar(self, numbers: Floats, like: Floats) -> Floats:
        """Move each time to where `like` stand in their months: so long after the start, the middle or the end."""
        shares = np.array([0, 0.5, 1])[:, None]
        month = self.year * DAY / 12
        nearest = np.floor(like / month).astype(int)
        nearest += (like >= self._in_month(nearest + 1, 0)).astype(int) - (like < self._in_month(nearest, 0))
        offsets = like - self._in_month(nearest, shares)
        usual = np.quantile(offsets, 0.5, axis=1, method="lower")
        best = np.abs(offsets - usual[:, None]).mean(axis=1).argmin()
        months = np.round((numbers - usual[best]) / month - shares[best]).astype(int)
        return self._in_month(months, shares[best]) + usual[best]

    def _in_month(self, months: np.ndarray, share: Any) -> Floats:
        start, end = (np.array([self._midnight(1970, month + i, 1) for month in months.tolist()]) for i in (1, 2))
        return start + share * (end - start)

    def _midnight(self, year: int, month: int, day: int) -> float:
        calendar = self.calendar or "proleptic_gregorian"
        date = cftime.datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, day, calendar=calendar)
        return float(cftime.date2num(date, _EPOCH, calendar))

    @staticmethod
    def _seconds(length: Any) -> float:
        if isinstance(length, timedelta | np.timedelta64):
            return pd.Timedelta(length).total_seconds()
        if isinstance(length, Real) or re.fullmatch(r"[-+\d. ]+|inf", str(length)):
            if 0 < float(length) < np.inf:
                raise ValueError("pandas would take a bare number for nanoseconds")
            return float(length)
        spelled = re.sub(r"(?<=[\d ])[dwHS]\b", lambda unit: unit[0].swapcase(), length)
        return pd.Timedelta(spelled).total_seconds()
