"""One series on a finer time axis, which may be uneven."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.methods.bridge import Bridge
from ocean_gapfill.methods.phaspasto import BRIDGE, PhaSpaSto
from ocean_gapfill.phase_space.trajectory import count_states
from ocean_gapfill.transforms.channels import angle_of, angle_variance

OUTAGE_CLASS = 4  # a gap of about 2^4 spacings or more is an outage of the record, and no room for new points
UNINFORMED = 0.9  # of the series' variance: an estimate with more error than this adds little to the series' mean
EVEN_TOLERANCE = 1e-3  # fine steps by which stamps stored as floats may miss an even grid


class Upsampled(NamedTuple):
    mean: Floats
    variance: Floats
    uninformed: Mask  # in an outage, and hardly better known than the series' mean


def upsample_series(times: Floats, values: Floats, parts: int, method: PhaSpaSto | Bridge, seed: int) -> Upsampled:
    """Estimate the missing `values`, of which every row but each `parts`-th is new."""
    missing = np.isnan(values)
    observed = values[~missing]
    if np.ptp(observed) == 0:
        return Upsampled(np.full(len(values), observed[0]), np.zeros(len(values)), np.zeros_like(missing))

    steps = _in_fine_steps(times, parts)
    bridge = (BRIDGE if isinstance(method, PhaSpaSto) else method).fit_series(steps, values)
    mean, variance = bridge.estimate(steps, values)
    if isinstance(method, PhaSpaSto):
        coarse = values[::parts]
        delay, dimension = method.embedding(coarse)
        count_states(len(coarse), delay, dimension, spare=1)  # refuses a short series in the user's own numbers
        path = method.interpolate(steps, values, bridge, (delay * parts, dimension), seed)
        variance = variance + (path - mean) ** 2
        mean = path

    in_outage = bridge.gap_classes(steps, missing) >= OUTAGE_CLASS
    return Upsampled(mean, variance, in_outage & (variance > UNINFORMED * bridge.variance))


def upsample_direction(times: Floats, degrees: Floats, parts: int, method: PhaSpaSto | Bridge, seed: int) -> Upsampled:
    """The same for a direction, by way of its sine and cosine."""
    angle = np.radians(degrees)
    sine = upsample_series(times, np.sin(angle), parts, method, seed)
    cosine = upsample_series(times, np.cos(angle), parts, method, seed)
    variance = angle_variance(np.array([sine.mean, cosine.mean]), np.array([sine.variance, cosine.variance]))
    return Upsampled(angle_of(sine.mean, cosine.mean), variance, sine.uninformed & cosine.uninformed)


def _in_fine_steps(times: Floats, parts: int) -> Floats:
    """Times free of their unit and of rounding, so that even ones are whole numbers."""
    rows = np.arange(len(times), dtype=float)
    coarse = times[::parts] - times[0]
    coarse_steps = parts * coarse / np.median(np.diff(coarse))
    steps = np.interp(rows, rows[::parts], coarse_steps)
    is_even = np.allclose(steps, rows, rtol=0, atol=EVEN_TOLERANCE)
    return rows if is_even else steps
