from collections import Counter

import numpy as np
import pytest

import ocean_gapfill as og
from ocean_gapfill import fill
from ocean_gapfill.record.findings import findings_of
from ocean_gapfill.screen import screening
from tests.records import record, red_noise, rmse, without

ROWS = 3000
SEA = 15 + np.column_stack([red_noise(ROWS, 0.98), red_noise(ROWS, 0.98, seed=1)]) @ [[1, 0.8], [0, 0.6]]


def outliers(filled, name):
    return np.flatnonzero(filled[f"{name}_fill_flag"] == 4).tolist()


@pytest.mark.parametrize(("rows", "height"), [([999], 4), ([998, 999], -6), ([1012], 4), ([1012], 1000)])
def test_a_spike_beside_a_gap_is_kept_but_steers_nothing(rows, height):
    clean = without(record(a=SEA[:, 0], b=SEA[:, 1]), a=slice(1000, 1012))
    spiked = clean.copy(deep=True)
    spiked.a[rows] += height
    filled = og.fill_gaps(spiked, "dynamic")
    assert outliers(filled, "a") == rows
    assert (filled.a[rows] == spiked.a[rows]).all()
    assert rmse(filled.a, og.fill_gaps(clean, "dynamic").a, slice(1000, 1012)) < 0.3


def test_a_spike_within_the_range_of_the_tide_is_found():
    tide = 2 * np.sin(np.arange(ROWS) / 1.9768) + 0.1 * red_noise(ROWS)
    spikes = np.arange(100, ROWS, 200)
    filled = og.fill_gaps(without(record(a=tide + 1.5 * np.isin(np.arange(ROWS), spikes)), a=spikes + 1))
    assert set(outliers(filled, "a")) <= set(spikes) and len(outliers(filled, "a")) >= 0.9 * len(spikes)
    assert rmse(filled.a, tide, spikes + 1) < 0.1


def test_a_stuck_stretch_is_flagged_and_its_first_reading_is_not():
    values = SEA[:, 0].round(2)
    values[500:560] = values[500]
    assert outliers(og.fill_gaps(record(a=values), "linear"), "a") == list(range(501, 560))


def test_a_sensor_on_deck_before_its_deployment_is_flagged():
    values = SEA[:, 0] + 25 * (np.arange(ROWS) < 60)
    assert outliers(og.fill_gaps(record(a=values), "linear"), "a") == list(range(60))


@pytest.mark.parametrize(
    ("name", "units", "code"), [("wind_from_direction", "degree", 888), ("sea_water_temperature", "degree_C", -432)]
)
def test_an_undeclared_code_for_missing_is_never_learned_from(name, units, code):
    values = np.where(np.arange(ROWS) % 7 == 0, code, SEA[:, 0])
    filled = og.fill_gaps(without(record(a=(values, name, units)), a=[8, 9]))
    assert outliers(filled, "a") == list(range(0, ROWS, 7))
    assert rmse(filled.a, SEA[:, 0], [8, 9]) < 1


def test_a_hurricane_and_its_eye_are_kept_and_used():
    hours = np.arange(ROWS) - 1500.0
    pressure = 1013 + 2 * red_noise(ROWS, 0.98) - 65 / (1 + (hours / 4) ** 2)
    wind = (7 + 1.5 * red_noise(ROWS, 0.9, seed=1) + 35 * np.exp(-((hours / 12) ** 2))).clip(0)
    wind[1500] = 6
    ds = record(p=(pressure, "air_pressure", "hPa"), wind=(wind, "wind_speed", "m s-1"))
    filled = og.fill_gaps(without(ds, p=[1502, 1503]))
    assert outliers(filled, "p") == outliers(filled, "wind") == []
    assert filled.p[1502] < 975


@pytest.mark.parametrize(
    "values",
    [
        np.exp(1.2 * red_noise(ROWS, 0.8)),
        (15 + 0.3 * red_noise(ROWS, 0.9995)).round(1),
        SEA[:, 0] + 8 * (np.arange(ROWS) > 1700),
        (90 + 8 * red_noise(ROWS, 0.98)).clip(max=100),
    ],
    ids=["blooms", "coarsely rounded", "level shift", "saturating"],
)
def test_odd_but_real_series_have_hardly_any_outliers(values):
    assert len(outliers(og.fill_gaps(record(a=values), "linear"), "a")) <= ROWS / 1000


def covered(filled, name, truth, rows):
    return float(((filled[f"{name}_lower"] <= truth) & (truth <= filled[f"{name}_upper"]))[rows].mean())


def test_a_gap_inside_a_doubted_stretch_follows_it_and_its_band_holds_both_answers():
    sound = SEA[:, 0]
    offset = sound + 6 * np.isin(np.arange(ROWS), np.arange(1000, 1200))
    gaps = np.arange(1010, 1190, 9)
    filled = og.fill_gaps(without(record(a=offset, b=SEA[:, 1]), a=gaps), n_samples=5)
    assert findings_of(filled)[["variable", "kind", "sure"]].to_numpy().tolist() == [["a", "step", False]]
    assert outliers(filled, "a") == []
    assert rmse(filled.a, offset, gaps) < 0.4
    assert covered(filled, "a", offset, gaps) == 1 and covered(filled, "a", sound, gaps) > 0.85
    observed = filled.a_fill_flag.values == 0
    assert (filled.a_samples[:, observed] == offset[observed]).all() and filled.a_lower[observed].isnull().all()


@pytest.mark.parametrize(("fault", "spacing"), [("drift", 1), ("noise", 1), ("step", 3)])
def test_a_failing_neighbour_is_not_leaned_on_whatever_its_rate(fault, spacing):
    rng, gap = np.random.default_rng(0), slice(1500, 1650)
    error = np.zeros(ROWS)
    error[gap] = {"drift": np.linspace(0, 12, 150), "noise": rng.normal(0, 5, 150), "step": 8}[fault]
    twin = np.where(np.arange(ROWS) % spacing, np.nan, SEA[:, 0] + rng.normal(0, 0.05, ROWS) + error)
    filled = og.fill_gaps(without(record(a=SEA[:, 0], twin=twin), a=gap))
    assert set(findings_of(filled)["variable"]) == {"twin"}
    assert rmse(filled.a, SEA[:, 0], gap) < 2
    assert covered(filled, "a", SEA[:, 0], gap) > 0.6


def test_a_fill_screens_once_and_fits_only_the_rates_that_are_asked_for(monkeypatch):
    calls = Counter()

    def counting(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: calls.update([name]) or function(*args))

    counting(screening, "_test")
    counting(fill, "fit_ensemble")
    og.fill_gaps(record(a=SEA[:, 0], b=np.where(np.arange(ROWS) % 6, np.nan, SEA[:, 1])), "linear", variables=["a"])
    assert calls == {"_test": 2, "fit_ensemble": 1}
