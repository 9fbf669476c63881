"""Bins for mutual information: intervals for a scalar, K-means clusters for vectors and rotations."""

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers

MOST_BINS = 256
DEFAULT_BINS = (6, 32)  # the fewest and the most
VALUES_IN_A_CELL = 3  # of the joint histogram, on average
TAIL = 0.002  # left to the outer bins, so that a spike cannot crowd the rest into one
KMEANS_STARTS = 10  # one start often ends in a poor local minimum
KMEANS_SAMPLE = 5000  # points that the centres are learnt from
UNIT_TOLERANCE = 0.05  # of a quaternion's length; rounding stays within it, and a wrong column does not


def intervals(values: Floats, bins: int | None = None) -> Floats:
    """Each value's position among equally wide bins, from 0 to `bins - 1`.

    Positions are not rounded, because sharp edges put ripples in the curve that pass for its first minimum. By default
    there are about three values for each cell of the joint histogram, and at least two distinct ones for each bin.
    """
    observed = values[~np.isnan(values)]
    low, high = np.quantile(observed, [TAIL, 1 - TAIL], method="nearest")
    if low == high:
        low, high = observed.min(), observed.max()
    shares = np.clip((values - low) / (high - low), 0, 1)
    if bins is None:
        supported = np.sqrt(len(observed) / VALUES_IN_A_CELL)
        distinct = len(np.unique(shares.round(6)))
        bins = int(np.clip(min(supported, distinct / 2), *DEFAULT_BINS))
    return shares * (bins - 1)


def clusters(values: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Label each row of `(time, component)` values by its K-means cluster, and rows with a gap by NaN."""
    whole = ~np.isnan(values).any(axis=1)
    points = values[whole] - values[whole].mean(axis=0)
    sample = points[rng.permutation(len(points))[:KMEANS_SAMPLE]]
    if len(np.unique(sample, axis=0)) < count:
        sample = np.unique(points, axis=0)
    if len(sample) < count:
        raise InputError(f"The series has {len(sample)} distinct points, fewer than {count} clusters. Lower bins.")
    labels = np.full(len(values), np.nan)
    labels[whole] = _nearest_centre(points, sample, count, rng)
    return labels


def _nearest_centre(points: Floats, sample: Floats, count: int, rng: np.random.Generator) -> Integers:
    from scipy.cluster.vq import kmeans, vq

    size = np.sqrt(np.mean(sample**2))  # the threshold of convergence is absolute
    starts = (_kmeans_plus_plus(sample / size, count, rng) for _ in range(KMEANS_STARTS))
    centres_and_distortions = [kmeans(sample / size, start) for start in starts]
    centres, _ = min(centres_and_distortions, key=lambda result: result[1])
    labels, _ = vq(points / size, centres)
    return labels


def _kmeans_plus_plus(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The K-means++ start, which never takes one point twice."""
    centres = [points[rng.integers(len(points))]]
    to_nearest = np.full(len(points), np.inf)  # squared distance to a centre
    while len(centres) < count:
        to_newest = ((points - centres[-1]) ** 2).sum(axis=1)
        to_nearest = np.minimum(to_nearest, to_newest)
        centres.append(rng.choice(points, p=to_nearest / to_nearest.sum()))
    return np.array(centres)


def rotations(quaternions: Floats) -> Floats:
    """Each unit quaternion q as the matrix q q', flattened.

    The paper clusters the four numbers themselves, which puts q and -q, one rotation, as far apart as can be. Here they
    are one point, and distance grows with the angle between two rotations.
    """
    unit = _unit(quaternions)
    return (unit[:, :, None] * unit[:, None, :]).reshape(-1, 16)


def rotation_angle(quaternions: Floats) -> Floats:
    """The angle, from 0 to π, of each rotation (w, x, y, z)."""
    unit = _unit(quaternions)
    return 2 * np.arctan2(np.linalg.norm(unit[:, 1:], axis=1), abs(unit[:, 0]))


def _unit(quaternions: Floats) -> Floats:
    if quaternions.shape[1] != 4:
        raise InputError(f"A quaternion has 4 components, not {quaternions.shape[1]}. Give w, x, y and z.")
    length = np.linalg.norm(quaternions, axis=1)
    wrong = np.flatnonzero(abs(length - 1) > UNIT_TOLERANCE)
    if len(wrong):
        raise InputError(
            f"The quaternion in row {wrong[0]} has length {length[wrong[0]]:.3g}, far from 1. Check the columns, and"
            " mark bad rows as missing."
        )
    return quaternions / length[:, None]
