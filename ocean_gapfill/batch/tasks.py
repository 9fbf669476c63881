"""Fill records into a folder, so that one's failure stops no other, and a rerun does only what is left."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from ocean_gapfill.batch.reruns import ATTRIBUTE, Fingerprint, digest
from ocean_gapfill.batch.workers import Workers
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_level, check_seed
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files import open_record, write_record
from ocean_gapfill.files.atomic import whole_file
from ocean_gapfill.files.signatures import bare_name
from ocean_gapfill.fill import fit_and_fill
from ocean_gapfill.methods import Choice, resolve
from ocean_gapfill.model import FillOptions, Model
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.record import checked_settings
from ocean_gapfill.references.opening import as_neighbours, open_references
from ocean_gapfill.references.series import Origin, OutsideSeries, observations_of
from ocean_gapfill.references.sites import Site
from ocean_gapfill.references.sources import expanded

NETCDF_LOCK = threading.Lock()  # the library is not safe on a worker with several threads
RECENT_SITES = 24  # their observations are kept; the bound is for arrays of thousands
Result = TypeVar("Result")


class Outcome(NamedTuple):
    """How one record went.

    Attributes
    ----------
    source
        Its file; for a site, its first file.
    output
        Where its result is, or would have been.
    status
        "filled"; "skipped", if the output was there already; or "failed".
    error
        Why it failed; or, of one that was skipped, why its output may be out of date.
    """

    source: Path
    output: Path
    status: Literal["filled", "skipped", "failed"]
    error: str = ""


class Task(NamedTuple):
    """One record, and the sites that may inform it."""

    paths: tuple[Path, ...]
    neighbours: tuple[Site, ...] = ()


@dataclass(frozen=True)
class Request:
    """What is asked for every record of a run."""

    suffix: str
    model: Model | None
    method: Choice
    options: FillOptions
    settings: Settings
    references: list[Any]
    # The neighbours that were offered last, the latest at the end. Adjacent sites share most of theirs.
    recent: dict[Site, list[OutsideSeries] | str] = field(default_factory=dict, repr=False)

    @classmethod
    def checked(cls, suffix: str, model: Model | None, arguments: dict[str, Any]) -> "Request":
        """From the arguments of `fill_gaps`. A mistake in them is reported once, not as a failure of every record."""
        if suffix not in (".nc", ".csv"):
            raise InputError(f"The suffix is {suffix!r}. Choose '.nc' or '.csv'.")
        if model and "method" in arguments:
            raise InputError("A model brings its own method. Leave out one of the two.")
        options = dict(arguments)
        method = resolve(options.pop("method", "auto"))
        settings = checked_settings(options.pop("settings", None))
        references = expanded(options.pop("references", None))
        references = [each.absolute() if isinstance(each, Path) else each for each in references]
        if model and options.get("seed") is None:
            options["seed"] = model.seed
        wanted = FillOptions(**options)
        check_level(wanted.level)
        check_seed(wanted.seed)
        return cls(suffix, model, method, wanted, settings, references)

    def digest(self) -> str:
        return digest(self.model or self.method, self.options, self.settings.given(), self.references)

    def output_for(self, source: Path, folder: Path) -> Path:
        return folder / (bare_name(source) + self.suffix)

    def fill(self, work: tuple[Task, Fingerprint]) -> bytes | str:
        """The filled file, or why there is none. As it comes back in bytes, a killed worker leaves no part of one."""
        task, fingerprint = work
        return or_why_not(lambda: self._filled_file(task, fingerprint), task.paths[0])

    def _filled_file(self, task: Task, fingerprint: Fingerprint) -> bytes:
        record = self._read(task.paths)
        with NETCDF_LOCK:
            references = open_references(self.references, record, self.model.references if self.model else None)
        references += as_neighbours(list(self._readable(task.neighbours)), record)
        if self.model:
            filled = self.model.fill_record(record, self.options, references)
        else:
            _, filled = fit_and_fill(record, self.method, self.options, references)
        filled.attrs[ATTRIBUTE] = str(fingerprint)
        with tempfile.TemporaryDirectory() as scratch, NETCDF_LOCK:
            write_record(filled, output := Path(scratch, f"filled{self.suffix}"))
            return output.read_bytes()

    def _read(self, paths: Sequence[Path]) -> Record:
        with NETCDF_LOCK:
            ds = open_record(*paths, settings=self.settings)
        return read_record(ds, self.settings)

    def _readable(self, neighbours: Sequence[Site]) -> Iterator[tuple[Origin, list[OutsideSeries]]]:
        """Each one's sound observations. One that cannot be read fails in its own turn, and not in this one."""
        for site in neighbours:
            origin = Origin(site.name, "neighbour", site.position)
            if (found := self.recent.pop(site, None)) is None:
                found = or_why_not(partial(self._observations, site, origin), site.paths[0])
            self.recent[site] = found
            if len(self.recent) > RECENT_SITES:
                del self.recent[next(iter(self.recent))]
            if not isinstance(found, str):
                yield origin, found

    def _observations(self, site: Site, origin: Origin) -> list[OutsideSeries]:
        return observations_of(self._read(site.paths), origin)


def or_why_not(work: Callable[[], Result], source: Path) -> Result | str:
    """Whatever one record does, the others go on."""
    try:
        return work()
    except InputError as error:
        return str(error).removeprefix(f"{source}: ")
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made a folder: {error.strerror}. Name another.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} is read-only. Choose another folder.")


def checked_paths(paths: Any) -> list[Path]:
    """Each file once, in the order given."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if strays := [each for each in given if not isinstance(each, str | os.PathLike)]:
        raise InputError(f"A {type(strays[0]).__name__} is no path. Give the paths of the files.")
    return list(dict.fromkeys(map(Path, given)))


def fill_into(
    folder: Path, tasks: Sequence[Task], request: Request, workers: Workers, overwrite: bool
) -> list[Outcome]:
    """Fill the records whose outputs are not there yet, and say how each went."""
    outputs = _outputs(tasks, folder, request)
    make_folder(folder)
    contents, asked = {task.paths: digest(task.paths) for task in tasks}, request.digest()
    fingerprints = [
        Fingerprint(digest(asked, contents[task.paths]), tuple(contents[site.paths] for site in task.neighbours))
        for task in tasks
    ]
    outcomes = {
        number: _existing(task.paths[0], output, fingerprint, set(contents.values()))
        for number, (task, output, fingerprint) in enumerate(zip(tasks, outputs, fingerprints, strict=True))
        if output.is_file() and not overwrite
    }
    waiting = [number for number in range(len(tasks)) if number not in outcomes]
    work = [(_absolute(tasks[number]), fingerprints[number]) for number in waiting]
    for turn, result in workers.run(request.fill, work, "Filling records"):
        number = waiting[turn]
        outcomes[number] = _keep(result, tasks[number].paths[0], outputs[number], overwrite)
    return [outcomes[number] for number in range(len(tasks))]


def _outputs(tasks: Sequence[Task], folder: Path, request: Request) -> list[Path]:
    references = [each for each in request.references if isinstance(each, Path)]
    inputs = {path.resolve() for path in (*references, *(path for task in tasks for path in task.paths))}
    claimed: dict[Path, Path] = {}
    for source in (task.paths[0] for task in tasks):
        output = request.output_for(source, folder)
        if output.resolve() in inputs:
            raise InputError(f"{output} is an input, and would be replaced. Choose another folder.")
        if (other := claimed.setdefault(output, source)) != source:
            raise InputError(f"{other} and {source} would both become {output}. Rename one, or fill them in two runs.")
    return list(claimed)


def _absolute(task: Task) -> Task:
    """A worker may have another working directory."""
    neighbours = (site._replace(paths=tuple(map(Path.absolute, site.paths))) for site in task.neighbours)
    return Task(tuple(map(Path.absolute, task.paths)), tuple(neighbours))


def _existing(source: Path, output: Path, wanted: Fingerprint, all_sites: set[str]) -> Outcome:
    """An output is never replaced unasked, for its owner may have edited it. Nor does an old one pass for new."""
    stored = Fingerprint.stored_in(output)
    repair = "Delete it, or give --overwrite (overwrite=True in Python), to fill it again."
    if stored and (stored.own != wanted.own or not all_sites.issuperset(stored.neighbours)):
        return Outcome(source, output, "failed", f"{output} was made from other inputs or options. {repair}")
    if stored and set(stored.neighbours).issuperset(wanted.neighbours):
        return Outcome(source, output, "skipped")
    doubt = "was made without a neighbour that it now has" if stored else "does not say what it was made from"
    note = f"{output} is kept, but {doubt}. {repair}"
    logging.getLogger("ocean_gapfill").warning("%s", note)
    return Outcome(source, output, "skipped", note)


def _keep(result: bytes | str, source: Path, output: Path, overwrite: bool) -> Outcome:
    if isinstance(result, str):
        return Outcome(source, output, "failed", result)
    try:
        with whole_file(output, overwrite) as temporary:
            temporary.write_bytes(result)
    except InputError as error:
        return Outcome(source, output, "failed", str(error))
    return Outcome(source, output, "filled")
