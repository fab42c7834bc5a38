"""A directed model, drawn with its plates. Lengths are in inches at the natural size."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sepset.errors import DataError
from sepset.graph import DirectedGraph
from sepset.plates.template import Template
from sepset.plates.verbs import PlateVerbs
from sepset.plots.canvas import AS_WRITTEN, axes, ink
from sepset.plots.graphviz import INCH, Pair, Sketch
from sepset.plots.layers import DOWN, layered
from sepset.plots.lettering import ems
from sepset.plots.placement import Placement, finished, placed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEIGHT, _PAD, _FOOT, _FONT = 0.46, 0.14, 0.12, 11.0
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
    def at(cls, pixels: Pair, width: float = 0.0) -> "Box":
        x, y = _inches(pixels)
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
    members = _plates(template, graph)
    widths = {name: max(_HEIGHT, _text_width(name) + 0.3) for name in graph.nodes}
    roomy = widths | {
        names[-1]: max(widths[names[-1]], 0.8 * _text_width(title))
        for title, names in members.items()
    }
    layout = _placed(graph, widths, roomy, list(members.values()))
    plates = {
        title: _plate([Box.at(layout.centres[name], roomy[name]) for name in names])
        for title, names in members.items()
    }
    drawing = Box(0, -layout.height / INCH, layout.width / INCH, 0)
    ax, scale = _fitted(ax, Box.around([drawing, *plates.values()], _PAD))
    for title, box in plates.items():
        _draw_plate(ax, title, box, scale)
    boxes = {name: Box.at(centre, widths[name]) for name, centre in layout.centres.items()}
    for (parent, child), route in layout.routes.items():
        points = list(map(_inches, route))
        for name, end in (parent, 0), (child, -1):
            if name not in template.inputs:
                points[end] = _rim(boxes[name], points[end])
        _draw_edge(ax, points, scale)
    for name, box in boxes.items():
        fill = _UNKNOWN if name in template.parameters else _SHADE if name in shaded else "none"
        _draw_node(ax, box, fill, name in template.inputs, scale)
        _write(ax, name, box.centre, scale, ha="center", va="center")
    return ax


def _without(graph: DirectedGraph, names: Iterable[str]) -> DirectedGraph:
    gone = set(names)
    kept = (name for name in graph.nodes if name not in gone)
    return DirectedGraph({name: [p for p in graph.parents(name) if p not in gone] for name in kept})


def _plates(template: Template, graph: DirectedGraph) -> dict[str, list[str]]:
    """The nodes on each, by its title. There are none if every node is a row's."""
    plates: dict[str, list[str]] = {}
    for name in graph.topological_order:
        if name in template.per:
            plates.setdefault(f"each {template.per[name]}", []).append(name)
        elif name not in template.parameters:
            plates.setdefault("rows", []).append(name)
    return {} if len(graph.nodes) in map(len, plates.values()) else plates


def _placed(
    graph: DirectedGraph, widths: dict[str, float], roomy: dict[str, float], plates: list[list[str]]
) -> Placement:
    """`roomy` widths keep space for the plates' titles."""
    sizes, kept = (
        {name: (width * INCH, _HEIGHT * INCH) for name, width in each.items()}
        for each in (widths, roomy)
    )
    if not plates:
        return placed(graph, sizes)
    return finished(
        layered(graph, kept, plates) or _stacked(graph, kept, plates), sizes, graph.edges
    )


def _stacked(graph: DirectedGraph, sizes: dict[str, Pair], plates: list[list[str]]) -> Sketch:
    """For a tangle: what is on no plate, and below it each plate, laid out by itself."""
    on_plates = {name for names in plates for name in names}
    outside = [name for name in graph.topological_order if name not in on_plates]
    centres, top = dict[str, Pair](), 0.0
    for names in filter(None, [outside, *plates]):
        band = placed(_without(graph, set(graph.nodes).difference(names)), sizes)
        centres |= {name: (x - band.width / 2, y + top) for name, (x, y) in band.centres.items()}
        top += band.height + DOWN
    return Sketch(centres, {})


def _inches(pixels: Pair) -> Pair:
    return pixels[0] / INCH, -pixels[1] / INCH


def _text_width(text: str) -> float:
    return ems(text) * _FONT / INCH


def _plate(members: Sequence[Box]) -> Box:
    box = Box.around(members, _PAD)
    return box._replace(bottom=box.bottom - _FOOT)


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
    backing = {"facecolor": ax.figure.get_facecolor(), "linewidth": 0, "pad": 0}  # Edges may cross.
    _write(ax, title, corner, 0.8 * scale, ha="right", va="bottom", style="italic", bbox=backing)


def _draw_node(ax: "Axes", box: Box, fill: Any, square: bool, scale: float) -> None:
    from matplotlib.patches import FancyBboxPatch

    shape = "square,pad=0" if square else f"round,pad=0,rounding_size={_HEIGHT / 2}"
    style = {"facecolor": fill, "edgecolor": ink(), "linewidth": 1.1 * scale}
    ax.add_patch(FancyBboxPatch(box[:2], *box.size, boxstyle=shape, **style))


def _draw_edge(ax: "Axes", points: Sequence[Pair], scale: float) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    # The head follows the last step, so that must be longer than the head.
    shaft = [point for point in points[1:-1] if math.dist(point, points[-1]) > _PAD]
    path = Path([points[0], *shaft, points[-1]])
    style = {"mutation_scale": 12 * scale, "linewidth": 0.9 * scale, "color": ink()}
    ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", **style))


def _rim(box: Box, near: Pair) -> Pair:
    """The nearest point on the outline of a round node."""
    (x, y), radius = box.centre, _HEIGHT / 2
    x = min(max(near[0], box.left + radius), box.right - radius)
    share = radius / math.dist((x, y), near)
    return x + share * (near[0] - x), y + share * (near[1] - y)
