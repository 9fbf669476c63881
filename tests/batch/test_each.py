import os
import signal

import pytest
import xarray as xr
from click.testing import CliRunner
from distributed import Client, LocalCluster

import ocean_gapfill as og
from ocean_gapfill.batch import workers
from ocean_gapfill.cli import main
from ocean_gapfill.core.progress import listener
from ocean_gapfill.simulation import simulate_buoy


@pytest.fixture
def records(tmp_path):
    paths = [tmp_path / f"buoy{seed}.nc" for seed in range(4)]
    for seed, path in enumerate(paths):
        simulate_buoy(seed, days=10)[1][["wind_speed", "wave_height"]].to_netcdf(path)
    return paths


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"allowed_failures": 0}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_cluster_gives_the_serial_results_and_a_bad_file_fails_alone(records, tmp_path, cluster):
    records[1].write_text("not data")
    line = ["fill", *map(str, records), "--each", "-o", str(tmp_path / "out"), "--samples", "1"]
    result = CliRunner().invoke(main, [*line, "--scheduler", cluster.scheduler_address])
    assert result.exit_code == 2
    assert result.stderr.splitlines()[-1].startswith(f"Error: {records[1]}: ")
    assert names(tmp_path / "out") == ["buoy0.nc", "buoy2.nc", "buoy3.nc"]
    for output in (tmp_path / "out").iterdir():
        expected = og.fill_gaps(og.open_record(tmp_path / output.name), n_samples=1)
        xr.testing.assert_equal(xr.load_dataset(output), expected)


def test_a_worker_killed_while_writing_loses_one_record_and_leaves_no_file(records, tmp_path, cluster):
    def die_on_seed_two():  # runs in the cluster's own workers, and in those that replace them
        from ocean_gapfill.batch import tasks

        write = tasks.write_record

        def write_and_die(ds, path):
            write(ds, path)
            if "seed=2" in ds.attrs["source"]:
                os.kill(os.getpid(), signal.SIGKILL)

        tasks.write_record = write_and_die

    with Client(cluster, set_as_default=False) as client:
        client.register_worker_callbacks(die_on_seed_two)
        outcomes = og.fill_each(records, tmp_path / "out", method="linear", scheduler=client)
        client.unregister_worker_plugin(next(name for name in cluster.scheduler.worker_plugins if "Setup" in name))
        client.restart()
    assert statuses(outcomes) == ["filled", "filled", "failed", "filled"]
    assert "worker was lost" in outcomes[2].error
    assert names(tmp_path / "out") == ["buoy0.nc", "buoy1.nc", "buoy3.nc"]


def test_local_processes_fill_with_a_model(records, tmp_path):
    model = og.fit(og.open_record(records[0]), "linear")
    outcomes = og.fill_each(records[:2], tmp_path / "out", model=model, workers=2, suffix=".csv", level=0.5)
    for outcome in outcomes:
        xr.testing.assert_equal(og.open_record(outcome.output), model.fill(og.open_record(outcome.source), level=0.5))


def test_after_an_interruption_only_what_is_left_is_done(records, tmp_path):
    def interrupt(description, done, _total):
        if (description, done) == ("Filling records", 2):
            raise KeyboardInterrupt

    def fill(**options):
        return og.fill_each(records, tmp_path / "out", method="linear", workers=1, **options)

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        fill()
    listener.reset(token)
    assert names(tmp_path / "out") == ["buoy0.nc", "buoy1.nc"]
    assert statuses(fill()) == ["skipped", "skipped", "filled", "filled"]
    assert statuses(fill(overwrite=True)) == ["filled"] * 4


def test_without_dask_the_records_are_filled_one_by_one(records, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "find_spec", lambda _name: None)
    with pytest.raises(og.InputError, match="need Dask"):
        og.fill_each(records, tmp_path / "out", workers=2)
    assert statuses(og.fill_each(records, tmp_path / "out", method="linear")) == ["filled"] * 4


def test_two_inputs_cannot_share_an_output(tmp_path):
    with pytest.raises(og.InputError, match="would both become"):
        og.fill_each(["2023/buoy.nc", "2024/buoy.txt.gz"], tmp_path)


def test_a_misspelt_option_is_one_error(records, tmp_path):
    with pytest.raises(TypeError, match="maxgap"):
        og.fill_each(records, tmp_path / "out", maxgap="3D")


def test_a_dask_backed_dataset_gives_the_same_fill(records):
    with xr.open_dataset(records[0], chunks={"time": 50}) as lazy:
        xr.testing.assert_equal(og.fill_gaps(lazy), og.fill_gaps(xr.load_dataset(records[0])))


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_a_rerun_with_other_options_or_inputs_keeps_no_old_output_in_silence(records, tmp_path, suffix):
    def fill(method="linear", **options):
        return og.fill_each(records[:2], tmp_path / "out", method=method, workers=1, suffix=suffix, **options)

    first = fill()[0].output.read_bytes()
    assert statuses(fill(level=0.95, settings=og.Settings(), method=og.methods.Linear())) == ["skipped"] * 2
    for options in ({"level": 0.9}, {"method": "pchip"}, {"settings": og.Settings(latitude=3)}):
        assert statuses(fill(**options)) == ["failed"] * 2
    assert statuses(fill(references=[records[2]])) == ["failed"] * 2
    records[0].write_bytes(records[3].read_bytes())
    changed, same = fill()
    assert (changed.status, same.status) == ("failed", "skipped")
    assert "--overwrite" in changed.error
    assert changed.output.read_bytes() == first
    same.output.write_text("mine")
    assert "does not say what it was made from" in fill()[1].error


def test_a_rerun_knows_its_model_after_saving(records, tmp_path):
    model, other = (og.fit(og.open_record(path)) for path in records[:2])
    model.save(tmp_path / "model.nc")
    runs = [model, og.load_model(tmp_path / "model.nc"), other]
    outcomes = [og.fill_each(records[:1], tmp_path / "out", model=each)[0] for each in runs]
    assert statuses(outcomes) == ["filled", "skipped", "failed"]


def test_an_output_drops_the_extension_of_any_compression(tmp_path):
    simulate_buoy(days=2)[1].wind_speed.to_pandas().to_csv(tmp_path / "pier.csv.xz")
    (outcome,) = og.fill_each([tmp_path / "pier.csv.xz"], tmp_path / "out", method="linear")
    assert (outcome.output.name, outcome.status) == ("pier.nc", "filled")


def test_a_wrong_level_is_refused_once_for_all_files(tmp_path):
    with pytest.raises(og.InputError, match="level"):
        og.fill_each([tmp_path / "a.nc", tmp_path / "b.nc"], tmp_path / "out", level=95, workers=1)
