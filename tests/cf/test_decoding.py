import netCDF4
import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.cf.decoding import decode
from ocean_gapfill.cf.evidence import missing_codes
from tests.record.builders import fill, hours, record, stamps, wave, where, write_raw
from tests.records import red_noise

NOISE = red_noise(500, 0.95)
SLOW = 1.4 * np.sin(np.arange(500) / 40) ** 5 * 1.5 + 0.02 * NOISE  # it passes through the codes
WAVES = (2 * np.exp(0.4 * NOISE)).round(2)
LOST = np.arange(500) // 10 % 12 == 3


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("readings", "code"),
    [
        *((WAVES, code) for code in (99, 99.99, -9, 32767, 7999, -999.9)),
        (5526 + NOISE, 9999),
        ((150 + 60 * NOISE).round() % 360, -99),
        (5 + 4 * NOISE, -99.9),
        (1015 + NOISE, 999),
        ((1014 + 9 * SLOW).round(2), 999),
        ((8 + 9 * SLOW).round(2), -9),
    ],
)
def test_a_code_is_blanked_kept_and_filled(readings, code, dtype):
    given = np.where(LOST, code, readings).astype(dtype)
    filled = fill(record(stamps(500), x=given))
    assert where(filled, "x", 1) == np.flatnonzero(LOST).tolist()
    np.testing.assert_array_equal(filled.x_original, np.where(LOST, given, np.nan))


def test_two_codes_in_one_column():
    assert missing_codes(np.r_[WAVES, -9999, -8888, 99]) == [-9999, -8888, 99]


@pytest.mark.parametrize("seed", range(5))
def test_real_readings_that_equal_a_code_stay(seed):
    noise = red_noise(3000, 0.97, seed=seed)
    series = {
        99: [np.minimum(85 + 9 * noise, 99).round(), (100 + 40 * noise).round(), np.exp(2.5 + noise).round()],
        999: [(1012 + 7 * noise).round()],
        -9: [(4 * noise).round()],
    }
    for code, kinds in series.items():
        for values in kinds:
            nearest = np.abs(values - code).argmin()
            values[nearest] = code if abs(values[nearest] - code) < 0.1 * np.ptp(values) else values[nearest]
            assert missing_codes(values) == []


def test_an_ndbc_year_saved_through_pandas_keeps_its_own_step_for_waves():
    measured = np.arange(500) % 6 == 4
    frame = record(stamps(500, "10min"), WVHT=np.where(measured, WAVES, 99), WSPD=7 + NOISE, TIDE=np.full(500, 99.0))
    filled = fill(frame.to_dataframe())
    assert where(filled, "WVHT", 0) == np.flatnonzero(measured).tolist()
    assert where(filled, "WVHT", 1, 2, 3) == []
    assert filled.TIDE.isnull().all()


def test_ndbcs_other_files_have_codes_by_column():
    ds = record(stamps(3), OTMP=[99, 99, 99.0], HEIGHT=[5526.0, 9999, 5527], DIR01=[99.0, 999, 98])
    decoded = decode(ds.assign_attrs(source="NDBC text"), og.Settings())
    assert [int(decoded[name].count()) for name in ds] == [0, 2, 2]


def test_the_user_says_which_numbers_are_codes():
    ds = record(stamps(500), x=np.where(LOST, 99, WAVES), y=np.where(LOST, -1, WAVES))
    filled = fill(ds, og.Settings(missing_codes={"x": [], "y": [-1]}))
    assert (where(filled, "x", 1), len(where(filled, "y", 1))) == ([], LOST.sum())


def test_decoding_twice_changes_nothing_and_leaves_the_input_alone():
    ds = record(stamps(500), WL=np.where(LOST, 99, WAVES), L=np.zeros(500))
    before, settings = ds.copy(deep=True), og.Settings(units={"WL": "ft"})
    once = decode(ds, settings)
    xr.testing.assert_identical(decode(once, settings), once)
    xr.testing.assert_identical(ds, before)
    assert once.WL.units == "ft"


def test_a_carried_packed_variable_stays_readable(tmp_path):
    packing = {"scale_factor": np.float32(0.1), "valid_range": np.int16([8000, 11000])}
    variables = {"time": hours(3), "x": ("time", wave(3), {}), "p": ("time", np.int16([10130, 10131, 10125]), packing)}
    settings = og.Settings(ignore=["p"])
    ds = og.open_record(write_raw(tmp_path / "in.nc", variables), settings=settings)
    og.write_record(fill(ds, settings), tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        np.testing.assert_allclose(file["p"][:].filled(np.nan), [1013, 1013.1, 1012.5], rtol=1e-6)


@pytest.mark.parametrize("packing", [{}, {"scale_factor": 0.5}])
def test_the_range_of_unsigned_bytes_is_unsigned(tmp_path, packing):
    attrs = {"_Unsigned": "true", "valid_range": np.uint8([0, 250]).view("i1"), **packing}
    variables = {"time": hours(4), "x": ("time", np.uint8([190, 253, 250, 20]).view("i1"), attrs)}
    filled = fill(og.open_record(write_raw(tmp_path / "in.nc", variables, form="NETCDF3_CLASSIC")))
    assert where(filled, "x", 0) == [0, 2, 3]
