"""Model format 1, which version 0.1.0 wrote, read as a tagged tree of today's schema.

Format 1 names the Python classes of that version. This is the only module that knows those names, and it knows none of
today's classes. The numbers here are what version 0.1.0 had in its code. They are history: never retune them.
"""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ocean_gapfill.files.models.tree import Tagged

# The tag of each class of version 0.1.0.
_TAGS = {
    "Anomalies": "anomalies",
    "Blend": "blend",
    "Calibration": "calibration",
    "Channels": "channels",
    "Committee": "members",
    "Constraints": "constraints",
    "Cycles": "cycles",
    "Daylight": "daylight",
    "Density": "density_tie",
    "Dynamic": "dynamic_options",
    "Ensemble": "ensemble",
    "FittedBridge": "bridge",
    "FittedClimatology": "climatology",
    "FittedCurve": "curve",
    "FittedDynamic": "dynamic",
    "FittedIFBN": "ifbn",
    "FittedKriging": "kriging",
    "FittedNeighbours": "neighbours",
    "FittedPhaSpaSto": "phaspasto",
    "LaggedNetwork": "lagged_network",
    "Matern": "matern",
    "Model": "model",
    "Networks": "dynamic_networks",
    "Order": "order_tie",
    "Part": "dynamic_part",
    "PhaSpaSto": "phaspasto_options",
    "Quantity": "quantity",
    "Roughness": "roughness",
    "Series": "series",
    "SeriesBridge": "series_bridge",
    "States": "states",
    "Vector": "vector_tie",
    "Weather": "variability",
    "Windows": "lag_windows",
}

_PHASPASTO_TUNING = {
    "full_population": 1000,
    "short_observations": 250,
    "short_missing": 5000,
    "least_population": 100,
    "spare_share": 0.2,
    "tolerance": 1e-7,
    "hurst_levels": 16,
    "hurst_leeway": 0.1,
    "context_rows": 8,
}

# By tag: the fields that format 1 lacks, each with the value that gives the behaviour of version 0.1.0.
_ADDED: dict[str, dict[str, Any]] = {
    "constraints": {"totals": (), "profiles": (), "stabilities": (), "weighs_errors": False},
    "vector_tie": {"misfit": 0.0},
    "density_tie": {"pressure": None, "compression": 0.0, "persistence": 0.0, "spreads": (0.3, 10.0)},
    "ifbn": {"unit_directions": False},
    "matern": {"neighbours": 12},
    "neighbours": {"most_correlation": 0.9999},
    "phaspasto": {"tuning": Tagged("phaspasto_tuning", _PHASPASTO_TUNING)},
    "roughness": {"class_scale": 0.7},
    "model": {"norms": (), "references": ()},
    "series": {"exogenous": False, "depth": None, "instrument": "", "running_total": False, "station": ""},
}


def _series_bridge(old: dict[str, Any]) -> Tagged:
    nearest = old.pop("neighbours")
    neighbourhood = {"nearest": nearest, "farther": 16, "thinning": 1.5, "reach": 2.0, "nearest_in_draws": 3}
    return Tagged("series_bridge", old | {"neighbourhood": Tagged("neighbourhood", neighbourhood)})


# By tag: for a change that takes more than a new field, a function from the old fields to today's node. The nodes
# among those fields are converted already.
_RESHAPED: dict[str, Callable[[dict[str, Any]], Any]] = {
    "series_bridge": _series_bridge,
}


def read_tree(variables: Mapping[str, np.ndarray]) -> Any:
    def decode(node: Any) -> Any:
        match node:
            case {"scalar": value}:
                return value
            case {"store": store, "start": start, "dtype": dtype, "shape": shape, "order": order}:
                packed = variables[store]
                values = np.frombuffer(packed, dtype, math.prod(shape), start * packed.itemsize)
                return values.copy().reshape(shape, order=order)
            case {"collection": _, "items": items}:
                return tuple(map(decode, items))
            case {"class": class_name, "member": member}:
                return _converted(class_name, {"name": member.lower()})
            case {"class": class_name, "fields": fields}:
                return _converted(class_name, {name: decode(value) for name, value in fields.items()})
        return node

    return decode(json.loads(variables["structure"].tobytes()))


def _converted(class_name: str, fields: dict[str, Any]) -> Any:
    if class_name not in _TAGS:
        raise ValueError(f"{class_name!r} is no part of a model")
    tag = _TAGS[class_name]
    fields = _ADDED.get(tag, {}) | fields
    return _RESHAPED[tag](fields) if tag in _RESHAPED else Tagged(tag, fields)
