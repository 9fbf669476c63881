"""Outages of months, by their bias and coverage on simulated records."""

from dataclasses import replace

import numpy as np
import pytest

import ocean_gapfill as og
from ocean_gapfill.core import conjugate, linear
from ocean_gapfill.core.errors import NumericalWarning
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.ensemble.ensemble import fit_ensemble
from ocean_gapfill.methods import AUTO, Dynamic
from ocean_gapfill.methods.dynamic import structure
from tests.records import outages, record, red_noise, rmse, without

pytestmark = pytest.mark.filterwarnings("error::ocean_gapfill.core.errors.NumericalWarning")

ROWS = 1500  # days
YEAR = 2 * np.pi * np.arange(ROWS) / 365.2422
LOST = slice(600, 780)


def fill(truth, method="auto", settings=None, seed=0, **lost):
    return og.fill_gaps(without(truth, **lost), method, max_gap="5000D", settings=settings, seed=seed)


def inside(filled, truth, name, rows):
    return ((filled[f"{name}_lower"] <= truth[name]) & (truth[name] <= filled[f"{name}_upper"])).values[rows]


@pytest.mark.parametrize("method", ["auto", "dynamic", "regression"])
def test_twins_with_different_gaps_get_the_same_seasons(method):
    rows = slice(0, 500)
    sea = (4 * np.cos(YEAR) + 2 * red_noise(ROWS, 0.99))[rows]
    truth = record("1D", a=sea + 0.1 * red_noise(500, 0, 1), b=sea + 0.1 * red_noise(500, 0, 2))
    filled = fill(truth, method, a=slice(150, 300))
    assert abs((filled.a - truth.a)[150:300].mean()) < 0.1
    assert rmse(filled.a, truth.a, slice(150, 300)) < 0.2


def test_bands_hold_where_swings_are_slower_than_the_memory():
    held, errors = [], []
    for seed in range(0, 60, 3):
        weather, swing = red_noise(ROWS, 0.7, seed), red_noise(ROWS, 0.993, seed + 1)
        truth = record("1D", a=np.cos(YEAR) + weather + swing, b=weather + 0.3 * red_noise(ROWS, 0, seed + 2))
        filled = fill(truth, a=LOST)
        held.append(inside(filled, truth, "a", LOST).mean())
        errors.append(float((filled.a - truth.a)[LOST].mean()))
    assert 0.9 < np.mean(held) < 0.995
    assert abs(np.mean(errors)) < 2.5 * np.std(errors) / np.sqrt(len(errors))


def test_a_link_that_changes_with_the_season_is_followed():
    wind = red_noise(ROWS, 0.6)
    truth = record("1D", a=(0.5 + np.cos(YEAR)) * wind + 0.2 * red_noise(ROWS, 0, 1), wind=wind)
    filled = fill(truth, a=LOST)
    assert rmse(filled.a, truth.a, LOST) < 0.4  # a steady link leaves 0.7
    assert inside(filled, truth, "a", LOST).mean() > 0.88


def test_waves_that_grow_with_the_square_of_the_wind_are_not_too_low_in_storms():
    wind = abs(8 + 3 * red_noise(6000, 0.95))
    truth = record(wind=wind, waves=(0.3 + 0.025 * wind**2) * np.exp(0.1 * red_noise(6000, 0.9, 1)))
    lost = np.arange(6000) // 1500 == 2
    filled, storms = fill(truth, waves=lost), lost & (wind > 13)
    assert filled.waves.values[storms].mean() == pytest.approx(truth.waves.values[storms].mean(), rel=0.07)
    assert inside(filled, truth, "waves", storms).mean() > 0.88


def test_a_cycle_that_grows_with_the_level_is_followed():
    days = np.arange(3000)
    course = np.exp(
        days / 1200 + 0.4 * np.cos(2 * np.pi * days / 365.2422) + 0.15 * np.cos(4 * np.pi * days / 365.2422)
    )
    truth = record("30D", a=(course * np.exp(0.01 * red_noise(3000, 0)))[::30])
    lost = outages(100, 3, 0.25)
    error = (fill(truth, a=lost).a / truth.a - 1).values[lost]
    assert abs(error.mean()) < 0.02 and error.std() < 0.04


def test_a_lost_deployments_offset_is_in_its_band():
    held = []
    for seed in range(12):
        offsets = np.random.default_rng(seed).standard_normal(10)
        truth = record("1D", a=0.1 * red_noise(ROWS, 0.8, seed) + np.repeat(offsets, 150))
        settings = og.Settings(redeployments=list(truth.time.values[150::150]))
        held.append(inside(fill(truth, settings=settings, a=slice(600, 750)), truth, "a", slice(600, 750)).mean())
    assert np.mean(held) > 0.85


def test_a_model_follows_a_level_that_it_never_saw():
    summer, winter = (record(a=level + red_noise(2000, 0.95, seed)) for seed, level in enumerate((24, 8)))
    lost = outages(2000, 24, 0.25)
    filled = og.fit(summer).fill(without(winter, a=lost), settings=og.Settings(good_periods=[["2020", "2021"]]))
    assert abs((filled.a - winter.a)[lost].mean()) < 0.3
    assert inside(filled, winter, "a", lost).mean() > 0.88


def test_the_seed_hardly_moves_estimates_or_bands():
    a = red_noise(ROWS, 0.95)
    truth = record("1D", a=a, b=a + 0.5 * red_noise(ROWS, 0.9, 1))
    one, other = (fill(truth, seed=seed, a=LOST).isel(time=LOST) for seed in (0, 1))
    assert (abs(one.a - other.a) / one.a_standard_error).max() < 0.3
    np.testing.assert_allclose(one.a_standard_error, other.a_standard_error, rtol=0.1)


def test_a_reference_has_no_equation_and_its_gap_widens_the_band():
    sea = red_noise(4000, 0.9)
    panel = Panel.of(np.column_stack([sea + 0.2 * red_noise(4000, 0, 1), np.roll(sea, 2)]))  # two steps late
    panel = replace(panel, series=(panel.series[0], replace(panel.series[1], predictor_only=True, exogenous=True)))
    lost = np.zeros((4000, 2), bool)
    lost[1000:2000, 0] = lost[1400:1600, 1] = True
    ensemble = fit_ensemble(panel.hiding(lost), AUTO, 0)
    filled = ensemble.predict(panel.hiding(lost)).fill()
    assert list(ensemble.members[0].graph()) == ["x0"]
    assert rmse(filled.value[:, 0], panel.values[:, 0], slice(1000, 1390)) < 0.35
    assert filled.standard_error[1500, 0] > 2.5 * filled.standard_error[1200, 0]


def test_no_series_loses_its_neighbour_where_a_wide_record_is_cut(monkeypatch):
    monkeypatch.setattr(structure, "MOST_SERIES", 8)
    links = [red_noise(1500, 0.5, seed) for seed in range(19)]
    chain = np.column_stack([links[index] + links[index + 1] for index in range(18)])
    fitted = Dynamic().fit(Panel.of(chain), np.random.default_rng(0))
    graph = fitted.graph().to_undirected()
    assert len(fitted.parts) == 3
    assert all(graph.has_edge(f"x{index}", f"x{index + 1}") for index in range(17))


def test_series_that_are_nearly_all_gap_do_not_run_away():
    values = np.column_stack([red_noise(1000, 0.9, seed) for seed in range(12)])
    values[15:, 2:] = np.nan
    estimate = Dynamic().fit(Panel.of(values), np.random.default_rng(0)).estimate(Panel.of(values))
    assert abs(estimate.mean[-1, 2:] - values[:15, 2:].mean(axis=0)).max() < 0.5


def test_a_solver_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(conjugate, "MOST_STEPS", 2)
    with pytest.warns(NumericalWarning, match="the test"):
        conjugate.solve(lambda x: np.arange(1.0, 9) * x, lambda x: x, np.ones(8), 1e-6, "the test")


def test_a_failed_factorisation_says_so():
    with pytest.warns(NumericalWarning, match="singular"):
        assert np.isfinite(linear.inverse_root(np.ones((2, 2)))).all()
