"""Conjugate gradients, for linear systems that are cheap to apply and dear to write down."""

import warnings
from collections.abc import Callable

import numpy as np

from ocean_gapfill.core.errors import NumericalWarning
from ocean_gapfill.core.panel import Floats

Operator = Callable[[Floats], Floats]

MOST_STEPS = 500  # a well guided solve takes a few dozen
ROUNDING = 1e-12  # of the first residual: floating point can do no better


def solve(apply: Operator, precondition: Operator, right: Floats, tolerance: float, what: str) -> Floats:
    """Solve `apply(x) = right` for a symmetric positive definite operator, and warn if `what` did not converge.

    SciPy's solver stops on the plain residual. This one stops when the preconditioned residual, which measures
    the error in posterior standard deviations where the operator is a precision, has a norm below `tolerance`.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    square = residual @ direction
    tolerance = max(tolerance, ROUNDING * float(np.sqrt(abs(square))))
    for _ in range(MOST_STEPS):
        if square <= tolerance**2:
            return solution
        image = apply(direction)
        length = square / (direction @ image)
        solution += length * direction
        residual -= length * image
        smoothed = precondition(residual)
        previous, square = square, residual @ smoothed
        direction = smoothed + square / previous * direction
    warnings.warn(
        f"The solver for {what} stopped after {MOST_STEPS} steps, {np.sqrt(square) / tolerance:.2g} times short of its "
        "tolerance. The estimates may be less accurate than their bands say: check them with cross_validate.",
        NumericalWarning,
        stacklevel=2,
    )
    return solution
