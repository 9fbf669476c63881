"""Fill the sites of an array, each with the help of its neighbours."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ocean_gapfill.batch.tasks import NETCDF_LOCK, Outcome, Request, Task, checked_paths, fill_into, or_why_not
from ocean_gapfill.batch.workers import Workers
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files import open_record
from ocean_gapfill.references.neighbours import Outline, likely_neighbours, outlines_of
from ocean_gapfill.references.sites import SiteFile, sites_of


def fill_array(
    paths: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    *,
    scheduler: Any = None,
    workers: int | None = None,
    suffix: str = ".nc",
    overwrite: bool = False,
    **options: Any,
) -> list[Outcome]:
    """Fill each site of an array from its own series and from the observations of the neighbours that help it.

    Files are grouped into sites by their stations' names, or else their positions, or else their own names without
    the year. Failures and reruns go as in `fill_each`.

    Parameters
    ----------
    paths
        The files of all the sites. A site may come as many files, by variable or by year.
    folder
        Where each site's result goes, in the site's own layout and under the name of its first file.
    scheduler, workers, suffix, overwrite
        As in `fill_each`.
    **options
        Those of `fill_gaps`, for every site. `references` are looked up at each site's own position.

    Returns
    -------
    An `Outcome` for each site, whose `source` is its first file, and one for each file that could not be read.

    Examples
    --------
    >>> import tempfile
    >>> from ocean_gapfill.simulation import simulate_array
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     paths = [f"{folder}/west.nc", f"{folder}/east.nc"]
    ...     for path, (_, gappy) in zip(paths, simulate_array(sites=2, days=20)):
    ...         gappy.to_netcdf(path)
    ...     outcomes = fill_array(paths, f"{folder}/filled", workers=1)
    >>> [(outcome.output.name, outcome.status) for outcome in outcomes]
    [('west.nc', 'filled'), ('east.nc', 'filled')]
    """
    if options.pop("model", None):
        raise InputError("A model is fitted to one site, so an array takes none. Leave it out.")
    request, files, folder = Request.checked(suffix, None, options), checked_paths(paths), Path(folder)
    with Workers(scheduler, workers) as running:
        job = partial(_look_at, settings=request.settings)
        results = dict(running.run(job, [path.absolute() for path in files], "Finding the sites"))
        seen = {path: results[number] for number, path in enumerate(files)}
        read = {path: result for path, result in seen.items() if not isinstance(result, str)}
        sites = sites_of([file._replace(path=path) for path, (file, _) in read.items()])
        outlines = [[outline for path in site.paths for outline in read[path][1]] for site in sites]
        tasks = [Task(site.paths, near) for site, near in zip(sites, likely_neighbours(sites, outlines), strict=True)]
        outcomes = fill_into(folder, tasks, request, running, overwrite)
    outcomes += [Outcome(path, request.output_for(path, folder), "failed", seen[path]) for path in seen.keys() - read]
    order = {path: number for number, path in enumerate(files)}
    return sorted(outcomes, key=lambda outcome: order[outcome.source])


def _look_at(path: Path, settings: Settings) -> tuple[SiteFile, list[Outline]] | str:
    """What is needed to sort a file among the others, which is small enough to gather from thousands."""

    def look() -> tuple[SiteFile, list[Outline]]:
        with NETCDF_LOCK:
            ds = open_record(path, settings=settings)
        return SiteFile.of(path, ds, settings), outlines_of(path, ds, settings)

    return or_why_not(look, path)
