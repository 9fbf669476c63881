"""The providers' quality flags, read by their meanings and never by their numbers alone."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ocean_gapfill.cf import providers
from ocean_gapfill.cf.fill_flags import ESTIMATED
from ocean_gapfill.cf.quantities import numbers_in, valid_range
from ocean_gapfill.cf.roles import companions_of, epic_code, is_flag, text, words
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask

States = NDArray[np.int8]
Code = int | str  # a flag may be a letter or a word
_FLAG_NAME = r"(seadatanet_)?(qc|qf|qv|qa|q|qartod|flags?|quality)(_\w+)?"


class State(IntEnum):
    """What the input holds in one cell. Of repeated rows, the lowest state is kept."""

    GOOD = 0
    BORROWED = 1  # interpolated by the provider: kept as given, and never learned from
    REJECTED = 2
    EMPTY = 3  # or an estimate of an earlier fill


@dataclass(frozen=True)
class Flag:
    name: str
    variable: xr.Variable
    meanings: Mapping[Any, str]  # by code; empty where they are unknown
    judges: bool  # it speaks of quality, and not only of the value's source

    def rejecting(self, settings: Settings) -> list[Code]:
        if not self.judges:
            return []
        if settings.reject_flags is None:
            return self.meaning(providers.REJECTED_MEANINGS)
        named = {words(flag) for flag in settings.reject_flags if not _is_code(flag)}
        codes = [int(flag) for flag in settings.reject_flags if _is_code(flag)]
        as_characters = [code + ord("0") for code in codes if code + ord("0") in self.meanings]
        return [*codes, *as_characters, *(code for code, meaning in self.meanings.items() if meaning in named)]

    def meaning(self, pattern: str) -> list[Code]:
        return [code for code, meaning in self.meanings.items() if re.search(pattern, meaning)]

    def among(self, codes: list[Code], like: xr.Variable) -> Mask:
        """Where the flag has one of the codes, in the shape of the variable that it judges."""
        values = self.variable.values
        if values.dtype.kind in "OSU":
            positions, spelled = _spelled(values)
            found = np.isin(spelled, list(map(str, codes)))[positions]
        elif masks := numbers_in(self.variable.attrs.get("flag_masks", "")):
            bits, mask_of = np.nan_to_num(values).astype(np.int64), dict(zip(self.meanings, masks, strict=False))
            found = np.zeros(values.shape, bool)
            for code in codes:
                found |= (bits & int(mask_of.get(code, code))) == code
        else:
            # SeaDataNet's "missing" is also its _FillValue, which decoding has turned into NaN.
            hidden = self.variable.encoding.get("_FillValue") in codes
            found = np.isin(values, codes) | (np.isnan(values) & hidden)
        return spread_like(xr.Variable(self.variable.dims, found), like)


def spread_like(variable: xr.Variable, like: xr.Variable) -> np.ndarray:
    own = [dim for dim in variable.dims if dim not in like.dims]
    return variable.squeeze(own).set_dims(dict(like.sizes)).values


def flags_by_variable(ds: xr.Dataset, names: Iterable[str]) -> dict[str, list[Flag]]:
    """Each measurement's flags: linked by `ancillary_variables`, or else by EPIC code or by name."""
    variables = ds.variables
    flags = {
        str(name): _flag(str(name), variable, ds.attrs)
        for name, variable in variables.items()
        if is_flag(name, variable) and not str(name).endswith("_fill_flag")
    }
    links = {name: text(variables[name], "ancillary_variables").replace(",", " ").split() for name in names}
    claimed = set().union(*links.values())
    unclaimed = [flag for name, flag in flags.items() if name not in claimed]
    linked = {
        name: [flags[link] for link in links[name] if link in flags] or _belonging(unclaimed, name, variables[name])
        for name in links
    }
    if len(linked) == 1 and not any(linked.values()):  # a lone "flag" can only mean the lone measurement
        linked = {name: [f for f in flags.values() if re.fullmatch(_FLAG_NAME, f.name, re.I)] for name in linked}
    of_time = [flag for flag in flags.values() if _doubts_time(flag)]
    return {
        name: [flag for flag in (*found, *of_time) if _fits(flag.variable, variables[name])]
        for name, found in linked.items()
    }


def deciding(flags: list[Flag]) -> list[Flag]:
    summaries = [
        flag
        for flag in flags
        if re.search(providers.SUMMARY_FLAGS, f"{words(flag.name)} {text(flag.variable, 'standard_name')}")
    ]
    return [*summaries, *filter(_doubts_time, flags)] if summaries else flags


def given_values(ds: xr.Dataset, name: str) -> np.ndarray:
    """A variable's values, less the estimates of an earlier fill."""
    variable, flag = ds.variables[name], ds.variables.get(f"{name}_fill_flag")
    if flag is None:
        return variable.values
    return np.where(np.isin(spread_like(flag, variable), ESTIMATED), np.nan, variable.values)


def set_aside(ds: xr.Dataset, name: str) -> np.ndarray | None:
    """The values that were rejected before, if any."""
    if f"{name}_original" not in companions_of(name, ds.variables):
        return None
    return spread_like(ds.variables[f"{name}_original"], ds.variables[name])


def judge(ds: xr.Dataset, name: str, flags: list[Flag], settings: Settings) -> States:
    """The state of each of a variable's cells."""
    variable, empty = ds.variables[name], np.isnan(given_values(ds, name))
    states = empty * np.int8(State.EMPTY)
    for flag in flags:
        if codes := flag.meaning(providers.INTERPOLATED_MEANINGS):
            states[flag.among(codes, variable) & ~empty] = State.BORROWED
    for flag in deciding(flags):
        if codes := flag.rejecting(settings):
            states[flag.among(codes, variable) & ~empty] = State.REJECTED
    if (original := set_aside(ds, name)) is not None:
        states[empty & ~np.isnan(original)] = State.REJECTED
    return states


def check_meanings(flags: Iterable[Flag], settings: Settings) -> None:
    """A misspelt meaning would let bad values through without a word."""
    known = dict.fromkeys(meaning for flag in flags if flag.judges for meaning in flag.meanings.values())
    for flag in settings.reject_flags or ():
        if known and not _is_code(flag) and words(flag) not in known:
            raise InputError(f"No quality flag means {flag!r}. In reject_flags, choose from: {', '.join(known)}.")


def _flag(name: str, variable: xr.Variable, file_attrs: dict[Hashable, object]) -> Flag:
    series = (epic_code(name, variable) or 0) // 1000
    if series >= providers.EPIC_QUALITY:
        tables = {providers.EPIC_QUALITY: providers.PMEL_QUALITY, providers.EPIC_SOURCE: providers.PMEL_SOURCE}
        return Flag(name, variable, _stated(variable) or tables.get(series, {}), series == providers.EPIC_QUALITY)
    identity = [value for key, value in file_attrs.items() if str(key).lower() in providers.IDENTITY_ATTRIBUTES]
    meanings = (
        _stated(variable)
        or _described(variable)
        or _provider_table([name, *variable.attrs.values()])
        or _provider_table(identity)
    )
    return Flag(name, variable, meanings, True)


def _stated(flag: xr.Variable) -> dict[Any, str]:
    """CF's `flag_meanings`. Without a list of codes, they follow the valid range."""
    given = flag.attrs.get("flag_values", flag.attrs.get("flag_masks", ""))
    codes: list[Any] = list(map(int, numbers_in(given))) or re.findall(r"\w+", " ".join(map(str, np.ravel(given))))
    listed = " ".join(map(str, np.ravel(flag.attrs.get("flag_meanings", ""))))
    parts = re.split(r"[,;]" if re.search(r"[,;]", listed) else r"(?<!\bnot)(?<!\bprobably)\s", listed)
    meanings = [meaning for part in parts if (meaning := words(part))]
    lower, upper = valid_range(flag)
    if not codes and upper - lower + 1 == len(meanings):
        codes = list(range(int(lower), int(upper) + 1))
    return dict(zip(codes, meanings, strict=True)) if len(codes) == len(meanings) else {}


def _described(flag: xr.Variable) -> dict[Any, str]:
    """A legend such as "1=good, 4=bad" in any attribute, or else flags that are words themselves."""
    pairs = re.findall(r"(-?\b\d+) *[=:] *([A-Za-z][A-Za-z _]*)", ";".join(map(str, flag.attrs.values())))
    legend = {int(code): words(meaning) for code, meaning in pairs}
    if len(legend) > 1 and any(re.search(providers.REJECTED_MEANINGS, meaning) for meaning in legend.values()):
        return legend
    spelled = _spelled(flag.values)[1] if flag.dtype.kind in "OSU" else []
    return {word: words(word) for word in spelled if len(words(word)) > 1 and word != "nan"}


def _provider_table(clues: list[object]) -> dict[int, str]:
    clue = " ".join(map(str, clues)).lower().replace("_", " ")
    return next((table.meanings for table in providers.FLAG_TABLES if re.search(table.signature, clue)), {})


def _belonging(flags: list[Flag], name: str, variable: xr.Variable) -> list[Flag]:
    stem = re.escape(name)
    pattern = rf"{stem}[_. -]?(?i:{_FLAG_NAME})|(?i:qc|q|flag|quality)_{stem}"
    found = [flag for flag in flags if re.fullmatch(pattern, flag.name)]
    if found or not (own := epic_code(name, variable) or int("".join(re.findall(r"_(\d+)$", name)) or 0)):
        return found
    codes = [(flag, epic_code(flag.name, flag.variable) or 0) for flag in flags]
    judged = [(flag, code % 1000) for flag, code in codes if code // 1000 >= providers.EPIC_QUALITY]
    return [flag for flag, code in judged if code == own % 1000] or [
        replace(flag, meanings={key: meaning for key, meaning in flag.meanings.items() if "missing" not in meaning})
        for flag, code in judged
        if code in providers.EPIC_COMPONENTS.get(own, ())
    ]


def _doubts_time(flag: Flag) -> bool:
    """A value at a wrong time is a wrong value. A flag that doubts most of the times was never set with care."""
    if not re.fullmatch(rf"time_{_FLAG_NAME}", flag.name, re.IGNORECASE):
        return False
    doubted = flag.among(flag.meaning(providers.REJECTED_MEANINGS), flag.variable)
    return bool(0 < doubted.sum() < doubted.size / 2)


def _fits(flag: xr.Variable, variable: xr.Variable) -> bool:
    return all(dim in variable.dims or size == 1 for dim, size in flag.sizes.items())


def _is_code(flag: str | int) -> bool:
    return str(flag).lstrip("-").isdecimal()


def _spelled(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Flags stored as text: each one's position among the distinct ones, and those."""
    positions, distinct = pd.factorize(values.ravel().astype(object), use_na_sentinel=False)
    spelled = [(each.decode("latin-1") if isinstance(each, bytes) else str(each)).strip() for each in distinct]
    return positions.reshape(values.shape), spelled
