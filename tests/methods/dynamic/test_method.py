from dataclasses import replace

import numpy as np
import pytest

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods import Dynamic
from ocean_gapfill.methods.dynamic import stretches, structure
from tests.records import outages, red_noise, rmse


def chain(rows, seed=0):
    """x0 drives x1 two steps later, x1 drives x2 a step later, and x3 is alone."""
    values = np.random.default_rng(seed).standard_normal((rows, 4))
    for row in range(2, rows):
        before = values[row - 1]
        values[row] += 0.6 * before + [0, 0.8 * values[row - 2, 0], -0.7 * before[1], 0]
    return values


def scattered(values, share, seed=1):
    return Panel.of(np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values))


def fit(panel, **options):
    return Dynamic(**options).fit(panel, np.random.default_rng(0))


@pytest.mark.parametrize("seeded", [True, False])
def test_the_true_arcs_and_lags_are_found_through_gaps(seeded):
    graph = fit(scattered(chain(6000), 0.2), seeded=seeded).graph()
    assert {edge for edge in graph.edges if graph.edges[edge]["strength"] > 0.01} == {("x0", "x1"), ("x1", "x2")}
    arc = graph.edges["x0", "x1"]
    assert arc["lags"][np.argmax(np.abs(arc["weights"]))] == 2


def test_independent_series_with_many_gaps_seldom_get_an_arc():
    records = [np.column_stack([red_noise(3000, seed=10 * trial + i) for i in range(6)]) for trial in range(5)]
    assert sum(len(fit(scattered(values, 0.4)).graph().edges) for values in records) <= 1  # of 150


def test_errors_match_the_kalman_smoother_that_knows_the_truth():
    from statsmodels.tsa.statespace.varmax import VARMAX

    values = chain(4000)[:, :3]
    panel = scattered(values, 0.3)
    lag_one, lag_two = 0.6 * np.eye(3), np.zeros((3, 3))
    lag_one[2, 1], lag_two[1, 0] = -0.7, 0.8
    truth = VARMAX(panel.values, order=(2, 0), trend="n", error_cov_type="diagonal")
    best = truth.smooth(np.r_[np.hstack([lag_one, lag_two]).ravel(), 1, 1, 1])
    estimate, missing = fit(panel).estimate(panel), np.isnan(panel.values)
    assert rmse(estimate.mean, values, missing) < 1.03 * rmse(best.smoothed_state[:3].T, values, missing)
    variance = np.diagonal(best.smoothed_state_cov)[:, :3]
    assert np.median(estimate.variance[missing] / variance[missing]) == pytest.approx(1, abs=0.08)


def test_the_pgmpy_model_holds_the_fitted_equations():
    fitted = fit(Panel.of(chain(6000)))
    model, scale = fitted.to_pgmpy(), fitted.anomalies.scale
    assert model.check_model()
    cpd = model.get_cpds("x2")
    weight = dict(zip(cpd.evidence, cpd.beta[1:], strict=True))
    assert weight["x1 (t-1)"] * scale[2] / scale[1] == pytest.approx(-0.7, abs=0.05)
    assert cpd.std * scale[2] == pytest.approx(1, abs=0.05)


def test_a_rarely_observed_series_keeps_its_variance_in_the_long_gap():
    values = np.column_stack([red_noise(8000), red_noise(8000, seed=1)])
    values[600:, 1] = np.nan
    variance = fit(Panel.of(values)).estimate(Panel.of(values)).variance
    assert variance[4000, 1] == pytest.approx(np.nanvar(values[:, 1]), rel=0.25)


def test_a_named_redeployment_keeps_each_side_at_its_own_level():
    values = 0.1 * red_noise(3000) + np.repeat([0, 3, 1], 1000)
    gap = np.zeros(3000, bool)
    gap[940:1030] = gap[2000:2100] = True
    panel = replace(Panel.of(np.where(gap, np.nan, values)), redeployments=(1000, 2000))
    assert rmse(fit(panel).estimate(panel).mean[:, 0], values, gap) < 0.15


def test_a_long_record_in_stretches_is_filled_as_it_is_whole(monkeypatch):
    values = chain(12_000)
    panel = Panel.of(np.where(outages(12_000, 10, 0.2)[:, None], np.nan, values))
    fitted = fit(panel, memory=20, robust=False)
    whole = fitted.estimate(panel)
    monkeypatch.setattr(stretches, "CELLS_AT_ONCE", 8000)
    assert len(list(stretches.stretches(np.isfinite(panel.values.T), 20))) > 4
    np.testing.assert_allclose(fitted.estimate(panel), whole, atol=0.05)


def test_very_many_series_are_parted_between_those_that_are_least_alike(monkeypatch):
    monkeypatch.setattr(structure, "MOST_SERIES", 4)
    values = np.column_stack([red_noise(2000, seed=i % 2) + 0.3 * red_noise(2000, 0, seed=9 + i) for i in range(6)])
    panel = scattered(values, 0.2)
    fitted = fit(panel)
    assert sorted(part.series[: part.filled].tolist() for part in fitted.parts) == [[0, 2, 4], [1, 3, 5]]
    assert rmse(fitted.estimate(panel).mean, values, np.isnan(panel.values)) < 0.4
    assert set(fitted.graph()) == set(panel.labels) < set(fitted.to_pgmpy())


def test_the_excerpt_that_is_learned_from_leaves_out_no_series():
    anomalies = np.ones((10, 200_000))
    anomalies[3, :101_000] = anomalies[3, 101_500:] = anomalies[4:, 90_000:110_000] = np.nan
    values, _ = stretches.excerpt(anomalies, ())
    assert values.shape[1] < 50_000
    assert np.isfinite(values[3]).sum() == 500


@pytest.mark.parametrize("options", [{"memory": 0}, {"memory": 2.5}, {"candidates": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Dynamic(**options)


def test_a_short_lived_sensor_informs_its_neighbour_but_is_no_parent_and_has_no_long_memory():
    level = red_noise(9000, 0.98)
    values = np.column_stack([level, level + 0.1 * red_noise(9000, 0.9, seed=1)])
    values[:4000, 1] = values[4600:, 1] = values[4200:4300, 0] = np.nan
    panel = Panel.of(values)
    fitted = fit(panel)
    network = fitted.parts[0].networks.long
    assert list(fitted.graph().edges) == [("x0", "x1")]
    assert network.stop[network.child == 1].max() < 100 < network.stop[network.child == 0].max()
    assert rmse(fitted.estimate(panel).mean[:, 0], level, slice(4200, 4300)) < 0.2
