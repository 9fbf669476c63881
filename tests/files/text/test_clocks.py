"""Time zones, the change of clocks and midnight, on simulated tables. pandas' own conversion is the oracle."""

import numpy as np
import pandas as pd
import pytest

import ocean_gapfill as og
from ocean_gapfill.cf.tally import is_utc, reading_notes, time_zone

UTC = pd.date_range("2022-05-14 03:00", periods=30, freq="h")
AUTUMN = pd.date_range("2022-11-05 20:00", periods=48, freq="30min", tz="UTC")
NEW_YORK = AUTUMN.tz_convert("America/New_York")


def table(header, cells):
    return f"{header},x\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(cells))


def times_of(ds):
    return ds[ds.x.dims[0]].values


@pytest.mark.parametrize(
    ("header", "form", "hours"),
    [
        ('"Date Time, GMT-07:00"', "%m/%d/%y %I:%M:%S %p", -7),
        ("time (UTC+8)", "%Y-%m-%d %H:%M", 8),
        ("Date,Time (AEST)", "%d/%m/%Y,%H:%M", 10),
        ("time (PST/PDT)", "%Y-%m-%d %H:%M", -7),
        ("time (GMT/BST)", "%Y-%m-%d %H:%M", 1),
        ("time [+05:30]", "%Y-%m-%d %H:%M", 5.5),
        ("time (Europe/Berlin)", "%Y-%m-%d %H:%M", 2),
        ("Time zone: UTC-3\ntime", "%Y-%m-%d %H:%M", -3),
        ("# Timezone = (UTC+09:30) Darwin\nyear,month,day,hour,minute", "%Y,%m,%d,%H,%M", 9.5),
        ("# All times are in GMT+10. Exported in UTC.\ntime", "%Y-%m-%d %H:%M", 10),
        ("time", "%Y-%m-%d %H:%M UTC+8", 8),
        ("time", "%a %b %d %Y %H:%M:%S GMT+0200 (CEST)", 2),
        ("time", "%d %b %Y %I:%M %p EST", -5),
        ("time", "%Y-%m-%dT%H:%M:%S.000-0330", -3.5),
        ("date,time", "%Y-%m-%d,%H:%M CEST", 2),
        ("time,timezone", "%Y-%m-%d %H:%M,America/Halifax", -3),
        ("time,UTC offset", "%Y-%m-%d %H:%M,-4", -4),
    ],
)
def test_a_zone_is_applied_wherever_it_is_stated(read, header, form, hours):
    ds = read(table(header, (UTC + pd.Timedelta(hours=hours)).strftime(form)))
    np.testing.assert_array_equal(times_of(ds), UTC)
    assert is_utc(ds)


def test_of_local_time_and_utc_the_second_is_taken(read):
    cells = [f"{time - pd.Timedelta('4h')},{time}" for time in UTC]
    np.testing.assert_array_equal(times_of(read(table("time (LST),time (UTC)", cells))), UTC)


def test_a_zone_of_several_meanings_is_named_and_not_guessed(read):
    text = table("time", UTC.strftime("%Y-%m-%d %H:%M IST"))
    np.testing.assert_array_equal(read(text).time, UTC)
    assert "'IST' is unknown" in reading_notes(read(text))[0]
    np.testing.assert_array_equal(read(text, time_zone="Asia/Kolkata").time, UTC - pd.Timedelta("330min"))


@pytest.mark.parametrize("order", [1, -1])
def test_the_hour_that_comes_twice_is_kept(read, order):
    true = AUTUMN.tz_convert(None)[::order]
    bare = table("time", NEW_YORK.strftime("%Y-%m-%d %H:%M")[::order])
    np.testing.assert_array_equal(read(table("time,tz_cd", NEW_YORK.strftime("%Y-%m-%d %H:%M,%Z")[::order])).time, true)
    np.testing.assert_array_equal(read(bare, time_zone="America/New_York").time, true)
    np.testing.assert_array_equal(read(bare).time, true - pd.Timedelta("5h"))
    assert "clocks went back on 2022-11-06" in reading_notes(read(bare))[0]
    assert not is_utc(read(bare))


def test_each_station_lives_the_hour_twice(read):
    hourly = NEW_YORK[::2].strftime("%Y-%m-%d %H:%M")
    ds = read(table("time,station", [f"{time},{name}" for time in hourly for name in "AB"]), time_zone="US/Eastern")
    np.testing.assert_array_equal(ds.time, AUTUMN[::2].tz_convert(None))
    np.testing.assert_array_equal(ds.x.values.ravel(), np.arange(48) + 0.5)


def test_rows_that_repeat_all_along_are_no_change_of_clocks(read):
    ds = read(table("time", AUTUMN.tz_convert(None).repeat(2)))
    assert not reading_notes(ds)


def test_a_time_that_the_zone_never_had_is_refused(read):
    with pytest.raises(og.InputError, match="02:00:00 never was in Europe/Berlin"):
        read(table("time", pd.date_range("2022-03-27", periods=6, freq="h")), time_zone="Europe/Berlin")


def test_the_setting_is_applied_once_to_a_file_and_to_a_dataset(tmp_path):
    frame = pd.DataFrame({"x": np.arange(30.0)}, pd.Index(UTC + pd.Timedelta("2h"), name="time"))
    frame.to_csv(tmp_path / "a.csv")
    settings = og.Settings(time_zone="+02:00")
    for ds in (og.open_record(tmp_path / "a.csv", settings=settings), frame.to_xarray()):
        filled = og.fill_gaps(ds, "linear", settings=settings)
        np.testing.assert_array_equal(filled.time, UTC)
        assert "setting time_zone" in time_zone(filled.time.variable)


@pytest.mark.parametrize("order", [1, -1])
def test_the_setting_spares_a_file_in_utc_beside_one_in_no_zone(order, tmp_path):
    (tmp_path / "a.csv").write_text(table("time", UTC + pd.Timedelta("2h")))
    pd.DataFrame({"y": np.sin(np.arange(30))}, UTC.rename("time")).to_xarray().to_netcdf(tmp_path / "b.nc")
    paths, settings = [tmp_path / "a.csv", tmp_path / "b.nc"][::order], og.Settings(time_zone="+02:00")
    assert "a.csv states no time zone" in reading_notes(og.open_record(*paths))[0]
    filled = og.fill_gaps(og.open_record(*paths, settings=settings), "linear", settings=settings)
    np.testing.assert_array_equal(filled.time, UTC)


def test_times_in_no_zone_do_not_become_utc_by_being_saved(read, tmp_path):
    og.write_record(read(table("time", UTC)), tmp_path / "a.nc")
    assert not is_utc(og.open_record(tmp_path / "a.nc"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lost", [[], [21, 22], [40, 41, 42, 43, 44]], ids=["whole", "after", "before"])
def test_midnight_under_the_date_of_the_day_that_it_ends(read, order, lost):
    true = pd.date_range("2022-05-14 03:00", periods=120, freq="h").delete(lost)[::order]
    written = true.where(true.hour != 0, true - pd.Timedelta("1D"))
    ds = read(table("time", written))
    np.testing.assert_array_equal(ds.time, true)
    assert "Midnight" in reading_notes(ds)[0]


@pytest.mark.parametrize("step", ["1D", "12h", "1h"])
def test_sound_midnights_stay_across_gaps(read, step):
    true = pd.date_range("2022-05-14", periods=400, freq=step)
    true = true[(true.day % 3 != 0) | (true.hour == 0)]
    np.testing.assert_array_equal(read(table("time", true)).time, true)
