"""pandas tables into the public functions, and back from `fill_gaps`."""

import numpy as np
import pandas as pd
import pytest

import ocean_gapfill as og
from ocean_gapfill.record.findings import findings_of

TIMES = pd.date_range("2022-03-26 20:00", periods=40, freq="h", name="when")
WHOLE = pd.DataFrame({"sea temp": np.arange(40.0) / 2, 7: 100 - np.arange(40.0) / 4}, TIMES)
STATIONS = pd.concat({"A": WHOLE, "B": WHOLE + 1}, names=["station"]).swaplevel().sort_index()

FORMS = {
    "time index": WHOLE,
    "zoned index": WHOLE.tz_localize("UTC").tz_convert("Europe/Oslo"),
    "periods": WHOLE.set_axis(pd.period_range("2001-01", periods=40, freq="M")),
    "numbers": WHOLE.reset_index(drop=True),
    "time column": WHOLE.reset_index(),
    "time and station as index": STATIONS,
    "time and station as columns": STATIONS.reset_index(),
    "station as a column": STATIONS.reset_index("station"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_comes_back_in_its_own_form(form):
    whole = FORMS[form]
    gappy = whole.iloc[np.arange(len(whole)) != 10].copy()
    gappy.iloc[20, list(gappy).index("sea temp")] = np.nan
    before = gappy.copy()
    filled = og.fill_gaps(gappy, "linear")
    pd.testing.assert_frame_equal(gappy, before)
    pd.testing.assert_frame_equal(
        filled[list(whole)], whole, check_freq=False, check_column_type=False, check_index_type="equiv", rtol=0.01
    )
    assert np.flatnonzero(filled["sea temp_fill_flag"]).tolist() == [10, 21]
    assert og.fill_gaps(filled, "linear")["sea temp_fill_flag"].sum() == 2


def test_a_series_with_draws_and_a_model():
    series = WHOLE["sea temp"].mask(np.arange(40) == 5).astype("Float64")
    filled = og.fit(series, "linear").fill(series, n_samples=2)
    assert filled["sea temp"].iloc[5] == 2.5
    assert {"sea temp_samples_0", "sea temp_samples_1"} < set(filled)
    assert filled.attrs["gapfill_method"] == "linear"


def test_the_other_functions_take_a_table(tmp_path):
    gappy = WHOLE.drop(TIMES[[3, 4]])
    assert og.find_gaps(gappy).length.tolist() == [2, 2]
    og.write_record(og.fill_gaps(gappy, "linear"), tmp_path / "a.nc")
    assert og.open_record(tmp_path / "a.nc")["sea temp_fill_flag"].sum() == 2


def test_dates_that_are_still_text_are_not_passed_over():
    with pytest.raises(og.InputError, match=r"column Datum.*to_datetime"):
        og.fill_gaps(WHOLE.reset_index(drop=True).assign(Datum=TIMES.strftime("%d.%m.%Y %H:%M")))


def test_a_filled_table_is_taken_wherever_a_result_is(tmp_path):
    sst = 15 + np.random.default_rng(0).normal(0, 0.1, 300).cumsum()
    sst[200] += 4
    sst[50:55] = np.nan
    table = pd.DataFrame({"sst": sst}, pd.date_range("2024", periods=300, freq="h", tz="Asia/Tokyo"))
    filled = og.fill_gaps(table, "linear", n_samples=2)
    assert findings_of(filled)["start"].tolist() == og.find_faults(table)["start"].tolist() != []
    og.write_report(filled, tmp_path / "report.html", validate=False)
    assert "spike" in (tmp_path / "report.html").read_text("utf-8")
    og.write_record(filled, tmp_path / "filled.nc")
    np.testing.assert_array_equal(og.open_record(tmp_path / "filled.nc").sst, filled.sst)
