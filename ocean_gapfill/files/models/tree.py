"""The tagged tree: a model as plain data, in the names of schema.toml.

Its leaves are None, booleans, numbers, strings and arrays. Its branches are tuples, dicts and `Tagged` nodes.
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Tagged:
    """One stored object."""

    tag: str
    fields: dict[str, Any]
