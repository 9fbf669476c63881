"""The frequencies at which the ocean repeats itself, as far as a record can resolve them."""

from functools import cache
from importlib.metadata import distribution
from pickle import Unpickler
from typing import Any
from zipfile import ZipFile

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel

SIDEREAL_DAY = 0.99726957  # days
NODAL_CYCLE = 6798.4  # days in which the Moon's orbit turns once, and modulates the lunar tides
LUNAR_TIDES = ("M2", "N2", "K1", "O1", "K2")
RAYLEIGH = 0.8  # two frequencies are told apart once they drift this many cycles apart within the record


def resolvable_frequencies(panel: Panel, steps: int) -> Floats:
    """Cycles per day that `steps` rows resolve, from each other and from the mean. Of a close pair, the major stays."""
    if not panel.dated:
        return np.empty(0)
    nyquist, resolution = 0.5 / panel.step, RAYLEIGH / (steps * panel.step)
    candidates = [*np.arange(1, 7) / panel.year]
    if nyquist > 1:
        tides = _tides()
        candidates += [1.0, tides["M2"], *np.arange(2.0, 7.0), *tides.values()]
        # The daily cycle waxes and wanes with the seasons.
        candidates += [day + side / panel.year for side in (1, -1, 2, -2) for day in (1, 2, 3, 4)]
        candidates += [tides[name] + side / NODAL_CYCLE for name in LUNAR_TIDES for side in (1, -1)]
    if panel.latitude is not None:
        candidates.append(2 * abs(np.sin(np.radians(panel.latitude))) / SIDEREAL_DAY)  # inertial
    kept = [0.0]
    for frequency in candidates:
        if frequency <= nyquist * 1.001 and np.abs(np.subtract(kept, frequency)).min() > resolution:
            kept.append(frequency)
    return np.array(kept[1:])


@cache
def _tides() -> dict[str, float]:
    """UTide's constituents in cycles per day, those that the shortest record resolves first."""
    with ZipFile(str(distribution("utide").locate_file("utide/data/ut_constants.npz"))) as tables:
        stored = tables.open("const.npy")
        np.lib.format.read_magic(stored)
        np.lib.format.read_array_header_1_0(stored)
        table = _TableReader(stored, encoding="latin1").load().item()
    order = np.argsort(-np.nan_to_num(table["df"]), kind="stable")
    return {str(table["name"][index]).strip(): 24 * float(table["freq"][index]) for index in order}


class _TableReader(Unpickler):
    """Reads UTide's table without importing UTide, which loads most of SciPy and takes longer than a fill."""

    def find_class(self, module: str, name: str) -> Any:
        return type(name, (dict,), {}) if module.startswith("utide") else super().find_class(module, name)
