"""Draw docs/report.png, the first screen of a report on the simulated buoy: python docs/draw_report.py"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import ocean_gapfill as og
from ocean_gapfill.simulation import simulate_buoy

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    record, report = Path(folder, "buoy.nc"), Path(folder, "report.html")
    simulate_buoy()[1].to_netcdf(record)
    og.write_report(og.fill_gaps(og.open_record(record)), report)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1100, "height": 900}, offline=True)
    page.goto(report.as_uri())
    page.wait_for_selector("body[data-ready]")
    gap_map = page.locator(".gap-map .chart").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1100, "height": gap_map["y"] + gap_map["height"] + 10}
    page.screenshot(path=Path(__file__).with_name("report.png"), clip=clip, full_page=True)
