"""The method "mini-bucket": a log total between true bounds, and marginals."""

import math

import numpy as np

from sepset.engine.buckets.plan import Budget
from sepset.engine.buckets.totals import bounded_total
from sepset.inference.approximate.problem import Found, NoPossibleState, Problem
from sepset.inference.approximation import Approximation
from sepset.limits import current_limits


def mini_bucket(problem: Problem, largest_table: float = math.inf) -> Found:
    budget = Budget(problem.seconds, current_limits().memory, largest_table)
    total = bounded_total(problem.field, budget, problem.random)
    if total.estimate == -math.inf < total.upper:  # -inf would pass for a proof.
        raise NoPossibleState.by(
            f"mini-bucket sampling bounded the log total by {total.upper:.6g}, but"
        )
    trusted, width = total.trusted, total.upper - total.lower
    record = Approximation(
        "mini-bucket",
        converged=trusted,
        iterations=total.draws,
        error=total.standard_error if trusted else max(total.standard_error, width / 2),
        ess=total.effective_draws if total.draws else None,
        bounds=(total.lower, total.upper),
    )
    # A state that no draw met may still have about one draw's share.
    errors = np.minimum(np.hypot(total.errors, 1 / max(total.effective_draws, 1.0)), 0.5)
    return Found(total.marginals, errors, total.estimate, record)
