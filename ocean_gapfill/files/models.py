"""A fitted model as one NetCDF file: its structure as JSON, and its arrays packed by type.

Reading runs no code from the file. It builds only this package's own dataclasses, named tuples and enums.
"""

import json
import math
import os
from collections import defaultdict
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from ocean_gapfill import __version__
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.atomic import whole_file

FORMAT_VERSION = 1
_PACKAGE = "ocean_gapfill."
_MOVED = {
    "ocean_gapfill.methods.anomalies": "ocean_gapfill.transforms.anomalies",
    "ocean_gapfill.methods.cycles": "ocean_gapfill.transforms.cycles",
    "ocean_gapfill.methods.daylight": "ocean_gapfill.transforms.daylight",
    "ocean_gapfill.physics.channels": "ocean_gapfill.transforms.channels",
    "ocean_gapfill.validation.blend": "ocean_gapfill.ensemble.blend",
    "ocean_gapfill.validation.calibration": "ocean_gapfill.ensemble.calibration",
    "ocean_gapfill.validation.committee": "ocean_gapfill.ensemble.committee",
    "ocean_gapfill.validation.context": "ocean_gapfill.ensemble.context",
    "ocean_gapfill.validation.ensemble": "ocean_gapfill.ensemble.ensemble",
}
_COLLECTIONS = {"tuple": tuple, "list": list, "frozenset": frozenset}


def write_model(tree: Any, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Save a tree of the package's own classes, collections, arrays and scalars."""
    packer = _Packer()
    structure = np.frombuffer(json.dumps(packer.describe(tree)).encode(), np.uint8)
    stores = {"structure": structure} | {name: np.concatenate(parts) for name, parts in packer.stores.items()}
    with whole_file(path, overwrite) as partial, netCDF4.Dataset(partial, "w") as file:
        file.setncatts({"source": f"ocean_gapfill {__version__}", "model_format_version": FORMAT_VERSION})
        for name, values in stores.items():
            size = file.createDimension(f"{name}_size", len(values))
            file.createVariable(name, values.dtype, size, zlib=True, fletcher32=True, fill_value=False)[:] = values


def read_model(path: str | os.PathLike[str]) -> Any:
    """The tree that `write_model` saved."""
    try:
        with netCDF4.Dataset(Path(path).absolute()) as file:  # absolute, so that it is never taken for a URL
            file.set_auto_mask(False)
            version = getattr(file, "model_format_version", None)
            stores = {} if version is None else {name: variable[:] for name, variable in file.variables.items()}
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be read as a model: {cause}. Make one with `ocean-gapfill fit`.") from error
    if version is None:
        raise InputError(f"{path} is not a saved model. Make one with `ocean-gapfill fit`.")
    if not np.array_equal(version, FORMAT_VERSION):
        raise InputError(
            f"{path} has model format {version}, and this version reads format {FORMAT_VERSION}. Fit the model again."
        )
    try:
        return _build(json.loads(stores["structure"].tobytes()), stores)
    except (AttributeError, ImportError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or from another version ({error}). Fit the model again.") from error


class _Packer:
    """Collects arrays end to end, since a large model has thousands, and each NetCDF variable is slow to make."""

    def __init__(self) -> None:
        self.stores: dict[str, list[np.ndarray]] = defaultdict(list)
        self.sizes: dict[str, int] = defaultdict(int)

    def describe(self, node: Any) -> Any:
        kind = type(node)
        if node is None or kind in (bool, int, float, str):
            return node
        if isinstance(node, np.generic):
            return {"scalar": node.item(), "dtype": node.dtype.str}
        if isinstance(node, np.ndarray):
            return self._store(node)
        if kind in _COLLECTIONS.values():
            return {"collection": kind.__name__, "items": [self.describe(item) for item in node]}
        if kind is dict:
            return {"pairs": [[self.describe(key), self.describe(value)] for key, value in node.items()]}
        if not _is_ours(kind):
            raise TypeError(f"a model cannot hold a {kind.__module__}.{kind.__name__}")
        identity = {"module": kind.__module__, "class": kind.__name__}
        if isinstance(node, Enum):
            return identity | {"member": node.name}
        names = [field.name for field in fields(node) if field.init] if is_dataclass(node) else node._fields
        return identity | {"fields": {name: self.describe(getattr(node, name)) for name in names}}

    def _store(self, array: np.ndarray) -> dict[str, Any]:
        if array.dtype.kind not in "biufc":
            raise TypeError(f"a model cannot hold an array of {array.dtype}")
        # The layout in memory is kept, because BLAS rounds differently for the other one.
        order: Any = "F" if np.isfortran(array) else "C"
        flat = array.ravel(order).view(np.uint8 if array.dtype.kind == "b" else array.real.dtype)
        store, start = flat.dtype.name, self.sizes[flat.dtype.name]
        self.stores[store].append(flat)
        self.sizes[store] += len(flat)
        return {"store": store, "start": start, "dtype": array.dtype.name, "shape": array.shape, "order": order}


def _build(node: Any, stores: dict[str, np.ndarray]) -> Any:
    match node:
        case {"scalar": value, "dtype": dtype}:
            return np.dtype(dtype).type(value)
        case {"store": store, "start": start, "dtype": dtype, "shape": shape, "order": order}:
            flat = stores[store]
            return (
                np.frombuffer(flat, dtype, math.prod(shape), start * flat.itemsize).copy().reshape(shape, order=order)
            )
        case {"collection": kind, "items": items}:
            return _COLLECTIONS[kind](_build(item, stores) for item in items)
        case {"pairs": pairs}:
            return {_build(key, stores): _build(value, stores) for key, value in pairs}
        case {"module": module, "class": name, "member": member}:
            return _own_class(module, name).__members__[member]
        case {"module": module, "class": name, "fields": values}:
            return _own_class(module, name)(**{field: _build(value, stores) for field, value in values.items()})
    return node


def _own_class(module: str, name: str) -> Any:
    module = _MOVED.get(module, module)
    # Importing `__main__` would run the command.
    kind = getattr(import_module(module), name) if module.startswith(_PACKAGE) and "__" not in module else None
    if not _is_ours(kind):
        raise TypeError(f"{module}.{name} is no part of a model")
    return kind


def _is_ours(kind: Any) -> bool:
    if not isinstance(kind, type) or not kind.__module__.startswith(_PACKAGE):
        return False
    return is_dataclass(kind) or issubclass(kind, Enum) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
