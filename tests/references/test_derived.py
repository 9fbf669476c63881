import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from ocean_gapfill.core.panel import Panel, Series
from ocean_gapfill.record import read_record
from ocean_gapfill.references import open_references

HERE = (10.0, 20.0)


def test_components_in_separate_files_give_speed_and_direction(world):
    grid = world.grid(u10="m s**-1", v10="m s**-1", uo="m s-1", vo="m s-1")
    for east, north in (("u10", "v10"), ("uo", "vo")):
        grid[east][0], grid[north][0] = 3.0, 0.0
        grid[east][1], grid[north][1] = 0.0, -2.0
    offered = world.offered([grid[[name]] for name in grid])
    assert_allclose(offered["wind_speed(u10,v10)", *HERE][:2], [3, 2])
    assert_allclose(offered["wind_direction(u10,v10)", *HERE][:2], [270, 0], atol=1e-4)  # from the west, the north
    assert_allclose(offered["current_direction(uo,vo)", *HERE][:2], [90, 180])  # to the east, the south


def test_humidity_follows_from_the_dew_point(world):
    grid = world.grid(t2m="K", d2m="K")
    grid.t2m.values += 295
    grid.d2m.values += 288
    grid.t2m[0], grid.d2m[0] = 303.15, 283.15
    # The steam tables give 12.28 hPa at 10 °C, and 42.47 hPa at 30 °C.
    assert world.offered(grid)["humidity(t2m,d2m)", *HERE].iloc[0] == pytest.approx(100 * 12.28 / 42.47, abs=0.1)


@pytest.mark.parametrize("run_hours", [1, 12, 24])
def test_accumulated_fields_become_rates(world, run_hours):
    """ERA5 adds up each hour, forecasts half a day, and ERA5-Land a day."""
    light = np.maximum(np.sin(2 * np.pi * np.arange(world.rows) / 24), 0) * world.rng.uniform(200, 800, world.rows)
    rain = np.maximum(world.wander(), 0)
    run = (np.arange(world.rows) - 1) // run_hours
    grid = world.grid(ssrd="J m**-2", tp="m")
    for name, hourly in (("ssrd", 3600 * light), ("tp", rain / 1000)):
        grid[name][:] = pd.Series(hourly).groupby(run).cumsum().to_numpy()[:, None, None]
    offered = world.offered(grid)
    assert_allclose(offered["ssrd", *HERE][-500:], light[-500:], atol=0.01)
    assert_allclose(offered["tp", *HERE][-500:], rain[-500:], atol=1e-4)


def on_rows(world, stamps, start, step_days, rows):
    """A reference that reads its own time in days, on a grid of another step."""
    days = (stamps - pd.Timestamp(0)) / pd.Timedelta("1D")
    reference = xr.Dataset({"x": ("time", days.to_numpy() + 0.123, {"units": "m"})}, {"time": stamps})
    (series,) = open_references(reference, read_record(world.station())).offered
    panel = Panel(np.zeros((rows, 1)), (Series("y"),), start, step_days, dated=True)
    return series.on_rows_of(panel) - 0.123 - panel.times


@pytest.mark.parametrize(("own_hour", "station_hour"), [(12, 0), (0, 12)])
def test_daily_values_keep_their_day_whatever_the_hour_of_the_stamp(world, own_hour, station_hour):
    stamps = pd.date_range(f"2020-01-01 {own_hour}:00", periods=25)
    assert_allclose(on_rows(world, stamps, 18262 + station_hour / 24, 1.0, 25), (own_hour - station_hour) / 24)


def test_a_product_that_changes_its_step_has_no_false_gaps(world):
    slow = pd.date_range("2019-11-01", "2020-01-10", freq="3h")
    stamps = slow.union(pd.date_range(slow[-1], "2020-06-01", freq="h"))
    assert_allclose(on_rows(world, stamps, 18262, 1 / 24, 600), 0, atol=1e-6)
