"""Workbooks, Parquet and Zarr, the formats that are refused by name, and the count of every value."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import ocean_gapfill as og
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.repeats import in_order
from ocean_gapfill.cf.tally import dropped, reading_notes
from tests.record.builders import stamps, wave

TIMES, VALUES = pd.DatetimeIndex(stamps(40, "10min", "2020-01-13 23:00")), wave(40).round(3)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_a_sheet_of_notes_and_a_sheet_for_each_period(tmp_path):
    rows = [[time.date(), time.time(), value] for time, value in zip(TIMES, VALUES, strict=True)]
    top = [["Mooring 1"], [], ["Date", "Time", "Temp\n(°C)"]]
    notes = [["Instrument", "SBE 37"], ["Serial", 1234]]
    log = [["date", "remark"], [TIMES[0], "laid"], [TIMES[-1], "recovered"]]
    ds = og.open_record(
        workbook(tmp_path / "a.xlsx", notes=notes, log=log, early=top + rows[:25], late=top + rows[25:])
    )
    np.testing.assert_array_equal(ds.time, TIMES)
    np.testing.assert_array_equal(ds.Temp, VALUES)
    assert ds.Temp.units == "°C"
    assert reading_notes(ds) == ["Sheets of a.xlsx in which no time series could be read were passed over: notes, log."]


def test_a_fault_in_a_sheet_names_the_sheet_and_the_row(tmp_path):
    rows = [["time", "x"], *([time, value] for time, value in zip(TIMES, VALUES, strict=True))]
    rows[7][1] = "about 3"
    with pytest.raises(og.InputError, match="sheet data, line 8, column x"):
        og.open_record(workbook(tmp_path / "a.xlsx", data=rows))


@pytest.mark.parametrize(
    "arrange",
    [
        lambda table: table,
        lambda table: table.set_index("time").rename_axis(None).tz_localize("UTC").tz_convert("Asia/Tokyo"),
        lambda table: table.assign(time=(table.time - pd.Timestamp(0)) // pd.Timedelta("1s")),
        lambda table: table.assign(time=table.time.astype(str)).convert_dtypes(),
    ],
    ids=["column", "zoned index", "Unix time", "text"],
)
def test_parquet(arrange, tmp_path):
    arrange(pd.DataFrame({"time": TIMES, "sst (degC)": VALUES})).to_parquet(tmp_path / "a")
    ds = og.open_record(tmp_path / "a")
    np.testing.assert_array_equal(ds.time, TIMES)
    np.testing.assert_array_equal(ds.sst, VALUES)
    assert ds.sst.units == "degC"


def test_parquet_with_stations(tmp_path):
    table = pd.DataFrame({"time": TIMES.repeat(2), "site": ["A", "B"] * 40, "x": np.arange(80.0)})
    table.astype({"site": "category"}).to_parquet(tmp_path / "a")
    np.testing.assert_array_equal(og.open_record(tmp_path / "a").x, np.arange(80).reshape(40, 2))


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_gives_what_netcdf_gives(version, tmp_path):
    ds = xr.Dataset({"x": ("time", np.where(np.arange(40) == 7, np.nan, VALUES), {"units": "m"})}, {"time": TIMES})
    ds.x.encoding = {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -1}
    ds.to_netcdf(tmp_path / "a.nc")
    ds.to_zarr(tmp_path / "a.zarr", zarr_format=version, consolidated=False)
    xr.testing.assert_identical(og.open_record(tmp_path / "a.zarr"), og.open_record(tmp_path / "a.nc"))
    og.write_record(og.open_record(tmp_path / "a.zarr"), tmp_path / "b.nc")


def test_an_extra_that_is_not_installed_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("ocean_gapfill.files.stores.find_spec", lambda name: None)
    (tmp_path / "a").write_bytes(b"PAR1")
    with pytest.raises(og.InputError, match=r"ocean-gapfill\[parquet\]"):
        og.open_record(tmp_path / "a")


@pytest.mark.parametrize("library", [bz2, lzma])
def test_other_compressions(library, tmp_path):
    (tmp_path / "a").write_bytes(library.compress(pd.DataFrame({"x": VALUES}, TIMES).to_csv().encode()))
    np.testing.assert_array_equal(og.open_record(tmp_path / "a").x, VALUES)


def zipped(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.csv", "time,x\n")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda stream: scipy.io.savemat(stream, {"x": VALUES}), "MATLAB.*writetimetable"),
        (lambda stream: stream.write(b"GRIB\0\0\0\x02" + bytes(99)), "GRIB.*grib_to_netcdf"),
        (lambda stream: np.save(stream, VALUES), "NumPy"),
        (lambda stream: pickle.dump(VALUES, stream), "pickle"),
        (lambda stream: pd.DataFrame({"x": VALUES}).to_feather(stream), "Feather"),
        (lambda stream: stream.write(b"<!DOCTYPE html><p>404"), "web page"),
        (lambda stream: stream.write(b'{"table": {"rows": [[1, 2]]}}'), "JSON"),
        (lambda stream: stream.write(b"* Sea-Bird SBE 37\n*END*\n0A1B2C3D4E5F6071\n"), "SBE Data Processing"),
        (zipped, "zip archive.*Unpack"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_the_way_to_convert_it(write, message, tmp_path):
    write(stream := io.BytesIO())
    (tmp_path / "download").write_bytes(stream.getvalue())
    with pytest.raises(og.InputError, match=message):
        og.open_record(tmp_path / "download")


ROWS = st.tuples(st.integers(0, 25), st.sampled_from([5.0, 20.0, np.nan]), st.sampled_from([1.5, 2.5, 3.5, np.nan]))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(ROWS, max_size=60), st.sampled_from(["csv", "nc"]))
def test_every_value_is_in_the_record_or_counted(tmp_path_factory, extra, form):
    """Rows repeat, come in any order, and lack their time or their depth."""
    sound = [(hour, depth, 2.0) for hour in range(1, 40) for depth in (5.0, 20.0)]
    hours, depths, values = np.array([*extra, *sound]).T
    undated = (hours == 0) & (np.cumsum(hours == 0) < 3)
    times = pd.Timestamp("2020") + pd.to_timedelta(np.where(undated, np.nan, hours), "h")
    table, path = pd.DataFrame({"time": times, "depth": depths, "x": values}), tmp_path_factory.mktemp("rows") / "a"
    table.to_csv(path, index=False) if form == "csv" else table.to_xarray().to_netcdf(path)
    x = in_order(orthogonal(og.open_record(path)), og.Settings()).x
    assert x.sizes["depth"] == 2
    assert x.count() + sum(dropped(x.attrs).values()) == table.x.count()


@pytest.mark.parametrize("library", [bz2, gzip, lzma])
def test_a_damaged_compressed_file_is_called_that(library, tmp_path):
    packed = bytearray(library.compress(pd.DataFrame({"x": VALUES}, TIMES).to_csv().encode()))
    packed[100:120] = bytes(20)
    (tmp_path / "a").write_bytes(packed)
    with pytest.raises(og.InputError, match="truncated or damaged"):
        og.open_record(tmp_path / "a")


def test_zarr_groups_may_give_one_dimension_two_lengths(tmp_path):
    for group, bins in (("a", 2), ("b", 3)):
        ds = xr.Dataset({"x": (("time", "bin"), np.outer(VALUES, np.ones(bins)))}, {"time": TIMES})
        ds.to_zarr(tmp_path / "g.zarr", group=group, mode="a", consolidated=False)
    ds = og.open_record(tmp_path / "g.zarr")
    assert (ds.a_x.shape, ds.b_x.shape) == ((40, 2), (40, 3))
