import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from ocean_gapfill import InputError, Settings
from ocean_gapfill.record import read_record
from ocean_gapfill.record.summary import summarise
from tests.record.builders import ESTIMATES, fill, holed, record, stamps, wave, where

MINUTE = np.timedelta64(1, "m")


def steps_in_minutes(ds, settings=None):
    return sorted(round(panel.step * 1440, 3) for panel in read_record(ds, settings).panels)


def estimated_at(filled, name):
    return filled.time.values[where(filled, name, *ESTIMATES)]


@pytest.mark.parametrize("step", ["125ms", "1s", "6min", "1h", "1D", "5D", "30D", "MS", "ME", "QS", "YS", "YE"])
def test_absent_rows_come_back_at_their_own_times(step):
    time = stamps(60, step, "1950-01-01" if step[0] == "Y" else "2020-01-01")
    absent = [5, 13, 14, 15, 40]
    filled = fill(record(time, x=wave(60)).drop_isel(time=absent))
    np.testing.assert_array_equal(filled.time, time)
    assert where(filled, "x", 1) == absent


@pytest.mark.parametrize("day", ["15th", "middle"])
def test_monthly_stamps_inside_the_month(day):
    starts = stamps(49, "MS")
    time = starts[:-1] + (np.timedelta64(14, "D") if day == "15th" else np.diff(starts) / 2)
    ds = record(time, x=wave(48)).assign(time_bnds=(("time", "nv"), np.column_stack([starts[:-1], starts[1:]])))
    ds.time.attrs["bounds"] = "time_bnds"
    filled = fill(ds.drop_isel(time=[1, 2, 30]))
    xr.testing.assert_equal(filled.time_bnds, ds.time_bnds)


@pytest.mark.parametrize(("calendar", "year"), [("360_day", 360), ("noleap", 365), ("standard", 365.2422)])
@pytest.mark.parametrize("step", ["6h", "MS"])
def test_model_calendars(calendar, year, step):
    time = xr.date_range("0950-02-01", periods=150, freq=step, calendar=calendar, use_cftime=True)
    ds = record(time, x=wave(150)).drop_isel(time=[7, 8, 115])
    assert read_record(ds).panels[0].year == year
    assert fill(ds).indexes["time"].equals(time)
    assert isinstance(fill(ds).time.values[7], cftime.datetime)


@pytest.mark.parametrize(
    "time", [np.arange(50), np.arange(50) * 0.1, 1990 + np.arange(50) / 12, np.arange(50) * MINUTE]
)
def test_time_without_dates(time):
    filled = fill(record(time, x=wave(50)).drop_isel(time=[3, 4, 20]))
    assert filled.time.dtype.kind == time.dtype.kind
    np.testing.assert_allclose((filled.time.values - time[0]) / (time[1] - time[0]), np.arange(50), atol=1e-6)
    assert where(filled, "x", 1) == [3, 4, 20]


@given(st.integers(0, 10_000), st.floats(0, 0.2))
def test_jittered_stamps_are_kept_and_make_no_false_gaps(seed, jitter):
    rng = np.random.default_rng(seed)
    nominal = stamps(400, "10min")
    time = nominal + (rng.uniform(-jitter, jitter, 400) * 600).astype("m8[s]")
    absent = np.sort(rng.choice(np.arange(1, 399), 40, replace=False))
    ds = record(time, x=wave(400)).drop_isel(time=absent)
    filled = fill(ds)
    assert where(filled, "x", 1) == absent.tolist()
    xr.testing.assert_equal(filled.x.isel(time=where(filled, "x", 0)), ds.x)
    assert np.abs(filled.time.values - nominal).max() <= 3 * MINUTE


def test_dates_written_as_digits():
    filled = fill(record([20200130, 20200131, 20200202], x=wave(3)))
    np.testing.assert_array_equal(filled.time, stamps(4, "1D", "2020-01-30"))


def test_a_drifting_clock_makes_no_false_gaps():
    time = stamps(3000) + (np.arange(3000) * 2.5).astype("m8[s]")
    filled = fill(record(time, x=wave(3000)).drop_isel(time=[1000, 2500]))
    assert where(filled, "x", 1) == [1000, 2500]
    assert np.abs(filled.time.values - time).max() < 2 * MINUTE


@pytest.mark.parametrize("shift", [-10, 20, 30])
def test_gaps_follow_a_change_of_phase(shift):
    time = stamps(300) + np.where(np.arange(300) < 180, 0, shift) * MINUTE
    filled = fill(record(time, x=wave(300)).drop_isel(time=[50, 51, 250, 251]))
    np.testing.assert_array_equal(filled.time, time)


@pytest.mark.parametrize("steps", [("1h", "10min"), ("10min", "1h"), ("1h", "30min", "3h"), ("20min", "15min")])
def test_gaps_follow_a_change_of_rate(steps):
    intervals = np.repeat([pd.Timedelta(step).to_timedelta64() for step in steps], 150)
    time = stamps(1)[0] + np.cumsum(intervals)
    absent = [first + row for first in range(0, len(time), 150) for row in (70, 71, 72)]
    truth = record(time, x=(time - time[0]) / MINUTE)
    filled = fill(truth.drop_isel(time=absent))
    assert where(filled, "x", 1) == absent
    np.testing.assert_array_equal(filled.time, time)
    np.testing.assert_allclose(filled.x, truth.x)
    assert len(read_record(truth).panels) == len(steps)


def test_a_short_stretch_at_another_rate_at_the_start():
    time = np.append(stamps(40), stamps(1000, "10min", "2020-01-02 16:00"))
    assert fill(record(time, x=wave(1040))).sizes["time"] == 1040


def test_an_outage_between_two_rates_is_filled_at_the_slower():
    time = np.append(stamps(200), stamps(600, "10min", "2020-02-01"))
    filled = fill(record(time, x=wave(800)))
    assert set(np.diff(estimated_at(filled, "x"))) == {60 * MINUTE}


@pytest.mark.parametrize("share", [0.4, 0.6, 0.8, 0.9, 0.97])
@pytest.mark.parametrize("seed", range(4))
def test_values_lost_at_random_are_never_taken_for_a_slower_rate(share, seed):
    lost = np.random.default_rng(seed).random(3000) < share
    ds = record(stamps(3000), x=holed(wave(3000), lost), y=wave(3000))
    assert where(fill(ds), "x", 5) == []
    if share < 0.95:
        assert steps_in_minutes(ds[["x"]].dropna("time")) == [60]


def waves_and_wind(count=600, minutes=(40,)):
    time = stamps(count, "10min")
    waves = holed(wave(count, 2), ~np.isin(pd.DatetimeIndex(time).minute, minutes))
    return record(time, WVHT=(waves, {"units": "m"}), WSPD=(wave(count, 8), {"units": "m/s"}))


@pytest.mark.parametrize(("minutes", "step", "gaps"), [((40,), 60, 3), ((40, 50), 60, 3), ((10, 40), 30, 6)])
def test_a_variable_is_filled_at_its_own_rate(minutes, step, gaps):
    ds = waves_and_wind(minutes=minutes).drop_isel(time=range(120, 138))
    filled = fill(ds)
    assert steps_in_minutes(ds) == [10, step]
    assert len(where(filled, "WSPD", 1)) == 18
    assert len(where(filled, "WVHT", 1)) == gaps
    assert set(pd.DatetimeIndex(estimated_at(filled, "WVHT")).minute) <= set(minutes)
    assert len(where(filled, "WVHT", 0)) == ds.WVHT.count()
    assert filled.WVHT[where(filled, "WVHT", 5)].isnull().all()


def test_waves_alone_keep_their_rate_and_the_user_can_overrule_it():
    ds = waves_and_wind()
    assert where(fill(ds.WVHT), "WVHT", 1) == []
    assert len(where(fill(ds, Settings(steps={"WVHT": "10min"})), "WVHT", 1)) == 5 * 99


def test_a_lossy_slower_variable_keeps_its_rate():
    ds = waves_and_wind(3000)
    ds["WVHT"] = ds.WVHT.where(np.random.default_rng(0).random(3000) < 0.3)
    assert set(pd.DatetimeIndex(estimated_at(fill(ds), "WVHT")).minute) == {40}


@pytest.mark.parametrize("time", [np.arange(201), stamps(201)])
@pytest.mark.parametrize("stride", [2, 6])
def test_rows_that_are_empty_for_every_variable_are_gaps(time, stride):
    ds = record(time[:199], x=holed(wave(199), np.arange(199) % stride > 0))
    assert not fill(ds).x.isnull().any()


@pytest.mark.parametrize("hidden", [slice(501, 901, 2), slice(1801, 1999, 2)])
def test_a_passing_stretch_of_every_other_value_is_filled(hidden):
    filled = fill(record(stamps(2000), x=holed(wave(2000), hidden), y=wave(2000)))
    assert where(filled, "x", 1) == list(range(2000)[hidden])


def test_a_lasting_change_in_one_variables_rate_is_no_gap():
    filled = fill(record(stamps(2000), x=holed(wave(2000), slice(1001, None, 2)), y=wave(2000)))
    assert where(filled, "x", 5) == list(range(1001, 2000, 2))
    assert summarise(filled).note[0] == "500 values not due at the series' own time step (setting steps)"


def test_two_hours_in_six_are_no_burst():
    filled = fill(record(stamps(602), x=holed(wave(602), np.arange(602) % 6 > 1), y=wave(602)))
    assert len(where(filled, "x", 1)) == 400


@pytest.mark.parametrize("counts", [(24, 24), (20, 200), (200, 20)])
@pytest.mark.parametrize("steps", [("1h", "10min"), ("30min", "1h")])
def test_one_day_at_another_rate_invents_no_rows(counts, steps):
    first = stamps(counts[0], steps[0])
    time = np.r_[first, stamps(counts[1] + 1, steps[1], first[-1])[1:]]
    np.testing.assert_array_equal(fill(record(time, x=wave(len(time)))).time, time)


def test_bursts_are_not_filled_between():
    time = (stamps(100, "15min")[:, None] + np.arange(30).astype("m8[s]")).ravel()
    filled = fill(record(time, x=wave(3000)).drop_isel(time=range(300, 330)))
    assert (len(where(filled, "x", 0)), len(where(filled, "x", 1))) == (2970, 1)


def test_recurring_outages_of_a_continuous_instrument_are_filled():
    rows = np.arange(3000)
    ds = record(stamps(3000, "10min"), x=wave(3000)).isel(time=(rows < 1500) | (rows % 24 < 2) | (rows == 2999))
    assert fill(ds).sizes["time"] == 3000


def test_extra_reports_between_the_hours_are_kept_and_are_no_gaps():
    time = np.sort(np.append(stamps(200), stamps(200)[[20, 90, 91]] + 18 * MINUTE))
    extra = pd.DatetimeIndex(time).minute > 0
    filled = fill(record(time, wind=wave(203), sst=holed(wave(203), extra, 50)))
    assert len(where(filled, "wind", 0)) == 203
    assert where(filled, "sst", 5) == np.flatnonzero(extra).tolist()
    assert where(filled, "sst", 1) == [50]


def test_two_phases_on_one_axis_inform_each_other():
    one, other = record(stamps(200), a=wave(200)), record(stamps(200) + 50 * MINUTE, b=wave(200))
    ds = xr.merge([one.drop_isel(time=[9, 10]), other.drop_isel(time=[9, 10])], join="outer")
    filled = fill(ds)
    assert [panel.labels for panel in read_record(ds).panels] == [("a", "b")]
    np.testing.assert_array_equal(estimated_at(filled, "a"), one.time[9:11])
    np.testing.assert_array_equal(estimated_at(filled, "b"), other.time[9:11])


def test_another_axis_joins_as_a_predictor_but_not_across_its_own_gaps():
    slow = xr.DataArray(holed(np.arange(20.0) * 6, 10), {"t6": stamps(20, "6h")})
    fast = xr.DataArray(np.tile([350.0, 10], 240), {"t": stamps(480, "15min")}, attrs={"units": "degrees_true"})
    ds = record(stamps(100), x=wave(100)).assign(slow=slow, fast=fast)
    read = read_record(ds, Settings(predictors=["slow", "fast"]))
    (panel,) = read.panels
    assert [series.predictor_only for series in panel.series] == [False, True, True]
    columns = dict(zip(panel.labels, panel.values.T, strict=True))
    np.testing.assert_allclose(columns["slow"], holed(np.arange(100), slice(55, 66)))
    np.testing.assert_allclose((columns["fast"][1:] + 180) % 360, 180)
    assert "slow_fill_flag" not in fill(ds, read.settings)


def test_without_regridding_each_row_is_a_step():
    time = stamps(1)[0] + np.array([0, 1, 5, 6, 30, 31]) * MINUTE
    read = read_record(record(time, x=holed(range(6), 2)), regrid=False)
    np.testing.assert_array_equal(read.panels[0].values[:, 0], holed(range(6), 2))
    np.testing.assert_array_equal(read.times(), time)


def test_irregular_stamps_all_survive():
    time = stamps(1)[0] + np.cumsum(np.random.default_rng(1).integers(1, 7200, 500)).astype("m8[s]")
    ds = record(time, x=wave(500))
    filled = fill(ds)
    xr.testing.assert_equal(filled.x.isel(time=where(filled, "x", 0)), ds.x)
    assert filled.sizes["time"] < 750


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_shortest_records(count):
    assert where(fill(record(stamps(count), x=wave(count))), "x", 0) == list(range(count))


def test_redeployments_and_latitude_reach_the_panel():
    ds = record(stamps(100), x=wave(100)).assign_coords(lat=-42.5)
    (panel,) = read_record(ds, Settings(redeployments=["2020-01-02", "2020-01-03 00:30", "1999"])).panels
    assert (panel.redeployments, panel.latitude, panel.start) == ((24, 49), -42.5, 18262)
    assert read_record(ds, Settings(latitude=10)).panels[0].latitude == 10


@pytest.mark.parametrize("step", ["1min", "1h"])
def test_a_stray_stamp_is_refused_by_name(step):
    time = stamps(1000, step).copy()
    time[500] = np.datetime64("1970-01-01")
    with pytest.raises(InputError, match=r"1970-01-01 00:00:00 lies .* Correct that time"):
        read_record(record(time, x=wave(1000)))


def test_too_long_a_grid_and_too_many_series_are_refused():
    with pytest.raises(InputError, match="limit is 10,000,000 rows"):
        read_record(record(np.append(stamps(500, "1s"), stamps(500, "1s", "2022")), x=wave(1000)))
    field = xr.DataArray(np.broadcast_to(0.0, (1000, 1800, 3600)), {"time": stamps(1000)}, ("time", "y", "x"), "sst")
    with pytest.raises(InputError, match="6,480,000 series"):
        read_record(field)
