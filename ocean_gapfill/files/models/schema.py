"""Between a model's objects and its tagged tree. Only the classes in schema.toml are ever stored or built."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from importlib.resources import files
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.models.tree import Tagged
from ocean_gapfill.methods.own import FittedOwnMethod


@dataclass(frozen=True)
class Entry:
    """One table of schema.toml, which explains the keys."""

    python: str
    meaning: str
    fields: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def python_class(self) -> Any:
        module, _, name = self.python.rpartition(".")
        return resolve_name(f"ocean_gapfill.{module}:{name}")

    def attribute(self, stored_name: str) -> str:
        return self.attributes.get(stored_name, stored_name)


_TABLES = tomllib.loads(files(__package__).joinpath("schema.toml").read_text("utf-8"))
SCHEMA = {tag: Entry(**table) for tag, table in _TABLES.items()}
_TAG_OF_CLASS = {f"ocean_gapfill.{entry.python}": tag for tag, entry in SCHEMA.items()}


def as_tree(value: Any) -> Any:
    """The tagged tree of an object, and of all that it holds."""
    class_name = f"{type(value).__module__}.{type(value).__qualname__}"
    if tag := _TAG_OF_CLASS.get(class_name):
        if isinstance(value, Enum):
            return Tagged(tag, {"name": value.name.lower()})
        entry = SCHEMA[tag]
        return Tagged(tag, {name: as_tree(getattr(value, entry.attribute(name))) for name in entry.fields})
    if isinstance(value, np.generic):
        return as_tree(value.item())
    if value is None or type(value) in (bool, int, float, str, np.ndarray):
        return value
    if type(value) in (tuple, list):
        return tuple(map(as_tree, value))
    if isinstance(value, Mapping):
        return {key: as_tree(item) for key, item in value.items()}
    if isinstance(value, FittedOwnMethod):
        raise InputError(
            f"This model cannot be saved, because it holds your own method {value.name!r}, and a model file holds no "
            "code. Keep it with Python's pickle, or fit it again when it is needed."
        )
    raise TypeError(f"{class_name} is missing from files/models/schema.toml")


def as_objects(tree: Any) -> Any:
    """The objects of a tagged tree. No field is left to a class's default, which a later release might retune."""
    if isinstance(tree, tuple):
        return tuple(map(as_objects, tree))
    if isinstance(tree, dict):
        return {key: as_objects(item) for key, item in tree.items()}
    if not isinstance(tree, Tagged):
        return tree
    if tree.tag not in SCHEMA:
        raise ValueError(f"{tree.tag!r} is no part of a model")
    entry = SCHEMA[tree.tag]
    if differing := tree.fields.keys() ^ entry.fields.keys():
        raise ValueError(f"its {tree.tag} differs from the schema in {', '.join(sorted(differing))}")
    python_class = entry.python_class
    if issubclass(python_class, Enum):
        return python_class[tree.fields["name"].upper()]
    return python_class(**{entry.attribute(name): as_objects(value) for name, value in tree.fields.items()})
