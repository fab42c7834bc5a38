"""Untie knots: put a few densely joined columns in the best of all their orders.

When a chain of edges points the wrong way, extra edges make up for it and form triangles. No short
run of moves gains from there. Here a set of columns is a Python integer, with a bit for each.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Ints
from sepset.learning.structure.rules import Rules, descendants
from sepset.learning.structure.scores import Scorer
from sepset.limits import checkpoint

SMALLEST, LARGEST = 5, 12
"""The columns in a knot. Kicks manage fewer, and each one more doubles the work."""
COLUMNS_A_KNOT, MOST_FAMILIES = 40, 128
"""How many knots are taken, and how many families a member scores. These keep the work in
proportion where a graph is dense throughout."""


class _Family(NamedTuple):
    score: float
    parents: int
    needs: int
    """The members of the knot that must come before the child."""
    wishes: list[int]
    """The columns that it would gain from adding or removing, best first."""


def knots(graph: Flags, random: np.random.Generator) -> Iterator[Ints]:
    """Each grows from an edge in many triangles, by the column with the most edges into it."""
    joined, covered = graph | graph.T, np.zeros(len(graph), np.bool_)
    pairs, wanted = np.argwhere(graph), 1 + len(graph) // COLUMNS_A_KNOT
    triangles = joined[pairs].all(axis=1).sum(axis=1)
    ranks = np.argsort(-triangles * (1 + random.random(len(pairs))))
    for knot in pairs[ranks[: np.count_nonzero(triangles)]].tolist():
        if covered[knot].all() or not wanted:
            continue
        luck = random.random(len(graph))
        while len(knot) < LARGEST:
            ties = joined[knot].sum(axis=0) + luck
            ties[knot] = 0
            if ties.max() < 2:
                break
            knot.append(ties.argmax())
        covered[knot] = True
        if len(knot) >= SMALLEST:
            wanted -= 1
            yield np.array(knot)


def untied(scorer: Scorer, rules: Rules, graph: Flags, knot: Ints) -> Flags:
    """`graph` with the knot's families chosen afresh, from its members and their other parents."""
    columns = np.append(knot, np.setdiff1d(np.flatnonzero(graph[knot].any(axis=0)), knot))
    block, graph = np.ix_(knot, columns), graph.copy()
    starts, fixed, narrow = graph[block], rules.fixed[block], scorer.narrowed(columns)
    graph[knot] = False
    above = descendants(graph)[block]  # A parent from outside may descend from a member.
    options = [
        _options(narrow, child, starts[child], fixed[child], rules.max_parents, above)
        for child in range(len(knot))
    ]
    earlier = 0
    for child in _best_order(_best_scores(options)):
        family = max(family for needs, family in options[child].items() if not needs & ~earlier)
        graph[knot[child], columns[_members(family.parents)]] = True
        earlier |= 1 << child
    return graph


def _options(
    scorer: Scorer, child: int, start: Flags, fixed: Flags, max_parents: int, above: Flags
) -> dict[int, _Family]:
    """A member's good families, by what they need.

    It climbs to its best family, and then again without each member that this needs. A branch
    never bars what an earlier one did, so no set of members is covered twice.
    """
    below, required = [_bits(row) for row in above], _bits(start & fixed)

    @cache
    def scored(parents: int) -> _Family:
        checkpoint()
        listed = np.array(_members(parents), np.int64)
        score, gains = scorer.changes(child, listed, fixed, max_parents)
        needs = sum(1 << member for member, columns in enumerate(below) if columns & parents)
        wishes = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > scorer.tolerance)]
        return _Family(score, parents, needs, wishes.tolist())

    options: dict[int, _Family] = {}
    branches = deque([(_bits(start), below[child], 0)])
    while branches and scored.cache_info().currsize < MOST_FAMILIES:
        parents, barred, kept = branches.popleft()
        for family in _climb(scored, parents & ~barred, barred):
            options[family.needs] = max(family, options.get(family.needs, family))
        for member in _members(family.needs & ~kept):
            if not below[member] & required:
                branches.append((family.parents, barred | below[member], kept))
            kept |= 1 << member
    return options


def _climb(scored: Callable[[int], _Family], parents: int, barred: int) -> Iterator[_Family]:
    family = scored(parents)
    while True:
        yield family
        change = next((1 << column for column in family.wishes if not barred >> column & 1), 0)
        if (better := scored(family.parents ^ change)).score <= family.score:
            return
        family = better


def _best_scores(options: list[dict[int, _Family]]) -> Floats:
    """(members, sets) Each member's best score when a set of the others comes before it."""
    scores = np.full((len(options), 2 ** len(options)), -np.inf)
    for child, families in enumerate(options):
        scores[child, list(families)] = [family.score for family in families.values()]
    for member in range(len(options)):
        halves = scores.reshape(-1, 2, 2**member)
        np.maximum(halves[:, 0], halves[:, 1], out=halves[:, 1])
    return scores


def _best_order(scores: Floats) -> list[int]:
    """Dynamic programming: the best order of a set is that of a smaller set, and one more."""
    count, sets = len(scores), np.arange(scores.shape[1])
    bits, sizes = 1 << np.arange(count)[:, None], np.bitwise_count(sets)
    totals, last = np.where(sets, -np.inf, 0.0), np.zeros_like(sets)
    for size in range(1, count + 1):
        layer = sets[sizes == size]
        others = layer ^ bits  # With a column that is no member, the total is still -inf.
        choices = totals[others] + np.take_along_axis(scores, others, axis=1)
        totals[layer], last[layer] = choices.max(axis=0), choices.argmax(axis=0)
    order, left = [], sets[-1]
    for _ in range(count):
        order.append(int(last[left]))
        left ^= 1 << order[-1]
    return order[::-1]


def _bits(flags: Flags) -> int:
    return sum(1 << column for column in np.flatnonzero(flags).tolist())


def _members(bits: int) -> list[int]:
    return [column for column in range(bits.bit_length()) if bits >> column & 1]
