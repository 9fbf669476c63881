import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ocean_gapfill import InputError, open_record, write_record
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.cf.tally import dropped
from ocean_gapfill.record import read_record
from ocean_gapfill.record.summary import summarise
from tests.record.builders import fill, stamps

NAMES = ["A", "empty", "B"]
STATIONS = {"name": ("station", NAMES, {"cf_role": "timeseries_id"})}


def truth():
    """A runs on the hour; B starts later, at ten to. Values are straight lines, which the stand-in fills exactly."""
    first = pd.DataFrame({"station": 0, "time": stamps(40), "x": np.arange(40.0)})
    second = pd.DataFrame({"station": 2, "time": stamps(30, start="2020-01-01 04:50"), "x": 100 - np.arange(30.0)})
    return pd.concat([first, second], ignore_index=True)


def contiguous(rows):
    counts = ("station", np.bincount(rows.station), {"sample_dimension": "obs"})
    return xr.Dataset({"x": ("obs", rows.x), "row_size": counts, **STATIONS}, {"time": ("obs", rows.time)})


def indexed(rows):
    rows = rows.sort_values("time")
    index = ("obs", rows.station, {"instance_dimension": "station"})
    return xr.Dataset({"x": ("obs", rows.x), "which": index, **STATIONS}, {"time": ("obs", rows.time)})


def incomplete(rows):
    rows = rows.assign(obs=rows.groupby("station").cumcount()).set_index(["station", "obs"])
    ds = rows.to_xarray().reindex(station=[0, 1, 2]).drop_vars(["station", "obs"])
    return ds.set_coords("time").assign(STATIONS)


def table(rows):
    rows = rows.sort_values("time")
    columns = {
        "x": rows.x,
        "time": rows.time,
        "station": np.array(NAMES)[rows.station],
        "latitude": rows.station + 50.0,
    }
    return xr.Dataset({name: ("row", np.asarray(values)) for name, values in columns.items()})


@pytest.mark.parametrize("layout", [contiguous, indexed, incomplete, lambda rows: incomplete(rows).transpose(), table])
def test_a_result_has_the_layout_of_its_input(layout, tmp_path):
    complete, gappy = layout(truth()), layout(truth().drop([7, 8, 50]))
    filled = fill(gappy, draws=2)
    xr.testing.assert_equal(filled[list(complete.variables)], complete)
    assert filled.x_samples.dims == ("sample", *complete.x.dims)
    assert summarise(filled)[["observed", "filled", "left"]].values.tolist() == [[67, 3, 0]]
    assert {"x[station=A]", "x[station=B]"} <= set(read_record(gappy).panels[0].labels)
    assert {label: int(one.x.count()) for label, _, one in each_series(filled)}["x[station=B]"] == 30
    write_record(filled, tmp_path / "filled.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "filled.nc"), filled)
    xr.testing.assert_equal(fill(open_record(tmp_path / "filled.nc"), draws=2), filled)


def test_rows_that_repeat_at_one_station_merge():
    rows = pd.concat([truth(), truth().iloc[[3, 45]]]).sort_values("station", kind="stable")
    xr.testing.assert_equal(fill(contiguous(rows)).x, contiguous(truth()).x)


def test_a_table_of_depths():
    ds = xr.Dataset(
        {"t": (("time", "depth"), np.arange(60.0).reshape(20, 3))}, {"time": stamps(20), "depth": [1, 5, 9]}
    )
    rows = xr.Dataset({name: ("row", column) for name, column in ds.to_dataframe().reset_index().items()})
    xr.testing.assert_equal(orthogonal(rows).t, ds.t)
    xr.testing.assert_equal(fill(rows.drop_isel(row=[10, 30, 31, 32]))[list(rows)], rows)


@pytest.mark.parametrize("level", ["z", "height", "bin"])
def test_a_column_that_tells_rows_of_one_time_apart_is_a_level(level):
    ds = xr.Dataset({"t": (("time", level), np.arange(60.0).reshape(20, 3))}, {"time": stamps(20), level: [1, 5, 9]})
    rows = xr.Dataset({name: ("row", column) for name, column in ds.to_dataframe().reset_index().items()})
    xr.testing.assert_equal(fill(rows.drop_isel(row=10))[list(rows)], rows)


def test_a_data_frame_indexed_by_time_and_station():
    rows = truth().assign(station=lambda rows: np.array(NAMES)[rows.station]).drop([7, 50])
    assert fill(xr.Dataset(rows.set_index(["time", "station"]))).x.count() == 70


def test_a_ragged_array_that_was_cut_is_refused():
    with pytest.raises(InputError, match="row_size counts 70 rows, but obs has 20"):
        read_record(contiguous(truth()).isel(obs=slice(20)))


def test_copernicus_levels_and_positions():
    values = np.full((20, 3), np.nan)
    wind, temperature = values.copy(), values.copy()
    wind[:, 0], temperature[:, 1:] = 5, 10
    dims = ("TIME", "DEPTH")
    ds = xr.Dataset(
        {"WSPD": (dims, wind), "TEMP": (dims, temperature), "DEPH": (dims, np.tile([-4.0, 1, 20], (20, 1)))},
        {"TIME": np.delete(stamps(21), 5), "LATITUDE": np.full(20, 60.0)},
    )
    filled = fill(ds)
    assert read_record(ds).panels[0].labels == ("WSPD", "TEMP[DEPTH=1]", "TEMP[DEPTH=20]")
    assert filled.WSPD_fill_flag[5].values.tolist() == [1, 5, 5]
    assert filled.DEPH[5].values.tolist() == [-4, 1, 20]
    assert filled.sizes["LATITUDE"] == 21


@pytest.mark.parametrize("dtype", ["Float64", "Int64", object])
def test_columns_in_the_types_of_pandas(dtype, tmp_path):
    table = pd.Series([2, None, 6], pd.Index(stamps(3), name="time"), dtype).to_frame("x")
    write_record(fill(xr.Dataset(table.assign(sky=pd.Categorical(["fog", None, "sun"])))), tmp_path / "out.nc")
    back = xr.load_dataset(tmp_path / "out.nc")
    assert (back.x.values.tolist(), back.sky.values.tolist()) == ([2, 4, 6], ["fog", "", "sun"])


DEPTHS = np.array([10.0, 20.0, 30.0])
PROFILES = np.add.outer(np.arange(30.0), 100 * DEPTHS)  # straight lines in time
DEPTH_ERRORS = {
    "nominal": 0,
    "measured": np.random.default_rng(0).normal(0, 0.3, PROFILES.shape),
    "measured coarsely": np.random.default_rng(0).normal(0, 0.2, PROFILES.shape).round(1),
    "heaving": 12 * np.sin(np.arange(30))[:, None] + np.zeros(3),
}


@pytest.mark.parametrize("error", DEPTH_ERRORS)
@pytest.mark.parametrize("link", ["instance_dimension", "sample_dimension"])
def test_a_ragged_file_with_a_depth_in_each_row_keeps_every_depth(link, error):
    kept = np.repeat(np.arange(30) != 7, 3)
    depths = (np.zeros((30, 1)) + DEPTHS + DEPTH_ERRORS[error]).ravel()[kept]
    columns = {"x": PROFILES.ravel()[kept], "time": stamps(30).repeat(3)[kept], "depth": depths}
    ds = xr.Dataset({name: ("obs", np.tile(values, 2)) for name, values in columns.items()})
    counts = ("station", [87, 87], {link: "obs"})
    ds["link"] = counts if link == "sample_dimension" else ("obs", np.repeat([0, 1], 87), {link: "station"})
    filled = fill(ds)
    np.testing.assert_array_equal(np.sort(filled.x), np.sort(np.tile(PROFILES.ravel(), 2)))
    np.testing.assert_array_equal(np.sort(filled.depth[filled.x_fill_flag == 0]), np.sort(ds.depth))
    assert summarise(filled).filled[0] == 6
    if link == "sample_dimension":
        np.testing.assert_array_equal(filled.x, np.tile(PROFILES.ravel(), 2))


def test_ragged_profiles_become_arrays_of_profile_by_depth():
    kept = np.ones(PROFILES.shape, bool)
    kept[4, 1] = kept[9] = False
    variables = {
        "x": ("obs", PROFILES[kept]),
        "z": ("obs", np.broadcast_to(DEPTHS, kept.shape)[kept]),
        "time": ("profile", stamps(30)),
        "air": ("profile", np.arange(30.0)),
        "row_size": ("profile", kept.sum(axis=1), {"sample_dimension": "obs"}),
        "station_index": ("profile", np.zeros(30, int), {"instance_dimension": "station"}),
    }
    filled = fill(xr.Dataset(variables))
    np.testing.assert_array_equal(filled.x.transpose("profile", "z"), PROFILES)
    np.testing.assert_array_equal(filled.x_fill_flag.transpose("profile", "z") == 0, kept)


def test_spare_rows_are_left_out_and_their_values_counted():
    ds = indexed(truth())
    ds["which"] = ds.which.where(np.arange(70) < 68)
    x = orthogonal(ds).x
    assert (x.count(), dropped(x.attrs)) == (68, {"without a station or depth": 2})


@pytest.mark.parametrize("later", [np.timedelta64(0, "m"), np.timedelta64(7, "m")])
def test_a_depth_that_is_seldom_sampled_is_a_level_of_its_own(later):
    times = np.r_[stamps(240), stamps(10, "1D") + later]
    columns = {"time": times, "depth": np.repeat([1.0, 50], [240, 10]), "x": np.repeat([20.5, 8.5], [240, 10])}
    x = orthogonal(xr.Dataset({name: ("row", values) for name, values in columns.items()})).x
    assert (x.count("time").values.tolist(), x.mean("time").values.tolist()) == ([240, 10], [20.5, 8.5])


def test_an_instrument_that_is_laid_again_deeper_stays_one_series():
    columns = {"time": stamps(240), "depth": np.repeat([20.0, 25, 20], 80), "x": np.arange(240) / 7}
    assert orthogonal(xr.Dataset({name: ("row", values) for name, values in columns.items()})).x.shape == (240,)


def test_the_depth_of_one_bin_in_a_wide_table_is_no_level():
    depth = ("time", np.tile([38.0, 42], 60), {"standard_name": "depth"})
    ds = xr.Dataset({"SPD01": ("time", np.arange(120) / 7), "DEP09": depth}, {"time": stamps(120)})
    assert orthogonal(ds).SPD01.shape == (120,)
