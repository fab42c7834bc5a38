"""The method "approximate": short trials of the samplers, and then the best one at length."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sepset.engine.approximate.blocks import width_cap
from sepset.engine.approximate.loopy import propagate
from sepset.inference.approximate.bounds import mini_bucket
from sepset.inference.approximate.gibbs import checked_gibbs, gibbs
from sepset.inference.approximate.importance import importance
from sepset.inference.approximate.problem import Found, NoPossibleState, Problem
from sepset.inference.approximate.propagation import loopy

Sampler = Callable[[Problem], Found]

_TRIAL = 0.13  # Each one's share of the budget.
_MOST_BITS = 20.0
_PLAUSIBLE = 1.2  # A mean squared difference, in standard errors.


def chosen(problem: Problem) -> Found:
    if not problem.propagated.loops:
        return loopy(problem)
    if problem.seconds < 2 * problem.least_seconds:
        return _loopy_at_length(problem)
    if _TRIAL * problem.seconds < problem.least_seconds:  # There is time for one sampler only.
        found = checked_gibbs(problem)
        return loopy(problem) if _bears_out_loopy(problem, found) else found
    return _best_sampled(problem)


def _best_sampled(problem: Problem) -> Found:
    trials = _trials(problem)
    if not trials:
        raise NoPossibleState.by("each sampler")
    for found in trials.values():
        if found.log_total == -math.inf:  # The mini-buckets proved it.
            return found
    credible = [s for s, found in trials.items() if not _misses_mass(found, list(trials.values()))]
    sampler = min(credible, key=lambda s: _rank(problem, trials[s]))
    if problem.is_settled(found := trials.pop(sampler)):
        return found
    found = _tried(sampler, problem, 1 - 3 * _TRIAL) or found
    if _misses_mass(found, list(trials.values())):
        return found._replace(approximation=replace(found.approximation, converged=False))
    return loopy(problem) if _bears_out_loopy(problem, found) else found


def _bears_out_loopy(problem: Problem, found: Found) -> bool:
    """Whether a sampler that ran short of time cannot tell the settled beliefs from the truth."""
    if found.approximation.converged or not problem.propagated.converged:
        return False
    settled = loopy(problem)
    if not problem.wants_marginals or found.errors is None:
        return found.floor <= settled.log_total <= found.ceiling
    return bool(np.mean(np.square((settled.probs - found.probs) / found.errors)) < _PLAUSIBLE)


def _trials(problem: Problem) -> dict[Sampler, Found]:
    trials: dict[Sampler, Found] = {}
    witness = _tried(importance, problem, _TRIAL)
    if witness is not None:
        trials[importance] = witness
    for sampler in (
        _narrow_buckets,
        partial(gibbs, witness=witness),
    ):
        if len(trials) > 1 and all(map(problem.is_settled, trials.values())):
            break
        if found := _tried(sampler, problem, _TRIAL):
            trials[sampler] = found
    return trials


def _narrow_buckets(problem: Problem) -> Found:
    return mini_bucket(problem, 2 ** width_cap(problem.field, _MOST_BITS))


def _tried(sampler: Sampler, problem: Problem, share: float) -> Found | None:
    try:
        return sampler(problem._replace(seconds=share * problem.seconds))
    except NoPossibleState:
        return None


def _loopy_at_length(problem: Problem) -> Found:
    """For a model so large that a sampler would not get going."""
    if problem.propagated.converged:
        return loopy(problem)
    run = propagate(problem.field, problem.seconds, resume=problem.propagated)
    return loopy(problem._replace(propagated=run, seconds=0.0))


def _misses_mass(found: Found, others: list[Found]) -> bool:
    """A sampler that overlooks a mode understates Z, while its own checks may pass."""
    return found.ceiling < max((other.floor for other in others), default=-math.inf)


def _rank(problem: Problem, found: Found) -> tuple[bool, float]:
    """Errors that rest on failed checks count for more than they say."""
    errors = problem.errors_of(found)
    error = float(np.mean(errors)) if len(errors) else 0.0
    return not problem.is_settled(found), error * (1 if found.approximation.converged else 3)
