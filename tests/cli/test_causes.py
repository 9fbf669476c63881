import networkx as nx
import numpy as np
import pandas as pd

import ocean_gapfill as og
from tests.causality.systems import autoregression, dataset


def printed_links(result):
    return [tuple(line.split()[:2]) for line in result.stdout.splitlines()[1:] if not line.startswith("Wrote")]


def test_causes_prints_and_writes_the_causal_graph(run, buoy):
    result = run("causes buoy.nc --bivariate --false-discovery-rate 0.3 --resamples 5 --all -o causes.graphml")
    expected = og.causal_graph(buoy, false_discovery_rate=0.3, multivariate=False, resamples=0)
    assert expected.edges
    assert set(printed_links(result)) == set(nx.read_graphml("causes.graphml").edges) == set(expected.edges)


def test_causes_shows_the_few_links_that_matter_and_writes_all(run):
    matrix = np.array([[0.5, 0, 0], [1.0, 0.5, 0], [0, 0.06, 0.5]])
    dataset(autoregression(matrix, 6000, np.random.default_rng(0)), "h").to_netcdf("chain.nc")
    result = run("causes chain.nc -o links.csv")
    assert result.stdout.splitlines()[1].split()[3:6] == ["1", "h", "raises"]
    assert printed_links(result) == [("x0", "x1")]
    assert "--all shows 1 more" in result.stderr
    assert pd.read_csv("links.csv").target.tolist() == ["x1", "x2"]


def test_causes_lists_flows_in_a_moving_window(run, buoy):
    run("causes buoy.nc --window 10D --stride 5D --bivariate -o flows.csv")
    table = pd.read_csv("flows.csv").query("source == 'wind_speed' and target == 'wave_height'")
    expected = og.information_flow(buoy, multivariate=False, window="10D", stride="5D")
    np.testing.assert_allclose(table.flow, expected.flow.sel(source="wind_speed", target="wave_height"))


def test_files_of_several_sites_are_labelled_by_site_and_mapped(run, tmp_path):
    values = autoregression(np.array([[0.6, 0], [0.5, 0.5]]), 1000, np.random.default_rng(0))
    for column, (name, longitude) in enumerate({"west": 170.0, "east": -170.0}.items()):
        ds = dataset(values[:, [column]]).rename(x0="sst").assign_coords(latitude=0.0, longitude=longitude)
        ds.isel(time=slice(500)).to_netcdf(f"{name}_1990.nc")
        ds.isel(time=slice(500, None)).to_netcdf(f"{name}_1991.nc")
    result = run("causes west_1990.nc east_1990.nc west_1991.nc east_1991.nc --plot map.svg -o links.graphml")
    (link,) = printed_links(result)
    graph = nx.read_graphml("links.graphml")
    assert [graph.nodes[end]["longitude"] for end in link] == [170, -170]
    assert [end[:16] for end in link] == ["sst[station=west", "sst[station=east"]
    assert graph.edges[link]["count"] == 999
    assert "180°" in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_files_that_name_no_site_are_of_two_only_if_they_measure_one_thing_at_once(run):
    values = autoregression(np.array([[0.6, 0], [0.5, 0.5]]), 1000, np.random.default_rng(0))
    ds = dataset(values).rename(x0="wind", x1="waves")
    ds.wind[:500].to_netcdf("early.nc")
    ds.wind[500:].to_netcdf("late.nc")
    ds.waves.to_netcdf("sea.nc")
    ds.waves.rename("wind").to_netcdf("east.nc")
    ds.wind.to_netcdf("west.nc")
    assert printed_links(run("causes early.nc late.nc sea.nc")) == [("wind", "waves")]
    assert printed_links(run("causes west.nc east.nc")) == [("wind[station=west]", "wind[station=east]")]


def test_one_series_alone_is_not_blamed_on_the_records_length(run):
    assert "only one" in run("causes buoy.nc --var wave_height").stdout
