"""The panel: series on one regular time grid, which is all that the estimators see of a record."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Quantity(StrEnum):
    """The kinds of measurement that have physics of their own."""

    OTHER = auto()
    WIND_SPEED = auto()
    WIND_GUST = auto()
    WIND_DIRECTION = auto()
    WIND_EASTWARD = auto()
    WIND_NORTHWARD = auto()
    CURRENT_SPEED = auto()
    CURRENT_DIRECTION = auto()
    CURRENT_EASTWARD = auto()
    CURRENT_NORTHWARD = auto()
    AIR_TEMPERATURE = auto()
    DEW_POINT = auto()
    HUMIDITY = auto()
    AIR_PRESSURE = auto()
    WATER_TEMPERATURE = auto()
    SALINITY = auto()
    DENSITY = auto()
    SEA_LEVEL = auto()
    WAVE_HEIGHT = auto()
    WAVE_PERIOD = auto()
    RAIN = auto()
    SUNLIGHT = auto()


# A direction means nothing where its speed is zero.
SPEED_OF = {Quantity.WIND_DIRECTION: Quantity.WIND_SPEED, Quantity.CURRENT_DIRECTION: Quantity.CURRENT_SPEED}


@dataclass(frozen=True)
class Series:
    """What is known of one column, apart from its values."""

    label: str  # "T_20[depth=25]"
    variable: str = ""  # "T_20"
    place: str = ""  # "depth=25"; empty where the variable has one place only
    units: str = ""
    quantity: Quantity = Quantity.OTHER
    circular: bool = False  # a direction, in degrees
    lower: float = -np.inf  # physical bounds, in the series' units
    upper: float = np.inf
    sensor_error: float | None = None  # standard deviation of one reading
    predictor_only: bool = False  # it informs the others, and its own gaps are not wanted
    exogenous: bool = False  # a predictor from outside the record, such as a reanalysis
    depth: float | None = None  # metres below the surface, where it is known; a height above it is negative
    instrument: str = ""  # as the file names it, if it does
    running_total: bool = False  # it adds up, and falls only where it is reset
    station: str = ""  # the place without its level: "station=A" of "station=A,depth=25"


@dataclass(frozen=True)
class Panel:
    """Values as `(time, series)` float64, with NaN for missing.

    Where the record is `dated`, `start` and `step` are in days, from 1970-01-01 UTC; otherwise in its own numbers.
    """

    values: Floats
    series: tuple[Series, ...]
    start: float = 0.0
    step: float = 1.0
    dated: bool = False
    year: float = 365.2422  # days; a model calendar may have 360 or 365
    latitude: float | None = None
    redeployments: tuple[int, ...] = ()  # first rows of new deployments, where a level may jump
    vouched: tuple[tuple[str, float, float], ...] = ()  # a label, and the first and last time that the user trusts

    @classmethod
    def of(cls, values: Floats) -> "Panel":
        """A panel of bare numbers, with series named x0, x1 and so on."""
        values = np.asarray(values, float).reshape(len(values), -1)
        return cls(values, tuple(Series(f"x{i}", f"x{i}") for i in range(values.shape[1])))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(series.label for series in self.series)

    @property
    def times(self) -> Floats:
        return self.start + self.step * np.arange(len(self.values), dtype=float)

    def with_values(self, values: Floats) -> "Panel":
        return replace(self, values=values)

    def hiding(self, hidden: Mask) -> "Panel":
        return self.with_values(np.where(hidden, np.nan, self.values))


class Fill(NamedTuple):
    """Estimates for a panel's missing cells, each `(time, series)`. NaN at observations, and where there is none."""

    value: Floats
    standard_error: Floats
    lower: Floats  # a direction's band runs clockwise from lower to upper, and 0 to 360 is the whole circle
    upper: Floats
    climatology: Mask  # the estimate is hardly better than the usual cycle
    outlier: Mask  # an observation that is surely wrong
    samples: Floats | None = None  # (sample, time, series)
