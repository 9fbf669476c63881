"""Where the real records are. They belong to others: README.md says where they come from."""

import os
from pathlib import Path

DATA = Path(os.environ.get("OCEAN_GAPFILL_DATA", "$OCEAN_GAPFILL_DATA")).absolute()


def records_in(folder: Path) -> list[Path]:
    """The NetCDF files of a folder. Without any, a benchmark would print figures of nothing."""
    paths = sorted(folder.glob("*.nc"))
    if not paths:
        raise SystemExit(f"{folder} holds no records. Set OCEAN_GAPFILL_DATA, as benchmarks/README.md describes.")
    return paths
