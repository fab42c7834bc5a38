"""Ctrl-C and other signals unwind the command, so that an unfinished output file is removed."""

import signal
import sys
import threading
from types import FrameType


def handle_signals() -> None:
    signal.signal(signal.SIGTERM, stop)
    # A closed terminal sends SIGHUP. nohup asks us to ignore that, and a shell's & Ctrl-C.
    for number in (signal.SIGINT, *([] if sys.platform == "win32" else [signal.SIGHUP])):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    sys.unraisablehook = _exit_again


def stop(number: int, frame: FrameType | None) -> None:
    """A signal may come while Numba wraps a kernel's result for Python.

    An exception there would be a `SystemError`, so it waits for the next step of the caller.
    """
    while frame is not None and frame.f_code.co_name != "_numba_unpickle":
        frame = frame.f_back
    if frame is None or frame.f_back is None:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
    frame.f_back.f_trace = lambda *_: stop(number, None)
    frame.f_back.f_trace_opcodes = True
    sys.settrace(lambda *_: None)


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
