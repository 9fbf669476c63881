import numpy as np
import pytest

from ocean_gapfill.core.quantiles import quantile


@pytest.mark.parametrize("shape", [(1,), (2,), (101,), (1000,), (40, 3)])
def test_quantiles_are_numpys_and_leave_the_values_alone(shape):
    values = np.random.default_rng(0).normal(size=shape).round(1)
    given = values.copy()
    for share in (0, 0.07, 0.5, 0.995, 1):
        np.testing.assert_allclose(quantile(values, share), np.quantile(given, share, axis=0), atol=1e-14)
    np.testing.assert_array_equal(values, given)
