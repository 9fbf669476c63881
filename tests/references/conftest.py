import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.signal import lfilter

import ocean_gapfill as og
from ocean_gapfill.record import read_record
from ocean_gapfill.references import open_references


class World:
    """Builds simulated stations and grids."""

    rows = 600
    times = pd.date_range("2020-01-01", periods=rows, freq="h")

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def wander(self, *shape, hours=12, rows=rows):
        memory = np.exp(-1 / hours)
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], self.rng.normal(size=(rows, *shape)), axis=0)

    def station(self, values=None, latitude=10.1, longitude=20.1, gap=slice(300, 400), **attrs):
        values = np.array(self.wander() if values is None else values)
        values[gap] = np.nan
        coords = {"time": pd.date_range("2020-01-01", periods=len(values), freq="h")}
        coords |= {} if latitude is None else {"latitude": latitude, "longitude": longitude}
        return xr.Dataset({"level": ("time", values, {"units": "m"})}, coords, attrs)

    def grid(self, lat=(10.0, 10.25), lon=(20.0, 20.25), **units):
        """Independent noise at each point, under the given names and units."""
        coords = {"time": self.times, "lat": np.array(lat), "lon": np.array(lon)}
        fields = {
            name: (tuple(coords), self.wander(len(lat), len(lon)), {"units": unit})
            for name, unit in (units or {"height": "m"}).items()
        }
        return xr.Dataset(fields, coords)

    def offered(self, references, station=None, **settings):
        """What is read from references, as {(variable, latitude, longitude): values by time}."""
        record = read_record(self.station() if station is None else station, og.Settings(**settings))
        return {
            (each.series.label, *(each.origin.point or ())): pd.Series(each.values, each.clock.stamps(each.times))
            for each in open_references(references, record).offered
        }


@pytest.fixture
def world():
    return World()
