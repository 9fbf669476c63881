import datetime
import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocean_gapfill import InputError, Settings
from ocean_gapfill.cf.settings import Period
from ocean_gapfill.cf.settings_text import as_toml


def test_a_period_is_a_list_or_a_table():
    table = {"start": "2020-01-05", "end": "2020-02-01", "variables": ["sst"]}
    forms = [(datetime.date(2020, 1, 5), np.datetime64("2020-02-01"), "sst"), table, Period(**table)]
    assert set(Settings(leave_periods=forms).leave_periods) == {Period("2020-01-05", "2020-02-01", ("sst",))}


def test_values_of_numpy_and_pandas_survive_json():
    chosen = Settings(
        latitude=np.float32(4.5),
        steps={"x": np.timedelta64(10, "m")},
        redeployments=pd.date_range("2020", periods=2),
        reject_flags=np.array([3, 4]),
    )
    assert Settings.from_mapping(json.loads(json.dumps(chosen.given()))) == chosen
    assert pd.Timedelta(chosen.steps["x"]) == pd.Timedelta("10min")


@pytest.mark.parametrize(
    "mapping",
    [
        {"good_periods": ["2020-01-01", "2020-01-02"]},
        {"bad_periods": [{"start": "2020", "end": "2021", "variable": "x"}]},
        {"bad_periods": [["2020"]]},
        {"longitude": float("nan")},
        {"bounds": {"x": [float("nan"), 1]}},
        {"quantities": {"x": "wind"}},
        {"missing_codes": {"x": 99}},
    ],
)
def test_a_wrong_setting_is_named_with_an_example(mapping):
    with pytest.raises(InputError, match=f"Write it like {next(iter(mapping))} = "):
        Settings.from_mapping(mapping)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text(), st.text())
def test_any_text_stays_text_in_toml(name, remark):
    chosen = Settings(
        bounds={name: (0, np.inf)},
        ignore=[name],
        reject_flags=[],
        flag_meanings={name: {-3: remark}},
        bad_periods=[{"start": "2020", "end": 2021, "variables": [name], "reason": remark}],
    )
    remark += "\nlatitude = 1"
    text = as_toml(chosen, remark, dict.fromkeys([("bounds", name), ("bad_periods", 0), "ignore"], remark))
    assert Settings.from_mapping(tomllib.loads(text)) == chosen
