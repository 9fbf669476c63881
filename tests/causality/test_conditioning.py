import numpy as np

from ocean_gapfill.causality.conditioning import expectations, standardised
from tests.causality.systems import outages


def test_expectations_approach_dense_gaussian_conditioning():
    rng, size = np.random.default_rng(0), 30  # more than are modelled together
    covariance = 0.9 ** abs(np.subtract.outer(np.arange(size), np.arange(size)))
    values = standardised(outages(rng.multivariate_normal(np.zeros(size), covariance, 30_000), 0.3, rng, length=3))
    for row, mean, variance in list(zip(values, *expectations(values), strict=True))[:30]:
        seen = np.isfinite(row)
        gain = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen])
        np.testing.assert_allclose(mean, row[seen] @ gain, atol=0.1)
        np.testing.assert_allclose(variance, 1 - np.sum(gain * covariance[seen], axis=0), atol=0.03)
