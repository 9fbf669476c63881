"""Small dense linear algebra, straight from LAPACK, where SciPy's checks would cost more than the work."""

import warnings

import numpy as np
from scipy.linalg import lapack

from ocean_gapfill.core.errors import NumericalWarning
from ocean_gapfill.core.panel import Floats

LEAST_EIGENVALUE = 1e-12  # of the largest: below it is rounding


def inverse_root(matrix: Floats, ridge: Floats | float = 0.0) -> Floats:
    """R such that Rᵀ R is the inverse of a positive definite matrix, with `ridge` added to its diagonal.

    >>> root = inverse_root(np.array([[4.0, 2.0], [2.0, 2.0]]))
    >>> (root.T @ root).tolist()
    [[0.5, -0.5], [-0.5, 1.0]]
    """
    if not len(matrix):
        return matrix
    matrix = matrix.copy()
    matrix.ravel()[:: len(matrix) + 1] += ridge
    factor, failed = lapack.dpotrf(matrix.T, lower=1)
    if not failed:
        return lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    warnings.warn(
        "A regression's equations were singular in floating point, so some of its weights are arbitrary. "
        "Series that are copies of each other can cause this: name one of them in the setting ignore.",
        NumericalWarning,
        stacklevel=2,
    )
    eigenvalues, vectors = np.linalg.eigh(matrix)
    return (vectors / np.sqrt(eigenvalues.clip(LEAST_EIGENVALUE * eigenvalues[-1]))).T
