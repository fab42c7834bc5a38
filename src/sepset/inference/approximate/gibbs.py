"""Blocked Gibbs sampling, in chains that annealing has spread over the model's modes."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.annealing import Mover, Population
from sepset.engine.approximate.blocks import Block, blocks_of, planning_seconds, width_cap
from sepset.engine.approximate.islands import ISLANDS, effective_size, pooled_means, pooled_total
from sepset.engine.approximate.loopy import propagate
from sepset.engine.lanes import LANES
from sepset.inference.approximate.importance import importance
from sepset.inference.approximate.problem import LEAST_ESS, Found, NoPossibleState, Problem
from sepset.inference.approximation import Approximation
from sepset.limits import current_limits

_MOST_BITS = 7.0
_MOST_BLOCKS = 32
_LEAST_STEPS = 4
_LEAST_ISLANDS = 6  # The effective number of islands below which their spread says little.
_PILOT_STEPS = 200
_WITNESS_SHARE = 0.1
_SLACK = 1e-3  # Added to a state's variance, so that a very rare state cannot fail a check alone.


class _Round(NamedTuple):
    found: Found | None
    """None if no particle survived."""
    path: Floats
    mixed: bool
    """Whether each chain by itself agreed with the rest."""


def checked_gibbs(problem: Problem) -> Found:
    """Annealing can pass a mode by. A little importance sampling shows whether Z is larger."""
    problem.check_affordable("Gibbs sampling")
    witness, seconds = None, max(_WITNESS_SHARE * problem.seconds, problem.least_seconds)
    if seconds > problem.seconds / 2:
        return gibbs(problem, None)
    with suppress(NoPossibleState):
        witness = importance(problem._replace(seconds=seconds))
    return gibbs(problem._replace(seconds=problem.seconds - seconds), witness)


def gibbs(problem: Problem, witness: Found | None) -> Found:
    """A pilot run finds the path. Longer runs follow, until the errors or the budget are gone."""
    mover = _mover(problem)
    floor = max(_log_floor(problem, mover), witness.floor if witness else -math.inf)
    size = 4 if mover.step_seconds(4 * ISLANDS) * _PILOT_STEPS < problem.seconds / 4 else 1
    affordable = problem.seconds - mover.seconds
    steps = int(affordable / mover.step_seconds(size * ISLANDS))
    steps = max(min(steps // 2, _PILOT_STEPS), _LEAST_STEPS)
    before = mover.seconds
    last = _judged(problem, mover, mover.cooled(size, steps), min(steps, 40), floor)
    path, took = last.path, mover.seconds - before
    for share in (1 / 32, 1 / 6, 1):
        seconds = share * (problem.seconds - mover.seconds)
        if seconds > (1.5 if share == 1 else 3) * took:
            last, took = _longer(problem, mover, path, last.mixed, seconds, floor), seconds
            if last.found is not None and problem.is_settled(last.found):
                break
    if last.found is None:
        raise NoPossibleState.by("Gibbs sampling")
    return last.found


def _mover(problem: Problem) -> Mover:
    field, random, price = problem.allowed, problem.random, planning_seconds(problem.field)
    wanted = min(0.05 * problem.seconds / price, _MOST_BLOCKS)
    blocks: list[Block] = []
    unmoved = np.ones(len(field.variables), bool)
    for block in blocks_of(field, width_cap(field, _MOST_BITS), random):
        blocks.append(block)
        unmoved &= block.probe == 0
        if len(blocks) >= wanted and not unmoved.any():
            break
    mover = Mover(field, blocks, random)
    mover.seconds += (len(blocks) + 1) * price
    return mover


def _log_floor(problem: Problem, mover: Mover) -> float:
    """Propagation may find a narrow peak, whose weight alone is a lower bound."""
    field, best = mover.field, propagate(mover.field, 0.02 * problem.seconds, maxima=True)
    owners = np.repeat(np.arange(len(field.variables)), np.diff(field.state_start))
    peaks = [
        np.lexsort((-beliefs, owners))[field.state_start[:-1]] - field.state_start[:-1]
        for beliefs in (best.beliefs, problem.propagated.beliefs)
    ]
    mover.seconds += best.seconds + 2 * mover.step_seconds(LANES)
    return mover.log_floor(np.array(peaks * (LANES // 2), np.int32))


def _longer(
    problem: Problem, mover: Mover, path: Floats, mixed: bool, seconds: float, floor: float
) -> _Round:
    """Chains that mix deserve most of the time. Otherwise only annealing weighs the modes."""
    cooling = (0.2 if mixed else 0.75) if problem.wants_marginals else 1.0
    fixed = mover.step_seconds(0)
    moves = cooling * seconds / (mover.step_seconds(ISLANDS) - fixed)
    room = current_limits().memory / (64 * ISLANDS * len(mover.field.own))
    size = max(int(min(math.sqrt(moves) / 2, moves / (2 * len(path)), room)), 1)
    steps = seconds / mover.step_seconds(size * ISLANDS)
    population = mover.cooled(size, max(int(cooling * steps), _LEAST_STEPS), path)
    return _judged(problem, mover, population, int((1 - cooling) * steps), floor)


def _judged(
    problem: Problem, mover: Mover, population: Population, steps: int, floor: float
) -> _Round:
    states, log_totals, path = population
    if not np.isfinite(log_totals).any():
        return _Round(None, path, False)
    log_total, log_error = pooled_total(log_totals)
    islands, sound = float(effective_size(log_totals)), floor <= log_total + 4 * log_error + 0.05
    weighed = islands >= _LEAST_ISLANDS
    if not problem.wants_marginals:
        record = Approximation("gibbs", sound and weighed, len(path), None, log_error, islands)
        return _Round(Found(np.zeros(len(mover.field.own)), None, log_total, record), path, False)
    chains = mover.marginals(states, steps)
    mixed = _agree(chains) and bool(np.isfinite(log_totals).all())
    means = chains.reshape(ISLANDS, -1, chains.shape[1]).mean(axis=1)
    probs, errors = pooled_means(means, np.zeros(ISLANDS) if mixed else log_totals)
    draws, variances = len(states) * (max(steps, 1) if mixed else 1), probs * (1 - probs) + _SLACK
    ess = float(1 / (np.square(errors) / variances).max(initial=1 / (len(states) * max(steps, 1))))
    r_hat = math.sqrt(1 + (means.var(axis=0, ddof=1) / variances).max())
    converged = sound and (mixed or weighed) and ess >= LEAST_ESS
    record = Approximation("gibbs", converged, len(path) + steps, None, log_error, ess, r_hat)
    overlooked = 0.0 if sound else -math.expm1(log_total - floor)  # That share of the weight.
    errors = np.hypot(errors, max(1 / draws, overlooked / 2))
    return _Round(Found(probs, errors, log_total, record), path, mixed)


def _agree(chains: Floats) -> bool:
    mean = chains.mean(axis=0)
    farthest = np.maximum(chains.max(axis=0) - mean, mean - chains.min(axis=0)).max()
    return bool(farthest < 0.5 and (chains.var(axis=0) < 0.2 * (mean * (1 - mean) + _SLACK)).all())
