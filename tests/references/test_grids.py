import gzip
import tracemalloc
import zipfile

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import ocean_gapfill as og

PACKED = {"dtype": "int16", "scale_factor": 2e-4, "add_offset": 0.5, "_FillValue": -32767}


def old_era5(grid, folder):
    """Packed, north to south, and with the last days under a second `expver`."""
    final = grid.time < grid.time[500]
    both = xr.concat([grid.where(final), grid.where(~final)], xr.DataArray([1, 5], dims="expver", name="expver"))
    both = both.isel(lat=slice(None, None, -1)).rename(lat="latitude", lon="longitude")
    both.to_netcdf(folder / "era5.nc", format="NETCDF3_64BIT", encoding={"height": PACKED})
    return folder / "era5.nc"


def new_era5(grid, folder):
    grid = grid.rename(time="valid_time").assign_coords(number=0, expver=("valid_time", ["0001"] * len(grid.time)))
    grid.to_netcdf(folder / "data_0.nc")
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        archive.write(folder / "data_0.nc", "data_0.nc")
    return folder / "download.zip"


def many_files(grid, folder):
    """Out of order, packed differently, overlapping at their ends, and one from another year."""
    for name, rows, scale in (("c", slice(0, 201), 2e-4), ("a", slice(200, 400), 3e-4), ("b", slice(400, None), 4e-4)):
        grid.isel(time=rows).to_netcdf(folder / f"{name}.nc", encoding={"height": PACKED | {"scale_factor": scale}})
    grid.assign_coords(time=grid.time + np.timedelta64(400, "D")).to_netcdf(folder / "d.nc")
    return str(folder / "*.nc")


def folders_by_pattern(grid, folder):
    """One of them is still empty."""
    for name in ("part_1", "part_2", "part_3"):
        (folder / name).mkdir()
    grid.isel(time=slice(300)).to_netcdf(folder / "part_1" / "a.nc")
    grid.isel(time=slice(300, None)).to_netcdf(folder / "part_2" / "b.nc")
    return str(folder / "part_*")


def gzipped(grid, folder):
    grid.expand_dims(zlev=[0.0], axis=1).to_netcdf(folder / "oisst.nc")
    (folder / "oisst.nc.gz").write_bytes(gzip.compress((folder / "oisst.nc").read_bytes()))
    return folder / "oisst.nc.gz"


def zarr(grid, folder):
    grid.to_zarr(folder / "grid.zarr", consolidated=False)
    return folder / "grid.zarr"


def curved(grid, folder):
    lat, lon = (each.values for each in xr.broadcast(grid.lat, grid.lon))
    plain = grid.drop_vars(["lat", "lon"]).rename(lat="y", lon="x")
    return plain.assign(nav_lat=(("y", "x"), lat), nav_lon=(("y", "x"), lon))


def mesh(grid, folder):
    return grid.stack(node=("lat", "lon")).reset_index("node")


def forecasts(grid, folder):
    runs = grid.coarsen(time=12).construct(time=("start", "step")).rename(time="valid_time")
    return runs.assign_coords(start=runs.valid_time.values[:, 0])


@pytest.mark.parametrize(
    "layout", [old_era5, new_era5, many_files, folders_by_pattern, gzipped, zarr, curved, mesh, forecasts]
)
def test_every_layout_gives_the_values_of_the_wet_points(world, tmp_path, layout):
    grid = world.grid(lat=9.5 + np.arange(6) / 4, lon=19.5 + np.arange(5) / 4)
    grid["height"] = grid.height.where((grid.lon < 19.6) & (grid.lat > 10.1))
    offered = world.offered(layout(grid, tmp_path))
    assert sorted(offered) == [("height", lat, 19.5) for lat in (10.25, 10.5, 10.75)]
    for (_, lat, lon), values in offered.items():
        assert (values.index == world.times).all()
        assert_allclose(values, grid.height.sel(lat=lat, lon=lon), atol=3e-4)


@pytest.mark.parametrize(("first", "longitude"), [(0, -0.1), (0, 359.9), (-180, 179.9), (-180, 180.1), (0, -179.9)])
def test_points_are_found_on_both_sides_of_a_seam(world, first, longitude):
    grid = world.grid(lat=[10.0], lon=first + np.arange(360.0))
    offered = world.offered(grid, world.station(longitude=longitude))
    east = np.array([(lon - longitude + 180) % 360 - 180 for _, _, lon in offered])
    assert (east < 0).any() and (east > 0).any() and abs(east).max() < 6
    for (_, _, lon), values in offered.items():
        assert_allclose(values, grid.height[:, 0, round(lon - first) % 360], rtol=1e-6)


def test_files_of_one_time_each_are_one_product(world, tmp_path):
    grid = world.grid().isel(time=slice(0, None, 48))
    for day in range(len(grid.time)):
        grid.isel(time=day).to_netcdf(tmp_path / f"{day}.nc")
    assert_allclose(world.offered(tmp_path)["height", 10.0, 20.0], grid.height[:, 0, 0], rtol=1e-6)


def test_of_many_levels_those_near_the_stations_are_read(world):
    depths = np.arange(0.0, 400, 10)
    grid = world.grid(lat=[10.0], lon=[20.0, 20.25])
    grid = grid * xr.DataArray(1 + depths, {"depth": ("depth", depths, {"units": "m", "positive": "down"})})
    station = world.station().assign_coords(depth=((), 212.0, {"standard_name": "depth", "units": "m"}))
    assert {label for label, *_ in world.offered(grid, station)} == {f"height[depth={depth}]" for depth in (0, 10, 210)}


def test_two_products_on_one_grid_stay_apart(world):
    unrelated, related = world.grid(), world.grid()
    station = world.station(related.height[:, 1, 1].values + 0.1 * world.wander())
    used = og.references_used(og.fill_gaps(station, references=[unrelated, related])).set_index("reference")
    assert used.point.to_dict() == {"reference 2": "10.25N 20.25E", "reference 1": ""}


def test_a_grid_far_larger_than_memory_is_not_loaded(world, tmp_path):
    values = world.wander()
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:  # 1.5 TB, of which one chunk is written
        axes = {"time": np.arange(600), "lat": np.arange(18_000) / 100 - 90, "lon": np.arange(36_000) / 100}
        for name, axis in axes.items():
            file.createDimension(name, len(axis))
            file.createVariable(name, float, name)[:] = axis
        file["time"].units = "hours since 2020-01-01"
        file.createVariable("sst", "f4", tuple(axes), chunksizes=(600, 8, 8))[:, 10_012, 2_011] = values
    tracemalloc.start()
    offered = world.offered(tmp_path / "huge.nc")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6
    assert_allclose(offered["sst", 10.12, 20.11], values, rtol=1e-6)


def test_a_grids_own_flags_are_applied_and_its_land_mask_is_no_series(world, caplog):
    grid = world.grid()
    flag = {"flag_values": [1, 4], "flag_meanings": "good_data bad_data"}
    grid["quality"] = xr.where(grid.height > 1, 4, 1).assign_attrs(flag)
    grid["mask"] = xr.ones_like(grid.height, "int8").assign_attrs(flag_masks=[1, 2], flag_meanings="water land")
    grid["height"] = grid.height.where(grid.lon < 20.1).assign_attrs(ancillary_variables="quality")
    offered = world.offered(grid)
    assert sorted(offered) == [("height", 10.0, 20.0), ("height", 10.25, 20.0)]
    assert max(values.max() for values in offered.values()) <= 1
    assert not caplog.text


def test_the_settings_give_or_overrule_the_position(world):
    for station in (world.station(latitude=None), world.station(latitude=-50.0)):
        assert len(world.offered(world.grid(), station, latitude=10.1, longitude=20.1)) == 4


def test_the_users_dataset_is_left_as_it_was(world, tmp_path):
    world.grid(u10="m s**-1", ssrd="J m**-2").to_netcdf(tmp_path / "grid.nc")
    with xr.open_dataset(tmp_path / "grid.nc") as grid:
        world.offered(grid)
        xr.testing.assert_identical(grid, xr.load_dataset(tmp_path / "grid.nc"))


def test_each_mistake_has_its_message(world, tmp_path):
    grid = world.grid()
    grid.to_netcdf(tmp_path / "cut.nc", format="NETCDF3_64BIT")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "cut.nc").read_bytes()[:9000])
    later = {"time": grid.time + np.timedelta64(400, "D")}
    for station, references, message in [
        (world.station(latitude=None), grid, "Give latitude and longitude in the settings"),
        (world.station(longitude=-20.1), grid, "at 10.1N 20.1W, lies outside .* spans 10N 20E to 10.25N 20.25E"),
        (None, grid * np.nan, "only land"),
        (None, grid * 0 - 999, "only land|no observations"),
        (None, grid.assign_coords(later), "does not overlap .* from 2021-02-04"),
        (None, world.station().assign_coords(later), "does not overlap"),
        (None, grid.convert_calendar("noleap"), "count time differently"),
        (None, grid.isel(time=0, drop=True), "has no dates"),
        (None, tmp_path / "cut.nc", "cut.nc is truncated"),
        (None, tmp_path / "absent.nc", "names no file"),
        (None, [3], "is no reference"),
    ]:
        with pytest.raises(og.InputError, match=message):
            world.offered(references, station)


@pytest.mark.parametrize(
    ("name", "position", "variables"),
    [
        ("era5_old_waves_dutch_coast", (52.1, 4.3), {"mwd", "mwp", "mp2", "pp1d", "swh"}),
        ("era5_new_sst_java", (-7.7, 108.6), {"sst"}),
        ("oisst_erddap_peru", (-12.1, -77.2), {"sst"}),
        ("cmems_toolbox_salinity_crete", (35.2, 26.3), {"so[depth=1.0182366]", "so[depth=3.1657474]"}),
    ],
)
def test_real_products_give_what_xarray_reads_there(world, shared, name, position, variables):
    with xr.open_dataset(shared / "references" / f"{name}.nc") as grid:
        grid = grid.rename(valid_time="time") if "valid_time" in grid else grid
        station = xr.Dataset({"level": ("time", world.wander(rows=len(grid.time)))}, {"time": grid.time.values})
        offered = world.offered(grid.encoding["source"], station, latitude=position[0], longitude=position[1])
        assert {label for label, *_ in offered} == variables
        for (label, latitude, longitude), values in offered.items():
            there = grid[label.partition("[")[0]].sel(latitude=latitude, longitude=longitude, method="nearest")
            there = there.isel(depth=int("=3" in label)) if "depth" in there.dims else there.squeeze()
            assert_allclose(values, there.dropna("time"), rtol=1e-6)
