"""Which series come from one instrument, and so fail together and give each other away."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product

import numpy as np
from scipy.sparse.csgraph import connected_components

from ocean_gapfill.core.panel import Floats, Mask, Panel, Quantity
from ocean_gapfill.physics.levels import profiles
from ocean_gapfill.physics.ties import CURRENTS, FEWEST_ROWS, WINDS, Order, find_ties

Pairs = Iterator[tuple[int, int]]

SENSORS = (  # what one sensor reports
    (*WINDS, Quantity.WIND_GUST),
    CURRENTS,
    (Quantity.WAVE_HEIGHT, Quantity.WAVE_PERIOD),
)
HYGROMETER = (Quantity.AIR_TEMPERATURE, Quantity.DEW_POINT, Quantity.HUMIDITY)  # any two give the third
FEWEST_BINS = 8  # a mooring seldom carries so many current meters, and a profiler seldom has fewer bins
SHARED_GAPS = 0.7  # of the rows that either series lacks; leaves room for the values that quality control took from one
SAME_CHANGES = 0.999  # squared correlation; twin sensors stay below it, and a rounded copy above
MOST_COMPARED_ROWS = 20_000  # more would add time and change no decision


def instruments(panel: Panel) -> list[tuple[int, ...]]:
    """A partition of the columns into instruments.

    Two series belong together if one is computed from the other, if they are readings of one sensor or bins of one
    current profiler, or if they fail together while the rest of the record goes on. The thermistors of a string are
    separate instruments unless their gaps say otherwise. A series from outside the record always stands alone.

    >>> values = np.random.default_rng(0).normal(size=(100, 3))
    >>> values[40:60, [0, 2]] = np.nan
    >>> instruments(Panel.of(values))
    [(0, 2), (1,)]
    """
    overlap = _gap_overlap(panel)
    linked = (overlap > SHARED_GAPS) | _copies(panel.values)
    for first, second in (*_tied(panel), *_one_sensor(panel, overlap), *_named_alike(panel), *_profiler_bins(panel)):
        linked[first, second] = True
    own = np.array([not series.exogenous for series in panel.series])
    return _groups(linked & np.outer(own, own))


def strings(panel: Panel, parts: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The columns of each set of several instruments, out of `parts`, that together measure a profile."""
    linked = np.zeros((len(panel.series), len(panel.series)), bool)
    for columns in (*parts, *profiles(panel.series)):
        linked[columns[0], list(columns)] = True
    return [columns for columns in _groups(linked) if columns not in parts]


def _groups(linked: Mask) -> list[tuple[int, ...]]:
    count, group = connected_components(linked, directed=False)
    return sorted(tuple(np.flatnonzero(group == number).tolist()) for number in range(count))


def _gap_overlap(panel: Panel) -> Floats:
    """`(series, series)`: of the rows that either lacks, the share that both lack.

    A blackout takes every instrument, so it says nothing of which is which, and is not counted.
    """
    measured = np.array([not series.predictor_only for series in panel.series])
    observed = np.ascontiguousarray(~np.isnan(panel.values.T)) & measured[:, None]
    gaps = ~observed & observed.any(axis=0) & observed.any(axis=1, keepdims=True)
    for lacks, has in zip(gaps, observed, strict=True):
        lacks[: has.argmax()] = lacks[len(has) - has[::-1].argmax() :] = False  # it had not begun, or had finished
    rows = np.flatnonzero(gaps.any(axis=0))
    gaps = gaps.take(rows[:: len(rows) // MOST_COMPARED_ROWS + 1], axis=1).astype(np.float32)
    both = (gaps @ gaps.T).astype(float)
    either = np.add.outer(both.diagonal(), both.diagonal()) - both
    return both / (either + 1)  # one lost row in common is no evidence


def _copies(values: Floats) -> Mask:
    """`(series, series)`: whether their changes are the same but for units, as when one reading is stored twice."""
    stride = 2 * (len(values) // MOST_COMPARED_ROWS + 1)
    change = values[1::stride] - values[:-1:stride]
    unseen = np.isnan(change)
    change[unseen], seen = 0, (~unseen).astype(float)
    power = (change**2).T @ seen  # of each series, over the rows that it shares with each other
    alike = (change.T @ change) ** 2 > SAME_CHANGES * power * power.T
    return alike & (seen.T @ seen >= FEWEST_ROWS)


def _tied(panel: Panel) -> Pairs:
    for tie in find_ties(panel):
        if not isinstance(tie, Order):
            yield from pairwise(tie.columns)


def _one_sensor(panel: Panel, overlap: Floats) -> Pairs:
    """Where a place has two anemometers, each speed goes with the direction whose gaps are most like its own."""
    places: dict[str, dict[Quantity, list[int]]] = defaultdict(lambda: defaultdict(list))
    for column, series in enumerate(panel.series):
        if not series.exogenous:
            places[series.place][series.quantity].append(column)
    for columns_of in places.values():
        sensors = (*SENSORS, HYGROMETER) if columns_of.keys() >= set(HYGROMETER) else SENSORS
        for sensor in sensors:
            present = [columns_of[quantity] for quantity in sensor if quantity in columns_of]
            for firsts, seconds in combinations(present, 2):
                yield from _matched(firsts, seconds, overlap)


def _matched(firsts: Sequence[int], seconds: Sequence[int], overlap: Floats) -> Pairs:
    """One of each, the most alike first. No series is in two pairs."""
    taken: set[int] = set()
    for pair in sorted(product(firsts, seconds), key=lambda pair: -overlap[pair]):
        if taken.isdisjoint(pair):
            taken.update(pair)
            yield pair


def _named_alike(panel: Panel) -> Pairs:
    """Files often name only an instrument's model, which says that two series share one only if they share a place."""
    named = defaultdict(list)
    for column, series in enumerate(panel.series):
        if series.instrument:
            named[series.instrument, series.place, series.depth].append(column)
    for columns in named.values():
        yield from pairwise(columns)


def _profiler_bins(panel: Panel) -> Pairs:
    for levels in profiles(panel.series):
        if len(levels) >= FEWEST_BINS and panel.series[levels[0]].quantity in CURRENTS:
            yield from pairwise(levels)
