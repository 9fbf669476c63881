"""Model format 1, which version 0.1.0 wrote, read as a tagged tree of today's schema.

Format 1 names the Python classes of that version. This is the only module that knows those names, and it knows none of
today's classes. The numbers here are what version 0.1.0 had in its code. They are history: never retune them.
"""

import json
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr

from ocean_gapfill.files.models.tree import Tagged

# The tag of each class of version 0.1.0.
_TAGS = {
    "Anomalies": "anomalies",
    "Blend": "stacking",
    "Calibration": "calibration",
    "Channels": "channels",
    "Committee": "blend",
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
    "Weather": "volatility",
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

_DISTANCES = np.array([1.0, 4.0, 16.0, 64.0])
_ROBUSTNESS = {
    "burst_steps": 5.0,
    "spell_steps": 300.0,
    "spell_prior_steps": 10.0,
    "least_trust": 0.02,
    "most_trust": 2.0,
}
_DYNAMIC_TUNING = {
    "mean_tolerance": 0.02,
    "draw_tolerance": 0.05,
    "reach_factor": 2.0,
    "reach_margin": 2.0,
    "level_steps": 100.0,
    "robustness": Tagged("robustness", _ROBUSTNESS),
}
_CELL_FEATURES = {
    "usual": (1.0, 0.0, 0.0, 0.6, 0.5),
    "lowest": (0.0, -2.0, -3.0, 0.0, 0.0),
    "highest": (math.log(100), 2.0, 3.0, 3.0, math.inf),
    "usual_angle_error": 30.0,
    "usual_vector_length": 0.75,
}

# By tag: the fields that format 1 lacks, each with the value that gives the behaviour of version 0.1.0.
_ADDED: dict[str, dict[str, Any]] = {
    "constraints": {"totals": (), "profiles": (), "stabilities": (), "weighs_errors": False},
    "anomalies": {"twilight": 0.03, "night_scale": 1e-3},
    "channels": {"logarithms": ()},
    "ensemble": {"hidden_values": 0, "longest_hidden": 0, "climatology": 0.9},
    "stacking": {"distances": _DISTANCES, "disagreement": 0.0},
    "volatility": {"widths": (200.0, 20.0, 3.0), "prior_weight": 0.7, "floor": 0.02, "longest_spacing": 6},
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


def _ensemble(old: dict[str, Any]) -> Tagged:
    old["blend"] = old.pop("committee")
    return Tagged("ensemble", old)


def _blend(old: dict[str, Any]) -> Tagged:
    """Each series' level was measured as if its distribution were normal."""
    old["stacking"], old["volatility"] = old.pop("blend"), old.pop("weather")
    levels, spreads = old["volatility"].fields.pop("level"), old["volatility"].fields.pop("spread")
    old["volatility"].fields["by_level"] = np.zeros(len(levels))
    scores = np.array([-3.0, 3.0])
    marginals = tuple(
        Tagged("marginal", {"scores": scores, "values": level + spread * scores})
        for level, spread in zip(levels, spreads, strict=True)
    )
    return Tagged("blend", old | {"marginals": marginals, "features": Tagged("cell_features", _CELL_FEATURES)})


def _calibration(old: dict[str, Any]) -> Tagged:
    """No feature faded deep in an outage, and neither that depth nor the changes at a level were features."""
    coefficients = np.r_[old.pop("coefficients"), 0.0, 0.0]
    unfading = {"lasting": np.ones(len(coefficients) - 1), "deep": (16.0, 256.0)}
    size = Tagged("error_size", {"coefficients": coefficients, "limits": (-8.0, 4.0), **unfading})
    shape = Tagged("error_shape", old | {"distances": _DISTANCES, "shares": ndtr(np.linspace(-4, 4, 41))})
    return Tagged("calibration", {"size": size, "shape": shape})


def _constraints(fields: dict[str, Any]) -> Tagged:
    """Rain no longer has rules of its own."""
    return Tagged("constraints", {name: value for name, value in fields.items() if name != "rains"})


def _cycles(old: dict[str, Any]) -> Tagged:
    count = len(old["frequency"])
    return Tagged("cycles", old | {"nodal": np.zeros((count, 2)), "names": ("",) * count})


def _dynamic(old: dict[str, Any]) -> Tagged:
    """Its mean never adapted to a new level, and it discounted the bursts of every series."""
    count = len(old["labels"])
    old |= {"farthest_levels": np.full(count, np.inf), "bursty": np.zeros(count, bool)}
    return Tagged("dynamic", old | {"tuning": Tagged("dynamic_tuning", _DYNAMIC_TUNING)})


def _dynamic_part(old: dict[str, Any]) -> Tagged:
    return Tagged("dynamic_part", old | {"filled": len(old["series"])})


# By tag: for a change that takes more than a new field, a function from the old fields to today's node. The nodes
# among those fields are converted already.
_RESHAPED: dict[str, Callable[[dict[str, Any]], Any]] = {
    "blend": _blend,
    "calibration": _calibration,
    "constraints": _constraints,
    "cycles": _cycles,
    "dynamic": _dynamic,
    "dynamic_part": _dynamic_part,
    "ensemble": _ensemble,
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
