import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib import pyplot
from matplotlib.colors import to_rgb

import ocean_gapfill as og
from ocean_gapfill.plot import style
from ocean_gapfill.simulation import simulate_buoy


@pytest.fixture(scope="module")
def gappy():
    return simulate_buoy(days=20)[1]


@pytest.fixture(scope="module")
def filled(gappy):
    return og.fill_gaps(gappy, "linear")


def drawn(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def share_of(colour, image):
    return np.isclose(image, to_rgb(colour)).all(axis=-1).sum() / (image < 1).any(axis=-1).sum()


def test_only_observations_are_drawn_as_observed(gappy, filled):
    given = pyplot.subplots()[1]
    ax = og.plot.filled(filled, "wave_height", ax=given)
    gap = gappy.wave_height.isnull().values
    assert ax is given
    np.testing.assert_array_equal(drawn(ax, "observed").get_ydata(), gappy.wave_height)
    np.testing.assert_array_equal(drawn(ax, "estimated").get_ydata()[gap], filled.wave_height[gap])
    assert max(path.vertices[:, 1].max() for path in ax.collections[0].get_paths()) >= filled.wave_height_upper.max()
    assert ax.get_ylabel() == "wave_height (m)"
    assert [text.get_text() for text in ax.get_legend().texts][:3] == ["observed", "estimated", "95% band"]


@pytest.mark.parametrize(("units", "scale"), [("degree", 1), ("radian", np.pi / 180)])
def test_a_band_across_north_is_drawn_at_both_ends_and_not_between(units, scale):
    degrees = np.random.default_rng(0).normal(0, 10, 300)
    degrees[100:110] = np.nan
    wind = xr.DataArray(degrees * scale, {"time": np.arange(300)}, name="wind")
    wind.attrs = {"standard_name": "wind_from_direction", "units": units}
    ax = og.plot.filled(og.fill_gaps(wind, "climatology"))
    paths = [path for band in ax.collections[:2] for path in band.get_paths()]
    assert [any(path.contains_point((105, angle)) for path in paths) for angle in (5, 180, 355)] == [True, False, True]
    np.testing.assert_allclose(drawn(ax, "observed").get_ydata(), degrees % 360)


def test_the_gap_map_shows_the_same_cells_as_missing_before_and_estimated_after(gappy, filled):
    missing = sum(int(gappy[name].isnull().sum()) for name in gappy) / sum(gappy[name].size for name in gappy)
    before, after = (og.plot.gaps(ds).images[0].get_array() for ds in (gappy, filled))
    assert share_of(style.MISSING, before) == pytest.approx(missing)
    assert share_of(style.ESTIMATED, after) + share_of(style.CLIMATOLOGY, after) == pytest.approx(missing)


def test_one_absent_row_in_100_000_shows_in_the_gap_map():
    time = pd.date_range("2000", periods=100_000, freq="h").delete(50_050)
    ax = og.plot.gaps(xr.DataArray(np.sin(np.arange(len(time))), {"time": time}, name="x"))
    assert np.isclose(ax.images[0].get_array(), to_rgb(style.MISSING)).all(axis=-1).sum() == 1


def test_a_section_holds_the_values_with_depth_downwards_and_hatches_estimates(gappy, filled):
    ax = og.plot.section(filled.isel(depth=[2, 0, 1]), "sea_temperature")
    mesh, *hatches = ax.collections
    np.testing.assert_allclose(mesh.get_array(), filled.sea_temperature.T, rtol=1e-6)
    assert ax.yaxis_inverted()
    assert ax.get_ylabel() == "depth (m)"
    hours = style.as_numbers(gappy.time.values)
    hatched = hatches[1].get_paths()[0].contains_points(np.column_stack([hours, np.full(len(hours), 10)]))
    np.testing.assert_array_equal(hatched, gappy.sea_temperature.sel(depth=10).isnull())


def test_the_attractor_pairs_each_value_with_a_later_one(gappy, filled):
    observed = og.plot.attractor(filled, "air_pressure", delay=5).lines[0].get_xydata()
    pairs = np.column_stack([gappy.air_pressure[:-5], gappy.air_pressure[5:]])
    np.testing.assert_array_equal(observed, np.where(np.isnan(pairs).any(axis=1, keepdims=True), np.nan, pairs))
    ax = og.plot.attractor(gappy.air_pressure, ax=pyplot.figure().add_subplot(projection="3d"))
    assert ax.get_zlabel() == f"{2 * og.time_delay(gappy.air_pressure)} steps later (hPa)"


@pytest.mark.parametrize(
    ("time", "label"),
    [
        (xr.date_range("2000", periods=50, calendar="360_day", use_cftime=True), "year (360_day calendar)"),
        (np.arange(50) / 4, "time"),
        (pd.to_timedelta(np.arange(50), "min"), "time (s)"),
    ],
)
def test_any_kind_of_time_and_any_name_can_be_drawn(time, label):
    name = r"cost $\nosuch{$"
    ds = xr.Dataset({name: ("time", np.where(np.arange(50) == 9, np.nan, np.arange(50) ** 0.5))}, {"time": time})
    filled = og.fill_gaps(ds, "linear")
    assert og.plot.filled(filled).get_xlabel() == og.plot.gaps(filled).get_xlabel() == label


def test_what_cannot_be_drawn_is_refused_with_the_repair(filled):
    for draw, message in [
        (lambda: og.plot.filled(filled, "sst"), "Choose from: air_pressure"),
        (lambda: og.plot.filled(filled), "Name what to draw"),
        (lambda: og.plot.filled(filled, "sea_temperature"), r"such as 'sea_temperature\[depth=1\]'"),
        (lambda: og.plot.filled(filled.wave_height), "estimates would pass for observations"),
        (lambda: og.plot.section(filled, "wave_height"), "one place only"),
        (lambda: og.plot.attractor(filled, "wave_height", delay=10**6), "does not fit"),
    ]:
        with pytest.raises(og.InputError, match=message):
            draw()


def test_an_attractors_delay_is_whole():
    with pytest.raises(og.InputError, match="whole number"):
        og.plot.attractor(xr.DataArray(np.sin(np.arange(50)), {"time": np.arange(50)}, name="x"), delay=2.5)
