"""Fill many records, each on its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ocean_gapfill.batch.tasks import Outcome, Request, Task, checked_paths, fill_into
from ocean_gapfill.batch.workers import Workers
from ocean_gapfill.model import Model


def fill_each(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    model: Model | None = None,
    scheduler: Any = None,
    workers: int | None = None,
    suffix: str = ".nc",
    overwrite: bool = False,
    **options: Any,
) -> list[Outcome]:
    """Fill each file as a record of its own, and write the results into a folder.

    A file that fails stops no other. A file whose output exists is skipped, so running again does only what is left.
    If that output was made from other inputs or options, it is kept too, and the file counts as failed.

    Parameters
    ----------
    paths
        The files.
    folder
        Where each result goes, under its input's name.
    model
        A fitted model to fill with. By default one is fitted to each file.
    scheduler
        A Dask address, cluster or client, whose workers can read the same paths.
    workers
        Or else the number of local processes: one for each core by default, and with 1, this process.
    suffix
        ".nc" or ".csv".
    overwrite
        Fill every file again, and replace its output.
    **options
        Those of `fill_gaps`, such as `references`; or with a `model`, those of `Model.fill`.

    Returns
    -------
    An `Outcome` for each file, in their order: its `source`, `output`, `status` and `error`.

    Examples
    --------
    >>> import tempfile
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     simulate_buoy(days=5)[1].to_netcdf(f"{folder}/buoy.nc")
    ...     (outcome,) = fill_each([f"{folder}/buoy.nc"], f"{folder}/filled", method="linear")
    >>> outcome.output.name, outcome.status
    ('buoy.nc', 'filled')
    """
    request = Request.checked(suffix, model, options)
    with Workers(scheduler, workers) as running:
        return fill_into(Path(folder), [Task((path,)) for path in checked_paths(paths)], request, running, overwrite)
