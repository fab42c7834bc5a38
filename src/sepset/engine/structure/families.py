"""The one question that every search asks: what would each change of one parent do?"""

import math

from sepset.arrays import Flags, Floats
from sepset.engine.structure.discrete import score_discrete
from sepset.engine.structure.gaussian import score_continuous
from sepset.engine.structure.records import MAX_ENTRIES, Scoring
from sepset.jit import inlined, kernel


@kernel
def score_changes(
    scoring: Scoring, child: int, count: int, fixed: Flags, max_parents: int, gains: Floats
) -> float:
    """The score of `child` with `scoring.parents[:count]`, or -inf if they are too many.

    `gains` gets the gain from adding each other column as a parent, or removing it if it is one.
    That is -inf for a `fixed` column, and for one that would make the family too large.
    """
    rows, parents, sizes = scoring.rows, scoring.parents, scoring.rows.sizes
    combinations, width = 1, 2
    for position in range(count):
        combinations *= max(sizes[parents[position]], 1)
        width += sizes[parents[position]] == 0
    if count > max_parents or _entries(combinations, sizes[child], width) > MAX_ENTRIES:
        for column in range(len(sizes)):
            gains[column] = -math.inf
        return -math.inf
    parents[count] = child
    if sizes[child]:
        score = score_discrete(rows, scoring.counter, parents, count, gains)
    else:
        score = score_continuous(rows, scoring.numbers, parents, count, child)
    position = 0
    for column in range(len(sizes)):
        present = position < count and parents[position] == column
        size = sizes[column]
        entries = _entries(combinations * max(size, 1), sizes[child], width + (size == 0))
        if fixed[column] or not (present or (count < max_parents and entries <= MAX_ENTRIES)):
            gains[column] = -math.inf
        elif not sizes[child]:
            at, other = (position, parents[count - 1]) if present else (count, column)
            parents[at], changed = other, count - 1 if present else count + 1
            gains[column] = score_continuous(rows, scoring.numbers, parents, changed, child)
            parents[at] = column
        gains[column] -= score
        position += present
    return score


@inlined
def _entries(combinations: int, states: int, width: int) -> int:
    return combinations * (states if states else width * width)
