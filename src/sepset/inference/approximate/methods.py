"""The methods by name. Each takes a `Problem` and returns what it `Found`."""

from collections.abc import Callable

from sepset.engine.approximate.field import normalised
from sepset.inference.approximate.bounds import mini_bucket
from sepset.inference.approximate.gibbs import gibbs
from sepset.inference.approximate.importance import importance
from sepset.inference.approximate.problem import Found, Problem
from sepset.inference.approximation import Approximation


def loopy(problem: Problem) -> Found:
    run = problem.propagated
    record = Approximation("loopy", run.converged, run.sweeps, run.residual)
    return Found(normalised(problem.field, run.beliefs)[0], None, run.log_total, record)


METHODS: dict[str, Callable[[Problem], Found]] = {
    "approximate": loopy,
    "loopy": loopy,
    "mini-bucket": mini_bucket,
    "importance": importance,
    "gibbs": gibbs,
}
