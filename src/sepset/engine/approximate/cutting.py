"""Which variables to hold fixed, so that the rest can be summed in small tables.

Variables are eliminated smallest table first. When even that one is too large, a variable of it is
cut, which takes it out of every table at once.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.jit import hot, inlined, kernel

_HUB = 64  # Tables at which a variable's cost is no longer worth finding again at each change.


class _Groups(NamedTuple):
    """The scopes of the tables, and then of the results of eliminating. Link 0 ends a list."""

    start: Ints
    members: Ints
    spent: Flags
    head: Ints
    """(variables,) The first link of the list of each one's groups."""
    links: Ints
    """(links, 2) A group, and the next link."""
    counts: Ints
    """(variables,) How many unspent groups each is in."""
    gone: Flags
    marked: Flags
    clique: Ints


@kernel
def cutset(field: Field, bits: Floats, cap: float, appeal: Floats, noise: Floats) -> Flags:
    """Flag the variables to cut, so that no table passes `cap` bits. `bits` is each one's size.

    Those with more `appeal` are cut sooner, and `noise` breaks ties in the order.
    """
    n, groups = len(bits), len(field.scope_start) - 1
    room = len(field.scopes) + n * (int(cap) + 1) + 1
    graph = _Groups(
        np.zeros(groups + n + 1, np.int64),
        np.empty(room, np.int64),
        np.zeros(groups + n, np.bool_),
        np.zeros(n, np.int64),
        np.empty((room, 2), np.int64),
        np.zeros(n, np.int64),
        np.zeros(n, np.bool_),
        np.zeros(n, np.bool_),
        np.empty(n, np.int64),
    )
    for table in range(groups):
        _add(graph, table, field.scopes[field.scope_start[table] : field.scope_start[table + 1]])
    cut, keys = np.zeros(n, np.bool_), np.zeros(n)
    # After a comprehension, Numba would drop the writes to `graph` below as dead code.
    waiting: list[tuple[float, Any]] = list(zip(keys, range(n)))  # noqa: B905
    while waiting:
        key, variable = heapq.heappop(waiting)
        if graph.gone[variable] or key != keys[variable]:
            continue
        count, size = _gather(graph, variable, bits)
        if size + noise[variable] > key:
            keys[variable] = size + noise[variable]
            heapq.heappush(waiting, (keys[variable], variable))
            continue
        if size <= cap or count == 1:
            _eliminate(graph, groups, count)
            groups += 1
        else:
            chosen = _busiest(graph, count, appeal)
            cut[chosen] = graph.gone[chosen] = True
            count = _gather(graph, chosen, bits)[0]
        for other in graph.clique[:count]:
            if keys[other] and (graph.counts[other] < _HUB or other == variable):
                keys[other] = 0.0
                heapq.heappush(waiting, (0.0, other))
    return cut


@inlined
def _add(graph: _Groups, group: int, scope: Ints) -> None:
    at = graph.start[group]
    for variable in scope:
        graph.members[at] = variable
        at += 1
        graph.links[at, 0], graph.links[at, 1] = group, graph.head[variable]
        graph.head[variable] = at
        graph.counts[variable] += 1
    graph.start[group + 1] = at


@hot
def _gather(graph: _Groups, variable: int, bits: Floats) -> tuple[int, float]:
    """List a variable and then its neighbours in `clique`. Returns their count and their bits."""
    graph.clique[0], graph.marked[variable] = variable, True
    count, size, link, previous = 1, bits[variable], graph.head[variable], 0
    while link:
        group, following = graph.links[link, 0], graph.links[link, 1]
        if graph.spent[group] and previous:
            graph.links[previous, 1] = following
        else:
            previous = link
        for i in range(graph.start[group], 0 if graph.spent[group] else graph.start[group + 1]):
            other = graph.members[i]
            if not (graph.gone[other] or graph.marked[other]):
                graph.clique[count], graph.marked[other] = other, True
                count, size = count + 1, size + bits[other]
        link = following
    for other in graph.clique[:count]:
        graph.marked[other] = False
    return count, size


@inlined
def _eliminate(graph: _Groups, result: int, count: int) -> None:
    link = graph.head[graph.clique[0]]
    while link:
        group, link = graph.links[link, 0], graph.links[link, 1]
        for i in range(graph.start[group], 0 if graph.spent[group] else graph.start[group + 1]):
            graph.counts[graph.members[i]] -= 1
        graph.spent[group] = True
    graph.gone[graph.clique[0]] = True
    _add(graph, result, graph.clique[1:count])


@inlined
def _busiest(graph: _Groups, count: int, appeal: Floats) -> int:
    best = graph.clique[0]
    for other in graph.clique[1:count]:
        if graph.counts[other] * appeal[other] > graph.counts[best] * appeal[best]:
            best = other
    return int(best)
