"""Cut out of a panel the long silences that `max_gap` leaves empty, so that they cost the estimator nothing.

Two weeks at one reading a second, a season apart, are a panel of millions of empty rows. Its pieces are filled as
records of their own. That is done only where the silences dwarf the readings, since one fit of the whole learns more.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ocean_gapfill.core.panel import Integers
from ocean_gapfill.record.panels import MappedPanel, RowMap
from ocean_gapfill.record.record import Record

SHORTEST_CUT = 50_000  # rows; a shorter silence takes under a second to estimate
SILENT_SHARE = 0.8  # of a panel's rows
MOST_MAPPED_ROWS = 40_000_000  # each piece maps every row of the time axis, so their number is bounded


def without_silences(record: Record, max_gap: Any) -> Record:
    """The same record, whose mostly silent panels are cut into the pieces that hold readings."""
    if max_gap is None:
        return record
    pieces = [piece for mapped in record.mapped_panels for piece in _pieces(mapped, max_gap)]
    return record if len(pieces) == len(record.mapped_panels) else replace(record, mapped_panels=tuple(pieces))


def _pieces(mapped: MappedPanel, max_gap: Any) -> list[MappedPanel]:
    panel = mapped.panel
    if len(panel.values) < SHORTEST_CUT:
        return [mapped]
    held = _rows_with_values(mapped)
    steps_apart = np.diff(held)
    longest_filled = mapped.steps_in(max_gap, "max_gap")
    # A stamp may lie anywhere in its cell, so two cells more make sure that the gap is too long.
    cuts = np.flatnonzero(steps_apart > max(SHORTEST_CUT, longest_filled + 2))
    most_cuts = MOST_MAPPED_ROWS // len(mapped.timeline.times)
    cuts = np.sort(cuts[np.argsort(-steps_apart[cuts], kind="stable")[:most_cuts]])
    if steps_apart[cuts].sum() < SILENT_SHARE * len(panel.values):
        return [mapped]
    starts, stops = np.r_[0, held[cuts + 1]], np.r_[held[cuts] + 1, len(panel.values)]
    return [_piece(mapped, start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]


def _rows_with_values(mapped: MappedPanel) -> Integers:
    """The panel's rows in which any of its targets has a value. A gap ends at one that is not learned from, too."""
    cells = [target.row_map.cells[target.column.held] for target in mapped.targets]
    rows = np.unique(np.concatenate(cells))
    return rows[(rows >= 0) & (rows < len(mapped.panel.values))]


def _piece(mapped: MappedPanel, start: int, stop: int) -> MappedPanel:
    """Each piece keeps all of a target's gaps, but owns only its own rows. The others get no estimate from it."""
    panel = mapped.panel
    part = replace(
        panel,
        values=panel.values[start:stop].copy(),
        start=panel.start + start * panel.step,
        redeployments=tuple(row - start for row in panel.redeployments if start < row < stop),
    )
    row_maps = {id(target.row_map): target.row_map for target in mapped.targets}  # series share them
    moved = {key: _moved(row_map, start, stop) for key, row_map in row_maps.items()}
    targets = tuple(target._replace(row_map=moved[id(target.row_map)]) for target in mapped.targets)
    return replace(mapped, panel=part, targets=targets)


def _moved(row_map: RowMap, start: int, stop: int) -> RowMap:
    inside = (row_map.cells >= start) & (row_map.cells < stop)
    cells = row_map.cells - start if start else row_map.cells
    return RowMap(cells, row_map.owned & inside, row_map.slots & inside, row_map.spares[inside[row_map.spares]])
