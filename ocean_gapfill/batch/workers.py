"""Run many tasks in this process, on local workers or on a Dask cluster."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.progress import track

_INSTALL_DASK = 'Install the extra: pip install ".[dask]" in the source folder.'

# Ctrl-C reaches every process of the terminal, and it is for the parent to end the workers. Rare collections make
# their imports quicker.
_WORKER_START = """
import gc, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.set_threshold(200_000)
"""
# Dask watches itself up to a hundred times a second, and its eager return of memory makes each new array fault its
# pages in. On a few local cores that costs a good share of the work.
_LEAN_DASK = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.profile.enabled": False,
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "scheduler": "synchronous",  # or xarray in a worker asks the scheduler for a lock for each variable it writes
}

Job = Callable[[Any], Any]  # from a task to its result, or to text that says why there is none
Results = Generator[tuple[int, Any], None, None]


class Workers(ExitStack):
    """Where tasks run. Local workers start when they are first needed, and end with the `with` block."""

    def __init__(self, scheduler: Any, count: int | None) -> None:
        if count is not None and (count < 1 or scheduler is not None):
            raise InputError("Give either a number of local workers, 1 or more, or a scheduler.")
        if (scheduler is not None or (count or 1) > 1) and not find_spec("distributed"):
            raise InputError(f"Several workers need Dask. {_INSTALL_DASK}")
        super().__init__()
        self._scheduler, self._count, self._client = scheduler, count, None

    def run(self, job: Job, tasks: Sequence[Any], description: str) -> Results:
        """Each task's number with its result, as they finish."""
        results = self.enter_context(closing(self._results(job, tasks)))
        for _, numbered in zip(track(tasks, description), results, strict=True):
            yield numbered

    def _results(self, job: Job, tasks: Sequence[Any]) -> Results:
        if self._client is None and self._scheduler is None and len(tasks) > 1 and not find_spec("distributed"):
            if self._count is None:
                logging.getLogger("ocean_gapfill").warning("Without Dask, records go one by one. %s", _INSTALL_DASK)
            self._count = 1
        if not tasks or (self._scheduler is None and (self._count == 1 or len(tasks) == 1)):
            return (each for each in enumerate(map(job, tasks)))
        if self._client is None:
            self._client = self.enter_context(_client(self._scheduler, self._count, len(tasks)))
        return _on_cluster(self._client, job, tasks)


@contextmanager
def _client(scheduler: Any, workers: int | None, tasks: int) -> Iterator[Any]:
    from distributed import Client

    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is None:
        with _local_cluster(workers, tasks) as cluster, Client(cluster, set_as_default=False) as client:
            yield client
    else:
        try:
            client = Client(scheduler, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address ({error}).") from error
        with client:
            yield client


def _local_cluster(workers: int | None, tasks: int) -> Any:
    import dask
    from distributed import LocalCluster

    with dask.config.set(_LEAN_DASK):
        return LocalCluster(
            n_workers=min(workers or dask.system.CPU_COUNT, tasks),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,  # an equal share for each worker would kill the one with the long record
            silence_logs=logging.CRITICAL,
            preload=[_WORKER_START],
        )


def _on_cluster(client: Any, job: Job, tasks: Sequence[Any]) -> Results:
    from distributed import as_completed

    def submit(number: int) -> Any:
        return client.submit(partial(job, tasks[number]), pure=False)

    running = {submit(number): number for number in range(len(tasks))}
    lost = []
    try:
        for future in as_completed(list(running), loop=client.loop):
            if future.status == "finished":
                yield running.pop(future), future.result()
            else:
                lost.append(running.pop(future))
            future.release()
    finally:
        for future in running:
            future.release()
    # Dask also blames the tasks that were queued behind one that kills its worker, so each gets a turn alone.
    for number in lost:
        try:
            yield number, submit(number).result()
        except Exception as error:
            yield number, f"its worker was lost, perhaps for lack of memory ({type(error).__name__}). Fill it alone."
