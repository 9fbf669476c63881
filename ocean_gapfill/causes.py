"""Which series drive which: information flows, and the graph of those that are significant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Integral, Real

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.causality.discovery import adjusted, cutoff
from ocean_gapfill.causality.flow import MIN_COUNT, Flows, differences
from ocean_gapfill.causality.survey import Roles, Survey
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Integers, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.model import check_seed
from ocean_gapfill.physics.ties import Density, find_ties
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.panels import MappedPanel
from ocean_gapfill.transforms.channels import real_channels
from ocean_gapfill.transforms.cycles import fit_cycles

Length = int | str | timedelta | np.timedelta64
MOST_WINDOWS = 10_000
MOST_RESAMPLES = 10_000
_ATTRIBUTES = {
    "flow": {"long_name": "information flow, in nats per time step of the target"},
    "normalized_flow": {"long_name": "share of the flow in the target's entropy budget", "units": "1"},
    "standard_error": {"long_name": "standard error of the flow, in nats per time step of the target"},
    "p_value": {"long_name": "p-value of no flow", "units": "1"},
    "adjusted_p_value": {"long_name": "least false discovery rate at which the flow is significant", "units": "1"},
    "count": {"long_name": "observed changes of the target that start with the source observed", "units": "1"},
}


def information_flow(
    ds: xr.Dataset | xr.DataArray,
    variables: Sequence[str] | None = None,
    multivariate: bool = True,
    step: int = 1,
    remove_cycles: bool = True,
    window: Length | None = None,
    stride: Length | None = None,
    settings: Settings | None = None,
) -> xr.Dataset:
    """Liang's information flow from each series to each other, on `(source, target)`, from observations only.

    `variables` names the variables or series to take; the rest are ignored. A `multivariate` flow holds the other
    series fixed. `step` is the length of the forward difference, 1 or 2. Cycles are removed first, for two series
    that only share one would seem to drive each other.

    With a `window`, such as "180D" or a number of time steps, the result also runs along `time`: the centres of
    windows that lie `stride` apart, by default a quarter of a window.
    """
    record = read_record(ds, settings)
    anomalies = _Anomalies.of(record, variables, remove_cycles)
    if window is None:
        if stride is not None:
            raise InputError("A stride moves a window, and there is none. Give a window too.")
        return _as_dataset(anomalies.survey(multivariate, step).flows(), anomalies.labels)
    longest = int(np.argmax([panel.step * len(panel.values) for panel in record.panels]))
    grid = record.panels[longest]
    starts, length = _windows(record.mapped_panels[longest], window, stride)
    flows = [
        _as_dataset(anomalies.during(start, length * grid.step).survey(multivariate, step).flows(), anomalies.labels)
        for start in track((grid.times[starts] - grid.step / 2).tolist(), "Moving the window")
    ]
    return xr.concat(flows, "time").assign_coords(time=record.times(longest)[starts + length // 2])


def causal_graph(
    ds: xr.Dataset | xr.DataArray,
    variables: Sequence[str] | None = None,
    false_discovery_rate: float = 0.05,
    multivariate: bool = True,
    step: int = 1,
    remove_cycles: bool = True,
    resamples: int = 100,
    seed: int = 0,
    settings: Settings | None = None,
) -> nx.DiGraph:
    """The significant flows as a graph of the series, which may have cycles.

    Of its links, at most `false_discovery_rate` are expected to be false. Each has the values of `information_flow`,
    its `strength` (the size of the normalized flow), and its `stability`: the share of block-bootstrap `resamples`
    that find it again.
    """
    if not (isinstance(false_discovery_rate, Real) and 0 < false_discovery_rate < 1):
        raise InputError(f"The false discovery rate is {false_discovery_rate!r}. Give a share, such as 0.05.")
    if not (isinstance(resamples, Integral) and 0 <= resamples <= MOST_RESAMPLES):
        raise InputError(f"The number of resamples is {resamples!r}. Give a whole number up to {MOST_RESAMPLES:,}.")
    check_seed(seed)
    anomalies = _Anomalies.of(read_record(ds, settings), variables, remove_cycles)
    labels, survey = anomalies.labels, anomalies.survey(multivariate, step)
    flows = survey.flows()
    values = {name: array.values for name, array in _as_dataset(flows, labels).items()}
    values["strength"] = abs(flows.normalized)
    links = values["adjusted_p_value"] <= false_discovery_rate
    if resamples and links.any():
        threshold = cutoff(flows.p_value, false_discovery_rate)
        values["stability"] = survey.stability(flows, links, threshold, resamples, seed)
    graph = nx.DiGraph(false_discovery_rate=float(false_discovery_rate))
    graph.add_nodes_from(labels)
    for source, target in np.argwhere(links):
        graph.add_edge(labels[source], labels[target])
        graph[labels[source]][labels[target]].update(
            {name: cell[source, target].item() for name, cell in values.items()}
        )
    return graph


def link_table(graph: nx.DiGraph) -> pd.DataFrame:
    """A graph's links, strongest first: source, target, and each of their attributes."""
    links = sorted(graph.edges(data=True), key=lambda link: -link[2]["strength"])
    rows = [{"source": source, "target": target, **attributes} for source, target, attributes in links]
    return pd.DataFrame(rows, columns=None if rows else ["source", "target", *_ATTRIBUTES, "strength", "stability"])


@dataclass(frozen=True)
class _Anomalies:
    """The chosen series as real numbers, with a panel for each sampling rate."""

    labels: list[str]
    panels: list[Panel]
    roles: list[Roles]

    @classmethod
    def of(cls, record: Record, variables: Sequence[str] | None, remove_cycles: bool) -> "_Anomalies":
        labels, panels, roles = _chosen(record, variables), [], []
        homes = _homes(record)
        for index, panel in enumerate(record.panels):
            columns = [column for column, label in enumerate(panel.labels) if label in labels]
            chosen = tuple(panel.series[column] for column in columns)
            if own := {series.label for series in chosen if homes[series.label] == index}:
                panel = real_channels(replace(panel, values=panel.values[:, columns], series=chosen))
                cycles = fit_cycles(panel).evaluate(panel) if remove_cycles else 0.0
                panels.append(panel.with_values(panel.values - cycles))
                roles.append(_roles(panel, labels, own))
        return cls(labels, panels, roles)

    def during(self, start: float, duration: float) -> "_Anomalies":
        def cut(panel: Panel) -> Panel:
            first, stop = np.ceil((np.array([start, start + duration]) - panel.start) / panel.step).clip(0).astype(int)
            return panel.with_values(panel.values[first:stop])

        return replace(self, panels=[cut(panel) for panel in self.panels])

    def survey(self, multivariate: bool, step: int) -> Survey:
        data = [differences(panel.values, step, multivariate) for panel in self.panels]
        return Survey(data, self.roles, len(self.labels), multivariate)


def _homes(record: Record) -> dict[str, int]:
    """The panel in which each series is a target: that of its own rate, or the one with most of it if that changed."""
    claims = [
        (not series.predictor_only, np.isfinite(values).sum(), index, series.label)
        for index, panel in enumerate(record.panels)
        for series, values in zip(panel.series, panel.values.T, strict=True)
    ]
    return {label: index for *_, index, label in sorted(claims)}


def _roles(channels: Panel, labels: list[str], own: set[str]) -> Roles:
    names = [label if label in labels else label.rpartition(":")[0] for label in channels.labels]
    densities = [tie.columns[-1] for tie in find_ties(channels) if isinstance(tie, Density)]
    series = np.array([labels.index(name) for name in names])
    return Roles(series, np.isin(names, list(own)), np.isin(np.arange(len(names)), densities))


def _chosen(record: Record, variables: Sequence[str] | None) -> list[str]:
    known = {series.label: series.variable for panel in record.panels for series in panel.series}
    if variables is None:
        return list(known)
    wanted = [variables] if isinstance(variables, str) else list(variables)
    unknown = [name for name in wanted if name not in known and name not in known.values()]
    if unknown or not wanted:
        cause = f"There is no variable {unknown[0]!r}" if unknown else "No variable is named"
        raise InputError(f"{cause}. Choose from: {', '.join(dict.fromkeys(known.values()))}.")
    return [label for label, variable in known.items() if label in wanted or variable in wanted]


def _as_dataset(flows: Flows, labels: list[str]) -> xr.Dataset:
    arrays = (*flows[:4], adjusted(flows.p_value, any_dependence=True), flows.count)
    variables = {
        name: (("source", "target"), array, attributes)
        for (name, attributes), array in zip(_ATTRIBUTES.items(), arrays, strict=True)
    }
    return xr.Dataset(variables, {"source": labels, "target": labels})


def _windows(mapped: MappedPanel, window: Length, stride: Length | None) -> tuple[Integers, int]:
    """The first row of each window, and its number of rows."""
    length, rows = _steps(mapped, window, "window"), len(mapped.panel.values)
    if not 2 * MIN_COUNT <= length <= rows:
        raise InputError(
            f"The window has {length} time steps. Give one of {2 * MIN_COUNT} steps to the record's {rows}."
        )
    starts = np.arange(0, rows - length + 1, length // 4 if stride is None else _steps(mapped, stride, "stride"))
    if len(starts) > MOST_WINDOWS:
        raise InputError(
            f"That makes {len(starts):,} windows, over the limit of {MOST_WINDOWS:,}. Give a longer stride."
        )
    return starts, length


def _steps(mapped: MappedPanel, length: Length, name: str) -> int:
    """A bare number counts time steps."""
    if isinstance(length, Real) and not isinstance(length, np.timedelta64):
        steps = float(length)
    else:
        clock = mapped.timeline.clock
        steps = clock.duration(length, f"The {name}") / clock.day / mapped.panel.step
    if not 1 - 1e-9 <= steps < np.inf:
        raise InputError(f"The {name} is {length!r}. Give a duration or a number that makes 1 or more time steps.")
    return round(steps)
