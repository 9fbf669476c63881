import numpy as np
import pytest

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.methods.bridge import Bridge
from tests.methods.transcription import conditional, motion


def gappy(hurst, uneven=False, length=90):
    """Times and values with open ends, a long gap and scattered ones."""
    rng = np.random.default_rng(1)
    times = np.cumsum(rng.uniform(0.3, 2, length)) if uneven else np.arange(length, dtype=float)
    values = motion(times, hurst, rng)[:, 0]
    values[rng.random(length) < 0.3] = values[:2] = values[-3:] = values[35:55] = np.nan
    return times, values


def unit_variance(bridge, times, values):
    missing = np.isnan(values)
    amplitude = bridge.roughness.amplitude[bridge.gap_classes(times, missing)[missing]]
    return bridge.estimate(times, values).variance[missing] / amplitude


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize("hurst", [0.1, 0.5, 0.8, 0.999])
def test_with_every_neighbour_it_is_dense_gaussian_conditioning(hurst, uneven):
    times, values = gappy(hurst, uneven)
    mean, covariance = conditional(times, values, hurst)
    bridge = Bridge(hurst, neighbours=100).fit_series(times, values)
    np.testing.assert_allclose(bridge.estimate(times, values).mean, mean, atol=1e-6)
    np.testing.assert_allclose(unit_variance(bridge, times, values), np.diag(covariance)[np.isnan(values)], rtol=1e-5)


@pytest.mark.parametrize("hurst", [0.2, 0.8, 0.95])
def test_the_default_neighbours_lose_little(hurst):
    times, values = gappy(hurst)
    exact = np.diag(conditional(times, values, hurst)[1])[np.isnan(values)]
    excess = unit_variance(Bridge(hurst).fit_series(times, values), times, values) / exact
    assert excess.min() > 1 - 1e-9
    assert excess.mean() < 1.03


def test_one_half_is_the_straight_line_with_the_brownian_variance():
    times, values = np.arange(12.0), np.array([0, 1, 3, 2, *[np.nan] * 4, 7, 5, 6, 4])
    bridge = Bridge(0.5).fit_series(times, values)
    np.testing.assert_allclose(bridge.estimate(times, values).mean[4:8], [3, 4, 5, 6])
    np.testing.assert_allclose(unit_variance(bridge, times, values), np.array([4, 6, 6, 4]) / 5)


@pytest.mark.parametrize("uneven", [False, True])
@pytest.mark.parametrize("hurst", [0.25, 0.8])
def test_draws_have_the_dense_covariance(hurst, uneven):
    times, values = gappy(hurst, uneven)
    missing = np.isnan(values)
    bridge = Bridge(hurst).fit_series(times, values)
    noise = bridge.noise(times, values, 8000, np.random.default_rng(0))
    assert not noise[:, ~missing].any()
    noise = noise[:, missing] / np.sqrt(bridge.roughness.amplitude[bridge.gap_classes(times, missing)[missing]])
    exact = conditional(times, values, hurst)[1][np.ix_(missing, missing)]
    size = np.sqrt(np.diag(exact))
    np.testing.assert_allclose(np.cov(noise.T) / np.outer(size, size), exact / np.outer(size, size), atol=0.12)


@pytest.mark.parametrize("hurst", [0.2, 0.5, 0.8])
def test_the_exponent_and_amplitude_are_recovered_through_gaps(hurst):
    rng, times = np.random.default_rng(2), np.arange(1200.0)
    paths = 3 * motion(times, hurst, rng, 8)
    paths[rng.random(paths.shape) < 0.4] = np.nan
    fits = [Bridge().fit_series(times, path).roughness for path in paths.T]
    np.testing.assert_allclose(np.mean([fit.hurst[:5] for fit in fits], axis=0), hurst, atol=0.04)
    np.testing.assert_allclose(np.mean([fit.amplitude[:5] for fit in fits], axis=0), 9, rtol=0.12)


def test_a_series_that_is_smooth_over_short_lags_only_gets_both_exponents():
    values = np.convolve(np.random.default_rng(0).standard_normal(20_000), np.hanning(20), "valid")
    hurst = Bridge().fit_series(np.arange(len(values), dtype=float), values).roughness.hurst
    assert hurst[1] > 0.9
    assert hurst[9] < 0.1


@pytest.mark.parametrize("options", [{"hurst": 0.0}, {"hurst": 1.0}, {"hurst": "high"}, {"neighbours": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Bridge(**options)
