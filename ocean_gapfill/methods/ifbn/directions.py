"""A direction in the network: two nodes, its sine and its cosine."""

from collections.abc import Sequence

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats


def nodes_of(label: str, labels: Sequence[str]) -> list[int]:
    """The node of a series, or a direction's sine and cosine, in that order."""
    nodes = [labels.index(name) for name in (label, f"{label}:sin", f"{label}:cos") if name in labels]
    if not nodes:
        raise InputError(f"The network has no series {label!r}. Choose from: {', '.join(labels)}.")
    return nodes


def on_unit_circle(values: Floats, labels: Sequence[str]) -> Floats:
    """The columns, with each direction's pair scaled to length one.

    A wind's pair arrives lengthened by its speed, which helps a method that averages vectors. In a network it would
    tie the direction to the speed, in arcs and in answers, even where the two have nothing to do with each other.
    """
    values = values.copy()
    for label in labels:
        if label.endswith(":sin") and len(pair := nodes_of(label.removesuffix(":sin"), labels)) == 2:
            length = np.hypot(*values[:, pair].T)[:, None]
            values[:, pair] /= np.where(length > 0, length, np.nan)  # a calm has no direction
    return values
