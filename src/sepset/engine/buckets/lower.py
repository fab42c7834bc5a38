"""A lower bound by Jensen's inequality: mean field for split variables, exact sums for the rest.

For any distribution q, log Σ exp(Σ pieces) ≥ entropy(q) + Σ E_q[piece], so each mini-bucket sends
its expectation. Starting from a possible assignment keeps the bound finite among zeros.
"""

import math

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.buckets.cliques import Tables, believe, build, send_down, send_up, tables_for
from sepset.engine.buckets.plan import Plan, Sized
from sepset.jit import hot, kernel

_SETTLED = 1e-3
_MOST_PASSES = 30


def lower_bound(field: Field, sized: Sized, start: Codes, work: float) -> float:
    tables = tables_for(field, sized, np.ones(len(start)))
    tables.weights[:] = 1.0
    log_q = np.full(field.state_start[-1], -np.inf)
    log_q[field.state_start[:-1] + start] = 0.0
    best = -math.inf
    for done in range(int(np.clip(work // sized.work, 2, _MOST_PASSES))):
        found = _pass(sized.plan, tables, field.state_start, log_q, done > 0)
        if not found > best + _SETTLED:
            break
        best = found
    return best + field.log_constant


@kernel
def _pass(plan: Plan, tables: Tables, state_start: Ints, log_q: Floats, refit: bool) -> float:
    """Up for the bound, and down for the distributions that the next refit needs."""
    total = 0.0
    for position in range(len(plan.order)):
        first, end = plan.bucket_start[position], plan.bucket_start[position + 1]
        q = log_q[state_start[plan.order[position]] :][: plan.sizes[plan.order[position]]]
        if end == first + 1:
            send_up(plan, tables, first, 1.0)
        else:
            if refit:
                total += _refit(plan, tables, first, end, q)
            _send_expectations(plan, tables, first, end, q)
        for own in range(first, end):
            if plan.tensors[own].entries == 1:
                total += tables.values[plan.tensors[own].at]
    for position in range(len(plan.order) - 1, -1, -1):
        first, end = plan.bucket_start[position], plan.bucket_start[position + 1]
        at, size = state_start[plan.order[position]], plan.sizes[plan.order[position]]
        for own in range(first, end):
            message = plan.tensors[own]
            if end == first + 1:
                believe(plan, tables, own)
            else:
                for entry in range(message.entries * size):
                    belief = tables.beliefs[message.at + entry // size]
                    tables.clique[entry] = belief + log_q[at + entry % size]
            send_down(plan, tables, own, message.entries * size, 1.0)
    return total


@hot
def _refit(plan: Plan, tables: Tables, first: int, end: int, log_q: Floats) -> float:
    """Make q proportional to exp E[the bucket], and return its entropy."""
    size, top, total, entropy = len(log_q), -np.inf, 0.0, 0.0
    for state in range(size):
        log_q[state] = 0.0
    for own in range(first, end):
        build(plan, tables, own)
        for row in range(plan.tensors[own].entries):
            belief = tables.beliefs[plan.tensors[own].at + row]
            mass = max(math.exp(belief), 1e-300)
            for state in range(size if belief > -np.inf else 0):
                log_q[state] += mass * tables.clique[row * size + state]
    for state in range(size):
        top = max(top, log_q[state])
    for state in range(size):
        total += math.exp(log_q[state] - top)
    for state in range(size):
        log_q[state] = log_q[state] - top - math.log(total)
        if log_q[state] < -600:  # A state is in q's support only if its mass is a number.
            log_q[state] = -np.inf
        else:
            entropy -= math.exp(log_q[state]) * log_q[state]
    return entropy


@hot
def _send_expectations(plan: Plan, tables: Tables, first: int, end: int, log_q: Floats) -> None:
    for own in range(first, end):
        build(plan, tables, own)
        message = plan.tensors[own]
        sent = tables.values[message.at : message.at + message.entries]
        for row in range(len(sent)):
            sent[row] = 0.0
        for state in range(len(log_q)):
            mass = math.exp(log_q[state])
            for row in range(len(sent) if mass else 0):
                sent[row] += mass * tables.clique[row * len(log_q) + state]
