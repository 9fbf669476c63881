"""New points between a record's observations."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtri

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.inputs import as_dataset
from ocean_gapfill.cf.limits import MOST_ROWS, MOST_VALUES
from ocean_gapfill.cf.rows import with_rows
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Fill, Floats
from ocean_gapfill.core.progress import track
from ocean_gapfill.ensemble.prediction import arc
from ocean_gapfill.methods import resolve
from ocean_gapfill.methods.bridge import Bridge
from ocean_gapfill.methods.lepot import with_sensor_error
from ocean_gapfill.methods.phaspasto import PhaSpaSto
from ocean_gapfill.methods.refinement import Refined, refine
from ocean_gapfill.model import check_fill_options, check_seed
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.physics.ties import find_ties
from ocean_gapfill.record import read_record
from ocean_gapfill.record.panels import MappedPanel
from ocean_gapfill.transforms.channels import FEWEST_OBSERVATIONS, angle_of, angle_variance

MOST_POINTS_BETWEEN = 10_000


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

    `series` is a Dataset, a DataArray, a pandas object or an array, on even or uneven time. Each series is estimated
    from itself alone, missing values included. The result has the errors, bands and flags of `fill_gaps`.

    `method` is "phaspasto", "bridge" or one's options object. PhaSpaSto's delay is counted in the record's own steps.

    >>> upsample([1, 4, 9, 16, 25], points_between=3).sizes["time"]
    17
    """
    chosen = _method(method)
    check_seed(seed)
    if not isinstance(points_between, Integral) or not 1 <= points_between <= MOST_POINTS_BETWEEN:
        raise InputError(f"points_between is {points_between!r}. Give a whole number from 1 to {MOST_POINTS_BETWEEN}.")
    coarse = read_record(as_dataset(series), settings, regrid=False)
    check_fill_options(coarse, variables, None, level, 0)
    parts, ds = int(points_between) + 1, coarse.dataset
    for mapped in coarse.mapped_panels:
        axis = mapped.timeline
        ds = with_rows(ds, axis.dim, axis.name, _finer(axis.times, parts, len(mapped.panel.series), axis.clock))
    record = read_record(ds, settings, regrid=False)
    fills = [_fill(mapped, parts, chosen, level, seed) for mapped in record.mapped_panels]
    if all(np.isnan(fill.value).all() for fill in fills):
        raise InputError(f"The record is too short to upsample. Give at least {FEWEST_OBSERVATIONS} observations.")
    provenance = {
        "method": chosen.name,
        "members": chosen.name,
        "options": repr(chosen),
        "points_between": parts - 1,
        "seed": int(seed),
    }
    return record.filled(fills, variables, None, False, level, provenance)


def _method(method: str | PhaSpaSto | Bridge) -> PhaSpaSto | Bridge:
    first, *others = (None,) if method == "auto" else resolve(method)
    if others or not isinstance(first, PhaSpaSto | Bridge):
        raise InputError(f"The method {method!r} does not upsample. Choose phaspasto or bridge.")
    return first


def _finer(times: Floats, parts: int, series: int, clock: Clock) -> Floats:
    rows = (len(times) - 1) * parts + 1
    if rows > MOST_ROWS or rows * series > MOST_VALUES:
        raise InputError(
            f"The result would have {rows:,} rows of {series:,} series, and the limit is {MOST_ROWS:,} rows or "
            f"{MOST_VALUES:,} values. Ask for fewer points, or select a shorter period."
        )
    fine = np.append(times[:-1, None] + np.diff(times)[:, None] * np.arange(parts) / parts, times[-1])
    if (np.diff(clock.numbers(clock.stamps(fine))) <= 0).any():
        raise InputError("The record's time stamps cannot tell so many points apart. Ask for fewer points.")
    return fine


def _fill(mapped: MappedPanel, parts: int, method: PhaSpaSto | Bridge, level: float, seed: int) -> Fill:
    panel = mapped.panel
    value, error, vague = panel.values.copy(), np.full_like(panel.values, np.nan), np.zeros(panel.values.shape, bool)
    for i in track(range(len(panel.series)), "Upsampling"):
        series, values, missing = panel.series[i], panel.values[:, i], np.isnan(panel.values[:, i])
        if np.count_nonzero(~missing) >= FEWEST_OBSERVATIONS and not series.predictor_only:
            refined = (_refine_direction if series.circular else refine)(
                mapped.timeline.times, values, parts, method, seed
            )
            value[missing, i], vague[:, i] = refined.mean[missing], refined.vague
            error[missing, i] = np.sqrt(with_sensor_error(refined.variance[missing], series.sensor_error))
    constraints = Constraints(find_ties(panel))
    constraints.enforce(panel, value)
    lower, upper = (value + side * ndtri(0.5 + level / 2) * error for side in (-1, 1))
    constraints.enforce_on_edge(panel, lower)
    constraints.enforce_on_edge(panel, upper)
    lower, upper = np.minimum(lower, value), np.maximum(upper, value)
    lower, upper = np.where([series.circular for series in panel.series], arc(lower, upper), (lower, upper))
    return Fill(np.where(np.isnan(error), np.nan, value), error, lower, upper, vague, np.zeros_like(vague))


def _refine_direction(times: Floats, degrees: Floats, parts: int, method: PhaSpaSto | Bridge, seed: int) -> Refined:
    components = (refine(times, part(np.radians(degrees)), parts, method, seed) for part in (np.sin, np.cos))
    mean, variance, vague = (np.array(pair) for pair in zip(*components, strict=True))
    return Refined(angle_of(*mean), angle_variance(mean, variance), vague[0] & vague[1])
