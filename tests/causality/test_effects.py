import numpy as np
import pytest
from scipy import stats

from ocean_gapfill.causality.effects import Fit
from ocean_gapfill.causality.lags import _Past, lagged
from tests.causality.systems import red_noise


def test_an_effect_equals_the_comparison_of_two_plain_regressions():
    rng = np.random.default_rng(0)
    level = rng.normal(size=(4000, 6)) @ rng.normal(size=(6, 6))
    change = level @ [0.3, 0, 0.03, 0.02, 0.01, 0] + rng.normal(size=4000)

    def plain(columns):
        solution, squares, *_ = np.linalg.lstsq(np.c_[level[:, columns], np.ones(4000)], change)
        return solution, squares[0]

    fit = Fit(change, level, np.zeros_like(level))
    effect = fit.effect(np.isin(range(6), [2, 3]), not_held=np.isin(range(6), [2, 3, 4]))
    (solution, with_them), (_, without) = plain([2, 3, 0, 1, 5]), plain([0, 1, 5])
    np.testing.assert_allclose(effect.coefficient, solution[:2])
    assert effect.explained == pytest.approx(without - with_them)
    (evidence,) = fit.evidence([effect])
    plain_f_test = stats.f.sf((without - with_them) / 2 / (plain(range(6))[1] / 3993), 2, 3993)
    assert evidence._replace(freedom=(3993, 3993), inflation=(1, 1)).p_value() == pytest.approx(plain_f_test)
    assert evidence.p_value() >= plain_f_test


def test_the_candidates_covariances_are_those_of_the_lagged_series():
    values = red_noise(3, 5000, np.random.default_rng(0), 0.5)
    values[2:, 1] += values[:-2, 0]
    past = _Past(values, longest=4)
    terms = np.nan_to_num(lagged(values, past.source, past.lag))
    np.testing.assert_allclose([past.covariance(each) for each in range(12)], terms.T @ terms / 5000, atol=0.01)
