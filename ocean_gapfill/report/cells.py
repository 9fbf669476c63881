"""What the page's tables are made of. The template escapes every text."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None  # what a number sorts by; it is also set flush right
    note: str = ""  # in small type beneath
    doubt: bool = False  # a figure that the reader should not miss
    swatch: str = ""  # the name of a colour to show beside it

    @property
    def sorts_by(self) -> float | None:
        return self.order if self.order is not None and np.isfinite(self.order) else None


@dataclass(frozen=True)
class Row:
    cells: dict[str, Cell]  # by heading
    data: dict[str, Any] = field(default_factory=dict)  # for the page's script
    printed: bool = True


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", count)
