import numpy as np
import pytest

from ocean_gapfill.physics.interpolation import between_knots


@pytest.mark.parametrize("knots", [[0, 1, 3, 4], [0, 0, 2, 2], [1, 2, 2, 3], [2, 2, 2, 2]])
def test_a_place_between_knots_is_numpys_interpolation_even_where_knots_coincide(knots):
    values, knots = np.arange(-1, 5, 0.25), np.array(knots, float)
    below, share = between_knots(values, knots)
    assert below.max() <= len(knots) - 2
    np.testing.assert_allclose(below + share, np.interp(values, knots, np.arange(len(knots))))
