"""Simulated systems whose links are known."""

import numpy as np
import pandas as pd
import xarray as xr

# (source, target): the coefficient and the exact flow, in Liang's (2021) six-variable system
SIX = {
    (0, 1): (-0.5, 0.0118),
    (1, 2): (0.7, -0.0907),
    (2, 0): (-0.6, -0.0391),
    (3, 4): (0.2, 0.0372),
    (4, 3): (0.4, 0.0461),
    (5, 1): (0.8, -0.1849),
    (5, 4): (0.7, -0.1854),
}


def dataset(values, frequency="D"):
    time = pd.date_range("1990-01-01", periods=len(values), freq=frequency)
    return xr.Dataset({f"x{i}": ("time", column) for i, column in enumerate(values.T)}, {"time": time})


def autoregression(matrix, rows, rng, mixing=None):
    """x' = matrix @ x + mixing @ noise."""
    values = rng.normal(size=(rows + 200, len(matrix)))
    if mixing is not None:
        values = values @ mixing.T
    for row in range(1, len(values)):
        values[row] += matrix @ values[row - 1]
    return values[200:]


def six_variables(rows, rng):
    matrix = np.diag([0, 0, 0, 0.7, 0, -0.5])
    for (source, target), (coefficient, _) in SIX.items():
        matrix[target, source] = coefficient
    return autoregression(matrix, rows, rng)


def red_noise(size, rows, rng, memory=0.9):
    return autoregression(memory * np.eye(size), rows, rng)


def water_column(size, rows, rng):
    """Each depth drives the one below, and neighbours share most of their noise."""
    distance = abs(np.subtract.outer(np.arange(size), np.arange(size)))
    return autoregression(0.6 * np.eye(size) + 0.3 * np.eye(size, k=-1), rows, rng, np.linalg.cholesky(0.7**distance))


def with_lags(coefficients, rows, rng):
    """x(t) = Σ coefficients[lag - 1] @ x(t - lag) + noise."""
    order, size = len(coefficients), len(coefficients[0])
    values, flat = rng.normal(size=(rows + 300, size)), np.hstack(coefficients[::-1])
    for row in range(order, len(values)):
        values[row] += flat @ values[row - order : row].ravel()
    return values[300:]


def random_network(size, rng, longest_delay=1, second_order=False, weights=(0.1, 0.4)):
    """The coefficients of a stable system with as many links as series, and the delay of each (source, target)."""
    pairs = [(source, target) for source in range(size) for target in range(size) if source != target]
    while True:
        coefficients = np.zeros((max(longest_delay, 2), size, size))
        if second_order:  # damped oscillations, with periods of 8 to 60 steps
            radius, angle = rng.uniform(0.6, 0.9, size), 2 * np.pi / rng.uniform(8, 60, size)
            coefficients[0], coefficients[1] = np.diag(2 * radius * np.cos(angle)), np.diag(-(radius**2))
        else:
            coefficients[0] = np.diag(rng.uniform(0.3, 0.95, size))
        delays = {pairs[i]: int(rng.integers(1, longest_delay + 1)) for i in rng.choice(len(pairs), size, False)}
        for (source, target), delay in delays.items():
            coefficients[delay - 1, target, source] = (
                rng.choice([-1, 1]) * rng.uniform(*weights) / (1 + 3 * second_order)
            )
        companion = np.eye(len(coefficients) * size, k=-size)
        companion[:size] = np.hstack(coefficients)
        if abs(np.linalg.eigvals(companion)).max() < 0.98:
            return coefficients, delays


def with_noise(values, share, rng):
    """Sensor noise, whose standard deviation is this share of each series' own."""
    return values + share * values.std(axis=0) * rng.normal(size=values.shape)


def scattered_gaps(values, share, rng):
    return np.where(rng.random(values.shape) < share, np.nan, values)


def outages(values, share, rng, length=100):
    lost = rng.random((len(values) // length + 1, values.shape[1])) < share
    return np.where(lost.repeat(length, axis=0)[: len(values)], np.nan, values)
