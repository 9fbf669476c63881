"""Files that hold the same series, end to end."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.conventions import spelled
from ocean_gapfill.cf.decoding import VALID
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.places import place_values
from ocean_gapfill.cf.providers import CREDIT_ATTRIBUTES, MODERN_NAMES
from ocean_gapfill.cf.repeats import in_order
from ocean_gapfill.cf.roles import text
from ocean_gapfill.cf.rows import is_blank, parallel_dims, rebuilt, renamed, take
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import NOTES, Dropped
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.agreement import check_alike, with_flags_apart, with_legends_stated
from ocean_gapfill.files.sites import Source

SAME_INSTANT = np.timedelta64(1, "ms")


def prepared(records: dict[Path, xr.Dataset], settings: Settings) -> list[Source]:
    """Each file in a form that keeps its meaning among the others."""
    everywhere, sources = {name for ds in records.values() for name in ds.data_vars}, []
    for path, ds in records.items():
        ds = in_order(orthogonal(ds), settings)
        ds = renamed(ds, {old: new for old, new in MODERN_NAMES.items() if old in ds and new in everywhere - set(ds)})
        for dim, time in time_axes(ds).items():
            for along in parallel_dims(ds, dim):
                moved = {name: each for name, each in ds.variables.items() if each.dims == (along,)}
                ds = rebuilt(ds, {name: xr.Variable(dim, v.values, v.attrs, v.encoding) for name, v in moved.items()})
            ds = ds if dim == time else ds.swap_dims({dim: time})
        sources.append(with_legends_stated(Source.of(path, ds, settings), settings))
    return sources


def join(family: list[Source], settings: Settings) -> Source:
    """Where the files overlap, their rows merge as repeated ones do."""
    if len(family) == 1:
        return family[0]
    check_alike(family)
    parts = _on_common_axes(with_flags_apart(family, settings))
    time_dims = {dim for ds in parts for dim in time_axes(ds)}
    parts = _on_common_places(parts, time_dims)
    variables: dict[Hashable, xr.Variable] = {}
    for name in dict.fromkeys(name for ds in parts for name in ds.variables):
        pieces = [ds.variables[name] for ds in parts if name in ds.variables]
        widest = max(pieces, key=lambda piece: piece.ndim)
        dim = next((dim for dim in widest.dims if dim in time_dims), None)
        variables[name] = (
            _end_to_end(name, widest, [ds for ds in parts if dim in ds.dims], dim) if dim else _first_known(pieces)
        )
    variables |= {dim: _coinciding(variables[dim]) for dim in time_dims}
    coordinates = {name: variables.pop(name) for name in list(variables) if any(name in ds.coords for ds in parts)}
    joined = xr.Dataset(variables, coordinates, combined_attributes([ds.attrs for ds in parts]))
    return Source.of(family[0].path, in_order(joined, settings), settings)


def combined_attributes(attributes: Sequence[dict]) -> dict:
    """The first file's word stands, but every provider keeps its credit, and a period that is now wrong goes."""
    combined: dict[Hashable, Any] = {}
    for key in dict.fromkeys(key for attrs in attributes for key in attrs):
        values = [attrs[key] for attrs in attributes if key in attrs]
        if key == NOTES or re.search(CREDIT_ATTRIBUTES, str(key), re.IGNORECASE):
            combined[key] = "\n".join(dict.fromkeys(line for value in values for line in str(value).splitlines()))
        elif key in ("time_coverage_start", "time_coverage_end"):
            combined[key] = (min if key.endswith("start") else max)(map(str, values))
        elif key != "time_coverage_duration":
            combined[key] = values[0]
    return combined


def _on_common_axes(family: list[Source]) -> list[xr.Dataset]:
    """Each variable's time takes the name that it first had."""
    home: dict[str, str] = {}
    parts = []
    for source in family:
        names = {dim: home[name] for name, dim in source.names.items() if name in home}
        if len(source.axes) == 1 and not names and home:
            names = dict.fromkeys(source.axes, next(iter(home.values())))
        home = {name: names.get(dim, dim) for name, dim in source.names.items()} | home
        parts.append(renamed(source.ds, names))
    return parts


def _coinciding(stamps: xr.Variable) -> xr.Variable:
    """Other epochs and units leave the same instant a little apart. Each takes the stamp that it first had."""
    if stamps.dtype.kind != "M":
        return stamps
    order = np.argsort(stamps.values, kind="stable")
    starts = np.flatnonzero(np.append(True, ~(np.diff(stamps.values[order]) < SAME_INSTANT)))
    firsts = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(order)))
    values = stamps.values.copy()
    values[order] = stamps.values[firsts]
    return stamps.copy(data=values)


def _on_common_places(parts: list[xr.Dataset], time_dims: set[str]) -> list[xr.Dataset]:
    """The depths and stations of the same variable are united. A lone position that moved a little is the first's."""
    for dim in dict.fromkeys(dim for ds in parts for dim in ds.dims if dim not in time_dims):
        labels = {i: place_values(ds, dim) for i, ds in enumerate(parts) if dim in ds.dims}
        first = next(iter(labels.values()))
        if all(len(own) == len(first) == 1 or np.array_equal(own, first) for own in labels.values()):
            continue
        if all(own.dtype.kind in "fiu" for own in labels.values()) and any(
            own.dtype == "f4" for own in labels.values()
        ):
            labels = {i: own.astype("f4") for i, own in labels.items()}
        union = np.unique(np.concatenate(list(labels.values())))
        for i, own in labels.items():
            rows = np.full(len(union), -1)
            rows[np.searchsorted(union, own)] = np.arange(len(own))
            moved = {name: take(each, dim, rows) for name, each in parts[i].variables.items() if dim in each.dims}
            if dim in moved:
                moved[dim] = xr.Variable(dim, union, moved[dim].attrs)
            parts[i] = rebuilt(parts[i], moved)
    return parts


def _first_known(pieces: list[xr.Variable]) -> xr.Variable:
    variable = pieces[0].to_base_variable()
    for piece in pieces[1:]:
        if piece.sizes == variable.sizes and piece.dims == variable.dims and piece.dtype.kind == variable.dtype.kind:
            variable = variable.copy(data=np.where(is_blank(variable.values), piece.values, variable.values))
    return variable


def _as_text(name: Hashable, piece: xr.Variable) -> xr.Variable:
    """A file's share of a column that is text in another file. It may be blank, or hold codes."""
    if piece.dtype.kind in "SUO":
        return piece
    if (piece.values[~is_blank(piece.values)] % 1).any():
        raise InputError(f"{name} holds numbers in one file and text in another. Correct the text, or rename one.")
    positions, cells = spelled(piece.values)
    return piece.copy(data=np.array(cells, object)[positions])


def _end_to_end(name: Hashable, like: xr.Variable, parts: list[xr.Dataset], dim: Hashable) -> xr.Variable:
    pieces = []
    for ds in parts:
        piece = (
            ds.variables[name].to_base_variable()
            if name in ds.variables
            else take(like, dim, np.full(ds.sizes[dim], -1))
        )
        own = [other for other in piece.dims if other not in like.dims]
        lacking = [other for other in like.dims if other not in piece.dims and other != dim]
        if (
            name in ds.data_vars
            and dim in piece.dims
            and any((piece.sizes | like.sizes)[other] > 1 for other in own + lacking)
        ):
            raise InputError(
                f"{name} has the dimensions {like.dims} in one file and {piece.dims} in another. Rename one."
            )
        pieces.append(piece.squeeze(own).set_dims(dict(like.sizes) | {dim: ds.sizes[dim]}))
    given = [ds.variables[name] for ds in parts if name in ds.variables]
    attrs = {key: value for piece in reversed(given) for key, value in piece.attrs.items()}
    for key in (*VALID, "actual_range"):  # each file's own has been applied
        if not all(np.array_equal(piece.attrs.get(key, ()), attrs.get(key, ())) for piece in given):
            del attrs[key]
    attrs |= {why.value: np.int32(sum(piece.attrs.get(why, 0) for piece in given)) for why in Dropped if why in attrs}
    if "ancillary_variables" in attrs:
        links = (link for piece in given for link in text(piece, "ancillary_variables").split())
        attrs["ancillary_variables"] = " ".join(dict.fromkeys(links))
    if len({piece.dtype.kind in "SUO" for piece in pieces}) > 1:
        pieces = [_as_text(name, piece) for piece in pieces]
    values = np.concatenate([piece.values for piece in pieces], like.dims.index(dim))
    return xr.Variable(like.dims, values, attrs, like.encoding)
