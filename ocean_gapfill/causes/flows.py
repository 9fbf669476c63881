"""The information flow between every pair of series, over the whole record or in a moving window."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import xarray as xr

from ocean_gapfill.causality.discovery import adjusted
from ocean_gapfill.causality.flow import MIN_COUNT, Flows
from ocean_gapfill.causality.grids import Grid, as_flows, delayed_links, one_step_flows
from ocean_gapfill.causes.anomalies import Anomalies, Data
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Integers
from ocean_gapfill.core.progress import track
from ocean_gapfill.record.panels import MappedPanel, counts_steps

Length = int | str | timedelta | np.timedelta64
MOST_WINDOWS = 10_000
LONGEST_DELAY = 500  # time steps; the search takes time in proportion
ATTRIBUTES = {
    "flow": {"long_name": "information flow, in nats per time step of the target"},
    "normalized_flow": {"long_name": "share of the flow in the target's entropy budget", "units": "1"},
    "standard_error": {"long_name": "standard error of the flow, in nats per time step of the target"},
    "p_value": {"long_name": "p-value of no flow", "units": "1"},
    "adjusted_p_value": {"long_name": "least false discovery rate at which the flow is significant", "units": "1"},
    "count": {"long_name": "observed changes of the target that start with the source observed", "units": "1"},
}


def information_flow(
    ds: Data,
    variables: Sequence[str] | None = None,
    multivariate: bool = True,
    step: int = 1,
    remove_cycles: bool = True,
    window: Length | None = None,
    stride: Length | None = None,
    settings: Settings | None = None,
    *,
    max_delay: Length | None = None,
) -> xr.Dataset:
    """Liang's information flow from each series to each other, from observations only.

    By default it is the paper's flow, which looks one step back. To learn what drives what, use `causal_graph`.

    Parameters
    ----------
    ds : Dataset, or dict of them
        The record, or one for each site's name.
    variables : list of str, optional
        The variables or series to take. The rest are ignored.
    multivariate : bool
        Hold the other series fixed, so that a common driver or a go-between makes no flow.
    step : {1, 2}
        The length of the forward difference. 2 suits smooth, finely sampled series.
    remove_cycles : bool
        Subtract the annual, daily and tidal cycles first: series that only share one would seem to drive each other.
    window, stride : int or duration, optional
        Give the flows in a moving window, such as "180D" or a number of time steps. It moves by `stride`, by default
        a quarter of itself.
    settings : Settings, optional
        How to read the record.
    max_delay : int or duration, optional
        Give the flows that `causal_graph` tests instead: with the past held fixed as far back as this.

    Returns
    -------
    Dataset
        `flow`, `normalized_flow`, `standard_error`, `p_value`, `adjusted_p_value` and `count`, on `(source, target)`,
        and with a window also along `time`, the windows' centres. NaN where the record cannot tell.

    Notes
    -----
    The change of target i is regressed on all the series. With coefficients a, mean squared residual q and
    covariance C::

        flow             T(j→i) = a_ij C_ij / C_ii
        normalized_flow  τ(j→i) = T(j→i) / (|a_ii| + Σ_j |T(j→i)| + q_i / (2 C_ii))

    A change counts only if both its ends are observed.

    Examples
    --------
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> flows = information_flow(simulate_buoy()[1], ["air_pressure", "wind_speed"])
    >>> bool(flows.p_value.sel(source="air_pressure", target="wind_speed") < 0.05)
    True
    """
    anomalies = Anomalies.of(ds, settings, variables, remove_cycles)
    size = len(anomalies.labels)
    delays = None if max_delay is None else delays_in_steps(anomalies, max_delay)

    def flows_in(grids: list[Grid]) -> xr.Dataset:
        if delays is None:
            return _as_dataset(one_step_flows(grids, size, step, multivariate), anomalies.labels)
        return _as_dataset(as_flows(delayed_links(grids, step, delays, multivariate), size), anomalies.labels)

    if window is None:
        if stride is not None:
            raise InputError("A stride moves a window, and there is none. Give a window too.")
        return flows_in(anomalies.grids)
    panels = [(record, *each) for record in anomalies.records for each in enumerate(record.mapped_panels)]
    record, index, main = max(panels, key=lambda each: np.ptp(each[2].panel.times))
    starts, length = _windows(main, window, stride)
    openings = (main.panel.times[starts] - main.panel.step / 2).tolist()
    duration = length * main.panel.step
    flows = [
        flows_in([grid.during(opening, duration) for grid in anomalies.grids])
        for opening in track(openings, "Moving the window")
    ]
    return xr.concat(flows, "time").assign_coords(time=record.times(index)[starts + length // 2])


def delays_in_steps(anomalies: Anomalies, max_delay: Length) -> list[int]:
    """For each grid. A duration must suit the first, the best observed; on the others it is cut to the limits."""
    mapped, grids = anomalies.records[0].mapped_panels[0], anomalies.grids
    steps = np.full(len(grids), mapped.steps(max_delay, "The longest delay"))
    if not counts_steps(max_delay):
        steps *= [mapped.panel.step / grid.step for grid in grids]
    if (first := _whole_steps(steps[0], max_delay, "longest delay")) > LONGEST_DELAY:
        raise InputError(
            f"The longest delay is {first:,} time steps, over the limit of {LONGEST_DELAY}. "
            "Give a shorter one, or average the record over longer steps."
        )
    return steps.round().clip(1, LONGEST_DELAY).astype(int).tolist()


def _as_dataset(flows: Flows, labels: list[str]) -> xr.Dataset:
    arrays = (*flows[:4], adjusted(flows.p_value), flows.count)
    variables = {
        name: (("source", "target"), array, attributes)
        for (name, attributes), array in zip(ATTRIBUTES.items(), arrays, strict=True)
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
    return _whole_steps(mapped.steps(length, f"The {name}"), length, name)


def _whole_steps(steps: float, length: Length, name: str) -> int:
    if not 1 - 1e-9 <= steps < np.inf:
        raise InputError(f"The {name} is {length!r}. Give a duration or a number that makes 1 or more time steps.")
    return round(steps)
