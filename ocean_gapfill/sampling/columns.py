"""Each series of a Dataset on the rows of its time axis, with the state of each value."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.depths import depths_of
from ocean_gapfill.cf.manual import manual_cells
from ocean_gapfill.cf.places import as_columns, column_stations, labelled_columns
from ocean_gapfill.cf.quality import Flag, State, States, judge
from ocean_gapfill.cf.quantities import describe, with_settings
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import family
from ocean_gapfill.core.panel import Floats, Mask, Series


@dataclass(frozen=True)
class Column:
    series: Series
    index: int  # among its variable's places
    values: np.ndarray  # as given
    states: States
    signed: bool = False  # a direction from -180 to 180

    @property
    def scale(self) -> float:
        """Panels hold directions in degrees."""
        return 180 / np.pi if self.series.circular and family(self.series.units) == "radian" else 1.0

    @property
    def good(self) -> Mask:
        return self.states == State.GOOD

    @property
    def held(self) -> Mask:
        """The values that come back as they were given."""
        return self.states <= State.BORROWED

    @property
    def sampled(self) -> Mask:
        return self.states != State.EMPTY

    def moved_to(self, given: Mask) -> "Column":
        """On more rows, of which the given ones are its own."""
        values, states = np.full(len(given), np.nan), np.full(len(given), State.EMPTY, np.int8)
        values[given], states[given] = self.values, self.states
        return replace(self, values=values, states=states)


def read_columns(
    ds: xr.Dataset, name: str, dim: str, flags: list[Flag], times: Floats, clock: Clock, settings: Settings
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
    states[manual_cells(ds, name, dim)] = State.BORROWED
    observed = values[states == State.GOOD]
    described = describe(name, variable, observed)
    depths, stations = depths_of(ds, name, dim), column_stations(ds, name, dim)
    columns = []
    for index, label, place in places:
        depth = None if np.isnan(depths[index]) else float(depths[index])
        series = replace(described, label=label, place=place, depth=depth, station=stations[index])
        series = with_settings(series, settings)
        signed = series.circular and _is_signed(observed, np.pi if family(series.units) == "radian" else 180)
        if label not in settings.ignore:
            columns.append(Column(series, index, values[:, index], states[:, index], signed))
    return columns


def _is_signed(directions: np.ndarray, half_turn: float) -> bool:
    return bool(((directions < 0) & (directions >= -half_turn)).sum() > (directions > half_turn).sum())
