"""Layouts without layers, by Graphviz's neato: from the graph's distances, or as an author drew."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from sepset.plots.graphviz import INCH, Edge, Options, Pair, Sketch, sketched
from sepset.plots.layers import ACROSS, DOWN

_FARTHEST = 4.0
_MOST_ROUTED = 150
"""Edges that Graphviz leads around the boxes, at a cubic cost. More stay straight."""


def by_distance(sizes: Mapping[str, Pair], edges: Sequence[Edge]) -> Sketch:
    return _freely("neato", sizes, edges, {"mode": "sgd", "start": 1})


def as_stored(
    sizes: Mapping[str, Pair], edges: Sequence[Edge], positions: Mapping[str, Pair]
) -> Sketch | None:
    """None if a node has no place, or most share one, as when no editor made the file."""
    points = np.array([positions[name] for name in sizes if name in positions], float)
    if len(points) < len(sizes) or 2 * len(np.unique(points, axis=0)) <= len(points):
        return None
    boxes = np.array(list(sizes.values())) + 1.5 * ACROSS
    first, second = np.triu_indices(len(points), 1)
    room = np.abs(points[first] - points[second]) / (boxes[first] + boxes[second]) * 2
    # Bars make boxes taller than their author's were, so each axis has its own scale.
    shapes = [np.array([1.0, tall]) for tall in (1, 1.25, 0.8, 1.6, 2, 2.5, 3)]
    rooms = [(room * shape).max(axis=1).min(initial=1e9) for shape in shapes]
    shape, least = max(zip(shapes, rooms, strict=True), key=lambda two: two[1] ** 2 / two[0][1])
    # A few boxes that nearly coincide would spread the rest far, so they are pushed apart instead.
    extent = np.maximum(np.ptp(points, axis=0) * shape, 1)
    most = _FARTHEST * math.sqrt(boxes.prod(axis=1).sum() / max(extent.prod(), 1))
    crowded = least * max(most, _FARTHEST) < 1
    points *= shape * (max(most / 2, 1) if crowded else 1 / least)
    start = {name: (x, y) for name, (x, y) in zip(sizes, points.tolist(), strict=True)}
    return _freely("nop", sizes, edges, {} if crowded else {"overlap": "true"}, start)


def _freely(
    program: str,
    sizes: Mapping[str, Pair],
    edges: Sequence[Edge],
    options: Options,
    start: Mapping[str, Pair] | None = None,
) -> Sketch:
    usual = np.mean([math.hypot(*size) for size in sizes.values()]) + DOWN
    area = np.mean([(width + ACROSS) * (height + DOWN) for width, height in sizes.values()])
    # A hub's neighbours need room around it.
    degrees = Counter(name for edge in edges for name in edge)
    reach = {name: max(usual, math.sqrt(area * degree / 2)) for name, degree in degrees.items()}
    own = {(a, b): {"len": max(reach[a], reach[b]) / INCH} for a, b in edges}
    splines = "true" if max(len(edges), len(sizes)) <= _MOST_ROUTED else "none"
    apart = {"overlap": "vpsc", "sep": f"+{ACROSS / 2}", "esep": "+4", "splines": splines}
    return sketched(program, sizes, own, {**apart, **options}, start=start)
