"""The command that fills a record again with a saved review."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ocean_gapfill.report.result import Result


class Inputs(NamedTuple):
    """The files that a fill read, which its result does not name."""

    files: Sequence[str | os.PathLike[str]]
    model: str | os.PathLike[str] | None = None
    references: Sequence[str | os.PathLike[str]] = ()


def next_command(result: Result, inputs: Inputs | None) -> str:
    """The fill again, with the choices that a settings file does not hold.

    A review speaks of one site, so a site of an array is filled alone, with its neighbours as references.
    """
    made = result.provenance
    files, model, references = inputs or _placeholders(result)
    words = ["ocean-gapfill", "fill", *map(_relative, files), "--settings", "review.toml"]
    choices: dict[str, tuple[Any, Any]] = {  # each with its default
        "--max-gap": (made.max_gap, None),
        "--level": (made.level, 0.95),
        "--samples": (made.samples, 0),
        "--seed": (made.seed, None if model else 0),  # a model has a default of its own
        "--since": (made.since, None),
    }
    if model:
        words += ["--model", _relative(model)]
    elif made.method != "auto":
        words += ["--method", made.method]
    for option, (value, default) in choices.items():
        words += [option, str(value)] if value != default else []
    for variable in made.variables:
        words += ["--var", variable]
    for reference in references:
        words += ["--reference", _relative(reference)]
    words += ["--extrapolate"] if made.extrapolate else []
    return shlex.join([*words, "-o", "reviewed.nc", "--report", "reviewed.html"])


def _placeholders(result: Result) -> Inputs:
    """A result knows a reference by the name of its station or product, which is no path."""
    names = dict.fromkeys(use.reference for use in result.reference_uses)
    return Inputs(["FILE"], None, ["FILE_OF_" + re.sub(r"\W+", "_", name) for name in names])


def _relative(path: str | os.PathLike[str]) -> str:
    """From the working directory, for a page that is passed on should not show whose folders these are."""
    path = Path(path)
    return os.path.relpath(path) if path.anchor == Path.cwd().anchor else str(path)
