"""One job's time on the worker, which can end between any two passes or slices of the engine.

The library limits each pass by its estimate, but one request may ask for thousands of passes.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sepset.errors import SepsetError
from sepset.limits import current_limits, watched_by

Result = TypeVar("Result")


class OutOfTime(SepsetError):
    """It is no `TooLarge`, which the library would answer by trying a slower way."""


class Turn:
    def __init__(self) -> None:
        self._start, self._ended = time.monotonic(), False

    def take(self, job: Callable[[], Result]) -> Result:
        with watched_by(partial(self._check, current_limits().seconds)):
            return job()

    def end(self) -> None:
        self._ended = True

    def _check(self, seconds: float) -> None:
        if self._ended or time.monotonic() - self._start > seconds:
            raise OutOfTime(
                f"this took over {seconds:g} seconds; diagnose fewer faults, add findings, "
                "or start the server with fewer tests or more --seconds"
            )
