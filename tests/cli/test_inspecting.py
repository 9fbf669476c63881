import numpy as np
import pandas as pd

import ocean_gapfill as og


def test_gaps_prints_one_line_for_each(run, buoy):
    expected = og.find_gaps(buoy)
    lines = run("gaps buoy.nc").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:]] == list(expected.variable)
    run("gaps buoy.nc -o gaps.csv")
    assert list(pd.read_csv("gaps.csv", parse_dates=["start"]).start) == list(expected.start)


def test_gaps_says_when_there_are_none(run, buoy):
    buoy.interpolate_na("time").to_netcdf("whole.nc")
    assert run("gaps whole.nc").stdout == "The record has no gaps.\n"


def test_validate_compares_methods(run, buoy):
    result = run(
        "validate buoy.nc --method linear --method nearest --pattern runs --length 6h --repeats 1 -o scores.csv"
    )
    expected = og.cross_validate(buoy, ["linear", "nearest"], pattern="runs", lengths=["6h"], repeats=1)
    np.testing.assert_allclose(pd.read_csv("scores.csv").rmse, expected.rmse)
    assert "worth filling" in result.stdout
