import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ocean_gapfill.core.shifted import ShiftedSums, running_sums


@given(st.integers(1, 30), st.integers(0, 5), st.integers(0, 40))
def test_running_sums_are_those_of_the_padded_series(rows, margin, edge_rows):
    values = np.random.default_rng(rows).standard_normal((2, rows))
    padding = {"mode": "mean", "stat_length": edge_rows} if edge_rows else {}
    padded = np.pad(values, ((0, 0), (margin, margin)), **padding)
    sums = running_sums(values, margin, edge_rows)
    np.testing.assert_allclose(np.diff(sums), padded, atol=1e-12)
    assert not sums[:, margin].any()


@given(st.integers(0, 999), st.integers(0, 30), st.sampled_from([1, 7, 2500]))
def test_shifted_sums_add_up_each_targets_terms(seed, terms, rows):
    rng = np.random.default_rng(seed)
    values, weight = rng.standard_normal((2, rows + 3)), rng.standard_normal(terms)
    target, source, shift = (rng.integers(0, count, terms) for count in (3, 2, 4))
    expected = np.zeros((4, rows))
    for to, of, by, times in zip(target, source, shift, weight, strict=True):
        expected[to] += times * values[of, by : by + rows]
    np.testing.assert_allclose(ShiftedSums(target, source, shift, weight, 4)(values, rows), expected, atol=1e-12)
