"""The dimension of an embedding, by false nearest neighbours (Kennel, Brown and Abarbanel)."""

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.phase_space.delay import FEWEST_POINTS
from ocean_gapfill.phase_space.trajectory import count_states, embed

LARGEST_DIMENSION = 10  # that is tried by default
# Kennel's two tests. A neighbour is false if the next coordinate puts it ...
MOST_STRETCH = 15.0  # ... this many times farther away,
MOST_DISTANCE = 2.0  # ... or farther than this many standard deviations of the series.
NEXT_TO_NONE = 0.01  # a share of false neighbours
PLATEAU = 0.02  # above the lowest share, where noise keeps that from falling so far
MOST_STATES = 20_000  # that are searched, which bounds the time
MOST_QUERIES = 2_000  # give a share of 1% to within 0.2%
LONGEST_THEILER_WINDOW = 50  # steps; each one costs the search two more neighbours
TIE_DECIMALS = 9  # standardised states that agree so far differ by rounding alone


def false_shares(values: Floats, delay: int, max_dimension: int) -> Floats:
    """The share of false neighbours in dimensions 1, 2 and so on, as far as `(time, component)` values allow."""
    count_states(len(values), delay, 2)
    spread = np.sqrt(np.nanvar(values, axis=0).sum())
    standard = (values - np.nanmean(values, axis=0)) / spread
    largest = min(max_dimension, (len(values) - 1) // delay)
    shares = []
    for dimension in range(1, largest + 1):
        states = embed(standard, delay, dimension + 1)
        rows = np.flatnonzero(~np.isnan(states).any(axis=1))
        if len(rows) < FEWEST_POINTS:
            break
        rows = _at_most(rows, MOST_STATES)
        # An exactly periodic series repeats its states, and a state's own copy is no test of it.
        rounded = states[rows].round(TIE_DECIMALS) + 0.0  # adding zero makes -0.0 equal to 0.0
        _, distinct = np.unique(rounded, axis=0, return_index=True)
        rows = rows[np.sort(distinct)]
        shares.append(_false_share(states[rows], rows, values.shape[1], delay))
    if not shares:
        raise InputError(f"Too few observations lie {delay} steps apart to embed. Give a smaller delay or more data.")
    return np.array(shares)


def choose_dimension(shares: Floats) -> int:
    """The first dimension with next to no false neighbours; in a noisy series, the first that is about the best."""
    enough = NEXT_TO_NONE if shares.min() <= NEXT_TO_NONE else shares.min() + PLATEAU
    return int(np.argmax(shares <= enough)) + 1


def _false_share(states: Floats, rows: Integers, components: int, delay: int) -> float:
    from scipy.spatial import KDTree

    if len(rows) < 2:
        return 0.0
    embedded, next_coordinate = states[:, :-components], states[:, -components:]
    queries = _at_most(np.arange(len(rows)), MOST_QUERIES)

    # Points close in time are neighbours in any dimension, and so prove nothing (Theiler's window).
    window = min(delay, LONGEST_THEILER_WINDOW, len(rows) // 4)
    distances, found = KDTree(embedded).query(embedded[queries], k=2 * window + 2)
    outside_window = abs(rows[found] - rows[queries, None]) > window
    nearest = np.arange(len(queries)), np.argmax(outside_window, axis=1)

    distance = np.maximum(distances[nearest], 10.0**-TIE_DECIMALS)
    added = np.linalg.norm(next_coordinate[queries] - next_coordinate[found[nearest]], axis=1)
    is_stretched = added > MOST_STRETCH * distance
    is_far = np.hypot(distance, added) > MOST_DISTANCE
    return float(np.mean(is_stretched | is_far))


def _at_most(rows: Integers, count: int) -> Integers:
    """A fixed random sample: a regular one could lock on to a cycle."""
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
