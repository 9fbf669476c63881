"""What the page says must be true of the fill."""

import base64
import html
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.report import evidence, paragraph, review, viewer
from ocean_gapfill.simulation import simulate_buoy, simulate_reanalysis


@pytest.fixture
def written(tmp_path):
    def write(filled, *model, **options):
        og.write_report(filled, tmp_path / "r.html", *model, overwrite=True, **options)
        return (tmp_path / "r.html").read_text(encoding="utf-8")

    return write


def words(page, start='<div id="paragraph">', end="</div>"):
    """The text of a part of the page."""
    part = page[page.index(start) :]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part[: part.index(end)])).split())


def table(page, name):
    """Each row's text, by its first word."""
    rows = re.search(rf'id="{name}">.*?<tbody>(.*?)</tbody>', page, re.DOTALL)[1].split("</tr>")[:-1]
    texts = [words(row + "</tr>", "<tr", "</tr>") for row in rows]
    return {text.split()[0]: text for text in texts}


def data_of(page):
    return json.loads(re.search(r'id="series-data">(.*?)</script>', page)[1])


def walks(rows, names, seed=0):
    values = np.random.default_rng(seed).standard_normal((len(names), rows)).cumsum(axis=1)
    time = pd.date_range("2020", periods=rows, freq="h")
    return xr.Dataset(
        {name: ("time", walk, {"units": "m"}) for name, walk in zip(names, values, strict=True)}, {"time": time}
    )


def test_the_paragraph_can_describe_every_method():
    assert set(og.methods.METHODS) <= set(paragraph.METHODS)


def test_only_the_filled_series_are_counted_and_scored_with_the_method_and_options_of_the_fill(written):
    ds = walks(500, ["gappy", "whole"])
    ds.gappy[20::25] = np.nan
    method = og.methods.Bridge(hurst=0.8)
    filled = og.fill_gaps(ds, method, seed=3)
    page = written(filled)
    scores = og.cross_validate(filled, method, variables=["gappy"], by_length=False, crps=False, seed=3).iloc[0]
    said = words(page)
    assert "gappy and whole, from 2020-01-01 00:00 to 2020-01-21 19:00" in said
    assert "Gaps in 1 series, namely gappy, were filled" in said
    assert f"On {scores['count']:,} hidden values, the 95% band held {scores['coverage']:.1%} of them" in said
    assert "10.3390/e24050718" in said
    assert "Acta Oceanologica" not in said
    rows = table(page, "variables")
    assert rows["gappy"].startswith(f"gappy 4.0% 0% {scores['rmse']:#.3g} m")
    assert "nothing estimated" in rows["whole"]
    assert "another method" not in page
    assert "another method" in written(filled, method="linear")


def test_a_fill_that_loses_to_a_straight_line_says_so_at_the_top(written):
    ds = walks(400, ["x"])
    ds.x[::9] = np.nan
    assert "a simple fill did better for x." in written(og.fill_gaps(ds, "nearest"))


@pytest.mark.parametrize(
    ("values", "time", "said"),
    [
        ([1, np.nan, 3], [0, 1, 2], "No value could be hidden"),
        (np.ones(60), xr.date_range("2000", periods=60, calendar="360_day", use_cftime=True), "no gap was filled"),
        ([1, np.nan, *np.sin(range(98))], pd.date_range("2000", periods=100, freq="MS"), "1 gap."),
        ([1, 1, np.nan, *np.ones(97)], range(100), "straight line is exact"),
    ],
)
def test_short_constant_and_single_series_get_a_report(values, time, said, written):
    assert said in written(og.fill_gaps(xr.DataArray(values, {"time": time}, name="x"), "linear"))


def test_no_series_is_crowded_out_of_the_gaps(written, monkeypatch):
    monkeypatch.setattr(review, "MOST_GAPS", 5)
    ds = walks(400, ["many", "one"])
    ds.many[np.arange(400) % 10 > 6], ds.one[50] = np.nan, np.nan
    page = written(og.fill_gaps(ds, "linear"), validate=False)
    assert set(table(page, "gap-list")) == {"many", "one"}
    assert "41 gaps. The 5 listed" in page


def test_a_thinned_series_keeps_its_extremes(written, monkeypatch):
    monkeypatch.setattr(viewer, "MOST_POINTS", 400)
    values = np.random.default_rng(0).standard_normal(5000).astype("f4")
    values[2500] = np.nan
    filled = og.fill_gaps(xr.DataArray(values, {"time": np.arange(5000)}, name="x"), "linear")
    page = written(filled, validate=False)
    packed = data_of(page)["series"][0]["arrays"]
    arrays = {name: zlib.decompress(base64.b64decode(text)) for name, text in packed.items()}
    rows, kept = np.frombuffer(arrays["steps"]).cumsum().astype(int), np.frombuffer(arrays["value"], "<f4")
    assert len(rows) <= 400
    assert {np.nanargmin(values), np.nanargmax(values), 2500} <= set(rows)
    np.testing.assert_array_equal(kept, filled.x[rows])
    assert "too large to embed whole" in page


def test_a_model_adds_its_network(written):
    gappy = simulate_buoy(days=10)[1][["wind_speed", "wave_height"]]
    model = og.fit(gappy, og.methods.Dynamic(seeded=False))
    page = written(model.fill(gappy), model, validate=False)
    assert 'alt="Fitted network"' in page
    assert "Liang" not in words(page)


def test_an_existing_file_and_an_unfilled_record_are_refused(tmp_path):
    ds = walks(20, ["x"])
    with pytest.raises(og.InputError, match="Pass the result of fill_gaps"):
        og.write_report(ds, tmp_path / "r.html")
    assert not list(tmp_path.iterdir())
    (tmp_path / "r.html").touch()
    with pytest.raises(og.InputError, match="overwrite"):
        og.write_report(og.fill_gaps(ds, "linear"), tmp_path / "r.html")


def test_references_are_named_drawn_and_validated(written):
    truth, gappy = simulate_buoy(days=40)
    gappy, grid = gappy[["wind_speed"]], simulate_reanalysis(truth)[["u10", "v10"]]
    filled = og.fill_gaps(gappy, references=grid)
    use = og.references_used(filled).iloc[0]
    page, without = written(filled, references=grid), written(filled)
    assert use["reference"] in words(page)
    assert use["variable"] in words(page)
    assert f"{use['gain']:.0%}" in words(page, 'id="references"', "</table>")
    assert use["label"] in [each["label"] for each in data_of(page)["others"]]
    assert "without the fill's references" in without
    assert "without the fill's references" not in page
    errors = [float(table(each, "variables")["wind_speed"].split("%")[2].split()[0]) for each in (page, without)]
    assert errors[0] < errors[1]


def test_a_result_of_the_first_release_gets_a_report(written):
    filled = og.open_record(Path(__file__).parents[1] / "released/0.1.0/buoy.bridge.filled.nc")
    page = written(filled)
    assert "hidden values, the 95% band held" in words(page)
    assert "another method" not in page


def test_gaps_that_were_left_are_explained_and_take_no_part_in_the_accuracy(written):
    ds = walks(1500, ["x"])
    ds.x[20::30], ds.x[600:900] = np.nan, np.nan
    page = written(og.fill_gaps(ds, "linear", max_gap="6h"))
    assert "Gaps longer than 6h were left empty" in words(page)
    assert "left empty in gaps longer than 6h" in words(page, 'id="gap-list"', "</table>")
    # Across one missing step, a line misses a random walk by the root of a half.
    assert float(table(page, "variables")["x"].split()[3]) == pytest.approx(0.5**0.5, rel=0.15)


def test_the_verdict_works_as_max_gap_and_does_not_vouch_for_a_longer_fill(written):
    ds = walks(900, ["x"])
    ds.x[200:700] = np.nan
    page = written(og.fill_gaps(ds, "linear"))
    assert "much longer than those behind these figures hold 100% of the estimates" in page
    assert "21 days longer than" in table(page, "lengths")["x"]
    verdict, length = re.search(r"(\S+) gaps of (\d+ h|[\d.]+ days?);", table(page, "lengths")["x"]).groups()
    rows, ds = pd.Timedelta(length) // pd.Timedelta("1h"), walks(900, ["x"])
    ds.x[100 : 100 + rows], ds.x[500 : 501 + rows] = np.nan, np.nan
    assert np.flatnonzero(og.fill_gaps(ds, "linear", max_gap=verdict).x.isnull()).tolist() == [*range(500, 501 + rows)]


@pytest.mark.parametrize(("coverage", "said"), [(0.9, "too narrow"), (0.94, ""), (1, "wide")])
def test_a_band_is_judged_by_its_misses(coverage, said):
    assert evidence.Score(100, 100, 0, 1, 1, 1, "", 1, coverage, level=0.95).band == said


@pytest.mark.parametrize(
    ("names", "method", "has", "lacks"),
    [
        (["x"], "auto", ["M2", "Bayesian network", "calibrated"], ["information flow", "annual"]),
        (["x", "y"], "dynamic", ["seeded by information flow", "inform the fill: y"], ["blend"]),
        (["x", "y"], "linear", ["linear interpolation"], ["M2", "network", "inform the fill"]),
    ],
)
def test_the_paragraph_tells_what_the_fit_did_and_nothing_else(names, method, has, lacks, written):
    ds = walks(720, names)
    ds["x"] += 20 * np.sin(2 * np.pi * np.arange(720) / 12.4206)
    ds.x[100:110] = np.nan
    said = words(written(og.fill_gaps(ds, method, variables=["x"]), validate=False), end="</p>")
    assert [words for words in has + lacks if words in said] == has


def test_a_data_frame_and_a_part_of_a_result_get_a_report(written):
    ds = walks(100, ["x", "y"])
    ds.x[50] = np.nan
    assert "Gaps in 1 series" in written(og.fill_gaps(ds.to_dataframe(), "linear"), validate=False)
    filled = og.fill_gaps(ds, "linear", settings=og.Settings(sensor_error={"y": 0.1}))
    assert "Gaps in 1 series" in written(filled[[name for name in filled if name.startswith("x")]])
