"""The total weight between true bounds, an estimate of it, and marginals."""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.buckets.annealing import Annealer
from sepset.engine.buckets.lower import lower_bound
from sepset.engine.buckets.orders import orders
from sepset.engine.buckets.plan import Budget, Sized, fitted_plan, plan_for
from sepset.engine.buckets.upper import MiniBuckets, rounding
from sepset.engine.buckets.walk import Draws, decode, draw, draw_work
from sepset.jit import kernel

_PASSES = 8  # The tables are sized so that the upper bound gets at least this many.
_UPPER, _SAMPLING, _LOWER = 0.45, 0.3, 0.15  # Shares of the budget. The rest is for orders.
_FEW_DRAWS, _ENOUGH = 100, 1e6  # Effective draws.
_TIGHT = 0.01  # Bounds this close need no draws to vouch for them.
_BATCH_BYTES, _DRAWS_MEMORY = 2**24, 0.2
_TALLY = 6.0  # Nanoseconds for each variable of a draw.


class Total(NamedTuple):
    """In natural logs. If the evidence is proved impossible, `upper` is -inf."""

    lower: float
    upper: float
    estimate: float
    """The log of the mean importance weight, held within the bounds."""
    standard_error: float
    """Of the estimate. See `trusted`."""
    draws: int
    effective_draws: float
    largest_table: int
    splits: int
    """With none, nothing was approximated and nothing drawn."""
    beliefs: Floats
    """(states,) The upper bound's marginals."""
    marginals: Floats
    """(states,) The weighted draws' marginals, or the beliefs if no draw had any weight."""
    errors: Floats
    """(states,) The standard errors of `marginals`."""

    @property
    def trusted(self) -> bool:
        """Whether the standard errors can be believed.

        Even weights are not enough, since the draws may all have missed a mode. But no weight can
        pass the upper bound, so little can have been missed once they add up to more than that.
        """
        if not self.draws or self.upper < self.lower + _TIGHT:
            return True
        covered = self.estimate + math.log(self.draws) >= self.upper
        return covered and self.effective_draws >= _FEW_DRAWS


def bounded_total(field: Field, budget: Budget, random: np.random.Generator) -> Total:
    """For a field with at least one variable."""
    count = len(field.variables)
    candidates = orders(field, np.zeros(count, np.bool_), _UPPER * budget.work, random)
    room = budget._replace(memory=(1 - _DRAWS_MEMORY) * budget.memory)
    sized = fitted_plan(field, candidates, room, round(_PASSES / _UPPER))
    buckets = MiniBuckets(field, sized, np.ones(count))
    buckets.tighten(_UPPER * budget.work)
    upper, shape, zeros = (
        buckets.upper,
        (sized.largest_table, sized.splits),
        np.zeros_like(field.own),
    )
    if upper == -math.inf:
        return Total(upper, upper, upper, 0.0, 0, math.inf, *shape, zeros, zeros, zeros)
    beliefs, slack = buckets.beliefs(), rounding(field, upper)
    if not sized.splits:
        numbers = upper - slack, upper + slack, upper, 0.0
        return Total(*numbers, 0, math.inf, *shape, beliefs, beliefs, zeros)
    tally = _sampled(buckets, budget, random)
    del buckets  # The lower bound's tables take their place.
    lower = min(_lower(field, sized, tally.best, _LOWER * budget.work, random), upper)
    estimate = max(min(upper + tally.log_mean, upper), lower)
    numbers = lower - rounding(field, lower), upper + slack, estimate, tally.standard_error
    return Total(*numbers, tally.count, tally.effective, *shape, beliefs, *tally.marginals(beliefs))


def _lower(
    field: Field, sized: Sized, drawn: Codes, work: float, random: np.random.Generator
) -> float:
    """Annealing gives a second start, which may be in a mode that no draw reached."""
    narrow = plan_for(field, sized.plan.order, max(sized.largest_table // 8, 1))
    annealed = Annealer(field).restarted(drawn, work / 4, random)
    return max(lower_bound(field, narrow, start, 3 * work / 8) for start in (drawn, annealed))


def _sampled(buckets: MiniBuckets, budget: Budget, random: np.random.Generator) -> "_Tally":
    field, tally = buckets.field, _Tally(buckets.field, decode(buckets))
    variables = len(field.variables)
    draw_bytes = 12 * variables + 8 * buckets.plan.sizes.max() + 64
    batch = int(np.clip(min(_BATCH_BYTES, _DRAWS_MEMORY * budget.memory) // draw_bytes, 4, 2048))
    each = draw_work(buckets.plan, batch) / batch + _TALLY * variables
    wanted = max(int(_SAMPLING * budget.work / each), 4)
    while tally.count < wanted and tally.effective < _ENOUGH:
        tally.add(draw(buckets, min(batch, wanted - tally.count), random))
    return tally


class _Tally:
    """Sums of weights and of their squares, in all and by state, as shares of the largest."""

    def __init__(self, field: Field, first: Draws) -> None:
        self._field, self._top, self.count = field, -math.inf, 0
        self._sum, self._squares = np.zeros((2, field.state_start[-1] + 1))
        self.best: Codes = first.states[:, 0]
        self._best_score = first.log_ratios[0]

    def add(self, draws: Draws) -> None:
        self.count += len(draws.log_ratios)
        scores = draws.log_ratios + draws.log_chances
        if scores.max() > self._best_score:
            self.best, self._best_score = draws.states[:, scores.argmax()].copy(), scores.max()
        top = max(self._top, float(draws.log_ratios.max()))
        if top == -math.inf:
            return
        weights, shrink = np.exp(draws.log_ratios - top), math.exp(self._top - top)
        for sums, power in ((self._sum, 1), (self._squares, 2)):
            sums *= shrink**power
            _count_in(draws.states, self._field.state_start, weights**power, sums)
        self._top = top

    @property
    def log_mean(self) -> float:
        return self._top + math.log(self._sum[-1] / self.count) if self._sum[-1] else -math.inf

    @property
    def effective(self) -> float:
        return float(self._sum[-1] ** 2 / self._squares[-1]) if self._sum[-1] else 0.0

    @property
    def standard_error(self) -> float:
        if not self.effective:
            return math.inf
        return math.sqrt(max(self.count / self.effective - 1, 0) / (self.count - 1))

    def marginals(self, otherwise: Floats) -> tuple[Floats, Floats]:
        """Ratio estimates, and their standard errors by the delta method."""
        if not self.effective:
            return otherwise, np.full(len(otherwise), np.inf)
        probs, squares = self._sum[:-1] / self._sum[-1], self._squares
        spread = squares[:-1] * (1 - 2 * probs) + squares[-1] * probs**2
        errors = np.sqrt(np.maximum(spread, 0)) / self._sum[-1]
        return probs, errors


@kernel
def _count_in(states: Codes, state_start: Ints, weights: Floats, sums: Floats) -> None:
    for variable in range(len(states)):
        for i in range(len(weights)):
            sums[state_start[variable] + states[variable, i]] += weights[i]
    for i in range(len(weights)):
        sums[-1] += weights[i]
