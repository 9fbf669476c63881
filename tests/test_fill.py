import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ocean_gapfill as og
from ocean_gapfill.fill import fit_and_fill
from ocean_gapfill.methods import METHODS
from ocean_gapfill.model import FillOptions
from ocean_gapfill.record import read_record
from tests.records import outages, record, red_noise, without

ROWS = 1200
GAP = outages(ROWS, 8, 0.2)
TRUTH = record(a=red_noise(ROWS), b=red_noise(ROWS) + 0.5 * red_noise(ROWS, seed=1))
GAPPY = without(TRUTH, a=GAP, b=outages(ROWS, 2, 0.2, seed=1))
# The fraction keeps them from being read as switches, or as codes for missing such as -999.
readings = st.floats(-1e6, 1e6, width=32).map(lambda value: value + 0.0123)
tables = arrays(float, st.tuples(st.integers(2, 40), st.integers(1, 3)), elements=readings | st.just(np.nan))


def assert_sound(ds, filled):
    for name in ds:
        observed, estimated = ds[name].notnull(), filled[f"{name}_fill_flag"].isin([1, 2, 3])
        assert (filled[name] == ds[name])[observed].all()
        assert (filled[name].notnull() == (observed | estimated)).all()
        lower, value, upper = (filled[name + part][estimated] for part in ("_lower", "", "_upper"))
        assert ((lower <= value) & (value <= upper) & np.isfinite(upper - lower)).all()
        assert (filled[f"{name}_standard_error"][estimated] >= 0).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", ["auto", *METHODS])
@given(tables)
def test_any_small_table_is_filled_soundly(method, values):
    values[0, 0] = 1
    ds = record(**dict(zip("abc", values.T, strict=False)))
    before = ds.copy(deep=True)
    filled = og.fill_gaps(ds, method, extrapolate=True, n_samples=2)
    xr.testing.assert_identical(ds, before)
    assert_sound(ds, filled)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_constant_empty_sparse_and_copied_variables_are_ordinary():
    sparse = np.full(ROWS, np.nan)
    sparse[[100, 130]] = 1, 2
    odd = record(constant=np.where(GAP, np.nan, 7), empty=np.full(ROWS, np.nan), sparse=sparse, copy=2 * GAPPY.b.values)
    ds = GAPPY.merge(odd)
    filled = og.fill_gaps(ds, n_samples=2)
    assert_sound(ds, filled)
    assert (filled.constant == 7).all() and filled.empty.isnull().all()


@pytest.mark.parametrize("rows", [100, 150, 400, 700])
def test_short_hourly_records_of_tides_are_ordinary(rows):
    tide = np.sin(np.arange(rows) / 1.98) * (1 + 0.5 * red_noise(rows, 0.98)) + 0.05 * red_noise(rows, 0, seed=1)
    ds = without(record(a=tide), a=outages(rows, 3, 0.2))
    assert_sound(ds, og.fill_gaps(ds))


def test_fill_gaps_is_fit_then_fill():
    xr.testing.assert_equal(og.fill_gaps(GAPPY, n_samples=2, seed=3), og.fit(GAPPY, seed=3).fill(GAPPY, n_samples=2))


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (1.8, 32), (1e5, -1e7)])
def test_a_change_of_units_changes_the_answer_by_just_that(factor, offset):
    plain, changed = og.fill_gaps(GAPPY), og.fill_gaps(GAPPY.assign(a=GAPPY.a * factor + offset))
    for name in ("a", "a_lower", "a_upper"):
        np.testing.assert_allclose((changed[name] - offset) / factor, plain[name], atol=1e-4)
    np.testing.assert_allclose(changed.b, plain.b, atol=1e-4)


def test_the_order_of_variables_does_not_matter():
    xr.testing.assert_equal(og.fill_gaps(GAPPY), og.fill_gaps(GAPPY[["b", "a"]]))


def test_bands_nest_by_level():
    model = og.fit(GAPPY)
    bands = [model.fill(GAPPY, level=level).isel(time=GAP) for level in (0.3, 0.8, 0.95, 0.999)]
    assert (np.diff([band.a_upper for band in bands], axis=0) > 0).all()
    assert (np.diff([band.a_lower for band in bands], axis=0) < 0).all()


def test_the_same_seed_gives_the_same_bytes_in_another_process_which_loads_no_heavy_library(tmp_path):
    GAPPY.to_netcdf(tmp_path / "in.nc")
    script = (
        "import sys, xarray as xr, ocean_gapfill as og;"
        "og.fill_gaps(xr.load_dataset('in.nc'), n_samples=2).to_netcdf('out.nc');"
        "heavy = {'pgmpy', 'networkx', 'matplotlib', 'sklearn', 'utide', 'scipy.stats', 'scipy.optimize'};"
        "assert not heavy & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "out.nc"), og.fill_gaps(GAPPY, n_samples=2))


@pytest.mark.parametrize("method", ["auto", "linear", "ifbn,phaspasto"])
@pytest.mark.parametrize("seed", range(3))
def test_a_year_long_blackout_is_left_unless_asked_for(method, seed):
    days = np.arange(2200)
    ds = record("1D", a=3 * np.cos(days / 58.13) + red_noise(2200, seed=seed), b=red_noise(2200, 0.7, seed=9))
    ds = without(ds, a=np.r_[100:110, 800:1165], b=slice(800, 1165))
    flag = og.fill_gaps(ds, method).a_fill_flag
    assert (flag[800:1165] == 9).all() and (flag[100:110] != 9).all()
    assert (og.fill_gaps(ds, method, max_gap="400D").a_fill_flag[900:1065] == 3).all()


def test_years_between_two_deployments_are_not_invented_for_a_series_with_slow_swings():
    rows = 4 * 8760
    values = red_noise(rows, 0.8) + 0.8 * red_noise(rows, 0.998, seed=1) + 0.5 * red_noise(rows, 0, seed=2)
    ds = without(record(a=values, b=red_noise(rows, seed=3)), a=slice(8760, -8760), b=slice(8760, -8760))
    assert (og.fill_gaps(ds).a_fill_flag[8760:-8760] == 9).all()


def test_a_long_gap_that_another_sensor_explains_is_filled():
    a = red_noise(2200)
    ds = without(record("1D", a=a, b=a + 0.3 * red_noise(2200, seed=1)), a=slice(800, 1165))
    filled = og.fill_gaps(ds, variables=["a"])
    assert (filled.a_fill_flag[800:1165] == 1).all() and "b_fill_flag" not in filled


def test_naming_a_variable_changes_none_of_its_estimates_and_refits_only_it_and_what_is_tied_to_it():
    wind = 8 + 2 * red_noise(ROWS)
    truth = record(
        wind=(wind, "wind_speed", "m s-1"),
        gust=(wind + abs(0.3 * red_noise(ROWS, 0, seed=1)), "wind_speed_of_gust", "m s-1"),
        other=wind + red_noise(ROWS, seed=2),
    )
    ds = without(truth, wind=GAP, gust=outages(ROWS, 40, 0.3, seed=1), other=outages(ROWS, 30, 0.2, seed=2))
    model, filled = fit_and_fill(read_record(ds), "auto", FillOptions(["gust"], n_samples=2))
    whole = og.fit(ds).fill(ds, n_samples=2)
    for part in ("", "_lower", "_upper", "_fill_flag", "_samples"):
        xr.testing.assert_equal(filled[f"gust{part}"], whole[f"gust{part}"])
    (ensemble,) = model.ensembles
    regressed = {equation.target for equation in ensemble.members[ensemble.names.index("regression")].equations}
    assert {ensemble.series[ensemble.blend.channels.columns[each]].label for each in regressed} == {"wind", "gust"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "no method 'magic'"),
        ({"method": []}, "not a method"),
        ({"level": 95}, "level"),
        ({"n_samples": -1}, "samples"),
        ({"n_samples": 10**7}, "4 GB"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(og.InputError, match=cause):
        og.fill_gaps(GAPPY, **options)
