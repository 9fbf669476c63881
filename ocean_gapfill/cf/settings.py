"""What the user knows of a record that its files do not say."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import timedelta
from numbers import Integral, Real
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import Meta

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Mask, Quantity

if TYPE_CHECKING:
    from ocean_gapfill.cf.clock import Clock

Time = str | int | float  # a date as text, or a number where the record's time is plain numbers
_STAMP_ROUNDING = 1e-3  # seconds: 10:00 may be stored as 09:59:59.9999


class Period(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A stretch of time that the user has ruled on. Both ends belong to it, and a bare date is a whole day."""

    start: Time
    end: Time
    variables: tuple[str, ...] = ()  # variables' names or series' labels; none means all
    reason: str = ""

    def applies_to(self, label: str, variable: str) -> bool:
        return not self.variables or label in self.variables or variable in self.variables

    def covers(self, times: Floats, clock: "Clock") -> Mask:
        """Which of the times, given in the clock's numbers, lie in the period."""
        first, last = clock.period(self.start)[0], clock.period(self.end)[1]
        if first > last:
            raise InputError(
                f"The period from {self.start} to {self.end} ends before it starts. Put the earlier time first."
            )
        slack = _STAMP_ROUNDING if clock.in_seconds else 0.0
        return (times >= first - slack) & (times <= last + slack)


def _setting(checked_as: Any, example: str, **default: Any) -> Any:
    """A field, with the type that msgspec holds it to, and an example for the message when that fails."""
    return field(metadata={"type": checked_as, "example": example}, **default)


def _table(of: Any, example: str) -> Any:
    return _setting(dict[str, of], example, default_factory=dict)


def _list(of: Any, example: str) -> Any:
    return _setting(tuple[of, ...], example, default=())


def _optional(of: Any, example: str) -> Any:
    return _setting(of | None, example, default=None)


_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
_NotNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
_PERIODS = '[["2020-01-05", "2020-02-01", "sst"], {start = "2020-03-01", end = "2020-03-04", reason = "on deck"}]'


@dataclass(frozen=True)
class Settings:
    """What the user knows of the record. Each setting overrules what is read from the files or found in the values.

    A name is a variable's (`T_20`) or one series' label (`T_20[depth=25]`). A time is a date, as text or as an
    object, or a number where the record's time is plain numbers. A period is `(start, end)`, `(start, end, name, ...)`
    or a mapping with `start`, `end` and, if wanted, `variables` and `reason`. Without names it holds for all.

    Parameters
    ----------
    bounds
        Lowest and highest possible value, by name, in the variable's units. `None` or infinity leaves a side open.
    sensor_error
        Standard deviation of one reading, by name, in the variable's units.
    quantities
        What a variable measures, by name: `"wind_speed"`, `"rain"`, `"other"`. It is then a measurement, and neither
        a direction nor a running total, unless the quantity or another setting says so.
    directions
        Variables that are angles, besides those recognised.
    steps
        The time step at which to fill, by name, in place of the one found: `"10min"`.
    reject_flags
        Quality flags to reject, by meaning (`"bad_data"`) or by code (`4`), in place of the usual ones.
    bad_periods
        Periods whose values are rejected, and filled.
    redeployments
        Times at which instruments were exchanged, so that a level may jump.
    predictors
        Variables that inform the others, and are not filled.
    ignore
        Variables that are carried along: neither filled nor used.
    latitude
        Degrees north.
    day_first
        Whether 03/04/2020 in a text file is 3 April. `None` refuses a file that leaves it open.
    longitude
        Degrees east.
    good_periods
        Periods whose readings are trusted, whatever the screen thinks of them.
    leave_periods
        Periods whose gaps are left empty.
    units
        Units, by variable, in place of the file's. The values are not converted.
    missing_codes
        The numbers that stand for a missing value, by variable, in place of those found. `[]` says there are none.
    flags
        The quality flags that judge a variable, by variable, in place of those found. `[]` says there are none.
    flag_meanings
        What a flag's codes mean, by flag: `{"qc": {"0": "good", "1": "bad"}}`.
    running_totals
        Variables that add up, and never fall but at a reset, besides those recognised.
    depths
        Metres below the surface, by name. A height above it is negative.
    time_zone
        The zone of the times in the files, in place of the one that they state: `"+08:00"`, `"America/Halifax"`.

    Examples
    --------
    >>> settings = Settings(bounds={"rain": (0, 50)}, bad_periods=[("2020-01-05", "2020-02-01", "sst")])
    >>> settings.bad_periods[0].variables
    ('sst',)
    """

    bounds: Mapping[str, tuple[float | None, float | None]] = _table(
        tuple[float | None, float | None], "{rain = [0, 50]}, the lower one first"
    )
    sensor_error: Mapping[str, float] = _table(_NotNegative, "{sst = 0.02}")
    quantities: Mapping[str, str] = _table(Quantity, f'{{ff = "wind_speed"}}, choosing from: {", ".join(Quantity)}')
    directions: Sequence[str] = _list(str, '["heading"]')
    steps: Mapping[str, Any] = _table(Time, '{WVHT = "30min"}')
    reject_flags: Sequence[str | int] | None = _optional(tuple[str | int, ...], '["bad_data", 9]')
    bad_periods: Sequence[Any] = _list(Period, _PERIODS)  # each is a Period, once checked
    redeployments: Sequence[Any] = _list(Time, '["2020-06-14"]')
    predictors: Sequence[str] = _list(str, '["era5_wind"]')
    ignore: Sequence[str] = _list(str, '["battery"]')
    latitude: float | None = _optional(Annotated[float, Meta(ge=-90, le=90)], "-42.6")
    day_first: bool | None = _optional(bool, "true")
    longitude: float | None = _optional(Annotated[float, Meta(ge=-360, le=360)], "148.2")
    good_periods: Sequence[Any] = _list(Period, _PERIODS)
    leave_periods: Sequence[Any] = _list(Period, _PERIODS)
    units: Mapping[str, str] = _table(str, '{WSPD = "m/s"}')
    missing_codes: Mapping[str, Sequence[float]] = _table(tuple[_Finite, ...], "{WVHT = [99, -9]}")
    flags: Mapping[str, Sequence[str]] = _table(tuple[str, ...], '{sst = ["sst_qc"]}')
    flag_meanings: Mapping[str, Mapping[Any, str]] = _table(dict[str, str], '{sst_qc = {0 = "good", 1 = "bad"}}')
    running_totals: Sequence[str] = _list(str, '["rain_total"]')
    depths: Mapping[str, float] = _table(_Finite, "{T1 = 25}")
    time_zone: str | None = _optional(str, '"+08:00" or "America/Halifax"')

    def __post_init__(self) -> None:
        for setting in fields(self):
            given = getattr(self, setting.name)
            try:
                checked = _checked(setting.name, _plain(given), setting.metadata["type"])
            except msgspec.ValidationError as error:
                raise InputError(
                    f"The setting {setting.name} cannot be {_abridged(given)} ({error}). "
                    f"Write it like {setting.name} = {setting.metadata['example']}."
                ) from error
            object.__setattr__(self, setting.name, checked)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> "Settings":
        """Settings from a parsed TOML table.

        >>> Settings.from_mapping({"bounds": {"rain": [0, 50]}}).bounds
        {'rain': (0.0, 50.0)}
        """
        known = [setting.name for setting in fields(cls)]
        if unknown := [name for name in mapping if name not in known]:
            raise InputError(f"There is no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
        return cls(**mapping)

    def given(self) -> dict[str, Any]:
        """The settings that differ from the defaults, as plain values that `from_mapping` takes back."""
        defaults = asdict(Settings())
        return {name: _plain(value) for name, value in vars(self).items() if value != defaults[name]}

    def names(self) -> set[str]:
        """Every variable or series that the settings speak of."""
        periods = (*self.bad_periods, *self.good_periods, *self.leave_periods)
        return set().union(
            *(self.bounds, self.sensor_error, self.quantities, self.steps, self.units, self.missing_codes, self.depths),
            *(self.directions, self.running_totals, self.predictors, self.ignore),
            *(self.flags, *self.flags.values(), self.flag_meanings),
            *(period.variables for period in periods),
        )


def setting_for(table: Mapping[str, Any], label: str, variable: str, default: Any = None) -> Any:
    """What a table says of one series: its own entry comes before its variable's."""
    return table.get(label, table.get(variable, default))


def _checked(name: str, value: Any, kind: Any) -> Any:
    if name.endswith("_periods") and isinstance(value, list):
        value = [_as_table(period) for period in value]
    checked = msgspec.convert(value, kind)
    if name == "bounds":
        for variable, (lower, upper) in checked.items():
            if not (-np.inf if lower is None else lower) < (np.inf if upper is None else upper):
                raise msgspec.ValidationError(f"those of {variable} hold no value")
    return checked


def _as_table(period: Any) -> Any:
    match period:
        case [start, end, *names]:
            return {"start": start, "end": end, "variables": names}
    return period


def _plain(value: Any) -> Any:
    """A value in the types that TOML and JSON have. Dates and durations, of any library, become text."""
    match value:
        case Period():
            return _plain(msgspec.to_builtins(value))
        case Mapping():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple() | np.ndarray() | pd.Index():
            return [_plain(item) for item in value]
        case None:
            return None
        case bool() | np.bool_():
            return bool(value)
        case timedelta() | np.timedelta64():
            return str(pd.Timedelta(value))
        case Integral():
            return int(value)
        case Real():
            return float(value)
    return str(value)


def _abridged(value: Any, most: int = 120) -> str:
    shown = repr(value)
    return shown if len(shown) <= most else f"{shown[:most]}..."
