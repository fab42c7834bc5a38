"""A joint distribution from marginals: P(a, b, c) = P(a) P(b | a) P(c | a, b)."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from sepset.engine.factors import NEEDED, WANTED, Question
from sepset.errors import TooLarge
from sepset.inference.approximate.problem import Found, NoPossibleState
from sepset.inference.approximation import worst

if TYPE_CHECKING:
    from sepset.inference.approximate.answerer import Approximate

_MOST_RUNS = 256
_TINY = np.finfo(float).tiny


def joint_by_chain_rule(answerer: "Approximate", question: Question, targets: list[int]) -> Found:
    """The probabilities have an axis for each target. The runs share the budget equally."""
    allowed = np.add.reduceat(question.weights > 0, answerer.factors.state_start[:-1], dtype=int)
    sizes = allowed[targets].tolist()
    runs = sum(math.prod(sizes[:known]) for known in range(len(sizes)))
    if runs > _MOST_RUNS:
        raise TooLarge(
            f"an approximate joint table takes a run for each state of all but its last variable, "
            f"and these would take {runs:,} where the most is {_MOST_RUNS}; name fewer targets"
        )
    return _chained(answerer, question, targets, answerer.request.seconds / runs)


def _chained(answerer: "Approximate", case: Question, targets: list[int], seconds: float) -> Found:
    start, roles = answerer.factors.state_start, case.roles.copy()
    roles[targets[1:]], roles[targets[0]] = NEEDED, WANTED
    own = slice(start[targets[0]], start[targets[0] + 1])
    found = answerer.found(case._replace(roles=roles), seconds)
    head = found._replace(
        probs=found.probs[own], errors=None if found.errors is None else found.errors[own]
    )
    if len(targets) == 1 or found.log_total == -math.inf:
        return head
    rows, shape = {}, tuple(np.diff(start)[targets].tolist())
    for state in np.flatnonzero(head.probs).tolist():
        weights = case.weights.copy()
        weights[own] = np.arange(len(head.probs)) == state
        try:
            row = _chained(answerer, case._replace(weights=weights), targets[1:], seconds)
        except NoPossibleState:
            row = _unknown_row(head, state, shape[1:])
        if row.log_total != -math.inf:
            rows[state] = row
    return _product(head, rows, shape) if rows else head._replace(log_total=-math.inf)


def _unknown_row(head: Found, state: int, shape: tuple[int, ...]) -> Found:
    """For a state that may be impossible, without proof. It matters only if the state is likely."""
    record = head.approximation
    if head.errors is None or head.probs[state] > head.errors[state]:
        record = replace(record, converged=False, reason="part of the joint table was not found")
    return Found(np.full(shape, 1 / math.prod(shape)), np.ones(shape), math.nan, record)


def _product(head: Found, rows: dict[int, Found], shape: tuple[int, ...]) -> Found:
    """`rows` holds the rest's distribution for each state of the first that may be possible."""
    probs, errors, total = np.zeros(shape), np.zeros(shape), head.probs[list(rows)].sum()
    for state, row in rows.items():
        share = head.probs[state] / total
        probs[state] = np.where(row.probs > 0, np.maximum(share * row.probs, _TINY), 0.0)
        if head.errors is not None and row.errors is not None:
            errors[state] = np.hypot(share * row.errors, head.errors[state] * row.probs)
    each = [head, *rows.values()]
    known = all(one.errors is not None for one in each)
    record = worst(one.approximation for one in each)
    return Found(probs, errors if known else None, head.log_total, record)
