"""A series in whatever form it is at hand: xarray, pandas, an array or a list."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import is_named_time
from ocean_gapfill.cf.companions import SAMPLE
from ocean_gapfill.cf.tally import AS_WRITTEN, ZONE_BASIS
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats

Data = xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series  # what the public functions take as a record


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
    series = from_pandas(series)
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


def from_pandas(data: Any) -> Any:
    """A DataFrame or Series as a Dataset with one variable for each column. Anything else comes back as it is.

    The time is the index, a level of it, or a column. Times with a zone become UTC.
    """
    if not isinstance(data, pd.Series | pd.DataFrame):
        return data
    frame = _as_frame(data)
    columns = [*zip(_level_names(frame), _levels(frame), strict=True)]
    columns += [(_column_name(label), column) for label, column in frame.items()]
    names = [name for name, _ in columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The table has two columns named {repeated[0]!r}. Give each its own name.")
    dim = "time" if _level_names(frame) == ["time"] else "row"
    ds = xr.Dataset({name: (dim, _plain(column)) for name, column in columns}, attrs=dict(frame.attrs))
    if dim == "time" and ds["time"].dtype.kind not in "MOm":
        ds["time"].attrs["axis"] = "T"
    for name, column in columns:
        if _holds_times(column):
            is_zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
            ds.variables[name].attrs[ZONE_BASIS] = "UTC, by the zone of the table's times" if is_zoned else AS_WRITTEN
    return ds


def like_input(filled: xr.Dataset, data: Any) -> Any:
    """A result as a DataFrame with the input's kind of index, time zone and column labels, if pandas came in."""
    if not isinstance(data, pd.Series | pd.DataFrame):
        return filled
    frame = _as_frame(data)
    levels, labels = _level_names(frame), {_column_name(label): label for label in frame.columns}
    given = dict(zip([*levels, *labels], [*_levels(frame), *(column for _, column in frame.items())], strict=True))
    columns: dict[Hashable, Any] = {}
    for name in dict.fromkeys([*(name for name in given if name in filled.variables), *map(str, filled.data_vars)]):
        variable = filled.variables[name]
        if SAMPLE in variable.dims:
            columns |= {f"{name}_{draw}": values for draw, values in enumerate(variable.transpose(SAMPLE, ...).values)}
        else:
            columns[name] = _times_like(variable, given[name]) if name in given else variable.values
    result = pd.DataFrame(columns)
    if levels:
        result = result.set_index(levels).rename_axis(frame.index.names)
    if not isinstance(frame.columns, pd.MultiIndex):
        result = result.rename(columns=labels)
    result.attrs = dict(filled.attrs)
    return result


def _as_frame(data: pd.Series | pd.DataFrame) -> pd.DataFrame:
    return data.to_frame("value" if data.name is None else data.name) if isinstance(data, pd.Series) else data


def _column_name(label: Hashable) -> str:
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def _level_names(frame: pd.DataFrame) -> list[str]:
    """The names under which the index joins the columns. One that only counts rows beside a time column has none."""
    index = frame.index
    if isinstance(index, pd.MultiIndex):
        return [
            str(name) if name is not None else "time" if _holds_times(level) else f"level_{position}"
            for position, (name, level) in enumerate(zip(index.names, index.levels, strict=True))
        ]
    has_time_column = any(_holds_times(column) or _is_stamp_name(label) for label, column in frame.items())
    if has_time_column and not _holds_times(index):
        return [] if index.name is None else [str(index.name)]
    if index.name is None and index.dtype.kind in "iu" and (hidden := _undecoded_dates(frame)):
        raise InputError(
            f"The table's time seems to be in {hidden}, and not as dates. Convert it with pandas.to_datetime, "
            "or read the file with open_record."
        )
    return ["time_index" if "time" in frame.columns else "time"]


def _undecoded_dates(frame: pd.DataFrame) -> str | None:
    """A column that tells the time as text or in parts. By their numbers alone, absent rows would go unseen."""
    for label, column in frame.head(1).items():
        if re.match(r"\d{1,4}[-/.]\d\d?[-/.]\d\d", str(column.tolist()[0] if len(column) else "")):
            return f"the column {label}"
    has_parts = {"year", "month"} <= {str(label).lower() for label in frame.columns}
    return "the columns of year and month" if has_parts else None


def _levels(frame: pd.DataFrame) -> list[pd.Index]:
    return [frame.index.get_level_values(level) for level in range(len(_level_names(frame)))]


def _is_stamp_name(label: Hashable) -> bool:
    return is_named_time(label) and any(word in str(label).lower() for word in ("time", "date"))


def _holds_times(column: pd.Series | pd.Index) -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)


def _plain(column: pd.Series | pd.Index) -> np.ndarray:
    """A column in a type of NumPy's, whether it was zoned, nullable, categorical or held by Arrow."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(column).to_timestamp().to_numpy()
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    if column.dtype.kind == "M":
        return pd.to_datetime(column.to_numpy(object), utc=True).tz_localize(None).to_numpy()
    if column.dtype.kind in "fiub":
        return column.to_numpy(float, na_value=np.nan)
    return from_objects(column.to_numpy(object))


def from_objects(values: np.ndarray) -> np.ndarray:
    """Objects as floats if they are numbers, and else with "" for pandas' marks of a missing value."""
    if pd.api.types.infer_dtype(values.ravel()) in ("floating", "integer", "mixed-integer-float"):
        return np.where(pd.isna(values), np.nan, values).astype(float)
    return np.where(pd.isna(values), "", values)


def _times_like(variable: xr.Variable, given: pd.Series | pd.Index) -> Any:
    values = variable.values
    if isinstance(given.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(values).to_period(given.dtype.freq)
    if isinstance(given.dtype, pd.DatetimeTZDtype):
        return pd.DatetimeIndex(values, tz="UTC").tz_convert(given.dtype.tz)
    if values.dtype.kind == "M" and variable.attrs.get(ZONE_BASIS, AS_WRITTEN) != AS_WRITTEN:  # by the settings
        return pd.DatetimeIndex(values, tz="UTC")
    return values
