"""Liang's information flow between series with gaps.

The forward difference of target i is regressed on the series. With coefficients a, mean squared residual q, and
covariance C of the series (Liang 2014, 2015, 2021):

    flow        T(j→i) = a_ij C_ij / C_ii
    normalized  τ(j→i) = T(j→i) / (|a_ii| + Σ_j |T(j→i)| + q_i / (2 C_ii))

Only differences between two observations count. Other series that are missing at that instant are integrated out
(see `conditioning`), so that no row need be complete.
"""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.conditioning import expectations, standardised
from ocean_gapfill.causality.discovery import cutoff
from ocean_gapfill.causality.regression import regress
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Mask

MIN_COUNT = 10  # differences that a source must share with its target
CONSTANT = 1e-12  # a standardised series that varies less than this holds only rounding error


class Flows(NamedTuple):
    """Each `[source, target]`, in nats per time step. NaN on the diagonal, and where the data cannot tell."""

    flow: Floats
    normalized: Floats
    standard_error: Floats
    p_value: Floats
    count: Integers  # type: ignore[assignment]  # the target's differences at whose start the source is observed


class Differences(NamedTuple):
    """What the regressions need, each `(time, series)`."""

    change: Floats  # NaN unless both ends are observed
    level: Floats  # observed, or else expected
    doubt: Floats  # the variance of the level
    observed: Mask


def information_flow(values: Floats, step: int = 1, multivariate: bool = True, pairs: Mask | bool = True) -> Flows:
    """The flows between the columns of `(time, series)` values, from differences over `step` rows.

    A multivariate flow holds the other series fixed; a bivariate one ignores them. Only the `[source, target]`
    `pairs` are computed, which makes the cost linear in the series if each target has a few sources.
    """
    return flows_of(differences(values, step, multivariate), multivariate, pairs)


def differences(values: Floats, step: int, multivariate: bool) -> Differences:
    values = standardised(values)
    change = forward_differences(values, step)
    level, doubt = expectations(values) if multivariate else (values, np.zeros_like(values))
    return Differences(change, level[:-step], doubt[:-step], np.isfinite(values[:-step]))


def forward_differences(values: Floats, step: int) -> Floats:
    """The change per row, over the next `step` rows."""
    if not isinstance(step, Integral) or step not in (1, 2):
        raise InputError(
            f"The step of the forward difference is {step!r}: use 1, or 2 for smooth, finely sampled series."
        )
    return (values[step:] - values[:-step]) / step


def flows_of(data: Differences, multivariate: bool, pairs: Mask | bool) -> Flows:
    """The flows of the chosen `[source, target]` pairs, as if a target had no other sources."""
    size = data.change.shape[1]
    usable = np.isfinite(data.change)
    count = (data.observed.T.astype(float) @ usable).astype(np.intp)
    table = np.full((4, size, size), np.nan)
    testable = pairs & (count >= MIN_COUNT) & ~np.eye(size, dtype=bool)
    for target in range(size):
        sources = np.flatnonzero(testable[:, target]).tolist()
        if multivariate and sources:
            table[:, sources, target] = _flows_into(data, np.flatnonzero(usable[:, target]), [target, *sources])
        else:
            for source in sources:
                rows = np.flatnonzero(usable[:, target] & data.observed[:, source])
                table[:, [source], target] = _flows_into(data, rows, [target, source])
    flow, normalized, standard_error, p_value = table
    return Flows(flow, normalized, standard_error, p_value, count)


def _flows_into(data: Differences, rows: Integers, columns: list[int]) -> Floats:
    """Flow, normalized flow, standard error and p-value, from the other columns into the first."""
    level, doubt = (array.take(rows, axis=0).take(columns, axis=1) for array in (data.level, data.doubt))
    level -= level.mean(axis=0)
    covariance = level[:, 0] @ level / (len(rows) - 1)
    change = data.change[rows, columns[0]]
    if covariance[0] < CONSTANT or np.ptp(change) < CONSTANT:  # a stuck sensor, or a counter
        return np.full((4, len(columns) - 1), np.nan)
    fit = regress(change, level, doubt)
    slope = covariance / covariance[0]
    flow = fit.coefficient * slope  # the first is a_ii
    from_noise = fit.noise / (2 * covariance[0])
    budget = abs(flow[fit.held]).sum() + from_noise + np.where(fit.held, 0, abs(flow))  # each flow is in its own
    return np.array([flow, flow / budget, fit.standard_error * abs(slope), fit.p_value])[:, 1:]


def seed_strength(flows: Flows, rate: float = 0.05) -> Floats:
    """|τ| of the significant flows, and zero elsewhere: what seeds a search.

    Li, Zhang and Liu (2021) use signed τ, and call |τ| > 1% significant. But a flow's sign says whether the source
    steadies the target, not which way it runs; and 1% is passed by a quarter of independent red-noise pairs.
    """
    is_significant = flows.p_value <= cutoff(flows.p_value, rate, any_dependence=False)
    return np.where(is_significant, abs(flows.normalized), 0.0)
