import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cli import main
from ocean_gapfill.record import read_record
from ocean_gapfill.references import open_references

GAP = slice(300, 400)


def rmse(filled, truth, rows=GAP):
    return np.sqrt(np.mean((filled.level.values - truth)[rows] ** 2))


@pytest.fixture
def pair(world):
    """A grid, and a true level that follows one of its points two hours late, in other units and with noise."""
    grid = world.grid(height="cm", other="1/s")
    truth = 5 - 2 * np.roll(grid.height[:, 1, 0].values, 2) + 0.2 * world.rng.normal(size=world.rows)
    return grid, truth


def test_bias_scale_and_lag_are_learned_and_the_result_says_from_where(world, pair):
    grid, truth = pair
    station = world.station(truth)
    filled = og.fill_gaps(station, references=[grid])
    assert rmse(filled, truth) < 0.3  # the noise is 0.2, and the level's own spread 2
    inside = (filled.level_lower <= truth) & (truth <= filled.level_upper)
    assert inside[GAP].mean() > 0.85
    assert set(filled.variables) == set(og.fill_gaps(station, "linear").variables)
    (use,) = og.references_used(filled).itertuples()
    assert (use.variable, use.point, use.helps) == ("height", "10.25N 20E", "level")
    assert use.distance_km == pytest.approx(np.hypot(0.15, 0.1 * np.cos(np.radians(10))) * 111.2, abs=0.1)
    assert use.lag == pytest.approx(2 / 24)
    assert 0.8 < use.gain < 0.92


@pytest.mark.parametrize("hours", [-9, 0, 11])
def test_a_clock_in_another_zone_costs_nothing(world, hours):
    truth = world.wander(hours=4)
    reference = world.station(truth + 0.1 * world.rng.normal(size=world.rows), gap=slice(0))
    reference["time"] = reference.time + np.timedelta64(hours, "h")
    assert rmse(og.fill_gaps(world.station(truth), references=reference), truth) < 0.13


def test_a_hundred_unrelated_series_change_nothing(world):
    station = world.station(world.wander(hours=100))
    grid = world.grid(9.6 + np.arange(5) / 4, 19.6 + np.arange(5) / 4, a="m", b="m", c="m", d="m").cumsum("time")
    filled = og.fill_gaps(station, references=grid.assign_coords(time=world.times))
    xr.testing.assert_equal(filled, og.fill_gaps(station))
    assert og.references_used(filled).variable.tolist() == [""]


def test_the_band_widens_where_the_reference_has_a_gap(world, pair):
    grid, truth = pair
    grid.height[330:370] = np.nan
    error = og.fill_gaps(world.station(truth), references=grid).level_standard_error
    assert error[345:355].min() > 3 * error[310:325].max()


def test_a_second_station_is_taken_where_the_best_one_is_out_too(world):
    truth = world.wander(rows=1500)
    twin = world.station(truth + 0.01 * world.wander(rows=1500, hours=1), platform_code="twin")
    far = world.station(truth + 0.4 * world.wander(rows=1500), gap=slice(0), platform_code="far")
    filled = og.fill_gaps(world.station(truth), references=[twin, far])
    assert set(og.references_used(filled).query("gain > 0.3").reference) == {"twin", "far"}


def test_a_stations_estimates_and_faults_are_not_offered(world):
    values = world.wander()
    values[100] = 40
    offered = world.offered(og.fill_gaps(world.station(values), "linear"))["level", 10.1, 20.1]
    assert offered.index.isin(world.times[[100, *range(300, 400)]]).sum() == 0
    assert len(offered) > 490


def test_hidden_values_cannot_reach_the_choice(world):
    """A series that equals the hidden values, and nothing else, is of no use to what is left."""
    truth, hidden = world.wander(), np.arange(world.rows) >= 300
    record = read_record(world.station(truth, gap=slice(0)))
    offered = open_references(world.station(np.where(hidden, truth, world.wander()), gap=slice(0)), record)
    (panel,) = record.panels
    assert [series.exogenous for series in offered.inform(panel).series] == [False, True]
    assert len(offered.inform(panel.hiding(hidden[:, None])).series) == 1


def test_a_saved_model_takes_the_same_points_from_another_download(world, pair, tmp_path):
    grid, truth = pair
    station = world.station(truth)
    og.fit(station, references=grid).save(tmp_path / "model.nc")
    model = og.load_model(tmp_path / "model.nc")
    assert "needs references" in repr(model)
    other = grid.assign(height=(grid.height / 100).assign_attrs(units="m")).reindex(lat=[10.5, 10.25, 10.0])
    again = model.fill(station.drop_vars(["latitude", "longitude"]), references=other)
    xr.testing.assert_allclose(again.level.variable, og.fill_gaps(station, references=grid).level.variable, atol=1e-4)
    for references in (None, grid[["other"]], grid.assign_coords(lon=grid.lon + 0.1)):
        with pytest.raises(og.InputError, match=r"needs height at 10\.25N 20E"):
            model.fill(station, references=references)
    with pytest.raises(og.InputError, match="fitted without references"):
        og.fit(station, "linear").fill(station, references=grid)


def test_a_model_takes_a_week_in_which_its_reference_never_changes(world):
    grid = world.grid().clip(min=0, keep_attrs=True)
    station = world.station(grid.height[:, 0, 0].values + 0.1 * world.wander(), gap=slice(30, 40))
    calm = og.fit(station, references=grid).fill(station.isel(time=slice(20, 44)), references=grid.clip(max=0))
    assert calm.level.notnull().all()


def test_a_model_does_not_take_one_station_for_another(world):
    truth = world.wander()
    neighbour = world.station(truth + 0.1 * world.wander(), latitude=None, gap=slice(0), platform_code="A")
    model = og.fit(world.station(truth), references=neighbour)
    with pytest.raises(og.InputError, match="from a reference like A"):
        model.fill(world.station(truth), references=neighbour.assign_attrs(platform_code="B"))


def test_the_commands_take_references(world, pair, tmp_path, monkeypatch):
    def run(line, status=0):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    monkeypatch.chdir(tmp_path)
    grid, truth = pair
    grid.to_netcdf("model.nc")
    world.station(latitude=None).to_dataframe().to_csv("other.csv")
    world.station(truth).to_netcdf("gauge.nc")
    said = run("fill gauge.nc --reference model.nc --reference other.csv -o filled.csv")
    assert "% by height at 10.25N 20E" in said
    assert "other.csv did not help" in said
    assert og.references_used(og.open_record("filled.csv")).reference.tolist() == ["model.nc", "other.csv"]
    assert "same references" in run("fit gauge.nc --reference model.nc -o site.nc")
    assert "--reference" in run("fill gauge.nc --model site.nc -o weekly.nc", status=2)
    run("fill gauge.nc --model site.nc --reference model.nc -o weekly.nc")
    assert rmse(xr.load_dataset("weekly.nc"), truth) < 0.3
    run("fill gauge.nc --each --reference model.nc -o each")
    assert rmse(xr.load_dataset("each/gauge.nc"), truth) < 0.3
    assert "is an input" in run("fill gauge.nc --reference model.nc -o model.nc --overwrite", status=2)
    grid.to_netcdf("model2.nc")
    assert "in quotes" in run("fill gauge.nc --reference model.nc model2.nc -o stray.nc", status=2)
    assert "in quotes" in run("validate gauge.nc --reference model.nc model2.nc", status=2)


def test_a_record_is_no_reference_for_itself(world):
    station = world.station()
    assert world.offered(station, station) == {}


@pytest.mark.parametrize("method", ["linear", "dynamic"])
def test_a_method_that_reads_no_reference_claims_none(world, pair, caplog, method):
    grid, truth = pair
    assert og.references_used(og.fill_gaps(world.station(truth), method, references=grid)).empty
    assert "takes nothing from references" in caplog.text


def test_each_station_of_a_record_gets_its_own_points(world):
    grid = world.grid(lat=[10.0, 10.25], lon=np.arange(20, 40, 0.25))
    truths = [grid.height[:, 0, column].values + 0.2 * world.wander() for column in (0, 60, 30)]
    stations = [world.station(truth, longitude=east) for truth, east in zip(truths, (20.1, 35.1, 80), strict=True)]
    filled = og.fill_gaps(xr.concat(stations, "station", coords="all"), references=grid)
    used = og.references_used(filled)
    assert dict(zip(used.helps, used.point, strict=True)) == {
        "level[station=0]": "10N 20E",
        "level[station=1]": "10N 35E",
    }


def test_validation_gains_from_references(world, pair):
    grid, truth = pair
    options = {"pattern": "runs", "lengths": [48], "repeats": 1, "by_length": False}
    alone, helped = (og.cross_validate(world.station(truth), "auto", references=r, **options) for r in (None, grid))
    assert helped.rmse.item() < alone.rmse.item() / 3
