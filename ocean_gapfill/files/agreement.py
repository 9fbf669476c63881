"""One name in several files: refuse where it means different things, and keep each file's flags with its own table."""

import re
from collections.abc import Hashable, Mapping

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.quality import Flag, flags_by_variable
from ocean_gapfill.cf.roles import standard_name, text
from ocean_gapfill.cf.rows import rebuilt, renamed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import same_units
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.sites import Source

# Words by which the standard names of one thing differ from year to year, and from provider to provider.
_IDLE_WORDS = frozenset({"sea", "surface", "water", "practical", "of", "at", "mean", "level"})
# Senses that exclude each other, as a name, a title or the units say them.
_CONTRASTS = (
    {"where it comes from": r"from direction|direction from|coming from", "where it goes": r"to direction|towards?\b"},
    {"from true north": r"\btrue\b|\bdegt\b", "from magnetic north": r"\bmagnetic\b|\bdegm\b"},
    {"practical salinity": r"practical|\bpsu\b|\bpss\b", "absolute salinity": r"absolute salinity"},
    {"in situ": r"in situ", "potential": r"\bpotential\b", "conservative": r"\bconservative\b"},
    {"positive up": r"\bpositive up", "positive down": r"\bpositive down"},
)


def check_alike(family: list[Source]) -> None:
    """Refuse to join series that differ in units, in what they measure, or in their calendar."""
    seen: dict[str, dict[tuple[str, ...], Source]] = {}
    for source in family:
        for name, dim in source.names.items():
            variable, stamps = source.ds.variables[name], source.ds.variables[source.axes[dim]].values
            own = (
                text(variable, "units"),
                standard_name(name, variable),
                _title(variable),
                Clock.of(stamps).calendar or "",
            )
            if own not in seen.setdefault(name, {}):
                for theirs, other in seen[name].items():
                    if difference := _difference(theirs, own):
                        raise InputError(
                            f"{name} is {difference[0]} in {other.path}, but {difference[1]} in {source.path}. "
                            "Convert one, or rename it to keep the two apart."
                        )
                seen[name][own] = source


def _title(variable: xr.Variable) -> str:
    said = [text(variable, key) for key in ("standard_name", "long_name", "units")]
    return " ".join(re.findall(r"[a-z]+", " ".join([*said, "positive", text(variable, "positive")]).lower()))


def _difference(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...] | None:
    units, standard_names, titles, calendars = zip(one, other, strict=True)
    if all(units) and not same_units(*units):
        return tuple(f"in {each!r}" for each in units)
    if all(standard_names) and len({frozenset(each.split("_")) - _IDLE_WORDS for each in standard_names}) > 1:
        return standard_names
    for contrast in _CONTRASTS:
        senses = [[sense for sense, pattern in contrast.items() if re.search(pattern, title)] for title in titles]
        if all(senses) and set(senses[0]).isdisjoint(senses[1]):
            return tuple(own[0] for own in senses)
    if calendars[0] != calendars[1]:
        return tuple(f"in the {each or 'standard'} calendar" for each in calendars)
    return None


def with_legends_stated(source: Source, settings: Settings) -> Source:
    """Each flag with its table among its own attributes.

    The file's attributes may be all that says whose flags these are, and only the first file's are kept.
    """
    flags = {flag.name: flag for each in flags_by_variable(source.ds, source.names, settings).values() for flag in each}
    changed: dict[Hashable, xr.Variable] = {name: _self_described(flag) for name, flag in flags.items()}
    return source._replace(ds=rebuilt(source.ds, changed)) if changed else source


def _self_described(flag: Flag) -> xr.Variable:
    variable, codes = flag.variable.copy(deep=False), list(flag.meanings)
    is_stated = not {"flag_meanings", "epic_code"}.isdisjoint(variable.attrs)
    if codes and not is_stated and all(isinstance(code, int) for code in codes):
        dtype = np.int8 if max(map(abs, codes)) < 128 else np.int64 if flag.masks else np.int32
        key = "flag_masks" if flag.masks else "flag_values"
        variable.attrs |= {key: np.array(codes, dtype), "flag_meanings": " ".join(flag.meanings.values())}
    # A code that decoding took for the fill value must differ from the blanks in other files' rows.
    if variable.dtype.kind == "f" and (code := variable.encoding.get("_FillValue", np.nan)) in codes:
        variable = xr.Variable(variable.dims, np.nan_to_num(variable.values, nan=code), variable.attrs)
    return variable


def with_flags_apart(family: list[Source], settings: Settings) -> list[Source]:
    """A flag whose table differs from an earlier file's takes a name of its own, and judges its own rows only."""
    tables: dict[str, list[tuple[str, ...]]] = {}
    new_names = []
    for source in family:
        names: dict[str, str] = {}
        for name, variable in source.ds.variables.items():
            table = tuple(text(variable, key) for key in ("flag_values", "flag_masks", "flag_meanings"))
            known = tables.setdefault(str(name), [])
            known += [] if table in known else [table]
            names |= {str(name): f"{name}_{known.index(table) + 1}"} if table != known[0] else {}
        new_names.append({old: new for old, new in names.items() if not old.endswith("_fill_flag")})
    changed = {name for names in new_names for name in names}
    if not changed:
        return family
    return [
        source._replace(ds=relinked(source, {name: name for name in changed} | names, settings))
        for source, names in zip(family, new_names, strict=True)
    ]


def relinked(source: Source, names: Mapping[str, str], settings: Settings) -> xr.Dataset:
    """Under the new names, with the links to flags that went by name or code spelled out."""
    ds = source.ds.copy()
    for name, flags in flags_by_variable(ds, source.names, settings).items():
        if name in names or any(flag.name in names for flag in flags):
            links = [*text(ds.variables[name], "ancillary_variables").split(), *(flag.name for flag in flags)]
            ds.variables[name].attrs |= {"ancillary_variables": " ".join(dict.fromkeys(links))} if links else {}
    return renamed(ds, names)
