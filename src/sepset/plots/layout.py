"""Positions for a directed graph in layers, after Sugiyama, Tagawa and Toda."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from sepset.graph import DirectedGraph

Place: TypeAlias = str | tuple[str, str, int]
"""A node, or where the edge between two nodes crosses a layer."""
Links: TypeAlias = Mapping[Place, Sequence[Place]]
Point: TypeAlias = tuple[float, int]
"""The distance across, and the layer, counted from the top."""

_GAP, _SWEEPS = 0.25, 12


class Layout(NamedTuple):
    nodes: dict[str, Point]
    routes: list[list[Point]]
    """For each edge of the graph, a point in each layer from the parent's to the child's."""


def layered(
    graph: DirectedGraph, bands: Sequence[Sequence[str]], widths: Mapping[str, float]
) -> Layout:
    """Each band of nodes has layers of its own, so a box around it holds no other node."""
    depth: dict[Place, int] = {}
    for band in bands:
        top = max(depth.values(), default=-1) + 1
        depth.update((name, top + own) for name, own in _depths(graph, band).items())
    routes = [_route(parent, child, depth) for parent, child in graph.edges]
    layers: list[list[Place]] = [[] for _ in range(max(depth.values()) + 1)]
    for place, level in depth.items():
        layers[level].append(place)
    above: dict[Place, list[Place]] = {place: [] for place in depth}
    below: dict[Place, list[Place]] = {place: [] for place in depth}
    for route in routes:
        for upper, lower in pairwise(sorted(route, key=depth.__getitem__)):
            above[lower].append(upper)
            below[upper].append(lower)
    across = _across(_untangled(layers, above, below), above, below, widths)
    return Layout(
        {name: (across[name], depth[name]) for name in graph.nodes},
        [[(across[place], depth[place]) for place in route] for route in routes],
    )


def _depths(graph: DirectedGraph, band: Sequence[str]) -> dict[str, int]:
    """Each node as low as can be, and then raised to its parents where that shortens its edges."""
    members = set(band)
    order = [name for name in graph.topological_order if name in members]
    depth: dict[str, int] = {}
    for name in reversed(order):
        depth[name] = min((depth[c] - 1 for c in graph.children(name) if c in members), default=0)
    for name in order:
        parents = [depth[parent] for parent in graph.parents(name) if parent in members]
        if parents and len(parents) >= len(graph.children(name)):
            depth[name] = max(parents) + 1
    top = min(depth.values())
    return {name: depth[name] - top for name in order}


def _route(parent: str, child: str, depth: dict[Place, int]) -> list[Place]:
    """Adds the crossings to `depth`."""
    step = 1 if depth[child] > depth[parent] else -1
    levels = range(depth[parent] + step, depth[child], step)
    crossings: dict[Place, int] = {(parent, child, level): level for level in levels}
    depth.update(crossings)
    return [parent, *crossings, child]


def _untangled(layers: list[list[Place]], above: Links, below: Links) -> list[list[Place]]:
    """The order with the fewest crossings that sorting by neighbours' mean ranks comes upon."""
    tried = [layers]
    for sweep in range(2 * _SWEEPS):
        links, step = (below, -1) if sweep % 2 else (above, 1)
        swept = [tried[-1][::step][0]]
        for layer in tried[-1][::step][1:]:
            swept.append(_sorted_by(layer, swept[-1], links))
        tried.append(swept[::step])
    return min(tried, key=lambda order: sum(_crossings(*two, below) for two in pairwise(order)))


def _sorted_by(layer: list[Place], beside: list[Place], links: Links) -> list[Place]:
    """A place with no link that way stays where it is."""
    rank = {place: index for index, place in enumerate(beside)}
    linked = [place for place in layer if links[place]]
    moved = iter(sorted(linked, key=lambda place: _mean([rank[other] for other in links[place]])))
    return [next(moved) if links[place] else place for place in layer]


def _crossings(upper: list[Place], lower: list[Place], below: Links) -> int:
    rank = {place: index for index, place in enumerate(lower)}
    ends = np.array([end for place in upper for end in sorted(rank[p] for p in below[place])])
    return sum(int((ends[:index] > end).sum()) for index, end in enumerate(ends))


def _across(
    layers: list[list[Place]], above: Links, below: Links, widths: Mapping[str, float]
) -> dict[Place, float]:
    """Each place as near to its neighbours as the order and the widths in its layer allow."""
    from scipy.optimize import isotonic_regression

    packed = []
    across: dict[Place, float] = {}
    for layer in layers:
        sizes = np.array([widths[p] + _GAP if isinstance(p, str) else _GAP / 2 for p in layer])
        packed.append(sizes.cumsum() - sizes / 2 - sizes.sum() / 2)
        across.update(zip(layer, packed[-1], strict=True))
    for _ in range(4 * _SWEEPS):
        for layer, offsets in zip(layers, packed, strict=True):
            near = [[across[other] for other in (*above[p], *below[p])] or [0.0] for p in layer]
            wanted, pulls = np.array(list(map(_mean, near))), list(map(len, near))
            shifts = isotonic_regression(wanted - offsets, weights=pulls).x
            across.update(zip(layer, (shifts + offsets).tolist(), strict=True))
    return across


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
