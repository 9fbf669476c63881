"""Which series from outside a record informed its fill, and what each gained."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.record.provenance import PREFIX

REFERENCES = f"{PREFIX}references"
_COLUMNS = ("reference", "kind", "variable", "point", "distance_km", "lag", "helps", "gain", "label")


@dataclass(frozen=True)
class ReferenceUse:
    """One series that was chosen. Without a `variable`, a reference that was offered and did not help."""

    reference: str  # the name of its file, or of its station
    kind: str  # "grid", "station", or an array's "neighbour"
    variable: str = ""  # its label within the reference
    label: str = ""  # its label in the record's panels
    units: str = ""
    station: str = ""  # as the file names it, if it does
    latitude: float | None = None
    longitude: float | None = None
    distance_km: float | None = None
    lag: float = 0.0  # by which it is delayed: days, or the record's own numbers where it has no dates
    gains: Mapping[str, float] = field(default_factory=dict)  # by the label of the series that it helps


def as_attributes(uses: Sequence[ReferenceUse]) -> dict[str, str]:
    """What a result keeps in its attributes."""
    return {REFERENCES: json.dumps([asdict(use) for use in uses])} if uses else {}


def uses_in(filled: xr.Dataset) -> list[ReferenceUse]:
    """The reverse."""
    return [ReferenceUse(**use) for use in json.loads(filled.attrs.get(REFERENCES, "[]"))]


def references_used(filled: xr.Dataset) -> pd.DataFrame:
    """Which references and neighbours informed a fill, and what each gained.

    Parameters
    ----------
    filled
        A result of `fill_gaps`, `Model.fill` or `fill_array`, in memory or opened from its file.

    Returns
    -------
    A row for each outside series and each series that it `helps`. `gain` is the share by which it lowered that
    series' RMSE on hidden stretches, in a regression that had the usual cycle and the series chosen before it.
    `lag` is the delay, in days, with which the record follows it. A reference that did not help has one row, with no
    variable. The table is empty if none was given.

    Examples
    --------
    >>> references_used(xr.Dataset()).empty
    True
    """
    rows = []
    for use in uses_in(filled):
        point = point_name(use.latitude, use.longitude)
        source = (use.reference, use.kind, use.variable, point, use.distance_km, use.lag)
        for helped, gain in use.gains.items() or [("", np.nan)]:
            rows.append((*source, helped, gain, use.label))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"distance_km": float, "gain": float})


def point_name(latitude: float | None, longitude: float | None) -> str:
    """A position as it is shown.

    >>> point_name(56.61, -61.72)
    '56.61N 61.72W'
    """
    if latitude is None or longitude is None:
        return ""
    north = f"{abs(round(latitude, 3)):g}{'S' if latitude < 0 else 'N'}"
    east = f"{abs(round(longitude, 3)):g}{'W' if longitude < 0 else 'E'}"
    return f"{north} {east}"
