"""The page in Chromium: what is drawn, how it is read, and how it prints."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import ocean_gapfill as og
from ocean_gapfill.plot import style
from ocean_gapfill.simulation import simulate_buoy

MARKUP = '</script><img src=x onerror="document.title=1"><!-- {{ 7 * 7 }} $x^$ &amp;'
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
PIXELS_OF = """(canvas, [red, green, blue]) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((_, i) => i % 4 == 0 && data[i] == red && data[i + 1] == green && data[i + 2] == blue).length;
}"""
PAST_THE_EDGE = """(width) => [...document.querySelectorAll("nav a, main *:not(.u-axis, .u-select)")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > width + 1)
    .map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def filled():
    gappy = simulate_buoy(days=45)[1].drop_vars(["wind_gust"]).rename(wave_height=MARKUP)
    gappy[MARKUP].attrs |= {"units": MARKUP, "long_name": f"{MARKUP}!"}
    gappy.attrs |= {"title": MARKUP, "institution": MARKUP, MARKUP: MARKUP}
    gappy["sea_temperature"].loc[{"depth": 1, "time": gappy.time[:30]}] = np.nan
    return og.fill_gaps(gappy, "bridge", settings=og.Settings(predictors=["air_pressure"]))


@pytest.fixture(scope="module")
def report(filled, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    og.write_report(filled, path)
    return path


def span(holder):
    return pd.to_datetime(
        re.findall(r"\d{4}-\S+ [\d:]+", holder.locator(".tools output").inner_text()), format="ISO8601"
    )


def pixels(figure, colour):
    return figure.locator("canvas").evaluate(PIXELS_OF, list(bytes.fromhex(colour[1:])))


def chart_of(page, label):
    return page.locator("#charts figure").filter(has=page.locator("b", has_text=label))


def column(page, table, number):
    return page.locator(f"#{table} tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_everything_is_drawn_and_text_from_the_file_stays_text(opened, report):
    page = opened(report)
    expect(page.locator("#charts figure")).to_have_count(7)
    for figure in page.locator("#charts figure").all():
        assert pixels(figure, style.BAND) > 100
    for figure in (page.locator(".gap-map"), page.locator(".section"), chart_of(page, "depth=1]")):
        assert pixels(figure, style.MISSING) > 100  # one colour means "left empty"
    assert pixels(chart_of(page, "wind_speed"), style.MISSING) == 0
    assert pixels(page.locator(".curves").last, style.ESTIMATED) > 20
    page.click("#phase-space summary")
    assert page.locator(".attractor canvas").first.is_enabled()
    assert page.get_by_alt_text("Causal graph").evaluate("image => image.naturalWidth")

    assert page.title().startswith(MARKUP)
    assert page.inner_text("h1") == MARKUP
    assert page.locator("script").count() == 2
    assert page.locator("img:not([src^='data:'])").count() == 0
    assert f"{MARKUP} ({MARKUP})" in page.locator("#charts b").all_inner_texts()
    assert "Permission is hereby granted" in page.text_content("footer")


def test_dragging_zooms_and_a_double_click_goes_back(opened, report, filled):
    series = opened(report).locator("#series")
    whole, chart = span(series), series.locator(".u-over").first
    assert list(whole) == list(filled.time.values[[0, -1]])
    chart.drag_to(chart, source_position={"x": 300, "y": 80}, target_position={"x": 400, "y": 80})
    first, last = span(series)
    assert whole[0] < first < last < first + pd.Timedelta("6D")
    series.get_by_text("Later").click()
    assert first < span(series)[0] < last
    chart.dblclick()
    assert span(series).equals(whole)


def test_on_a_phone_a_touch_reads_an_estimate_and_marks_it_and_nothing_is_cut_off(opened, report, filled):
    page, label = opened(report, **PHONE), "air_temperature"
    page.select_option("#gap-list .which", label)
    page.locator("#gap-list tbody button:visible").first.tap()
    close_up = page.locator(".close-up")
    close_up.locator("select").select_option("air_pressure (hPa)")
    close_up.locator(".u-over").tap()
    reading = close_up.locator("figure output").inner_text()
    time, *numbers = re.match(r"(\S+ \S+) .*: estimated (\S+) °C, 95% band (\S+) to ([-\d.]+)", reading).groups()
    expected = [filled[label + suffix].sel(time=time).item() for suffix in ("", "_lower", "_upper")]
    assert list(map(float, numbers)) == pytest.approx(expected, abs=0.01)
    assert "air_pressure" in reading
    assert pixels(close_up, style.LINES[2]) > 20

    mark, chart = (close_up.locator(part).bounding_box() for part in (".reading", ".u-over"))
    assert mark["x"] + mark["width"] / 2 == pytest.approx(chart["x"] + chart["width"] / 2, abs=8)
    assert chart["y"] < mark["y"] < chart["y"] + chart["height"]
    assert page.evaluate(PAST_THE_EDGE, 390) == []
    assert page.eval_on_selector_all("td", "cells => cells.filter((td) => td.scrollWidth > td.clientWidth).length") == 0


def test_the_gaps_sort_and_filter(opened, report, filled):
    page = opened(report)
    page.select_option("#gap-list .which", "wind_speed")
    assert set(column(page, "gap-list", 1)) == {"wind_speed"}
    page.locator("#gap-list th button", has_text="From").click()
    first = pd.Timestamp(filled.time[filled.wind_speed_fill_flag.isin([1, 3])].values[0])
    assert column(page, "gap-list", 2) == sorted(column(page, "gap-list", 2))
    assert column(page, "gap-list", 2)[0] == f"{first:%Y-%m-%d %H:%M}"
    page.select_option("#gap-list .which", index=0)
    page.fill("#gap-list [type=search]", "left depth=1]")
    assert column(page, "gap-list", 4) == [f"{filled.sea_temperature.sel(depth=1).isnull().sum().item()} h"]


def test_print_is_short_and_loses_no_series_link_or_column(opened, report, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    page = opened(report)
    wanted = [*page.locator("#charts b, #links td:first-child, #scores td:last-child").all_inner_texts()]
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.run(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], capture_output=True, text=True).stdout
    assert text.count("\f") <= 7
    assert [each for each in wanted if "".join(each.split()) not in "".join(text.split())] == []
    assert "Leave empty" not in text
