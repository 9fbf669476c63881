import numpy as np
import pytest

import ocean_gapfill as og
from ocean_gapfill.core.errors import InputError


def test_erddap_stations_become_a_dimension_with_their_positions(read):
    ds = read(
        "station,latitude,time,wtmp\n,degrees_north,UTC,degree_C\n"
        "007,35.5,2024-01-01T00:00:00Z,1\n007,35.5,2024-01-01T01:00:00Z,NaN\n"
        "46026,37.5,2024-01-01T01:00:00Z,3\n46026,37.5,2024-01-01T02:00:00Z,4\n"
    )
    assert ds.wtmp.dims == ("time", "station")
    assert ds.station.values.tolist() == ["007", "46026"]
    np.testing.assert_array_equal(ds.wtmp, [[1, np.nan], [np.nan, 3], [np.nan, 4]])
    np.testing.assert_array_equal(ds.coords["latitude"], [35.5, 37.5])


def test_a_tao_table_from_erddap_has_its_depths_and_its_flags_applied(read):
    header = "array,station,wmo_platform_code,longitude,latitude,time,depth,T_20,QT_5020\n"
    units = ",,,degrees_east,degrees_north,UTC,m,degree_C,\n"
    rows = [
        f"TAO,0n165e,52321,165.0,0.0,2024-01-{day:02}T12:00:00Z,{depth},{29 - depth / 9 + day},{quality}\n"
        for day, quality in enumerate([2, 2, 2, 5, 2, 2, 2, 2, 2], 1)
        for depth in (1, 25)
    ]
    filled = og.fill_gaps(read(header + units + "".join(rows)), "linear")
    assert filled.T_20.dims == ("time", "depth")
    assert filled.T_20_fill_flag.sum("depth").values.astype(bool).tolist() == [day == 4 for day in range(1, 10)]
    assert "QT_5020_fill_flag" not in filled


def test_one_station_and_its_position_are_scalars(read):
    ds = read("time,station,lat,x\n1,A,35.5,1\n2,A,35.5,2\n")
    assert list(ds) == ["x"]
    assert (ds.station.item(), ds.lat.item(), ds.lat.standard_name) == ("A", 35.5, "latitude")


@pytest.mark.parametrize(("heading", "places"), [("depth", [1, 5]), ("Boje", ["Nord", "Süd"])])
def test_a_column_that_tells_repeated_times_apart_is_a_dimension(read, heading, places):
    ds = read(f"time,{heading},x\n" + "".join(f"{t},{p},{10 * t + i}\n" for t in (1, 2) for i, p in enumerate(places)))
    assert ds[heading].values.tolist() == places
    np.testing.assert_array_equal(ds.x, [[10, 11], [20, 21]])


def test_a_measured_depth_and_a_remark_are_no_dimensions(read):
    ds = read("time,depth,remark,x\n1,5.1,ok,1\n2,5.2,ok,2\n3,5.1,fouled,3\n4,5.2,ok,4\n")
    assert dict(ds.sizes) == {"time": 4}
    assert ds.remark.values.tolist() == ["ok", "ok", "fouled", "ok"]


def test_rows_that_repeat_time_and_place_are_all_kept(read):
    ds = read("time,site,x\n1,A,1\n1,B,2\n1,A,3\n")
    np.testing.assert_array_equal(ds.time, [1, 1])
    np.testing.assert_array_equal(ds.x, [[1, 2], [3, np.nan]])


@pytest.mark.parametrize(("second", "message"), [("ALPHA", "Spell each place in one way"), ("", "name no site")])
def test_a_doubtful_station_is_refused(read, second, message):
    with pytest.raises(InputError, match=message):
        read(f"time,site,x\n1,Alpha,1\n2,{second},2\n")


def test_places_that_share_no_times_cannot_exhaust_memory(read):
    with pytest.raises(InputError, match="5,000 series"):
        read("time,site,x\n" + "".join(f"{i},s{i},1\n" for i in range(5000)))
