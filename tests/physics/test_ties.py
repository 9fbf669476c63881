"""Ties help and never hurt: the bias and coverage of what they return, from estimates whose errors are known."""

import gsw
import numpy as np
import pytest

import ocean_gapfill as og
from ocean_gapfill.core.panel import Panel, Quantity, Series
from ocean_gapfill.physics.constraints import Constraints
from tests.records import outages, record, red_noise, without

ROWS = 6000
GAP = outages(ROWS, 20, 0.3)
WIND = ("wind_eastward", "wind_northward", "wind_speed", "wind_direction")
CTD = ("water_temperature", "salinity", "density", "other")


def panel_of(truth, quantities, lost, gap=GAP):
    values = truth.copy()
    values[np.ix_(gap, lost)] = np.nan
    series = (Series(name, name, quantity=Quantity(name), circular="direction" in name) for name in quantities)
    return Panel(values, tuple(series))


def climatological(panel):
    """Each gap at its series' mean, with the series' spread as its error; and the same once reconciled."""
    missing = np.isnan(panel.values)
    before = np.where(missing, np.nanmean(panel.values, axis=0), panel.values)
    values, errors = before.copy(), missing * np.nanstd(panel.values, axis=0)
    Constraints.of(panel).reconcile(panel, values, errors)
    assert (values[~missing] == panel.values[~missing]).all() and (errors[~missing] == 0).all()
    return before, values, errors


def rms(values):
    return np.sqrt(np.mean(values**2, axis=0))


def wind():
    """Rounded as a logger would."""
    east, north = 4 + 3 * red_noise(ROWS, 0.3), -2 + 3 * red_noise(ROWS, 0.3, seed=1)
    direction = np.degrees(np.arctan2(east, north)).round() % 360
    return np.column_stack([east.round(1), north.round(1), np.hypot(east, north).round(1), direction])


@pytest.mark.parametrize(
    ("lost", "most"),
    [([2], 0.03), ([0, 1], 0.03), ([0, 1, 2], 1.001), ([0, 1, 3], 0.95), ([1, 2, 3], 1.01), ([0, 1, 2, 3], 1.001)],
)
def test_what_is_left_of_a_vector_helps_with_the_rest(lost, most):
    truth = wind()
    before, values, errors = climatological(panel_of(truth, WIND, lost))
    cells = np.ix_(GAP, [column for column in lost if column != 3])
    error = (values - truth)[cells]
    assert (rms(error) < most * rms((before - truth)[cells])).all()
    assert (abs(error.mean(axis=0)) < 0.15 * rms(error)).all()
    assert (np.mean(abs(error) < 1.96 * errors[cells], axis=0) > 0.9).all()
    assert (rms(errors[cells]) < 1.6 * rms(error)).all()


def test_a_direction_known_from_its_components_is_surest_in_a_strong_wind():
    truth = wind()
    _, values, errors = climatological(panel_of(truth, WIND, [3]))
    error = (values - truth + 180)[GAP, 3] % 360 - 180
    assert np.mean(abs(error) < 1.96 * errors[GAP, 3]) > 0.93
    assert errors[GAP & (truth[:, 2] > 8), 3].max() < 1 < errors[GAP & (truth[:, 2] < 1), 3].min()


def ctd(depth, knock_down):
    temperature, salinity = 8 + red_noise(ROWS, 0.5), 34.5 + 0.1 * red_noise(ROWS, 0.5, seed=1)
    pressure = depth + knock_down
    density = gsw.rho_t_exact(gsw.SR_from_SP(salinity), temperature, pressure)
    return np.column_stack([temperature, salinity, density.round(3), 10 * pressure])  # in kPa


@pytest.mark.parametrize("depth", [300, 2500])
@pytest.mark.parametrize(("lost", "most"), [([2], 0.02), ([1], 0.05), ([0], 0.02), ([0, 1], 0.95), ([1, 2], 1.001)])
def test_density_allows_for_pressure(depth, lost, most):
    truth = ctd(depth, 20 * red_noise(ROWS, 0.5, seed=2) ** 2)
    before, values, errors = climatological(panel_of(truth, CTD, lost))
    cells = np.ix_(GAP, lost)
    error = (values - truth)[cells]
    assert (rms(error) < most * rms((before - truth)[cells])).all()
    assert (abs(error.mean(axis=0)) < 0.15 * rms(error)).all()
    assert (np.mean(abs(error) < 1.96 * errors[cells], axis=0) > 0.9).all()


def test_without_a_pressure_sensor_the_edges_of_the_gap_show_a_knock_down():
    rows = np.arange(ROWS)
    truth, gap = ctd(300, 60 * np.exp(-(((rows - 2000) / 40) ** 2)))[:, :3], abs(rows - 2000) < 10
    _, values, errors = climatological(panel_of(truth, CTD[:3], [1], gap))
    error = (values - truth)[gap, 1]
    assert rms(error) < 0.08  # taken at face value, the density would put the salinity 0.35 off
    assert np.mean(abs(error) < 1.96 * errors[gap, 1]) > 0.9


def test_a_gust_gives_way_to_a_speed_that_its_components_settle():
    truth = wind()[:, :3]
    truth = np.column_stack([truth, 1.3 * truth[:, 2]])
    _, values, _ = climatological(panel_of(truth, (*WIND[:3], "wind_gust"), [2, 3]))
    assert abs(values - truth)[:, 2].max() < 0.2 and (values[:, 3] >= values[:, 2]).all()


def rain_total(reset_every):
    showers = 3 * np.maximum(red_noise(2400, 0.8) - 1, 0)
    return np.concatenate([np.cumsum(part) for part in np.split(showers, 2400 // reset_every)])


def test_a_running_total_rises_to_its_next_reading():
    truth, gap = rain_total(2400), outages(2400, 12, 0.25)
    ds = without(record(total=truth, other=red_noise(2400, seed=1)), total=gap)
    filled = og.fill_gaps(ds, n_samples=5, settings=og.Settings(running_totals=["total"]))
    assert (filled.total.diff("time") >= 0).all() and (filled.total_samples.diff("time") >= 0).all()
    assert ((filled.total_lower <= truth) & (truth <= filled.total_upper))[gap].mean() > 0.9
    assert abs((filled.total - truth)[gap].mean()) < 0.3
    dry = gap & (ds.total.to_series().ffill() == ds.total.to_series().bfill()).values
    assert dry.any() and (filled.total_upper[dry] == truth[dry]).all()


@pytest.mark.parametrize(("reset_every", "gap", "falls"), [(1200, slice(1190, 1210), 1), (24, slice(1000, 1070), None)])
def test_a_total_may_be_reset_within_a_gap(reset_every, gap, falls):
    truth = rain_total(reset_every)
    observed = truth.copy()
    observed[gap] = np.nan
    panel = Panel(observed[:, None], (Series("total", running_total=True),))
    line = np.linspace(truth[gap.start - 1], truth[gap.stop], gap.stop - gap.start)
    values, errors = truth.copy()[:, None], np.isnan(panel.values) * 1.0
    values[gap, 0] = line if falls else truth[gap]
    Constraints.of(panel).reconcile(panel, values, errors)
    if falls:
        assert (np.diff(values[:, 0]) < 0).sum() == falls and (abs(values[:, 0] - truth) <= 1.96 * errors[:, 0]).all()
    else:  # days of a total since midnight, which the edges say nothing of
        assert (values[:, 0] == truth).all()
