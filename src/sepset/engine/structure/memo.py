"""Families that have been scored, each with the changes of one parent that would improve it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.hashing import scramble
from sepset.engine.structure.cells import Places
from sepset.engine.structure.families import score_changes
from sepset.engine.structure.records import Scoring
from sepset.jit import hot, inlined

USED, FULL = range(2)  # The entries of `Memo.state`.


class Memo(NamedTuple):
    """Toggling any of `changes[ends[f - 1] : ends[f]]` improves family f. They count from 1."""

    keys: Places
    """(families, words + 1) The parents as a bit-set, and then the child."""
    wanted: Places
    """(families, words) The same columns as `changes`, as a bit-set."""
    scores: Floats
    ends: Ints
    changes: Places
    gains: NDArray[np.float32]
    table: Places
    """An open hash table of families, a power of 2 long."""
    state: Ints
    fixed: Flags
    """(child, parent) Edges that may be neither added nor removed."""
    max_parents: int
    tolerance: float
    """A smaller gain is rounding."""
    scratch: Floats


@inlined
def has(sets: Places, family: int, column: int) -> bool:
    return bool(sets[np.uint32(family), np.uint32(column >> 5)] >> (column & 31) & 1)


@inlined
def toggle(sets: Places, family: int, column: int) -> None:
    sets[family, column >> 5] ^= 1 << (column & 31)


@hot
def changed(memo: Memo, scoring: Scoring, family: int, column: int) -> int:
    """`family` with `column` toggled, or `family` itself if the memo is full."""
    new = memo.state[USED] + 1
    for word in range(memo.keys.shape[1]):
        memo.keys[new, word] = memo.keys[family, word]
    toggle(memo.keys, new, column)
    found = look_up(memo, scoring)
    return found if found else family


@hot
def look_up(memo: Memo, scoring: Scoring) -> int:
    """The family whose key is in the first unused row. It is scored if it is new, or 0 if full."""
    keys, new, at = memo.keys, memo.state[USED] + 1, 0
    for word in range(keys.shape[1]):
        at = scramble(at + (np.int64(keys[new, word]) << 31))
    while True:
        at = (at + 1) & (len(memo.table) - 1)
        family, differences = np.int64(memo.table[at]), 0
        if not family:
            break
        for word in range(keys.shape[1]):
            differences += keys[family, word] != keys[new, word]
        if not differences:
            return int(family)
    if new + 1 == len(keys) or memo.ends[new - 1] + len(memo.fixed) > len(memo.changes):
        memo.state[FULL] = True
        return 0
    memo.table[at], memo.state[USED] = new, new
    _score(memo, scoring, new)
    return int(new)


@inlined
def _score(memo: Memo, scoring: Scoring, family: int) -> None:
    child, count, end = np.int64(memo.keys[family, -1]), 0, memo.ends[family - 1]
    for column in range(len(memo.fixed)):
        scoring.parents[count] = column
        count += has(memo.keys, family, column)
    gains = memo.scratch
    memo.scores[family] = score_changes(
        scoring, child, count, memo.fixed[child], memo.max_parents, gains
    )
    for column in range(len(gains)):
        if gains[column] > memo.tolerance:
            toggle(memo.wanted, family, column)
            memo.changes[end], memo.gains[end] = column, gains[column]
            end += 1
    memo.ends[family] = end
