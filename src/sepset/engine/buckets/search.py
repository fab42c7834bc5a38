"""The search for a heavy assignment of a question's MAXIMISED variables.

Every move ends the same way. It allows each variable a few states, the best assignment's among
them, and finds the best assignment within those by elimination.
"""

import math
from collections.abc import Callable

import numpy as np

from sepset.arrays import Codes, Flags, Floats, Ints
from sepset.engine.approximate.field import Field, field_for, field_of
from sepset.engine.buckets.annealing import Annealer
from sepset.engine.buckets.orders import min_fill, orders
from sepset.engine.buckets.plan import Budget, fitted_plan, plan_for, planning_work
from sepset.engine.buckets.upper import MiniBuckets
from sepset.engine.buckets.walk import decode, draw, draw_work
from sepset.engine.factors import MAXIMISED, Factors, Question
from sepset.engine.part import Part, relevant_part

_BLOCK_TABLE = 2**12  # Entries.
_BLURS = (0, 1, 3, 8, 20)
_DRAWS = 16
_CALL, _EDGE = 300_000.0, 60.0  # Nanoseconds to restrict a model, or to weigh an assignment.
_BLUR_EDGE = 8.0


class Unweighable(Exception):
    """The variables that are summed out are too dense to sum exactly."""


class Search:
    """An assignment is a place among the model's states for each of the `targets`."""

    def __init__(
        self,
        factors: Factors,
        question: Question,
        part: Part,
        field: Field,
        budget: Budget,
        random: np.random.Generator,
    ) -> None:
        self._factors, self._question, self._part, self.field = factors, question, part, field
        self._budget, self._random, self._annealer = budget, random, Annealer(field)
        self.maximised: Flags = question.roles & MAXIMISED == MAXIMISED
        self.targets = np.flatnonzero(self.maximised)
        self._unchosen = (~self.maximised | (part.sizes == 1)).repeat(np.diff(factors.state_start))
        self._shares, self._sweeps = dict.fromkeys(_BLURS, 0.5), 8.0
        self._overhead = _CALL + _EDGE * len(factors.scopes)
        # A chain of hidden variables, as a noisy node has, is affordable whatever the budget.
        seconds = budget.seconds / 4 + 1e-3 + 2e-7 * len(factors.values)
        self._weighing = Budget(seconds, budget.memory / 2)
        self.best, self.log_weight = self.assignment(np.zeros_like(field.variables)), -math.inf
        self.spent, self.moves = 0.0, 0

    def assignment(self, states: Codes | Ints) -> Ints:
        return self._placed(self._part, self.field, states)

    def offer(self, assignment: Ints) -> None:
        """Keep it if it is the best yet."""
        if self.log_weight > -math.inf and np.array_equal(assignment, self.best):
            return
        log_weight = self._weighed(assignment)
        if log_weight >= self.log_weight:
            self.best, self.log_weight = assignment, log_weight

    def fuse(self, other: Ints) -> None:
        """Take from another assignment whichever of its differences help."""
        allowed = np.append(self.best, other)
        self.offer(other)
        self.solve_within(allowed)

    def solve_within(self, allowed: Ints) -> bool:
        """Offer the best assignment among these states, and say if that was found exactly."""
        within = self._question._replace(weights=self._allowing(allowed))
        part, field = field_for(self._factors, within)
        self.spent += self._overhead
        if field is None or not len(field.variables):
            if field is not None:
                self.offer(self._placed(part, field, field.variables))
            return True
        late = self.maximised[field.variables]
        order = min_fill(field, late)
        cap = min(_BLOCK_TABLE, self._budget.largest_table)
        while True:
            sized = plan_for(field, order.variables, cap)
            self.spent += planning_work(sized.plan)
            if cap <= 1 or self._affords(sized.work, sized.memory):
                break
            cap //= 8
        buckets = MiniBuckets(field, sized, np.where(late, 0.0, 1.0))
        self.spent += order.work + _CALL + sized.work / 4
        self.offer(self._placed(part, field, decode(buckets).states[:, 0]))
        return not sized.splits

    def improve(self, buckets: MiniBuckets, work: float, done: Callable[[], bool]) -> None:
        """Share the work among the moves, favouring those that have gained."""
        moves = [self._anneal, self._redraw, self._free_blocks]
        spent, gains, end = np.zeros(len(moves)), np.ones(len(moves)), self.spent + work
        while self.spent < end and not done():
            turn, before, log_weight = (spent / gains).argmin(), self.spent, self.log_weight
            moves[turn](buckets, end - self.spent)
            spent[turn] += self.spent - before
            gains[turn] = min(gains[turn] + (self.log_weight > log_weight + 1e-9), 4)
            self.moves += 1

    def _anneal(self, buckets: MiniBuckets, left: float) -> None:
        """Each run is longer than the last, since nobody knows how long is enough."""
        annealer, random = self._annealer, self._random
        sweeps = int(np.clip(left / 4 / annealer.sweep_work, 2, self._sweeps))
        start = self._drawn(buckets, 1)
        heat = annealer.scale * 2 ** random.uniform(-1, 2)
        self.fuse(self.assignment(annealer.annealed(start, sweeps, heat, random)))
        self._sweeps += max(8, self._sweeps / 16)
        self.spent += (sweeps + 2) * annealer.sweep_work

    def _redraw(self, buckets: MiniBuckets, left: float) -> None:
        count = int(np.clip(left / 16 / draw_work(buckets.plan), 1, _DRAWS))
        self.fuse(self.assignment(self._drawn(buckets, count)))

    def _drawn(self, buckets: MiniBuckets, count: int) -> Codes:
        """The best of some draws from the mini-buckets, at a random heat."""
        heat = self._annealer.scale * 2 ** self._random.uniform(-5, 0)
        draws = draw(buckets, count, self._random, heat)
        self.spent += (count + 4) * draw_work(buckets.plan)
        return draws.states[:, (draws.log_ratios + draws.log_chances).argmax()]

    def _free_blocks(self, _: MiniBuckets, left: float) -> None:
        """Free the peaks of blurred noise, as many of them as can be solved exactly."""
        field, blurs = self.field, _BLURS[self._random.integers(len(_BLURS))]
        noise = _blurred(field, self._random.normal(size=len(field.variables)), blurs)
        free = noise >= np.quantile(noise, 1 - self._shares[blurs])
        states = field.places[free.repeat(np.diff(field.state_start))]
        exact = self.solve_within(np.append(self.best, states))
        self._shares[blurs] = min(self._shares[blurs] * (1.05 if exact else 0.9), 1.0)
        self.spent += blurs * (_CALL / 20 + _BLUR_EDGE * len(field.scopes))

    def _weighed(self, assignment: Ints) -> float:
        """Its exact log weight, with the variables that are not targets summed out."""
        held = Question(self._allowing(assignment), np.zeros_like(self._question.roles))
        part = relevant_part(self._factors, held)
        self.spent += self._overhead / 4
        if part.log_constant == -math.inf or part.sizes.max() <= 1:
            return part.log_constant
        field = field_of(self._factors, held.weights, part)
        late, budget = np.zeros(len(field.variables), np.bool_), self._weighing
        sized = fitted_plan(field, orders(field, late, math.inf, self._random), budget, 2)
        if sized.splits:
            raise Unweighable
        self.spent += self._overhead + 4 * planning_work(sized.plan) + sized.work / 2
        return MiniBuckets(field, sized, np.ones(len(late))).upper

    def _affords(self, work: float, memory: float) -> bool:
        return work / 4 <= self._budget.work / 30 and memory <= self._budget.memory / 2

    def _allowing(self, places: Ints) -> Floats:
        """The evidence, with each open target held to those of its states that are listed."""
        allowed = self._unchosen.copy()
        allowed[places] = True
        return np.where(allowed, self._question.weights, 0.0)

    def _placed(self, part: Part, field: Field, states: Codes | Ints) -> Ints:
        first = self._factors.state_start[:-1]
        places = first + part.kept[first]
        places[field.variables] = field.places[field.state_start[:-1] + states]
        return places[self.targets]


def _blurred(field: Field, noise: Floats, times: int) -> Floats:
    """Average each variable's value with its neighbours', so that high values come in patches."""
    axes, degrees = np.diff(field.scope_start), np.diff(field.edge_start)
    for _ in range(times):
        means = np.bincount(field.table_of, noise[field.scopes], len(axes)) / axes
        noise = (noise + np.bincount(field.scopes, means[field.table_of], len(noise))) / (
            degrees + 1
        )
    return noise
