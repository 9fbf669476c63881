"""Walk a record or a result series by series, whatever its layout."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.companions import with_full_circle
from ocean_gapfill.cf.decoding import decode
from ocean_gapfill.cf.depths import depths_of, read_levels
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.places import as_columns, labelled_columns
from ocean_gapfill.cf.quality import given_values, set_aside
from ocean_gapfill.cf.repeats import in_order
from ocean_gapfill.cf.roles import companions_of, measurements
from ocean_gapfill.cf.settings import Settings, setting_for


def each_series(
    data: xr.Dataset | xr.DataArray, settings: Settings | None = None
) -> Iterator[tuple[str, str, xr.Dataset]]:
    """Each measured series' label, its variable's name, and that variable with its companions along "time" alone.

    The attribute `gapfill_place` of each gives its place, and `gapfill_depth`, where it is known, its depth in metres.
    """
    settings = settings or Settings()
    ds = in_order(orthogonal(decode(data, settings)), settings)
    axes = time_axes(ds)
    levels = {dim: read_levels(ds, dim) for dim in axes}
    for name, dim in measurements(ds, axes, settings).items():
        variable, original = ds.variables[name], set_aside(ds, name)
        sampled = ~np.isnan(np.fmax(given_values(ds, name), np.nan if original is None else original))
        across = {other: size for other, size in variable.sizes.items() if other != dim}
        stamps = ds.variables[axes[dim]]
        group = ds[[name, *companions_of(name, ds.variables)]]
        group = group.drop_vars([each for each in group.coords if dim in group.variables[each].dims or each == "time"])
        group = group.rename_dims({dim: "time"}) if dim != "time" else group
        group = group.assign_coords(time=("time", stamps.values, stamps.attrs))
        group = with_full_circle(group, name)
        depths = depths_of(ds, name, dim, levels[dim])
        for column, label, place in labelled_columns(ds, name, dim, as_columns(sampled, variable, dim)):
            one = group.isel(dict(zip(across, np.unravel_index(column, tuple(across.values())), strict=True)))
            if f"{name}_fill_flag" in one and one[f"{name}_fill_flag"].dtype.kind == "f":
                one = one.isel(time=one[f"{name}_fill_flag"].notnull().values)  # rows of other stations only
            one = one.assign_attrs(gapfill_place=place)
            depth = setting_for(settings.depths, label, name, depths[column])
            yield label, name, one if np.isnan(depth) else one.assign_attrs(gapfill_depth=float(depth))
