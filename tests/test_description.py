import tomllib

import numpy as np
import pytest

import ocean_gapfill as og
from ocean_gapfill.description import description_of
from ocean_gapfill.record import read_record
from tests.record.builders import record, stamps
from tests.records import red_noise

NOISE = red_noise(200, 0.9)
DS = record(
    stamps(200, "30min"),
    WVHT=(np.where(np.arange(200) == 50, 99, 2 + 0.3 * NOISE), {"units": "m"}),
    WVHT_qc=(np.ones(200), {"flag_values": [1, 4], "flag_meanings": "good bad"}),
    Dp=(30 * NOISE) % 360,
    gauge=np.abs(NOISE).cumsum(),
    scan=np.arange(200),
    **{'T "10 m"': 12 + NOISE},
).assign_attrs(latitude=44.5)


def assert_read_alike(ds, settings):
    for one, other in zip(read_record(ds).panels, read_record(ds, settings).panels, strict=True):
        assert one.series == other.series
        np.testing.assert_array_equal(one.values, other.values)


def test_each_decision_is_shown_with_what_it_rests_on():
    table = og.describe(DS).set_index("variable")
    assert list(table.role) == ["measurement", "flag", "measurement", "measurement", "counter", "measurement"]
    assert list(table.quantity.dropna()) == ["wave_height", "direction", "running_total", "other"]
    waves = table.loc["WVHT"]
    assert (waves.units, waves.bounds, waves["flags"], waves.missing_codes) == ("m", (0, np.inf), ("WVHT_qc",), (99,))
    assert (waves.step, waves.time_zone.startswith("as written")) == ("30min", True)
    assert "quantity: by its name" in waves.reason and "WVHT_qc rejects bad" in waves.reason
    assert "wrap round" in table.reason["Dp"]
    assert table.depth['T "10 m"'] == 10


def test_the_settings_file_changes_nothing_as_it_stands():
    settings = og.Settings.from_mapping(tomllib.loads(description_of(DS).settings_text()))
    assert (settings.latitude, settings.directions, settings.missing_codes) == (44.5, ("Dp",), {"WVHT": (99,)})
    assert_read_alike(DS, settings)


def test_each_line_behind_a_hash_is_a_setting_that_works():
    _, body = description_of(DS).settings_text().split("\n\n", 1)
    settings = og.Settings.from_mapping(tomllib.loads(body.replace("\n# ", "\n").removeprefix("# ")))
    assert {"time_zone", "units", "flags", "flag_meanings", "steps", "depths"} <= set(settings.given())
    assert og.describe(DS, settings).set_index("variable").role["scan"] == "measurement"


@pytest.mark.parametrize(
    ("setting", "variable", "aspect", "value"),
    [
        ({"ignore": ["Dp"]}, "Dp", "role", "ignored"),
        ({"predictors": ["scan"]}, "scan", "role", "predictor"),
        ({"quantities": {"Dp": "other"}}, "Dp", "quantity", "other"),
        ({"quantities": {"gauge": "rain"}}, "gauge", "quantity", "rain"),
        ({"units": {"Dp": "degT"}}, "Dp", "units", "degT"),
        ({"bounds": {"WVHT": (None, 9)}}, "WVHT", "bounds", (-np.inf, 9)),
        ({"flags": {"WVHT": []}}, "WVHT", "flags", ()),
        ({"missing_codes": {"WVHT": []}}, "WVHT", "missing_codes", ()),
        ({"steps": {"WVHT": "1h"}}, "WVHT", "step", "1h"),
        ({"depths": {"Dp": 3}}, "Dp", "depth", 3),
    ],
)
def test_every_decision_can_be_overruled(setting, variable, aspect, value):
    settings = og.Settings(**setting)
    row = og.describe(DS, settings).set_index("variable").loc[variable]
    assert row[aspect] == value
    assert f"{aspect}: by the settings" in row.reason
    written = og.Settings.from_mapping(tomllib.loads(description_of(DS, settings).settings_text()))
    assert og.describe(DS, written).set_index("variable").loc[variable][aspect] == value


def test_the_settings_files_of_real_records_change_nothing(shared):
    for name in ("real/swmp_gndcrmet.csv", "real/arm_gucmet.cdf", "small/direction_short_names.csv"):
        ds = og.open_record(shared / "more-files" / name)
        settings = og.Settings.from_mapping(tomllib.loads(description_of(ds).settings_text()))
        assert_read_alike(ds, settings)
