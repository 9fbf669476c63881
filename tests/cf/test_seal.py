"""One fill decodes each file once, and what changes after opening is still seen."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import ocean_gapfill as og
from ocean_gapfill.cf import decoding
from ocean_gapfill.cli import main

WAVES = np.round(2 + np.sin(np.arange(96) / 5), 2)


@pytest.fixture
def decoded(tmp_path, monkeypatch):
    """With a buoy's files in the working folder: the variables of each Dataset that is decoded, and each one masked."""
    monkeypatch.chdir(tmp_path)
    values = np.where(np.arange(96) == 30, np.nan, WAVES)
    ds = xr.Dataset({"a": ("time", values), "b": ("time", values[::-1])}, {"time": pd.date_range("2024", periods=96)})
    parts = {"all": ds, "a": ds[["a"]], "b": ds[["b"]], "early": ds.head(48), "late": ds.tail(48)}
    for name, part in parts.items():
        part.to_netcdf(f"{name}.nc")
    og.fit(ds, "linear").save("model.nc")

    calls = {"whole": [], "masked": []}
    unpacked, masked = decoding._unpacked, decoding._masked
    monkeypatch.setattr(decoding, "_unpacked", lambda ds: calls["whole"].append(list(ds)) or unpacked(ds))
    monkeypatch.setattr(decoding, "_masked", lambda *args: calls["masked"].append(args[1]) or masked(*args))
    return calls


@pytest.mark.parametrize(
    ("arguments", "whole", "masked"),
    [
        ("all.nc --method linear", 1, "ab"),
        ("a.nc b.nc --method linear", 2, "ab"),
        ("early.nc late.nc --method linear", 2, "ababab"),  # each piece, and the series that they make
        ("a.nc --model model.nc", 1, "ab"),
        ("a.nc --reference b.nc --method linear", 2, "ab"),
    ],
)
def test_the_command_decodes_each_file_once(decoded, arguments, whole, masked):
    result = CliRunner().invoke(main, ["fill", *arguments.split(), "-o", "out.nc"], catch_exceptions=False)
    assert "observed" in result.output  # the closing table
    assert (len(decoded["whole"]), "".join(decoded["masked"])) == (whole, masked)


@pytest.mark.parametrize("files", [["all.nc"], ["a.nc", "b.nc"], ["early.nc", "late.nc"]])
@pytest.mark.parametrize("settings", [None, og.Settings(units={"a": "m"})])
def test_an_opened_record_is_not_decoded_again(decoded, files, settings):
    ds = og.open_record(*files, settings=settings)
    before = len(decoded["masked"])
    og.fill_gaps(ds, "linear", settings=settings)
    assert (len(decoded["whole"]), len(decoded["masked"])) == (len(files), before)


@pytest.mark.parametrize("change", ["value", "attribute", "setting"])
def test_a_change_after_opening_is_decoded(decoded, change):
    ds, settings = og.open_record("all.nc"), None
    if change == "value":
        ds["a"].values[5] = -9999
    elif change == "attribute":
        ds["a"].attrs["missing_value"] = WAVES[5]
    else:
        settings = og.Settings(missing_codes={"a": [WAVES[5]]})
    assert og.fill_gaps(ds, "linear", settings=settings).a_fill_flag[5] == 1


def test_a_code_that_shows_only_in_the_joined_series_is_blanked_on_opening(decoded):
    times = pd.date_range("2025", periods=5)
    xr.Dataset({"a": ("time", np.full(5, 99.0))}, {"time": times}).to_netcdf("codes.nc")
    assert og.open_record("codes.nc").a.notnull().all()
    assert og.open_record("a.nc", "codes.nc").a.sel(time=times).isnull().all()
