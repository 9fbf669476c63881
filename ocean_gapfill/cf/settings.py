"""What the user knows of a record that its files do not say."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Quantity


@dataclass(frozen=True)
class Settings:
    """What the user knows of the record.

    A name is a variable's (`T_20`) or one series' label (`T_20[depth=25]`). A time is a date, as text or as an
    object, or a number where the record's time is plain numbers.

    Attributes
    ----------
    bounds
        Lowest and highest possible value, by name, in the variable's units. `None` or infinity leaves a side open.
    sensor_error
        Standard deviation of one reading, by name, in the variable's units.
    quantities
        What a variable measures, by name, where the file does not say: `"wind_speed"`, `"rain"`, `"other"`.
    directions
        Variables that are angles in degrees, besides those recognised.
    steps
        The time step at which to fill, by name, in place of the one found: `"10min"`.
    reject_flags
        Quality flags to reject, by meaning (`"bad_data"`) or by code (`4`), in place of the usual ones.
    bad_periods
        `(start, end)` or `(start, end, name, ...)`: values in that time are rejected, and filled.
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
    """

    bounds: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    sensor_error: Mapping[str, float] = field(default_factory=dict)
    quantities: Mapping[str, str] = field(default_factory=dict)
    directions: Sequence[str] = ()
    steps: Mapping[str, Any] = field(default_factory=dict)
    reject_flags: Sequence[str | int] | None = None
    bad_periods: Sequence[Sequence[Any]] = ()
    redeployments: Sequence[Any] = ()
    predictors: Sequence[str] = ()
    ignore: Sequence[str] = ()
    latitude: float | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        for name, (is_valid, example) in _FORMS.items():
            if not is_valid(getattr(self, name)):
                raise InputError(f"The setting {name} cannot be {getattr(self, name)!r}. Write it like {example}.")

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> "Settings":
        """Settings from a parsed TOML table.

        >>> Settings.from_mapping({"bounds": {"rain": [0, 50]}}).bounds
        {'rain': [0, 50]}
        """
        known = [setting.name for setting in fields(cls)]
        if unknown := [name for name in mapping if name not in known]:
            raise InputError(f"There is no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
        return cls(**mapping)

    def given(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        defaults = vars(Settings())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def names(self) -> set[str]:
        """Every variable or series that the settings speak of."""
        tables = (self.bounds, self.sensor_error, self.quantities, self.directions, self.steps, self.predictors)
        return set().union(*tables, self.ignore, *(period[2:] for period in self.bad_periods))


def setting_for(table: Mapping[str, Any], label: str, variable: str, default: Any = None) -> Any:
    """What a table says of one series: its own entry comes before its variable's."""
    return table.get(label, table.get(variable, default))


def _is_list(value: Any, of: Any = object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, of) for item in value)


def _is_table(value: Any, is_valid: Any) -> bool:
    return isinstance(value, Mapping) and all(map(is_valid, value.values()))


def _is_range(pair: Any) -> bool:
    return _is_list(pair, Real | None) and len(pair) == 2 and (None in pair or pair[0] < pair[1])


def _is_period(period: Any) -> bool:
    return _is_list(period) and len(period) >= 2 and _is_list(period[2:], str)


_FORMS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "bounds": (lambda value: _is_table(value, _is_range), "bounds = {rain = [0, 50]}, the lower one first"),
    "sensor_error": (
        lambda value: _is_table(value, lambda error: isinstance(error, Real) and 0 <= float(error) < float("inf")),
        "sensor_error = {sst = 0.02}",
    ),
    "quantities": (
        lambda value: _is_table(value, lambda name: name in list(Quantity)),
        f'quantities = {{ff = "wind_speed"}}, choosing from: {", ".join(Quantity)}',
    ),
    "directions": (lambda value: _is_list(value, str), 'directions = ["heading"]'),
    "steps": (lambda value: isinstance(value, Mapping), 'steps = {WVHT = "30min"}'),
    "reject_flags": (lambda value: value is None or _is_list(value, str | int), 'reject_flags = ["bad_data", 9]'),
    "bad_periods": (
        lambda value: _is_list(value) and all(map(_is_period, value)),
        'bad_periods = [["2020-01-05", "2020-02-01", "sst"]]',
    ),
    "redeployments": (_is_list, 'redeployments = ["2020-06-14"]'),
    "predictors": (lambda value: _is_list(value, str), 'predictors = ["era5_wind"]'),
    "ignore": (lambda value: _is_list(value, str), 'ignore = ["battery"]'),
    "latitude": (
        lambda value: value is None or (isinstance(value, Real) and abs(float(value)) <= 90),
        "latitude = -42.6",
    ),
    "day_first": (lambda value: value is None or isinstance(value, bool), "day_first = true"),
}
