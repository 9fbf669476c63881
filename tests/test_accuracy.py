"""The default's accuracy and coverage, on simulated records for which the best possible estimate is known.

The records are a Gaussian vector autoregression with a daily cycle. The oracle knows its coefficients, and the default
has to learn them, so an error of 1 times the oracle's cannot be beaten but by chance.
"""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import sparse
from scipy.sparse.linalg import spsolve

import ocean_gapfill as og

ROWS, SEEDS = 4000, range(3)
TRANSITION = np.array([[0.95, 0, 0, 0], [0.2, 0.8, 0, 0], [0, -0.15, 0.9, 0], [0.1, 0, 0, 0.6]])
SHOCK_FACTOR = np.array([[1, 0, 0, 0], [0.4, 0.5, 0, 0], [0, 0, 0.6, 0], [0.5, 0, 0.3, 0.4]])  # Cholesky's
NAMES = list("abcd")
CYCLES = 10 + np.sin(2 * np.pi * np.arange(ROWS)[:, None] / 24 + np.arange(4)) * [2, 0, 1, 0.5]

# Takes the anomalies, flattened by time, to the independent shocks that made them.
WHITENING = sparse.kron(sparse.eye(ROWS), np.linalg.inv(SHOCK_FACTOR)) - sparse.kron(
    sparse.eye(ROWS, k=-1), np.linalg.solve(SHOCK_FACTOR, TRANSITION)
)
PRECISION = (WHITENING.T @ WHITENING).tocsr()


def runs_of(length, count, rng):
    lost = np.zeros(ROWS, bool)
    for start in rng.integers(1, ROWS - length, count):
        lost[start : start + length] = True
    return lost


def scattered(rng):
    return rng.random((ROWS, 4)) < 0.3


def outages(rng):
    return np.column_stack([runs_of(48, 15, rng) for _ in NAMES])


def blackouts(rng):
    return np.tile(runs_of(8, 80, rng)[:, None], 4)


def months(rng):
    """Two series are each out for six weeks, at different times."""
    lost = np.zeros((ROWS, 4), bool)
    lost[500:1500, 1] = lost[2500:3500, 3] = True
    return lost


def errors(hide, seed):
    """At the hidden values: the default's errors, the oracle's, and whether the default's band holds the truth."""
    rng = np.random.default_rng(seed)
    anomalies = spsolve(WHITENING.tocsc(), rng.standard_normal(ROWS * 4))
    truth = CYCLES + anomalies.reshape(ROWS, 4)
    hidden = hide(rng)
    hidden[[0, -1]] = False

    lost = hidden.ravel()
    best = spsolve(PRECISION[lost][:, lost].tocsc(), -PRECISION[lost][:, ~lost] @ anomalies[~lost])

    table = pd.DataFrame(np.where(hidden, np.nan, truth), pd.date_range("2020", periods=ROWS, freq="h"), NAMES)
    filled = og.fill_gaps(xr.Dataset(table.rename_axis("time")))
    value, lower, upper = (
        np.column_stack([filled[name + part] for name in NAMES])[hidden] for part in ("", "_lower", "_upper")
    )
    return value - truth[hidden], best - anomalies[lost], (lower <= truth[hidden]) & (truth[hidden] <= upper)


@pytest.mark.parametrize(("hide", "most_error"), [(scattered, 1.03), (outages, 1.07), (blackouts, 1.03), (months, 1.1)])
def test_the_default_comes_near_the_best_estimate_and_its_band_holds(hide, most_error):
    ours, best, held = (np.concatenate(part) for part in zip(*(errors(hide, seed) for seed in SEEDS), strict=True))
    error = np.sqrt(np.mean(ours**2))
    assert 0.98 < error / np.sqrt(np.mean(best**2)) < most_error
    assert abs(ours.mean()) < 0.15 * error
    # In outages of months the band allows for heavier tails and slower swings than this normal system has.
    assert 0.93 < held.mean() < (0.99 if hide is months else 0.98)
