"""List the gaps of a record."""

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.record import read_record


def find_gaps(ds: xr.Dataset | xr.DataArray | pd.DataFrame, settings: Settings | None = None) -> pd.DataFrame:
    """One row for each gap of each series, as `fill_gaps` sees them: absent rows and rejected values count.

    Parameters
    ----------
    ds : Dataset, DataArray or DataFrame
        The record.
    settings : Settings, optional
        What you know of the record.

    Returns
    -------
    DataFrame
        `variable` is the series' label, `start` and `end` are the first and last missing time, and `length` is the
        number of missing values. `duration` runs from the observation before to the one after, as `max_gap` does.
        `edge` marks a gap before the first observation or after the last.

    Examples
    --------
    >>> find_gaps(xr.DataArray([1, np.nan, 3, 4], {"time": [0, 1, 3, 4]}, name="sst"))
      variable  start  end  length  duration   edge
    0      sst      1    2       2       3.0  False
    """
    record, tables = read_record(ds, settings), []
    for series, timeline, gaps in record.gaps():
        stamps, ends = record.dataset.variables[timeline.name].values, np.cumsum(gaps.sizes)
        columns = {
            "variable": pd.Series([series.label] * len(ends), dtype=str),
            "start": stamps[gaps.rows[ends - gaps.sizes]],
            "end": stamps[gaps.rows[ends - 1]],
            "length": gaps.sizes,
            "duration": np.round(gaps.spans * 1e3).astype("m8[ms]") if timeline.clock.in_seconds else gaps.spans,
            "edge": ~gaps.inside,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
