"""Assignments drawn from the last variable eliminated back to the first.

Each variable follows the product of its mini-buckets, given the later ones. By Hölder's
inequality no importance weight can then pass the upper bound.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.buckets.cliques import Tables
from sepset.engine.buckets.plan import Plan
from sepset.engine.buckets.upper import MiniBuckets
from sepset.jit import hot, kernel

_AXIS, _STATE = 2.0, 10.0  # Nanoseconds for one draw.
_WALK = 6  # A walk's own cost, in draws.


class Draws(NamedTuple):
    states: Codes
    """(variables, draws) Each one's position among its variable's states."""
    log_ratios: Floats
    """(draws,) Importance weights as shares of the upper bound; -inf after a dead end."""
    log_chances: Floats
    """(draws,) Of drawing each."""


def draw(buckets: MiniBuckets, count: int, random: np.random.Generator, heat: float = 1.0) -> Draws:
    """The ratios are importance weights only at a heat of 1."""
    return _walked(buckets, random.random((len(buckets.plan.order), count)), heat)


def decode(buckets: MiniBuckets) -> Draws:
    """The one assignment that takes each variable's best state in turn."""
    return _walked(buckets, np.zeros((len(buckets.plan.order), 1)), 0.0)


def draw_work(plan: Plan, count: int) -> float:
    scores = (_STATE * len(plan.order) + len(plan.tensors)) * plan.sizes.mean()
    return (count + _WALK) * float(_AXIS * len(plan.scopes) + scores)


def _walked(buckets: MiniBuckets, uniforms: Floats, heat: float) -> Draws:
    sizes, count = buckets.plan.sizes, uniforms.shape[1]
    draws = Draws(np.zeros((len(sizes), count), np.int32), np.zeros(count), np.zeros(count))
    scores, places = np.empty((count, sizes.max())), np.empty(count, np.int64)
    _walk(buckets.plan, buckets.tables, uniforms, heat, draws, scores, places)
    return draws


@kernel
def _walk(
    plan: Plan,
    tables: Tables,
    uniforms: Floats,
    heat: float,
    draws: Draws,
    scores: Floats,
    places: Ints,
) -> None:
    """Draws are the inner loop, so that their reads of one table overlap."""
    for position in range(len(plan.order) - 1, -1, -1):
        variable = plan.order[position]
        size = plan.sizes[variable]
        for i in range(len(places)):
            for state in range(size):
                scores[i, state] = 0.0
        for own in range(plan.bucket_start[position], plan.bucket_start[position + 1]):
            _find(plan, own, variable, draws.states, places)
            for i in range(len(places)):
                sent = tables.values[places[i]]
                draws.log_ratios[i] -= sent if sent > -np.inf else np.inf
                for state in range(size):
                    scores[i, state] += tables.shifts[plan.tensors[own].shift + state]
            tensor: Any = np.int64(plan.tensors[own].inputs)
            while tensor >= 0:
                stride = _find(plan, tensor, variable, draws.states, places)
                for i in range(len(places)):
                    for state in range(size):
                        scores[i, state] += tables.values[places[i] + state * stride]
                tensor = plan.tensors[tensor].next
        for i in range(len(places)):
            state, chance = choose(scores[i], size, heat, uniforms[position, i])
            draws.states[variable, i] = state
            draws.log_ratios[i] += scores[i, state] - chance
            draws.log_chances[i] += chance


@hot
def _find(plan: Plan, tensor: int, variable: int, states: Codes, places: Ints) -> int:
    """Each draw's entry with `variable` in its first state, and the stride to its next."""
    source, stride, own_stride = plan.tensors[tensor], 1, 0
    for i in range(len(places)):
        places[i] = source.at
    for axis in range(source.end - 1, source.first - 1, -1):
        other = plan.scopes[axis]
        if other == variable:
            own_stride = stride
        else:
            for i in range(len(places)):
                places[i] += states[other, i] * stride
        stride *= plan.sizes[other]
    return own_stride


@hot
def choose(scores: Floats, size: int, heat: float, uniform: float) -> tuple[int, float]:
    """A state drawn in proportion to exp(score / heat), and the log of its chance."""
    best, total = 0, 1.0
    for state in range(1, size):
        if scores[state] > scores[best]:
            best = state
    if heat == 0 or scores[best] == -np.inf:
        return best, 0.0
    chosen = best
    for state in range(size):  # Each state displaces the choice so far, and `uniform` is reused.
        mass = math.exp((scores[state] - scores[best]) / heat) if state != best else 0.0
        total += mass
        if uniform * total < mass:
            chosen, uniform = state, uniform * total / mass
        else:
            uniform = (uniform * total - mass) / (total - mass)
    return chosen, (scores[chosen] - scores[best]) / heat - math.log(total)
