"""The flows among all the series of a record, whatever their sampling rates."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.flow import Flows, differences, flows_of
from ocean_gapfill.causality.links import Columns, Evidence, Link, find_links
from ocean_gapfill.core.panel import Floats, Integers

_SAME_STEP = 1e-3  # steps that differ by less than this share are the same but for rounding


class Grid(NamedTuple):
    """The series at one sampling rate. Those whose own rate it is are its targets."""

    values: Floats  # (time, column)
    start: float
    step: float
    columns: Columns
    latency: dict[int, int]  # by series: the rows by which a slower one was set back

    @property
    def end(self) -> float:
        return self.start + self.step * (len(self.values) - 1)

    def during(self, start: float, duration: float) -> "Grid":
        first, stop = np.ceil((np.array([start, start + duration]) - self.start) / self.step).clip(0).astype(int)
        return self._replace(values=self.values[first:stop], start=self.start + first * self.step)

    def resampled(self, start: float, step: float, rows: int) -> Floats:
        """The mean over each new row or, where those are shorter, the last reading while it is current."""
        result = np.full((rows, self.values.shape[1]), np.nan)
        if step < self.step * (1 - _SAME_STEP):
            last = np.floor((start + step * (np.arange(rows) + 0.5) - self.start) / self.step).astype(int)
            inside = (last >= 0) & (last < len(self.values))
            result[inside] = self.values[last[inside]]
            return result
        cell = np.floor((self.start + self.step * np.arange(len(self.values)) - start) / step + 0.5 + _SAME_STEP)
        for means, values in zip(result.T, self.values.T, strict=True):
            known = np.isfinite(values) & (cell >= 0) & (cell < rows)
            cells = cell[known].astype(int)
            counts = np.bincount(cells, minlength=rows)
            np.divide(np.bincount(cells, values[known], rows), counts, out=means, where=counts > 0)
        return result


def joined(sites: Sequence[Sequence[Grid]]) -> list[Grid]:
    """A grid for each rate, on which every site's series stand side by side."""
    waiting, result = [list(own) for own in sites], []
    while any(waiting):
        step = next(grid.step for own in waiting for grid in own)
        hosts = [next((grid for grid in own if abs(grid.step / step - 1) < _SAME_STEP), None) for own in waiting]
        waiting = [[grid for grid in own if grid is not host] for own, host in zip(waiting, hosts, strict=True)]
        start = min(host.start for host in hosts if host)
        rows = round((max(host.end for host in hosts if host) - start) / step) + 1
        values, columns, latency = [], [], dict[int, int]()
        for own, host in zip(sites, hosts, strict=True):
            grid = host or min(own, key=lambda each: abs(np.log(each.step / step)))
            values.append(grid.resampled(start, step, rows))
            columns.append(grid.columns._replace(is_target=grid.columns.is_target & (host is not None)))
            latency |= {series: round(late * grid.step / step) for series, late in grid.latency.items()}
        all_columns = Columns._make(map(np.concatenate, zip(*columns, strict=True)))
        result.append(Grid(np.hstack(values), start, step, all_columns, latency))
    return result


def one_step_flows(grids: Sequence[Grid], size: int, step: int, multivariate: bool) -> Flows:
    """Liang's flows among `size` series."""
    total = _no_flows(size)
    for grid in grids:
        series, is_target = grid.columns.series, grid.columns.is_target
        is_source = ~(grid.columns.is_derived & multivariate)
        found = flows_of(differences(grid.values, step, multivariate), multivariate, np.outer(is_source, is_target))
        targets = np.unique(series[is_target])
        for whole, merged in zip(total, _by_series(found, series, size), strict=True):
            whole[:, targets] = merged[:, targets]
    return total


class SeriesLink(NamedTuple):
    """A link between two series, from those into each of the target's columns: one, or a direction's two."""

    parts: list[Link]

    @property
    def main(self) -> Link:
        return max(self.parts, key=lambda part: part.strength)

    @property
    def tests(self) -> list[Evidence]:
        return [test for part in self.parts for test in part.evidence]

    def mean(self, field: str) -> float:
        return float(np.mean([getattr(part, field) for part in self.parts]))

    @property
    def flow(self) -> float:
        return sum(part.flow for part in self.parts)

    @property
    def standard_error(self) -> float:
        return float(np.linalg.norm([part.standard_error for part in self.parts]))

    @property
    def p_value(self) -> float:
        """The least, times the number of tests."""
        return min(len(self.tests) * min(float(test.p_value()) for test in self.tests), 1.0)

    def stability(self, threshold: float, resamples: int, seed: int) -> float:
        """The share of block-bootstrap resamples in which the link keeps its sign and a p-value within `threshold`."""
        p_values = [test.p_value(_repeats(len(test.response), resamples, seed)) for test in self.tests]
        return float(np.mean(len(self.tests) * np.min(p_values, axis=0) <= threshold))


def delayed_links(
    grids: Sequence[Grid], step: int, max_delays: Sequence[int], multivariate: bool
) -> dict[tuple[int, int], SeriesLink]:
    """By source and target, all that can be tested. Copies and derived series take no part."""
    parts = defaultdict(list)
    for grid, max_delay in zip(grids, max_delays, strict=True):
        used = ~grid.columns.is_copy & ~(grid.columns.is_derived & multivariate)
        if (used & grid.columns.is_target).any():
            for link in find_links(grid.values[:, used], grid.columns.only(used), step, max_delay, multivariate):
                delay = link.delay + grid.latency.get(link.source, 0)
                parts[link.source, link.target].append(link._replace(delay=delay))
    return {pair: SeriesLink(links) for pair, links in parts.items()}


def as_flows(links: dict[tuple[int, int], SeriesLink], size: int) -> Flows:
    """A pair that was passed over has a p-value of 1, for it still counts among the tests."""
    flows = _no_flows(size)
    sources, targets = ({pair[end] for pair in links} for end in (0, 1))
    flows.p_value[np.ix_(list(sources | targets), list(targets))] = 1.0
    np.fill_diagonal(flows.p_value, np.nan)
    for pair, link in links.items():
        values = link.flow, link.mean("normalized_flow"), link.standard_error, link.p_value, link.main.count
        for table, value in zip(flows, values, strict=True):
            table[pair] = value
    return flows


@lru_cache(maxsize=16)
def _repeats(blocks: int, resamples: int, seed: int) -> Floats:
    """How often each resample holds each block. All links share them, so the order of the series does not matter."""
    return np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), resamples).astype(float)


def _no_flows(size: int) -> Flows:
    return Flows._make([*np.full((4, size, size), np.nan), np.zeros((size, size), np.intp)])


def _by_series(flows: Flows, series: Integers, size: int) -> Flows:
    """Join each direction's two columns. Flows add up, and the least p-value is multiplied by the number of tests."""
    tested = np.isfinite(flows.p_value) & (series[:, None] != series)
    source, target = (series[ends] for ends in np.nonzero(tested))

    def gathered(operation: np.ufunc, values: Floats, start: float) -> Floats:
        table = np.full((size, size), start)
        operation.at(table, (source, target), values[tested])
        return table

    tests = gathered(np.add, np.ones(tested.shape), 0.0)
    blank = np.where(tests > 0, 1.0, np.nan)
    count = np.zeros((size, size), np.intp)
    count[np.ix_(series, series)] = flows.count  # the same for both columns
    columns_of_target = np.bincount(series)[series]
    return Flows(
        flow=gathered(np.add, flows.flow, 0.0) * blank,
        normalized=gathered(np.add, flows.normalized / columns_of_target, 0.0) * blank,
        standard_error=np.sqrt(gathered(np.add, flows.standard_error**2, 0.0)) * blank,
        p_value=np.minimum(gathered(np.minimum, flows.p_value, 1.0) * tests, 1) * blank,
        count=count,
    )
