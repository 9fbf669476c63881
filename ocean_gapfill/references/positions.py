"""Positions on the globe, and the distances between them."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ocean_gapfill.cf.places import site_coordinate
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


def signed_degrees(longitude: ArrayLike) -> Floats:
    """A longitude, or a difference of two, from -180 to 180."""
    return (np.asarray(longitude, float) + 180) % 360 - 180
