"""What a variable measures, and its physical bounds: from its names and units, its values, and the user's word."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf import evidence
from ocean_gapfill.cf.providers import UNCERTAINTY_ATTRIBUTES
from ocean_gapfill.cf.roles import BY_THE_SETTINGS, standard_name, text
from ocean_gapfill.cf.settings import Settings, setting_for
from ocean_gapfill.cf.units import conversion, convert, family, is_understood, same_units
from ocean_gapfill.cf.vocabulary import ANGLE, ANY, KIND_OF_UNITS, KINDS, SHARE, STATISTICS, UNKNOWN, Kind, says
from ocean_gapfill.core.panel import Floats, Quantity, Series

# A series that has risen this often, and never fallen, is a running total. Fewer rises do if its name says so.
_RISES_OF_A_TOTAL, _RISES_OF_A_NAMED_TOTAL = 20, 3
# Observations that pass a bound by more than this share of their spread show that it is not theirs at all.
_MOST_OVERSHOOT = 0.1


class Meaning(NamedTuple):
    """A series' physics, and what each part of it rests on, as a phrase for the user."""

    series: Series
    full_circle: float  # in the series' own units, should it be a direction
    quantity_basis: str
    bounds_basis: str


def read_meaning(name: str, variable: xr.Variable, columns: list[Floats]) -> Meaning:
    """What the file and the values say of a variable. `columns` holds each series' good values, in order of time."""
    units, observed = text(variable, "units"), np.concatenate([[], *columns])
    columns = [column.astype(float) for column in columns] or [observed]
    kind, basis = _recognise(name, variable)
    if _contradicts(observed, *_readable(kind, *_bounds(kind, units, observed), observed)):
        kind, basis = UNKNOWN, "its values contradict its name"

    may_be_angle = _known_family(units) in ("", *ANGLE) and (kind is UNKNOWN or kind.families == ANGLE)
    wraps_at = evidence.full_circle(columns) if may_be_angle else None
    full_circle = _stated_circle(name, units) or wraps_at or 360.0
    series = Series(name, name, units=units, sensor_error=_sensor_error(variable))
    series = replace(series, instrument=text(variable, "instrument"))
    if kind.families == ANGLE:
        return Meaning(replace(series, quantity=kind.quantity, circular=True), full_circle, basis, "")
    spans_circle = family(units) == "degree" and observed.size > 0 and 340 < np.ptp(observed) <= 360
    if kind is UNKNOWN and (wraps_at or spans_circle):
        return Meaning(replace(series, circular=True), full_circle, "its values wrap round at north", "")

    if _is_running_total(name, variable, kind, columns):
        # Its rises are rain, but it has none of the physics of a rate.
        kind, basis = UNKNOWN._replace(bounds=(0, np.inf)), "its values never fall, but at a reset"
        series = replace(series, running_total=True)
    lower, upper, bounds_basis = _bounds_in_use(kind, variable, observed)
    return Meaning(replace(series, quantity=kind.quantity, lower=lower, upper=upper), full_circle, basis, bounds_basis)


def with_settings(meaning: Meaning, settings: Settings, observed: Floats) -> Meaning:
    """The user's word overrules the file's. `observed` are the variable's good values."""
    series, full_circle, quantity_basis, bounds_basis = meaning
    names = (series.label, series.variable)
    if quantity := setting_for(settings.quantities, *names):
        kind = UNKNOWN if quantity == Quantity.OTHER else next(kind for kind in KINDS if kind.quantity == quantity)
        lower, upper = _bounds(kind, series.units, observed)
        series = replace(series, quantity=kind.quantity, circular=kind.families == ANGLE, running_total=False)
        series = replace(series, lower=lower, upper=upper)
        quantity_basis = bounds_basis = BY_THE_SETTINGS
    if set(names) & set(settings.directions):
        series, quantity_basis = replace(series, circular=True, lower=-np.inf, upper=np.inf), BY_THE_SETTINGS
    if set(names) & set(settings.running_totals):
        quantity = Quantity.OTHER if series.quantity is Quantity.RAIN else series.quantity
        series, quantity_basis = replace(series, quantity=quantity, running_total=True), BY_THE_SETTINGS
    if bounds := setting_for(settings.bounds, *names):
        lower, upper = (-np.inf if bounds[0] is None else bounds[0]), (np.inf if bounds[1] is None else bounds[1])
        series, bounds_basis = replace(series, lower=lower, upper=upper), BY_THE_SETTINGS
    series = replace(
        series,
        sensor_error=setting_for(settings.sensor_error, *names, series.sensor_error),
        depth=setting_for(settings.depths, *names, series.depth),
        predictor_only=bool(set(names) & set(settings.predictors)),
    )
    return Meaning(series, full_circle, quantity_basis, bounds_basis)


def has_fitting_name(variable: xr.Variable) -> bool:
    """False where the units show the standard name to be a slip, such as a height in degrees Celsius."""
    units = family(text(variable, "units"))
    kinds = [kind for kind in KINDS if says(kind.phrases, text(variable, "standard_name"))]
    return units in ("", "other") or not kinds or any(_admits(kind, units) for kind in kinds)


def valid_range(variable: xr.Variable) -> tuple[float, float]:
    """CF's `valid_range`, `valid_min` and `valid_max`. What makes no sense as a range sets no limit."""
    both = numbers_in(variable.attrs.get("valid_range", ""))
    lower, upper = both if len(both) == 2 else ANY
    lower = next(iter(numbers_in(variable.attrs.get("valid_min", ""))), lower)
    upper = next(iter(numbers_in(variable.attrs.get("valid_max", ""))), upper)
    return (lower, upper) if lower < upper else ANY


def numbers_in(attribute: object) -> list[float]:
    """An attribute's numbers, even if they were written as text.

    >>> numbers_in("0b, 1b, -9b"), numbers_in(np.float32(2.5))
    ([0.0, 1.0, -9.0], [2.5])
    """
    if (array := np.ravel(np.asarray(attribute))).dtype.kind in "fiu":
        return array[~np.isnan(array)].astype(float).tolist()
    return [float(number) for number in re.findall(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", str(attribute))]


def _recognise(name: str, variable: xr.Variable) -> tuple[Kind, str]:
    """The first of the variable's names that says a quantity which its units admit."""
    units, standard = _known_family(text(variable, "units")), standard_name(name, variable)
    names = {
        "standard name": standard,
        "name": name,
        "long name": text(variable, "long_name"),
        "parameter name": text(variable, "sdn_parameter_name"),
    }
    for source, each in {"standard name": standard, "name": name, "method": text(variable, "cell_methods")}.items():
        for kind in STATISTICS:
            if says(kind.phrases, each):
                return kind, f"a statistic, by its {source}"
    for source, each in names.items():
        for kind in (*STATISTICS, *KINDS):
            if _admits(kind, units) and says(kind.phrases, each):
                return kind, f"by its {source}"
    if units in KIND_OF_UNITS:
        return KIND_OF_UNITS[units], "by its units"
    return UNKNOWN, "its names and units say nothing that we know"


def _known_family(units: str) -> str:
    return family(units) if is_understood(units) else ""


def _admits(kind: Kind, units: str) -> bool:
    return not units or not kind.families or units in kind.families


def _stated_circle(name: str, units: str) -> float | None:
    """By the units, which a heading such as `Wind Dir (10s deg)` may have left in the name."""
    for stated in (units, *re.findall(r"\((.+?)\)", name)):
        if to_degrees := conversion(stated, "degree"):
            return 2 * np.pi if family(stated) == "radian" else 360 / to_degrees[0]
    return None


def _is_running_total(name: str, variable: xr.Variable, kind: Kind, columns: list[Floats]) -> bool:
    is_named = any(says("cumulative, total", title) for title in (name, text(variable, "long_name")))
    can_add_up = kind is UNKNOWN or kind.quantity is Quantity.RAIN or is_named
    return can_add_up and evidence.is_running_total(columns, _RISES_OF_A_NAMED_TOTAL if is_named else _RISES_OF_A_TOTAL)


def _bounds(kind: Kind, units: str, observed: Floats) -> tuple[float, float]:
    """The quantity's bounds, in the variable's units."""
    lower, upper = kind.bounds
    if "celsius" in kind.families:
        return convert(lower, "degC", units), convert(upper, "degC", units)
    if kind.families == SHARE and family(units) != "percent":  # units of "1" are often given to percentages
        is_fraction = np.median(observed) <= 1.5 if observed.size else family(units) == "ratio"
        return lower, 1.0 if is_fraction else upper
    return lower, upper


def _bounds_in_use(kind: Kind, variable: xr.Variable, observed: Floats) -> tuple[float, float, str]:
    """The quantity's bounds, as far as the observations keep to them, and those that the values or the file add."""
    lower, upper = _bounds(kind, text(variable, "units"), observed)
    reasons = ["those of its quantity"] if np.isfinite([lower, upper]).any() else []

    # A rain gauge's negative readings are noise about no rain at all, and no estimate should copy them.
    lowest = lower if kind.quantity is Quantity.RAIN else 0.0 - _yielded(kind, -lower, -observed)
    highest = _yielded(kind, upper, observed)
    if (lowest, highest) != (lower, upper):
        lower, upper = lowest, highest
        reasons.append("widened, since its observations pass them")
    if kind is UNKNOWN and evidence.rests_on_zero(observed):
        lower = 0.0
        reasons.append("its values rest on zero")
    if upper == np.inf and (ceiling := evidence.ceiling(observed)) is not None:
        upper = ceiling
        reasons.append(f"its values pile up at {ceiling:g}")
    least, most = valid_range(variable)
    if least > lower or most < upper:
        reasons.append("the file's valid range")
    return max(lower, least), min(upper, most), "; ".join(reasons)


def _yielded(kind: Kind, upper: float, observed: Floats) -> float:
    """An upper bound gives way to the observations that pass it: a hygrometer may read 103% in fog."""
    reach = evidence.reach_above(upper, observed)
    if reach > upper and kind.families != SHARE:
        spread = np.ptp(np.quantile(observed, [0.02, 0.98]))
        return np.inf if reach - upper > _MOST_OVERSHOOT * spread else reach
    return reach


def _readable(kind: Kind, lower: float, upper: float, observed: Floats) -> tuple[float, float]:
    """What a sound sensor may report: a hygrometer reads over 100% in fog, and a dry rain gauge below 0."""
    if kind.families == ANGLE:
        return -180, 360
    if kind.quantity is Quantity.RAIN:
        return -observed.max(initial=0) / 5, upper
    return lower, upper * (1.1 if kind.families == SHARE else 1)


def _contradicts(observed: Floats, lower: float, upper: float) -> bool:
    """Whether the values lie well beyond the bounds too often, and too variously, for faults of a sensor."""
    if ((observed < lower) | (observed > upper)).sum() <= observed.size / 10:
        return False
    distinct = np.unique(observed)
    margin = 0.05 * np.ptp(np.quantile(distinct, [0.02, 0.98]))
    beyond = [((values < lower - margin) | (values > upper + margin)).mean() for values in (observed, distinct)]
    return bool(min(beyond) > 0.2)


def _sensor_error(variable: xr.Variable) -> float | None:
    """The first uncertainty attribute that is one number, bare or in the variable's own units."""
    attributes, units = {str(key).lower(): str(value) for key, value in variable.attrs.items()}, text(variable, "units")
    for key in UNCERTAINTY_ATTRIBUTES:
        stated = re.fullmatch(r"\s*(?:±|\+/?-)?\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*(.*?)\s*", attributes.get(key, ""))
        if stated and 0 < float(stated[1]) < 999 and (not stated[2] or _is_step_of(stated[2], units)):
            return float(stated[1])
    return None


def _is_step_of(stated: str, units: str) -> bool:
    return same_units(stated, units) or {family(stated), family(units)} == {"celsius", "kelvin"}
