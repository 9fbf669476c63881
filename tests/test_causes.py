import gsw
import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.causes import link_table
from tests.causality.systems import SIX, autoregression, dataset, red_noise, scattered_gaps, six_variables


def driven_pair(rows, rng):
    """x1 drives x0."""
    return autoregression(np.array([[0.5, 0.5], [0, 0.6]]), rows, rng)


def test_the_six_variable_system_gives_its_seven_links_and_few_others():
    true, false_shares = {(f"x{source}", f"x{target}") for source, target in SIX}, []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        links = set(og.causal_graph(dataset(scattered_gaps(six_variables(10_000, rng), 0.3, rng)), resamples=0).edges)
        assert links >= true
        false_shares.append(len(links - true) / len(links))
    assert np.mean(false_shares) <= 0.05


def test_a_shared_annual_cycle_makes_no_links_once_it_is_removed():
    rng, alarms = np.random.default_rng(0), {True: 0, False: 0}
    for _ in range(60):
        cycle = 20 * np.sin(2 * np.pi * np.arange(1500)[:, None] / 365.25 + rng.uniform(0, 2, 6))
        ds = dataset(scattered_gaps(red_noise(6, 1500, rng) + cycle, 0.3, rng))
        for removed in alarms:
            alarms[removed] += bool(og.causal_graph(ds, remove_cycles=removed, resamples=0).edges)
    assert alarms[True] <= 3
    assert alarms[False] > 15


def test_links_carry_their_values_and_a_link_from_one_episode_is_unstable():
    rng = np.random.default_rng(0)
    values = np.c_[driven_pair(2500, rng), rng.normal(size=(2500, 2))]
    values[1000:1030, 2] *= 10
    values[1001:1031, 3] += values[1000:1030, 2]
    ds = dataset(values)
    graph, flows = og.causal_graph(ds, false_discovery_rate=0.9), og.information_flow(ds, max_delay=24)
    link = graph.edges["x1", "x0"]
    assert {name: link[name] for name in flows} == flows.sel(source="x1", target="x0").to_pandas().to_dict()
    assert link["count"] == 2499
    assert link["stability"] == 1
    assert graph.edges["x2", "x3"]["stability"] < 0.8
    assert link_table(graph).equals(link_table(og.causal_graph(ds, false_discovery_rate=0.9)))
    assert link_table(graph).strength.is_monotonic_decreasing


def test_a_moving_window_shows_a_link_reverse():
    rng = np.random.default_rng(0)
    ds = dataset(np.r_[driven_pair(1000, rng), driven_pair(1000, rng)[:, ::-1]])
    flows = og.information_flow(ds, window="500D", stride=500)
    np.testing.assert_array_equal(flows.time, ds.time[250::500])
    significant = flows.adjusted_p_value < 0.01
    assert significant.sel(source="x1", target="x0").values.tolist() == [True, True, False, False]
    assert significant.sel(source="x0", target="x1").values.tolist() == [False, False, True, True]
    moving = og.information_flow(ds, window=500, remove_cycles=False)
    alone = og.information_flow(ds.isel(time=slice(125, 625)), remove_cycles=False)
    xr.testing.assert_allclose(moving.isel(time=1, drop=True), alone)


def test_a_direction_is_one_node_wherever_north_lies():
    rng = np.random.default_rng(0)
    wind, air = red_noise(2, 3000, rng, 0.8), rng.normal(size=3000)
    angle = np.arctan2(*wind.T)
    air[1:] += np.sin(angle[:-1])
    flows = []
    for turn in (0, 130):
        ds = dataset(np.c_[(np.degrees(angle) + turn) % 360, air])
        ds.x0.attrs = {"standard_name": "wind_from_direction", "units": "degree"}
        graph = og.causal_graph(ds, remove_cycles=False, resamples=5)
        assert list(graph.nodes) == ["x0", "x1"]
        assert list(graph.edges) == [("x0", "x1")]
        flows.append(graph.edges["x0", "x1"]["flow"])
    assert flows[0] == pytest.approx(flows[1])


def test_density_that_is_computed_from_temperature_and_salinity_is_no_cause():
    rng = np.random.default_rng(0)
    air, temperature = driven_pair(2000, rng).T + 20
    salinity = 35 + 0.2 * red_noise(1, 2000, rng)[:, 0]
    density = gsw.rho_t_exact(gsw.SR_from_SP(salinity), temperature, 0).round(2)
    ds = dataset(np.c_[air, temperature, salinity, density])
    for name, kind in {"x1": "temperature", "x2": "practical_salinity", "x3": "density"}.items():
        ds[name].attrs["standard_name"] = f"sea_water_{kind}"
    flows = og.information_flow(ds)
    assert flows.flow.sel(source="x3").isnull().all()
    assert flows.flow.sel(source="x1", target="x0") == pytest.approx(0.14554, abs=0.03)
    assert og.information_flow(ds, multivariate=False).p_value.sel(source="x3", target="x0") < 0.01


def test_variables_choose_series_by_name_or_label():
    values = red_noise(4, 200, np.random.default_rng(0))
    ds = dataset(values[:, :2]).assign(T=(("time", "depth"), values[:, 2:])).assign_coords(depth=[1, 25])
    assert og.information_flow(ds, ["x1", "T"]).source.values.tolist() == ["x1", "T[depth=1]", "T[depth=25]"]
    assert og.information_flow(ds, ["x0", "T[depth=25]"]).flow.shape == (2, 2)


@pytest.mark.filterwarnings("error")
def test_single_constant_and_empty_variables_have_no_links():
    values = red_noise(1, 100, np.random.default_rng(0))
    for ds in (dataset(values), dataset(np.c_[values, np.full(100, 0.1), np.full(100, np.nan)])):
        graph = og.causal_graph(ds)
        assert list(graph.nodes) == list(ds)
        assert link_table(graph).empty
        assert og.information_flow(ds).flow.isnull().all()


def test_estimates_are_not_evidence():
    rng = np.random.default_rng(0)
    ds = dataset(scattered_gaps(driven_pair(500, rng), 0.3, rng))
    xr.testing.assert_identical(og.information_flow(og.fill_gaps(ds, method="linear")), og.information_flow(ds))


def test_a_series_that_changes_rate_is_a_target_where_it_has_most_observations():
    rng = np.random.default_rng(0)
    hourly, later = dataset(driven_pair(3000, rng), "h"), dataset(red_noise(2, 1000, rng), "10min")
    flows = og.information_flow(
        xr.concat([hourly, later.assign_coords(time=later.time + np.timedelta64(125, "D"))], "time")
    )
    assert flows["count"].sel(source="x1", target="x0") >= 2990
    assert flows.p_value.sel(source="x1", target="x0") < 1e-6


def test_a_slow_series_is_a_target_at_its_own_rate():
    rng = np.random.default_rng(0)
    slow = dataset(driven_pair(400, rng))
    fast = dataset(red_noise(1, 400 * 24, rng), "h").rename(time="hour", x0="fast")
    flows = og.information_flow(xr.merge([slow, fast]))
    assert sorted(flows.source.values) == ["fast", "x0", "x1"]
    assert flows["count"].sel(source="x1", target="x0") == 399
    assert flows.adjusted_p_value.sel(source="x1", target="x0") < 1e-6


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("information_flow", {"variables": ["sst"]}, "no variable 'sst'"),
        ("information_flow", {"variables": []}, "No variable"),
        ("information_flow", {"window": "soon"}, "duration such as"),
        ("information_flow", {"window": "5D"}, "has 5 time steps"),
        ("information_flow", {"window": 20_000}, "has 20000 time steps"),
        ("information_flow", {"window": 50, "stride": 0}, "1 or more"),
        ("information_flow", {"window": 50, "stride": 1}, "longer stride"),
        ("information_flow", {"stride": 5}, "Give a window"),
        ("causal_graph", {"false_discovery_rate": 5}, "such as 0.05"),
        ("causal_graph", {"resamples": -1}, "whole number"),
        ("causal_graph", {"seed": -1}, "whole number"),
        ("causal_graph", {"step": 3}, "use 1, or 2"),
    ],
)
def test_bad_options(function, options, message):
    ds = dataset(np.random.default_rng(0).normal(size=(11_000, 2)))
    with pytest.raises(og.InputError, match=message):
        getattr(og, function)(ds, **options)
