"""Work spread over threads, with results in order and a bounded amount in flight."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from sepset.limits import checkpoint, watched_by

Task = TypeVar("Task")
Result = TypeVar("Result")


def ordered_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Generator[Result, None, None]:
    if threads == 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads, thread_name_prefix="sepset")
    pending: deque[Future[Result]] = deque()
    caller, abandoned = copy_context(), Event()

    def check() -> None:
        """After Ctrl-C or an error, the tasks under way stop too."""
        if abandoned.is_set():
            raise CancelledError
        caller.copy().run(checkpoint)

    def watched(task: Task) -> Result:
        with watched_by(check):
            return function(task)

    try:
        for task in tasks:
            # The context holds the caller's `sp.limits`.
            pending.append(pool.submit(copy_context().run, watched, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
