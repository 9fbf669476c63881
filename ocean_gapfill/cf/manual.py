"""Values that the user set in a result, and marked with fill flag 6."""

import numpy as np
import xarray as xr

from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.places import as_columns
from ocean_gapfill.cf.quality import spread_like
from ocean_gapfill.core.panel import Mask


def manual_cells(ds: xr.Dataset, name: str, dim: str) -> Mask:
    """Where a variable holds such a value, as `(time, place)`. A later fill keeps it, and does not learn from it."""
    variable, flag = ds.variables[name], ds.variables.get(f"{name}_fill_flag")
    if flag is None:
        return as_columns(np.zeros(variable.shape, bool), variable, dim)
    return as_columns((spread_like(flag, variable) == FillFlag.MANUAL) & ~np.isnan(variable.values), variable, dim)
