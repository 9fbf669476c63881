"""A series in whatever form it is at hand: xarray, pandas, an array or a list."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats


def is_timed(series: Any) -> bool:
    """Whether the series says when its values were taken, so that steps may be absent from it."""
    if isinstance(series, pd.Series | pd.DataFrame):
        return isinstance(series.index, pd.DatetimeIndex | pd.PeriodIndex)
    return isinstance(series, xr.Dataset) or (isinstance(series, xr.DataArray) and bool(series.indexes))


def as_array(series: Any) -> Floats:
    """`(time, component)` values, with NaN for whatever is masked or not finite."""
    try:
        values: Floats = np.ma.filled(np.ma.array(series, dtype=float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The series is not an array of numbers ({error}). Give numbers, with NaN in gaps.") from error
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"The series has shape {values.shape}. Give (time,) or (time, component) values.")
    return np.where(np.isfinite(values), values, np.nan).reshape(len(values), -1)


def as_dataset(series: Any) -> xr.Dataset:
    """A Dataset, in which a series without a name is `value` and one without times is counted from 0."""
    if isinstance(series, pd.Series):
        series = series.to_frame("value" if series.name is None else series.name)
    if isinstance(series, pd.DataFrame):
        dated = series.to_timestamp() if isinstance(series.index, pd.PeriodIndex) else series
        dated = dated.tz_convert(None) if getattr(dated.index, "tz", None) else dated
        return xr.Dataset(dated.rename(columns=str).rename_axis("time"))
    if not isinstance(series, xr.Dataset | xr.DataArray):
        values = as_array(series)
        series = xr.DataArray(values, dims=("time", "component"))
        series = series.squeeze("component") if values.shape[1] == 1 else series
    if isinstance(series, xr.Dataset):
        return series
    if series.ndim and not series.indexes:
        series = series.rename({series.dims[0]: "time"}) if "time" not in series.dims else series
        series = series.assign_coords(time=series["time"].values)
    return series.to_dataset(name="value" if series.name is None else series.name)
