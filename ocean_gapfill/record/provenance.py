"""The attributes by which a result says how it was made."""

import json
from collections.abc import Hashable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ocean_gapfill import __version__
from ocean_gapfill.cf.settings import Settings

PREFIX = "gapfill_"


def with_provenance(attrs: Mapping[Hashable, Any], choices: Mapping[str, Any], settings: Settings) -> dict:
    """The file's own attributes, with this run's choices in place of any earlier run's, and a line of history."""
    stated = {name: _storable(value) for name, value in choices.items() if value is not None}
    options = ", ".join(f"{name}={value}" for name, value in stated.items() if name != "options")
    line = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} ocean_gapfill {__version__}: filled gaps ({options})"
    stated |= {"version": __version__, "settings": json.dumps(settings.given())}
    kept = {key: value for key, value in attrs.items() if not str(key).startswith(PREFIX)}
    history = "\n".join([*map(str, np.ravel(attrs.get("history", []))), line]).lstrip()
    kept.setdefault("Conventions", "CF-1.11")
    return kept | {"history": history} | {PREFIX + name: value for name, value in stated.items()}


def _storable(value: Any) -> Any:
    if isinstance(value, timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    return str(value).lower() if isinstance(value, bool) else value
