"""Equal intervals that turn a series into states, and distributions over them back into physical units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ocean_gapfill.core.panel import Floats

Codes = NDArray[np.int16]  # states as (time, series), counted from zero
MISSING = -1


@dataclass(frozen=True)
class States:
    """The intervals of one series. The outer two also take whatever lies beyond the edges."""

    edges: Floats
    centre: Floats  # the mean of the observations in each interval, or the midpoint of an empty one
    variance: Floats  # about that centre

    @classmethod
    def of(cls, values: Floats, count: int) -> "States":
        """`count` intervals from the least observation to the greatest; fewer if the series takes fewer values."""
        values = values[np.isfinite(values)]
        count = min(count, len(np.unique(values)))
        edges = np.linspace(values.min(), values.max(), count + 1)
        codes = _encode(values, edges)
        size = np.bincount(codes, minlength=count)
        centre = np.divide(np.bincount(codes, values, count), size, out=_midpoints(edges), where=size > 0)
        squares = np.bincount(codes, (values - centre[codes]) ** 2, count)
        even_spread = np.diff(edges) ** 2 / 12  # the variance that an empty interval gets
        return cls(edges, centre, np.divide(squares, size, out=even_spread, where=size > 0))

    def __len__(self) -> int:
        return len(self.centre)

    @property
    def midpoints(self) -> Floats:
        return _midpoints(self.edges)

    def encode(self, values: Floats) -> Codes:
        return _encode(values, self.edges)

    def moments(self, probability: Floats) -> tuple[Floats, Floats]:
        """The mean and variance in physical units, for probabilities with states along the last axis."""
        mean = probability @ self.centre
        offset = self.centre - mean[..., None]
        return mean, np.sum(probability * (self.variance + offset**2), axis=-1)

    def likelihood(self, low: float, high: float) -> Floats:
        """The share of each interval that lies in a range. A single value selects its own interval."""
        share = np.diff(self.edges.clip(low, high))
        if share.any():
            return share / share.max()
        return (np.arange(len(self)) == self.encode(np.array([low]))).astype(float)


def encode(values: Floats, states: tuple[States, ...]) -> Codes:
    return np.column_stack([intervals.encode(column) for column, intervals in zip(values.T, states, strict=True)])


def _encode(values: Floats, edges: Floats) -> Codes:
    # Rounded readings often lie on an edge. The margin keeps them on the same side of it in any units.
    inner = edges[1:-1] - 1e-9 * (edges[-1] - edges[0])
    return np.where(np.isnan(values), MISSING, np.searchsorted(inner, values)).astype(np.int16)


def _midpoints(edges: Floats) -> Floats:
    return (edges[:-1] + edges[1:]) / 2


@dataclass(frozen=True)
class Distribution:
    """The answer to a query, in the series' own units: a probability for each interval from `lower` to `upper`.

    Examples
    --------
    >>> waves = Distribution(np.array([0.0, 1.0]), np.array([1.0, 2.0]), np.array([0.8, 0.2]), 0.7, 0.5)
    >>> float(waves.quantile(0.9))
    1.5
    """

    lower: Floats
    upper: Floats
    probability: Floats
    mean: float
    standard_deviation: float

    def quantile(self, level: float | Floats) -> float | Floats:
        """The value that this share of the probability lies below, taking it as even within each interval."""
        return np.interp(level, np.r_[0, np.cumsum(self.probability)], np.r_[self.lower, self.upper[-1]])
