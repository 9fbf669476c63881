from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.batch import tasks
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cli import main
from ocean_gapfill.references.neighbours import MOST_NEIGHBOURS, likely_neighbours, outlines_of
from ocean_gapfill.references.positions import position_of
from ocean_gapfill.references.sites import Site, SiteFile, sites_of
from ocean_gapfill.simulation import simulate_array, with_silence


@pytest.fixture(scope="module")
def truths():
    return [truth for truth, _ in simulate_array(3, days=40)]


def written(folder, **records):
    for name, record in records.items():
        record.to_netcdf(folder / f"{name}.nc")
    return [folder / f"{name}.nc" for name in records]


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def test_each_site_is_filled_from_its_neighbours_in_its_own_layout(truths, tmp_path):
    west, middle, east = truths
    silent = with_silence(middle, 400, 600)
    paths = written(
        tmp_path,
        pressure=silent[["air_pressure"]],
        west=west.isel(time=slice(0, None, 3)).rename(air_pressure="slp"),
        early=silent[["air_temperature"]].isel(time=slice(300)),
        late=silent[["air_temperature"]].isel(time=slice(300, None)),
        east=east,
    )
    result = CliRunner().invoke(main, ["fill", *map(str, paths), "--array", "-o", str(tmp_path / "out"), "--workers=1"])
    assert result.exit_code == 0, result.output
    assert result.output.count("lowered") == 3
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["east.nc", "pressure.nc", "west.nc"]
    filled, alone = xr.load_dataset(tmp_path / "out" / "pressure.nc"), og.fill_gaps(silent)
    assert set(filled.variables) == set(alone.variables)
    for name in middle:
        assert (filled[name] - middle[name]).std() < 0.6 * (alone[name] - middle[name]).std()
    assert set(og.references_used(filled).query("gain > 0").reference) == {"M1", "M3"}
    assert xr.load_dataset(tmp_path / "out" / "west.nc").slp.size == 320


def test_only_a_neighbours_observations_count(truths, tmp_path):
    silent, neighbour = with_silence(truths[0], 400, 600), with_silence(truths[1], 450, 500)
    results = []
    for version in (neighbour, og.fill_gaps(neighbour, "linear")):
        outcome, _ = og.fill_array(written(tmp_path, a=silent, b=version), tmp_path / "out", workers=1, overwrite=True)
        results.append(xr.load_dataset(outcome.output))
    xr.testing.assert_equal(*results)


def test_a_bad_file_fails_alone_and_reruns_notice_the_neighbours(truths, tmp_path):
    def fill():
        return og.fill_array(paths, tmp_path / "out", workers=1, method="linear")

    paths = written(tmp_path, a=truths[0], b=truths[1], c=truths[2])
    paths[1].write_text("not data")
    assert statuses(fill()) == ["filled", "failed", "filled"]
    assert [(each.status, each.error) for each in fill()][::2] == [("skipped", "")] * 2
    written(tmp_path, b=truths[1])
    mended = fill()
    assert statuses(mended) == ["skipped", "filled", "skipped"]
    assert "without a neighbour that it now has" in mended[0].error
    written(tmp_path, c=with_silence(truths[2], 5, 9))
    assert statuses(fill()) == ["failed"] * 3


def test_files_are_grouped_by_name_or_else_position_or_else_their_own_names(truths):
    def grouped(**records):
        files = [SiteFile.of(Path(f"{name}.nc"), record) for name, record in records.items()]
        return [[path.stem for path in site.paths] for site in sites_of(files)]

    named = truths[0]
    placed = named.drop_attrs(deep=False)
    bare = placed.drop_vars(["latitude", "longitude"])
    moved, far = ({"latitude": placed.latitude + degrees} for degrees in (0.02, 0.5))
    early, late = ({"time": rows} for rows in (slice(400), slice(400, None)))
    assert grouped(a=named[early], b=truths[1], c=named[late].assign_coords(far)) == [["a", "c"], ["b"]]
    assert grouped(a=named[early], b=named[late].assign_attrs(platform_code="other")) == [["a"], ["b"]]
    assert grouped(a=placed[early], b=placed[late].assign_coords(moved)) == [["a", "b"]]
    assert grouped(a=placed, b=placed.assign_coords(moved)) == [["a"], ["b"]]  # two gauges in one harbour
    assert grouped(a=placed[early], b=placed[late].assign_coords(far)) == [["a"], ["b"]]
    assert grouped(p_2019=bare[early], q_2020=bare[late], p_2020=bare[late]) == [["p_2019", "p_2020"], ["q_2020"]]
    assert grouped(p_2001=bare, p_2002=bare) == [["p_2001"], ["p_2002"]]


@pytest.mark.parametrize("with_positions", [True, False])
def test_a_large_array_offers_each_site_a_few_close_neighbours(with_positions):
    records = [gappy for _, gappy in simulate_array(30, days=200)]
    records[11] = records[11].assign_coords(time=records[11].time + np.timedelta64(210, "D"))
    sites = [Site(str(i), (), position_of(ds) if with_positions else None) for i, ds in enumerate(records)]
    offered = likely_neighbours(sites, [outlines_of(Path(), ds, Settings()) for ds in records])
    assert max(map(len, offered)) == MOST_NEIGHBOURS
    assert offered[11] == ()
    near = {int(site.name) for site in offered[10]}
    assert near >= {8, 9, 12} and not near & {10, 11}


def test_a_site_is_read_and_screened_once_for_all_that_it_is_offered_to(truths, tmp_path, monkeypatch):
    offered, observations_of = [], tasks.observations_of
    monkeypatch.setattr(tasks, "observations_of", lambda *args: offered.append(args[1]) or observations_of(*args))
    paths = written(tmp_path, **dict(zip("abc", truths, strict=True)))
    assert statuses(og.fill_array(paths, tmp_path / "out", method="linear", workers=1)) == ["filled"] * 3
    assert len(offered) == len(set(offered)) == 3
