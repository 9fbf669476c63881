import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from benchmarks.phaspasto_tables import POINTS, PRINTED, Experiment
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods import Bridge, Linear, PhaSpaSto, Spline
from tests.methods.transcription import conditional, motion
from tests.phase_space.systems import lorenz

WAVE = 10 + np.sin(np.arange(40) / 2)
either = pytest.mark.parametrize("method", ["phaspasto", "bridge"])


def series(values, times=None, **attrs):
    times = pd.date_range("2020", periods=len(values), freq="D") if times is None else times
    return xr.DataArray(np.array(values), {"time": times}, name="x", attrs=attrs)


@either
def test_observations_are_kept_and_new_points_are_flagged_and_banded(method):
    given = series(WAVE, units="m")
    result = og.upsample(given, 5, method)
    assert result.sizes["time"] == 39 * 6 + 1
    assert (result.time.diff("time") == np.timedelta64(4, "h")).all()
    np.testing.assert_array_equal(result.x[::6], WAVE)
    np.testing.assert_array_equal(result.x_fill_flag, np.arange(235) % 6 > 0)
    new = result.isel(time=result.x_fill_flag == 1)
    assert ((new.x_lower < new.x) & (new.x < new.x_upper)).all()
    np.testing.assert_allclose(result.x, 10 + np.sin(np.arange(235) / 12), atol=0.03)
    xr.testing.assert_identical(given, series(WAVE, units="m"))


def test_on_uneven_time_the_bridge_is_dense_gaussian_conditioning():
    times = np.cumsum(np.random.default_rng(0).uniform(0.1, 3, 40))
    result = og.upsample(series(np.sin(times / 3), times), 3, Bridge(0.7, neighbours=40))
    np.testing.assert_allclose(result.time[:5], np.linspace(times[0], times[1], 5))
    expected, _ = conditional(result.time.values, result.x.where(result.x_fill_flag == 0).values, 0.7)
    np.testing.assert_allclose(result.x, expected, atol=1e-8)


def test_on_uneven_time_phaspasto_beats_the_straight_line():
    times = np.cumsum(np.random.default_rng(0).uniform(0.3, 1.5, 80))
    result = og.upsample(series(np.sin(times), times))
    truth = np.sin(result.time.values)
    assert np.std(result.x - truth) < 0.5 * np.std(np.interp(result.time, times, np.sin(times)) - truth)


@either
def test_the_units_of_values_and_of_time_do_not_matter(method):
    times = np.cumsum(np.random.default_rng(0).uniform(0.5, 2, 40))
    plain = og.upsample(series(WAVE, times), 3, method)
    scaled = og.upsample(series(1e4 * WAVE - 7, 3600 * times + 5), 3, method)
    for name in ("x", "x_lower", "x_upper"):
        np.testing.assert_allclose((scaled[name].values + 7) / 1e4, plain[name], atol=1e-8)


@either
def test_the_band_holds_what_happened_between_observations(method):
    truth = motion(np.arange(1201.0), 0.6, np.random.default_rng(0))[:, 0]
    result = og.upsample(truth[::4], 3, method, level=0.9)
    held = (result.value_lower <= truth) & (truth <= result.value_upper)
    assert held[result.value_fill_flag == 1].mean() == pytest.approx(0.9, abs=0.04)


def test_a_record_keeps_its_bounds_directions_and_places():
    ds = xr.Dataset(
        {
            "speed": series(np.maximum(WAVE - 10, 0), standard_name="wind_speed", units="m s-1"),
            "heading": series(20 * (WAVE - 10) % 360, standard_name="wind_from_direction", units="degree"),
            "temperature": (("depth", "time"), [WAVE, np.full(40, 4.0), np.full(40, np.nan)]),
        },
        {"depth": [1, 100, 500]},
    )
    result = og.upsample(ds, 2)
    assert result.speed.min() == result.speed_lower.min() == 0
    assert abs((result.heading + 180) % 360 - 180).max() < 21
    assert (result.temperature.sel(depth=100) == 4).all()
    assert result.temperature.sel(depth=500).isnull().all()


def test_only_what_is_asked_for_and_tied_to_it_is_estimated(monkeypatch):
    east, north = WAVE - 10, np.cos(np.arange(40) / 3)
    ds = xr.Dataset(
        {
            "u": series(east, standard_name="eastward_wind", units="m s-1"),
            "v": series(north, standard_name="northward_wind", units="m s-1"),
            "speed": series(np.hypot(east, north), standard_name="wind_speed", units="m s-1"),
            "other": series(WAVE**2),
        }
    )
    everything = og.upsample(ds, 2, "bridge")
    fitted, fit_series = [], Bridge.fit_series
    monkeypatch.setattr(Bridge, "fit_series", lambda *arguments: fitted.append(1) or fit_series(*arguments))
    for name, count in (("u", 3), ("other", 1)):
        fitted.clear()
        np.testing.assert_array_equal(og.upsample(ds, 2, "bridge", variables=[name])[name], everything[name])
        assert len(fitted) == count


def test_missing_values_are_filled_but_open_ends_and_a_blackout_are_not():
    values = np.random.default_rng(0).standard_normal(400)
    values[[0, 20]] = values[100:300] = np.nan
    flag = og.upsample(series(values), 1).x_fill_flag.values
    assert set(flag[:2]) == set(flag[199:600]) == {9}
    assert set(flag[39:42]) == {1}


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("1961", periods=40, freq="YS"),
        pd.date_range("2020", periods=40, freq="s", unit="s"),
        xr.date_range("2000", periods=40, freq="MS", calendar="noleap", use_cftime=True),
        np.arange(1961, 2001),
    ],
)
def test_any_kind_of_time_is_divided_and_can_be_written(times, tmp_path):
    result = og.upsample(series(np.random.default_rng(0).standard_normal(40), times), 13, "bridge")
    assert result.x.count() == result.indexes["time"].nunique() == 39 * 14 + 1
    og.write_record(result, tmp_path / "fine.nc")
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "fine.nc").x, result.x)


def test_the_embedding_may_be_estimated_from_the_observations():
    values = lorenz(300, 0.05)[:, 0]
    delay = og.time_delay(values)
    given = PhaSpaSto(delay, og.embedding_dimension(values, delay), population=50)
    estimated = og.upsample(values, 2, PhaSpaSto("auto", "auto", population=50))
    np.testing.assert_array_equal(estimated.value, og.upsample(values, 2, given).value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((WAVE, 0), "points_between is 0"),
        ((WAVE, 2.5), "points_between is 2.5"),
        ((np.arange(5000), 10_000), "limit is"),
        ((WAVE, 5, "linear"), "does not upsample"),
        ((WAVE, 5, "auto"), "does not upsample"),
        (([1, 3, 2],), "3 points are too few to embed"),
        (([1, 3], 5, "bridge"), "too short"),
        (([1],), "too short"),
        ((series(WAVE, pd.date_range("2020", periods=40, freq="ms")), 1000), "cannot tell"),
    ],
)
def test_bad_input_gets_a_clear_error(arguments, message):
    with pytest.raises(og.InputError, match=message):
        og.upsample(*arguments)


@pytest.mark.parametrize("table", ["1 Lorenz", "3 car sales", "4 champagne", "5 airline", "6 Nottingham"])
def test_the_paper_s_tables(table, request):
    printed = PRINTED[table]
    if printed.file:
        request.getfixturevalue("shared")
    experiment = Experiment.of(printed)
    panel = Panel.of(experiment.gappy.values)
    for method, figure in ((Linear(), printed.linear), (Spline(), printed.spline)):
        path = method.fit(panel, np.random.default_rng(0)).estimate(panel).mean[:, 0]
        assert experiment.error(path) == pytest.approx(figure, rel=5e-5)
    for points in (5, 13):
        experiment = Experiment.of(printed, points)
        error = experiment.error(og.upsample(experiment.kept, points).value.values)
        assert error <= 1.01 * printed.phaspasto[POINTS.index(points)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [("3 car sales", 1954.947), ("4 champagne", 2143.98), ("5 airline", 16.846), ("6 Nottingham", 2.5056)],
)
def test_the_smoothest_bridge_is_the_paper_s_result(table, expected, shared):
    experiment = Experiment.of(PRINTED[table])
    path = og.upsample(experiment.kept, 1, Bridge(0.999, neighbours=200)).value.values
    assert experiment.error(path) == pytest.approx(expected, rel=1e-3)  # the paper pins its motion to an origin


@either
def test_a_running_total_does_not_fall_between_its_readings(method):
    rng = np.random.default_rng(0)
    total = np.cumsum(rng.exponential(size=60) * (rng.random(60) < 0.3)).round(1)
    fine = og.upsample(series(total, units="mm", long_name="accumulated precipitation"), 5, method)
    assert np.diff(fine.x).min() >= 0
    assert (fine.x_lower[1::6] >= total[:-1]).all()
    assert (fine.x_upper[1::6] <= total[1:]).all()
