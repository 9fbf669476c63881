"""A saved model, and the weeks that it meets."""

import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.record.findings import findings_of
from ocean_gapfill.record.summary import summary_of
from tests.records import record, red_noise, rmse, without

ROWS, WEEK, GAP = 3000, 168, slice(70, 90)
WEATHER = red_noise(ROWS, 0.98)
SITE = record(
    ATMP=((12 + WEATHER + 0.2 * red_noise(ROWS, 0.9, 1)).round(2), "air_temperature", "degC"),
    WTMP=((13 + WEATHER + 0.2 * red_noise(ROWS, 0.9, 2)).round(2), "sea_water_temperature", "degC"),
    BAR=((1013 + 6 * red_noise(ROWS, 0.99, 3)).round(1), "air_pressure", "hPa"),
    WD=((60 * red_noise(ROWS, 0.95, 4)).round() % 360, "wind_from_direction", "degree"),
)
TRUTH = SITE.isel(time=slice(-WEEK, None))
GAPPY = without(TRUTH, ATMP=GAP, BAR=GAP)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("weekly") / "site.model.nc"
    og.fit(SITE.isel(time=slice(-WEEK))).save(path)
    return og.load_model(path)


def said(filled):
    return " ".join(summary_of(filled).sentences())


@pytest.mark.parametrize("name", ["WTMP", "WD"])
def test_an_absent_column_is_one_more_gap(model, name):
    filled = model.fill(GAPPY.drop_vars(name))
    np.testing.assert_allclose(filled.ATMP, model.fill(without(GAPPY, **{name: slice(None)})).ATMP)
    assert filled[name].isnull().all() and f"lacks {name}" in said(filled)
    assert model.fill(GAPPY.drop_vars(name), extrapolate=True)[name].notnull().all()


def test_a_new_column_passes_through_with_a_note(model):
    extra = without(TRUTH, WTMP=GAP).WTMP
    filled = model.fill(GAPPY.assign(extra=extra))
    xr.testing.assert_equal(filled.drop_vars("extra"), model.fill(GAPPY))
    np.testing.assert_array_equal(filled.extra, extra)
    assert "not fitted on extra" in said(filled)
    with pytest.raises(og.InputError, match="not fitted on extra"):
        model.fill(GAPPY.assign(extra=extra), variables=["extra"])


def test_a_week_is_read_as_the_fit_read_the_site():
    counts = (3 * red_noise(ROWS, 0.9)).clip(0).round()
    week = record(a=np.arange(WEEK) % 9 == 0, b=WEATHER[:WEEK])  # alone, it would pass for a code
    filled = og.fit(record(a=counts, b=WEATHER), "linear").fill(without(week, a=GAP))
    assert (filled.a_fill_flag[GAP] != 9).all() and "lacks" not in said(filled)


def test_depths_may_come_and_go():
    string = xr.Dataset({"T": xr.concat([SITE.ATMP, SITE.WTMP], "depth").assign_coords(depth=[5, 10])})
    week = string.isel(time=slice(-WEEK, None)).assign_coords(depth=[5, 12]).copy(deep=True)
    week["T"][:, GAP] = np.nan
    filled = og.fit(string, "linear").fill(week)
    assert filled.T_fill_flag[:, GAP].max("time").values.tolist() == [1, 9]
    assert "lacks T[depth=10]" in said(filled) and "not fitted on T[depth=12]" in said(filled)


def test_newer_names_and_other_spellings_of_units_match(model):
    renamed = GAPPY.assign(BAR=GAPPY.BAR.assign_attrs(units="millibars")).rename(BAR="PRES", WD="WDIR")
    renamed["PRES"] = renamed.PRES + 20 * (np.arange(WEEK) == 30)
    filled = model.fill(renamed)
    np.testing.assert_allclose(filled.PRES[GAP], model.fill(GAPPY).BAR[GAP], atol=0.1)
    assert "BAR" not in filled and findings_of(filled)["variable"].tolist() == ["PRES"]


def test_a_sensor_that_died_midweek_is_named_with_the_option_that_fills_it(model):
    dead = without(TRUTH, WTMP=slice(100, None))
    assert "(--extrapolate): 68 of WTMP" in said(model.fill(dead))
    assert rmse(model.fill(dead, extrapolate=True).WTMP, TRUTH.WTMP, slice(100, None)) < 0.5


@pytest.mark.parametrize("first", [0, 50])
@pytest.mark.parametrize("reading", [13.5, 35.0])
def test_a_short_file_is_screened_by_what_the_model_knows(model, first, reading):
    stuck = GAPPY.copy(deep=True)
    stuck.WTMP[first:] = reading
    filled = model.fill(stuck)
    assert (filled.WTMP_fill_flag[first + 1 :] == 4).all()
    assert abs(filled.ATMP[GAP] - TRUTH.ATMP[GAP]).max() < 2


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_coarse_sensor_that_leaps_and_sticks_is_found_and_its_earlier_readings_are_not(jitter):
    coarse = record(sst=(12 + 0.6 * WEATHER).round(1))
    week = coarse.isel(time=slice(-WEEK, None)).copy(deep=True)
    week.sst[60:] = 35 + jitter * red_noise(WEEK - 60, 0)
    findings = og.fit(coarse, "linear").find_faults(week)
    assert findings[["kind", "readings", "sure"]].to_numpy().tolist() == [["stuck", WEEK - 60, True]]
    if not jitter:  # a model of version 0.1.0 knows nothing of the site
        assert og.find_faults(week)[["readings", "sure"]].to_numpy().tolist() == [[WEEK - 60, True]]


def test_an_offset_for_most_of_the_week_is_doubted(model):
    offset = TRUTH.assign(WTMP=TRUTH.WTMP.copy(data=TRUTH.WTMP.values + 15 * (np.arange(WEEK) >= 50)))
    findings = model.find_faults(offset)
    assert findings[["variable", "readings"]].to_numpy().tolist() == [["WTMP", WEEK - 50]]


def test_sound_weeks_have_no_findings_even_in_another_season(model):
    for start in range(0, ROWS - WEEK, 500):
        week = SITE.isel(time=slice(start, start + WEEK)).copy(deep=True)
        week.ATMP.values[:] -= start / 250
        assert model.find_faults(week).empty


@pytest.mark.parametrize("ragged", [False, True])
def test_since_writes_only_the_new_rows_and_the_past_informs_them(ragged):
    times = TRUTH.indexes["time"]
    ds = without(TRUTH, ATMP=slice(60, 80))[["ATMP"]].copy(deep=True)
    ds.ATMP[[20, 120]] += 9
    if ragged:
        table = ds.expand_dims(station=["A", "B"]).to_dataframe().reset_index()
        ds = xr.Dataset({name: ("row", table[name].to_numpy()) for name in table})
    model = og.fit(ds, "linear")
    whole, week = model.fill(ds), model.fill(ds, since=times[70])
    np.testing.assert_array_equal(week.ATMP, whole.ATMP[whole.time.values >= times[70]])
    assert week.ATMP.notnull().all()
    assert set(findings_of(week)["start"]) <= {times[120]}
    with pytest.raises(og.InputError, match="nothing is left"):
        model.fill(ds, since="2030")


def test_a_level_that_the_model_never_saw_is_named(model):
    colder = GAPPY.assign({name: GAPPY[name].copy(data=GAPPY[name].values - 6) for name in ("ATMP", "WTMP")})
    assert "readings of ATMP, WTMP lie outside the range" in said(model.fill(colder))
    assert "outside the range" not in said(model.fill(GAPPY))
