import numpy as np
import pytest
from scipy.stats import false_discovery_control

from ocean_gapfill.causality.discovery import adjusted, cutoff


def test_a_table_with_untested_cells_is_adjusted_for_the_tests_made():
    p_value = np.array([[np.nan, 0.01], [0.04, np.nan]])
    np.testing.assert_allclose(adjusted(p_value), [[np.nan, 0.03], [0.06, np.nan]])
    assert np.isnan(adjusted(np.full((2, 2), np.nan))).all()
    assert cutoff(np.full((2, 2), np.nan), 0.05) == 0


@pytest.mark.parametrize("method", ["bh", "by"])
def test_the_cutoff_separates_scipys_discoveries(method):
    p_value = np.random.default_rng(0).random(200) ** 6
    found = p_value <= cutoff(p_value, 0.05, any_dependence=method == "by")
    np.testing.assert_array_equal(found, false_discovery_control(p_value, method=method) <= 0.05)


def test_adjusted_p_values_are_scipys_even_where_some_tie():
    p_value = (np.random.default_rng(0).random(200) ** 6).round(3)
    np.testing.assert_allclose(adjusted(p_value), false_discovery_control(p_value, method="by"))
