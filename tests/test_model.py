import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.methods import METHODS
from ocean_gapfill.simulation import simulate_buoy
from tests.records import record, red_noise, rmse

TRUTH, GAPPY = simulate_buoy(days=40)


@pytest.fixture(scope="module")
def model():
    return og.fit(GAPPY)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_a_loaded_model_gives_the_same_result(method, tmp_path):
    fitted = og.fit(GAPPY, method)
    fitted.save(tmp_path / "model.nc")
    week = GAPPY.isel(time=slice(300, 468))
    xr.testing.assert_equal(
        og.load_model(tmp_path / "model.nc").fill(week, n_samples=2), fitted.fill(week, n_samples=2)
    )


def test_a_model_of_the_archive_fills_a_variable_that_had_no_gaps_there():
    truth, _ = simulate_buoy(days=120)
    archive, week = truth.isel(time=slice(0, -168)), truth.isel(time=slice(-168, None))
    gappy = week.copy(deep=True)
    gappy.wind_speed[40:100] = np.nan
    filled, linear = og.fit(archive).fill(gappy), og.fill_gaps(gappy, "linear")
    errors = [rmse(one.wind_speed, week.wind_speed, slice(40, 100)) for one in (filled, linear)]
    assert errors[0] < 0.5 * errors[1]


def test_variables_may_come_in_another_order(model):
    xr.testing.assert_equal(model.fill(GAPPY[list(GAPPY)[::-1]]), model.fill(GAPPY))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (GAPPY[["wave_height"]].rename(wave_height="other"), "none of the model's series"),
        (GAPPY.assign(wave_height=GAPPY.wave_height.assign_attrs(units="ft")), "wave_height is in 'ft'"),
        (GAPPY.isel(time=slice(None, None, 3)), "3:00:00 in the record, but was 1:00:00"),
    ],
)
def test_a_record_that_does_not_match_is_refused(model, other, cause):
    with pytest.raises(og.InputError, match=cause):
        model.fill(other)


def test_the_graph_has_the_records_labels_with_lags_and_strengths(model):
    graph = model.graph
    assert {"wind_direction", "sea_temperature[depth=10]"} <= set(graph) and len(graph) == 9
    assert graph.has_edge("wind_speed", "wind_gust") or graph.has_edge("wind_gust", "wind_speed")
    assert all(0 <= arc["strength"] <= 1 and arc["lags"] for *_, arc in graph.edges(data=True))
    assert model.to_pgmpy().check_model()


def test_a_result_records_the_method_asked_for_and_the_members_that_were_kept(model):
    attrs = model.fill(GAPPY).attrs
    assert attrs["gapfill_method"] == "auto"
    kept = [type(member).__name__.removeprefix("Fitted").lower() for member in model.ensembles[0].members]
    assert attrs["gapfill_members"].split(",") == kept


def test_a_method_without_a_network_says_so():
    model = og.fit(GAPPY, "linear")
    assert not model.graph.edges
    with pytest.raises(og.InputError, match="no network"):
        model.to_pgmpy()
    with pytest.raises(og.InputError, match="ifbn"):
        model.query("wind_speed")


def test_a_steady_winds_direction_is_not_linked_to_its_independent_speed():
    speed = 7 * np.exp(0.4 * red_noise(2000))
    ds = record(
        speed=(speed, "wind_speed", "m s-1"),
        direction=((60 + 10 * red_noise(2000, seed=1)) % 360, "wind_from_direction", "degree"),
        waves=speed / 4 + 0.1 * red_noise(2000, seed=2),
    )
    graph = og.fit(ds).graph.to_undirected()
    assert graph.has_edge("speed", "waves") and not graph.has_edge("speed", "direction")
