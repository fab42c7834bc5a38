"""Shapes to PNG, through Matplotlib's Agg renderer. With no figure, no style or state plays in."""

import io
import math
import threading
import warnings
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from sepset.errors import DataError, TooLarge
from sepset.extras import import_extra
from sepset.plots.shapes import Line, Rect, Shape, Text

_MOST_DOTS, _LONGEST_SIDE, _LEAST_SCALE = 5e7, 32_000, 0.7
_FONT = "DejaVu Sans"  # Matplotlib ships it.
_SHIFTS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_LOCK = threading.Lock()  # Matplotlib's font caches are shared.


def painting_library() -> ModuleType:
    return import_extra("matplotlib.backends.backend_agg", "plot", "a PNG")


def painted(shapes: Sequence[Shape], width: float, height: float, scale: float) -> bytes:
    agg = painting_library()
    from PIL import Image

    scale = _affordable(scale, width, height)
    # At 72 dots an inch, a point of Matplotlib's is a pixel of ours.
    canvas = agg.RendererAgg(math.ceil(width * scale), math.ceil(height * scale), 72 * scale)
    with _LOCK:
        _warn_of_missing("".join(shape.words for shape in shapes if isinstance(shape, Text)))
        for shape in shapes:
            if isinstance(shape, Text):
                _write(canvas, shape, scale)
            else:
                _draw(canvas, _outline(shape) if isinstance(shape, Rect) else shape, scale)
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(file := io.BytesIO(), "png", compress_level=3, dpi=(96 * scale, 96 * scale))
    return file.getvalue()


def _affordable(scale: float, width: float, height: float) -> float:
    if not isinstance(scale, int | float) or not 0.1 <= scale < math.inf:
        raise DataError(f"a picture's scale is a number from 0.1 up, such as 2, not {scale!r}")
    most = min(math.sqrt(_MOST_DOTS / (width * height)), _LONGEST_SIDE / max(width, height))
    if most < min(scale, _LEAST_SCALE):
        size = f"{width:,.0f} × {height:,.0f} pixels"
        raise TooLarge(f"a picture of {size} is too large for a legible PNG; save it as .svg")
    return min(scale, most)


def _warn_of_missing(text: str) -> None:
    if missing := "".join(mark for mark in dict.fromkeys(text) if not _family_with(mark)):
        message = f"no installed font has {missing[:20]!r}, so the PNG has gaps; save it as .svg"
        warnings.warn(message, RuntimeWarning, stacklevel=4)


def _outline(rect: Rect) -> Line:
    left, top, right, bottom = *rect[:2], rect.left + rect.width, rect.top + rect.height
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return Line(corners, rect.outline, rect.fill)


def _draw(canvas: Any, line: Line, scale: float) -> None:
    from matplotlib.colors import to_rgba
    from matplotlib.path import Path
    from matplotlib.transforms import Affine2D

    pen = canvas.new_gc()
    pen.set_foreground(line.colour)
    pen.set_linewidth(line.width * (line.colour != "none"))
    pen.set_dashes(0, [3, 4] if line.dashed else None)
    upright = Affine2D.from_values(scale, 0, 0, -scale, 0, canvas.height)
    canvas.draw_path(pen, Path(line.points), upright, to_rgba(line.fill))


def _write(canvas: Any, text: Text, scale: float) -> None:
    if not text.words:
        return
    families = dict.fromkeys([_FONT, *filter(None, map(_family_with, text.words))])
    font, x = _font(tuple(families), text.size), text.x * scale
    if shift := _SHIFTS[text.anchor]:
        x -= shift * canvas.get_text_width_height_descent(text.words, font, False)[0]
    pen = canvas.new_gc()
    pen.set_foreground(text.colour)
    canvas.draw_text(pen, x, text.baseline * scale, text.words, font, 0)


@cache
def _font(families: tuple[str, ...], size: float) -> Any:
    from matplotlib.font_manager import FontProperties

    plain: dict[str, Any] = dict.fromkeys(["style", "variant", "weight", "stretch"], "normal")
    return FontProperties(family=list(families), size=size, **plain)


@cache
def _family_with(mark: str) -> str | None:
    """An installed font that has this character."""
    from matplotlib.font_manager import fontManager, get_font

    if mark.isascii():
        return _FONT
    plain = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    for font in sorted(plain, key=lambda font: (font.name != _FONT, font.name, font.fname)):
        try:
            if "Last Resort" not in font.name and get_font(font.fname).get_char_index(ord(mark)):
                return font.name
        except (OSError, RuntimeError):  # Matplotlib's list of fonts may be out of date.
            continue
    return None
