"""Each fault that users of other tools report, on a small file, and files that are no records."""

import gzip

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ocean_gapfill import InputError, fill_gaps, open_record, write_record
from ocean_gapfill.cf.tally import dropped
from ocean_gapfill.record import read_record
from ocean_gapfill.record.summary import summarise
from tests.record.builders import ESTIMATES, fill, holed, hours, record, stamps, straight_lines, wave, where, write_raw


def through_a_file(filled, folder):
    write_record(filled, folder / "filled.nc", overwrite=True)
    back = xr.load_dataset(folder / "filled.nc")
    xr.testing.assert_equal(back, filled)
    return back


def fill_file(path, **plain):
    """The result, which must be the same however the file was opened."""
    filled = fill(open_record(path))
    for options in (plain, {"decode_cf": False}):
        with xr.open_dataset(path, **options) as ds:
            xr.testing.assert_equal(fill(ds), filled)
    return through_a_file(filled, path.parent)


def one_variable(folder, values, **attrs):
    return write_raw(folder / "in.nc", {"time": hours(len(values)), "x": ("time", values, attrs)})


def test_an_estimate_outside_the_packing_does_not_wrap_round(tmp_path):
    packing = {"scale_factor": 0.001, "_FillValue": -32768, "valid_range": np.array([0, 32000], "i2")}
    read = read_record(xr.load_dataset(one_variable(tmp_path, np.array([31000, -32768, 32000], "i2"), **packing)))
    estimates = straight_lines(read.panels[0])
    estimates.value[1] = 35.0
    assert through_a_file(read.filled([estimates]), tmp_path).x.values.tolist() == [31, 35, 32]
    with netCDF4.Dataset(tmp_path / "filled.nc") as file:  # it masks whatever the valid range does not admit
        assert file["x"][:].tolist() == [31, 35, 32]


@pytest.mark.filterwarnings("ignore:variable 'x' has multiple fill values")
def test_a_fill_value_and_a_missing_value_that_differ(tmp_path):
    path = one_variable(
        tmp_path, np.array([1, -999, 3, 99, 5, 99], "f4"), _FillValue=-999, missing_value=np.float32(99)
    )
    np.testing.assert_array_equal(fill_file(path).x, [1, 2, 3, 4, 5, np.nan])
    through_a_file(open_record(path), tmp_path)


@pytest.mark.parametrize("valid", [np.array([0, 500], "i2"), np.array([10, 15], "f4")])
def test_a_valid_range_is_in_packed_units_unless_its_type_says_otherwise(valid, tmp_path):
    packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(10), "valid_range": valid}
    filled = fill_file(one_variable(tmp_path, np.array([0, 501, 500, -1, 12], "i2"), **packing))
    assert where(filled, "x", 1) == [1, 3]
    np.testing.assert_allclose(filled.x_original[[1, 3]], [15.01, 9.99], rtol=1e-6)
    np.testing.assert_allclose(filled.x.valid_range, [10, 15])


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i4"])
def test_unwritten_cells_are_missing(dtype, tmp_path):
    filled = fill_file(one_variable(tmp_path, np.array([2, netCDF4.default_fillvals[dtype], 6], dtype)))
    assert filled.x.values.tolist() == [2, 4, 6]
    assert "x_original" not in filled


@pytest.mark.parametrize("code", [-99.9, "-99.9"])
def test_a_missing_value_of_another_type(code, tmp_path):
    path = one_variable(tmp_path, np.array([2, -99.9, 6], "f4"), missing_value=code)
    assert fill_file(path).x.values.tolist() == [2, 4, 6]


@pytest.mark.parametrize(("own", "whole"), [({"FillValue": -999.0}, {}), ({}, {"missing_value": -999.0})])
def test_a_missing_value_that_is_misspelt_or_given_for_the_whole_file(own, whole, tmp_path):
    path = write_raw(tmp_path / "in.nc", {"time": hours(3), "x": ("time", [2.0, -999, 6], own)}, whole)
    assert fill_file(path).x.values.tolist() == [2, 4, 6]


def test_a_dead_sensor_outside_its_valid_range_is_rejected(tmp_path):
    assert where(fill_file(one_variable(tmp_path, np.full(4, 99.99), valid_max=10.0)), "x", 9) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("units", "first", "per_day"),
    [
        ("hrs since 2020-01-01", 0, 24),
        ("sec since 2020/01/01 00:00", 0, 86400),
        ("Days after 01-Jan-2020", 0, 1),
        ("min since 20200101", 0, 1440),
        ("seconds since 01 Jan 2020 00:00:00 GMT", 0, 86400),
        ("hours since 2020-01-01 05:30:00 5:30", 0, 24),
        ("hours since 2020-1-1 8:0:0 UTC+8", 0, 24),
        ("hours since 2019-12-31 18:00 -6", 0, 24),
        ("hours since 2019-12-31T19:00:00 EST", 0, 24),
        ("days since 0000-01-01", 737790, 1),
        ("days since 0000-00-00", 737791, 1),
    ],
)
def test_other_spellings_of_the_units_of_time(units, first, per_day, tmp_path):
    time = ("time", first + per_day * np.array([0.0, 1, 3]), {"units": units})
    filled = fill(open_record(write_raw(tmp_path / "in.nc", {"time": time, "x": ("time", wave(3), {})})))
    np.testing.assert_array_equal(through_a_file(filled, tmp_path).time, stamps(4, "1D"))


@pytest.mark.parametrize("zone", ["0:00", "5:30", "UTC+8"])
def test_a_zone_that_xarray_misread_is_mended(zone, tmp_path):
    time = ("time", [0.0, 1, 3], {"units": f"hours since 2020-01-01 09:00:00 {zone}"})
    filled = fill_file(write_raw(tmp_path / "in.nc", {"time": time, "x": ("time", wave(3), {})}))
    assert filled.time[0] == np.datetime64("2020-01-01T" + {"0:00": "09", "5:30": "03:30", "UTC+8": "01"}[zone])


def test_a_stamp_of_zero_was_never_written(tmp_path):
    time = ("time", np.r_[0, 1.6e9 + 3600 * np.arange(9)], {"units": "seconds since 1970-01-01"})
    ds = open_record(write_raw(tmp_path / "in.nc", {"time": time, "x": ("time", wave(10), {})}))
    assert (ds.x.size, dropped(ds.x.attrs)) == (9, {"without a time": 1})


def test_ten_minute_stamps_as_float32_days(tmp_path):
    days = np.delete(26000 + np.arange(500) / 144, [100, 101, 300]).astype("f4")
    variables = {"time": ("time", days, {"units": "days since 1950-01-01"}), "x": ("time", wave(497), {})}
    path = write_raw(tmp_path / "in.nc", variables)
    filled = fill_file(path)
    assert where(filled, "x", *ESTIMATES) == [100, 101, 300]
    assert read_record(open_record(path)).panels[0].step == pytest.approx(1 / 144)
    np.testing.assert_array_equal(filled.time[where(filled, "x", 0)], xr.load_dataset(path).time)


def test_added_rows_are_stored_in_the_files_own_units(tmp_path):
    days = 26000 + np.arange(200) / 24
    time = ("time", np.delete(days, [50, 51]), {"units": "days since 1950-01-01"})
    fill_file(write_raw(tmp_path / "in.nc", {"time": time, "x": ("time", wave(198), {})}))
    stored = xr.load_dataset(tmp_path / "filled.nc", decode_cf=False).time
    np.testing.assert_allclose(stored, days, rtol=1e-15)
    assert "_FillValue" not in stored.attrs


def test_byte_flags_stay_bytes_and_a_period_stays_seconds(tmp_path):
    flag = {"_FillValue": -128, "flag_values": np.array([1, 4], "i1"), "flag_meanings": "good bad"}
    variables = {
        "time": hours(4),
        "period": ("time", np.array([6, 30, 8, 9.5]), {"units": "seconds"}),
        "period_qc": ("time", np.array([1, 4, -128, 1], "i1"), flag),
    }
    filled = fill_file(write_raw(tmp_path / "in.nc", variables), decode_timedelta=True)
    assert filled.period.values.tolist() == [6, 7, 8, 9.5]
    stored = xr.load_dataset(tmp_path / "filled.nc", decode_cf=False).period_qc
    assert (stored.dtype, stored.values.tolist()) == (np.int8, [1, 4, -128, 1])


def test_north_saturation_and_dry_days(tmp_path):
    rng, gap = np.random.default_rng(0), slice(200, 204)
    rain = np.zeros(400)
    rain[[40, 41, 300]] = 164, 30, 12
    ds = record(
        stamps(400, "1D"),
        wd=(holed(rng.normal(0, 5, 400) % 360, gap), {"units": "degrees_true"}),
        rh=(holed(np.minimum(100, 100 + 20 * np.cos((np.arange(400) - 202) / 8) - 18), gap), {"units": "%"}),
        rain=(holed(rain, gap), {"units": "mm"}),
    )
    ds.to_netcdf(tmp_path / "in.nc")
    filled = fill_gaps(open_record(tmp_path / "in.nc")).isel(time=gap)
    assert (abs((filled.wd + 180) % 360 - 180) < 20).all()
    assert ((filled.rh > 95) & (filled.rh_upper <= 100)).all()
    assert ((filled.rain >= 0) & (filled.rain < 1)).all()


def test_epic_time(tmp_path):
    variables = {
        "time": ("time", np.array([2448623, 2448623, 2448624], "i4"), {"units": "True Julian Day", "epic_code": 624}),
        "time2": ("time", np.array([0, 43200000, 43200000], "i4"), {"units": "msec since 0:00 GMT", "epic_code": 624}),
        "u_1205": ("time", np.array([0, 1, 3], "f4"), {}),
    }
    filled = fill_file(write_raw(tmp_path / "in.cdf", variables, form="NETCDF3_CLASSIC"), decode_times=False)
    np.testing.assert_array_equal(filled.time, stamps(4, "12h", "1992-01-01"))
    assert "time2_fill_flag" not in filled


@pytest.mark.filterwarnings("ignore")
def test_seadatanet_julian_dates_and_its_missing_flag(tmp_path):
    time = {"units": "days since -4713-01-01T00:00:00Z", "calendar": "julian", "standard_name": "time"}
    variables = {
        "TIME": ("INSTANCE MAXT", [2451016.25 + np.arange(4) / 4], time),
        "LEVEL": ("INSTANCE MAXT", [[1.0, 9, 3, 4]], {"coordinates": "TIME"}),
        "LEVEL_SEADATANET_QC": ("INSTANCE MAXT", np.array([[49, 57, 49, 49]], "i1"), {"_FillValue": 57}),
    }
    filled = fill_file(write_raw(tmp_path / "in.nc", variables))
    np.testing.assert_array_equal(filled.TIME[0], stamps(4, "6h", "1998-07-21 06:00"))
    assert filled.LEVEL.values.tolist() == [[1, 2, 3, 4]]


def test_groups_are_read_under_their_prefix(tmp_path):
    flag = {"flag_values": [1, 4], "flag_meanings": "good bad"}
    wind = {"speed": ("time", [1.0, 9, 3], {"ancillary_variables": "qc"}), "qc": ("time", [1, 4, 1], flag)}
    tree = {"/": xr.Dataset(coords={"time": stamps(3)}), "/payload/anemometer": xr.Dataset(wind)}
    xr.DataTree.from_dict(tree).to_netcdf(tmp_path / "in.nc", engine="netcdf4")
    assert fill(open_record(tmp_path / "in.nc")).payload_anemometer_speed.values.tolist() == [1, 2, 3]


def test_oceansites_data_modes_and_an_unwritten_time(tmp_path):
    mode = {"_FillValue": b" ", "flag_values": "R, D", "flag_meanings": "real-time delayed-mode"}
    variables = {
        "TIME": ("TIME", [0, 1, 3, 4, 9.969209968386869e36], hours(1)[2]),
        "TEMP": ("TIME DEPTH", [[0.0], [1], [3], [4], [5]], {"ancillary_variables": "TEMP_DM"}),
        "TEMP_DM": ("TIME DEPTH", np.array([["R"], [" "], ["D"], ["D"], ["D"]], "S1"), mode),
    }
    path = write_raw(tmp_path / "in.nc", variables, {"Conventions": "OceanSITES"}, "NETCDF3_CLASSIC")
    filled = through_a_file(fill(open_record(path)), tmp_path)
    assert filled.TEMP.values.ravel().tolist() == [0, 1, 2, 3, 4]
    assert summarise(filled).note[0] == "1 value dropped without a time"


def test_months_since(tmp_path):
    time = ("time", [0.0, 1, 3, 4], {"units": "months since 2000-01-01"})
    filled = fill_file(write_raw(tmp_path / "in.nc", {"time": time, "x": ("time", wave(4), {})}), decode_times=False)
    np.testing.assert_array_equal(filled.time, stamps(5, "MS", "2000"))


def test_a_string_with_an_encoding_and_gzip_under_any_name(tmp_path):
    variables = {"time": hours(3), "x": ("time", wave(3), {}), "station": ("", "CAP2", {"_Encoding": "ISO-8859-1"})}
    path = write_raw(tmp_path / "in.nc", variables)
    (tmp_path / "in.txt").write_bytes(gzip.compress(path.read_bytes()))
    assert through_a_file(fill(open_record(tmp_path / "in.txt")), tmp_path).station == "CAP2"


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.95])
def test_a_truncated_file_is_refused(form, share, tmp_path):
    path = write_raw(tmp_path / "in.nc", {"time": hours(999), "x": ("time", wave(999), {})}, form=form)
    assert open_record(path).x.count() == 999
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"in\.nc: .*truncated"):
        open_record(path)


@pytest.mark.parametrize(
    "content", [b"", b"Dear colleague,\nhello\n", bytes(range(256)), gzip.compress(b"a,b\n" * 99, mtime=0)[:20]]
)
def test_a_file_that_is_not_data_is_refused_by_name(content, tmp_path):
    (tmp_path / "in.nc").write_bytes(content)
    with pytest.raises(InputError, match=r"in\.nc: "):
        open_record(tmp_path / "in.nc")


def test_unzipping_stops_at_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("ocean_gapfill.files.opening.MOST_UNZIPPED_BYTES", 1000)
    (tmp_path / "in.gz").write_bytes(gzip.compress(bytes(2000)))
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        open_record(tmp_path / "in.gz")


def test_a_path_that_is_no_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.nc"):
        with pytest.raises(InputError, match="Give the path of a data file"):
            open_record(path)


def test_netcdf_csv_and_ndbc_text_give_the_same_estimates(tmp_path):
    columns = {"WDIR": (wave(300, 0) * 40 % 360).round(), "WSPD": wave(300, 8, 1).round(1), "WTMP": wave(300).round(1)}
    table = pd.DataFrame(columns, pd.Index(stamps(300), name="time")).drop(stamps(300)[100:110])
    table.iloc[50:55, 2] = np.nan
    table.to_xarray().to_netcdf(tmp_path / "a.nc")
    table.to_csv(tmp_path / "a.csv")
    rows = [f"{time:%Y %m %d %H %M} {a:3.0f} {b:4.1f} {c:5.1f}" for time, a, b, c in table.fillna(999).itertuples()]
    (tmp_path / "a.txt").write_text("\n".join(["#YY  MM DD hh mm WDIR WSPD  WTMP", *rows]))
    first, *others = (fill_gaps(open_record(tmp_path / f"a.{end}")) for end in ("nc", "csv", "txt"))
    assert len(where(first, "WTMP", *ESTIMATES)) == 15
    for other in others:
        xr.testing.assert_equal(other, first)
