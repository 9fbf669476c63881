from itertools import product

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from ocean_gapfill.methods.kriging import Matern, _Likelihood, is_smooth
from tests.records import red_noise


@pytest.mark.parametrize("derivatives", [0, 1, 2, 4])
def test_kriging_is_gaussian_process_regression(derivatives):
    values = np.full(30, np.nan)
    known = np.array([0, 1, 4, 5, 9, 15, 16, 22, 25, 28])
    values[known] = np.sin(known / 3)
    kernel = kernels.Matern(5.0, nu=derivatives + 0.5) + kernels.WhiteKernel(0.01)
    oracle = GaussianProcessRegressor(kernel, optimizer=None).fit(known[:, None], values[known])
    missing = np.flatnonzero(np.isnan(values))
    mean, variance = Matern(derivatives, 5.0, 0.01).krige(values)
    expected = oracle.predict(missing[:, None], return_std=True)
    np.testing.assert_allclose([mean[missing], np.sqrt(variance[missing])], expected, atol=1e-6)


def test_the_fit_finds_the_likeliest_covariance_of_its_grid():
    rng = np.random.default_rng(0)
    values = np.where(rng.random(50) < 0.3, np.nan, np.sin(np.arange(50) / 4) + 0.1 * rng.normal(size=50))
    known = np.flatnonzero(~np.isnan(values))
    grid = [0, 1, 2], np.array([2.0, 8.0, 32.0]), [1e-4, 1e-2, 0.5]

    def deviance_and_variance(degree, length, noise):
        kernel = kernels.Matern(length, nu=degree + 0.5) + kernels.WhiteKernel(noise)
        squares, unexplained = [], []
        for stop in range(6, len(known)):
            before = known[stop - 6 : stop]
            oracle = GaussianProcessRegressor(kernel, optimizer=None, alpha=0).fit(before[:, None], values[before])
            (mean,), (spread,) = oracle.predict([[known[stop]]], return_std=True)
            squares.append(((values[known[stop]] - mean) / spread) ** 2)
            unexplained.append(spread**2)
        return np.log(np.mean(squares)) + np.log(unexplained).mean(), np.mean(squares)

    (_, variance), best = min((deviance_and_variance(*point), point) for point in product(*grid))
    fitted = _Likelihood(values).likeliest(*grid)
    assert (fitted.derivatives, fitted.length, fitted.noise) == best
    assert fitted.variance == pytest.approx(variance)


def test_only_series_free_of_noise_are_smooth():
    wave = np.sin(np.arange(500) / 5)
    assert is_smooth(wave)
    assert not is_smooth(wave + 0.05 * red_noise(500, 0))
    assert not is_smooth(np.cumsum(red_noise(500, 0)))
