"""How functions are compiled with Numba, and cached between runs."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from sepset.interrupts import Interruptible

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "compiling for this machine; later runs will start quickly"

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_unsaid = [f"sepset: {COMPILING}"]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, pipeline_class=Interruptible, **_OPTIONS)(function)
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        compiled._cache = _FolderCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def hot(function: Function) -> Function:
    """A helper that allocates nothing, and so is spared atomic reference counts on its arrays."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A hot helper that is too small to be worth a call."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function))


def spliced(function: Function) -> Function:
    """A helper pasted into its caller before typing, which lets it hand hot code an array view."""
    return cast(Function, numba.njit(inline="always")(function))


@contextmanager
def on_first_compile(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` once if a kernel is not in the cache and has to be compiled."""
    _unsaid.clear()  # The caller says it.
    with event.install_listener("numba:compile", _Once(callback)):
        yield


class _Once(event.Listener):  # type: ignore[misc]
    def __init__(self, callback: Callable[[], object]) -> None:
        self._pending = [callback]

    def on_start(self, _: object) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba notices a change in a kernel's own file only, but kernels call across files.

    Keying on its folder, and on those above it in its layer, stops an upgrade from running stale
    machine code.
    """

    def _index_key(self, signature: object, codegen: object) -> object:
        folder = Path(self._py_func.__code__.co_filename).parent
        return super()._index_key(signature, codegen), _digest(folder)

    def load_overload(self, signature: object, context: object) -> object:
        if (found := super().load_overload(signature, context)) is None:
            _say_compiling()
        return found


def _say_compiling() -> None:
    """Once, and only to someone who is waiting at a terminal or a notebook."""
    if sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        with suppress(IndexError):
            print(_unsaid.pop(), file=sys.stderr, flush=True)


@cache
def _digest(folder: Path) -> str:
    package = Path(__file__).parent
    folders = [folder, *(above for above in folder.parents if package in above.parents)]
    kernels = sorted(path for each in folders for path in each.glob("*.py"))
    sources = [Path(__file__), package / "interrupts.py", *kernels]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
