"""Recognise a file's provider, and write down in attributes what its documentation says of each column."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.providers import IDENTITY_ATTRIBUTES, MISSTATED_UNITS, PROVIDERS, Documented, Provider
from ocean_gapfill.cf.roles import text
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import same_units


class KnownColumn(NamedTuple):
    column: Documented
    provider: str
    is_signed: bool  # the file says whose it is; a table with only its headings may have been edited on the way

    @property
    def documented_codes(self) -> tuple[float, ...]:
        """The codes for missing that hold without evidence from the values."""
        return self.column.missing if self.is_signed else ()


def identity(ds: xr.Dataset) -> list[object]:
    """What the file's attributes say of whose it is."""
    return [value for key, value in ds.attrs.items() if str(key).lower() in IDENTITY_ATTRIBUTES]


def signed_by(clues: Iterable[object]) -> list[Provider]:
    clue = " ".join(map(str, clues)).lower().replace("_", " ")
    return [provider for provider in PROVIDERS if provider.signature and re.search(provider.signature, clue)]


def known_columns(ds: xr.Dataset) -> Mapping[str, KnownColumn]:
    """The variables that a provider's table describes."""
    return _known_columns(tuple(map(str, ds.data_vars)), tuple(map(str, identity(ds))))


@lru_cache(maxsize=16)  # a year of daily files has one set of headings
def _known_columns(names: tuple[str, ...], clues: tuple[str, ...]) -> Mapping[str, KnownColumn]:
    headings = {name: name.strip().replace(" ", "_") for name in names}
    signed = signed_by(clues)
    known: dict[str, KnownColumn] = {}
    for provider in reversed(PROVIDERS):  # so that the first has the last word
        has_headings = provider.headings and all(
            any(re.fullmatch(pattern, heading) for heading in headings.values()) for pattern in provider.headings
        )
        if has_headings or provider in signed:
            for pattern, column in provider.columns.items():
                matching = [name for name, heading in headings.items() if re.fullmatch(pattern, heading)]
                known |= dict.fromkeys(matching, KnownColumn(column, provider.name, provider in signed))
    return known


def with_conventions(ds: xr.Dataset, settings: Settings) -> xr.Dataset:
    """The Dataset with the attributes that its provider's table and the setting `units` give. No value changes."""
    added = {name: _attributes(ds.variables[name], known) for name, known in known_columns(ds).items()}
    for name, units in settings.units.items():
        if name in ds.variables:
            added.setdefault(name, {})["units"] = units
    if not any(added.values()):
        return ds
    ds = ds.copy()
    for name, attrs in added.items():
        ds.variables[name].attrs.update(attrs)
    return ds


def spelled(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A flag's cells as text: each one's position among the distinct ones, and those. A blank is ""."""
    positions, distinct = pd.factorize(values.ravel(), use_na_sentinel=False)
    return positions.reshape(values.shape), list(map(_spell, distinct))


def codes_in(cell: str) -> list[str]:
    """A cell may hold several codes: NERRS writes `<-3> [SSM]`, and USGS `P:e`."""
    return [code.removesuffix(".0") for code in re.findall(r"-?\w+(?:\.\d+)?|~", cell)]


def _spell(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None else (cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)).strip()


def _attributes(variable: xr.Variable, known: KnownColumn) -> dict[Hashable, Any]:
    column, given = known.column, text(variable, "units")
    if column.flag_meanings:
        return _flag_attributes(variable, known)
    attrs: dict[Hashable, Any] = {}
    units_fit = not given or same_units(given, column.units) or MISSTATED_UNITS.get(column.units) == given
    if variable.dtype.kind in "fiu" and units_fit and (known.is_signed or column.is_certain):
        if column.standard_name and "standard_name" not in variable.attrs:
            attrs["standard_name"] = column.standard_name
        if column.units not in ("", given):
            attrs["units"] = column.units
    return attrs


def _flag_attributes(variable: xr.Variable, known: KnownColumn) -> dict[Hashable, Any]:
    """A column that only shares a flag's name is told from it by its values."""
    meanings = known.column.flag_meanings
    if "flag_meanings" in variable.attrs or text(variable, "units") not in ("", "1"):
        return {}
    held = {codes[0] for cell in spelled(variable.values)[1] if (codes := codes_in(cell))}
    are_numbers = all(isinstance(code, int) for code in meanings)
    if variable.dtype.kind in "fiu":
        fits = held <= set(map(str, meanings)) and (are_numbers or not held)
    else:
        fits = not held.isdisjoint(map(str, meanings))
    if not fits:
        return {}
    values = np.array(list(meanings), np.int8) if are_numbers else " ".join(meanings)
    return {"flag_values": values, "flag_meanings": " ".join(meanings.values()), "conventions": known.provider}
