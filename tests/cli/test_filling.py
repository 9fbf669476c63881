from pathlib import Path

import networkx as nx
import pytest
import xarray as xr

import ocean_gapfill as og


def test_fill_is_fill_gaps_and_ends_with_the_summary(run, buoy):
    before = Path("buoy.nc").read_bytes()
    result = run("fill buoy.nc -o filled.nc")
    xr.testing.assert_equal(xr.load_dataset("filled.nc"), og.fill_gaps(buoy))
    assert Path("buoy.nc").read_bytes() == before
    header, *rows = (line.split() for line in result.stdout.splitlines())
    wind = dict(zip(header, next(row for row in rows if row[0] == "wind_speed"), strict=False))
    assert (int(wind["observed"]), int(wind["filled"])) == (buoy.wind_speed.count(), buoy.wind_speed.isnull().sum())


def test_every_option_reaches_the_function(run, buoy):
    options = "--method linear,bridge --var wave_height --max-gap 6h --extrapolate --level 0.8 --samples 2 --seed 3"
    run(f"fill buoy.nc -o filled.csv {options}")
    expected = og.fill_gaps(
        buoy, "linear,bridge", variables=["wave_height"], max_gap="6h", extrapolate=True, level=0.8, n_samples=2, seed=3
    )
    xr.testing.assert_equal(og.open_record("filled.csv"), expected)


def test_one_toml_file_holds_settings_and_the_methods_options(run, buoy):
    Path("site.toml").write_text('ignore = ["sea_temperature"]\n[methods.bridge]\nhurst = 0.5\n')
    run("fill buoy.nc -o filled.nc --method bridge --settings site.toml")
    expected = og.fill_gaps(buoy, og.methods.Bridge(hurst=0.5), settings=og.Settings(ignore=["sea_temperature"]))
    xr.testing.assert_equal(xr.load_dataset("filled.nc"), expected)


def test_the_order_of_day_and_month_is_an_option(run):
    Path("log.csv").write_text("date,sst\n01/03/2024,1\n02/03/2024,2\n03/03/2024,\n04/03/2024,4\n05/03/2024,5\n")
    assert "--day-first" in run("fill log.csv -o filled.nc", status=2).stderr
    run("fill log.csv -o filled.nc --day-first --method linear")
    assert xr.load_dataset("filled.nc").sst.sel(date="2024-03-03") == pytest.approx(3)


def test_a_saved_model_fills_as_the_direct_command_does(run, buoy):
    run("fit buoy.nc -o site.model.nc --seed 5 --graph network.graphml")
    run("fill buoy.nc -o filled.nc --model site.model.nc --samples 1")
    xr.testing.assert_equal(xr.load_dataset("filled.nc"), og.fill_gaps(buoy, seed=5, n_samples=1))
    assert set(nx.read_graphml("network.graphml").edges) == set(og.load_model("site.model.nc").graph.edges)
    buoy.drop_vars("wind_speed").to_netcdf("other.nc")
    assert "lacks wind_speed" in run("fill other.nc -o other_filled.nc --model site.model.nc").stdout


def test_fit_exports_the_discrete_network(run):
    run("fit buoy.nc -o site.model.nc --method ifbn --bif network.bif")
    assert "variable wave_height" in Path("network.bif").read_text()


def test_upsample(run, buoy):
    run("upsample buoy.nc -o finer.nc --points-between 2 --method bridge --var wave_height")
    assert xr.load_dataset("finer.nc").sizes["time"] == (buoy.sizes["time"] - 1) * 3 + 1


def test_each_names_the_bad_file_and_does_only_what_is_left(run):
    Path("notes.txt").write_text("not data")
    line = "fill notes.txt buoy.nc --each --workers 1 --method linear -o out"
    first = run(line, status=2)
    assert first.stdout == "1 filled, 0 skipped, 1 failed\n"
    assert first.stderr.splitlines()[-1].startswith("Error: notes.txt: ")
    assert run(line, status=2).stdout.startswith("0 filled, 1 skipped")
    assert [path.name for path in Path("out").iterdir()] == ["buoy.nc"]


def test_the_demo_beats_linear_interpolation_and_writes_its_report(run):
    Path("demo").mkdir()
    rows = [line.split() for line in run("demo").stdout.splitlines()]
    ratios = {
        row[0]: float(row[-2]) for row in rows if row and row[0] in ("wind_speed", "wave_height", "air_temperature")
    }
    assert len(ratios) == 3
    assert max(ratios.values()) < 1
    alone, helped = (float(row[-2]) for row in rows if "weeks" in row and row[-1] == "m.")
    assert helped < alone / 2
    written = {path.name for path in Path("demo-2").iterdir()}
    assert written > {"simulated_buoy.nc", "filled.nc", "report.html", "outage.png"}
    assert "exists" in run("demo -o demo-2", status=2).stderr
