"""What surrounds each task: its limits, and a way home for its errors and warnings."""

import os
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from sepset.data.partitioned import located
from sepset.errors import TooLarge
from sepset.limits import Limits, current_limits, limits

Result = TypeVar("Result")

_WORKING_SHARE = 0.5  # Of a worker's memory. Dask starts to spill its results at 0.6.


@dataclass(frozen=True)
class Caller:
    """What a task needs to know of the process that asked for it."""

    process: str
    limits: Limits

    @classmethod
    def here(cls) -> "Caller":
        return cls(_process(), current_limits())


def run(caller: Caller, partition: int, job: Callable[..., Result], *arguments: Any) -> Result:
    """On one thread, since Dask already runs a task on each."""
    worker = _worker()
    own = caller.limits._replace(memory=min(caller.limits.memory, _share_of(worker)), threads=1)
    remote = worker is not None and caller.process != _process()
    try:
        with limits(**own._asdict()), located(partition), _RELAY() if remote else nullcontext():
            return job(*arguments)
    except TooLarge as error:
        if error.budget == own.memory < caller.limits.memory:
            hint = "on this worker, that is a thread's share: give it more memory or fewer threads"
            error.args = (f"{error}; {hint}",)
        raise


def _process() -> str:
    return f"{socket.gethostname()} {os.getpid()}"


def _worker() -> Any:
    """None under Dask's local schedulers."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return distributed.get_worker()
    return None


def _share_of(worker: Any) -> int:
    if worker is None or not (limit := worker.memory_manager.memory_limit):
        return sys.maxsize
    return int(limit * _WORKING_SHARE / worker.state.nthreads)


class _Relay:
    """Sends warnings to the clients, which would otherwise only be in a worker's log.

    Python's filters belong to the whole process, so the tasks that run at once share one trap.
    """

    def __init__(self) -> None:
        self._lock, self._trap, self._tasks = threading.Lock(), ExitStack(), 0
        self._caught: dict[tuple[str, type[Warning]], None] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            self._tasks += 1
            if self._tasks == 1:
                self._trap.enter_context(warnings.catch_warnings())
                warnings.simplefilter("always", RuntimeWarning)
                warnings.showwarning = self._catch
        try:
            yield
        finally:
            with self._lock:
                self._send()
                self._tasks -= 1
                if not self._tasks:
                    self._trap.close()

    def _catch(self, message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        self._caught[str(message), category] = None

    def _send(self) -> None:
        from distributed import warn

        for warning in list(self._caught):
            warn(*warning)  # It also warns here, so the entry is removed afterwards.
            del self._caught[warning]


_RELAY = _Relay()
