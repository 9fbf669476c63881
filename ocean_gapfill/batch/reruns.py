"""Tell whether an output that exists was made from today's inputs and options."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files import open_record
from ocean_gapfill.record.provenance import PREFIX

ATTRIBUTE = f"{PREFIX}fingerprint"
MOST_HASHED_BYTES = 200_000_000  # a larger grid is known by its size and date, or by a sample of its values
SAMPLED_ALONG_EACH_AXIS = 8


class Fingerprint(NamedTuple):
    """Digests of all that a result depends on."""

    own: str  # the record's files, the references, the model and the options
    neighbours: tuple[str, ...] = ()  # the files of each site that was offered to it

    def __str__(self) -> str:
        return " ".join([self.own, *self.neighbours])

    @classmethod
    def stored_in(cls, output: Path) -> "Fingerprint | None":
        digests = str(stored_attributes(output).get(ATTRIBUTE, "")).split()
        return cls(digests[0], tuple(digests[1:])) if digests else None


def stored_attributes(output: Path) -> dict[Any, Any]:
    """A result's global attributes; none if it cannot be read."""
    try:
        if output.suffix != ".nc":
            return open_record(output).attrs
        with netCDF4.Dataset(output) as file:
            return vars(file)
    except (OSError, InputError):
        return {}


def digest(*things: Any) -> str:
    """The same text for the same content, in any process and wherever the files lie."""
    hashed = hashlib.sha256()
    for piece in _pieces(things):
        hashed.update(piece if isinstance(piece, bytes) else f"{piece}\0".encode(errors="backslashreplace"))
    return hashed.hexdigest()[:16]


def _pieces(thing: Any) -> Iterator[bytes | str]:
    match thing:
        case Path():
            yield from _file_pieces(thing)
        case str() | Enum() | None:
            yield str(thing)
        case Real() if not isinstance(thing, np.timedelta64):
            yield str(int(thing)) if float(thing).is_integer() else repr(float(thing))  # type: ignore[call-overload]
        case np.ndarray():
            yield str(thing.shape)
            yield str(thing.tolist()) if thing.dtype.kind == "O" else thing.tobytes()
        case pd.DataFrame():
            yield from _pieces([list(thing.columns), pd.util.hash_pandas_object(thing).to_numpy()])
        case xr.DataArray():
            yield from _pieces(thing.to_dataset(name=thing.name or "value"))
        case xr.Dataset():
            yield from _pieces({name: (_sampled(each), each.attrs) for name, each in thing.variables.items()})
        case Mapping():
            yield from _pieces(sorted(thing.items(), key=lambda item: str(item[0])))
        case list() | tuple():
            yield f"[{len(thing)}"
            for item in thing:
                yield from _pieces(item)
        case _ if is_dataclass(thing):
            yield from _pieces([type(thing).__name__, *(getattr(thing, field.name) for field in fields(thing))])
        case _ if type(thing).__repr__ is object.__repr__:  # a user's own method, whose repr is only an address
            yield from _pieces([type(thing).__name__, getattr(thing, "__dict__", {})])
        case _:
            yield getattr(thing, "__qualname__", None) or repr(thing)


def _file_pieces(path: Path) -> Iterator[bytes | str]:
    """A file that cannot be read has no content. Its fill will say why."""
    try:
        files = sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]
        states = [file.stat() for file in files]
        if sum(state.st_size for state in states) > MOST_HASHED_BYTES:
            yield from (f"{state.st_size} {state.st_mtime_ns}" for state in states)
        else:
            yield from (hashlib.sha256(file.read_bytes()).digest() for file in files if file.is_file())
    except OSError:
        return


def _sampled(variable: xr.Variable) -> np.ndarray:
    if variable.nbytes <= MOST_HASHED_BYTES:
        return variable.compute().values  # of a copy, so that a lazy Dataset stays lazy
    strides = {dim: slice(None, None, -(-size // SAMPLED_ALONG_EACH_AXIS)) for dim, size in variable.sizes.items()}
    return variable.isel(strides).values
