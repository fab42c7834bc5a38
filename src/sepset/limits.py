"""The memory, the threads and the time that sepset may use."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from sepset.errors import DataError, TooLarge

DEFAULT_MEMORY = "4GB"
DEFAULT_SECONDS = 300.0

_SIZE = re.compile(r"(\d+\.?\d*(?:e\d+)?) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_LARGEST_PLAN = 2**37  # Bytes: 2**32 entries with their offset tables.
_UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB", "EB")
_TIMES = (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60))


class Limits(NamedTuple):
    memory: int
    """Bytes of working memory for inference, over all threads."""
    threads: int
    seconds: float = DEFAULT_SECONDS
    """The longest exact answer that is attempted, as estimated for one core."""


_chosen: ContextVar[Limits | None] = ContextVar("sepset.limits", default=None)
_check: ContextVar[Callable[[], None] | None] = ContextVar("sepset.check", default=None)


@contextmanager
def limits(
    memory: float | str | None = None, threads: int | None = None, seconds: float | None = None
) -> Iterator[Limits]:
    """Set the memory budget (bytes, or text such as "8GB"), threads and time, inside a `with`.

    `seconds` bounds the estimated time of one exact answer; no clock is read. The defaults come
    from SEPSET_MEMORY, SEPSET_THREADS and SEPSET_SECONDS, or else are 4 GB, every core and 300.
    """
    outer = current_limits()
    inner = Limits(
        outer.memory if memory is None else _as_bytes(memory),
        outer.threads if threads is None else _as_threads(threads),
        outer.seconds if seconds is None else _as_seconds(seconds),
    )
    token = _chosen.set(inner)
    try:
        yield inner
    finally:
        _chosen.reset(token)


@contextmanager
def watched_by(check: Callable[[], None]) -> Iterator[None]:
    """Inside a `with`, call `check` wherever work can safely stop. It stops the work by raising."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def checkpoint() -> None:
    if check := _check.get():
        check()


def current_limits() -> Limits:
    checkpoint()  # Every pass reads its limits first.
    return _chosen.get() or _from_environment()


def too_large(work: str, needed: float, budget: int, seconds: float | None = None) -> TooLarge:
    amount = "over 10 EB" if needed > 1e19 else readable_bytes(needed)
    message = f"{work} needs {amount}, and the memory budget is {readable_bytes(budget)}; "
    if budget < needed < _LARGEST_PLAN:
        message += "raise it with sp.limits(memory=...), --memory or SEPSET_MEMORY"
    else:
        message += "no plan can be that large, but more evidence would shrink it"
    return TooLarge(message, needed, budget, seconds)


def too_slow(
    work: str, seconds: float, needed: float, chosen: Limits, memory_helps: bool
) -> TooLarge:
    message = f"{work} needs {readable_bytes(needed)} and about {readable_seconds(seconds)}"
    ways = "raise it with sp.limits(seconds=...), --seconds or SEPSET_SECONDS"
    if needed > chosen.memory:
        message = (
            f"{work} needs {readable_bytes(needed)}, or about {readable_seconds(seconds)} in slices"
            f" that fit the memory budget of {readable_bytes(chosen.memory)}"
        )
        ways += ", allow more memory" * memory_helps
    message += f", and the time limit is {readable_seconds(chosen.seconds)}; {ways}"
    return TooLarge(f"{message}, or give more evidence", needed, chosen.memory, seconds)


def readable_seconds(seconds: float) -> str:
    unit, length = next((time for time in _TIMES if seconds >= 2 * time[1]), ("s", 1))
    return f"{float(f'{seconds / length:.2g}'):,g} {unit}"


def readable_bytes(count: float) -> str:
    power = next((p for p in range(len(_UNITS)) if count < 999.5 * 1000**p), len(_UNITS) - 1)
    return f"{count / 1000**power:.3g} {_UNITS[power]}"


@cache
def _from_environment() -> Limits:
    import numba

    return Limits(
        _as_bytes(os.environ.get("SEPSET_MEMORY") or DEFAULT_MEMORY),
        _as_threads(os.environ.get("SEPSET_THREADS") or numba.config.NUMBA_NUM_THREADS),
        _as_seconds(os.environ.get("SEPSET_SECONDS") or DEFAULT_SECONDS),
    )


def _as_bytes(memory: float | str) -> int:
    if match := _SIZE.fullmatch(str(memory).strip().replace("e+", "e")):
        number, prefix, binary = match.groups()
        power = " kmgt".index((prefix or " ").lower())
        if 1 <= (count := float(number) * (1024 if binary else 1000) ** power) < 2**63:
            return int(count)
    raise DataError(f"the memory budget must be a size such as 8GB, not {memory!r}")


def _as_seconds(seconds: float | str) -> float:
    with suppress(TypeError, ValueError):
        if float(seconds) > 0:
            return float(seconds)
    raise DataError(f"the time limit must be a number of seconds above 0, not {seconds!r}")


def _as_threads(threads: int | str) -> int:
    if not str(threads).isdecimal() or int(threads) < 1:
        raise DataError(f"the number of threads must be a whole number from 1 up, not {threads!r}")
    return int(threads)
