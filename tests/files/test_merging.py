import numpy as np
import pytest
import xarray as xr

from ocean_gapfill import InputError, Settings, open_record
from ocean_gapfill.record import read_record
from ocean_gapfill.record.summary import summarise
from tests.record.builders import fill, record, stamps, wave, where


@pytest.fixture
def merged(tmp_path):
    def merge(*datasets, settings=None):
        paths = [tmp_path / f"{letter}.nc" for letter in "abcd"[: len(datasets)]]
        for ds, path in zip(datasets, paths, strict=True):
            ds.to_netcdf(path)
        return open_record(*paths, settings=settings)

    return merge


def at_depths(name, depths, time):
    values = np.add.outer(wave(len(time)), depths)
    return xr.Dataset({name: (("time", "depth"), values)}, {"time": time, "depth": depths})


def test_years_join_in_any_order_across_epochs_packings_and_overlaps(merged):
    whole = record(stamps(300), x=(wave(300).round(2), {"units": "m/s"}), y=wave(300, 5))
    early, late = whole.isel(time=slice(170)).copy(deep=True), whole.isel(time=slice(160, None)).copy(deep=True)
    early.time.encoding = {"units": "days since 1950-01-01", "dtype": "f8"}
    late.x.attrs["units"] = "m s-1"
    late.x.encoding = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}
    ds = merged(late, early.drop_vars("y"))
    assert np.abs(ds.time.values - whole.time.values).max() < np.timedelta64(1, "ms")
    np.testing.assert_allclose(ds.x, whole.x)
    assert ds.y.count() == 140


def test_a_station_that_was_moved_continues_under_its_name(merged):
    years = [record(stamps(50, start=f"202{i}"), x=wave(50)).assign_coords(lat=29 + 0.3 * i) for i in (0, 1)]
    assert merged(*(each.assign_attrs(station="42035") for each in years)).x.count() == 100
    assert merged(*years).x.count() == 50


def test_overlaps_that_disagree_are_reported(merged):
    whole = record(stamps(100), x=wave(100))
    ds = merged(whole.isel(time=slice(55)), whole.isel(time=slice(50, None)) + 1)
    assert "5 values dropped in repeated rows that disagree" in summarise(fill(ds)).note[0]


def test_sensors_keep_their_own_depths_and_share_the_time(merged):
    ds = merged(at_depths("t", [1, 10], stamps(50)), at_depths("s", [5], stamps(50, start="2020-01-02")))
    assert (ds.t.dims, ds.s.dims, ds.sizes["time"]) == (("time", "depth"), ("time", "depth_2"), 74)
    assert read_record(ds).panels[0].labels == ("t[depth=1]", "t[depth=10]", "s")


def test_a_string_of_depths_keeps_its_name_in_any_order(merged):
    ds = merged(at_depths("s", [5], stamps(50)), at_depths("t", [1, 10], stamps(50)))
    assert (ds.t.dims, ds.s.dims) == (("time", "depth"), ("time", "depth_2"))


def test_the_depths_of_one_variable_unite_across_years(merged):
    ds = merged(at_depths("t", [1, 10], stamps(50)), at_depths("t", [10, 20], stamps(40, start="2020-02-01")))
    assert ds.t.count("time").to_series().to_dict() == {1: 50, 10: 90, 20: 40}


def test_bare_levels_unite_by_their_depths(merged):
    months = [at_depths("TEMP", depths, stamps(20, start=start)) for depths, start in (([1, 9], "2020"), ([9], "2021"))]
    months = [each.assign(DEPH=each.depth * xr.ones_like(each.TEMP)).drop_vars("depth") for each in months]
    assert merged(*months).TEMP.count("time").values.tolist() == [20, 40]


@pytest.mark.parametrize(
    ("mark", "name"),
    [
        (lambda ds, i: ds.assign_attrs(platform_code=f"4602{i}"), "x_46021"),
        (lambda ds, i: ds.assign_coords(lat=50.0 + i), "x_b"),
        (lambda ds, i: ds.assign_coords(NOMINAL_DEPTH=20.0 + 50 * i), "x_b"),
        (lambda ds, i: ds, "x_b"),
    ],
)
def test_a_neighbour_with_the_same_names_stays_apart_with_its_flags(mark, name, merged):
    flag = {"flag_values": [1, 4], "flag_meanings": "good bad"}
    sites = [
        record(stamps(60), x=wave(60, 10 + i), x_qc=(np.where(np.arange(60) == 9 + i, 4, 1), flag)) for i in (0, 1)
    ]
    filled = fill(merged(*(mark(ds, i) for i, ds in enumerate(sites))))
    assert (where(filled, "x", 1), where(filled, name, 1)) == ([9], [10])
    assert filled[name][0] == sites[1].x[0]


def test_a_reanalysis_on_another_step_keeps_its_axis_and_informs(merged):
    buoy, reanalysis = record(stamps(48), x=wave(48)), record(stamps(100, "6h", "2019-12-20"), era=wave(100))
    ds = merged(buoy, reanalysis)
    assert dict(ds.sizes) == {"time": 48, "time_2": 100}
    (panel,) = read_record(ds, Settings(predictors=["era"])).panels
    assert panel.values.shape == (48, 2)
    assert np.isfinite(panel.values).all()


def test_each_provider_keeps_its_flag_table_and_its_credit(merged):
    codes = np.array([1, 4, 5, 1, 1], "i1")
    one = record(stamps(5), a=wave(5), a_qc=codes).assign_attrs(institution="NOAA/PMEL")
    other = record(stamps(5), b=wave(5), b_qc=codes).assign_attrs(institution="Copernicus")
    filled = fill(merged(one, other))
    assert (where(filled, "a", 1), where(filled, "b", 1)) == ([2], [1])
    assert filled.institution == "NOAA/PMEL\nCopernicus"


def test_a_result_and_the_next_file(merged):
    whole = record(stamps(80), x=wave(80))
    ds = merged(fill(whole.isel(time=slice(50)).drop_isel(time=[10, 45])), whole.isel(time=slice(40, None)))
    filled = fill(ds)
    assert where(filled, "x", 1) == [10]
    assert filled.x[45] == whole.x[45]


def test_other_units_are_refused(merged):
    with pytest.raises(InputError, match=r"'m/s' in .*a\.nc, but in 'knots' in .*b\.nc"):
        merged(
            *(record(stamps(5, start=y), x=(wave(5), {"units": u})) for y, u in (("2020", "m/s"), ("2021", "knots")))
        )


def two_years(first, second):
    return [record(stamps(20, start=year), x=(wave(20), attrs)) for year, attrs in (("2020", first), ("2021", second))]


@pytest.mark.parametrize(
    ("key", "first", "second"),
    [
        ("standard_name", "wind_from_direction", "wind_to_direction"),
        ("standard_name", "sea_water_practical_salinity", "sea_water_absolute_salinity"),
        ("standard_name", "air_temperature", "sea_water_temperature"),
        ("long_name", "Direction (true)", "Direction (magnetic)"),
        ("long_name", "direction the waves are coming from", "direction towards which the waves go"),
        ("positive", "up", "down"),
        ("units", "g/kg", "1"),
        ("units", "psu", "g/kg"),
    ],
)
def test_one_name_with_two_meanings_is_refused(key, first, second, merged):
    with pytest.raises(InputError, match=r"x is .* in .*a\.nc, but .* in .*b\.nc"):
        merged(*two_years({key: first}, {key: second}))


@pytest.mark.parametrize(
    ("first", "second"),
    [("sea_water_salinity", "sea_water_practical_salinity"), ("sea_surface_temperature", "sea_water_temperature")],
)
def test_two_names_for_one_meaning_join(first, second, merged):
    assert merged(*two_years({"standard_name": first}, {"standard_name": second})).x.count() == 40


@pytest.mark.parametrize("link", [{}, {"ancillary_variables": "x_qc"}])
def test_each_year_is_judged_by_its_own_flag_table(link, merged):
    early, late = two_years(link, link)
    late["time"] = stamps(40)[20:]
    early["time"] = stamps(40)[:20]
    early["x_qc"] = "time", np.int8(np.arange(20) == 3), {"flag_values": [0, 1], "flag_meanings": "good bad"}
    late["x_qc"] = "time", np.int8(np.arange(20) != 5), {"flag_values": [0, 1], "flag_meanings": "bad good"}
    assert where(fill(merged(early, late)), "x", 1) == [3, 25]
