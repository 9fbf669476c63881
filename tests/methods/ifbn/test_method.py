import os
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from pgmpy.inference import VariableElimination

import ocean_gapfill as og
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel, Series
from ocean_gapfill.methods.ifbn import IFBN
from ocean_gapfill.methods.ifbn.cliques import cells, eliminate
from ocean_gapfill.methods.ifbn.score import MAX_CELLS
from tests.causality.systems import autoregression, dataset, red_noise, scattered_gaps


def fit(values, **options):
    return IFBN(**options).fit(Panel.of(values), np.random.default_rng(0))


def chain(rows=3000, seed=0):
    """x2 drives x1, which drives x0, and x3 stands alone. The values, and the same with gaps."""
    rng = np.random.default_rng(seed)
    values = autoregression(np.diag([0.3, 0.3, 0.9, 0.5]) + np.diag([0.6, 0.7, 0], k=1), rows, rng)
    return values, scattered_gaps(values, 0.3, rng)


@pytest.fixture(scope="module")
def fitted():
    return fit(chain()[1])


@pytest.fixture(scope="module")
def finely_fitted():
    """With few states, the width of an interval blurs every answer."""
    return fit(chain(30_000)[1], states=16)


@pytest.mark.parametrize("seeded", [True, False])
@pytest.mark.parametrize("memory", [0, 0.9, 0.98])
def test_six_independent_variables_with_gaps_give_no_arcs(memory, seeded):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        assert not fit(scattered_gaps(red_noise(6, 730, rng, memory), 0.4, rng), seeded=seeded).graph().edges


def test_flows_set_the_directions_that_the_classic_network_cannot_know(fitted):
    assert set(fitted.graph().edges) == {("x2", "x1"), ("x1", "x0")}
    classic = fit(chain()[1], seeded=False).graph()
    assert set(classic.edges) != set(fitted.graph().edges)
    assert nx.utils.graphs_equal(nx.Graph(list(classic.edges)), nx.Graph(list(fitted.graph().edges)))


def test_required_and_forbidden_arcs():
    graph = fit(chain()[1], required=[["x3", "x0"]], forbidden=[("x2", "x1"), ("x1", "x2")]).graph()
    assert graph.has_edge("x3", "x0")
    assert not graph.has_edge("x2", "x1")
    assert not graph.has_edge("x1", "x2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": 1}, "whole number"),
        ({"states": 4.5}, "whole number"),
        ({"max_parents": 0}, "whole number"),
        ({"seeded": "no"}, "true or false"),
        ({"estimate": "median"}, "'mean' or 'mode'"),
        ({"required": ("x0", "x1")}, "pairs"),
        ({"required": [("x0", "x0")]}, "two different"),
        ({"required": [("x0", "x1")], "forbidden": [("x0", "x1")]}, "both required and forbidden"),
        ({"required": [("x0", "x1"), ("x1", "x0")]}, "cycle"),
        ({"forbidden": [("x0", "wind")]}, "no series 'wind'"),
        ({"required": [("x1", "x0"), ("x2", "x0")], "states": 40}, "fewer states"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        fit(chain(300)[1], **options)


def test_estimates_keep_observations_and_state_their_own_error(finely_fitted):
    truth, gappy = chain(10_000, seed=1)
    mean, variance = finely_fitted.estimate(Panel.of(gappy))
    missing = np.isnan(gappy)
    assert (mean[~missing] == truth[~missing]).all()
    assert not variance[~missing].any()
    error = np.mean((mean - truth) ** 2, axis=0, where=missing)
    np.testing.assert_allclose(error, np.mean(variance, axis=0, where=missing), rtol=0.2)
    assert error[1] < 0.5 * truth[:, 1].var()


def test_the_papers_estimate_is_the_midpoint_of_an_equal_interval():
    _, gappy = chain()
    mode = fit(gappy, states=5, estimate="mode").estimate(Panel.of(gappy))
    midpoints = np.linspace(np.nanmin(gappy[:, 1]), np.nanmax(gappy[:, 1]), 11)[1::2]
    assert abs(mode.mean[np.isnan(gappy[:, 1]), 1, None] - midpoints).min(axis=1).max() < 1e-12
    assert (mode.variance >= fit(gappy, states=5).estimate(Panel.of(gappy)).variance).all()


def test_draws_have_the_estimates_moments(fitted):
    panel = Panel.of(chain(40, seed=2)[1])
    draws, (mean, variance) = fitted.draw(panel, 4000, np.random.default_rng(0)), fitted.estimate(panel)
    assert (abs(draws.mean(axis=0) - mean) <= 5 * np.sqrt(variance / 4000) + 1e-9).all()
    np.testing.assert_allclose(draws.var(axis=0), variance, rtol=0.15, atol=1e-12)


def test_an_empty_series_and_values_beyond_the_edges_are_filled(fitted):
    mean, variance = fitted.estimate(Panel.of(np.array([[np.nan, np.nan, 1e6, np.nan], [1e6, np.nan, -1e6, np.nan]])))
    assert np.isfinite([mean, variance]).all()
    assert mean[0, 1] > 2


def test_units_and_the_order_of_variables_do_not_matter(fitted):
    panel = Panel.of(chain()[1])
    other = replace(panel, values=panel.values[:, ::-1] * 1000 + 273, series=panel.series[::-1])
    mean = IFBN().fit(other, np.random.default_rng(1)).estimate(other).mean
    np.testing.assert_allclose((mean[:, ::-1] - 273) / 1000, fitted.estimate(panel).mean, atol=1e-9)


def test_more_rows_earn_more_states():
    assert len(fit(chain(150)[1]).states[0]) < len(fit(chain(10_000)[1]).states[0])


@pytest.mark.parametrize("values", [[1.0, np.nan, 2, 4], [[1, 0], [2, 1], [np.nan, 0], [5, np.nan]]])
def test_tiny_panels(values):
    panel = Panel.of(np.array(values))
    mean = fit(panel.values).estimate(panel).mean
    assert mean[np.isnan(panel.values[:, 0]), 0] == pytest.approx(np.nanmean(panel.values[:, 0]), rel=0.1)


def test_cliques_stay_bounded_on_a_lattice():
    rng = np.random.default_rng(0)
    field = rng.normal(size=(4000, 7, 7))
    for i, j in np.ndindex(6, 6):
        field[:, i + 1, j + 1] = 0.7 * (field[:, i, j + 1] - field[:, i + 1, j]) + 0.3 * field[:, i + 1, j + 1]
    network = fit(scattered_gaps(field.reshape(4000, -1), 0.05, rng), states=8)
    assert max(cells(clique, [8] * 49) for clique in eliminate(network.parents, [8] * 49)) <= MAX_CELLS
    assert len(network.graph().edges) > 48


def test_the_graph_is_the_same_in_every_process_and_pgmpy_loads_late():
    script = """
import sys
import numpy as np
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods.ifbn import IFBN
IFBN(states=4)
assert "pgmpy" not in sys.modules
rng = np.random.default_rng(0)
values = rng.normal(size=(500, 1)) + 0.4 * rng.normal(size=(500, 6))
fitted = IFBN(seeded=False).fit(Panel.of(values), rng)
assert fitted.graph().edges
print(fitted.parents, [table.tobytes() for table in fitted.tables])
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_queries_equal_pgmpy_on_the_exported_network(fitted):
    network = fitted.to_pgmpy()
    assert network.check_model()
    given = {"x0": 2.5, "x2": -1.0}
    evidence = {name: f"s{np.digitize(value, network.nodes[name]['edges']) - 1}" for name, value in given.items()}
    expected = VariableElimination(network).query(["x1"], evidence, show_progress=False).values
    np.testing.assert_allclose(fitted.query("x1", given).probability, expected)


def test_queries_answer_in_physical_units(finely_fitted):
    truth, _ = chain(30_000, seed=3)
    answer, seen = finely_fitted.query("x1", {"x2": (2, np.inf)}), truth[truth[:, 2] > 2, 1]
    assert answer.mean == pytest.approx(seen.mean(), abs=0.4)
    assert answer.standard_deviation == pytest.approx(seen.std(), rel=0.2)
    np.testing.assert_allclose(answer.quantile([0.1, 0.9]), np.quantile(seen, [0.1, 0.9]), atol=0.7)
    assert finely_fitted.query("x1").mean == pytest.approx(np.nanmean(chain(30_000)[1][:, 1]), abs=0.1)


def test_a_direction_is_given_in_degrees():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 2 * np.pi, 2000)
    values = np.c_[np.sin(angle), np.cos(angle), 20 + 3 * np.sin(angle) + 0.2 * rng.normal(size=2000)]
    network = IFBN().fit(Panel(values, (Series("wind:sin"), Series("wind:cos"), Series("air"))), rng)
    assert network.query("air", {"wind": 90}).mean == pytest.approx(23, abs=0.5)
    assert network.query("air", {"wind": 270}).mean == pytest.approx(17, abs=0.5)
    with pytest.raises(InputError, match="is a direction"):
        network.query("wind")


@pytest.mark.parametrize("given", [{"sst": 1}, {"x0": "high"}, {"x0": np.nan}, {"x0": (2, 1)}, {"x0": (1, 2, 3)}])
def test_bad_queries(fitted, given):
    with pytest.raises(InputError, match=next(iter(given))):
        fitted.query("x1", given)


def test_a_direction_says_of_its_speed_what_the_record_does():
    rng, rows = np.random.default_rng(0), 6000
    direction, weather = rng.uniform(0, 360, rows), 8 * rng.weibull(2, rows)
    for westerly_gain in (0, 6):
        speed = weather + westerly_gain * (direction > 180)
        speed[:20] = 0  # a calm
        ds = dataset(np.c_[speed, direction], "h")
        ds.x0.attrs = {"standard_name": "wind_speed", "units": "m s-1"}
        ds.x1.attrs = {"standard_name": "wind_from_direction", "units": "degree"}
        model = og.fit(ds, "ifbn")
        assert bool(model.graph.edges) == bool(westerly_gain)
        for angle in (60, 270):
            answer, seen = model.query("x0", {"x1": angle}), speed[abs(direction - angle) < 30]
            assert answer.mean == pytest.approx(seen.mean(), abs=0.5)
            assert answer.standard_deviation == pytest.approx(seen.std(), rel=0.15)
        np.testing.assert_array_equal(model.fill(ds).x1, direction)
