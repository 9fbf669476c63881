"""What the commands say of references and neighbours."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ocean_gapfill.cli.display import say, say_wrapped

if TYPE_CHECKING:
    from ocean_gapfill.record.reference_use import ReferenceUse


def check_no_stray_grid(files: Sequence[Path], references: Sequence[Path]) -> None:
    """The shell turns `--reference era5_*.nc` into one reference and more files, which would join the record."""
    from ocean_gapfill.references.sources import holds_grid

    folders = {each.parent for each in references}
    for path in files if len(files) > 1 else ():
        if path.parent in folders and path.is_file() and holds_grid(path):
            raise click.UsageError(
                f"{path} is a grid, but stands among the record's own files. Give each reference its own --reference, "
                "or put the pattern in quotes."
            )


def show_helpers(outputs: Sequence[Path]) -> None:
    """One line for each of many results: the references and neighbours that it took, each with its best gain."""
    import xarray as xr

    from ocean_gapfill.batch.reruns import stored_attributes
    from ocean_gapfill.record.reference_use import references_used

    for output in outputs:
        table = references_used(xr.Dataset(attrs=stored_attributes(output)))
        best = table.groupby("reference")["gain"].max().dropna().sort_values(ascending=False)
        helpers = ", ".join(f"{name} (up to {gain:.0%})" for name, gain in best.items())
        say_wrapped(f"{output}: " + (f"error lowered by {helpers}" if helpers else "filled from its own series alone"))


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
