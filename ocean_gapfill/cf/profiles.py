"""CF's ragged profiles, whose times are by profile and whose values are by observation."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import is_dates
from ocean_gapfill.cf.layouts import instance_of_rows
from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.pivot import Pivot, level_codes, with_losses
from ocean_gapfill.cf.roles import may_be_level, text
from ocean_gapfill.cf.rows import rebuilt
from ocean_gapfill.cf.tally import Dropped
from ocean_gapfill.core.panel import Integers


def with_profiles_unpacked(ds: xr.Dataset) -> xr.Dataset:
    """Ragged profiles as arrays of profile by level. Any other Dataset comes back as it is."""
    dated = {variable.dims[0] for variable in ds.variables.values() if variable.ndim == 1 and is_dates(variable)}
    for link, variable in ds.variables.items():
        if variable.ndim == 1 and "sample_dimension" in variable.attrs:
            profile, observation = str(variable.dims[0]), text(variable, "sample_dimension")
        elif variable.ndim == 1 and "instance_dimension" in variable.attrs:
            profile, observation = text(variable, "instance_dimension"), str(variable.dims[0])
        else:
            continue
        if profile in dated and observation not in dated and observation in ds.dims:
            return _unpacked(ds, str(link), profile, observation)
    return ds


def _unpacked(ds: xr.Dataset, link: str, profile: str, observation: str) -> xr.Dataset:
    profiles = instance_of_rows(ds, link, observation)
    columns = {str(name): each for name, each in ds.variables.items() if observation in each.dims and name != link}
    level, levels = _levels(columns, profiles)
    repeat = pd.Series(levels).groupby([profiles, levels]).cumcount().to_numpy()
    placed = (profiles >= 0) & (levels >= 0)
    kept = placed & (repeat == 0)
    check_series({level: int(levels.max()) + 1})
    check_grid(ds.sizes[profile], int(levels.max()) + 1)
    rows = np.full((ds.sizes[profile], levels.max() + 1), -1)
    rows[profiles[kept], levels[kept]] = np.flatnonzero(kept)
    pivot = Pivot((profile, level), rows)
    lost = {Dropped.UNPLACED: ~placed, Dropped.DISAGREEING: placed & ~kept}
    changed: dict[Hashable, xr.Variable | None] = {link: None}
    for name, variable in columns.items():
        column = variable.to_base_variable().transpose(observation, ...)
        if name == level:
            changed[name] = pivot.gather(column, (level,))
        else:
            changed[name] = None if name == observation else pivot.gather(with_losses(column, lost))
    return rebuilt(ds, changed)


def _levels(columns: dict[str, xr.Variable], profiles: Integers) -> tuple[str, Integers]:
    """By the vertical coordinate, or else by each observation's position in its profile."""
    for name, column in columns.items():
        is_vertical = may_be_level(name, column) or text(column, "axis") == "Z"
        if is_vertical and column.ndim == 1 and column.dtype.kind in "fiu":
            return level_codes(name, column.values, profiles)
    return "level", pd.Series(profiles).groupby(profiles).cumcount().to_numpy()
