"""The `sepset` command: arguments in, text out.

Start-up time is most of what a query costs, so the modules here import Rich and the table
libraries only inside the functions that need them.
"""

import gc
import os
import signal
import sys
import threading
from types import FrameType
from typing import NoReturn


def main() -> NoReturn:
    """Run the command as a whole process."""
    # Importing Numba makes many objects and no garbage: collecting during it, or at exit, is waste.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, _exit_cleanly)
    # A closed terminal sends SIGHUP, which nohup may have asked us to ignore.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _exit_cleanly)
    sys.unraisablehook = _exit_again
    from sepset.cli.app import run

    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # Already dealt with, but Python's own last flush would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def _exit_cleanly(number: int, _: FrameType | None) -> NoReturn:
    """Unwind, so that an unfinished output file is removed."""
    sys.exit(128 + number)


def _exit_again(lost: "sys.UnraisableHookArgs") -> None:
    """An exit is lost if its signal arrives in a finaliser or a callback from the compiler."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        number: int = signal.SIGINT
    elif isinstance(lost.exc_value, SystemExit) and isinstance(status := lost.exc_value.code, int):
        number = status - 128
    else:
        sys.__unraisablehook__(lost)
        return
    threading.Timer(0.05, signal.raise_signal, [number]).start()
