import numpy as np
import pytest

from ocean_gapfill import Settings, fill_gaps
from ocean_gapfill.record import read_record
from tests.record.builders import holed, record, stamps, wave
from tests.records import red_noise

INF = np.inf


def series(name, level=10, settings=None, **attrs):
    values = wave(50, level) if np.isscalar(level) else level
    return read_record(record(stamps(len(values)), **{name: (values, attrs)}), settings).panels[0].series[0]


@pytest.mark.parametrize(
    ("name", "level", "attrs", "quantity", "bounds"),
    [
        ("ATMP", 1000, {"standard_name": "air_pressure", "units": "hectopascal"}, "air_pressure", (0, INF)),
        ("ATMP", 1000, {"units": "hPa"}, "air_pressure", (0, INF)),
        ("ATMP", 10, {"units": "degC"}, "air_temperature", (-90, 60)),
        ("air_temp", 10, {"standard_name": "sea_surface_height", "units": "degC"}, "air_temperature", (-90, 60)),
        ("PRES", 4000, {"units": "dbar"}, "other", (-INF, INF)),
        ("sst", 290, {"units": "K"}, "water_temperature", (270.15, 313.15)),
        ("WTMP", 60, {"units": "degF"}, "water_temperature", (26.6, 104)),
        ("sst", 290, {}, "other", (-INF, INF)),
        ("x", 80, {"standard_name": "relative_humidity", "units": "%"}, "humidity", (0, 100)),
        ("rh", np.linspace(0.5, 1, 50), {"units": "1"}, "humidity", (0, 1)),
        ("rh", np.linspace(94, 103, 50), {"units": "%"}, "humidity", (0, 103)),
        ("rain", np.r_[np.linspace(-1, 1, 200), 9, 20], {"units": "mm/hr"}, "rain", (0, INF)),
        ("rain", np.linspace(-1, 1, 200), {"units": "mm/hr"}, "other", (-INF, INF)),
        ("x", 2, {"epic_code": 485, "units": "MM/HR"}, "rain", (0, INF)),
        ("x", 2, {"units": "mm h-1"}, "rain", (0, INF)),
        ("RD_495", 200, {}, "sunlight", (0, INF)),
        ("x", 50, {"standard_name": "surface_net_downward_shortwave_flux", "units": "W m-2"}, "other", (-INF, INF)),
        ("Wind Speed", 5, {"units": "knots"}, "wind_speed", (0, INF)),
        ("waveHs", 2, {"units": "meter"}, "wave_height", (0, INF)),
        ("UCUR", 0, {"units": "m s-1"}, "current_eastward", (-INF, INF)),
        ("x", 35, {"long_name": "Practical salinity", "units": "PSU", "valid_max": 41}, "salinity", (0, 41)),
        ("x", 80, {"standard_name": "relative_humidity", "units": "pc of saturation"}, "humidity", (0, 100)),
        ("E_250", 2, {"long_name": "Evaporation", "units": "MM/HR"}, "other", (-INF, INF)),
        ("taux", 2, {"units": "Pa"}, "other", (-INF, INF)),
        ("x", 1200, {"standard_name": "sea_water_pressure", "units": "kPa"}, "other", (-INF, INF)),
        ("wind_speed_u", 3, {"units": "m/s"}, "wind_eastward", (-INF, INF)),
        ("vertical_speed", 3, {"units": "m/s"}, "other", (-INF, INF)),
        ("FLU2", 3, {"units": "mg m-3"}, "other", (0, INF)),
        ("GTDHZZ01", 3, {"sdn_parameter_name": "Significant wave height", "units": "m"}, "wave_height", (0, INF)),
        ("wind_speed_anomaly", 3, {"units": "m/s"}, "other", (-INF, INF)),
        ("x", 0, {"standard_name": "wind_speed", "units": "m/s"}, "other", (-INF, INF)),
        (
            "sst",
            np.tile([15.0, 16, -999], 20) + np.tile([1, 1, 0], 20) * wave(60, 0),
            {},
            "water_temperature",
            (-3, 40),
        ),
    ],
)
def test_quantity_and_bounds(name, level, attrs, quantity, bounds):
    found = series(name, level, **attrs)
    assert found.quantity == quantity
    assert (found.lower, found.upper) == pytest.approx(bounds)


@pytest.mark.parametrize(
    ("name", "attrs", "circular"),
    [
        ("x", {"standard_name": "sea_surface_wave_from_direction", "units": "degree"}, True),
        ("x", {"units": "degrees_true"}, True),
        ("WD_410", {}, True),
        ("Hdg_1215", {"units": "degrees"}, True),
        ("wd", {}, True),
        ("wind_dir", {"units": "degrees clockwise from true north"}, True),
        ("x", {"standard_name": "wind_from_direction", "units": "compass deg."}, True),
        ("wvdir_4062", {"units": "degrees"}, True),
        ("wave_dir_spr", {"units": "degrees"}, False),
        ("pitch", {"units": "degrees"}, False),
        ("x", {"standard_name": "sea_surface_wave_directional_spread", "units": "degree"}, False),
        ("wind_dir_std", {"standard_name": "wind_from_direction", "units": "degree"}, False),
        ("direct_radiation", {"units": "W/m2"}, False),
    ],
)
def test_directions(name, attrs, circular):
    assert series(name, **attrs).circular is circular


@pytest.mark.parametrize(
    ("attrs", "error"),
    [
        ({"uncertainty": 0.02, "accuracy": 0.5}, 0.02),
        ({"Uncertainty": "None", "accuracy": "+/- 0.002 deg C"}, 0.002),
        ({"accuracy": "2%"}, None),
        ({"uncertainty": " ", "resolution": 0.01}, None),
    ],
)
def test_sensor_error_from_the_file(attrs, error):
    assert series("sst", units="degree_Celsius", **attrs).sensor_error == error


def test_the_user_overrules_the_file():
    settings = Settings(bounds={"sst": (None, 20)}, sensor_error={"sst": 0.3})
    found = series("sst", settings=settings, uncertainty=0.1)
    assert (found.lower, found.upper, found.sensor_error) == (-INF, 20, 0.3)
    assert series("x", settings=Settings(directions=["x"])).circular
    assert series("ff", settings=Settings(quantities={"ff": "wind_speed"})).lower == 0


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("buoy_lon", ""),
        ("lat_dd", ""),
        ("unix_time", ""),
        ("instrument_type", ""),
        ("nsamples", ""),
        ("sst_unc", ""),
        ("ACYCAA01", "SequenceNo"),
        ("nav", "Number of samples in the average"),
        ("inst", "Instrument code"),
        ("ff", "Quality flag of the wind"),
    ],
)
def test_bookkeeping_is_known_by_name_or_long_name(name, title):
    ds = record(stamps(20), sst=wave(20), **{name: (wave(20), {"long_name": title})})
    assert read_record(ds).panels[0].labels == ("sst",)


def test_what_is_no_measurement_is_carried():
    carried = ["latitude", "DEPH", "record", "serial_number", "sst_qc", "sst_count", "year", "ZSST_2003", "DIC_7071"]
    measured = ["sst", "NO3", "depth_10", "buoy_7", "z", "Ql_136", "wave_period", "cell_count", "water_quality_index"]
    ds = record(stamps(20), **{name: wave(20) for name in carried + measured}, tick=np.arange(20), battery=wave(20))
    ds.water_quality_index.attrs["units"] = "NTU"
    assert read_record(ds, Settings(ignore=["battery"])).panels[0].labels == tuple(measured)
    assert "DEPH" in read_record(ds, Settings(quantities={"DEPH": "other"})).panels[0].labels


NOISE = red_noise(600, 0.9)
SUN = np.maximum(np.sin(np.arange(600) * np.pi / 12), 0) * (600 + 50 * NOISE)
RAIN = np.where(NOISE > 1, 3 * (NOISE - 1), 0).round(1)


@pytest.mark.parametrize(
    ("circle", "values"),
    [
        (360, (25 * NOISE).round() % 360),
        (360, (25 * NOISE) % 360 - 180),
        (36, (2.5 * NOISE - 1).round() % 36 + 1),
        (2 * np.pi, 0.4 * NOISE % (2 * np.pi)),
    ],
)
def test_a_direction_is_known_by_its_wrap_and_filled_across_it(circle, values):
    gaps = np.arange(600) % 10 == 5
    filled = fill_gaps(record(stamps(600), x=holed(values, gaps)), "linear")
    errors = (filled.x.values - values + circle / 2) % circle - circle / 2
    assert np.abs(errors).max() < circle / 8
    assert filled.x_lower.full_circle == pytest.approx(circle)


@pytest.mark.parametrize(
    "values",
    [
        np.where(np.arange(600) % 40 == 0, 0, 35 + 0.3 * NOISE),  # salinity that drops out
        SUN * 355 / SUN.max(),
        RAIN * 6.2 / RAIN.max(),
        np.random.default_rng(0).uniform(0, 360, 600),
    ],
)
def test_other_series_that_span_a_circle_are_no_directions(values):
    assert not series("x", values).circular


@pytest.mark.parametrize(
    ("values", "bounds"),
    [
        (SUN, (0, INF)),
        (np.exp(1.2 * NOISE), (0, INF)),
        (np.minimum(90 + 9 * NOISE, 100), (-INF, 100)),
        (np.minimum(14 + 2 * NOISE, 16.1), (-INF, 16.1)),
        (NOISE - NOISE.min() + 0.01, (-INF, INF)),
        ((4 + 0.05 * np.sin(np.arange(600) / 9)).round(2), (-INF, INF)),
    ],
)
def test_a_floor_and_a_ceiling_are_known_by_the_values(values, bounds):
    found = series("x", values)
    assert (found.lower, found.upper) == bounds


@pytest.mark.parametrize(
    ("name", "values", "is_total"),
    [
        ("x", RAIN.cumsum(), True),
        ("rain", np.r_[RAIN[:400].cumsum(), RAIN[400:].cumsum()], True),
        ("rain", RAIN, False),
        ("rain_total", np.where(np.arange(600) % 9 == 0, 0.2, 0), False),
        ("sst", np.linspace(8, 12, 600), False),
    ],
)
def test_a_running_total_is_known_by_its_values_and_is_no_rate(name, values, is_total):
    found = series(name, values)
    assert found.running_total == is_total
    assert found.quantity == "other" or not is_total


@pytest.mark.parametrize(
    ("name", "values", "bounds"),
    [
        ("solar", SUN - 2.5 + 0.01 * NOISE, (-2.5 + 0.01 * NOISE[SUN == 0].min(), INF)),
        ("sst", 38 + 2 * NOISE, (-3, INF)),
        ("sst", np.r_[15 + NOISE, 46, 47], (-3, 40)),  # a break lies between these and the rest: they are faults
        ("sea_ice_temperature", -3 + NOISE, (-273.15, INF)),
        ("x_wind_gust", 5 + NOISE, (-INF, INF)),
        ("conductivity_at_reference_temperature", 45 + NOISE, (0, INF)),
    ],
)
def test_no_bound_holds_that_the_observations_break_or_that_is_anothers(name, values, bounds):
    found = series(name, values)
    assert (found.lower, found.upper) == pytest.approx(bounds, abs=0.01)


def test_clock_times_checksums_codes_and_counters_are_known_by_their_values():
    rng, rows = np.random.default_rng(0), np.arange(600.0)
    carried = {
        "a": np.where(rows % 50 == 0, 9999, rows % 24 * 100 + rng.integers(0, 60, 600)),
        "b": rng.integers(0, 256, 600).astype(float),
        "c": rng.choice([0.0, 10, 61, 71, 72], 600),
        "d": (NOISE > 1).astype(float),
        "e": rows + 24_000,
        "weather_code": (5 + NOISE).round(),
    }
    measured = {
        "f": (1200 + 400 * NOISE).round(),
        "g": rng.poisson(1, 600).astype(float),
        "h": (NOISE * 2).round() * 10 + 100,
        "wave_number": 5 + NOISE,
    }
    assert read_record(record(stamps(600), **carried, **measured)).panels[0].labels == tuple(measured)
