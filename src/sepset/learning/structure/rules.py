"""Constraints, checked and put in the form that every search uses."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.engine.structure.records import MAX_ENTRIES
from sepset.errors import DataError, ModelError
from sepset.learning.structure.problem import CodedTable, Constraints
from sepset.learning.structure.scores import check_family


class Rules(NamedTuple):
    """Within the searches, a graph is indexed [child, parent], so that a family is a row."""

    required: Flags
    fixed: Flags
    """Edges that may be neither added nor removed."""
    max_parents: int
    start: Flags
    """A graph that keeps the rules."""


def rules_of(table: CodedTable, constraints: Constraints) -> Rules:
    count, cap = len(table.sizes), constraints.max_parents
    if cap is not None and (not isinstance(cap, int | np.integer) or cap < 0):
        raise DataError(f"max_parents must be a whole number from 0 up, not {cap!r}")
    cap = count if cap is None else min(int(cap), count)
    required, forbidden, start = (
        _families(graph, count)
        for graph in (constraints.required, constraints.forbidden, constraints.start)
    )
    if (required & forbidden).any():
        raise ModelError("an edge is both required and forbidden")
    if required.sum(axis=1).max() > cap:
        raise ModelError(f"the required edges give a column more than max_parents={cap} parents")
    if len(parents_first(required)) < count:
        raise ModelError("the required edges form a cycle")
    for child in np.flatnonzero(required.any(axis=1)).tolist():
        check_family(table, child, np.flatnonzero(required[child]).tolist())
    fixed = required | forbidden | np.outer(table.sizes > 0, table.sizes == 0)
    np.fill_diagonal(fixed, True)
    return Rules(required, fixed, cap, with_edges(table, required, start & ~fixed, cap))


def with_edges(table: CodedTable, graph: Flags, wanted: Flags, cap: int) -> Flags:
    """`graph` with each wanted edge in turn, unless it makes a cycle or too large a family."""
    graph = graph.copy()
    below = descendants(graph)
    for child, parent in np.argwhere(wanted).tolist():
        parents = [*np.flatnonzero(graph[child]).tolist(), parent]
        fits = len(parents) <= cap and table.entries(child, parents) <= MAX_ENTRIES
        if fits and not below[child, parent]:
            graph[child, parent] = True
            below[below[:, parent]] |= below[child]
    return graph


def parents_first(graph: Flags) -> Ints:
    """A topological order. It lacks the variables in or below a cycle."""
    waiting, layers = graph.sum(axis=1), [np.empty(0, np.int64)]
    while len(ready := np.flatnonzero(waiting == 0)):
        layers.append(ready)
        waiting -= graph[:, ready].sum(axis=1)
        waiting[ready] = -1
    return np.concatenate(layers)


def descendants(graph: Flags) -> Flags:
    """Row v flags v and all that is below it."""
    below = np.eye(len(graph), dtype=np.bool_)
    order = parents_first(graph)[::-1]
    for child in order[graph[order].any(axis=1)]:
        below[graph[child]] |= below[child]
    return below


def _families(graph: Flags | None, count: int) -> Flags:
    if graph is None:
        return np.zeros((count, count), np.bool_)
    return np.array(graph, np.bool_).reshape(count, count).T.copy()
