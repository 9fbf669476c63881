import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.cross_validation import comparison, worth_filling


def record(rows=1500, **series):
    time = pd.date_range("2020-01-01", periods=rows, freq="h")
    return xr.Dataset({name: ("time", values) for name, values in series.items()}, {"time": time})


def red_noise(rows=1500, memory=0.9, seed=0):
    values = np.random.default_rng(seed).standard_normal(rows)
    for row in range(1, rows):
        values[row] += memory * values[row - 1]
    return values


@pytest.fixture
def masks(monkeypatch):
    """What each round hid."""
    seen, hide = [], comparison.Plan.hide
    monkeypatch.setattr(comparison.Plan, "hide", lambda *arguments: seen.append(hide(*arguments)) or seen[-1])
    return seen


def test_the_error_of_linear_interpolation_is_that_of_numpy_on_the_same_cells(masks):
    values = red_noise()
    table = og.cross_validate(record(x=values), "linear", pattern="random", repeats=1, by_length=False)
    hidden, rows = masks[0][:, 0], np.arange(len(values))
    error = np.interp(rows[hidden], rows[~hidden], values[~hidden]) - values[hidden]
    assert table[["count", "bias", "rmse"]].values.tolist() == [
        pytest.approx([hidden.sum(), error.mean(), np.sqrt(np.mean(error**2))])
    ]


def test_errors_by_gap_length_are_those_of_a_brownian_bridge():
    ds = record(20_000, x=red_noise(20_000, memory=1))
    table = og.cross_validate(ds, "linear", pattern="runs", lengths=[1, "8h"])
    assert table["gap_length"].tolist() == [1, 8]
    assert table["gap_duration"].tolist() == [pd.Timedelta("2h"), pd.Timedelta("9h")]
    assert (table["count"] == table["gaps"] * table["gap_length"]).all()
    assert table["mse"].values == pytest.approx([3 / 6, 10 / 6], rel=0.15)  # (length + 2) / 6
    assert table["coverage"].values == pytest.approx(0.95, abs=0.03)
    assert table["crps"].values == pytest.approx(table["rmse"].values / np.sqrt(np.pi), rel=0.06)


def test_hidden_values_cannot_change_their_estimates(masks):
    """If any fitting saw them, shifting them by 50 would not shift the bias by exactly that."""
    x = red_noise(600)
    y = np.roll(x, 1) + red_noise(600, seed=1)
    options = {"methods": "auto", "pattern": "runs", "lengths": [5], "repeats": 1}
    before = og.cross_validate(record(600, x=x, y=y), **options)
    after = og.cross_validate(record(600, x=x + 50 * masks[0][:, 0], y=y + 50 * masks[0][:, 1]), **options)
    assert (masks[0] == masks[1]).all()
    assert after["bias"].values == pytest.approx(before["bias"].values - 50, abs=1e-9)


def test_competitors_are_named_as_given_and_meet_the_same_gaps():
    methods = ["nearest", ["linear", "pchip"], og.methods.IFBN(states=3), og.methods.IFBN(states=4)]
    table = og.cross_validate(record(x=red_noise()), methods, repeats=1, by_length=False)
    assert table["method"].tolist() == ["nearest", "linear,pchip", *map(repr, methods[2:])]
    assert table["count"].nunique() == 1


def test_speed_and_components_are_hidden_together(masks):
    u, v = red_noise(), red_noise(seed=1)
    ds = record(u=u, v=v, speed=np.hypot(u, v), other=red_noise(seed=2))
    for name, standard_name in {"u": "eastward_wind", "v": "northward_wind", "speed": "wind_speed"}.items():
        ds[name].attrs = {"standard_name": standard_name, "units": "m s-1"}
    og.cross_validate(ds, "linear", pattern="random", repeats=1)
    assert (masks[0][:, :3] == masks[0][:, :1]).all()
    assert (masks[0][:, 3] != masks[0][:, 0]).any()


def test_a_predictor_outlasts_a_blackout_and_is_not_scored(masks):
    ds = record(x=red_noise(), reanalysis=red_noise(seed=1))
    table = og.cross_validate(ds, "linear", pattern="blackouts", settings=og.Settings(predictors=["reanalysis"]))
    assert set(table["variable"]) == {"x"}
    assert masks[0].any(axis=0).tolist() == [True, False]


def test_a_direction_around_north_has_small_errors():
    ds = record(wind=5 * red_noise() % 360)
    ds["wind"].attrs = {"standard_name": "wind_from_direction", "units": "degree"}
    row = og.cross_validate(ds, "linear", pattern="runs", lengths=[1]).iloc[0]
    assert row["rmse"] == pytest.approx(5 / np.sqrt(1 + 0.9**2), rel=0.15)
    assert row["coverage"] > 0.9


def test_a_filled_record_is_validated_on_its_observations_alone():
    ds = record(x=np.where(np.arange(1500) % 50 > 45, np.nan, red_noise()))
    before = ds.copy(deep=True)
    pd.testing.assert_frame_equal(
        og.cross_validate(og.fill_gaps(ds, "spline"), "linear"), og.cross_validate(ds, "linear")
    )
    xr.testing.assert_identical(ds, before)


def test_constant_and_empty_series_and_plain_time_are_ordinary():
    ds = record(x=red_noise(), flat=np.ones(1500), empty=np.full(1500, np.nan)).assign_coords(time=np.arange(1500) / 2)
    table = og.cross_validate(ds, "linear", pattern="runs", lengths=[3]).set_index("variable")
    assert table.index.tolist() == ["x", "flat"]
    assert table.loc["flat", ["rmse", "gap_duration"]].tolist() == [0, 2]
    assert og.cross_validate(ds, "linear", variables=["x"])["variable"].unique().tolist() == ["x"]


def test_what_is_worth_filling_follows_the_memory_of_each_series():
    rows = 30_000
    ds = record(rows, white=red_noise(rows, 0), red=red_noise(rows, 0.8, 1), walk=red_noise(rows, 1, 2))
    table = og.cross_validate(ds, "linear", pattern="runs", lengths=[1, 4, 64], repeats=2)
    worth = worth_filling(table).set_index("variable")
    # Theory for the red series: linear interpolation has 0.4 of the variance at 4 steps, and 1.5 times it at 64.
    assert worth["gap_length"].tolist() == [0, 4, 64]
    assert worth["verdict"].tolist() == ["none", "up to 5h", "up to 65h (2.7 days); longer gaps were not tested"]
    assert worth["limit_found"].tolist() == [True, True, False]
    assert worth.loc["red", "max_gap"] == pd.Timedelta("5h")


@pytest.mark.parametrize(("step", "length"), [("10min", 6), ("h", 48), ("D", 7), ("MS", 1), ("250ms", 2)])
def test_the_verdict_as_printed_fills_the_tested_gaps_and_no_longer_ones(step, length):
    ds = xr.Dataset({"x": ("time", red_noise(600, 1))}, {"time": pd.date_range("1950", periods=600, freq=step)})
    verdict = worth_filling(og.cross_validate(ds, "linear", pattern="runs", lengths=[length], crps=False)).verdict[0]
    tested, longer = np.arange(length) + 7, np.arange(length + 1) + 300  # in the monthly record, August is lost
    ds["x"][np.r_[tested, longer]] = np.nan
    filled = og.fill_gaps(ds, "linear", max_gap=verdict.replace(";", "").split()[2])
    assert filled.x[tested].notnull().all() and filled.x[longer].isnull().all()


def test_the_line_and_the_cycle_are_scored_as_their_methods_are():
    ds = record(x=red_noise() + 5 * np.sin(np.arange(1500) * np.pi / 12), wind=20 * red_noise(seed=1) % 360)
    ds["wind"].attrs = {"standard_name": "wind_from_direction", "units": "degree"}
    table = og.cross_validate(ds, ["linear", "climatology"], pattern="runs", lengths=[6], repeats=1, crps=False)
    for method, rows in table.groupby("method"):
        assert rows[f"{method}_rmse"].values == pytest.approx(rows["rmse"].values, rel=0.02)
    assert table["crps"].isna().all()


def test_an_outage_of_months_is_tested_in_a_year_and_one_that_cannot_be_is_named(caplog):
    ds = record(8760, x=red_noise(8760))
    table = og.cross_validate(ds, "linear", pattern="runs", lengths=["1D", "90D", "300D"], repeats=2, crps=False)
    assert table["gap_length"].tolist() == [24, 90 * 24] and table["gaps"][1] == 2
    assert "7,200 time steps were not tested" in caplog.text


def test_only_gaps_that_are_filled_are_copied():
    x = np.where(np.arange(1500) % 100 > 96, np.nan, red_noise())
    x[600:680] = np.nan
    ds, options = record(x=x, whole=red_noise(seed=1)), {"repeats": 1, "crps": False}
    assert og.cross_validate(ds, "linear", **options)["gap_length"].max() >= 75
    assert og.cross_validate(ds, "linear", max_gap="6h", **options)["gap_length"].max() == 3
    assert og.cross_validate(og.fill_gaps(ds, "linear", max_gap="6h"), "linear", **options)["gap_length"].max() == 3
    assert og.cross_validate(ds, "linear", pattern="runs", max_gap="6h", **options)["gap_length"].max() == 5


def test_a_reference_lowers_the_error_of_long_runs():
    x = red_noise(3000)
    model = record(3000, x=0.9 * x + 0.2 * red_noise(3000, 0.5, seed=1))
    options = {"pattern": "runs", "lengths": ["7D"], "repeats": 1, "crps": False}
    alone, helped = (og.cross_validate(record(3000, x=x), "auto", references=r, **options) for r in (None, [model]))
    assert helped["rmse"].item() < 0.3 * alone["rmse"].item()


def test_one_stormy_gap_does_not_settle_what_is_worth_filling():
    lengths = np.array([1, 2, 4, 8])
    table = pd.DataFrame({"method": "m", "variable": "x", "gap_length": lengths, "gap_duration": lengths + 1.0})
    table = table.assign(mse=[0.1, 1.5, 0.3, 1.0], gaps=[50, 1, 20, 10], climatology_rmse=1.0)
    assert worth_filling(table)["gap_length"].item() == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "storms"}, "Choose from: own"),
        ({"lengths": [3]}, "sets its own lengths"),
        ({"pattern": "runs", "lengths": 3}, "Give a list"),
        ({"pattern": "runs", "lengths": [0]}, "cannot be 0 time steps"),
        ({"pattern": "runs", "lengths": [1.5]}, "cannot be 1.5 time steps"),
        ({"pattern": "runs", "lengths": ["soon"]}, "length.*'soon'"),
        ({"pattern": "runs", "lengths": [10**6]}, "No value could be hidden"),
        ({"share": 15}, "between 0 and 1"),
        ({"level": 95}, "between 0 and 1"),
        ({"repeats": 0}, "1 or more"),
        ({"variables": ["y"]}, "Choose from: x"),
        ({"methods": []}, "no method"),
        ({"methods": ["magic"]}, "magic"),
    ],
)
def test_bad_requests_are_refused_with_the_repair(options, message):
    with pytest.raises(og.InputError, match=message):
        og.cross_validate(record(x=red_noise()), **options)
