"""Iterated local search over orders: force a few moves, repair around them, and undo a loss."""

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.engine.structure.memo import FULL, USED, Memo, changed, has, look_up, toggle
from sepset.engine.structure.orders import FAMILY, ORDER, PLACE, Walk, move, random_below
from sepset.engine.structure.records import Scoring
from sepset.jit import hot, inlined, kernel

_LONGEST_KICK = 3


@kernel
def advance(memo: Memo, scoring: Scoring, walk: Walk, graph: Flags, tasks: Ints, quota: int) -> int:
    """Do tasks until `quota` families are new or the memo is full, and say how many were done.

    Task c moves column c to a best place, and task -1 - c kicks it. An empty memo is first given
    the families of `graph[child, parent]`.
    """
    if not memo.state[USED]:
        _enter(memo, scoring, walk, graph)
    enough = memo.state[USED] + quota
    for done in range(len(tasks)):
        if tasks[done] >= 0:
            move(memo, scoring, walk, tasks[done], np.int64(-1))
        else:
            _kick(memo, scoring, walk, -1 - tasks[done])
        if memo.state[FULL] or memo.state[USED] >= enough:
            return done + 1
    return len(tasks)


@inlined
def _enter(memo: Memo, scoring: Scoring, walk: Walk, graph: Flags) -> None:
    for child in range(len(graph)):
        memo.keys[child + 1, -1] = child
        for parent in range(len(graph)):
            if graph[child, parent]:
                toggle(memo.keys, child + 1, parent)
        walk.state[FAMILY, child] = look_up(memo, scoring)


@inlined
def _kick(memo: Memo, scoring: Scoring, walk: Walk, column: int) -> None:
    state, count = walk.state, len(walk.restless)
    _copy(state, walk.saved)
    for other in range(count):
        walk.restless[other] = False
    for _ in range(1 + random_below(walk, np.int64(_LONGEST_KICK))):
        other = _neighbour(memo, walk, column)
        move(memo, scoring, walk, column, state[PLACE, other])
        column = other
    # Two parents may matter only together, as in an exclusive or. Then one has to come by force.
    stranger = state[ORDER, random_below(walk, state[PLACE, column])]
    if not memo.fixed[column, stranger]:
        family = changed(memo, scoring, state[FAMILY, column], stranger)
        if memo.scores[family] > -np.inf:
            state[FAMILY, column], walk.restless[column] = family, True
    while True:
        column = _any_restless(walk)
        if column < 0:
            break
        move(memo, scoring, walk, column, np.int64(-1))
        walk.restless[column] = False
    gain = 0.0
    for other in range(count):
        gain += memo.scores[state[FAMILY, other]] - memo.scores[walk.saved[FAMILY, other]]
    if gain < -memo.tolerance:
        _copy(walk.saved, state)


@inlined
def _neighbour(memo: Memo, walk: Walk, column: int) -> int:
    """A random parent or child, or any column for one that has neither."""
    families, listed, count = walk.state[FAMILY], walk.trail[0], 0
    for other in range(len(families)):
        listed[count] = other
        count += has(memo.keys, families[column], other) or has(memo.keys, families[other], column)
    chosen = random_below(walk, count if count else len(families))
    return int(listed[chosen]) if count else chosen


@inlined
def _any_restless(walk: Walk) -> int:
    listed, count = walk.trail[0], 0
    for column in range(len(listed)):
        listed[count] = column
        count += walk.restless[column]
    return int(listed[random_below(walk, count)]) if count else -1


@hot
def _copy(source: Ints, target: Ints) -> None:
    for row in range(len(source)):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
