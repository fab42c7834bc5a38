"""Complete elimination orders for a field, however dense it is."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.ordering import Heuristic, elimination_order
from sepset.engine.part import Part
from sepset.jit import kernel

_min_fill = kernel(elimination_order)

_EFFORT = 14.0  # Nanoseconds for each of an ordering's steps.
_FILL_EFFORT = 100  # About how many of those each edge of a wide field comes to.
_ALWAYS = 1e7  # Nanoseconds that any budget affords.


class Order(NamedTuple):
    variables: Ints
    work: float
    """Of finding it."""


def orders(field: Field, late: Flags, work: float, random: np.random.Generator) -> Iterator[Order]:
    """Orders in which the `late` variables come last, endlessly if `work` affords min-fill."""
    declared = Order(
        _completed(field, late, np.zeros(0, np.int64)), 0.0
    )  # It suits grids and chains.
    if _likely_work(field) > max(work / 3, _ALWAYS):
        yield declared
        return
    yield min_fill(field, late)
    yield declared
    while True:
        noise = random.choice([0.1, 0.4, 1.0]) * random.random(len(late))
        yield min_fill(field, late, noise, weighted=random.random() < 0.5)


def min_fill(
    field: Field, late: Flags, noise: Floats | float = 0.0, weighted: bool = True
) -> Order:
    sizes, ones = np.diff(field.state_start), np.ones(len(late))
    tables = np.arange(len(field.scope_start) - 1)
    graph = Part(sizes, sizes[:0], sizes[:0], tables, field.scope_start, field.scopes, 0.0)
    found = _min_fill(graph, Heuristic(sizes * ones if weighted else ones, ones + noise, late))
    return Order(_completed(field, late, found.order), _EFFORT * found.effort)


def _likely_work(field: Field) -> float:
    """Joining two variables also takes a step for each neighbour of the less connected one."""
    degrees = np.diff(field.edge_start)[field.scopes]
    joining = np.minimum.reduceat(degrees, field.scope_start[:-1]).sum()
    return _EFFORT * float(_FILL_EFFORT * len(field.scopes) + joining)


def _completed(field: Field, late: Flags, start: Ints) -> Ints:
    """Min-fill stops at a hopeless clique. What is left follows as declared, with hubs last."""
    left = np.ones(len(late), np.bool_)
    left[start] = False
    rest = np.flatnonzero(left)
    if len(rest):
        degrees = np.diff(field.edge_start)[rest] + 1
        doublings = np.log2(np.maximum(degrees / np.median(degrees), 1)).astype(np.int64)
        rest = rest[np.lexsort((doublings, late[rest]))]
    return np.concatenate([start, rest])
