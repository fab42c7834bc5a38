"""A good assignment by name, where the best one is out of reach."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from sepset.engine.buckets.best import COMBINED, MAX_PRODUCT, MINI_BUCKET, Best, good_assignment
from sepset.engine.buckets.blocks import Unweighable
from sepset.engine.buckets.plan import Budget
from sepset.engine.factors import MAXIMISED
from sepset.errors import DataError, TooLarge
from sepset.inference.approximate.problem import NoPossibleState
from sepset.inference.approximation import Approximated, Approximation
from sepset.inference.arguments import check_count
from sepset.inference.findings import Given
from sepset.limits import current_limits
from sepset.model.variable import State

if TYPE_CHECKING:
    from sepset.inference.approximate.answerer import Approximate

_STRATEGIES = {"approximate": COMBINED, "loopy": MAX_PRODUCT, "mini-bucket": MINI_BUCKET}
_TOTAL_SHARE = 0.25  # Of the budget, for the total that turns a weight into a probability.


class GoodAssignment(list[tuple[dict[str, State], float]]):
    """The usual list, with one assignment that is possible but may not be the best.

    Its log probability is approximate too, and has its own record.
    """

    exact = False
    approximation: Approximation
    """Its `bounds` hold the best assignment's log weight."""
    log_weight: float
    """The exact log of the assignment's weight with the evidence, before any normalising."""
    gap: float
    """The best assignment is at most exp(gap) times as probable. 0 proves this one the best."""

    def __repr__(self) -> str:
        return f"{list(self)!r} (approximate: {self.approximation.method}, gap {self.gap:.3g})"


def most_probable(
    answerer: "Approximate", given: Given, targets: str | Iterable[str] | None, k: int
) -> GoodAssignment:
    _check(answerer.request.method, k)
    variables = answerer.variables
    positions = list(range(len(variables))) if targets is None else answerer.positions(targets)
    best = _search(answerer, given, positions)
    states, chosen = best.states[positions].tolist(), map(variables.in_order.__getitem__, positions)
    assignment = {v.name: v.states[state] for v, state in zip(chosen, states, strict=True)}
    found = GoodAssignment([(assignment, _log_prob(answerer, given, best.log_weight))])
    found.log_weight, found.gap = best.log_weight, best.upper - best.log_weight
    found.approximation = _record(answerer.request.method, best)
    found.approximation.warn_unless_converged()
    return found


def _check(method: str, k: int) -> None:
    check_count(k, "k")
    if method not in _STRATEGIES:
        choices = ", ".join(map(repr, _STRATEGIES))
        raise DataError(f"{method!r} does not look for the best assignment; use one of {choices}")
    if k > 1:
        raise DataError(
            f"an approximate method cannot rank the {k} best assignments; ask for k=1, "
            "or use the exact method"
        )


def _search(answerer: "Approximate", given: Given, positions: list[int]) -> Best:
    request, question = answerer.request, answerer.question(given, positions, MAXIMISED)
    budget = Budget((1 - _TOTAL_SHARE) * request.seconds, current_limits().memory)
    strategy, random = _STRATEGIES[request.method], answerer.random(question)
    try:
        best = good_assignment(answerer.factors, question, strategy, budget, random)
    except Unweighable:
        raise TooLarge(
            "weighing an assignment of these targets means summing the other variables out "
            "exactly, and they are too dense for this budget; name more of them as targets, "
            "or allow more seconds"
        ) from None
    if best.upper == -math.inf:
        raise answerer.impossible(given)
    if best.log_weight == -math.inf:
        raise TooLarge(
            f"no possible assignment was found in {request.seconds:g} seconds' work, and the "
            "evidence was not proved impossible either; allow more seconds"
        )
    return best


def _log_prob(answerer: "Approximate", given: Given, log_weight: float) -> Approximated:
    request, question = answerer.request, answerer.question(given, [], 0)
    method = "loopy" if request.method == "loopy" else "mini-bucket"
    try:
        total = answerer.found(question, _TOTAL_SHARE * request.seconds, method)
    except NoPossibleState:  # No draw had any weight, though the search found an assignment.
        total = answerer.found(question, _TOTAL_SHARE * request.seconds, "loopy")
    record = total.approximation
    if record.bounds:
        low, high = (min(log_weight - bound, 0.0) for bound in reversed(record.bounds))
        record = replace(record, bounds=(low, high))
    else:  # With no bounds, nothing else would say how far off it may be.
        record.warn_unless_converged()
    return Approximated(min(log_weight - total.log_total, 0.0), record)


def _record(method: str, best: Best) -> Approximation:
    bounds, run = (best.log_weight, best.upper), best.propagated
    if method == "loopy" and run and not best.moves:
        settled = run.converged or best.upper == best.log_weight
        return Approximation(method, settled, run.sweeps, run.residual, bounds=bounds)
    used = ["loopy" if method == "loopy" else "mini-bucket", *(["search"] if best.moves else [])]
    return Approximation(" + ".join(used), iterations=best.moves, bounds=bounds)
