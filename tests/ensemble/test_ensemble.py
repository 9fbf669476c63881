"""Blends and bands, on simulated records whose truth is known."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import ocean_gapfill as og
from ocean_gapfill.core.runs import runs
from ocean_gapfill.ensemble.holdout import hold_out
from tests.records import outages, record, red_noise, rmse, without

ROWS = 12_000


def covered(filled, truth, name, rows):
    return float(((filled[f"{name}_lower"] <= truth[name]) & (truth[name] <= filled[f"{name}_upper"]))[rows].mean())


@pytest.mark.parametrize("method", ["auto", "linear", "spline", "climatology", "ifbn,bridge"])
@pytest.mark.parametrize("length", [1, 12])
def test_bands_and_standard_errors_hold(method, length):
    truth = record(a=red_noise(ROWS), b=red_noise(ROWS) + red_noise(ROWS, 0.5, seed=1))
    gap = outages(ROWS, length, 0.25)
    gappy = without(truth, a=gap)
    model = og.fit(gappy, method)
    filled = model.fill(gappy)
    assert covered(filled, truth, "a", gap) == pytest.approx(0.95, abs=0.03)
    half = model.fill(gappy, level=0.5)
    assert covered(half, truth, "a", gap) == pytest.approx(0.5, abs=0.08)  # twice its scatter
    assert np.sqrt((filled.a_standard_error**2).mean()) == pytest.approx(rmse(filled.a, truth.a, gap), rel=0.2)


def test_bands_are_wider_in_storms_and_hold_in_both_weathers():
    stormy = np.arange(ROWS) % 1500 < 300
    truth, gap = record(a=red_noise(ROWS) * np.where(stormy, 4, 1)), outages(ROWS, 3, 0.25)
    filled = og.fill_gaps(without(truth, a=gap))
    width = filled.a_upper - filled.a_lower
    assert width[stormy].median() > 2.5 * width[~stormy].median()
    assert covered(filled, truth, "a", gap & stormy) > 0.9


def test_bands_lean_where_the_variable_is_skewed():
    truth, gap = record(a=np.exp(0.7 * red_noise(ROWS, 0.7))), outages(ROWS, 20, 0.25)
    filled = og.fill_gaps(without(truth, a=gap))
    assert (filled.a_upper - filled.a).mean() > 1.5 * (filled.a - filled.a_lower).mean()


def test_the_blend_follows_the_better_member_in_each_variable():
    truth = record(white=red_noise(4000, 0), walk=np.cumsum(red_noise(4000, 0, seed=1)))
    gap = outages(4000, 4, 0.25)
    gappy = without(truth, white=gap, walk=gap)
    *alone, blend = (og.fill_gaps(gappy, method) for method in ("linear", "climatology", ["linear", "climatology"]))
    for name in truth:
        assert rmse(blend[name], truth[name], gap) < 1.02 * min(rmse(one[name], truth[name], gap) for one in alone)


def test_drift_and_unnamed_shifts_are_not_pulled_back_to_the_mean():
    values = 0.05 * red_noise(ROWS, 0.8) + np.linspace(0, 3, ROWS) + 2 * (np.arange(ROWS) > 6050)
    gap = outages(ROWS, 200, 0.2)
    gap[5800:6400] = False
    gappy = without(record(a=values), a=gap)
    assert rmse(og.fill_gaps(gappy).a, values, gap) < 1.05 * rmse(og.fill_gaps(gappy, "linear").a, values, gap)


@pytest.mark.parametrize("method", ["auto", "linear", "bridge", "phaspasto", "kriging", "spline"])
def test_no_method_bridges_the_jump_at_a_named_redeployment(method):
    values = np.cumsum(0.01 * red_noise(3000, 0)) + 3 * (np.arange(3000) >= 1500)
    gappy = without(record(a=values), a=slice(1480, 1560))
    settings = og.Settings(redeployments=[gappy.time.values[1500]])
    filled = og.fill_gaps(gappy, method, settings=settings, n_samples=4)
    assert rmse(filled.a, values, slice(1480, 1560)) < 0.2
    assert rmse(filled.a_samples.mean("sample"), values, slice(1480, 1560)) < 0.3


@pytest.mark.parametrize("step", [0.01, 0.05])
def test_auto_is_no_worse_than_the_cubic_spline_on_lorenz(step):
    def lorenz(_, state):
        x, y, z = state
        return 10 * (y - x), 28 * x - y - x * z, x * y - 8 / 3 * z

    rows = np.arange(601)
    x = solve_ivp(lorenz, (0, 601 * step), [-8, 8, 27], t_eval=step * rows, rtol=1e-9).y[0]
    filled, odd = og.fill_gaps(without(record(x=x), x=slice(1, None, 2))), rows % 2 == 1
    assert rmse(filled.x, x, odd) <= rmse(CubicSpline(rows[::2], x[::2])(rows), x, odd)


def test_auto_drops_the_members_that_do_not_help():
    ds = record(a=red_noise(4000, 0.5), b=np.roll(red_noise(4000, 0.5), 1) + 0.3 * red_noise(4000, 0, seed=1))
    assert [type(member).__name__ for member in og.fit(ds).ensembles[0].members] == [
        "FittedDynamic",
        "FittedRegression",
    ]


def test_draws_have_the_records_variance_and_correlations_and_cover_each_gaps_mean():
    a = red_noise(ROWS)
    truth, gap = record(a=a, b=0.8 * a + 0.6 * red_noise(ROWS, seed=1)), outages(ROWS, 30, 0.3)
    filled = og.fill_gaps(without(truth, a=gap, b=gap), n_samples=100)
    a, b = (filled[f"{name}_samples"].transpose("sample", "time").values for name in "ab")
    assert (a[:, ~gap] == truth.a.values[~gap]).all()
    assert a[:, gap].var() == pytest.approx(truth.a.values[gap].var(), rel=0.2)
    assert np.corrcoef(a[:, gap].ravel(), b[:, gap].ravel())[0, 1] == pytest.approx(0.8, abs=0.05)
    assert np.corrcoef(a[:, gap].ravel(), a[:, np.roll(gap, 1)].ravel())[0, 1] == pytest.approx(0.9, abs=0.03)
    ranks = [np.mean(a[:, i:j].mean(axis=1) < truth.a.values[i:j].mean()) for i, j in zip(*runs(gap), strict=True)]
    assert np.mean(abs(np.subtract(ranks, 0.5)) <= 0.475) == pytest.approx(0.95, abs=0.04)


def test_held_out_runs_resemble_the_records_own_gaps():
    observed = np.ones((ROWS, 3), bool)
    observed[outages(ROWS, 25, 0.1), :2] = observed[outages(ROWS, 1, 0.1), 2] = False
    hidden = hold_out(observed, [[0, 1], [2]], np.random.default_rng(0))
    assert not (hidden & ~observed).any() and not hidden[[0, -1]].any()
    assert (hidden[:, 0] == hidden[:, 1]).all()
    lengths = [np.diff(runs(column), axis=0).ravel() for column in hidden.T[1:]]
    assert [np.bincount(each, each).argmax() for each in lengths] == [25, 1]
