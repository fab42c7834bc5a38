"""A line on standard error that shows how far some long work has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[float | None], None]
"""Takes the share of the work that is done, if that is known."""

_PATIENCE_SECONDS, _PAUSE_SECONDS = 0.5, 0.1


def unreported(_: float | None) -> None:
    pass


@contextmanager
def reported(work: str | Callable[[], str], wanted: bool | None) -> Iterator[Report]:
    """Unless `wanted` says otherwise, only a terminal gets the line. It is wiped at the end."""
    if not (sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted):
        yield unreported
        return
    start = time.monotonic()
    due, width = start + _PATIENCE_SECONDS, 0

    def report(share: float | None) -> None:
        nonlocal due, width
        if (now := time.monotonic()) >= due:
            words = work if isinstance(work, str) else work()
            line = f"{words}: {'' if share is None else f'{share:.0%}, '}{now - start:.0f} s"
            due, width = now + _PAUSE_SECONDS, max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


def part_of(report: Report, index: int, parts: int) -> Report:
    """For one of some equal parts of the work."""
    if report is unreported:
        return report
    return lambda share: report((index + (share or 0)) / parts)
