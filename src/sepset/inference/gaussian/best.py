"""The best joint states of a mixed model's discrete variables, without their joint table."""

from collections.abc import Sequence

import numpy as np

from sepset.engine.best import Scored
from sepset.engine.gaussian.witnesses import best_witnessed, n_roots
from sepset.inference.gaussian.cases import Cases
from sepset.inference.gaussian.numbers import Numbers
from sepset.inference.gaussian.solver import Pass, Request, read
from sepset.limits import current_limits, too_large

_MOST_ROOTS = 100


def best_states(
    numbers: Numbers, case: Cases, targets: Sequence[int], k: int
) -> list[Scored] | None:
    """For one possible case. None if its densities tie although they are too steep to search."""
    own = Pass(numbers, case, Request())
    own.parts()  # Refuses what is too large.
    constant, by_scope, _ = own.weighed_islands()
    for place, weights in numbers.discrete.findings(case):
        with np.errstate(divide="ignore"):
            by_scope[place,] = np.log(weights)[:, None] + by_scope.get((place,), 0.0)
    total, *shares = read(
        numbers, case, Request(scopes=list(by_scope)), lambda found: [found.logs, *found.discrete]
    )
    # What has no chance is left out, so that it cannot make the rest underflow.
    logs = {
        scope: np.where(share > 0, table, -np.inf).ravel()
        for (scope, table), share in zip(by_scope.items(), shares, strict=True)
    }
    offset = float(constant.item() + sum(table.max() for table in logs.values()) - total.item())
    logs = {scope: table - table.max() for scope, table in logs.items()}
    if any(n_roots(table) > _MOST_ROOTS for table in logs.values()):
        return None
    budget = current_limits().memory
    found, needed = best_witnessed(numbers.discrete.factors, logs, targets, k, float(budget))
    if found is None:
        raise too_large("the best assignment of these targets", needed, budget)
    return [(codes[list(targets)], min(score + offset, 0.0)) for codes, score in found]
