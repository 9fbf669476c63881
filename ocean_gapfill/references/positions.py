"""Positions on the globe, and the distances between them."""

from collections.abc import Hashable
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
    if settings.latitude is None and settings.longitude is None:
        measured_along = {dim for variable in ds.data_vars.values() if variable.ndim > 1 for dim in variable.dims}
        for dim in sorted(measured_along - time_axes(ds).keys(), key=str):
            north, east = (_coordinate_along(ds, dim, axis) for axis in ("latitude", "longitude"))
            if north is not None and east is not None:
                is_known = np.isfinite(north + east)
                return list(dict.fromkeys(map(Position.at, north[is_known], east[is_known])))
    position = position_of(ds, settings)
    return [position] if position else []


def _coordinate_along(ds: xr.Dataset, dim: Hashable, axis: str) -> Floats | None:
    for name, variable in ds.variables.items():
        is_axis = standard_name(name, variable) == axis or names_coordinate(name, axis)
        if is_axis and variable.dims == (dim,) and variable.size > 1 and variable.dtype.kind in "fiu":
            return variable.values.astype(float)
    return None


def signed_degrees(longitude: ArrayLike) -> Floats:
    """A longitude, or a difference of two, from -180 to 180."""
    return (np.asarray(longitude, float) + 180) % 360 - 180
