"""The TOML file of `--settings`: what is known of the record at its top level, and `[methods.NAME]` tables."""

import logging
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ocean_gapfill.core.errors import InputError

if TYPE_CHECKING:
    from ocean_gapfill.cf.settings import Settings


@dataclass(frozen=True)
class SettingsFile:
    settings: "Settings"
    options: dict[str, Any]  # each method's options object, by its name

    def methods(self, choices: Sequence[str]) -> list[Any]:
        """Each choice such as "ifbn,bridge", with this file's options standing in for the names that it covers."""
        from ocean_gapfill.methods import resolve

        names = [[name.strip().lower() for name in choice.split(",")] for choice in choices]
        resolve(list(choices))
        for unused in sorted(self.options.keys() - {name for blend in names for name in blend}):
            logging.getLogger("ocean_gapfill").warning("[methods.%s] is not used: --method does not name it.", unused)
        blends = [[self.options.get(name, name) for name in blend] for blend in names]
        return [blend[0] if len(blend) == 1 else blend for blend in blends]


def read_settings(path: Path | None, day_first: bool | None) -> SettingsFile:
    """`day_first` comes from the command line, and wins over the file."""
    from ocean_gapfill.cf.settings import Settings

    order = {} if day_first is None else {"day_first": day_first}
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        methods = table.pop("methods", {})
        if not isinstance(methods, dict) or not all(isinstance(options, dict) for options in methods.values()):
            raise InputError("Give each method's options in a table of its own, such as [methods.ifbn].")
        options = {name.lower(): _options(name, given) for name, given in methods.items()}
        return SettingsFile(Settings.from_mapping(table | order), options)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the name.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct it there.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _options(name: str, given: dict[str, Any]) -> Any:
    from ocean_gapfill.methods import METHODS

    if name.lower() not in METHODS:
        raise InputError(f"[methods.{name}] names no method with options. Choose from {', '.join(METHODS)}.")
    kind: Any = METHODS[name.lower()]
    known = [option.name for option in fields(kind)]
    if unknown := [option for option in given if option not in known]:
        raise InputError(f"The method {name} has no option {unknown[0]!r}. It has: {', '.join(known) or 'none'}.")
    try:
        return kind(**{option: _frozen(value) for option, value in given.items()})
    except TypeError as error:
        raise InputError(f"An option of {name} has a value of the wrong type ({error}). Correct it.") from error


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
