"""How good a fill is on this record: hide known values, fill them, and compare."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.cross_validation.comparison import PATTERNS, Plan, run_trials
from ocean_gapfill.ensemble.committee import CLIMATOLOGY
from ocean_gapfill.methods import resolve
from ocean_gapfill.methods.protocol import Method
from ocean_gapfill.physics.instruments import instruments
from ocean_gapfill.record import read_record
from ocean_gapfill.record.panels import MappedPanel
from ocean_gapfill.validation.hiding import doubling_lengths

IN_LENGTHS = ("runs", "blackouts")
ROUND_DURATIONS = "10s 1min 10min 30min 1h 3h 6h 12h 1D 2D 4D 7D 14D 30D 60D 120D 365D 730D 1826D 3652D"
# Name, size in seconds, and the least amount that is told in it.
_UNITS = (("years", 31_556_952, 1.99), ("days", 86400, 2), ("h", 3600, 1), ("min", 60, 1), ("s", 1, 0))


def cross_validate(
    ds: xr.Dataset | xr.DataArray,
    methods: Any = ("auto", "linear"),
    *,
    pattern: str = "own",
    lengths: Sequence[Any] | None = None,
    share: float = 0.15,
    repeats: int = 3,
    variables: Sequence[str] | None = None,
    level: float = 0.95,
    by_length: bool = True,
    seed: int = 0,
    settings: Settings | None = None,
) -> pd.DataFrame:
    """Score methods on observations hidden from them, by series and gap length.

    Each method is fitted anew without the hidden values. Series derived from each other are hidden together.
    In a filled record, only the observations count.

    Parameters
    ----------
    methods
        The competitors, each anything that `fill_gaps` takes as `method`; or a mapping of your own names to them.
    pattern
        `"own"` copies the record's outages, `"random"` hides single values, `"runs"` hides stretches of one
        instrument, and `"blackouts"` stretches of all.
    lengths
        For runs and blackouts: time steps, or durations such as `"6h"`. By default, from one step to as long as the
        record allows.
    share, repeats
        The part of each series that is hidden at a time, and how many times.
    variables
        The variables or series to score; the rest still serve as predictors.
    by_length
        False pools all gap lengths, into one row for each method and series.

    Returns
    -------
    A row for each `method`, `variable` (a series' label) and class of gaps. `gap_length` is the class's longest gap
    in time steps, and `gap_duration` the same as `max_gap` measures it. `gaps` and `count` are the numbers of gaps
    and values scored. The other columns are the criteria.
    """
    _check(pattern, lengths, share, repeats, level, seed)
    competitors = _competitors(methods)
    record = read_record(ds, settings)
    measured = {series.label for panel in record.panels for series in panel.series if not series.predictor_only}
    wanted = _wanted(record.panels, [variables] if isinstance(variables, str) else variables)
    rows = []
    for mapped in record.mapped_panels:
        panel = mapped.panel
        scored = wanted & {series.label for series in panel.series if not series.predictor_only}
        # What is only ever a predictor, such as a reanalysis, does not fail with the buoy.
        groups = [group for group in instruments(panel) if measured & {panel.labels[column] for column in group}]
        asked = _ladder(mapped, share) if lengths is None else lengths
        steps = tuple(sorted({_in_steps(length, mapped) for length in asked})) if pattern in IN_LENGTHS else ()
        plan = Plan(pattern, steps, share, repeats, level, by_length, seed)
        trials = run_trials(panel, groups, competitors, plan) if scored else ()
        rows += [
            row | {"gap_duration": _duration(row["gap_length"], mapped)} for row in trials if row["variable"] in scored
        ]
    if not rows:
        raise InputError(
            "No value could be hidden: the series are too short for these gaps. Give shorter lengths or a larger share."
        )
    table = pd.DataFrame(rows)
    table.insert(3, "gap_duration", table.pop("gap_duration"))
    table.attrs["level"] = level
    order = table["method"].map(list(competitors).index)
    return table.iloc[np.argsort(order.to_numpy(), kind="stable")].reset_index(drop=True)


def worth_filling(table: pd.DataFrame) -> pd.DataFrame:
    """Up to what gap length each series is worth filling by each method, from a table of `cross_validate`.

    A gap is worth filling while the error is clearly less than the usual cycle's, by the margin of flag 3.
    `gap_length` is that length in time steps (0 if there is none), and `max_gap` the same as a value for `fill_gaps`.
    Nothing is claimed beyond `longest_tested`.
    """
    by_series = table.groupby(["method", "variable"], sort=False)
    return pd.DataFrame(
        [
            {"method": method, "variable": label, **_worth(rows.sort_values("gap_duration"))}
            for (method, label), rows in by_series
        ]
    )


def describe_duration(duration: Any) -> str:
    """A duration in the unit that reads best; a plain number as it is.

    >>> describe_duration(pd.Timedelta("60h"))
    '2.5 days'
    """
    if not isinstance(duration, pd.Timedelta):
        return f"{duration:g}"
    seconds = duration.total_seconds()
    name, size = next((name, size) for name, size, least in _UNITS if seconds >= least * size)
    amount = seconds / size
    return "1 day" if seconds == 86400 else f"{round(amount, 1 if amount < 10 else None) or amount:g} {name}"


def missing_time(table: pd.DataFrame) -> pd.Series:
    """The time that each row's longest gap lacks: one step less than `gap_duration`, which spans two observations."""
    return table["gap_duration"] / (table["gap_length"] + 1) * table["gap_length"]


def _worth(rows: pd.DataFrame) -> dict[str, Any]:
    from scipy.optimize import isotonic_regression

    # Longer gaps are never easier, and pooling to that shape keeps one lucky or stormy gap from settling the answer.
    # The excess is averaged, not the ratio, which one gap that happens to lie on the cycle would blow up.
    excess = rows["mse"] - CLIMATOLOGY * rows["climatology_rmse"] ** 2
    good = int((isotonic_regression(excess.to_numpy(), weights=rows["gaps"].clip(lower=1).to_numpy()).x < 0).sum())
    last = max(good - 1, 0)
    time = describe_duration(missing_time(rows).iloc[last])
    verdict = f"up to {time}" if good < len(rows) else f"{time} or more"
    return {
        "gap_length": rows["gap_length"].iloc[last] if good else 0,
        "max_gap": rows["gap_duration"].iloc[last] if good else None,
        "longest_tested": rows["gap_length"].iloc[-1],
        "verdict": verdict if good else "none",
    }


def _check(pattern: str, lengths: Sequence[Any] | None, share: float, repeats: int, level: float, seed: int) -> None:
    if pattern not in PATTERNS:
        raise InputError(f"There is no pattern {pattern!r}. Choose from: {', '.join(PATTERNS)}.")
    if lengths is not None and pattern not in IN_LENGTHS:
        raise InputError(f"The pattern {pattern!r} sets its own lengths. Give lengths with 'runs' or 'blackouts'.")
    if lengths is not None and (np.ndim(lengths) != 1 or not len(lengths)):
        raise InputError(f"The lengths cannot be {lengths!r}. Give a list, such as [1, 6, '2D'].")
    for name, value, example in (("share", share, 0.15), ("level", level, 0.95)):
        if not 0 < value < 1:
            raise InputError(f"The {name} cannot be {value}. Give a number between 0 and 1, such as {example}.")
    for name, value, least in (("repeats", repeats, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"The {name} cannot be {value}. Give a whole number, {least} or more.")


def _competitors(methods: Any) -> dict[str, tuple[Method, ...]]:
    if not methods:
        raise InputError("There is no method to validate. Name one, such as 'auto'.")
    if isinstance(methods, Mapping):
        return {name: resolve(method) for name, method in methods.items()}
    listed = methods if isinstance(methods, list | tuple) else [methods]
    names = [_name(method) for method in listed]
    return {
        name if names.count(name) == 1 or isinstance(method, str) else repr(method): resolve(method)
        for name, method in zip(names, listed, strict=True)
    }


def _name(method: Any) -> str:
    return ",".join(map(_name, method)) if isinstance(method, list | tuple) else str(getattr(method, "name", method))


def _wanted(panels: Sequence[Panel], variables: Sequence[str] | None) -> set[str]:
    targets = [series for panel in panels for series in panel.series if not series.predictor_only]
    known = dict.fromkeys(series.variable for series in targets)
    if unknown := [name for name in variables or () if name not in {*known, *(series.label for series in targets)}]:
        raise InputError(f"There is no variable {unknown[0]!r} to validate. Choose from: {', '.join(known)}.")
    return {series.label for series in targets if not variables or {series.variable, series.label} & set(variables)}


def _ladder(mapped: MappedPanel, share: float) -> Sequence[Any]:
    """Lengths that about double, as far as the record has room; round durations where time is dates."""
    panel = mapped.panel
    doubling = doubling_lengths(share * np.isfinite(panel.values).sum(axis=0).max())
    if not panel.dated or panel.step > 1.01:
        return doubling
    return [1, *(length for length in ROUND_DURATIONS.split() if _in_steps(length, mapped) <= 1.4 * doubling[-1])]


def _in_steps(length: Any, mapped: MappedPanel) -> int:
    """A bare number counts time steps. A duration shorter than this panel's step is one step."""
    if isinstance(length, np.timedelta64) or not (isinstance(length, Real) or str(length).isdecimal()):
        clock = mapped.timeline.clock
        return max(round(clock.duration(length, "A gap's length") / clock.day / mapped.panel.step), 1)
    if not (float(length) >= 1 and float(length).is_integer()):
        raise InputError(f"A gap cannot be {length} time steps long. Give a whole number, or a duration such as '6h'.")
    return int(length)


def _duration(length: int, mapped: MappedPanel) -> Any:
    """From the observation before a gap to the one after."""
    clock = mapped.timeline.clock
    span = (length + 1) * mapped.panel.step * clock.day
    return pd.Timedelta(seconds=round(span, 4)) if clock.in_seconds else span
