"""What the page's tables are made of. The template escapes every text."""

import math
from dataclasses import dataclass, field
from typing import Any

LONGEST_UNBROKEN = 32  # letters; a longer text may be broken anywhere, or it would widen its table


@dataclass(frozen=True)
class Cell:
    text: str
    order: float | None = None  # what a number sorts by; it is also set flush right
    note: str = ""  # in small type beneath
    doubt: bool = False  # a figure that the reader should not miss
    swatch: str = ""  # the name of a colour to show beside it

    @property
    def can_sort(self) -> bool:
        return self.order is not None and math.isfinite(self.order)

    @property
    def classes(self) -> str:
        """Those of the style sheet."""
        applies = {"number": self.order is not None, "doubt": self.doubt, "prose": len(self.text) > LONGEST_UNBROKEN}
        return " ".join(name for name in applies if applies[name])


@dataclass(frozen=True)
class Row:
    cells: dict[str, Cell]  # by heading
    data: dict[str, Any] = field(default_factory=dict)  # for the page's script
    printed: bool = True


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", count)
