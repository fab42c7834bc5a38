"""A sweep of belief propagation: each table in turn renews its messages to its variables.

Messages are logs, so one is -inf only where the tables' zeros prove a state impossible. Each
variable keeps the sum of its messages, which makes a hub no dearer than its edges.
"""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.jit import hot, inlined, kernel

RULED_OUT = 2.0
"""Stands for how far a probability moved, when a state has just been proved impossible."""

_SMALLEST_SUM = 1e-250  # Below this a sum may have lost terms, so it is taken again in logs.
_LOWEST = -1e7  # Loops of hard constraints would drive a message down until it overflowed.


class Messages(NamedTuple):
    start: Ints
    """(edges + 1,) Where each edge begins in `logs`, so a table's messages lie together."""
    logs: Floats
    beliefs: Floats
    """(states,) A state's own log weight plus its messages."""


class Scratch(NamedTuple):
    """For one table, with an entry for each state of each of its variables."""

    cavities: Floats
    """The beliefs without this table's messages, with each variable's largest at 0."""
    weights: Floats
    fresh: Floats
    """The log of the table's own belief."""
    digits: Ints
    moved: Floats
    """For each variable, how far the new message would move it if undamped."""


@kernel
def sweep(
    field: Field, messages: Messages, scratch: Scratch, order: Ints, damping: float, maxima: bool
) -> tuple[float, float]:
    """Returns the largest disagreement that was met, and the sum of the tables' log totals.

    That sum is -inf if no assignment is possible.
    """
    residual = log_totals = 0.0
    for table in order:
        moved, log_total = renew(field, messages, scratch, table, damping, maxima)
        residual, log_totals = max(residual, moved), log_totals + log_total
        if log_total == -np.inf:
            break
    return residual, log_totals


@hot
def renew(
    field: Field, messages: Messages, scratch: Scratch, table: int, damping: float, maxima: bool
) -> tuple[float, float]:
    first, end = field.scope_start[table], field.scope_start[table + 1]
    log_total = _load_cavities(field, messages, scratch, first, end)
    if log_total == -np.inf:
        return 0.0, log_total
    start = messages.start[first : end + 1]
    if maxima or not _plain_sums(field, scratch, table, start):
        _log_sums(field, scratch, table, start, maxima)
    within = -np.inf
    for slot in range(start[1] - start[0]):
        within = _joined(within, scratch.fresh[slot], maxima)
    residual = 0.0
    for edge in range(first, end if within > -np.inf else first):
        moved = _send(field, messages, scratch, edge, messages.start[edge] - start[0], damping)
        scratch.moved[edge - first], residual = moved, max(residual, moved)
    return residual, log_total + within


@inlined
def _load_cavities(
    field: Field, messages: Messages, scratch: Scratch, first: int, end: int
) -> float:
    """Returns the sum of what was taken off them."""
    base, taken = messages.start[first], 0.0
    for edge in range(first, end):
        low, high = messages.start[edge], messages.start[edge + 1]
        shift, largest = field.state_start[field.scopes[edge]] - low, -np.inf
        for slot in range(low, high):
            belief = messages.beliefs[slot + shift]
            cavity = belief - messages.logs[slot] if belief > -np.inf else belief
            scratch.cavities[slot - base], largest = cavity, max(largest, cavity)
        for slot in range(low - base, high - base):
            scratch.cavities[slot] -= largest
        taken += largest
    return taken


@inlined
def _plain_sums(field: Field, scratch: Scratch, table: int, start: Ints) -> bool:
    """False if a sum is too small to trust."""
    cavities, weights, fresh, digits, _ = scratch
    last, slots = len(start) - 2, start[-1] - start[0]
    inner = start[last] - start[0]
    for slot in range(slots):
        weights[slot], fresh[slot] = math.exp(cavities[slot]) if cavities[slot] else 1.0, 0.0
    _rewind(digits, start)
    for row in range(field.value_start[table], field.value_start[table + 1], slots - inner):
        outer, total = 1.0, 0.0
        for axis in range(last):
            outer *= weights[digits[axis]]
        for slot in range(inner, slots):
            term = outer * weights[slot] * field.values[row + slot - inner]
            fresh[slot] += term
            total += term
        for axis in range(last):
            fresh[digits[axis]] += total
        _next_row(digits, start)
    for slot in range(slots):
        if fresh[slot] < _SMALLEST_SUM and cavities[slot] > -np.inf:
            return False
        fresh[slot] = math.log(fresh[slot])
    return True


@inlined
def _log_sums(field: Field, scratch: Scratch, table: int, start: Ints, maxima: bool) -> None:
    cavities, fresh, digits = scratch.cavities, scratch.fresh, scratch.digits
    last, slots = len(start) - 2, start[-1] - start[0]
    inner = start[last] - start[0]
    for slot in range(slots):
        fresh[slot] = -np.inf
    _rewind(digits, start)
    for row in range(field.value_start[table], field.value_start[table + 1], slots - inner):
        outer, total = 0.0, -np.inf
        for axis in range(last):
            outer += cavities[digits[axis]]
        for slot in range(inner, slots):
            term = outer + cavities[slot] + field.logs[row + slot - inner]
            fresh[slot], total = _joined(fresh[slot], term, maxima), _joined(total, term, maxima)
        for axis in range(last):
            fresh[digits[axis]] = _joined(fresh[digits[axis]], total, maxima)
        _next_row(digits, start)


@inlined
def _rewind(digits: Ints, start: Ints) -> None:
    """Each digit is the slot of its axis's current state."""
    for axis in range(len(start) - 2):
        digits[axis] = start[axis] - start[0]


@inlined
def _next_row(digits: Ints, start: Ints) -> None:
    for axis in range(len(start) - 3, -1, -1):
        digits[axis] += 1
        if digits[axis] < start[axis + 1] - start[0]:
            return
        digits[axis] = start[axis] - start[0]


@inlined
def _joined(a: float, b: float, maxima: bool) -> float:
    high, low = max(a, b), min(a, b)
    return high if maxima or low <= high - 40 else high + math.log(1 + math.exp(low - high))


@inlined
def _send(
    field: Field, messages: Messages, scratch: Scratch, edge: int, at: int, damping: float
) -> float:
    """Returns roughly how far an undamped message would move a probability."""
    low, size = messages.start[edge], messages.start[edge + 1] - messages.start[edge]
    state, best = field.state_start[field.scopes[edge]], 0
    for j in range(1, size):
        best = j if scratch.fresh[at + j] > scratch.fresh[at + best] else best
    top, old_top = scratch.fresh[at + best], messages.beliefs[state + best]
    level, residual = top - scratch.cavities[at + best], 0.0
    for j in range(size):
        fresh, belief = scratch.fresh[at + j], messages.beliefs[state + j]
        if belief == -np.inf:
            continue
        if j != best:
            odds, old_odds = fresh - top, belief - old_top
            weight = math.exp(min(max(odds, old_odds), 0.0))
            residual = max(residual, min(abs(odds - old_odds), 1.0) * weight)
        old = new = messages.logs[low + j]
        if fresh == -np.inf:
            new, residual = fresh, RULED_OUT
        else:
            aim = min(max(fresh - scratch.cavities[at + j] - level, _LOWEST), -_LOWEST)
            new += (1 - damping) * (aim - old)
        messages.logs[low + j], messages.beliefs[state + j] = new, belief + (new - old)
    return residual
