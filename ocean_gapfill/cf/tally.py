"""What reading did to a record, kept in its attributes so that it reaches the closing table and the result.

Every value in a file is either in the record or counted here, with the reason.
"""

import re
from collections.abc import Hashable, Iterable, Mapping
from enum import StrEnum
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes

NOTES = "reading_notes"  # of a Dataset: one sentence on each line
ZONE_BASIS = "time_zone_basis"  # of a time variable
AS_WRITTEN = "as written: the file states no zone"


class Dropped(StrEnum):
    """Why values are not in the record. Each is the attribute of a variable that counts them."""

    UNDATED = "gapfill_values_without_time"
    UNPLACED = "gapfill_values_without_place"
    DISAGREEING = "gapfill_disagreeing_repeats"
    IDENTICAL = "gapfill_identical_repeats"


_REASONS = {
    Dropped.UNDATED: "without a time",
    Dropped.UNPLACED: "without a station or depth",
    Dropped.DISAGREEING: "in repeated rows that disagree",
    Dropped.IDENTICAL: "in rows repeated exactly",
}


def dropped(attrs: Mapping[Hashable, Any]) -> dict[str, int]:
    """How many of a variable's values were dropped, by a phrase that can follow "3 values".

    >>> dropped(counted({}, Dropped.UNDATED, 3))
    {'without a time': 3}
    """
    return {reason: int(attrs[key]) for key, reason in _REASONS.items() if key in attrs}


def counted(attrs: Mapping[Hashable, Any], why: Dropped, count: int) -> dict[Hashable, Any]:
    """A variable's attributes, with that many more values dropped."""
    return {**attrs, why.value: np.int32(attrs.get(why.value, 0) + count)} if count else dict(attrs)


def reading_notes(ds: xr.Dataset) -> list[str]:
    """Sentences about the record as a whole, such as a repair of its times."""
    return str(ds.attrs.get(NOTES, "")).splitlines()


def with_notes(ds: xr.Dataset, sentences: Iterable[str]) -> xr.Dataset:
    notes = dict.fromkeys([*reading_notes(ds), *(" ".join(sentence.split()) for sentence in sentences)])
    return ds.assign_attrs({NOTES: "\n".join(notes)}) if notes else ds


def is_utc(ds: xr.Dataset) -> bool:
    """Whether a record's or a result's times are known to be in UTC."""
    return all(time_zone(ds.variables[name]).startswith("UTC") for name in time_axes(ds).values())


def with_zone_stated(ds: xr.Dataset) -> xr.Dataset:
    """The Dataset with its zone in an attribute, which the setting `time_zone` then leaves alone."""
    ds = ds.copy()
    for name in time_axes(ds).values():
        ds.variables[name].attrs[ZONE_BASIS] = time_zone(ds.variables[name])
    return ds


def time_zone(time: xr.Variable) -> str:
    """The zone of a time variable's stamps, and what that rests on."""
    if ZONE_BASIS in time.attrs:
        return str(time.attrs[ZONE_BASIS])
    if "units" not in time.encoding:
        return AS_WRITTEN
    if offset := re.search(r"\d:\d\d ?([-+](?!00:00)\d\d:\d\d)$", time.encoding["units"]):
        return f"UTC, converted from {offset[1]} in the units"
    return "UTC, by the CF conventions"
