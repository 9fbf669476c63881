import json
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import ocean_gapfill as og
from ocean_gapfill import InputError, Settings
from ocean_gapfill.record import read_record
from tests.record.builders import ESTIMATES, fill, holed, record, stamps, straight_lines, wave, where

SST = {"standard_name": "sea_surface_temperature", "units": "degC"}


def gappy():
    return record(stamps(60), sst=(holed(wave(60), slice(2), 10, slice(20, 30), 59).astype("f4"), SST), y=wave(60))


@given(st.lists(st.booleans(), min_size=3, max_size=40), st.integers(1, 8))
def test_max_gap_runs_from_the_observation_before_to_the_one_after(missing, hours):
    ds = record(stamps(len(missing)), x=holed(wave(len(missing)), np.array(missing)))
    filled = fill(ds, max_gap=f"{hours}h")
    expected = ds.x.values.copy()
    for before, after in pairwise(np.flatnonzero(ds.x.notnull())):
        if after - before <= hours:
            expected[before : after + 1] = np.linspace(expected[before], expected[after], after - before + 1)
    np.testing.assert_allclose(filled.x, expected)
    assert (filled.x.isnull() == filled.x_fill_flag.isin([5, 9])).all()


@pytest.mark.parametrize("length", ["10h", "10H", "600min", timedelta(hours=10), np.timedelta64(10, "h")])
def test_a_limit_never_fills_the_first_part_of_a_long_gap(length):
    assert where(fill(gappy(), max_gap=length), "sst", 1) == [10]


def test_a_gap_with_one_estimate_missing_is_left_whole_and_flagged_so():
    read = read_record(gappy())
    estimates = straight_lines(read.panels[0])
    estimates.value[25] = np.nan
    filled = read.filled([estimates])
    assert where(filled, "sst", *ESTIMATES) == [10]
    assert filled.sst_lower.count() == 1


def test_flags_and_companions():
    read = read_record(gappy(), Settings(sensor_error={"sst": 0.25}))
    estimates = straight_lines(read.panels[0], draws=3)
    estimates.outlier[5, 0] = estimates.climatology[24, 0] = True
    filled = read.filled([estimates], ["sst"], extrapolate=True, level=0.9, provenance={"seed": 7})
    assert [where(filled, "sst", flag) for flag in (2, 3, 4, 9)] == [[0, 1, 59], [24], [5], []]
    observed = gappy().sst.notnull().values
    assert filled.sst.values[observed].tobytes() == gappy().sst.values[observed].tobytes()
    np.testing.assert_array_equal(filled.sst_standard_error, np.where(observed, 0.25, 0.5))
    np.testing.assert_allclose(filled.sst_samples[2], filled.sst + 2 * ~observed)
    assert filled.sst_upper[observed].isnull().all()
    assert filled.sst_fill_flag.dtype == np.int8
    assert filled.sst.ancillary_variables == "sst_standard_error sst_lower sst_upper sst_fill_flag"
    assert filled.sst_standard_error.standard_name == "sea_surface_temperature standard_error"
    assert not {"sst_original", "y_fill_flag"} & set(filled)
    assert (filled.gapfill_seed, filled.gapfill_level, filled.gapfill_version) == (7, 0.9, og.__version__)
    assert json.loads(filled.gapfill_settings) == {"sensor_error": {"sst": 0.25}}


@pytest.mark.parametrize(
    ("step", "length", "climatology", "max_gap", "is_filled"),
    [
        ("1D", 100, True, None, False),
        ("1D", 100, False, None, True),
        ("1D", 89, True, None, True),
        ("1D", 100, True, "365D", True),
        ("MS", 9, True, None, True),
        ("MS", 10, True, None, False),
    ],
)
def test_only_a_long_gap_of_mostly_climatology_is_left(step, length, climatology, max_gap, is_filled):
    ds = record(stamps(200, step), x=holed(wave(200), slice(20, 20 + length)))
    assert fill(ds, climatology=climatology, max_gap=max_gap).x.count() == 200 - length * (not is_filled)


def test_the_input_is_neither_changed_nor_shared():
    ds = gappy().assign(sst_qc=("time", np.ones(60, "i1"))).assign_attrs(history="made")
    ds.sst.attrs |= {"valid_max": 15.9, "actual_range": [0, 1]}
    before = ds.copy(deep=True)
    filled = fill(ds)
    assert filled.history.startswith("made\n20")
    np.testing.assert_array_equal(filled.sst.actual_range, [filled.sst.min(), filled.sst.max()])
    for variable in filled.data_vars.values():
        variable.values[:], variable.attrs["touched"] = 0, 1
    xr.testing.assert_identical(ds, before)


def test_any_order_of_dimensions_a_data_array_and_dask():
    values = holed(wave(240), [30, 31, 100]).reshape(40, 3, 2)
    array = xr.DataArray(values, {"time": stamps(40), "depth": [1.0, 2.5, 10], "site": ["a", "b"]}, name="t")
    assert read_record(array).panels[0].labels[:3] == tuple(
        f"t[depth={place}]" for place in ("1,site=a", "1,site=b", "2.5,site=a")
    )
    expected = fill(array.to_dataset(), draws=2)
    turned = fill(array.transpose("depth", "time", "site").chunk(time=7), draws=2)
    assert turned.t_samples.dims == ("sample", "depth", "time", "site")
    xr.testing.assert_equal(turned.transpose("sample", *array.dims), expected)
    np.testing.assert_allclose(expected.t, array.interpolate_na("time"))
    assert fill(array, variables=["t[depth=1,site=a]"]).t.isnull().sum() == 2


def test_integers_are_filled_as_floats():
    filled = fill(record(stamps(4), level=np.array([0, 3, 0, 6], "i2")).drop_isel(time=2))
    np.testing.assert_array_equal(filled.level, [0, 3, 4.5, 6])


def test_a_second_fill_takes_estimates_for_gaps_and_keeps_the_originals():
    ds = gappy().drop_isel(time=[40, 41])
    first = fill(ds, Settings(bad_periods=[("2020-01-03 02:00", "2020-01-03 04:00", "sst")]), draws=2)
    tampered = first.assign(sst=first.sst.where(first.sst_fill_flag == 0, 99))
    second = fill(tampered.assign(sst=tampered.sst.where(first.sst.notnull())))
    assert first.sst_original.count() == 3
    xr.testing.assert_equal(second, first.drop_dims("sample"))
    assert second.sst.ancillary_variables == first.sst.ancillary_variables
    assert len(second.history.splitlines()) == 2
    assert where(fill(first, max_gap="2h"), "sst", 1) == [10]


def test_estimates_parted_from_their_flag_are_refused():
    with pytest.raises(InputError, match="without sst_fill_flag"):
        fill(fill(gappy()).sst)


def test_a_providers_variable_is_not_overwritten_by_a_companion():
    ds = gappy().assign(sst_standard_error=("time", np.full(60, 0.125)), y_lower=("time", wave(60, 3)))
    filled = fill(ds)
    np.testing.assert_array_equal(filled.sst_standard_error_given, ds.sst_standard_error)
    np.testing.assert_array_equal(filled.y_lower_given, ds.y_lower)
    assert "y_lower_given_fill_flag" in filled
    assert "sst_standard_error_given_fill_flag" not in filled


def test_calm_is_no_gap():
    speed, direction = np.full(20, 3.0), holed(np.zeros(20), 5, 12)
    speed[5] = 0
    filled = fill(record(stamps(20), wspd=speed, wdir=direction))
    assert (where(filled, "wdir", 5), where(filled, "wdir", 1)) == ([5], [12])


@pytest.mark.parametrize(("units", "half_turn"), [("degree", 180), ("radian", np.pi)])
def test_directions_come_back_in_the_records_own_range_and_unit(units, half_turn):
    read = read_record(record(stamps(5), wind_dir=(holed(np.full(5, -half_turn / 2), 2), {"units": units})))
    np.testing.assert_allclose(read.panels[0].values[0] % 360, 270)
    filled = read.filled([straight_lines(read.panels[0].with_values(read.panels[0].values % 360))])
    np.testing.assert_allclose(filled.wind_dir, -half_turn / 2)


def test_carried_variables_are_blank_in_added_rows_but_for_a_fixed_position():
    ds = record(stamps(6), x=wave(6), x_qc=np.ones(6, "i1"), lat=np.full(6, 50.0), lon=np.arange(6.0), ens=np.arange(6))
    filled = fill(ds.assign(station=("time", ["K2"] * 6)).drop_isel(time=3))
    assert [name for name in filled if name.endswith("fill_flag")] == ["x_fill_flag"]
    assert [filled[name].isnull().sum() for name in ("x_qc", "lat", "lon", "ens")] == [1, 0, 1, 1]
    assert filled.station[3] == "K2"


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("2020-01-01 01:00", periods=5, freq="h", tz="Europe/Paris"),
        pd.period_range("2020-01-01", periods=5, freq="h"),
        [f"2020-01-01T0{hour}:00:00Z" for hour in range(5)],
        ("time", np.arange(5), {"units": "Hours since 2020-01-01"}),
    ],
)
def test_other_forms_of_time(time):
    np.testing.assert_array_equal(fill(record(time, x=wave(5))).time, stamps(5))


@pytest.mark.parametrize(
    ("ds", "options", "message"),
    [
        (xr.Dataset({"x": ("depth", [1.0, 2])}, {"depth": [1, 2]}), {}, "no time axis"),
        (record(stamps(2), note=["a", "b"], qc=[1, 1]), {}, "no numeric variable"),
        (gappy().isel(time=slice(0)), {}, "no rows"),
        (record(np.full(3, "NaT", "M8[s]"), x=wave(3)), {}, "Every time stamp"),
        ([1.0, 2.0], {}, "open_record"),
        (gappy(), {"variables": ["sts"]}, "Did you mean sst"),
        (gappy(), {"variables": ["time"]}, "is not filled"),
        (gappy(), {"variables": []}, "No variable is named"),
        (gappy(), {"settings": Settings(bounds={"salt": (0, 1)})}, "no variable 'salt', which the settings name"),
        (gappy(), {"settings": Settings(predictors=["sst", "y"])}, "nothing to fill"),
        (gappy(), {"settings": Settings(bad_periods=[("2021", "2020")])}, "ends before it starts"),
        (gappy(), {"settings": Settings(redeployments=["03/04/2020"])}, "is no time"),
        (gappy(), {"settings": {"latitude": 3}}, "from_mapping"),
        *[(gappy(), {"max_gap": length}, "positive") for length in ("0D", "-1h", 0, -3, "NaT")],
        *[(gappy(), {"max_gap": length}, "such as") for length in (30, "30", "soon", "1M")],
        (record(np.arange(5), x=wave(5)), {"max_gap": "3D"}, "a number"),
    ],
)
def test_bad_input(ds, options, message):
    with pytest.raises(InputError, match=message):
        fill(ds, **options)


@pytest.mark.parametrize(
    "mapping",
    [{"bound": {}}, {"bounds": {"x": [2, 1]}}, {"sensor_error": {"x": -1}}, {"directions": "wd"}, {"latitude": 91}],
)
def test_bad_settings(mapping):
    with pytest.raises(InputError, match=next(iter(mapping))):
        Settings.from_mapping(mapping)
