"""Calls to the Graphviz library in PyGraphviz's wheels. It sees numbers, and never a name."""

import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from types import ModuleType
from typing import NamedTuple, TypeAlias

import numpy as np

from sepset.extras import import_extra

Pair: TypeAlias = tuple[float, float]
Edge: TypeAlias = tuple[str, str]
Options: TypeAlias = Mapping[str, object]
Subgraphs: TypeAlias = Mapping[str, tuple[Options, Iterable[str]]]

INCH = 72
"""Graphviz takes sizes in inches and gives places in points, which serve as pixels here."""

_LOCK = threading.Lock()  # Graphviz keeps its state in global variables.
_LONGEST_STEP = 14


class Sketch(NamedTuple):
    centres: dict[str, Pair]
    """With y down, and the origin anywhere."""
    curves: dict[Edge, list[Pair]]
    """From centre to centre. An edge without one is straight."""


def layout_library() -> ModuleType:
    return import_extra("pygraphviz", "plot", "laying out a graph")


def sketched(
    program: str,
    sizes: Mapping[str, Pair],
    edges: Mapping[Edge, Options],
    options: Options,
    *,
    start: Mapping[str, Pair] | None = None,
    subgraphs: Subgraphs | None = None,
) -> Sketch:
    """Run one of Graphviz's layout programs, with attributes for each edge and for the graph."""
    pygraphviz = layout_library()
    number = {name: str(index) for index, name in enumerate(sizes)}
    lines = [
        f"graph {_listed(options)}",
        'node [shape=box fixedsize=true label=""]',
        "edge [dir=none headclip=false tailclip=false]",
        *(f"{number[name]} {_box(size, start and start[name])}" for name, size in sizes.items()),
        *(f"{number[a]} -> {number[b]} {_listed(own)}" for (a, b), own in edges.items()),
        *(
            f"subgraph {title} {{ graph {_listed(own)} {' '.join(number[n] for n in names)} }}"
            for title, (own, names) in (subgraphs or {}).items()
        ),
    ]
    with _LOCK:
        graph = pygraphviz.AGraph(string="digraph {\n" + "\n".join(lines) + "\n}")
        try:
            graph.layout(program)
            places = {name: graph.get_node(number[name]).attr["pos"] for name in sizes}
            splines = {(a, b): graph.get_edge(number[a], number[b]).attr["pos"] for a, b in edges}
        finally:
            graph.close()
    return Sketch(
        {name: _points(place)[0] for name, place in places.items()},
        {edge: _flattened(_points(spline)) for edge, spline in splines.items() if spline},
    )


def _listed(options: Options) -> str:
    return "[" + " ".join(f'{key}="{value}"' for key, value in options.items()) + "]"


def _box(size: Pair, centre: object) -> str:
    options: dict[str, object] = {"width": size[0] / INCH, "height": size[1] / INCH}
    if isinstance(centre, tuple):
        options["pos"] = f"{centre[0]},{-centre[1]}"
    return _listed(options)


def _points(text: str) -> list[Pair]:
    return [(float(x), -float(y)) for x, y in (point.split(",") for point in text.split())]


def _flattened(controls: Sequence[Pair]) -> list[Pair]:
    """A chain of cubic Bézier curves as short straight lines."""
    points = [controls[0]]
    for first in range(0, len(controls) - 1, 3):
        four = controls[first : first + 4]
        count = 4 + min(int(math.dist(four[0], four[3]) / _LONGEST_STEP), 24)
        along, powers = np.arange(1, count + 1)[:, None] / count, np.arange(4)
        weights = along**powers * (1 - along) ** powers[::-1] * [1, 3, 3, 1]
        points += [(x, y) for x, y in (weights @ four).tolist()]
    return points
