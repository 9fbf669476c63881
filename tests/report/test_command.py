"""The command on the page runs, and repeats the fill."""

import html
import re
import shlex
from pathlib import Path

import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cli import main
from ocean_gapfill.simulation import simulate_array, with_silence
from tests.records import record, red_noise


@pytest.fixture
def sites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    west, east = (truth[["air_pressure"]] for truth, _ in simulate_array(2, days=30))
    with_silence(west, 300, 400).to_netcdf("west.nc")
    east.assign_attrs(platform_code="Far east").to_netcdf("the east.nc")
    Path("review.toml").touch()


def run(command):
    outcome = CliRunner().invoke(main, shlex.split(command.removeprefix("ocean-gapfill")))
    assert outcome.exit_code == 0, outcome.output


def command_on(page):
    return html.unescape(re.search(r"<pre>(ocean-gapfill .*)</pre>", Path(page).read_text("utf-8"))[1])


def test_the_command_names_the_model_the_references_and_the_draws(sites, tmp_path):
    run("fit west.nc -o site.model.nc --method regression --seed 3 --reference 'the east.nc'")
    run(
        f"fill '{tmp_path}/west.nc' --model site.model.nc --reference 'the east.nc' --samples 2 --seed 0 "
        "-o first.nc --report first.html"
    )
    command = command_on("first.html")
    assert "--model site.model.nc" in command and str(tmp_path) not in command
    run(command)
    xr.testing.assert_equal(og.open_record("reviewed.nc"), og.open_record("first.nc"))


def test_a_site_of_an_array_is_filled_again_from_its_neighbours_files(sites):
    og.fill_array(["west.nc", "the east.nc"], "filled", workers=1, method="regression")
    og.write_report(og.open_record("filled/west.nc"), "west.html", validate=False)
    run(command_on("west.html").replace("FILE_OF_Far_east", "'the east.nc'").replace("FILE", "west.nc"))
    assert og.references_used(og.open_record("reviewed.nc")).gain.max() > 0


def test_a_findings_reason_has_readable_units(tmp_path):
    sst = 15 + 0.1 * red_noise(400)
    sst[200] += 5
    filled = og.fill_gaps(record(sst=(sst, "sea_water_temperature", "degree_C")), "linear")
    og.write_report(filled, tmp_path / "r.html", validate=False)
    assert re.search(r"It (leaps|reads) [\d.]+ °C", (tmp_path / "r.html").read_text("utf-8"))
