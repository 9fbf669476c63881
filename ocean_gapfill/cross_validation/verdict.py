"""Up to what length gaps are worth filling, and lengths in words."""

import math
from typing import Any

import pandas as pd

from ocean_gapfill.ensemble.ensemble import CLIMATOLOGY

HOUR, DAY = 3600, 86400
# Name, size in seconds, and the least amount that is told in it.
UNITS = (("years", 31_556_952, 1.99), ("days", DAY, 2), ("h", HOUR, 1), ("min", 60, 1), ("s", 1, 0))
SHORTEST_MONTH = pd.Timedelta("28D")
UNEVEN_MONTHS = pd.Timedelta("2D")  # a run of calendar months or years may exceed as many mean ones by nearly this


def worth_filling(table: pd.DataFrame) -> pd.DataFrame:
    """Up to what gap length each series is worth filling by each method.

    A gap is worth filling while the error is clearly less than the usual cycle's, by the margin of flag 3.

    Parameters
    ----------
    table
        A result of `cross_validate`, by length.

    Returns
    -------
    pandas.DataFrame
        A row for each `method` and `variable`. `max_gap` is the value to give `fill_gaps`, `max_gap_text` the same
        for the command line, and `gap_length` the number of values that such a gap lacks; 0 if none is worth filling.
        `limit_found` says whether longer gaps were tested and failed. If not, nothing is known of gaps beyond
        `longest_tested` values. `verdict` says all that in words.

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> waves = simulate_buoy(days=60)[0].wave_height
    >>> worth_filling(og.cross_validate(waves, "linear", pattern="runs", lengths=["1h", "3h"])).verdict[0]
    'up to 4h; longer gaps were not tested'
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
    if seconds == DAY:
        return "1 day"
    name, size = next((name, size) for name, size, least in UNITS if seconds >= least * size)
    amount = seconds / size
    rounded = round(amount, 1 if amount < 10 else None)
    return f"{rounded or amount:g} {name}"


def missing_time(table: pd.DataFrame) -> pd.Series:
    """The time that each row's longest gap lacks: one step less than `gap_duration`, which spans two observations."""
    return table["gap_duration"] / (table["gap_length"] + 1) * table["gap_length"]


def _worth(rows: pd.DataFrame) -> dict[str, Any]:
    from scipy.optimize import isotonic_regression

    # Longer gaps are never easier, and pooling to that shape keeps one lucky or stormy gap from settling the answer.
    # The excess is averaged, not the ratio, which one gap that happens to lie on the cycle would blow up.
    excess = rows["mse"] - CLIMATOLOGY * rows["climatology_rmse"] ** 2
    rising = isotonic_regression(excess.to_numpy(), weights=rows["gaps"].clip(lower=1).to_numpy()).x
    passed = int((rising < 0).sum())
    length, max_gap, text, verdict = 0, None, "", "none"
    if passed:
        length = rows["gap_length"].iloc[passed - 1]
        max_gap = _as_max_gap(rows["gap_duration"].iloc[passed - 1], length)
        text = _exact_text(max_gap)
        verdict = f"up to {text}{_gloss(max_gap)}" + ("" if passed < len(rows) else "; longer gaps were not tested")
    return {
        "gap_length": length,
        "max_gap": max_gap,
        "longest_tested": rows["gap_length"].iloc[-1],
        "verdict": verdict,
        "max_gap_text": text,
        "limit_found": passed < len(rows),
    }


def _as_max_gap(span: Any, length: int) -> Any:
    is_monthly = isinstance(span, pd.Timedelta) and span / (length + 1) >= SHORTEST_MONTH
    return (span + UNEVEN_MONTHS).ceil("D") if is_monthly else span


def _exact_text(span: Any) -> str:
    """In the largest unit of which it is a whole number, for a rounded limit would leave the tested gaps empty."""
    if not isinstance(span, pd.Timedelta):
        return f"{span:.10g}"
    seconds = span.total_seconds()
    for unit, size in (("D", DAY), ("h", HOUR), ("min", 60)):
        if math.isclose(seconds / size, round(seconds / size), rel_tol=1e-9):
            return f"{round(seconds / size)}{unit}"
    return f"{seconds:.10g}s"


def _gloss(span: Any) -> str:
    """Nobody knows at a glance how long 721h is."""
    if not isinstance(span, pd.Timedelta) or (text := _exact_text(span)).endswith("D"):
        return ""
    return f" ({describe_duration(span)})" if float(text.rstrip("hmins")) > 60 else ""
