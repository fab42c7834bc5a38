"""A directed model, drawn with its plates. Lengths are in inches at the natural size."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sepset.errors import DataError
from sepset.graph import DirectedGraph
from sepset.plates.template import Template
from sepset.plates.verbs import PlateVerbs
from sepset.plots.canvas import AS_WRITTEN, axes, ink
from sepset.plots.layout import Point, layered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT, _STEP, _PAD, _FONT = 0.46, 1.0, 0.16, 11.0
_LARGEST = 40.0
_SHADE, _UNKNOWN = ("grey", 0.4), ("C0", 0.2)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, boxes: Iterable["Box"], pad: float) -> "Box":
        left, bottom, right, top = zip(*boxes, strict=True)
        return cls(min(left) - pad, min(bottom) - pad, max(right) + pad, max(top) + pad)

    @classmethod
    def at(cls, point: Point, width: float = 0.0) -> "Box":
        x, y = point[0], -point[1] * _STEP
        return cls(x - width / 2, y - _HEIGHT / 2, x + width / 2, y + _HEIGHT / 2)

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2


def model(
    network: PlateVerbs,
    *,
    observed: str | Iterable[str] | None = None,
    parameters: bool = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """A Bayesian network or its posterior, with a plate for the rows and one for each grouping.

    Inputs are square, parameters are tinted, and the `observed` variables are shaded: by default
    those that training sees. `parameters=False` draws one row's variables alone.
    """
    if not isinstance(network, PlateVerbs):
        raise DataError(f"this draws a Bayesian network or posterior, not {type(network).__name__}")
    template = network._template
    seen = template.training.seen if template.parameters else ()
    shaded = {
        *template.inputs,
        *template.variables.selected(seen if observed is None else observed),
    }
    graph = template.graph if parameters else _without(template.graph, template.parameters)
    if not graph.nodes:
        raise DataError("the network has no variables to draw")
    bands = _bands(template, graph)
    widths = {name: max(_HEIGHT, _text_width(name) + 0.3) for name in graph.nodes}
    layout = layered(graph, [names for _, names in bands], widths)
    boxes = {name: Box.at(point, widths[name]) for name, point in layout.nodes.items()}
    plates = {
        title: _plate(title, [boxes[name] for name in names])
        for title, names in bands
        if title and len(bands) > 1
    }
    passing = (Box.at(point) for route in layout.routes for point in route)
    ax, scale = _fitted(ax, Box.around([*boxes.values(), *plates.values(), *passing], _PAD))
    for title, box in plates.items():
        _draw_plate(ax, title, box, scale)
    for (parent, child), route in zip(graph.edges, layout.routes, strict=True):
        _draw_edge(ax, boxes[parent], route[1:-1], boxes[child], scale)
    for name, box in boxes.items():
        fill = _UNKNOWN if name in template.parameters else _SHADE if name in shaded else "none"
        _draw_node(ax, box, fill, name in template.inputs, scale)
        _write(ax, name, box.centre, scale, ha="center", va="center")
    return ax


def _without(graph: DirectedGraph, names: Iterable[str]) -> DirectedGraph:
    gone = set(names)
    kept = (name for name in graph.nodes if name not in gone)
    return DirectedGraph({name: [p for p in graph.parents(name) if p not in gone] for name in kept})


def _bands(template: Template, graph: DirectedGraph) -> list[tuple[str, list[str]]]:
    """From the top: what the whole model shares, which has no title, then groups, then rows."""
    bands: dict[str, list[str]] = {"": []}
    rows: list[str] = []
    for name in graph.topological_order:
        if name in template.per:
            bands.setdefault(f"each {template.per[name]}", []).append(name)
        else:
            (bands[""] if name in template.parameters else rows).append(name)
    return [(title, names) for title, names in [*bands.items(), ("rows", rows)] if names]


def _text_width(text: str) -> float:
    from unicodedata import east_asian_width

    ems = (1.0 if c in "mwMW" or east_asian_width(c) in ("W", "F") else 0.62 for c in text)
    return sum(ems) * _FONT / 72


def _plate(title: str, members: Sequence[Box]) -> Box:
    box = Box.around(members, _PAD)
    return box._replace(right=box.right + 0.8 * _text_width(title))


def _fitted(ax: "Axes | None", whole: Box) -> tuple["Axes", float]:
    """The axes, and how much smaller than its natural size the drawing is on them."""
    width, height = whole.size
    scale = min(1.0, _LARGEST / max(width, height))
    given, ax = ax is not None, axes(ax, (width * scale, height * scale))
    if given:
        scale = min(ax.bbox.width / width, ax.bbox.height / height) / ax.figure.dpi
    ax.set(xlim=(whole.left, whole.right), ylim=(whole.bottom, whole.top), aspect="equal")
    ax.set_axis_off()
    return ax, scale


def _write(ax: "Axes", text: str, at: tuple[float, float], scale: float, **style: Any) -> None:
    ax.text(at[0], at[1], text, fontsize=max(_FONT * scale, 1.0), **style, **AS_WRITTEN)


def _draw_plate(ax: "Axes", title: str, box: Box, scale: float) -> None:
    from matplotlib.patches import Rectangle

    ax.add_patch(Rectangle(box[:2], *box.size, fill=False, edgecolor="grey", linewidth=scale))
    corner = (box.right - 0.06, box.bottom + 0.04)
    _write(ax, title, corner, 0.8 * scale, ha="right", va="bottom", style="italic")


def _draw_node(ax: "Axes", box: Box, fill: Any, square: bool, scale: float) -> None:
    from matplotlib.patches import FancyBboxPatch

    shape = "square,pad=0" if square else f"round,pad=0,rounding_size={_HEIGHT / 2}"
    style = {"facecolor": fill, "edgecolor": ink(), "linewidth": 1.1 * scale}
    ax.add_patch(FancyBboxPatch(box[:2], *box.size, boxstyle=shape, **style))


def _draw_edge(ax: "Axes", parent: Box, through: Sequence[Point], child: Box, scale: float) -> None:
    """It runs straight through each layer that it crosses, and bends only between them."""
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    down = math.copysign(_HEIGHT / 2, parent.top - child.top)
    centres = (Box.at(point).centre for point in through)
    inner = [(x, y + side * down) for x, y in centres for side in (1, -1)]
    start = _rim(parent, inner[0] if inner else child.centre)
    end = _rim(child, inner[-1] if inner else parent.centre)
    points, codes = [start], [Path.MOVETO]
    for corner, following in pairwise([*inner, end]):
        middle = np.add(corner, following) / 2
        points += [corner, end if following == end else tuple(middle)]
        codes += [Path.CURVE3] * 2
    path = Path(points, codes) if inner else Path([start, end], [Path.MOVETO, Path.LINETO])
    style = {"mutation_scale": 12 * scale, "linewidth": 0.9 * scale, "color": ink()}
    ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", **style))


def _rim(box: Box, towards: tuple[float, float]) -> tuple[float, float]:
    """Where an edge meets a node's top or bottom, nearer to the side that it comes from."""
    (x, y), radius = box.centre, _HEIGHT / 2
    flat = box.size[0] / 2 - radius
    x += flat * math.tanh((towards[0] - x) / 2)
    angle = math.atan2(towards[1] - y, towards[0] - x)
    return x + 0.6 * radius * math.cos(angle), y + math.copysign(radius, towards[1] - y)
