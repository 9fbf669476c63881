"""The table of findings, and the user's last word on them."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cli import main
from ocean_gapfill.faults import review_text
from ocean_gapfill.record.findings import findings_of
from ocean_gapfill.record.provenance import settings_of
from tests.records import record, red_noise, rmse, without

ROWS = 1500
SOUND = record(
    **{name: 15 + red_noise(ROWS, 0.98) + 0.2 * red_noise(ROWS, 0.9, seed) for seed, name in enumerate("ab", 1)}
)
FAULTY = without(SOUND.copy(deep=True), b=slice(100, 110))
FAULTY.a[300] += 5
FAULTY.a[800:900] -= 3
TIMES = FAULTY.indexes["time"]


def invoke(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_table_gives_inclusive_times_and_a_result_carries_it(tmp_path):
    findings = og.find_faults(FAULTY)
    assert findings[["variable", "start", "end", "kind", "readings", "sure"]].to_numpy().tolist() == [
        ["a", TIMES[300], TIMES[300], "spike", 1, True],
        ["a", TIMES[800], TIMES[899], "step", 100, False],
    ]
    filled = og.fill_gaps(FAULTY, "linear")
    assert (filled.a == FAULTY.a).all() and np.flatnonzero(filled.a_fill_flag).tolist() == [300]
    og.write_record(filled, tmp_path / "filled.nc")
    pd.testing.assert_frame_equal(findings_of(og.open_record(tmp_path / "filled.nc")), findings, check_dtype=False)
    assert list(og.find_faults(SOUND)) == list(findings) and og.find_faults(SOUND).empty


def test_a_predictor_and_an_undeclared_code_are_listed_too():
    coded = FAULTY.copy(deep=True)
    coded.b[500:503] = -999
    findings = og.find_faults(coded, og.Settings(predictors=["a"]))
    assert findings[["variable", "kind", "readings"]].to_numpy().tolist() == [
        ["a", "spike", 1],
        ["a", "step", 100],
        ["b", "out_of_range", 3],
    ]


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        pd.date_range("2020", periods=ROWS, freq="250ms"),
        np.arange(ROWS) / 10,
        pd.to_timedelta(np.arange(ROWS), "min"),
        xr.date_range("2020", periods=ROWS, freq="h", calendar="360_day", use_cftime=True),
    ],
    ids=["hours", "milliseconds", "numbers", "durations", "360 days"],
)
def test_a_review_rejects_just_the_findings_on_any_time_axis(times):
    name = 'a "quoted"\n# name'
    ds = FAULTY.assign_coords(time=times).rename(a=name)
    settings = og.Settings.from_mapping(tomllib.loads(review_text(og.find_faults(ds))))
    filled = og.fill_gaps(ds, "linear", settings=settings)
    assert np.flatnonzero(filled[f"{name}_original"].notnull()).tolist() == [300, *range(800, 900)]
    assert len(findings_of(og.fill_gaps(ds, "linear"))) == 2


def test_check_writes_a_review_that_fill_obeys_and_that_keeps_the_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FAULTY.to_netcdf("in.nc")
    Path("site.toml").write_text("latitude = 45\n[methods.bridge]\nhurst = 0.6\n")
    assert "doubted" in invoke("check in.nc --settings site.toml -o review.toml")
    review = tomllib.loads(Path("review.toml").read_text())
    assert (review["latitude"], review["methods"], review["good_periods"]) == (45, {"bridge": {"hurst": 0.6}}, [])
    invoke("fill in.nc --settings review.toml -o out.nc")
    filled = xr.load_dataset("out.nc")
    assert rmse(filled.a, SOUND.a, slice(800, 900)) < 0.5
    assert [period.reason.partition(":")[0] for period in settings_of(filled.attrs).bad_periods] == ["spike", "step"]
    assert "No faults" in invoke("check in.nc --settings review.toml")


def test_good_periods_are_trusted_for_the_series_and_times_that_they_name():
    settings = og.Settings(good_periods=[(TIMES[300], TIMES[849], "a")])
    assert og.find_faults(FAULTY, settings)[["start", "end"]].to_numpy().tolist() == [[TIMES[850], TIMES[899]]]
    assert not og.fill_gaps(FAULTY, "linear", settings=settings).a_fill_flag.any()
    assert len(og.find_faults(FAULTY, og.Settings(good_periods=[(TIMES[0], TIMES[-1], "b")]))) == 2


def test_leave_periods_leave_gaps_empty_with_their_reason():
    period = {"start": TIMES[95], "end": TIMES[120], "reason": "adrift"}
    filled = og.fill_gaps(without(FAULTY, b=[200]), "linear", settings=og.Settings(leave_periods=[period]))
    assert np.flatnonzero(filled.b.isnull()).tolist() == np.flatnonzero(filled.b_fill_flag == 9).tolist()
    assert np.flatnonzero(filled.b.isnull()).tolist() == list(range(100, 110))
    assert [period.reason for period in settings_of(filled.attrs).leave_periods] == ["adrift"]


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_a_value_that_the_user_set_survives_and_teaches_nothing(suffix, tmp_path):
    settings = og.Settings(bad_periods=[(TIMES[800], TIMES[899], "a")])
    filled = og.fill_gaps(FAULTY, "linear", settings=settings)
    edited = filled.copy(deep=True)
    for name, row in (("a", 850), ("b", 105)):
        edited[name][row], edited[f"{name}_fill_flag"][row] = 30.5, 6
    og.write_record(edited, tmp_path / f"edited{suffix}")
    again = og.fill_gaps(og.open_record(tmp_path / f"edited{suffix}"), "linear", settings=settings)
    for name in "ab":
        np.testing.assert_allclose(again[name], edited[name], rtol=1e-5)
        np.testing.assert_array_equal(again[f"{name}_fill_flag"], edited[f"{name}_fill_flag"])
    assert again.b_standard_error[105].isnull()
