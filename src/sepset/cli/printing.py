"""Plain text for people and JSON for programs.

Tables are laid out here and not by Rich, whose import would take longer than most queries.
"""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_BAR_CELLS = 24
_EIGHTHS = " ▏▎▍▌▋▊▉█"


def show(lines: Iterable[str]) -> None:
    sys.stdout.write("".join(f"{printable(line)}\n" for line in lines))


def show_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2, allow_nan=False) + "\n")


def finite(value: Any) -> Any:
    """With null in place of each infinity and NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: finite(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def notify(message: str) -> None:
    """One line on standard error."""
    print(f"sepset: {printable(message)}", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Text with escapes in place of what would control the terminal or cannot be encoded."""
    if not text.isprintable():
        text = "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
    return encodable(text, sys.stdout.encoding or "utf-8")


def encodable(text: str, encoding: str = "utf-8") -> str:
    """With escapes for what the encoding lacks. UTF-8 lacks only lone surrogates."""
    return text.encode(encoding, "backslashreplace").decode(encoding)


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    """The lines of a table whose rows are equally long."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def probability_cells(probability: float) -> tuple[str, str]:
    """A number and a bar. Only a certainty is shown as 0 or 1."""
    number = f"{probability:.4f}"
    if number == "0.0000" and probability > 0:
        number = f"{probability:.1e}"
    elif number == "1.0000" and probability < 1 - 1e-12:
        number = ">0.9999"
    return number, _bar(probability)


def interval_heading(level: float) -> str:
    return f"{100 * level:.10g}% interval"


def interval_cell(ends: Iterable[float]) -> str:
    return " to ".join(probability_cells(end)[0] for end in ends)


def measured(value: float, spread: float) -> str:
    """To four digits of its spread, so that a narrow range far from 0 keeps its ends apart."""
    if not (0 < spread < math.inf and 0 < abs(value) < math.inf):
        return f"{value:.15g}"
    places = 3 - math.floor(math.log10(spread))
    digits = min(places + 1 + math.floor(math.log10(abs(value))), 15)
    if -6 < places < 10:
        return f"{value:z.{max(places, 0)}f}"
    return f"{value:.{max(digits, 1)}g}"


def _bar(fraction: float) -> str:
    if printable(_EIGHTHS) != _EIGHTHS:
        return "#" * round(fraction * _BAR_CELLS)
    whole, part = divmod(round(fraction * _BAR_CELLS * 8), 8)
    return (_EIGHTHS[8] * whole + _EIGHTHS[part]).rstrip()


def _width(text: str) -> int:
    if text.strip(_EIGHTHS).isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
