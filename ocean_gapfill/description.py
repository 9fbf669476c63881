"""How each variable of a record is read, and what each decision rests on."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.clock import DAY, Clock
from ocean_gapfill.cf.conventions import KnownColumn, known_columns
from ocean_gapfill.cf.places import site_coordinate
from ocean_gapfill.cf.quality import (
    Flag,
    blanked_codes,
    deciding,
    flags_by_variable,
    read_flags,
    unapplied_flags,
    unapplied_sentences,
)
from ocean_gapfill.cf.roles import BY_THE_SETTINGS, attached_variables, is_position, text
from ocean_gapfill.cf.settings import Settings, setting_for
from ocean_gapfill.cf.settings_text import as_toml
from ocean_gapfill.cf.tally import dropped, reading_notes, time_zone
from ocean_gapfill.cf.vocabulary import Role
from ocean_gapfill.core.panel import Quantity
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.sampling.columns import Column

ASPECTS = ("role", "quantity", "units", "bounds", "flags", "missing_codes", "step", "time_zone", "depth")
_HEADING = """How this record is read. Change what is wrong, and pass the file to any command with --settings.
A line that starts with # shows what is found in the files each time. Remove the # to overrule it.
To carry a variable along unused, add ignore = ["name"].
To use it without filling it, add predictors = ["name"]."""


class Decision(NamedTuple):
    value: Any
    shown: str  # the value, for people
    basis: str


@dataclass(frozen=True)
class Description:
    """All that was decided in reading a record."""

    record: Record
    decisions: dict[str, dict[str, Decision]]  # by variable and aspect
    columns: dict[str, list[Column]] = field(repr=False)  # by variable
    notes: list[str]

    def table(self) -> pd.DataFrame:
        rows = []
        for name, decisions in self.decisions.items():
            values = [decisions[aspect].value if aspect in decisions else None for aspect in ASPECTS]
            reasons = [f"{aspect}: {each.basis}" for aspect, each in decisions.items() if each.basis]
            rows.append((name, *values, "; ".join(reasons)))
        table = pd.DataFrame(rows, columns=["variable", *ASPECTS, "reason"])
        table.attrs["notes"] = self.notes
        return table

    def settings_text(self) -> str:
        """A settings file that, as it stands, reads the record just as it was read here."""
        draft = _Draft(self.record.settings.given())
        for axis in ("latitude", "longitude"):
            if (degrees := site_coordinate(self.record.dataset, axis)) is not None:
                draft.put(axis, round(degrees, 5), "from the file")
        zones = {each["time_zone"].value for each in self.decisions.values() if "time_zone" in each}
        if zones:
            draft.put("time_zone", "UTC", f"an example. The times are now taken as: {min(zones)}", active=False)
        flags = read_flags(self.record.dataset, self.record.settings)
        for name, decisions in self.decisions.items():
            role = decisions["role"]
            if name in self.columns:
                _draft_measurement(draft, name, decisions, self.columns[name])
            elif name in flags:
                meanings = dict(flags[name].meanings) or {0: "good", 1: "bad"}
                basis = flags[name].basis if flags[name].meanings else "an example, for its meanings are unknown"
                draft.put(("flag_meanings", name), meanings, basis, active=False)
            elif name in self.record.roles and self.record.dataset.variables[name].dtype.kind in "fiu":
                remark = f"would make it a measurement; now {role.shown}, {role.basis}"
                draft.put(("quantities", name), "other", remark, active=False)
        return as_toml(Settings.from_mapping(draft.values), _HEADING, draft.comments, draft.inactive)


def describe(ds: xr.Dataset | xr.DataArray | pd.DataFrame, settings: Settings | None = None) -> pd.DataFrame:
    """How each variable of a record is read, and why. Look here when a fill surprises you.

    Parameters
    ----------
    ds
        The record, as you would give it to `fill_gaps`.
    settings
        What you know of the record. Every decision can be overruled there.

    Returns
    -------
    pandas.DataFrame
        One row for each variable, with its `role`, `quantity`, `units`, `bounds`, the `flags` that judge it, its
        `missing_codes`, time `step`, `time_zone` and `depth` in metres. `reason` says what each of these rests on.
        Remarks on the record as a whole are in `attrs["notes"]`.

    Examples
    --------
    >>> hours = pd.date_range("2024-05-01", periods=48, freq="h")
    >>> frame = pd.DataFrame({"Rel Hum": np.linspace(60, 90, 48), "record": range(48)}, hours)
    >>> describe(frame)[["variable", "role", "quantity"]].fillna("")
      variable         role  quantity
    0  Rel Hum  measurement  humidity
    1   record      counter...
    """
    return description_of(ds, settings).table()


def description_of(ds: xr.Dataset | xr.DataArray | pd.DataFrame, settings: Settings | None = None) -> Description:
    record = read_record(ds, settings)
    dataset, settings = record.dataset, record.settings
    columns: dict[str, list[Column]] = {}
    for column in (column for timeline in record.timelines for column in timeline.columns):
        columns.setdefault(column.series.variable, []).append(column)
    linked, flags = flags_by_variable(dataset, columns, settings), read_flags(dataset, settings)
    ours = attached_variables(dataset.variables)
    axes = time_axes(dataset)

    decisions: dict[str, dict[str, Decision]] = {}
    along_time = [
        name for name in dataset.coords if name not in axes.values() and axes.keys() & set(dataset[name].dims)
    ]
    known = known_columns(dataset)
    for name in (str(name) for name in (*dataset.data_vars, *along_time) if name not in ours):
        decisions[name] = {"role": _role(record, name, axes)}
        if name in columns:
            decisions[name] |= _of_measurement(record, name, columns[name], linked[name], axes, known.get(name))
        elif name in flags and name in record.roles:
            decisions[name]["flags"] = _of_flag(flags[name], linked, settings)
    notes = [*reading_notes(dataset), *unapplied_sentences(unapplied_flags(dataset, linked, settings))]
    lost: dict[str, list[str]] = {}
    for name in columns:
        for why, count in dropped(dataset.variables[name].attrs).items():
            lost.setdefault(why, []).append(f"{count:,} of {name}")
    notes += [f"Values dropped {why}: {', '.join(counts)}." for why, counts in lost.items()]
    return Description(record, decisions, columns, notes)


def _role(record: Record, name: str, axes: dict[str, str]) -> Decision:
    if name in axes.values():
        role, basis = Role.TIME.value, "it dates the rows"
    elif name in record.roles:
        role, basis = record.roles[name].role.value, record.roles[name].basis
    else:
        role = "position" if is_position(name, record.dataset.variables[name]) else "other"
        basis = "it is a coordinate" if name in record.dataset.coords else "it does not run along one axis of time"
    return Decision(role, role, basis)


def _of_measurement(
    record: Record, name: str, columns: list[Column], flags: list[Flag], axes: dict[str, str], known: KnownColumn | None
) -> dict[str, Decision]:
    """The series of one variable share their meaning, unless the settings single one out. The first speaks for all."""
    variable, settings, first = record.dataset.variables[name], record.settings, columns[0]
    series, units = first.series, text(variable, "units")
    quantity = str(series.quantity)
    if series.quantity is Quantity.OTHER:
        quantity = "direction" if series.circular else "running_total" if series.running_total else "other"
    turn = f", with {first.full_circle:.4g} to the circle" if series.circular and first.full_circle != 360 else ""
    decisions = {
        "quantity": Decision(quantity, quantity.replace("_", " ") + turn, first.quantity_basis),
        "units": Decision(units, units or "none", _units_basis(record, name, known)),
        "bounds": Decision((series.lower, series.upper), _show_bounds(series.lower, series.upper), first.bounds_basis),
        "flags": _of_flags(flags, settings, name),
        "missing_codes": _of_codes(record, name, known),
    }
    if steps := _steps(record, name):
        is_set = setting_for(settings.steps, series.label, name) is not None
        shown = ", ".join(steps)
        decisions["step"] = Decision(shown, shown, BY_THE_SETTINGS if is_set else "from the times of its values")
    time = record.dataset.variables[axes[record.roles[name].dim]]
    if Clock.of(time.values).dated:
        zone = time_zone(time)
        decisions["time_zone"] = Decision(zone, zone, "")
    if depths := sorted({column.series.depth for column in columns if column.series.depth is not None}):
        shown = f"{depths[0]:g} m" if len(depths) == 1 else f"{len(depths)} from {depths[0]:g} to {depths[-1]:g} m"
        is_set = setting_for(settings.depths, series.label, name) is not None
        basis = BY_THE_SETTINGS if is_set else "from its coordinates, attributes or name"
        decisions["depth"] = Decision(depths[0] if len(depths) == 1 else tuple(depths), shown, basis)
    return decisions


def _units_basis(record: Record, name: str, known: KnownColumn | None) -> str:
    if name in record.settings.units:
        return BY_THE_SETTINGS
    if not (units := text(record.dataset.variables[name], "units")):
        return "the file gives none"
    return f"by {known.provider}'s table" if known and known.is_signed and known.column.units == units else "as given"


def _show_bounds(lower: float, upper: float) -> str:
    if np.isfinite(lower):
        return f"{lower:g} to {upper:g}" if np.isfinite(upper) else f"{lower:g} or more"
    return f"{upper:g} or less" if np.isfinite(upper) else "none"


def _of_flags(flags: list[Flag], settings: Settings, name: str) -> Decision:
    names = tuple(flag.name for flag in flags)
    rulings = [f"{flag.name} {_ruling(flag, settings)}" for flag in deciding(flags) if flag.judges]
    basis = "; ".join([BY_THE_SETTINGS] * (name in settings.flags) + rulings)
    return Decision(names, ", ".join(names) or "none", basis)


def _of_flag(flag: Flag, linked: dict[str, list[Flag]], settings: Settings) -> Decision:
    judged = [name for name, flags in linked.items() if flag.name in (each.name for each in flags)]
    return Decision(None, f"judges {', '.join(judged) or 'no measurement'}", f"it {_ruling(flag, settings)}")


def _ruling(flag: Flag, settings: Settings) -> str:
    codes = flag.rejecting(settings)
    if not codes and not flag.meanings:
        return "is not applied, for its meanings are unknown"
    rejected = dict.fromkeys(str(flag.meanings.get(code, code)) for code in codes)
    return f"rejects {', '.join(rejected) or 'nothing'}, {flag.basis}"


def _of_codes(record: Record, name: str, known: KnownColumn | None) -> Decision:
    settings = record.settings
    blanked = blanked_codes(record.dataset, name, settings)
    documented = known.documented_codes if known else ()
    if name in settings.missing_codes:
        codes, reasons = list(settings.missing_codes[name]), [BY_THE_SETTINGS]
    else:
        codes, reasons = [*documented, *blanked], []
        reasons += [f"by {known.provider}'s table"] if known and documented else []
        reasons += [f"far from its other values, and kept in {name}_original"] if blanked else []
    shown = ", ".join(f"{code:.10g}" for code in codes) or "none"
    return Decision(tuple(map(float, codes)), shown, "; ".join(reasons))


def _steps(record: Record, name: str) -> list[str]:
    found = (
        _show_step(step, timeline.clock)
        for timeline in record.timelines
        for schedule, columns in timeline.schedules
        if any(column.series.variable == name for column in columns)
        for step in schedule.eras.steps
    )
    return list(dict.fromkeys(found))


def _show_step(step: float, clock: Clock) -> str:
    """As the setting `steps` takes it, but for calendar months."""
    if not clock.in_seconds:
        return f"{step:g}"
    if months := clock.months_in(step):
        return count_of(months, "month") if months % 12 else count_of(months // 12, "year")
    unit, seconds = next((each for each in (("D", DAY), ("h", 3600), ("min", 60)) if step % each[1] == 0), ("s", 1))
    return f"{step / seconds:g}{unit}"


@dataclass
class _Draft:
    """Settings in the making. What the user has set already stays as it is."""

    values: dict[str, Any]
    comments: dict[Hashable, str] = field(default_factory=dict)
    inactive: set[Hashable] = field(default_factory=set)

    def put(self, key: str | tuple[str, str], value: Any, comment: str, active: bool = True) -> None:
        table, name = (self.values, key) if isinstance(key, str) else (self.values.setdefault(key[0], {}), key[1])
        if name not in table:
            table[name], self.comments[key] = value, comment
            if not active:
                self.inactive.add(key)

    def append(self, setting: str, name: str, comment: str) -> None:
        if name not in (names := self.values.setdefault(setting, [])):
            self.comments[setting, len(names)] = comment
            names.append(name)


def _draft_measurement(draft: _Draft, name: str, decisions: dict[str, Decision], columns: list[Column]) -> None:
    """Physics is written as settings in force. What the next file of the site may state otherwise is only shown."""
    # A series that the user has singled out must not speak for its variable.
    singled_out = {key for value in draft.values.values() if isinstance(value, dict | list) for key in _names(value)}
    column = next((each for each in columns if each.series.label not in singled_out - {name}), columns[0])
    series = column.series
    draft.put(("quantities", name), str(series.quantity), column.quantity_basis)
    if series.circular:
        draft.append("directions", name, column.quantity_basis)
    else:
        draft.put(("bounds", name), [series.lower, series.upper], column.bounds_basis)
    if series.running_total:
        draft.append("running_totals", name, column.quantity_basis)
    codes = decisions["missing_codes"]
    draft.put(("missing_codes", name), list(codes.value), codes.basis, active=bool(codes.value))
    draft.put(("units", name), series.units, decisions["units"].basis, active=False)
    draft.put(("flags", name), list(decisions["flags"].value), decisions["flags"].basis, active=False)
    if "step" in decisions:
        draft.put(("steps", name), decisions["step"].value.split(", ")[0], decisions["step"].basis, active=False)
    if series.depth is not None and len(columns) == 1:
        draft.put(("depths", name), series.depth, decisions["depth"].basis, active=False)
    if series.sensor_error is not None:
        draft.put(("sensor_error", name), series.sensor_error, "from its attributes", active=False)


def _names(entries: dict | list) -> Iterator[str]:
    return (entry for entry in entries if isinstance(entry, str))
