import inspect
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.cli import main, options


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fill absent.nc -o out.nc", ["absent.nc"]),
        ("fill . -o out.nc", ["Error: .: Is a directory"]),
        ("fill notes.txt -o out.nc", ["notes.txt"]),
        ("gaps cut.nc", ["cut.nc"]),
        ("causes timeless.nc", ["timeless.nc", "time"]),
        ("fill buoy.nc -o out.nc --var sst", ["buoy.nc", "sst"]),
        ("fill buoy.nc -o out.nc --method magic", ["buoy.nc", "magic", "linear"]),
        ("fill buoy.nc --each -o out --method magic", ["magic", "linear"]),
        ("fill buoy.nc -o out.nc --max-gap 0D", ["buoy.nc", "max_gap"]),
        ("fill buoy.nc -o out.nc --max-gap -3", ["buoy.nc", "max_gap"]),
        ("fill buoy.nc -o out.nc --model buoy.nc", ["buoy.nc", "not a saved model"]),
        ("fill buoy.nc -o out.nc --settings absent.toml", ["absent.toml"]),
        ("fill buoy.nc -o out.nc --settings notes.txt", ["notes.txt", "TOML"]),
        ("fill buoy.nc -o out.nc --settings typo.toml", ["typo.toml", "'state'", "states"]),
        ("fill buoy.nc -o out.xlsx", ["out.xlsx", ".csv"]),
        ("fill buoy.nc -o absent/out.nc", ["no folder"]),
        ("fill buoy.nc -o cut.nc", ["cut.nc", "--overwrite"]),
        ("fill buoy.nc -o out.nc --report absent/out.html", ["no folder"]),
        ("fill buoy.nc -o buoy.nc --overwrite", ["buoy.nc is an input"]),
        ("fill link.nc -o buoy.nc --overwrite", ["buoy.nc is an input"]),
        ("fill buoy.nc -o cut.nc --model cut.nc --overwrite", ["cut.nc is an input"]),
        ("fill buoy.nc -o cut.nc --reference cu*.nc --overwrite", ["cut.nc is an input"]),
        ("fill buoy.nc --each -o . --overwrite", ["buoy.nc is an input"]),
        ("fit buoy.nc -o same.dot --graph same.dot", ["another output"]),
        ("demo -o notes.txt", ["notes.txt", "folder"]),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, line, words):
    Path("notes.txt").write_text("The buoy came back.\n")
    Path("typo.toml").write_text("[methods.ifbn]\nstate = 4\n")
    Path("cut.nc").write_bytes(Path("buoy.nc").read_bytes()[:3000])
    Path("link.nc").symlink_to("buoy.nc")
    xr.Dataset({"sst": 1.0}).to_netcdf("timeless.nc")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, status=2)
    (message,) = result.stderr.splitlines()
    assert all(word in message for word in words), message
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("clash", ["--model m.nc --method linear", "--each --report r.html", "--workers 2"])
def test_options_that_would_override_each_other_are_refused(run, clash):
    assert clash.split()[0] in run(f"fill buoy.nc -o out.nc {clash}", status=2).stderr.splitlines()[-1]


def test_overwrite_replaces_an_output(run):
    Path("out.nc").write_text("old")
    run("fill buoy.nc -o out.nc --method linear --overwrite")
    assert "wind_speed_fill_flag" in xr.load_dataset("out.nc")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_a_signal_while_writing_leaves_no_file(run, monkeypatch, request, number, status):
    # A test run in the background inherits ignored signals, unlike a command on a terminal.
    inherited = signal.signal(number, signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(number, inherited))

    def write_half(_ds, path):
        Path(path).write_text("half")
        signal.raise_signal(number)

    monkeypatch.setattr("ocean_gapfill.files.writing._write_netcdf", write_half)
    run("fill buoy.nc -o out.nc --method linear", status=status)
    assert list(Path().iterdir()) == [Path("buoy.nc")]


@pytest.mark.parametrize(
    ("verb", "function"),
    [
        ("fill", "fill_gaps"),
        ("fit", "fit"),
        ("upsample", "upsample"),
        ("causes", "causal_graph"),
        ("validate", "cross_validate"),
    ],
)
def test_a_verb_has_its_functions_defaults(verb, function):
    given = main.commands[verb].make_context(verb, ["in.nc", "-o", "out.nc"]).params
    parameters = inspect.signature(getattr(og, function)).parameters
    shared = given.keys() & parameters.keys() - {"lengths"}
    assert len(shared) >= 2
    given["references"] = given.get("references") or None  # an option that may be repeated is a tuple
    assert {name: given[name] for name in shared} == {name: parameters[name].default for name in shared}


def test_the_help_names_every_method():
    assert all(name in options.METHOD_NAMES for name in og.methods.METHODS)


def test_help_imports_no_numerical_library(request):
    command = [sys.executable, "-X", "importtime", "-m", "ocean_gapfill", "fill", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=request.config.rootpath)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "scipy", "pandas", "xarray", "numba", "netCDF4", "networkx", "matplotlib"}
