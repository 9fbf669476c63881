"""Positions on the globe, and the distances between them."""

from itertools import product
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.places import site_coordinate
from ocean_gapfill.cf.roles import names_coordinate, standard_name
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.record.reference_use import point_name

EARTH_RADIUS_KM = 6371.0


class Position(NamedTuple):
    """Degrees north, and degrees east from -180 to 180."""

    latitude: float
    longitude: float

    @classmethod
    def at(cls, latitude: float, longitude: float) -> "Position":
        """To some ten metres, so that a point is the same in single and double precision, and in either range."""
        return cls(round(float(latitude), 4), round(float(signed_degrees(float(longitude))), 4))

    def __str__(self) -> str:
        return point_name(*self)

    def distance_to(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """Kilometres along the great circle, by the haversine formula."""
        own_latitude, other_latitude = np.radians(self.latitude), np.radians(np.asarray(latitude, float))
        eastward = np.radians(np.asarray(longitude, float) - self.longitude)
        haversine = np.sin((other_latitude - own_latitude) / 2) ** 2
        haversine = haversine + np.cos(own_latitude) * np.cos(other_latitude) * np.sin(eastward / 2) ** 2
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def position_of(ds: xr.Dataset, settings: Settings | None = None) -> Position | None:
    """Where a record was measured. The settings overrule the file."""
    latitude, longitude = (settings.latitude, settings.longitude) if settings else (None, None)
    if latitude is None:
        latitude = site_coordinate(ds, "latitude")
    if longitude is None:
        longitude = site_coordinate(ds, "longitude")
    return None if latitude is None or longitude is None else Position.at(latitude, longitude)


def positions_of(ds: xr.Dataset, settings: Settings) -> list[Position]:
    """The same for a record that may have several stations along a dimension."""
    axes: dict[str, list[xr.Variable]] = {"latitude": [], "longitude": []}
    times = time_axes(ds)
    for name, variable in ds.variables.items():
        for axis, found in axes.items():
            is_fixed = variable.ndim == 1 and variable.dims[0] not in times and variable.dtype.kind in "fiu"
            if is_fixed and (standard_name(name, variable) == axis or names_coordinate(name, axis)):
                found.append(variable)
    pairs = [(north, east) for north, east in product(*axes.values()) if north.dims == east.dims and north.size > 1]
    measured_along = {dim for variable in ds.data_vars.values() if variable.ndim > 1 for dim in variable.dims}
    if settings.latitude is None and settings.longitude is None and pairs and pairs[0][0].dims[0] in measured_along:
        placed = np.column_stack([each.values for each in pairs[0]]).astype(float)
        return list(dict.fromkeys(Position.at(*row) for row in placed if np.isfinite(row).all()))
    return [position] if (position := position_of(ds, settings)) else []


def signed_degrees(longitude: ArrayLike) -> Floats:
    """A longitude, or a difference of two, from -180 to 180."""
    return (np.asarray(longitude, float) + 180) % 360 - 180
