"""One decision for each outage of an instrument, and the reasons that a result gives for its empty values."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.core.panel import Fill
from ocean_gapfill.record import read_record
from ocean_gapfill.record.reasons import gaps_left
from tests.records import record, red_noise, without

DAYS = 900
LONG = slice(300, 500)


def wind():
    return record(
        "1D",
        u=(red_noise(DAYS), "eastward_wind", "m s-1"),
        v=(red_noise(DAYS, seed=1), "northward_wind", "m s-1"),
        other=red_noise(DAYS, seed=2),
    )


def decided(ds, well_known, **options):
    """The result of estimates that are only climatology, but for the series whose labels are given."""
    read = read_record(ds)
    panel = read.panels[0]
    missing = np.isnan(panel.values)
    value = np.where(missing, 0.0, np.nan)
    climatology = missing & ~np.isin(panel.labels, well_known)
    return read.filled([Fill(value, value + 1, value - 2, value + 2, climatology, np.zeros_like(missing))], **options)


def flags_in(filled, rows):
    return [np.unique(filled[f"{name}_fill_flag"][rows]).tolist() for name in ("u", "v", "other")]


@pytest.mark.parametrize(("well_known", "expected"), [([], [[9], [9], [9]]), (["u"], [[1], [3], [9]])])
def test_components_are_filled_or_left_together(well_known, expected):
    ds = without(wind(), u=LONG, v=slice(290, 500), other=LONG)
    assert flags_in(decided(ds, well_known), LONG) == expected


def test_the_decision_does_not_depend_on_which_variables_are_asked_for():
    filled = decided(without(wind(), u=LONG, v=LONG), ["u"], variables=["v"])
    assert filled.v[LONG].notnull().all()


def test_a_component_just_over_max_gap_takes_its_partner_along():
    ds = without(wind(), u=slice(300, 331), v=slice(300, 328), other=slice(300, 328))
    filled = decided(ds, ["u", "v", "other"], max_gap="30D")
    assert flags_in(filled, slice(300, 328)) == [[9], [9], [1]]
    assert gaps_left(filled)[["variable", "reason"]].values.tolist() == [["u", "max_gap"], ["v", "not_estimated"]]


@pytest.mark.parametrize("max_gap", [None, "30D"])
def test_a_dead_component_does_not_keep_the_others_short_gaps_empty(max_gap):
    filled = decided(without(wind(), u=LONG, v=slice(400, 405)), ["v"], max_gap=max_gap)
    assert flags_in(filled, slice(400, 405))[:2] == [[9], [1]]


def test_a_silent_profiler_gets_no_stray_bins():
    values = np.column_stack([red_noise(DAYS, seed=seed) for seed in range(12)])
    values[LONG] = np.nan
    values[20:800, 0] = np.nan  # the top bin is seldom seen, but follows the next one closely
    attrs = {"standard_name": "eastward_sea_water_velocity", "units": "m s-1"}
    depth = ("depth", 10.0 * np.arange(1, 13), {"units": "m", "positive": "down"})
    ds = xr.Dataset(
        {"u": (("time", "depth"), values, attrs)}, {"time": pd.date_range("2020", periods=DAYS), "depth": depth}
    )
    filled = decided(ds, ["u[depth=10]", "u[depth=120]"])
    assert filled.u[LONG].isnull().all()
    assert filled.u.isnull().sum("time").values.tolist() == [780] + [200] * 11


def thermistors(*gaps):
    values = np.column_stack([20 - level + red_noise(DAYS, seed=level) for level in range(len(gaps))])
    for level, rows in enumerate(gaps):
        values[rows, level] = np.nan
    attrs = {"standard_name": "sea_water_temperature", "units": "degC"}
    depth = ("depth", 10.0 * np.arange(1, len(gaps) + 1), {"units": "m", "positive": "down"})
    return xr.Dataset(
        {"T": (("time", "depth"), values, attrs)}, {"time": pd.date_range("2020", periods=DAYS), "depth": depth}
    )


def test_a_silent_string_gets_a_whole_profile_or_none():
    filled = decided(thermistors(LONG, LONG, slice(290, 500)), ["T[depth=10]"])
    assert filled.T_fill_flag[400].values.tolist() == [1, 3, 3]
    filled = decided(thermistors(slice(300, 328), slice(300, 328), slice(300, 332)), [], max_gap="30D")
    assert filled.T_fill_flag[310].values.tolist() == [9, 9, 9]


def test_thermistors_that_fail_while_the_string_goes_on_are_decided_one_by_one():
    filled = decided(thermistors(slice(300, 430), LONG, slice(0)), ["T[depth=10]"])
    assert filled.T_fill_flag[400].values.tolist() == [1, 9, 0]


def test_a_result_says_why_each_stretch_is_empty():
    ds = without(wind()[["other"]], other=np.r_[0:3, 100:110, 200:202, 300:340])
    settings = og.Settings(leave_periods=[(ds.time.values[104], ds.time.values[106])])
    left = gaps_left(og.fill_gaps(ds, "linear", max_gap="30D", settings=settings))
    assert left[["length", "reason"]].values.tolist() == [[3, "edge"], [3, "leave_period"], [40, "max_gap"]]
    assert left["start"].tolist() == list(ds.time.values[[0, 104, 300]])
