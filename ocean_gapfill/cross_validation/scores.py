"""The table of scores for a whole record, and the gaps and lengths that each of its panels is tested on."""

import logging
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.inputs import Data
from ocean_gapfill.cf.places import as_columns
from ocean_gapfill.cf.quality import spread_like
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_level, check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask, Panel
from ocean_gapfill.core.runs import neighbours
from ocean_gapfill.cross_validation.comparison import PATTERNS, Plan, compare
from ocean_gapfill.methods import resolve
from ocean_gapfill.methods.protocol import Method
from ocean_gapfill.physics.instruments import instruments
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.panels import STEP_ROUNDING, MappedPanel, counts_steps
from ocean_gapfill.references import Given, open_references
from ocean_gapfill.screen.screening import Screening, screen
from ocean_gapfill.validation.hiding import LARGEST_SHARE

PATTERNS_WITH_LENGTHS = ("runs", "blackouts")
ROUND_DURATIONS = "10s 1min 10min 30min 1h 3h 6h 12h 1D 2D 4D 7D 14D 30D 60D 120D 365D 730D 1826D 3652D"
LONGEST_BY_DEFAULT = 0.6  # of the share that is hidden: a month of a year's record, and a year of twelve


def cross_validate(
    ds: Data | Record,
    methods: Any = ("auto", "regression", "linear"),
    *,
    pattern: str = "own",
    lengths: Sequence[Any] | None = None,
    max_gap: Any = None,
    share: float = 0.15,
    repeats: int = 3,
    variables: Sequence[str] | None = None,
    level: float = 0.95,
    by_length: bool = True,
    crps: bool = True,
    seed: int = 0,
    settings: Settings | None = None,
    references: Given = None,
) -> pd.DataFrame:
    """Score methods on observations hidden from them, by series and gap length.

    Each method is fitted anew without the hidden values, and all meet the same gaps.

    Parameters
    ----------
    ds
        A record, or a result of `fill_gaps`. Of a result, only the observations count.
    methods
        The competitors, each anything that `fill_gaps` takes as `method`; or a mapping of your own names to them.
    pattern
        `"own"` copies the record's outages, or those that were filled in a result. `"runs"` hides stretches of one
        instrument, `"blackouts"` stretches of all, and `"random"` single values.
    lengths
        For runs and blackouts: time steps, or durations such as `"6h"` and `"90D"`, up to a third of the record. By
        default, from one step to about a twelfth of it.
    max_gap
        As in `fill_gaps`: longer gaps are not copied, and the default lengths stay within it.
    share
        The part of each series that is hidden at a time. More is hidden only to make room for a long outage.
    repeats
        How many times values are hidden.
    variables
        The variables or series to score. The rest still serve as predictors.
    level
        The share of true values that the band should hold.
    by_length
        False pools all gap lengths, into one row for each method and series.
    crps
        False leaves that criterion empty, and saves the ten bands that it takes.
    seed
        Fixes every random choice.
    settings
        What you know of the record.
    references
        As for `fill_gaps`. Each round chooses among them anew, from the values that it has left.

    Returns
    -------
    pandas.DataFrame
        A row for each `method`, `variable` (a series' label) and class of gaps. `gap_length` is the class's longest
        gap in time steps, and `gap_duration` the same as `max_gap` measures it. `gaps` and `count` are the numbers of
        gaps and values scored. Then come the criteria, and the errors of the usual cycle and of a straight line on the
        same values.

    Examples
    --------
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> waves = simulate_buoy(days=30)[0].wave_height
    >>> table = cross_validate(waves, "linear", pattern="runs", lengths=["1h", "12h"])
    >>> table.gap_length.tolist(), bool(table.rmse[0] < table.rmse[1])
    ([1, 12], True)
    """
    _check(pattern, lengths, share, repeats, level, seed)
    competitors = _competitors(methods)
    record = read_record(ds, settings)
    wanted = {series.label for series in record.wanted(variables)}
    measured = {series.label for series in record.wanted(None)}
    offered = open_references(references, record)

    def prepare(left: Panel) -> Screening:
        (informed,), _ = offered.inform_all([screen(left)])
        return informed

    rows = []
    for mapped in (record.mapped_panels[index] for index in record.wanted_panels(variables)):
        panel, longest = mapped.panel, _longest_allowed(mapped, max_gap)
        plan = Plan(
            pattern=pattern,
            # What is only ever a predictor, such as a reanalysis, does not fail with the buoy.
            instruments=[each for each in instruments(panel) if measured & {panel.labels[column] for column in each}],
            scored=np.array([series.label in wanted and not series.predictor_only for series in panel.series]),
            lengths=_lengths(mapped, lengths, share, longest) if pattern in PATTERNS_WITH_LENGTHS else (),
            gaps=_filled_gaps(record, mapped, longest) if pattern == "own" else None,
            share=share,
            repeats=repeats,
            level=level,
            by_length=by_length,
            crps=crps,
            seed=seed,
        )
        own_rows = list(compare(panel, competitors, plan, prepare))
        if lengths is not None and own_rows:
            _warn_of_untested(plan.lengths, max(row["gap_length"] for row in own_rows))
        rows += [row | {"gap_duration": _duration(row["gap_length"], mapped)} for row in own_rows]
    if not rows:
        raise InputError(
            "No value could be hidden: the series are too short for these gaps. Give shorter lengths or a larger share."
        )
    table = pd.DataFrame(rows)
    table.insert(3, "gap_duration", table.pop("gap_duration"))
    table.attrs["level"] = level
    order = table["method"].map(list(competitors).index)
    return table.iloc[np.argsort(order.to_numpy(), kind="stable")].reset_index(drop=True)


def _check(pattern: str, lengths: Sequence[Any] | None, share: float, repeats: int, level: float, seed: int) -> None:
    if pattern not in PATTERNS:
        raise InputError(f"There is no pattern {pattern!r}. Choose from: {', '.join(PATTERNS)}.")
    if lengths is not None and pattern not in PATTERNS_WITH_LENGTHS:
        raise InputError(f"The pattern {pattern!r} sets its own lengths. Give lengths with 'runs' or 'blackouts'.")
    if lengths is not None and (np.ndim(lengths) != 1 or not len(lengths)):
        raise InputError(f"The lengths cannot be {lengths!r}. Give a list, such as [1, 6, '2D'].")
    if not (isinstance(share, Real) and 0 < share < 1):
        raise InputError(f"The share cannot be {share!r}. Give a number between 0 and 1, such as 0.15.")
    whole_number("repeats", repeats)
    check_level(level)
    check_seed(seed)


def _competitors(methods: Any) -> dict[str, tuple[Method, ...]]:
    """By name. Where options objects share a name, each goes by its options."""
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


def _longest_allowed(mapped: MappedPanel, max_gap: Any) -> float:
    """The most rows that a gap within `max_gap` lacks."""
    if max_gap is None:
        return np.inf
    return np.floor(mapped.steps_in(max_gap, "max_gap") + STEP_ROUNDING) - 1


def _filled_gaps(record: Record, mapped: MappedPanel, longest: float) -> Mask | None:
    """The panel's cells but for the gaps that `max_gap` leaves, or that a result has left; None if there are none."""
    ds, dim = record.dataset, mapped.timeline.dim
    before, after = neighbours(np.isfinite(mapped.panel.values))
    left = after - before - 1 > longest
    flags = {
        name: as_columns(spread_like(ds.variables[f"{name}_fill_flag"], ds.variables[name]), ds.variables[name], dim)
        for name in {target.column.series.variable for target in mapped.targets}
        if f"{name}_fill_flag" in ds.variables
    }
    for target in mapped.targets:
        if (name := target.column.series.variable) in flags:
            rows = target.row_map.owned & (flags[name][:, target.column.index] == FillFlag.MISSING)
            left[target.row_map.cells[rows], target.position] = True
    return ~left if left.any() or np.isfinite(longest) else None


def _lengths(mapped: MappedPanel, asked: Sequence[Any] | None, share: float, longest: float) -> tuple[int, ...]:
    """In rows. By default they about double, and are round durations where time is dates."""
    if asked is not None:
        return tuple(sorted({_in_rows(length, mapped) for length in asked}))
    panel = mapped.panel
    most_observations = np.isfinite(panel.values).sum(axis=0).max()
    fitting = LONGEST_BY_DEFAULT * share * most_observations
    if panel.dated and panel.step < 1.01:
        ladder = {_in_rows(duration, mapped) for duration in ROUND_DURATIONS.split()}
    else:
        ladder = {2**power for power in range(len(panel.values).bit_length())}
    ladder = {min(length, int(min(max(longest, 1), len(panel.values)))) for length in ladder}
    return tuple(sorted({1, *(length for length in ladder if length <= fitting)}))


def _in_rows(length: Any, mapped: MappedPanel) -> int:
    """A bare number counts time steps. A duration shorter than this panel's step is one step."""
    steps = mapped.steps(length, "A gap's length")
    if not np.isfinite(steps) or (counts_steps(length) and not (steps >= 1 and steps.is_integer())):
        raise InputError(f"A gap cannot be {length} time steps long. Give a whole number, or a duration such as '6h'.")
    return max(round(steps), 1)


def _warn_of_untested(lengths: Sequence[int], longest_tested: int) -> None:
    if untested := [length for length in lengths if length > 1.5 * longest_tested]:
        logging.getLogger("ocean_gapfill").warning(
            "Gaps of %s time steps were not tested: at most %.0f%% of a series is hidden.",
            ", ".join(f"{length:,}" for length in untested),
            100 * LARGEST_SHARE,
        )


def _duration(length: int, mapped: MappedPanel) -> Any:
    """From the observation before a gap to the one after."""
    clock = mapped.timeline.clock
    span = (length + 1) * mapped.panel.step * clock.day
    return pd.Timedelta(seconds=round(span, 4)) if clock.in_seconds else span
