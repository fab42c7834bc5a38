"""An upper bound by Hölder's inequality, tightened by moment matching and by moving weights.

Any shifts with the same sum and any weights that sum to one give a bound, so it never rests on
convergence. Where variables are maximised, it bounds the best assignment's weight.
"""

import math

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.buckets.cliques import (
    Tables,
    believe,
    locate,
    send_down,
    send_up,
    soft_maxima,
    tables_for,
)
from sepset.engine.buckets.plan import Plan, Sized, shifted_states, summed_sizes
from sepset.jit import hot, kernel

_LEAST_WEIGHT = 1e-3
_SETTLED = 1e-4  # A pass that gains fewer nats than this is the last.
_MOST_PASSES = 200


class MiniBuckets:
    """A plan with its tables, after one pass up."""

    def __init__(self, field: Field, sized: Sized, heat: Floats) -> None:
        self.field, self.sized, self.plan = field, sized, sized.plan
        self.tables = tables_for(field, sized, heat)
        self._entropies = np.zeros(len(self.plan.tensors))
        self._marginals = np.zeros(len(self.tables.shifts))
        self.passes = 1
        self.upper = self._up(1.0)

    def tighten(self, work: float) -> None:
        """Pass down and up while that pays, and end at the best bound seen."""
        tables, step, last = self.tables, 1.0, self.upper
        kept = tables.shifts.copy(), tables.weights.copy()
        passes = min(work // self.sized.work - 1, _MOST_PASSES) if self.sized.splits else 0
        while self.passes < passes and last > -math.inf:
            self._down()
            self._move_weights(step)
            before, last = last, self._up(step)
            self.passes += 1
            if last < self.upper:
                self.upper, kept = last, (tables.shifts.copy(), tables.weights.copy())
            if abs(last - before) < _SETTLED:
                break
            step = step / 2 if last > before else min(1.0, 1.1 * step)
        if last > self.upper:
            tables.shifts[:], tables.weights[:] = kept
            self._up(0.0)

    def beliefs(self) -> Floats:
        """(states,) The relaxed model's marginals, averaged over each variable's mini-buckets."""
        self._down()
        shares = self.tables.weights[self.plan.bucket_start[0] :].repeat(summed_sizes(self.plan))
        sums = np.bincount(shifted_states(self.field, self.plan), shares * self._marginals)
        return np.asarray(sums, np.float64)

    def _up(self, step: float) -> float:
        return _up(self.plan, self.tables, step, self._marginals) + self.field.log_constant

    def _down(self) -> None:
        _down(self.plan, self.tables, self._entropies, self._marginals)

    def _move_weights(self, step: float) -> None:
        """The bound's slope in a weight is that mini-bucket's conditional entropy."""
        first = self.plan.bucket_start[0]
        weights, entropies = self.tables.weights[first:], self._entropies[first:]
        starts: Ints = self.plan.bucket_start - first

        def over_bucket(values: Floats) -> Floats:
            return np.add.reduceat(values, starts[:-1]).repeat(np.diff(starts))

        slopes = entropies - over_bucket(weights * entropies)
        weights[:] = np.maximum(weights * np.exp(-2 * step * slopes), _LEAST_WEIGHT)
        weights /= over_bucket(weights)


def rounding(field: Field, log_total: float) -> float:
    """More than rounding can have moved a finite bound."""
    return 1e-12 * (100 + len(field.scopes) + abs(field.log_constant) + abs(log_total))


@kernel
def _up(plan: Plan, tables: Tables, step: float, marginals: Floats) -> float:
    total = 0.0
    for position in range(len(plan.order)):
        first, end = plan.bucket_start[position], plan.bucket_start[position + 1]
        if step > 0 and end > first + 1:
            _match(plan, tables, first, end, step, marginals)
        for own in range(first, end):
            send_up(plan, tables, own, tables.weights[own] * tables.heat[plan.order[position]])
            if plan.tensors[own].entries == 1:
                total += tables.values[plan.tensors[own].at]
    return total


@hot
def _match(
    plan: Plan, tables: Tables, first: int, end: int, step: float, marginals: Floats
) -> None:
    """Shift a bucket's pieces towards the geometric mean of their marginals."""
    variable = plan.scopes[plan.tensors[first].end]
    size, heat = plan.sizes[variable], tables.heat[variable]
    for own in range(first, end):
        message, entries = plan.tensors[own], believe(plan, tables, own)
        locate(plan, tables, own, message.end, message.end + 1)
        soft_maxima(tables, entries, heat, marginals[message.shift : message.shift + size])
    for state in range(size):
        mean = 0.0
        for own in range(first, end):
            mean += tables.weights[own] * marginals[plan.tensors[own].shift + state]
        for own in range(first, end):
            at = plan.tensors[own].shift + state
            if mean == -np.inf:  # What one piece rules out is truly impossible.
                tables.shifts[at] = mean
            else:
                tables.shifts[at] += step * tables.weights[own] * (mean - marginals[at])


@kernel
def _down(plan: Plan, tables: Tables, entropies: Floats, marginals: Floats) -> None:
    for own in range(len(plan.tensors) - 1, plan.bucket_start[0] - 1, -1):
        message, entries = plan.tensors[own], believe(plan, tables, own)
        heat, size = tables.heat[plan.scopes[message.end]], entries // message.entries
        send_down(plan, tables, own, entries, heat)
        for state in range(size):
            marginals[message.shift + state] = 0.0
        entropy = 0.0
        for row in range(message.entries if heat else 0):
            for state in range(size):
                belief = tables.clique[row * size + state] / heat
                if belief > -np.inf:
                    mass = math.exp(belief)
                    marginals[message.shift + state] += mass
                    entropy -= mass * (belief - tables.beliefs[message.at + row] / heat)
        entropies[own] = entropy
