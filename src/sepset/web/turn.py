"""One job's time on the worker, which can end between any two passes of the engine.

The library limits each pass by its estimate, but one request may ask for thousands of passes.
"""

import time
from collections.abc import Callable
from typing import TypeVar

from sepset.errors import SepsetError
from sepset.limits import Limits, _chosen, current_limits

Result = TypeVar("Result")


class OutOfTime(SepsetError):
    """It is no `TooLarge`, which the library would answer by trying a slower way."""


class Turn:
    def __init__(self) -> None:
        self._start, self._ended = time.monotonic(), False

    def take(self, job: Callable[[], Result]) -> Result:
        watched = _Watched(*current_limits())
        watched.turn = self
        token = _chosen.set(watched)
        try:
            return job()
        finally:
            _chosen.reset(token)

    def end(self) -> None:
        self._ended = True

    def check(self, seconds: float) -> None:
        if self._ended or time.monotonic() - self._start > seconds:
            raise OutOfTime(
                f"this took over {seconds:g} seconds; diagnose fewer faults, add findings, "
                "or start the server with fewer tests or more --seconds"
            )


class _Watched(Limits):
    """Every pass reads its memory budget first, so that is a safe place to stop."""

    turn: Turn | None = None  # A copy made by `_replace` has none.

    @property
    def memory(self) -> int:
        if self.turn is not None:
            self.turn.check(self.seconds)
        return self[0]
