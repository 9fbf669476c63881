"""The oracle is each term written out as a mean of lagged values."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ocean_gapfill.methods.dynamic.families import Family
from ocean_gapfill.methods.dynamic.moments import UNEXPLAINABLE, TrainingRows
from ocean_gapfill.methods.dynamic.windows import Windows

WINDOWS = Windows(np.array([[0, 1], [1, 2], [2, 3], [3, 7], [7, 19]]), np.array([[3, 4], [4, 5]]), short_memory=2)
FAMILIES = [
    Family.of(0, [1], [2], False, WINDOWS),
    Family.of(1, [], [0, 2], False, WINDOWS),
    Family.of(2, [0], [], True, WINDOWS),
]


def terms_of(family, state):
    pairs = zip(family.parent, family.lags(WINDOWS), strict=True)
    means = [np.mean([np.roll(state[parent], lag) for lag in range(*lags)], axis=0) for parent, lags in pairs]
    return np.array(means)[:, WINDOWS.memory :]


@given(st.integers(0, 999), st.sampled_from([1, 30, 9000]), st.sampled_from([0.3, 0.999, 1]))
def test_moments_are_mean_products_over_each_series_own_rows_of_all_draws(seed, rows, share):
    rng = np.random.default_rng(seed)
    states, chosen = rng.standard_normal((2, 3, WINDOWS.memory + rows)), rng.random((3, rows)) < share
    chosen[:, -1], chosen[1] = True, chosen[0] | (np.arange(rows) == rows - 1)
    moments = TrainingRows(chosen).moments(list(states), FAMILIES, WINDOWS)
    for family, own_rows, moment in zip(FAMILIES, chosen, moments, strict=True):
        terms = np.hstack([terms_of(family, state)[:, own_rows] for state in states])
        expected = terms @ terms.T / terms.shape[1]
        expected[0, 0] += UNEXPLAINABLE**2 * np.mean((terms[0] - terms[1]) ** 2)
        np.testing.assert_allclose(moment, expected, atol=1e-10)
