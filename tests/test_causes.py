import gsw
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.causes import link_table, main_links, site_positions
from ocean_gapfill.simulation import simulate_buoy
from tests.causality.systems import (
    SIX,
    autoregression,
    dataset,
    outages,
    random_network,
    red_noise,
    scattered_gaps,
    six_variables,
    with_lags,
    with_noise,
)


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
    for _ in range(30):
        cycle = 20 * np.sin(2 * np.pi * np.arange(1500)[:, None] / 365.25 + rng.uniform(0, 2, 6))
        ds = dataset(scattered_gaps(red_noise(6, 1500, rng) + cycle, 0.3, rng))
        for removed in alarms:
            alarms[removed] += bool(og.causal_graph(ds, remove_cycles=removed, resamples=0).edges)
    assert alarms[True] <= 2
    assert alarms[False] > 7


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


def test_conductivity_does_not_hide_the_temperature_and_salinity_that_give_it():
    rng = np.random.default_rng(0)
    air, temperature = driven_pair(2000, rng).T + 20
    salinity = 35 + red_noise(1, 2000, rng, 0.7)[:, 0]
    ds = dataset(np.c_[air, temperature, salinity, gsw.C_from_SP(salinity, temperature, 0).round(3)])
    for name, kind in {"x1": "temperature", "x2": "practical_salinity", "x3": "electrical_conductivity"}.items():
        ds[name].attrs["standard_name"] = f"sea_water_{kind}"
    graph = og.causal_graph(ds)
    assert list(graph.edges) == [("x1", "x0")]
    assert graph.nodes["x3"]["represented_by"] == "x1 and x2"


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


def test_on_a_first_order_system_the_links_are_liangs_flows():
    ds = dataset(six_variables(20_000, np.random.default_rng(0)))
    graph, one_step, liang = og.causal_graph(ds), og.causal_graph(ds, max_delay=1), og.information_flow(ds)
    for (source, target), (coefficient, exact) in SIX.items():
        pair = f"x{source}", f"x{target}"
        link = graph.edges[pair]
        assert (link["delay"], link["delay_hours"], link["sign"]) == (1, 24, np.sign(coefficient))
        assert link["flow"] == pytest.approx(exact, abs=0.012)
        for name in ("flow", "normalized_flow"):
            assert one_step.edges[pair][name] == pytest.approx(liang[name].loc[pair].item(), rel=1e-3)


@pytest.mark.parametrize("second_order", [False, True])
def test_delayed_links_are_found_with_their_delays_through_gaps(second_order):
    rng, found, exact, false_shares = np.random.default_rng(0), [], [], []
    for _ in range(8):
        coefficients, true = random_network(5, rng, 12, second_order, weights=(0.25, 0.4))
        values = scattered_gaps(outages(with_lags(coefficients, 3000, rng), 0.1, rng), 0.1, rng)
        graph = og.causal_graph(dataset(values), resamples=0)
        links = {(int(source[1]), int(target[1])): delay for source, target, delay in graph.edges(data="delay")}
        found += [pair in links for pair in true]
        exact += [links[pair] == true[pair] for pair in true if pair in links]
        false_shares.append(len(links.keys() - true) / len(links))
    assert np.mean(found) >= 0.95
    assert np.mean(exact) >= 0.85
    assert np.mean(false_shares) <= 0.05


def test_what_a_smooth_series_drives_does_not_seem_to_drive_it():
    """The effect remembers its cause's tendency, which one step of the cause's own past does not hold."""
    coefficients = np.array([[[1.7, 0], [0.3, 0.6]], [[-0.75, 0], [0, 0]]])
    ds = dataset(with_lags(coefficients, 5000, np.random.default_rng(0)))
    assert og.information_flow(ds).p_value.sel(source="x1", target="x0") < 1e-6
    assert list(og.causal_graph(ds, false_discovery_rate=0.01).edges) == [("x0", "x1")]


def test_a_longer_delay_is_found_when_it_is_asked_for():
    values = np.random.default_rng(0).normal(size=(3000, 2))
    values[40:, 1] -= 0.5 * values[:-40, 0]
    assert not og.causal_graph(dataset(values, "h")).edges
    link = og.causal_graph(dataset(values, "h"), max_delay="2D").edges["x0", "x1"]
    assert (link["delay"], link["delay_hours"], link["sign"]) == (40, 40, -1)
    assert link["strength"] == pytest.approx(0.25 / 1.25, abs=0.03)


def test_a_duration_reaches_as_far_back_at_every_rate():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 2))
    values[10:, 1] -= values[:-10, 0]
    fast = dataset(rng.normal(size=(36_000, 1)), "h").rename(x0="fast", time="hour")
    ds = xr.merge([dataset(values), fast])
    assert not og.causal_graph(ds, max_delay="1D", false_discovery_rate=0.001).edges
    # Sixty days are too many hours, but the hourly series is not asked for.
    assert og.causal_graph(ds, ["x0", "x1"], max_delay="60D").edges["x0", "x1"]["delay_hours"] == 240


def test_many_unrelated_series_have_no_links_though_only_the_likeliest_are_tested():
    assert not og.causal_graph(dataset(red_noise(110, 400, np.random.default_rng(0), 0.5)), resamples=0).edges


def test_on_the_simulated_buoy_the_wind_and_not_its_gust_raises_the_waves():
    graph = og.causal_graph(simulate_buoy()[1])
    assert graph.nodes["wind_gust"]["represented_by"] == "wind_speed"
    assert graph.degree("wind_gust") == 0
    assert graph.edges["wind_speed", "wave_height"]["rank"] <= 2
    assert graph.edges["air_pressure", "wind_speed"]["sign"] == -1
    assert graph.nodes["sea_temperature[depth=10]"] == {"variable": "sea_temperature", "depth": 10}


@pytest.mark.parametrize("driver", ["speed", "north"])
def test_the_parts_of_a_wind_neither_hide_nor_cause_each_other(driver):
    rng = np.random.default_rng(0)
    east, north = red_noise(2, 4000, rng).T + np.array([[15], [0]])  # a steady wind, whose speed is nearly `east`
    parts = {"east": east, "north": north, "speed": np.hypot(east, north)}
    waves = red_noise(1, 4000, rng, 0.5)[:, 0] + 0.2 * np.roll(parts[driver], 1)
    ds = dataset(np.column_stack([*parts.values(), waves])).rename(x0="east", x1="north", x2="speed", x3="waves")
    for name, standard in {"east": "eastward_wind", "north": "northward_wind", "speed": "wind_speed"}.items():
        ds[name].attrs = {"standard_name": standard, "units": "m s-1"}
    graph = og.causal_graph(ds)
    assert list(graph.edges) == [(driver, "waves")]
    assert graph.edges[driver, "waves"]["strength"] > 0.1


@pytest.mark.parametrize("memory", [0.8, 0.998])
@pytest.mark.parametrize("noise", [0.0, 0.02, 0.3])
def test_twin_sensors_count_as_one(noise, memory):
    rng = np.random.default_rng(0)
    signal = red_noise(1, 3000, rng, memory)
    twins = with_noise(signal * [1, 1.8] + [0, 32], noise, rng)
    effect = rng.normal(size=(3000, 1)) + 0.5 * np.roll(signal, 2) / signal.std()
    graph = og.causal_graph(dataset(np.c_[twins, effect]), remove_cycles=False)
    assert graph.nodes["x1"]["represented_by"] == "x0"
    assert graph.has_edge("x0", "x2")
    assert graph.degree("x1") == 0


def test_a_close_follower_is_no_twin():
    values = autoregression(np.array([[0.99, 0], [0.6, 0.4]]), 3000, np.random.default_rng(0), np.diag([1, 0.3]))
    assert np.corrcoef(values.T)[0, 1] > 0.97
    assert list(og.causal_graph(dataset(values)).edges) == [("x0", "x1")]


def test_units_and_the_order_of_the_variables_do_not_matter():
    rng = np.random.default_rng(0)
    values = outages(with_lags(random_network(5, rng, 6)[0], 2000, rng), 0.2, rng)
    ds = dataset(values)
    first, second = (link_table(og.causal_graph(each)) for each in (ds, 1000 * ds[list(ds)[::-1]] + 273))
    assert len(first) >= 4
    pd.testing.assert_frame_equal(first, second, atol=1e-6)


def test_the_main_links_are_the_few_strongest():
    graph = nx.DiGraph((f"s{i}", f"s{j}", {"strength": 0.5 / (1 + i + 5 * j)}) for i in range(5) for j in range(5))
    assert link_table(main_links(graph)).equals(link_table(graph).head(8))
    assert len(main_links(graph, 3).edges) == 3
    assert list(main_links(graph)) == list(graph)


def test_a_slower_series_does_not_seem_to_drive_what_drives_it():
    """Interpolated to the faster rate, it would hold its next reading, and so the driver's future."""
    values = autoregression(np.array([[0.5, 0], [1, 0.5]]), 12_000, np.random.default_rng(0))
    ds = dataset(values, "h")
    slower = ds[["x1"]].isel(time=slice(None, None, 3))
    assert not og.causal_graph(xr.merge([ds[["x0"]], slower.rename(time="later")])).has_edge("x1", "x0")
    assert list(og.causal_graph({"A": ds[["x0"]], "B": slower}).edges) == [("x0[station=A]", "x1[station=B]")]


def test_sites_give_the_same_graph_along_a_dimension_as_one_by_one():
    rng = np.random.default_rng(0)
    values = red_noise(3, 2000, rng, 0.6)
    for east in (1, 2):
        values[4:, east] += 0.6 * values[:-4, east - 1]
    values[:300, 1] = np.nan
    coords = {"station": ["A", "B", "C"], "latitude": ("station", [0.0] * 3), "longitude": ("station", [170, 190, 210])}
    ds = dataset(values[:, :0]).assign(sst=(("time", "station"), values)).assign_coords(coords)
    joint = og.causal_graph(ds, remove_cycles=False)
    apart = og.causal_graph({name: ds.sel(station=name).dropna("time") for name in "ABC"}, remove_cycles=False)
    assert site_positions(joint) == site_positions(apart) == {"A": (170, 0), "B": (-170, 0), "C": (-150, 0)}
    assert set(joint.edges(data="delay")) == {
        ("sst[station=A]", "sst[station=B]", 4),
        ("sst[station=B]", "sst[station=C]", 4),
    }
    pd.testing.assert_frame_equal(link_table(joint), link_table(apart))


def test_on_real_buoys_the_wind_raises_the_waves(shared):
    for name in ("ndbc_46029", "ndbc_44014"):
        graph = main_links(og.causal_graph(og.open_record(shared / "yardstick" / "records" / f"{name}.nc")))
        assert graph.edges["wind_speed", "wave_height"]["rank"] <= 2
        assert not {("wave_height", "air_pressure"), ("wave_period", "air_pressure")} & set(graph.edges)
        assert graph.degree("wind_gust") == 0


def test_the_equatorial_thermocline_is_driven_from_the_west(shared):
    graph = og.causal_graph(og.open_record(shared / "long-outages" / "records" / "tao_equator.nc"))
    thermocline = graph.subgraph(node for node, name in graph.nodes(data="variable") if name == "isotherm_depth")
    for source, target in main_links(thermocline, 3).edges:
        assert graph.nodes[source]["longitude"] % 360 < graph.nodes[target]["longitude"] % 360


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
        ("causal_graph", {"max_delay": 0}, "1 or more"),
        ("causal_graph", {"max_delay": "2000D"}, "over the limit"),
        ("causal_graph", {"step": 3}, "use 1, or 2"),
    ],
)
def test_bad_options(function, options, message):
    ds = dataset(np.random.default_rng(0).normal(size=(11_000, 2)))
    with pytest.raises(og.InputError, match=message):
        getattr(og, function)(ds, **options)
