import numpy as np
import pytest
import xarray as xr

from ocean_gapfill import InputError, open_record, write_record
from ocean_gapfill.files.atomic import whole_file
from tests.record.builders import fill, holed, record, stamps, wave


@pytest.mark.parametrize(
    "time",
    [
        stamps(30),
        stamps(30, "125ms"),
        stamps(30, "YS").astype("M8[ns]") + np.arange(30).astype("m8[ns]"),
        xr.date_range("0001-01-01", periods=30, freq="MS", calendar="360_day", use_cftime=True),
        np.arange(30) / 10,
    ],
)
def test_a_result_reads_back_exactly(time, tmp_path):
    ds = record(time, x=holed(wave(30), 4).astype("f4"), ok=np.ones(30, bool), note=["a"] * 29 + ["é"])
    filled = fill(ds.drop_isel(time=9).assign_attrs(flag=True, nothing=None, table={"a": 1}), draws=2)
    write_record(filled, tmp_path / "out.nc")
    back = xr.load_dataset(tmp_path / "out.nc")
    xr.testing.assert_equal(back, filled)
    assert (back.x.dtype, back.x_fill_flag.dtype) == (np.float32, np.int8)
    assert "_FillValue" not in back.time.encoding


@pytest.mark.parametrize("name", ["out.nc", "out.csv"])
def test_a_written_result_fills_again_to_the_same(name, tmp_path):
    filled = fill(record(stamps(30), x=(holed(wave(30), 4), {"valid_max": 15.9})))
    write_record(filled, tmp_path / name)
    xr.testing.assert_equal(fill(open_record(tmp_path / name)), filled)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("start", ["1500", "2020"])
def test_early_dates_and_the_reanalysis_epoch(start, tmp_path):
    ds = record(stamps(30, "6h", start), x=wave(30))
    ds.time.encoding["units"] = "hours since 1-1-1 00:00:0.0"
    write_record(ds, tmp_path / "out.nc")
    assert str(xr.load_dataset(tmp_path / "out.nc").time.values[1]).replace("T", " ").startswith(f"{start}-01-01 06:00")


def test_an_estimate_that_equals_the_missing_code_survives(tmp_path):
    ds = record(stamps(3), x=holed([98, 0, 100], 1))
    ds.x.encoding["_FillValue"] = 99.0
    write_record(fill(ds), tmp_path / "out.nc")
    assert xr.load_dataset(tmp_path / "out.nc").x[1] == 99


def test_nothing_is_replaced_unasked_or_written_in_part(tmp_path):
    ds, path = record(stamps(3), x=wave(3)), tmp_path / "out.nc"
    path.write_text("precious")
    with pytest.raises(InputError, match="--overwrite"):
        write_record(ds, path)
    with pytest.raises(KeyboardInterrupt), whole_file(path, overwrite=True) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["precious"]
    write_record(ds, path, overwrite=True)
    assert xr.load_dataset(path).equals(ds)


@pytest.mark.parametrize(("name", "message"), [("out.xlsx", ".nc or .csv"), ("no/out.nc", "no folder"), ("", "folder")])
def test_bad_outputs(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_record(record(stamps(3), x=wave(3)), tmp_path / name)


def test_a_slash_in_a_name_does_not_lose_the_result(tmp_path):
    write_record(fill(record(stamps(9), **{"km/h": holed(wave(9), 4)})), tmp_path / "out.nc")
    back = xr.load_dataset(tmp_path / "out.nc")
    assert back.km_h_fill_flag[4] == 1
    assert "km_h_fill_flag" in back.km_h.ancillary_variables


@pytest.mark.parametrize("name", ["a.nc", "a.csv"])
def test_a_numbered_variable_and_the_sign_of_zero_read_back(name, tmp_path):
    values = np.array([0.0, -0.0, 1.5, np.nan], "f4")
    write_record(xr.Dataset({7: ("time", values)}, {"time": stamps(4)}), tmp_path / name)
    assert open_record(tmp_path / name)["7"].values.tobytes() == values.tobytes()


def test_what_is_no_record_is_refused_and_leaves_no_file(tmp_path):
    ds = record(stamps(9), a=wave(9))
    with pytest.raises(InputError, match="no rows"):
        write_record(ds.isel(time=[]), tmp_path / "a.csv")
    with pytest.raises(InputError, match="Give a Dataset"):
        write_record(ds.a, tmp_path / "a.nc")
    with pytest.raises(InputError, match="illegal characters"):
        write_record(ds.assign_attrs({"a/b": 1}), tmp_path / "a.nc")
    assert not list(tmp_path.iterdir())
