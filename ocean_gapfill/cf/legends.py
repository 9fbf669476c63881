"""What the codes of a quality flag mean. A number alone never says: 1 is good in one table, and bad in the next."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf import providers
from ocean_gapfill.cf.conventions import identity, signed_by, spelled
from ocean_gapfill.cf.quantities import numbers_in, valid_range
from ocean_gapfill.cf.roles import BY_THE_SETTINGS, epic_code, text
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.vocabulary import words

Code = int | str  # a flag may be a letter or a word
Meanings = dict[Any, str]


class Legend(NamedTuple):
    meanings: Meanings  # by code; empty where they are unknown
    masks: dict[Any, int]  # by code, the bits that it speaks of; empty unless the flag is packed in bits
    basis: str


def read_legend(name: str, ds: xr.Dataset, settings: Settings) -> Legend:
    """The user's word counts first, then the flag's own, then the file's, and then its provider's table."""
    flag = ds.variables[name]
    assessed = _assessed_bits(flag.attrs, "") or (_assessed_bits(ds.attrs, "qc_") if _is_in_bits(flag) else {})
    masks = {bit: bit for bit in assessed} or dict(zip(_codes(flag), _integers(flag, "flag_masks"), strict=False))
    if name in settings.flag_meanings:
        given = settings.flag_meanings[name]
        return Legend({as_code(code): words(meaning) for code, meaning in given.items()}, masks, BY_THE_SETTINGS)
    if meanings := assessed or _listed(flag, "flag_assessments"):
        return Legend(meanings, masks, "by its assessments")
    if meanings := _listed(flag, "flag_meanings"):
        annotated = text(flag, "conventions") in {provider.name for provider in providers.PROVIDERS}
        return Legend(meanings, masks, f"by {text(flag, 'conventions')}'s table" if annotated else "by its meanings")
    if meanings := _written_out(flag.attrs.values()):
        return Legend(meanings, masks, "by its legend")
    if meanings := _own_words(flag):
        return Legend(meanings, masks, "by its own words")
    epic_tables = {providers.EPIC_QUALITY: providers.PMEL_QUALITY, providers.EPIC_SOURCE: providers.PMEL_SOURCE}
    if (series := (epic_code(name, flag) or 0) // 1000) >= providers.EPIC_QUALITY:
        return Legend(epic_tables.get(series, {}), masks, "by PMEL's table")
    if meanings := _written_out([ds.attrs.get("file_header", "")]):
        return Legend(meanings, masks, "by the legend in the file's header")
    for provider in signed_by([name, *flag.attrs.values()]) + signed_by(identity(ds)):
        if provider.flag_meanings:
            return Legend(dict(provider.flag_meanings), masks, f"by {provider.name}'s table")
    return Legend({}, masks, "its meanings are unknown")


def as_code(code: str | int) -> Code:
    return int(code) if re.fullmatch(r"-?\d+", str(code)) else code


def _integers(flag: xr.Variable, attribute: str) -> list[int]:
    return list(map(int, numbers_in(flag.attrs.get(attribute, ""))))


def _codes(flag: xr.Variable) -> list[Any]:
    letters = re.findall(r"\w+|~", " ".join(map(str, np.ravel(flag.attrs.get("flag_values", "")))))
    return _integers(flag, "flag_values") or _integers(flag, "flag_masks") or letters


def _listed(flag: xr.Variable, attribute: str) -> Meanings:
    """CF's `flag_meanings`, or a list like it. Without a list of codes, they follow the valid range."""
    parts = list(map(str, np.ravel(flag.attrs.get(attribute, ""))))
    if len(parts) == 1:
        separator = r"[,;]" if re.search(r"[,;]", parts[0]) else r"(?<!\bnot)(?<!\bprobably)\s"
        parts = re.split(separator, parts[0])
    codes, meanings = _codes(flag), [meaning for part in parts if (meaning := words(part))]
    lower, upper = valid_range(flag)
    if not codes and upper - lower + 1 == len(meanings):
        codes = list(range(int(lower), int(upper) + 1))
    return dict(zip(codes, meanings, strict=True)) if len(codes) == len(meanings) else {}


def _is_in_bits(flag: xr.Variable) -> bool:
    return text(flag, "flag_method") == "bit" or "global attributes" in text(flag, "description")


def _assessed_bits(attrs: Mapping[Hashable, Any], prefix: str) -> Meanings:
    """ARM's `bit_3_assessment = "Bad"`, which counts bits from 1."""
    numbered = ((re.fullmatch(rf"{prefix}bit_([1-9]\d?)_assessment", str(key)), said) for key, said in attrs.items())
    return {2 ** (int(bit[1]) - 1): words(str(said)) for bit, said in numbered if bit and int(bit[1]) < 64}


def _written_out(texts: Any) -> Meanings:
    """A legend such as "1=good, 4=bad". It must reject something, or it may be of anything."""
    pairs = re.findall(r"(?<![\w.:])(-?\d+)(?: *[=:] *| +- +)([A-Za-z][A-Za-z _]*)", ";".join(map(str, texts)))
    legend = {int(code): words(meaning) for code, meaning in pairs}
    rejects = any(re.search(providers.REJECTED_MEANINGS, meaning) for meaning in legend.values())
    return legend if len(legend) > 1 and rejects else {}


def _own_words(flag: xr.Variable) -> Meanings:
    """Flags that are words themselves, such as "good" and "suspect"."""
    cells = spelled(flag.values)[1] if flag.dtype.kind in "OSU" else []
    return {cell: words(cell) for cell in cells if len(words(cell)) > 1 and cell != "nan"}
