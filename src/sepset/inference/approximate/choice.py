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
from sepset.inference.approximation import worst

Sampler = Callable[[Problem], Found]

_TRIAL = 0.13  # Each one's share of the budget.
_AVERAGING = 0.3  # The share that is kept for beliefs that still swing.
_MOST_BITS = 20.0
_STEADY = 0.01  # A residual at which beliefs hardly move.
_PLAUSIBLE = 1.2  # A mean squared difference, in standard errors.


def chosen(problem: Problem) -> Found:
    """Its answer has standard errors, or else it is marked as not converged."""
    if not problem.propagated.loops:
        return _without_loops(loopy(problem))
    if problem.seconds < 2 * problem.least_seconds:
        return _unchecked(_loopy_at_length(problem))
    if _TRIAL * problem.seconds < problem.least_seconds:
        return _or_loopy(problem, _only_sampler(problem)(problem))
    return _best_sampled(problem)


def _only_sampler(problem: Problem) -> Sampler:
    """With no time for trials. Annealing needs many steps to harden zeros."""
    return importance if np.isinf(problem.field.logs).any() else checked_gibbs


def _without_loops(found: Found) -> Found:
    """Propagation is then exact."""
    record = replace(found.approximation, error=0.0)
    return found._replace(errors=np.zeros(len(found.probs)), approximation=record)


def _unchecked(found: Found) -> Found:
    """Settled messages can still be far from the truth, and only a sampler would show it."""
    if not found.approximation.converged:
        return found
    record = replace(found.approximation, converged=False, reason="no time to check it by sampling")
    return found._replace(approximation=record)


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
        record = replace(found.approximation, converged=False, reason="another found a larger Z")
        return found._replace(approximation=record)
    return _or_loopy(problem, found)


def _or_loopy(problem: Problem, found: Found) -> Found:
    """Settled beliefs are less noisy than a sampler that ran short of time and agrees with them.

    A poor enough sampler agrees with anything, so its errors and its verdict stay.
    """
    if found.approximation.converged or problem.propagated.residual > _STEADY:
        return found
    if not _agrees(problem, found, settled := loopy(problem)):
        return found
    errors = None if found.errors is None else np.hypot(found.errors, settled.probs - found.probs)
    record = worst([settled.approximation, found.approximation])
    error = math.hypot(found.approximation.error or 0.0, settled.log_total - found.log_total)
    return settled._replace(errors=errors, approximation=replace(record, error=error))


def _agrees(problem: Problem, found: Found, settled: Found) -> bool:
    if not problem.wants_marginals or found.errors is None:
        return found.floor <= settled.log_total <= found.ceiling
    return bool(np.mean(np.square((settled.probs - found.probs) / found.errors)) < _PLAUSIBLE)


def _trials(problem: Problem) -> dict[Sampler, Found]:
    trials: dict[Sampler, Found] = {}
    witness = _tried(importance, problem, _TRIAL)
    if witness is not None:
        trials[importance] = witness
    for sampler in (_narrow_buckets, partial(gibbs, witness=witness)):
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
    run = propagate(problem.field, (1 - _AVERAGING) * problem.seconds, resume=problem.propagated)
    return loopy(problem._replace(propagated=run, seconds=_AVERAGING * problem.seconds))


def _misses_mass(found: Found, others: list[Found]) -> bool:
    """A sampler that overlooks a mode understates Z, while its own checks may pass."""
    return found.ceiling < max((other.floor for other in others), default=-math.inf)


def _rank(problem: Problem, found: Found) -> tuple[bool, float]:
    """Errors that rest on failed checks count for more than they say."""
    errors = problem.errors_of(found)
    error = float(np.mean(errors)) if len(errors) else 0.0
    return not problem.is_settled(found), error * (1 if found.approximation.converged else 3)
