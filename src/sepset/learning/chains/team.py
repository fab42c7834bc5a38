"""Threads for many short rounds of work.

A round takes a few milliseconds, which is too short to start threads or to make a future for each
task, as `ordered_map` does. Here the threads stay, and the caller works beside them.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from sepset.limits import checkpoint


class Team:
    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(max(size - 1, 1), thread_name_prefix="sepset")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def each(self, run: Callable[[int, int], None], count: int) -> None:
        """Call `run(task, thread)` for each of `count` tasks, on whichever thread is free."""
        tasks = deque(range(count))

        def work(thread: int) -> None:
            while True:
                checkpoint()
                try:
                    task = tasks.popleft()
                except IndexError:
                    return
                run(task, thread)

        try:
            others = [self._pool.submit(work, thread) for thread in range(1, min(self.size, count))]
            work(0)
        finally:
            tasks.clear()  # After Ctrl-C, the others stop with the task in hand.
        for other in others:
            other.result()
