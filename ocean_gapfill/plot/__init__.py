"""Pictures of records, fills, causes and validation. Each draws on `ax`, or on a new figure, and returns the Axes."""

from ocean_gapfill.plot.causes import flow, moving_flow
from ocean_gapfill.plot.maps import gaps, section
from ocean_gapfill.plot.network import graph, sites
from ocean_gapfill.plot.phase_space import attractor, delay_curve, loss_surface
from ocean_gapfill.plot.scores import coverage, skill
from ocean_gapfill.plot.series import filled

__all__ = [
    "attractor",
    "coverage",
    "delay_curve",
    "filled",
    "flow",
    "gaps",
    "graph",
    "loss_surface",
    "moving_flow",
    "section",
    "sites",
    "skill",
]
