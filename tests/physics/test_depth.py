"""Levels inform each other: bias and coverage on a simulated string, and profiles as stable as the observed ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator

import ocean_gapfill as og
from ocean_gapfill.core.panel import Panel, Quantity, Series
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.physics.interpolation import interpolate
from ocean_gapfill.physics.levels import profiles
from ocean_gapfill.physics.seawater import surface_density
from tests.records import outages, red_noise

ROWS = 3000
DEPTHS = np.array([10.0, 40, 70, 100, 103, 130, 160, 200])


def thermocline(depths=DEPTHS, seed=0):
    """A simulated thermocline that heaves by tens of metres, with fine structure and sensor noise."""
    centre = 105 + 20 * red_noise(ROWS, 0.98, seed)
    fine = sum(red_noise(ROWS, 0.9, seed + k)[:, None] * np.sin(depths / 12 * k + k) for k in (1, 2, 3))
    displaced = depths - centre[:, None] + fine
    return 20 - 8 * np.tanh(displaced / 45) + np.random.default_rng(seed).normal(0, 0.005, displaced.shape)


def levels(name, quantity, depths=DEPTHS):
    return tuple(Series(f"{name}{z}", name, f"depth={z}", quantity=Quantity(quantity), depth=z) for z in depths)


def string(values, depths=DEPTHS):
    return Panel(values, levels("T", "water_temperature", depths))


def reconciled(panel, estimates, error):
    missing = np.isnan(panel.values)
    values, errors = np.where(missing, estimates, panel.values), missing * error
    Constraints.of(panel).reconcile(panel, values, errors)
    return values, errors


def drawn(panel, estimates):
    values = np.where(np.isnan(panel.values), estimates, panel.values)
    Constraints.of(panel).enforce(panel, values)
    return values


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_the_cubic_is_scipys_on_even_levels():
    depths, values = np.array([0.0, 20, 27, 40, 60]), np.random.default_rng(0).normal(size=(50, 5))
    one = np.ones(50, np.intp)
    ours = interpolate(values, depths, 0.1, np.arange(50), 2, one, one).value
    assert ours == pytest.approx(PchipInterpolator(depths[[0, 1, 3, 4]], values[:, [0, 1, 3, 4]], axis=1)(27))


def test_two_moorings_in_one_file_are_two_profiles():
    series = [replace(each, station=name) for name in "AB" for each in levels("T", "other", [5, 1])]
    assert profiles(series) == [(1, 0), (3, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_levels_that_never_overlapped_correct_a_confident_wrong_estimate(seed):
    truth = thermocline(seed=seed)
    hidden = np.zeros_like(truth, bool)
    hidden[:2000, 4] = hidden[2000:, 3] = True
    values, errors = reconciled(string(np.where(hidden, np.nan, truth)), truth + 1.5, 0.35)
    error = (values - truth)[hidden]
    assert abs(error.mean()) < 0.05 and rms(error) < 0.15
    assert np.mean(abs(error) < 1.96 * errors[hidden]) > 0.9 and np.median(errors[hidden]) < 0.25


def test_a_string_whose_depths_change_with_every_deployment_is_one_profile():
    depths = np.add.outer([20.0, 60, 100, 140, 180], np.arange(6)).ravel()
    truth = thermocline(depths)
    hidden = np.arange(ROWS)[:, None] // 500 != np.arange(30) % 6
    values, errors = reconciled(string(np.where(hidden, np.nan, truth), depths), truth + 1.5, 0.35)
    error = (values - truth)[hidden]
    assert abs(error.mean()) < 0.1 and rms(error) < 0.25
    assert np.mean(abs(error) < 1.96 * errors[hidden]) > 0.9


def test_columns_of_a_table_are_levels_if_their_names_differ_only_in_numbers():
    depths = {"oxygen_20m": 20.0, "nitrate_5m": 5.0, "oxygen_2.5m": 2.5}
    assert profiles([Series(name, name, depth=depth) for name, depth in depths.items()]) == [(2, 0)]


@pytest.mark.parametrize("own_error", [0.02, 0.1, 0.3, 3.0])
def test_depth_never_hurts_and_its_errors_hold(own_error):
    depths = np.delete(DEPTHS, 4)
    scores, wrong = [], own_error * np.column_stack([red_noise(ROWS, 0.9, 90 + level) for level in range(7)])
    for seed in (20, 30, 40):
        truth = thermocline(depths, seed)
        hidden = np.column_stack([outages(ROWS, 30, 0.15, seed + level) for level in range(7)])
        values, errors = reconciled(string(np.where(hidden, np.nan, truth), depths), truth + wrong, own_error)
        scores.append([(values - truth)[hidden], wrong[hidden], errors[hidden]])
    after, before, stated = np.hstack(scores)
    assert rms(after) < 1.03 * min(rms(before), 0.6)
    assert abs(after.mean()) < 0.15 * rms(after)
    assert 0.9 < np.mean(abs(after) < 1.96 * stated) < 0.99


def test_a_thermistor_lost_for_months_is_filled_better_than_by_interpolation_in_depth():
    depths = np.delete(DEPTHS, 4)
    truth, lost = thermocline(depths), slice(900, 2100)
    coordinates = {"time": pd.date_range("2020", periods=ROWS, freq="6h"), "depth": ("depth", depths, {"units": "m"})}
    attrs = {"standard_name": "sea_water_temperature", "units": "degC"}
    ds = xr.Dataset({"T": (("time", "depth"), truth.copy(), attrs)}, coordinates)
    ds["T"][lost, 3] = np.nan
    filled = og.fill_gaps(ds).isel(time=lost, depth=3)
    cubic = PchipInterpolator(np.delete(depths, 3), np.delete(truth[lost], 3, axis=1), axis=1)(depths[3])
    assert rms(filled["T"].values - truth[lost, 3]) < rms(cubic - truth[lost, 3])
    assert ((filled.T_lower <= truth[lost, 3]) & (truth[lost, 3] <= filled.T_upper)).mean() > 0.88


def test_a_drawn_blackout_is_smooth_and_stable_and_keeps_its_spread():
    truth = thermocline()
    panel = string(np.where(outages(ROWS, 100, 0.2)[:, None], np.nan, truth))
    lost = np.isnan(panel.values[:, 0])
    assert rms((drawn(panel, truth) - truth)[lost]) < 0.03  # a real profile passes

    rough = truth + np.random.default_rng(0).normal(0, 0.8, truth.shape)
    draw = drawn(panel, rough)[lost]
    assert np.diff(rough).max() > 2 and np.diff(draw).max() < 0.05
    assert np.diff(draw)[:, 3].std() < 2 * np.diff(truth)[:, 3].std()
    assert draw[:, 3].std() == pytest.approx(truth[lost, 3].std(), rel=0.1)


def test_a_record_with_real_inversions_keeps_them():
    truth = thermocline()
    truth[:, 0] -= 4 * np.sin(np.arange(ROWS) / 80).clip(0)  # cold, fresh water on top in winter
    hidden = np.zeros_like(truth, bool)
    hidden[:, 0] = outages(ROWS, 100, 0.25)
    assert (np.diff(truth)[hidden[:, 0], 0] > 2).any()
    assert abs(reconciled(string(np.where(hidden, np.nan, truth)), truth, 0.2)[0] - truth).max() < 0.3


def test_a_rare_inversion_that_the_edges_of_a_gap_show_is_kept():
    truth = thermocline()
    truth[1000:1010, 0] = truth[1000:1010, 1] - 2
    observed = truth.copy()
    observed[1003:1007, 0] = np.nan
    assert abs(reconciled(string(observed), truth, 0.05)[0] - truth).max() < 0.2


def test_drawn_temperature_and_salinity_give_a_stable_density():
    depths = np.array([10.0, 30, 50, 70])
    temperature = 10 + 2 * np.column_stack([red_noise(ROWS, 0.9, level) for level in range(4)])
    salinity = np.full_like(temperature, 34.0)
    for _ in range(5):  # salinity makes up for temperature, so only the density is stratified
        salinity += (1026 + 0.002 * depths - surface_density(temperature, salinity)) / 0.78
    truth = np.hstack([temperature, salinity])
    series = levels("T", "water_temperature", depths) + levels("S", "salinity", depths)
    panel = Panel(np.where(outages(ROWS, 50, 0.2)[:, None], np.nan, truth), series)
    rough = truth + np.random.default_rng(0).normal(0, [0.3] * 4 + [0.05] * 4, truth.shape)
    draw = drawn(panel, rough)
    assert np.diff(surface_density(rough[:, :4], rough[:, 4:])).min() < -0.1
    assert np.diff(surface_density(draw[:, :4], draw[:, 4:])).min() > -1e-3


@pytest.mark.parametrize(
    "oddity", ["constant", "straight", "copies", "twins", "one row", "empty level", "never together"]
)
def test_odd_profiles_give_finite_estimates(oddity):
    depths, truth = DEPTHS[:4].copy(), thermocline(DEPTHS[:4])[:200]
    hidden = np.random.default_rng(0).random(truth.shape) < 0.3
    match oddity:
        case "constant":
            truth[:] = 4.0
        case "straight":
            truth[:] = -depths
        case "copies":
            truth[:, 1:3] = truth[:, :1]
        case "twins":
            depths[1] = depths[0]
        case "one row":
            hidden[1:] = True
        case "empty level":
            hidden[:, 1] = True
        case "never together":
            hidden = np.arange(200)[:, None] // 50 != np.arange(4)
    panel = string(np.where(hidden, np.nan, truth), depths)
    values, errors = reconciled(panel, truth, 0.1)
    assert np.isfinite([values, errors, drawn(panel, truth)]).all()
    assert (values[~hidden] == truth[~hidden]).all() and abs(values - truth).max() < 1


@settings(max_examples=40)
@given(
    depths=st.lists(st.sampled_from([0.0, 1, 2, 50, 4000]), min_size=2, max_size=6),
    missing=st.floats(0, 0.9),
    decimals=st.integers(-1, 3),
    seed=st.integers(0, 99),
)
def test_any_profile_keeps_its_observations_and_follows_a_change_of_units(depths, missing, decimals, seed):
    rng, depths = np.random.default_rng(seed), np.sort(depths)
    truth = rng.normal(10, 2, (120, len(depths))).round(decimals)
    observed = np.where(rng.random(truth.shape) < missing, np.nan, truth)
    estimates = truth + rng.normal(0, 1, truth.shape)
    values, errors = reconciled(string(observed, depths), estimates, 1.0)
    assert np.isfinite([values, errors, drawn(string(observed, depths), estimates)]).all()
    assert (values == observed)[~np.isnan(observed)].all() and (errors > 0)[np.isnan(observed)].all()
    scaled_values, scaled_errors = reconciled(string(1024 * observed, depths), 1024 * estimates, 1024.0)
    assert np.array([scaled_values, scaled_errors]) / 1024 == pytest.approx(np.array([values, errors]), abs=1e-6)
