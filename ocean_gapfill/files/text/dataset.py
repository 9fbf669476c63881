"""A table with a time column as a Dataset."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.providers import STATION_ATTRIBUTES
from ocean_gapfill.cf.roles import is_flag
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import with_notes
from ocean_gapfill.files.text.numbers import decimal_mark, read_numbers, split_letters
from ocean_gapfill.files.text.places import by_time_and_place
from ocean_gapfill.files.text.table import Table, distinct
from ocean_gapfill.files.text.time_columns import read_time, repeats_time
from ocean_gapfill.files.text.vocabulary import (
    POSITIONS,
    cleaned,
    key,
    names_station,
    split_units,
    stated,
    trailing_units,
)

_POSITION_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east"}
# The letters that BODC and other tide gauge networks write against a number.
_LETTERS = {"flag_values": "M N T", "flag_meanings": "improbable_value null_value interpolated_value"}
PREAMBLE_CHARACTERS = 20_000


def to_dataset(table: Table, settings: Settings) -> xr.Dataset:
    """The numbers are as written: what they mean, and which are codes for missing, is decided on decoding."""
    time = read_time(table, settings)
    mark = decimal_mark(table)
    headings = [heading for heading in table.cells if heading not in time.headings]
    titles = _titles(headings, taken=time.name, all_units=time.headings == ["time (UTC)"])
    time_name, *names = distinct(map(legal_name, [time.name, *(title for title, _ in titles.values())]))
    stations = [heading for heading in headings if names_station(heading) and not _has_decimals(table.cells[heading])]
    station = max(stations, key=lambda heading: table.cells[heading].nunique() > 1, default=None)
    columns, other_times = {time_name: time.values}, []
    for name, (heading, (title, units)) in zip(names, titles.items(), strict=True):
        attrs = {} if name == title else {"long_name": title}
        if position := POSITIONS.get(key(title)):
            attrs |= {"standard_name": position, "units": _POSITION_UNITS[position]}
        elif units := table.units.get(heading, units or trailing_units(heading)):
            attrs["units"] = units
        if heading == station:
            attrs["cf_role"] = "timeseries_id"
        cells = table.cells[heading]
        bare, letters = split_letters(cells, _LETTERS["flag_values"].split())
        numbers = None if heading in stations else read_numbers(bare, mark)
        columns[name] = xr.Variable("row", _texts(cells) if numbers is None else numbers, attrs)
        if numbers is not None and letters is not None:
            flag = distinct([time_name, *names, f"{name}_flag"])[-1]
            columns[name].attrs["ancillary_variables"] = flag
            columns[flag] = xr.Variable("row", letters, _LETTERS)
        if repeats_time(heading, columns[name].values, time.values.values):
            other_times.append(name)
    _link_flags_by_position(columns, dict(zip(headings, names, strict=True)), list(table.cells))
    ds = xr.Dataset(columns, attrs=_from_preamble(table.preamble)).set_coords(other_times)
    return with_notes(by_time_and_place(ds, time_name), [*table.notes, *time.notes])


def _link_flags_by_position(columns: dict[str, xr.Variable], names: dict[str, str], headings: list[str]) -> None:
    """Flags that all have one heading, such as "QF", each judge the column before them."""
    stems = [re.sub(r"_\d+$", "", heading) for heading in headings]
    for before, heading, stem in zip(headings, headings[1:], stems[1:], strict=False):
        if stems.count(stem) > 1 and stem in headings and {before, heading} <= names.keys():
            flag, judged = names[heading], names[before]
            if is_flag(flag, columns[flag]) and not is_flag(judged, columns[judged]):
                columns[judged].attrs.setdefault("ancillary_variables", flag)


def _titles(headings: list[str], taken: str, all_units: bool) -> dict[str, tuple[str, str]]:
    """Each heading's name and units. The units stay in the name where only they tell two columns apart.

    In ERDDAP's .csvp whatever stands in brackets is units, known to us or not.
    """
    split = {heading: split_units(heading, all_units) for heading in headings}
    uses = Counter([taken, *(name for name, _ in split.values())])
    return {heading: (name if uses[name] == 1 else heading, units) for heading, (name, units) in split.items()}


def legal_name(name: str) -> str:
    """The name as NetCDF can hold it, and as CF can list it among others with spaces between."""
    return re.sub(r"^(?=\W)|[\s/\0-\x1f]+", "_", name)


def _has_decimals(cells: pd.Series) -> bool:
    """A column "buoy" beside one of a model holds measurements, and no names."""
    return bool(cells.head(100).str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5)


def _texts(cells: pd.Series) -> np.ndarray:
    return cells.map({text: cleaned(text) for text in cells.unique()}).to_numpy(object)


def _from_preamble(preamble: str) -> dict[str, object]:
    """The lines above the header, and the station and position that they state."""
    attrs: dict[str, object] = {"file_header": preamble[:PREAMBLE_CHARACTERS]} if preamble else {}
    for axis in _POSITION_UNITS:
        value = stated(preamble, rf"(?:NMEA )?(?:{axis}|{axis[:3]})(?:\W*\(?(?:deg\w*|dd)\)?)?")
        if found := re.fullmatch(r"([-+]?\d+(?:\.\d+)?)(?:[ °]+(\d+(?:\.\d+)?)'?)? ?°? ?([NSEW]?)", value):
            size = abs(float(found[1])) + float(found[2] or 0) / 60
            attrs[axis] = -size if found[1].startswith("-") or found[3] in ("S", "W") else size
    if station := stated(preamble, r"(?:station|site)(?:[ _]?(?:name|id))?"):
        attrs[STATION_ATTRIBUTES[1]] = station
    return attrs
