"""What the commands say of references and neighbours."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ocean_gapfill.cli.display import say, say_wrapped

if TYPE_CHECKING:
    from ocean_gapfill.record.reference_use import ReferenceUse


def show_references(uses: Sequence["ReferenceUse"]) -> None:
    """For each reference: the series that it helped, from which points, and by how much."""
    from ocean_gapfill.record.reference_use import point_name

    for reference in dict.fromkeys(use.reference for use in uses):
        helped = defaultdict(list)
        for use in (use for use in uses if use.reference == reference):
            point = f" at {point_name(use.latitude, use.longitude)}" if use.kind == "grid" else ""
            for label, gain in use.gains.items():
                helped[label].append((gain, f"{use.variable}{point}"))
        say()
        if not helped:
            say_wrapped(f"{reference} did not help on hidden values, and was not used.")
            continue
        say_wrapped(f"{reference} lowered the error on hidden values:")
        for label, gains in helped.items():
            parts = [f"{gain:.0%} by {source}" for gain, source in sorted(gains, reverse=True)]
            say_wrapped(f"  {label}: {', '.join(parts)}", indent=4)
