"""Settings as the text of a TOML file, for people to read and edit."""

import math
import re
import textwrap
from collections.abc import Container, Hashable, Iterator, Mapping
from typing import Any

import tomlkit

from ocean_gapfill.cf.settings import Settings

_COMMENT_WIDTH = 110


def as_toml(
    settings: Settings,
    heading: str = "",
    comments: Mapping[Hashable, str] | None = None,
    inactive: Container[Hashable] = (),
) -> str:
    """The settings that differ from the defaults, each decision on a line of its own.

    The file has no `[tables]`, so any line can be deleted, and any setting added at the end.

    Parameters
    ----------
    settings
        What to write.
    heading
        A comment for the top of the file. Its line breaks are kept.
    comments
        What to say beside a setting (`"latitude"`), an entry of a table (`("bounds", "sst")`) or an item of a list,
        by its position (`("bad_periods", 0)`).
    inactive
        The single settings and entries of tables, named as in `comments`, to write behind a `#`.

    Returns
    -------
    str
        Text that `tomllib` and `Settings.from_mapping` turn back into the same settings.

    Examples
    --------
    >>> print(as_toml(Settings(latitude=48, bounds={"rain": (0, None)}), comments={"latitude": "from the log"}))
    latitude = 48.0  # from the log
    <BLANKLINE>
    bounds.rain = [0.0, inf]
    <BLANKLINE>
    """
    comments, given = comments or {}, settings.given()
    for name, (lower, upper) in given.get("bounds", {}).items():  # TOML has no None
        given["bounds"][name] = [-math.inf if lower is None else lower, math.inf if upper is None else upper]

    paragraphs = [list(_heading(heading))]
    by_variable: dict[str, list[str]] = {}
    for setting, value in given.items():
        if isinstance(value, dict):
            for name, entry in value.items():
                line = "# " * ((setting, name) in inactive) + f"{setting}.{_key(name)} = {_value(entry)}"
                by_variable.setdefault(name, []).append(_with_comment(line, comments.get((setting, name))))
        elif isinstance(value, list):
            items = [
                _with_comment(f"    {_value(item)},", comments.get((setting, position)))
                for position, item in enumerate(value)
            ]
            paragraphs.append([_with_comment(f"{setting} = [", comments.get(setting)), *items, "]"])
        else:
            line = "# " * (setting in inactive) + f"{setting} = {_value(value)}"
            paragraphs.append([_with_comment(line, comments.get(setting))])
    paragraphs += by_variable.values()
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _heading(text: str) -> Iterator[str]:
    for paragraph in text.splitlines():
        for line in textwrap.wrap(_printable(paragraph), _COMMENT_WIDTH) or [""]:
            yield f"# {line}".rstrip()


def _with_comment(line: str, comment: str | None) -> str:
    return f"{line}  # {_printable(comment)}" if comment else line


def _printable(text: str) -> str:
    """A line break in a comment would start a setting."""
    return "".join(character if character.isprintable() else " " for character in text)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    return tomlkit.item(value).as_string()
