"""Signals that end the program: Ctrl-C, a job scheduler's SIGTERM and a closed terminal's SIGHUP."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]  # Windows: two


@contextmanager
def signals_unwind() -> Iterator[None]:
    """Let a signal that would end the process on the spot raise SystemExit, so that workers are stopped on the way."""
    fatal = [number for number, handler in _handlers().items() if handler is signal.SIG_DFL]
    with _handling(fatal, lambda number, _: sys.exit(128 + number)):
        yield


@contextmanager
def signals_held(before_dying: Callable[[], None]) -> Iterator[None]:
    """Put off Python's signal handlers until the block ends.

    They raise an exception wherever the program happens to be. Inside xarray that leaves a lock held, for which its
    own clean-up then waits for ever. A signal without a handler raises nothing: it ends the process at once, after
    `before_dying`.
    """
    handlers = _handlers()
    held: list[int] = []

    def hold(number: int, frame: FrameType | None) -> None:
        if handlers[number] is signal.SIG_DFL:
            before_dying()
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        elif number == signal.SIGINT and number in held:  # a second Ctrl-C: the user will not wait
            handlers[number](number, frame)
        else:
            held.append(number)

    try:
        with _handling(handlers, hold):
            yield
    finally:
        for number in held:
            signal.raise_signal(number)


def _handlers() -> dict[int, Any]:
    """Those that may be replaced here. A signal that is ignored, as under nohup, stays so."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    handlers = {number: signal.getsignal(number) for number in _ENDING}
    return {number: handler for number, handler in handlers.items() if handler not in (signal.SIG_IGN, None)}


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, FrameType | None], Any]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in numbers:
            previous = signal.signal(number, handler)
            restore.callback(signal.signal, number, previous)
        yield
