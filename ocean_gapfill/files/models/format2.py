"""Model format 2: a tagged tree as JSON, and its arrays in variables that are named after their tag and field.

A large model has thousands of small arrays, and each NetCDF variable is slow to make. So all the arrays of one field
lie end to end in one variable, and the JSON says where each starts. docs/model-format.md describes the file.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import netCDF4
import numpy as np

from ocean_gapfill.files.models.schema import SCHEMA
from ocean_gapfill.files.models.tree import Tagged

_STRUCTURE_MEANING = (
    "The model as JSON. Each object has a 'tag'. Each array is named by its 'variable', in which it is the run of "
    "values from 'start', counted from 0, that fills its 'shape' in row-major (C) or column-major (F) 'order'."
)


def write_tree(tree: Any, file: netCDF4.Dataset) -> None:
    encoder = _Encoder()
    structure = json.dumps(encoder.encode(tree), allow_nan=False)
    _add_variable(file, "structure", np.frombuffer(structure.encode("ascii"), "S1"), _STRUCTURE_MEANING)
    for variable, arrays in encoder.arrays.items():
        tag, name = variable.split(".")
        _add_variable(file, variable, np.concatenate(arrays), SCHEMA[tag].fields[name])


def read_tree(variables: Mapping[str, np.ndarray]) -> Any:
    def decode(node: Any) -> Any:
        match node:
            case list():
                return tuple(map(decode, node))
            case {"tag": tag, **fields}:
                return Tagged(tag, {str(name): decode(value) for name, value in fields.items()})
            case {"variable": variable, "start": start, "shape": shape, "dtype": dtype, "order": order}:
                return _array_from(variables[variable][start:], shape, np.dtype(dtype), order)
            case {"pairs": pairs}:
                return dict(decode(pairs))
            case {"number": text}:
                return float(text)
            case dict():
                raise ValueError("an object has no tag")
        return node

    return decode(json.loads(variables["structure"].tobytes()))


class _Encoder:
    """Turns a tree into JSON's types, and meanwhile collects each variable's arrays."""

    def __init__(self) -> None:
        self.arrays: dict[str, list[np.ndarray]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def encode(self, node: Any, variable: str = "") -> Any:
        match node:
            case Tagged(tag, fields):
                return {"tag": tag} | {name: self.encode(value, f"{tag}.{name}") for name, value in fields.items()}
            case tuple():
                return [self.encode(item, variable) for item in node]
            case np.ndarray():
                return self._collect(node, variable)
            case dict():
                return {"pairs": self.encode(tuple(node.items()), variable)}
            case float() if not math.isfinite(node):  # JSON has no such numbers
                return {"number": str(node)}
        return node

    def _collect(self, array: np.ndarray, variable: str) -> dict[str, Any]:
        if array.dtype.kind not in "biufc":
            raise TypeError(f"a model cannot hold an array of {array.dtype}")
        # The layout in memory is kept, because BLAS rounds differently for the other one.
        order: Any = "F" if np.isfortran(array) else "C"
        values = array.ravel(order).view(_stored_type(array.dtype))
        start = self._lengths[variable]
        self.arrays[variable].append(values)
        self._lengths[variable] += len(values)
        return {"variable": variable, "start": start, "shape": array.shape, "dtype": array.dtype.name, "order": order}


def _stored_type(dtype: np.dtype) -> np.dtype:
    """NetCDF lacks booleans, which become bytes, and complex numbers, which become pairs of real ones."""
    return np.dtype(np.uint8) if dtype.kind == "b" else np.empty(0, dtype).real.dtype


def _array_from(values: np.ndarray, shape: list[int], dtype: np.dtype, order: Any) -> np.ndarray:
    stored_type = _stored_type(dtype)
    count = math.prod(shape) * dtype.itemsize // stored_type.itemsize
    return values[:count].astype(stored_type).view(dtype).reshape(shape, order=order)


def _add_variable(file: netCDF4.Dataset, name: str, values: np.ndarray, meaning: str) -> None:
    dimension = file.createDimension(f"{name}.size", len(values))
    # With the checksum, a damaged file is refused and never fills with wrong numbers.
    variable = file.createVariable(name, values.dtype, dimension, zlib=True, fletcher32=True, fill_value=False)
    variable.long_name = meaning
    variable[:] = values
