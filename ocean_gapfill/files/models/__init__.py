"""A fitted model as one NetCDF file, which holds numbers and names, and no code.

A model passes through a tagged tree on its way to the file and back::

    objects  <-- schema.py -->  tagged tree  <-- format2.py -->  file
                                             <-- format1.py ---  file of version 0.1.0
"""

import os
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from ocean_gapfill import __version__
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.atomic import whole_file
from ocean_gapfill.files.models import format1, format2
from ocean_gapfill.files.models.schema import as_objects, as_tree

FORMAT_VERSION = 2
_READERS = {1: format1.read_tree, 2: format2.read_tree}
_MAKE_ONE = "Make one with `ocean-gapfill fit`."


def write_model(model: Any, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Save an object of a class in the schema, with all that it holds."""
    tree = as_tree(model)
    with whole_file(path, overwrite) as partial:
        try:
            with netCDF4.Dataset(partial.absolute(), "w") as file:
                file.title = "A fitted model that fills gaps"
                file.source = f"ocean_gapfill {__version__}"
                file.model_format_version = np.int32(FORMAT_VERSION)
                format2.write_tree(tree, file)
        except RuntimeError as error:  # how the NetCDF library reports a full disk
            raise OSError(str(error)) from error


def read_model(path: str | os.PathLike[str]) -> Any:
    """The object that this release, or an earlier one, saved."""
    version, variables = _read_variables(path)
    if version is None:
        raise InputError(f"{path} is not a saved model. {_MAKE_ONE}")
    if np.ndim(version) or version not in _READERS:
        raise InputError(
            f"{path} has model format {version}, and this version reads formats up to {FORMAT_VERSION}. "
            "Upgrade ocean-gapfill, or fit the model again."
        )
    try:
        return as_objects(_READERS[version](variables))
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or from a later version ({error}). Fit the model again.") from error


def _read_variables(path: str | os.PathLike[str]) -> tuple[Any, dict[str, np.ndarray]]:
    """The file's model format and its variables. A record, which may be huge, has no format and is left unread."""
    try:
        with netCDF4.Dataset(Path(path).absolute()) as file:  # absolute, so that it is never taken for a URL
            if "model_format_version" not in file.ncattrs():
                return None, {}
            file.set_auto_mask(False)
            return file.model_format_version, {name: variable[:] for name, variable in file.variables.items()}
    except (AttributeError, OSError, RuntimeError) as error:
        from_the_system = (getattr(error, "errno", None) or 0) > 0  # the NetCDF library's own codes are negative
        cause = getattr(error, "strerror", "") if from_the_system else "It is damaged, cut short, or no NetCDF file"
        raise InputError(f"{path} cannot be read as a model: {cause}. {_MAKE_ONE}") from error
