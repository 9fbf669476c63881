"""A series' path through its delay space, and how unevenly that path bends (Raubitzek et al., eqs. 3 to 9)."""

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers


def embed(values: Floats, delay: int, dimension: int) -> Floats:
    """Eq. 3: row i is x[i], x[i + delay], and so on, each with all of its components.

    >>> embed(np.arange(5.0), delay=2, dimension=2).tolist()
    [[0.0, 2.0], [1.0, 3.0], [2.0, 4.0]]
    """
    count = count_states(len(values), delay, dimension)
    return np.column_stack([values[i * delay : i * delay + count] for i in range(dimension)])


def count_states(length: int, delay: int, dimension: int, spare: int = 0) -> int:
    """How many states a series has, if each needs `spare` more points than its coordinates span."""
    needed = (dimension - 1) * delay + 1 + spare
    if length < needed:
        raise InputError(
            f"{length} points are too few to embed with delay {delay} and dimension {dimension}, which need {needed}."
            " Give a longer series, or a smaller delay or dimension."
        )
    return length - needed + 1


def loss(values: Floats, delay: int, dimension: int) -> float:
    """Eq. 9: the variance of the second derivative's length, over the states that no gap touches (NaN if none)."""
    if len(values) < (dimension - 1) * delay + 3:
        return np.nan
    second_differences = embed(np.diff(values, 2), delay, dimension)
    states = np.flatnonzero(~np.isnan(second_differences).any(axis=1))
    if not len(states):
        return np.nan
    weights = stencil(np.arange(len(values), dtype=float))
    sums = sum_bends(values.reshape(-1, 1).copy(), weights, states, delay, dimension)
    mean, mean_square = sums[:, 0] / len(states)
    return max(float(mean_square - mean**2), 0.0)


def stencil(times: Floats) -> Floats:
    """Eq. 7 on any spacing: the second derivative from points i, i + 1 and i + 2 weighs the two steps by row i."""
    steps = np.diff(times)
    both_steps = np.column_stack([steps[:-1], steps[1:]])
    return 2 / (both_steps * both_steps.sum(axis=1, keepdims=True))


@kernel
def sum_bends(paths: Floats, weights: Floats, states: Integers, delay: int, dimension: int) -> Floats:
    """The sums over `states` of eq. 8 and of its square, for each column of `paths`, which is overwritten.

    A state's bend is the length of the second derivative of the embedded path there.
    """
    count = paths.shape[1]
    for row in range(len(paths) - 2):
        first, middle, last = paths[row], paths[row + 1], paths[row + 2]
        behind, ahead = weights[row, 0], weights[row, 1]
        for path in range(count):
            second_derivative = behind * (first[path] - middle[path]) + ahead * (last[path] - middle[path])
            first[path] = second_derivative**2

    sums, square = np.zeros((2, count)), np.zeros(count)
    for state in states:
        for axis in range(dimension):
            component = paths[state + axis * delay]
            for path in range(count):
                square[path] += component[path]
        for path in range(count):
            sums[0, path] += np.sqrt(square[path])
            sums[1, path] += square[path]
            square[path] = 0.0
    return sums
