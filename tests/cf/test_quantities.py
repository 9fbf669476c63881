import numpy as np
import pytest

from ocean_gapfill import Settings
from ocean_gapfill.record import read_record
from tests.record.builders import record, stamps, wave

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
