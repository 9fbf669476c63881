"""A rejected reading spoils the values that were calculated from the same sensor, whatever their own flags say.

Providers often flag only the salinity of a fouled cell, and leave its conductivity and density unchecked. An estimate
that leant on those would give back just the salinity that was rejected.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import xarray as xr

from ocean_gapfill.cf.quality import State
from ocean_gapfill.cf.roles import standard_name
from ocean_gapfill.cf.vocabulary import says
from ocean_gapfill.core.panel import Quantity as Q
from ocean_gapfill.sampling.columns import Column

CONDUCTIVITY = "conductivity"  # it has no physics of its own, and so is no Quantity
# By the quantity that is rejected: those from which it could be worked out again.
_SPOILS: dict[str, tuple[str, ...]] = {
    Q.SALINITY: (CONDUCTIVITY, Q.DENSITY),
    CONDUCTIVITY: (Q.SALINITY, Q.DENSITY),
    Q.DENSITY: (Q.SALINITY, CONDUCTIVITY),
    Q.HUMIDITY: (Q.DEW_POINT,),
    Q.DEW_POINT: (Q.HUMIDITY,),
    **dict.fromkeys((Q.WIND_SPEED, Q.WIND_DIRECTION), (Q.WIND_EASTWARD, Q.WIND_NORTHWARD)),
    **dict.fromkeys((Q.WIND_EASTWARD, Q.WIND_NORTHWARD), (Q.WIND_SPEED, Q.WIND_DIRECTION)),
    **dict.fromkeys((Q.CURRENT_SPEED, Q.CURRENT_DIRECTION), (Q.CURRENT_EASTWARD, Q.CURRENT_NORTHWARD)),
    **dict.fromkeys((Q.CURRENT_EASTWARD, Q.CURRENT_NORTHWARD), (Q.CURRENT_SPEED, Q.CURRENT_DIRECTION)),
}


def without_spoiled(columns: list[Column], ds: xr.Dataset) -> list[Column]:
    """The columns, whose spoiled values stay as they were given, but are no longer learned from."""
    sensors: dict[tuple, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, column in enumerate(columns):
        series = column.series
        if not series.predictor_only:  # those come from elsewhere
            sensors[series.place, series.depth, series.instrument][_measured(column, ds)].append(position)

    spoiled = list(columns)
    for positions in sensors.values():
        # Of twin sensors at one place, nothing says which belongs to which.
        single = {quantity: own[0] for quantity, own in positions.items() if len(own) == 1}
        for quantity in single.keys() & _SPOILS.keys():
            rejected = columns[single[quantity]].rejected
            partners = [single[other] for other in _SPOILS[quantity] if other in single] if rejected.any() else []
            for position in partners:
                partner = spoiled[position]
                states = np.where(rejected & partner.good, np.int8(State.UNTRUSTED), partner.states)
                spoiled[position] = replace(partner, states=states)
    return spoiled


def _measured(column: Column, ds: xr.Dataset) -> str:
    name = column.series.variable
    is_conductivity = any(says(CONDUCTIVITY, each) for each in (name, standard_name(name, ds.variables[name])))
    return CONDUCTIVITY if is_conductivity and column.series.quantity is Q.OTHER else column.series.quantity
