"""Compilation of the inner loops."""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from numbers import Number
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable)
_PACKAGE = "ocean_gapfill"
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


class _Announcer(event.Listener):
    """Says, once in a process, why the work pauses. Code that is loaded from disk raises no such event."""

    def __init__(self) -> None:
        self.cached: dict[Callable, bool] = {}  # by kernel; other packages' compilations are not ours to announce
        self.announced = False

    def on_start(self, compilation: event.Event) -> None:
        function = compilation.data["dispatcher"].py_func
        if function in self.cached and not self.announced:
            self.announced = True
            later = (
                "Later runs reuse them." if self.cached[function] else "To keep them, set NUMBA_CACHE_DIR to a folder."
            )
            logging.getLogger(_PACKAGE).warning("Compiling the numerical routines, which takes seconds. %s", later)

    def on_end(self, compilation: event.Event) -> None:
        """Numba requires it; there is nothing to add."""


_announcer = _Announcer()
event.register("numba:compile", _announcer)


class _Cache(FunctionCache):
    """Numba's cache on disk, which looks only at a kernel's own file, made to notice what it uses from others."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple:
        inputs = "\n".join(_compiled_in(self._py_func, set()))
        return (*super()._index_key(signature, codegen), sha256(inputs.encode()).hexdigest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (AttributeError, EOFError, ImportError, pickle.UnpicklingError):  # cut short, or of an older release
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk is no reason to stop the work
            super().save_overload(signature, compiled)


def _compiled_in(function: Any, visited: set[Callable]) -> Iterator[str]:
    """What goes into a kernel's machine code: its bytecode, the constants it reads, and the same of its callees."""
    visited.add(function)
    yield repr(function.__defaults__)
    for code in _with_inner(function.__code__):
        literals = [literal for literal in code.co_consts if not isinstance(literal, CodeType)]
        yield repr((code.co_code, code.co_names, literals))
        for name, value in _globals_named(code.co_names, function.__globals__):
            if is_jitted(value) and value.py_func not in visited:
                yield from _compiled_in(value.py_func, visited)
            elif isinstance(value, Number | str | tuple | np.ndarray):
                yield repr((name, value.tolist() if isinstance(value, np.ndarray) else value))


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of its comprehensions and inner functions."""
    yield code
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield from _with_inner(literal)


def _globals_named(names: Sequence[str], scope: dict[str, Any]) -> list[tuple[str, Any]]:
    """Each name with its value, whether that is a global or belongs to one of this package's modules."""
    modules = [value for value in map(scope.get, names) if isinstance(value, ModuleType)]
    scopes = [scope, *(vars(module) for module in modules if module.__name__.startswith(_PACKAGE))]
    return [(name, each[name]) for each in scopes for name in names if name in each]


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code for later runs: beside the source, or in the user's cache."""
    return _compiled(function)


def algebra_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, as BLAS takes them, and so several terms at once."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def kernel_part(function: Function) -> Function:
    """A part of other kernels that is too small to be worth a call, and is compiled into each of them."""
    return cast(Function, numba.njit(**_OPTIONS, inline="always")(function))


def _compiled(function: Function, **options: Any) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    try:
        compiled._cache = _Cache(function)  # as `cache=True` does with Numba's own class
        _announcer.cached[function] = True
    except RuntimeError:  # neither can be written; a shared temporary folder would let others plant code
        _announcer.cached[function] = False
    return cast(Function, compiled)
