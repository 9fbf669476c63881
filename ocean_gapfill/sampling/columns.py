"""Each series of a Dataset on the rows of its time axis, with the state of each value."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.depths import depths_of
from ocean_gapfill.cf.manual import manual_cells
from ocean_gapfill.cf.places import as_columns, column_stations, labelled_columns
from ocean_gapfill.cf.quality import Flag, State, States, judge
from ocean_gapfill.cf.quantities import read_meaning, with_settings
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Floats, Mask, Series


@dataclass(frozen=True)
class Column:
    series: Series
    index: int  # among its variable's places
    values: np.ndarray  # as given
    states: States
    signed: bool = False  # a direction from -180 to 180
    full_circle: float = 360.0  # in a direction's own units
    quantity_basis: str = ""  # what the series' physics rests on, for the user
    bounds_basis: str = ""

    @property
    def scale(self) -> float:
        """Panels hold directions in degrees."""
        return 360 / self.full_circle if self.series.circular else 1.0

    @cached_property
    def good(self) -> Mask:
        return self.states == State.GOOD

    @cached_property
    def rejected(self) -> Mask:
        return self.states == State.REJECTED

    @cached_property
    def held(self) -> Mask:
        """The values that come back as they were given."""
        return self.states <= State.UNTRUSTED

    @cached_property
    def sampled(self) -> Mask:
        return self.states != State.EMPTY

    def moved_to(self, given: Mask) -> "Column":
        """On more rows, of which the given ones are its own."""
        values, states = np.full(len(given), np.nan), np.full(len(given), State.EMPTY, np.int8)
        values[given], states[given] = self.values, self.states
        return replace(self, values=values, states=states)


def read_columns(
    ds: xr.Dataset,
    name: str,
    dim: str,
    flags: list[Flag],
    times: Floats,
    clock: Clock,
    levels: dict[str, xr.Variable],
    settings: Settings,
) -> list[Column]:
    variable = ds.variables[name]
    values, states = (as_columns(each, variable, dim) for each in (variable.values, judge(ds, name, flags, settings)))
    states = np.asfortranarray(states)
    places = labelled_columns(ds, name, dim, states != State.EMPTY)
    for period in settings.bad_periods:
        during = period.covers(times, clock)
        for index, label, _ in places:
            if period.applies_to(label, name):
                states[during & (states[:, index] != State.EMPTY), index] = State.REJECTED
    states[manual_cells(ds, name, dim)] = State.UNTRUSTED

    good = [values[:, index][states[:, index] == State.GOOD] for index, _, _ in places]
    observed, shared = np.concatenate([[], *good]), read_meaning(name, variable, good)
    depths, stations = depths_of(ds, name, dim, levels), column_stations(ds, name, dim)
    signed = _is_signed(observed, shared.full_circle / 2)
    columns = []
    for index, label, place in places:
        if label not in settings.ignore:
            depth = None if np.isnan(depths[index]) else float(depths[index])
            placed = replace(shared.series, label=label, place=place, depth=depth, station=stations[index])
            own = with_settings(shared._replace(series=placed), settings, observed)
            columns.append(
                Column(
                    own.series,
                    index,
                    values[:, index],
                    states[:, index],
                    signed=signed and own.series.circular,
                    full_circle=own.full_circle,
                    quantity_basis=own.quantity_basis,
                    bounds_basis=own.bounds_basis,
                )
            )
    return columns


def _is_signed(directions: np.ndarray, half_turn: float) -> bool:
    return bool(((directions < 0) & (directions >= -half_turn)).sum() > (directions > half_turn).sum())
