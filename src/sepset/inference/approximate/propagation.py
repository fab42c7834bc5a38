"""The method "loopy": the propagation that guides the other methods, as an answer."""

import math

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.field import normalised
from sepset.engine.approximate.loopy import propagate, sweep_seconds
from sepset.inference.approximate.problem import Found, Problem
from sepset.inference.approximation import Approximation

_SWINGING = 0.05  # A residual above which the last beliefs are an accident of the last sweep.
_MOST_LOOKS = 200
_SWEEPS_A_LOOK = 8


def loopy(problem: Problem) -> Found:
    run = problem.propagated
    record = Approximation("loopy", run.converged, run.sweeps, run.residual)
    if run.log_total == -math.inf:
        return Found(np.zeros(len(run.beliefs)), None, run.log_total, record)
    return Found(_averaged(problem), None, run.log_total, record)


def _averaged(problem: Problem) -> Floats:
    """Beliefs that still swing are averaged over further sweeps, while there is time."""
    field, run = problem.field, problem.propagated
    each = _SWEEPS_A_LOOK * sweep_seconds(field)
    swinging = problem.wants_marginals and run.residual > _SWINGING
    total, looks = normalised(field, run.beliefs)[0], 1
    for _ in range(min(int(problem.seconds / (2 * each)), _MOST_LOOKS) if swinging else 0):
        run = propagate(field, each, resume=run)
        if run.log_total == -math.inf:
            break
        total, looks = total + normalised(field, run.beliefs)[0], looks + 1
    return total / looks
