import numpy as np
import pytest
import xarray as xr

from ocean_gapfill import Settings
from ocean_gapfill.record import read_record
from tests.record.builders import record, stamps, wave


def depths(ds, settings=None):
    return [series.depth for series in read_record(ds, settings).panels[0].series]


@pytest.mark.parametrize(
    ("name", "levels", "attrs", "expected"),
    [
        ("depth", [5, 20], {}, [5, 20]),
        ("z", [-5, -20], {}, [5, 20]),
        ("height", [2, 10], {"units": "m"}, [-2, -10]),
        ("level", [500, 2000], {"axis": "Z", "positive": "down", "units": "cm"}, [5, 20]),
        ("PRES", [5, 20], {"units": "dbar"}, [5, 20]),
        ("bin", [1, 2], {}, [None, None]),
    ],
)
def test_depth_from_an_axis(name, levels, attrs, expected):
    values = np.array([wave(30), wave(30, 12)])
    ds = xr.Dataset({"t": ((name, "time"), values)}, {"time": stamps(30), name: (name, levels, attrs)})
    assert depths(ds) == expected


def test_a_moving_depth_counts_at_its_median():
    moving = np.array([10.0, 50.0]) + np.r_[np.zeros(25), np.full(5, 8)][:, None]
    ds = xr.Dataset({"t": (("time", "k"), moving * 0 + wave(30)[:, None]), "DEPTH": (("time", "k"), moving)})
    assert depths(ds.assign_coords(time=stamps(30))) == [10, 50]


def test_depth_from_a_name_an_attribute_or_the_settings():
    names = {"Temp 2.5 m": 2.5, "sal_100m": 100, "wind_10m": -10, "T_20": None, "rain_10min": None, "T1": 7}
    ds = record(stamps(30), **dict.fromkeys(names, wave(30)), x=(wave(30), {"sensor_depth": 3.0}))
    assert depths(ds, Settings(depths={"T1": 7})) == [*names.values(), 3]


def test_the_levels_of_one_mooring_share_their_station():
    coords = {"time": stamps(30), "station": ["A", "B"], "depth": [5, 20]}
    ds = xr.Dataset({"t": (tuple(coords), wave(120).reshape(30, 2, 2))}, coords)
    found = [(series.station, series.depth) for series in read_record(ds).panels[0].series]
    assert found == [("station=A", 5), ("station=A", 20), ("station=B", 5), ("station=B", 20)]
