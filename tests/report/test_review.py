"""A review in Chromium, down to the next fill."""

import re
import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cf.fill_flags import ESTIMATED, FillFlag
from ocean_gapfill.cli import main

ROWS, SPIKES, GAP, OTHER_GAP = 600, (150, 400), slice(250, 256), slice(500, 503)
REASON = 'a "gull" \\ sat on it, 5 °C\t]] \x7f'


def record(time):
    values = 15 + np.sin(np.arange(ROWS) / 30) + np.random.default_rng(0).normal(0, 0.02, ROWS)
    values[list(SPIKES)] += 8
    values[GAP] = values[OTHER_GAP] = np.nan
    return xr.Dataset({"sst": ("time", values, {"units": "degC"})}, {"time": time})


def decide(row, button, reason=""):
    row.get_by_role("button", name=button).click()
    if reason:
        row.get_by_label("Your reason").fill(reason)


def review(page, path):
    """Accept the first spike, reject the second, leave the longer gap, and save."""
    findings = page.locator("#finding-list tr[data-series]")
    assert findings.count() == 2
    decide(findings.first, "Reject")
    decide(findings.first, "Accept", REASON)
    decide(findings.last, "Reject", "a warm filament")
    decide(page.locator("#gap-list tr[data-series]").first, "Leave empty", "on deck")
    save(page, path)


def save(page, path):
    with page.expect_download() as download:
        page.click("nav .save")
    download.value.save_as(path)


def assert_obeyed(filled):
    flags = filled.sst_fill_flag.values
    assert flags[SPIKES[0]] in ESTIMATED
    assert flags[SPIKES[1]] == FillFlag.OBSERVED
    assert filled.sst[SPIKES[0]] < 17 < filled.sst_original[SPIKES[0]]
    assert np.flatnonzero(flags == FillFlag.MISSING).tolist() == list(range(GAP.start, GAP.stop))
    assert np.isfinite(filled.sst[OTHER_GAP]).all()


def test_a_saved_review_changes_the_next_fill_and_can_be_revised(opened, tmp_path, monkeypatch):
    def run(command):
        outcome = CliRunner().invoke(main, shlex.split(command.removeprefix("ocean-gapfill").replace("FILE", "in.nc")))
        assert outcome.exit_code == 0, outcome.output

    monkeypatch.chdir(tmp_path)
    record(pd.date_range("2020-01-01", periods=ROWS, freq="h")).to_netcdf("in.nc")
    (tmp_path / "site.toml").write_text("sensor_error = {sst = 0.02}\n[methods.bridge]\nhurst = 0.6")
    run("fill in.nc -o 1.nc --report 1.html --method bridge --settings site.toml --max-gap 2D --level 0.9 --var sst")

    page = opened(tmp_path / "1.html")
    finding = page.locator("#finding-list tr[data-series]").first
    assert re.match(r"sst\s+2020-01-07 06:00\s+2020-01-07 06:00\s+1\s+spike\s+sure\s+\w", finding.inner_text())
    finding.click(position={"x": 200, "y": 8})
    assert page.inner_text(".close-up .tools output") == "2020-01-06 06:00 to 2020-01-08 06:00 (UTC)"
    review(page, tmp_path / "review.toml")
    run(page.locator("#review pre").first.inner_text())

    first, second = og.open_record("1.nc"), og.open_record("reviewed.nc")
    assert_obeyed(second)
    for choice in ("options", "max_gap", "level", "variables"):
        assert second.attrs[f"gapfill_{choice}"] == first.attrs[f"gapfill_{choice}"]
    page = opened(tmp_path / "reviewed.html")
    assert "a warm filament" in page.inner_text("#paragraph")
    decide(page.locator("#overrules tr", has_text="on deck"), "Withdraw")
    save(page, tmp_path / "revised.toml")
    reviewed, revised = (
        tomllib.loads((tmp_path / f"{name}.toml").read_text("utf-8")) for name in ("review", "revised")
    )
    assert reviewed["bad_periods"][0]["reason"] == REASON
    assert reviewed.pop("leave_periods")
    assert revised == reviewed
    assert revised["sensor_error"] == {"sst": 0.02}


def test_a_review_of_a_table_in_local_time_names_the_same_rows(opened, tmp_path):
    record(pd.date_range("2020-01-01", periods=ROWS, freq="h")).to_dataframe().to_csv(tmp_path / "in.csv")

    def fill(settings):
        return og.fill_gaps(og.open_record(tmp_path / "in.csv", settings=settings), "linear", settings=settings)

    og.write_report(fill(og.Settings(time_zone="Asia/Tokyo")), tmp_path / "r.html", validate=False)
    page = opened(tmp_path / "r.html")
    assert "2020-01-06 21:00" in page.inner_text("#finding-list")
    assert "From (UTC)" in page.inner_text("#finding-list")
    review(page, tmp_path / "review.toml")
    assert_obeyed(fill(og.Settings.from_mapping(tomllib.loads((tmp_path / "review.toml").read_text("utf-8")))))


@pytest.mark.parametrize(
    "time",
    [
        np.arange(ROWS) / 3,
        pd.date_range("2020-01-01 12:00", periods=ROWS, freq="D"),
        pd.date_range("2020", periods=ROWS, freq="250ms"),
        pd.to_timedelta(np.arange(ROWS), "min"),
        xr.date_range("2000", periods=ROWS, calendar="360_day", use_cftime=True),
    ],
    ids=["numbers", "noons", "quarter seconds", "elapsed", "360 days"],
)
def test_a_review_names_exactly_its_rows_whatever_the_times(time, opened, tmp_path):
    og.write_report(og.fill_gaps(record(time), "linear"), tmp_path / "r.html", validate=False)
    review(opened(tmp_path / "r.html"), tmp_path / "review.toml")
    settings = og.Settings.from_mapping(tomllib.loads((tmp_path / "review.toml").read_text("utf-8")))
    assert_obeyed(og.fill_gaps(record(time), "linear", settings=settings))
