"""What every reader needs in order to say where and why a file is wrong."""

import re

from sepset.errors import FormatError

_BLANKS = re.compile(r"\s*")


def fault(text: str, offset: int, message: str) -> FormatError:
    return FormatError(f"line {line_at(text, offset)}: {message}")


def line_at(text: str, offset: int) -> int:
    """The line of the first word from `offset` on, or else the last line of text."""
    blanks = _BLANKS.match(text, offset)
    position = min(blanks.end() if blanks else offset, len(text.rstrip()))
    return text.count("\n", 0, position) + 1


def excerpt(text: str) -> str:
    """The start of some text, quoted for a message."""
    line = text.strip().partition("\n")[0]
    return repr(line if len(line) <= 40 else line[:40] + "…")


def offset_of(word: str, text: str) -> int:
    """Where a whole word first stands between white space."""
    match = re.search(rf"(?<!\S){re.escape(word)}(?!\S)", text)
    return match.start() if match else 0


def unsupported(name: str, kind: str, allowed: str = "discrete chance") -> str:
    return f"{name!r} is {kind}; only networks of {allowed} nodes can be loaded from this format"
