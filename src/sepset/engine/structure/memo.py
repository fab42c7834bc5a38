"""Families that have been scored, each with the changes of one parent that would improve it.

A search that meets a new family stops, and its caller scores that family. So these kernels know
no score, and are quick to compile.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Ints
from sepset.engine.hashing import scramble
from sepset.engine.structure.cells import Places
from sepset.jit import hot, inlined

CHILD, NEXT, END, WORDS = range(4)
"""A family's row: its child, the next family in its bucket, and the end of its `changes`.
Two bit-sets follow, word by word in turn: its parents, and the columns in its `changes`."""
NEW, MISSING, BUCKET = range(3)  # The entries of `Memo.state`.


class Memo(NamedTuple):
    """Families count from 1. The row after the last is the one being looked up."""

    families: Places
    scores: Floats
    changes: NDArray[np.float32]
    """(entries, 2) Columns to add or remove, each with its gain."""
    buckets: Places
    state: Ints
    tolerance: float
    """A smaller gain is rounding."""


@inlined
def has_parent(families: Places, family: int, column: int) -> bool:
    word = families[np.uint32(family), np.uint32(WORDS + (column >> 5) * 2)]
    return bool(word >> (column & 31) & 1)


@inlined
def wants(families: Places, family: int, column: int) -> bool:
    word = families[np.uint32(family), np.uint32(WORDS + (column >> 5) * 2 + 1)]
    return bool(word >> (column & 31) & 1)


@hot
def changed(memo: Memo, family: int, column: int) -> int:
    """`family` with `column` toggled. If that is not yet scored, it is noted as missing."""
    families, state = memo.families, memo.state
    if state[MISSING]:
        return family
    new, bucket = state[NEW], int(np.int64(families[family, CHILD]))
    families[new, CHILD] = bucket
    for word in range(WORDS, families.shape[1], 2):
        flip = (word == WORDS + (column >> 5) * 2) << (column & 31)
        families[new, word] = families[family, word] ^ flip
        bucket = scramble(bucket + (int(np.int64(families[new, word])) << 31))
    state[BUCKET] = bucket % len(memo.buckets)
    found = np.int64(memo.buckets[state[BUCKET]])
    while found:
        same = families[found, CHILD] == families[new, CHILD]
        for word in range(WORDS, families.shape[1], 2):
            same &= families[found, word] == families[new, word]
        if same:
            return int(found)
        found = np.int64(families[found, NEXT])
    state[MISSING] = True
    return family


@hot
def remember(memo: Memo, score: float, gains: Floats) -> None:
    """Keep the missing family. There must be room for a change in every column."""
    families, state, new = memo.families, memo.state, memo.state[NEW]
    end = np.int64(families[new - 1, END])
    for column in range(len(gains)):
        if gains[column] > memo.tolerance:
            families[new, WORDS + (column >> 5) * 2 + 1] |= 1 << (column & 31)
            memo.changes[end, 0], memo.changes[end, 1] = column, gains[column]
            end += 1
    families[new, END], families[new, NEXT] = end, memo.buckets[state[BUCKET]]
    memo.scores[new], memo.buckets[state[BUCKET]] = score, new
    state[NEW], state[MISSING] = new + 1, False


@hot
def improved(memo: Memo, places: Ints, family: int, limit: int, odd: int) -> int:
    """Climb by single changes among the places before `limit`, less `odd` or with `-1 - odd`."""
    while True:
        best, most = -1, 0.0
        for at in range(memo.families[family - 1, END], memo.families[family, END]):
            column, gain = int(memo.changes[at, 0]), memo.changes[at, 1]
            place = places[column]
            if ((place < limit and place != odd) or place == -1 - odd) and gain > most:
                best, most = column, gain
        better = changed(memo, family, best) if best >= 0 else family
        if memo.scores[better] <= memo.scores[family]:
            return family
        family = better
