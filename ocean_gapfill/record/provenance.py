"""The attributes by which a result says how it was made: writing them, and reading them back."""

import json
import shlex
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ocean_gapfill import __version__
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.methods import METHODS, resolve
from ocean_gapfill.methods.protocol import Method

PREFIX = "gapfill_"


@dataclass(frozen=True)
class Provenance:
    """The choices that made a result, as its attributes state them."""

    version: str
    method: str  # the names asked for, such as "auto" or "ifbn,bridge"
    methods: tuple[Method, ...] | None  # with their options; None where those cannot be rebuilt
    members: tuple[str, ...]  # the methods that the fit kept
    seed: int
    level: float
    samples: int  # the number of draws
    max_gap: str | float | None
    extrapolate: bool
    since: str | None
    variables: tuple[str, ...]  # those asked for; none means all
    settings: Settings

    @classmethod
    def of(cls, attrs: Mapping[Hashable, Any]) -> "Provenance":
        stated = {str(key).removeprefix(PREFIX): value for key, value in attrs.items() if str(key).startswith(PREFIX)}
        return cls(
            version=stated["version"],
            method=stated["method"],
            methods=_methods_from(stated["options"], stated["method"]),
            members=tuple(stated.get("members", stated["method"]).split(",")),
            seed=int(stated["seed"]),
            level=float(stated["level"]),
            samples=int(stated.get("samples", 0)),
            max_gap=stated.get("max_gap"),
            extrapolate=stated.get("extrapolate") == "true",
            since=stated.get("since"),
            variables=tuple(_words(stated.get("variables", ""))),
            settings=settings_of(attrs),
        )


def settings_of(attrs: Mapping[Hashable, Any]) -> Settings:
    """The settings that a result was filled with."""
    return Settings.from_mapping(json.loads(attrs.get(f"{PREFIX}settings", "{}")))


def options_text(methods: Sequence[Method]) -> str:
    """Methods with their options, as JSON. Of an estimator that is the user's own, only the name is known.

    >>> options_text(resolve("linear"))
    '[{"name": "linear", "options": {}}]'
    """
    described = [
        {"name": method.name, "options": vars(method) if type(method) in METHODS.values() else None}
        for method in methods
    ]
    return json.dumps(described, default=lambda value: np.asarray(value).tolist())


def _methods_from(options: str, names: str) -> tuple[Method, ...] | None:
    try:
        if not options.startswith("["):
            # Version 0.1.0 wrote each method's repr, which tells only whether the options were the defaults.
            defaults = resolve(names)
            return defaults if ", ".join(map(repr, defaults)) == options else None
        return tuple(METHODS[each["name"]](**_with_tuples({**each["options"]})) for each in json.loads(options))
    except (InputError, KeyError, TypeError, ValueError):  # a user's own estimator, or another version's
        return None


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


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


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # version 0.1.0 did not quote, so a name may hold a lone quotation mark
        return text.split()
