"""The frequencies at which the ocean repeats itself, as far as a record can resolve them."""

import csv
from bisect import bisect
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel

SIDEREAL_DAY = 0.99726957  # days
NODAL_CYCLE = 6798.4  # days in which the Moon's orbit turns once, and modulates the lunar tides
NODE_IN_1970 = 345.28  # degrees: the longitude of the Moon's ascending node on day 0
LUNAR_TIDES = ("M2", "N2", "K1", "O1", "K2")  # large enough for a long record to correct their modulation
RAYLEIGH = 0.8  # two frequencies are told apart once they drift this many cycles apart within the record
HARMONICS = 6  # of the year, and of the day


class Cycle(NamedTuple):
    """A wave whose amplitude goes with 1 + `nodal_gain` cos N, and whose phase gains `nodal_shift` sin N degrees."""

    name: str
    frequency: float  # cycles a day
    nodal_gain: float = 0.0
    nodal_shift: float = 0.0


def resolvable_cycles(panel: Panel) -> list[Cycle]:
    """The cycles that the panel's rows resolve, from each other and from the mean. Of a close pair, the major stays."""
    if not panel.dated:
        return []
    nyquist = 0.5 / panel.step
    resolution = RAYLEIGH / (len(panel.values) * panel.step)
    kept, frequencies = [], [0.0, np.inf]  # sorted
    for cycle in _candidates(panel):
        place = bisect(frequencies, cycle.frequency)
        stands_apart = min(cycle.frequency - frequencies[place - 1], frequencies[place] - cycle.frequency) > resolution
        if stands_apart and cycle.frequency <= nyquist * 1.001:
            kept.append(cycle)
            frequencies.insert(place, cycle.frequency)
    return kept


def nodal_factors(days: Floats, nodal: Floats) -> np.ndarray:
    """`(day, cycle)`: the complex factor on each cycle's amplitude, from its row of nodal gain and shift."""
    node = np.radians(NODE_IN_1970 - 360 * days / NODAL_CYCLE)[:, None]
    kinds, kind = np.unique(nodal @ [1, 1j], return_inverse=True)  # many tides are modulated alike
    gain, shift = kinds.real, kinds.imag
    return ((1 + gain * np.cos(node)) * np.exp(1j * np.radians(shift) * np.sin(node)))[:, kind]


@cache
def tides() -> dict[str, Cycle]:
    """The tidal constituents by name, those that the shortest record resolves first."""
    lines = files(__package__).joinpath("tides.csv").read_text().splitlines()
    _, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    return {name: Cycle(name, *map(float, figures)) for name, *figures in rows}


def _candidates(panel: Panel) -> list[Cycle]:
    """The major ones come first."""
    harmonics = range(1, HARMONICS + 1)
    cycles = [Cycle("annual", harmonic / panel.year) for harmonic in harmonics]
    if panel.step < 0.5:
        daily, *overtones = (Cycle("daily", float(harmonic)) for harmonic in harmonics)
        cycles += [daily, tides()["M2"], *overtones, *tides().values()]
        # The daily cycle waxes and wanes with the seasons.
        cycles += [Cycle("daily", day + side / panel.year) for side in (1, -1, 2, -2) for day in (1, 2, 3, 4)]
        cycles += [
            Cycle(name, tides()[name].frequency + side / NODAL_CYCLE) for name in LUNAR_TIDES for side in (1, -1)
        ]
    if panel.latitude is not None:
        cycles.append(Cycle("inertial", 2 * abs(np.sin(np.radians(panel.latitude))) / SIDEREAL_DAY))
    return cycles
