"""The best assignments of some variables, with the others summed out.

Sums must come before maxima, and that order can be far wider than the model needs: a noisy-OR
would become its full table. Then `fronts` is tried first, which takes any order.
"""

import heapq
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from sepset.arrays import Codes
from sepset.engine.factors import Factors, Question, Roles
from sepset.engine.fronts import best_by_fronts
from sepset.engine.part import Part, relevant_part
from sepset.engine.program import Program, lay_out
from sepset.engine.single import Workspace, bytes_needed, evaluate, fits
from sepset.engine.traceback import best_assignment
from sepset.engine.tree import Tree, cheap_tree

Scored: TypeAlias = tuple[Codes, float]
"""A state for every variable, meaningful for the maximised ones, and the log of its weight."""

_PATIENCE = 1.0
_FRONT_OVERHEAD = 50_000  # What a step of `fronts` costs at least, in operations.
_FRONT_COST = 100  # And what each of its products costs.


def best_assignments(
    factors: Factors, question: Question, k: int, budget: float
) -> tuple[list[Scored] | None, float]:
    """Up to `k` assignments of non-zero weight, best first, and the bytes that its tables need.

    None if the plan passes `budget` and the fronts grow too large as well.
    """
    part, roles = relevant_part(factors, question), question.roles
    if (found := by_fronts_if_cheaper(factors, question, part, k, budget)) is not None:
        return found, 0.0
    tree = cheap_tree(part, roles, _PATIENCE)
    if not fits(tree.size, 1, budget):
        return None, bytes_needed(tree.size, 1)
    return by_tables(factors, question, part, tree, k), bytes_needed(tree.size, 1)


def by_tables(factors: Factors, question: Question, part: Part, tree: Tree, k: int) -> list[Scored]:
    program = lay_out(part, question.roles, tree)
    workspace = evaluate(factors, question.weights, part, program, True)
    return list(in_order(factors, part, program, workspace, k))


def by_fronts_if_cheaper(
    factors: Factors, question: Question, part: Part, k: int, budget: float
) -> list[Scored] | None:
    free = cheap_tree(part, np.zeros_like(question.roles), 0.0)
    if not fits(free.size, 1, budget) or _tables_will_do(part, question.roles, free, budget):
        return None
    return best_by_fronts(factors, question, part, free, k, budget)


def _tables_will_do(part: Part, roles: Roles, free: Tree, budget: float) -> bool:
    """Whether summing first costs little beside the fronts over an unconstrained order."""
    size = cheap_tree(part, roles, 0.0).size
    by_fronts = _FRONT_OVERHEAD * len(free.tensors) + _FRONT_COST * free.size.operations
    return fits(size, 1, budget) and size.operations < by_fronts


def in_order(
    factors: Factors, part: Part, program: Program, workspace: Workspace, k: int
) -> Iterator[Scored]:
    """Each next assignment leaves an earlier one at one step, and is the best from there down."""
    first_terms = program.rows["first_term"][program.steps["first_row"]]
    queue: list[tuple[float, tuple[tuple[int, int], ...]]] = [(-workspace.log_total, ())]
    for remaining in range(k - 1, -1, -1):
        if not queue:
            return
        cost, detours = heapq.heappop(queue)
        forced, states = np.full(len(first_terms), -1), np.empty(len(part.sizes), np.int32)
        for step, term in detours:
            forced[step] = term
        losses = best_assignment(factors, part, program, workspace.values, forced, states)
        yield states, -cost
        if detours:
            losses = losses[: first_terms[detours[-1][0]]]
        for term in np.argsort(losses, kind="stable")[: min(remaining, len(losses))].tolist():
            if losses[term] < np.inf:
                step = int(np.searchsorted(first_terms, term, side="right")) - 1
                heapq.heappush(queue, (cost + float(losses[term]), (*detours, (step, term))))
