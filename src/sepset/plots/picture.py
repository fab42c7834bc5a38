"""A finished drawing, as SVG or PNG."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path

from sepset.atomic import replacing
from sepset.display import is_picture
from sepset.errors import FormatError
from sepset.plots.lettering import ems
from sepset.plots.shapes import FAINT, PAPER, Line, Rect, Shape, Text

_NOTE_SIZE, _NOTE_STEP, _MARGIN = 10.0, 14.0, 8.0


@dataclass(frozen=True, repr=False)
class Picture:
    """It shows itself in a notebook. Its size is in pixels."""

    width: float
    height: float
    description: str
    _shapes: tuple[Shape, ...]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as `.svg` or `.png`. If that fails, an earlier file is left as it was."""
        if not is_picture(path):
            raise FormatError(f"{os.fspath(path)}: a picture is saved as .svg or .png")
        data = self.png() if Path(path).suffix.lower() == ".png" else self.svg().encode()
        with replacing(path) as temporary:
            temporary.write_bytes(data)

    def svg(self) -> str:
        """A document with real text, and with no script, style sheet or link."""
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(self.description)}" '
            'font-family="DejaVu Sans, Verdana, sans-serif" xml:space="preserve">'
        )
        return "\n".join([head, *map(_element, self._shapes), "</svg>\n"])

    def png(self, scale: float = 2.0) -> bytes:
        """With `scale` dots to a pixel, or fewer if the picture is huge."""
        from sepset.plots.raster import painted

        return painted(self._shapes, self.width, self.height, scale)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"Picture({self.description}, {self.width:.0f} × {self.height:.0f})"


def on_paper(
    shapes: Iterable[Shape], width: float, height: float, description: str, notes: Iterable[str]
) -> Picture:
    """With a line below the drawing for each note."""
    lines = [
        Text(_MARGIN, height + _NOTE_STEP * index + 8, note, _NOTE_SIZE, FAINT)
        for index, note in enumerate(notes)
    ]
    width = round(max([width, *(ems(line.words) * _NOTE_SIZE + 2 * _MARGIN for line in lines)]))
    height = round(lines[-1].baseline + _MARGIN if lines else height)
    return Picture(width, height, description, (Rect(0, 0, width, height, PAPER), *shapes, *lines))


def _element(shape: Shape) -> str:
    if isinstance(shape, Rect):
        place = 'x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"'.format(*shape[:4])
        return f'<rect {place} fill="{shape.fill}" stroke="{shape.outline}"/>'
    if isinstance(shape, Line):
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        pen = ' stroke-dasharray="3 4"' * shape.dashed
        pen += f' stroke-width="{shape.width:.2f}"' * (shape.width != 1)
        return f'<polyline points="{points}" fill="{shape.fill}" stroke="{shape.colour}"{pen}/>'
    style = f'font-size="{shape.size:g}" fill="{shape.colour}" text-anchor="{shape.anchor}"'
    words = escape(shape.words) + (f"<title>{escape(shape.whole)}</title>" if shape.whole else "")
    return f'<text x="{shape.x:.1f}" y="{shape.baseline:.1f}" {style}>{words}</text>'
