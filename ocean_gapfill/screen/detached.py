"""Stretches that lie far from all the other readings, with nothing in between: on deck, or out of range."""

from collections.abc import Iterator, Sequence

import numpy as np

from ocean_gapfill.core.panel import Quantity
from ocean_gapfill.core.runs import runs
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.ranges import TAIL
from ocean_gapfill.screen.residuals import LONGEST_SPIKE
from ocean_gapfill.screen.suspect import Suspect
from ocean_gapfill.screen.witnesses import STARTLED

ALL_SEASONS_DAYS = 330  # a shorter record does not show what the site can read
LONGEST_ON_DECK_DAYS = 21
IN_THE_WATER = (
    *(Quantity.WATER_TEMPERATURE, Quantity.SALINITY, Quantity.DENSITY, Quantity.SEA_LEVEL),
    *(Quantity.CURRENT_SPEED, Quantity.CURRENT_EASTWARD, Quantity.CURRENT_NORTHWARD, Quantity.OTHER),
)


def find_detached(suspect: Suspect) -> Iterator[Finding]:
    residuals, usual, series = suspect.residuals, suspect.range, suspect.series
    detached = suspect.detached & ~suspect.taken
    for first, stop in zip(*runs(detached), strict=True):
        values = residuals.values[first:stop]
        level = float(np.median(values))
        nearest = float(np.clip(level, usual.lowest, usual.highest))
        reads = (
            f"it reads {amount(level, series.units)}, where its range is "
            f"{amount(usual.lowest, '')} to {amount(usual.highest, series.units)}"
        )
        is_whole = stop - first == len(detached)
        if not (usual.days > ALL_SEASONS_DAYS if is_whole else _is_sudden(suspect, first, stop, level - nearest)):
            continue
        if _is_on_deck(suspect, first, stop):
            when = "Before it goes into the water" if first in suspect.breaks else "After it leaves the water"
            sure = stop - first <= TAIL * len(detached)
            yield suspect.finding(first, stop, Kind.OUT_OF_WATER, level - nearest, f"{when}, it seems, {reads}.", sure)
            continue
        # A dead sensor reads zero, and its fellows on the same cable may die with it.
        is_dead = level == 0 or not series.lower < level < series.upper
        edges = suspect.rows_of_jumps(first, stop)
        if is_dead or not suspect.witnesses.saw_event(suspect.column, *edges):
            is_brief = stop - first <= LONGEST_SPIKE
            sure = is_dead or (is_brief and not suspect.witnesses.saw_event(suspect.column, *edges, share=0))
            kind = Kind.SPIKE if is_brief else Kind.OUT_OF_RANGE
            yield suspect.finding(first, stop, kind, level - nearest, f"All at once {reads}.", sure)


def also_on_deck(suspect: Suspect, findings: Sequence[Finding]) -> Iterator[Finding]:
    """The air may be about as warm as the sea. A sensor that jumps when another enters or leaves the water did too."""
    residuals = suspect.residuals
    for other in findings:
        first, stop = (int(edge) for edge in np.searchsorted(residuals.rows, [other.start, other.stop]))
        if other.kind is Kind.OUT_OF_WATER and stop > first and _is_on_deck(suspect, first, stop):
            at_start = first in suspect.breaks
            score = residuals.backward_alone[stop] if at_start else residuals.forward_alone[first]
            size = -residuals.backward[stop] if at_start else residuals.forward[first]
            if abs(score) > STARTLED:
                label = suspect.panel.labels[other.column]
                reason = (
                    f"It jumps by {amount(abs(size), suspect.series.units)} just as {label} enters or leaves the water."
                )
                yield suspect.finding(first, stop, Kind.OUT_OF_WATER, size, reason)


def _is_sudden(suspect: Suspect, first: int, stop: int, excess: float) -> bool:
    """Whether a jump takes it there or back. A season that a saved model never saw comes by degrees."""
    values = suspect.residuals.values
    leaps = [abs(values[edge] - values[edge - 1]) for edge in (first, stop) if 0 < edge < len(values)]
    return bool(max(leaps) > abs(excess) / 4)


def _is_on_deck(suspect: Suspect, first: int, stop: int) -> bool:
    """Whether a stretch could be a wait on deck: a short one, at one end of a deployment, of a sensor that dives."""
    start_row, stop_row = suspect.residuals.span(first, stop)
    is_short = not suspect.panel.dated or (stop_row - start_row) * suspect.panel.step <= LONGEST_ON_DECK_DAYS
    at_one_end = (first in suspect.breaks) != (stop in suspect.breaks)
    return at_one_end and is_short and suspect.series.quantity in IN_THE_WATER
