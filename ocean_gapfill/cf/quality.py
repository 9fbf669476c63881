"""The providers' quality flags: which variables each one judges, and what it makes of their values."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ocean_gapfill.cf import evidence, providers
from ocean_gapfill.cf.conventions import codes_in, known_columns, spelled
from ocean_gapfill.cf.fill_flags import ESTIMATED
from ocean_gapfill.cf.legends import Code, as_code, read_legend
from ocean_gapfill.cf.roles import BY_THE_SETTINGS, companions_of, epic_code, is_flag, text
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.vocabulary import terms, words
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask

States = NDArray[np.int8]
_SUFFIXES = r"(seadatanet_)?(qc|qf|qv|qa|q|qartod|flags?|quality|cd)(_\w+)?"
_PREFIXES = r"qc|q|f|flag|quality"
# The words of a flag's name that say nothing of what it judges.
_FLAG_TERMS = frozenset({"flag", "quality", "q", "control", "code", "data", "primary", "secondary", "overall", "row"})


class State(IntEnum):
    """What the input holds in one cell. Of repeated rows, the lowest state is kept."""

    GOOD = 0
    UNTRUSTED = 1  # interpolated by the provider, spoiled, or set by the user: kept as given, and never learned from
    REJECTED = 2
    EMPTY = 3  # or an estimate of an earlier fill, or a code for missing


@dataclass(frozen=True)
class Flag:
    name: str
    variable: xr.Variable
    meanings: Mapping[Any, str]  # by code; empty where they are unknown
    masks: Mapping[Any, int]  # by code, where the flag is packed in bits
    basis: str  # where the meanings come from
    judges: bool  # it speaks of quality, and not only of the value's source

    def rejecting(self, settings: Settings) -> list[Code]:
        if not self.judges:
            return []
        if settings.reject_flags is None:
            # "missing_value_interpolated" says what was done about it.
            mended = self.meaning(providers.INTERPOLATED_MEANINGS)
            return [code for code in self.meaning(providers.REJECTED_MEANINGS) if code not in mended]
        given = list(map(as_code, settings.reject_flags))
        numbers = [code for code in given if isinstance(code, int)]
        as_characters = [code + ord("0") for code in numbers if code + ord("0") in self.meanings]
        named = {words(code) for code in given if isinstance(code, str)}
        by_meaning = [code for code, meaning in self.meanings.items() if meaning in named]
        letters = [code for code in given if isinstance(code, str) and self.variable.dtype.kind in "OSU"]
        return [*numbers, *as_characters, *by_meaning, *letters]

    def meaning(self, pattern: str) -> list[Code]:
        return [code for code, meaning in self.meanings.items() if re.search(pattern, meaning)]

    def among(self, codes: list[Code], like: xr.Variable) -> Mask:
        """Where the flag has one of the codes, in the shape of the variable that it judges."""
        values, numbers = self.variable.values, [code for code in codes if isinstance(code, int)]
        if values.dtype.kind in "OSU":
            positions, cells = spelled(values)
            wanted = set(map(str, codes))
            found = np.array([not wanted.isdisjoint(self._codes_of(cell)) for cell in cells], bool)[positions]
        elif self.masks:
            bits, found = np.nan_to_num(values).astype(np.int64), np.zeros(values.shape, bool)
            for code in numbers:
                found |= (bits & self.masks.get(code, code)) == code if code or code in self.masks else False
        else:
            # SeaDataNet's "missing" is also its _FillValue, which decoding has turned into NaN.
            hidden = self.variable.encoding.get("_FillValue") in numbers
            found = np.isin(values, numbers) | (np.isnan(values) & hidden)
        return spread_like(xr.Variable(self.variable.dims, found), like)

    def unclear(self, settings: Settings) -> list[Code]:
        """The codes that occur, and of which we cannot tell whether they spoil a value."""
        if not self.judges or settings.reject_flags is not None:
            return []
        patterns = (providers.REJECTED_MEANINGS, providers.INTERPOLATED_MEANINGS, providers.ACCEPTED_MEANINGS)
        clear = {code for pattern in patterns for code in self.meaning(pattern)}
        if self.meanings and (self.masks or self.basis == BY_THE_SETTINGS):
            return [code for code in self.meanings if code not in clear and self.among([code], self.variable).any()]
        cells = (list(map(as_code, self._codes_of(cell))) for cell in spelled(self.variable.values)[1] if cell)
        return list(dict.fromkeys(codes[0] for codes in cells if clear.isdisjoint(codes)))

    def _codes_of(self, cell: str) -> list[str]:
        return [cell] if cell in self.meanings else codes_in(cell) or [cell]


def spread_like(variable: xr.Variable, like: xr.Variable) -> np.ndarray:
    """A variable's values in the shape of another."""
    if variable.dims == like.dims:
        return variable.values
    own = [dim for dim in variable.dims if dim not in like.dims]
    return variable.squeeze(own).set_dims(dict(like.sizes)).values


def read_flags(ds: xr.Dataset, settings: Settings) -> dict[str, Flag]:
    """The record's quality flags, by name."""
    declared = set(settings.flag_meanings).union(*settings.flags.values())
    disowned = {*settings.quantities, *settings.directions, *settings.predictors, *settings.running_totals}
    flags = {}
    for name, variable in ((str(name), variable) for name, variable in ds.variables.items()):
        if name in declared or (is_flag(name, variable) and not name.endswith("_fill_flag") and name not in disowned):
            is_source = (epic_code(name, variable) or 0) // 1000 > providers.EPIC_QUALITY
            flags[name] = Flag(name, variable, *read_legend(name, ds, settings), judges=not is_source)
    return flags


def flags_by_variable(ds: xr.Dataset, names: Iterable[str], settings: Settings | None = None) -> dict[str, list[Flag]]:
    """Each measurement's flags: those that are its own, and those that judge its whole row."""
    settings, variables, names = settings or Settings(), ds.variables, list(names)
    flags = read_flags(ds, settings)
    if not flags:
        return {name: [] for name in names}
    # Variables that are not asked for also claim their flags, which then cannot be taken for another's.
    links = {str(name): _links(variable) for name, variable in variables.items() if name not in flags}
    claimed = set().union(*links.values())
    unclaimed = [flag for name, flag in flags.items() if name not in claimed]
    own = {
        name: [flags[link] for link in links[name] if link in flags] or _named_for(unclaimed, name, variables[name])
        for name in links
    }
    claimed |= {flag.name for found in own.values() for flag in found}
    shared = _shared_flags(ds, [flag for name, flag in flags.items() if name not in claimed], names)
    of_time = [flag for flag in flags.values() if _doubts_time(flag)]

    linked = {}
    for name in names:
        chosen = [flags[each] for each in settings.flags.get(name, ()) if each in flags]
        found = chosen if name in settings.flags else [*own.get(name, ()), *shared[name], *of_time]
        linked[name] = [flag for flag in found if _fits(flag.variable, variables[name])]
    return linked


def deciding(flags: list[Flag]) -> list[Flag]:
    """Where one flag sums up several tests, the others only give its reasons."""
    summaries = [
        flag
        for flag in flags
        if re.search(providers.SUMMARY_FLAGS, f"{words(flag.name)} {text(flag.variable, 'standard_name')}")
    ]
    return [*summaries, *filter(_doubts_time, flags)] if summaries else flags


def unapplied_flags(ds: xr.Dataset, linked: Mapping[str, list[Flag]], settings: Settings) -> dict[str, str]:
    """The flags that may doubt values which we have kept, each with a phrase that can follow "not applied"."""
    in_use = {flag.name for flags in linked.values() for flag in flags}
    decisive = {flag.name for flags in linked.values() for flag in deciding(flags)}
    dims = {dim for name in linked for dim in ds.variables[name].dims if ds.sizes[dim] > 1}
    remarks = {}
    for name, flag in read_flags(ds, settings).items():
        if name in in_use - decisive or name in settings.ignore or dims.isdisjoint(flag.variable.dims):
            continue
        unclear = flag.unclear(settings)
        if name not in in_use:
            doubts = unclear or flag.among(flag.rejecting(settings), flag.variable).any()
            if doubts and not _is_of_another(ds, name, set(linked) - set(settings.flags)):
                remarks[name] = "for want of a link to a variable (setting flags)"
        elif unclear and not flag.meanings:
            remarks[name] = "for want of meanings (setting flag_meanings)"
        elif unclear:
            said = ", ".join(str(flag.meanings.get(code, code)) for code in unclear[:5])
            remarks[name] = f"where the code is {said} (setting reject_flags)"
    return remarks


def unapplied_sentences(unapplied: Mapping[str, str]) -> list[str]:
    """One sentence for all the flags that share a reason."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in unapplied.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Quality flags not applied {reason}: {', '.join(names)}." for reason, names in by_reason.items()]


def given_values(ds: xr.Dataset, name: str) -> np.ndarray:
    """A variable's values, less the estimates of an earlier fill."""
    variable, flag = ds.variables[name], ds.variables.get(f"{name}_fill_flag")
    if flag is None:
        return variable.values
    return np.where(np.isin(spread_like(flag, variable), ESTIMATED), np.nan, variable.values)


def set_aside(ds: xr.Dataset, name: str) -> np.ndarray | None:
    """The values that were rejected before, or blanked as codes for missing, if any."""
    if f"{name}_original" not in companions_of(name, ds.variables):
        return None
    return spread_like(ds.variables[f"{name}_original"], ds.variables[name])


def values_as_read(ds: xr.Dataset, name: str) -> np.ndarray:
    """All the values that the file held: those that stand, and those that were set aside."""
    given, original = given_values(ds, name), set_aside(ds, name)
    return given if original is None else np.where(np.isnan(original), given, original)


def blanked_codes(ds: xr.Dataset, name: str, settings: Settings) -> list[float]:
    """The codes for missing that decoding has moved to `X_original`."""
    if (original := set_aside(ds, name)) is None:
        return []
    held = np.unique(original[~np.isnan(original)])
    if name in settings.missing_codes:
        return [code for code in settings.missing_codes[name] if evidence.among(held, [code]).any()]
    # A rejected reading of 99% is told from a code by the accepted ones that equal it.
    candidates = evidence.nearest_codes(held[evidence.among(held, evidence.USUAL_CODES)])
    return [code for code in candidates if not evidence.among(ds.variables[name].values, [code]).any()]


def judge(ds: xr.Dataset, name: str, flags: list[Flag], settings: Settings) -> States:
    """The state of each of a variable's cells."""
    variable, empty = ds.variables[name], np.isnan(given_values(ds, name))
    states = empty * np.int8(State.EMPTY)
    for flag in flags:
        if codes := flag.meaning(providers.INTERPOLATED_MEANINGS):
            states[flag.among(codes, variable) & ~empty] = State.UNTRUSTED
    for flag in deciding(flags):
        if codes := flag.rejecting(settings):
            states[flag.among(codes, variable) & ~empty] = State.REJECTED
    if (original := set_aside(ds, name)) is not None:
        # A code says that nothing was measured, which in a row where nothing was due is no gap.
        was_measured = ~np.isnan(original) & ~evidence.among(original, blanked_codes(ds, name, settings))
        states[empty & was_measured] = State.REJECTED
    return states


def check_flags(ds: xr.Dataset, linked: Mapping[str, list[Flag]], settings: Settings) -> None:
    """Warn of flags that cannot be applied, and refuse a misspelt meaning. Either lets bad values through."""
    for sentence in unapplied_sentences(unapplied_flags(ds, linked, settings)):
        logging.getLogger("ocean_gapfill.flags").warning("%s", sentence)
    flags = [flag for own in linked.values() for flag in own if flag.judges]
    known = dict.fromkeys(meaning for flag in flags for meaning in flag.meanings.values())
    for given in map(as_code, settings.reject_flags or ()):
        if known and isinstance(given, str) and words(given) not in known:
            is_letter = any(flag.among([given], flag.variable).any() or given in flag.meanings for flag in flags)
            if not is_letter:
                raise InputError(f"No quality flag means {given!r}. In reject_flags, choose from: {', '.join(known)}.")


def _links(variable: xr.Variable) -> list[str]:
    # IMOS's wave buoys have it in the singular.
    return f"{text(variable, 'ancillary_variables')} {text(variable, 'ancillary_variable')}".replace(",", " ").split()


def _is_named_for(flag: str, name: str) -> bool:
    flag, name = flag.strip().lower(), name.strip().lower()
    if flag.startswith(name):
        return re.fullmatch(rf"[_. -]?{_SUFFIXES}", flag[len(name) :]) is not None
    return flag.endswith(f"_{name}") and re.fullmatch(_PREFIXES, flag[: -len(name) - 1]) is not None


def _named_for(flags: list[Flag], name: str, variable: xr.Variable) -> list[Flag]:
    """The flags that bear a variable's name, or its EPIC code."""
    found = [flag for flag in flags if _is_named_for(flag.name, name)]
    if found or not (own := epic_code(name, variable) or int("".join(re.findall(r"_(\d+)$", name)) or 0)):
        return found
    codes = [(flag, epic_code(flag.name, flag.variable) or 0) for flag in flags]
    judged = [(flag, code % 1000) for flag, code in codes if code // 1000 >= providers.EPIC_QUALITY]
    return [flag for flag, code in judged if code == own % 1000] or [
        replace(flag, meanings={key: meaning for key, meaning in flag.meanings.items() if "missing" not in meaning})
        for flag, code in judged
        if code in providers.EPIC_COMPONENTS.get(own, ())
    ]


def _shared_flags(ds: xr.Dataset, flags: list[Flag], names: list[str]) -> dict[str, list[Flag]]:
    """The flags that are no one variable's, by the variables that they judge."""
    known, order = known_columns(ds) if flags else {}, list(map(str, ds.data_vars))
    subjects = {flag.name: terms(flag.name) - _FLAG_TERMS for flag in flags}
    bare = [name for name, subject in subjects.items() if not subject]
    shared: dict[str, list[Flag]] = {name: [] for name in names}
    for flag in flags:
        subject, pattern = subjects[flag.name], known[flag.name].column.judges if flag.name in known else ""
        if pattern:
            judged = [name for name in names if re.fullmatch(pattern, name)]
        elif subject:  # waveFlagPrimary judges waveHs and waveTp; TEMP2_QC is not TEMP1's
            is_numbered = re.search(r"\d", flag.name) is not None
            judged = [] if is_numbered else [name for name in names if subject <= terms(name)]
        elif len(bare) == 1:  # a lone "flag" speaks of its whole row
            judged = names
        else:  # "temp, flag, salinity, flag"
            before = [order[order.index(each) - 1] for each in bare if each in order[1:]]
            judged = [before[bare.index(flag.name)]] if len(set(before) & set(names)) == len(bare) else []
        for name in judged:
            shared[name].append(flag)
    return shared


def _is_of_another(ds: xr.Dataset, flag: str, measured: Iterable[str]) -> bool:
    """Whether a flag belongs to something that is only carried along, or whose flags the user has chosen."""
    others = set(map(str, ds.variables)) - {*measured, flag}
    is_claimed = any(flag in _links(ds.variables[name]) or _is_named_for(flag, name) for name in others)
    return is_claimed or "position" in terms(flag)


def _doubts_time(flag: Flag) -> bool:
    """A value at a wrong time is a wrong value. A flag that doubts most of the times was never set with care."""
    if not _is_named_for(flag.name, "time"):
        return False
    doubted = flag.among(flag.meaning(providers.REJECTED_MEANINGS), flag.variable)
    return bool(0 < doubted.sum() < doubted.size / 2)


def _fits(flag: xr.Variable, variable: xr.Variable) -> bool:
    return all(dim in variable.dims or size == 1 for dim, size in flag.sizes.items())
