"""Skewed, intermittent and circular series: totals without bias, and draws that are possible weather."""

import numpy as np
import pytest
from scipy.signal import lfilter

import ocean_gapfill as og
from ocean_gapfill.ensemble.draws import drawn_values
from tests.records import outages, record, red_noise, without

ROWS = 12_000
RAIN = ("rainfall_rate", "mm h-1")
MONTHS = np.arange(ROWS) // 1000 % 4 == 2


def draws(filled, name, rows):
    return filled[f"{name}_samples"].transpose("sample", "time").values[:, rows]


@pytest.mark.parametrize("skew", [lambda x: x, np.exp, lambda x: (x - 1).clip(0)], ids=["normal", "log", "showers"])
def test_draws_have_the_estimate_as_their_mean_and_the_stated_error(skew):
    rng = np.random.default_rng(0)
    readings = skew(rng.standard_normal(5000))
    mean = readings.mean() + readings.std() * np.array([0, 0.5, 1])
    error = readings.std() * np.array([1, 0.6, 0.1])
    drawn = drawn_values(readings, mean, error, *rng.standard_normal((2, 100_000, 3)))
    np.testing.assert_allclose((drawn.mean(axis=0) - mean) / error, 0, atol=0.04)
    np.testing.assert_allclose(drawn.std(axis=0), error, rtol=0.2)


@pytest.mark.parametrize("length", [3, 24])
def test_filled_gaps_hold_the_rain_that_fell(length):
    estimated = fallen = 0
    for seed in range(3):
        rain, lost = 5 * (red_noise(ROWS, 0.6, seed) - 1.3).clip(0), outages(ROWS, length, 0.25, seed)
        filled = og.fill_gaps(without(record(rain=(rain, *RAIN)), rain=lost))
        estimated, fallen = estimated + filled.rain.values[lost].sum(), fallen + rain[lost].sum()
    assert estimated / fallen == pytest.approx(1, abs=0.12)


def test_a_long_dry_spell_gets_next_to_nothing_and_mostly_dry_draws():
    rain = 5 * (red_noise(ROWS, 0.8) - 1).clip(0)
    rain[4000:7000] = 0
    filled = og.fill_gaps(without(record(rain=(rain, *RAIN)), rain=slice(5400, 5600)), n_samples=20)
    assert filled.rain[5400:5600].mean() < 0.15 * rain.mean()
    assert (draws(filled, "rain", slice(5400, 5600)) == 0).mean() > 0.9


def test_turbidity_is_filled_without_bias_and_drawn_as_it_is_distributed():
    turbidity = np.exp(0.8 * red_noise(ROWS, 0.8))
    filled = og.fill_gaps(without(record(a=turbidity), a=MONTHS), n_samples=20)
    assert filled.a[MONTHS].mean() == pytest.approx(turbidity.mean(), rel=0.07)
    shares = [0.1, 0.5, 0.99]
    drawn = draws(filled, "a", MONTHS)
    np.testing.assert_allclose(np.quantile(drawn, shares), np.quantile(turbidity, shares), rtol=0.3)
    assert (drawn < 0.2 * turbidity.min()).mean() < 1e-3


def test_a_recession_is_filled_about_as_well_as_by_a_line():
    rng = np.random.default_rng(3)
    storms = (rng.random(ROWS) < 0.004) * rng.lognormal(3, 1, ROWS)
    flow = (1 + lfilter([0.3], np.convolve([1, -0.96], [1, -0.6]), storms)) * np.exp(rng.normal(0, 0.01, ROWS))
    lost = outages(ROWS, 18, 0.15)
    ours, line = (og.fill_gaps(without(record(a=flow), a=lost), method).a.values for method in ("auto", "linear"))
    assert np.median(abs(ours / flow - 1)[lost]) < 2.5 * np.median(abs(line / flow - 1)[lost])


def test_draws_keep_a_wind_rose_with_two_peaks():
    along, across = red_noise(ROWS, 0.9), 0.25 * red_noise(ROWS, 0.9, 1)
    direction = np.degrees(np.arctan2(across, along + 0.3)) % 360
    truth = record(direction=(direction, "wind_from_direction", "degree"))
    drawn = draws(og.fill_gaps(without(truth, direction=MONTHS), n_samples=20), "direction", MONTHS)
    roses = [np.histogram((each + 22.5) % 360, 8, (0, 360))[0] / each.size for each in (drawn, direction)]
    np.testing.assert_allclose(*roses, atol=0.04)


def test_light_under_any_name_is_dark_at_night():
    height = np.cos(2 * np.pi * np.arange(3000) / 24) - 0.1
    light = 800 * height.clip(0) * (0.7 + 0.15 * red_noise(3000)).clip(0.1)
    lost = outages(3000, 60, 0.2)
    filled = og.fill_gaps(without(record(channel_7=light), channel_7=lost))
    assert filled.channel_7_upper[lost & (height < -0.2)].max() < 1
