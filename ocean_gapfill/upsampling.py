"""New points between a record's observations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtri

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.inputs import as_dataset
from ocean_gapfill.cf.limits import MOST_ROWS, MOST_VALUES
from ocean_gapfill.cf.rows import with_rows
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_level, check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Fill, Floats, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.methods import resolve
from ocean_gapfill.methods.bridge import Bridge
from ocean_gapfill.methods.lepot import with_sensor_error
from ocean_gapfill.methods.phaspasto import PhaSpaSto
from ocean_gapfill.methods.upsampling import upsample_direction, upsample_series
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.physics.ties import Tie, find_ties
from ocean_gapfill.physics.totals import find_totals
from ocean_gapfill.record import read_record
from ocean_gapfill.record.panels import MappedPanel
from ocean_gapfill.record.provenance import options_text

MOST_POINTS_BETWEEN = 10_000
FEWEST_TO_UPSAMPLE = 3  # observations; two give one increment, and so no measure of the error


def upsample(
    series: Any,
    points_between: int = 5,
    method: str | PhaSpaSto | Bridge = "phaspasto",
    *,
    variables: Sequence[str] | None = None,
    level: float = 0.95,
    seed: int = 0,
    settings: Settings | None = None,
) -> xr.Dataset:
    """Estimate evenly spaced points between each time and the next, so that n times become (n - 1) (points + 1) + 1.

    Each series is estimated from itself alone, missing values included.

    Parameters
    ----------
    series : Dataset, DataArray, pandas object or array
        The record, on even or uneven time.
    points_between : int
        How many new points go between each time and the next.
    method : str, PhaSpaSto or Bridge
        "phaspasto", "bridge" or one's options. PhaSpaSto's delay is counted in the record's own steps.
    variables : sequence of str, optional
        The variables or series to estimate, by default all. The others are missing at the new times.
    level : float
        The share of true values that the band should hold.
    seed : int
        Fixes every random choice.
    settings : Settings, optional
        What you know of the record.

    Returns
    -------
    Dataset
        The record on the finer times, with the errors, bands and flags of `fill_gaps`.

    Examples
    --------
    >>> upsample([1, 4, 9, 16, 25], points_between=3).sizes["time"]
    17
    """
    chosen = _upsampling_method(method)
    check_seed(seed)
    check_level(level)
    parts = whole_number("points_between", points_between, 1, MOST_POINTS_BETWEEN) + 1
    coarse = read_record(as_dataset(series), settings, regrid=False)
    coarse.check_request(variables)

    ds = coarse.dataset
    for mapped in coarse.mapped_panels:
        axis = mapped.timeline
        times = _finer_times(axis.times, parts, len(mapped.panel.series), axis.clock)
        ds = with_rows(ds, axis.dim, axis.name, times)
    record = read_record(ds, settings, regrid=False)

    wanted = {series.label for series in record.wanted(variables)}
    fills = [_upsample_panel(mapped, wanted, parts, chosen, level, seed) for mapped in record.mapped_panels]
    if all(np.isnan(fill.value).all() for fill in fills):
        raise InputError(f"The record is too short to upsample. Give at least {FEWEST_TO_UPSAMPLE} observations.")
    provenance = {
        "method": chosen.name,
        "members": chosen.name,
        "options": options_text([chosen]),
        "points_between": parts - 1,
        "seed": int(seed),
    }
    return record.filled(fills, variables, level=level, provenance=provenance)


def _upsampling_method(method: str | PhaSpaSto | Bridge) -> PhaSpaSto | Bridge:
    match resolve(method):
        case (PhaSpaSto() | Bridge() as chosen,):
            return chosen
    raise InputError(f"The method {method!r} does not upsample. Choose phaspasto or bridge.")


def _finer_times(times: Floats, parts: int, series_count: int, clock: Clock) -> Floats:
    rows = (len(times) - 1) * parts + 1
    if rows > MOST_ROWS or rows * series_count > MOST_VALUES:
        raise InputError(
            f"The result would have {rows:,} rows of {series_count:,} series, and the limit is {MOST_ROWS:,} rows or "
            f"{MOST_VALUES:,} values. Ask for fewer points, or select a shorter period."
        )
    offsets = np.diff(times)[:, None] * np.arange(parts) / parts
    fine = np.append(times[:-1, None] + offsets, times[-1])
    as_stored = clock.numbers(clock.stamps(fine))
    if (np.diff(as_stored) <= 0).any():
        raise InputError("The record's time stamps cannot tell so many points apart. Ask for fewer points.")
    return fine


def _upsample_panel(
    mapped: MappedPanel, wanted: set[str], parts: int, method: PhaSpaSto | Bridge, level: float, seed: int
) -> Fill:
    panel = mapped.panel
    ties = find_ties(panel)
    value = panel.values.copy()
    error = np.full_like(value, np.nan)
    uninformed = np.zeros(value.shape, bool)
    for column in track(_needed_columns(panel, wanted, ties), "Upsampling"):
        series, values = panel.series[column], panel.values[:, column]
        missing = np.isnan(values)
        if series.predictor_only or np.count_nonzero(~missing) < FEWEST_TO_UPSAMPLE:
            continue
        estimator = upsample_direction if series.circular else upsample_series
        upsampled = estimator(mapped.timeline.times, values, parts, method, seed)
        value[missing, column] = upsampled.mean[missing]
        error[missing, column] = np.sqrt(with_sensor_error(upsampled.variance[missing], series.sensor_error))
        uninformed[:, column] = upsampled.uninformed

    constraints = Constraints(ties, totals=find_totals(panel))
    constraints.enforce(panel, value)
    half_width = ndtri(0.5 + level / 2) * error
    lower, upper = value - half_width, value + half_width
    constraints.enforce_on_band(panel, value, lower, upper)
    value[np.isnan(error)] = np.nan
    return Fill(value, error, lower, upper, climatology=uninformed, outlier=np.zeros_like(uninformed))


def _needed_columns(panel: Panel, wanted: set[str], ties: Sequence[Tie]) -> list[int]:
    """The wanted columns and those tied to them, so that a series gets the same values whatever else is asked for."""
    needed = {column for column, label in enumerate(panel.labels) if label in wanted}
    while tied := {column for tie in ties if needed & set(tie.columns) for column in tie.columns} - needed:
        needed |= tied
    return sorted(needed)
