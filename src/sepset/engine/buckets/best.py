"""A heavy assignment, and a bound on how much heavier the best can be."""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Flags
from sepset.engine.approximate.field import Field, field_for
from sepset.engine.approximate.loopy import Propagated, propagate
from sepset.engine.buckets.blocks import Blocks
from sepset.engine.buckets.orders import orders
from sepset.engine.buckets.plan import Budget, fitted_plan
from sepset.engine.buckets.search import Search
from sepset.engine.buckets.upper import MiniBuckets, rounding
from sepset.engine.buckets.walk import decode
from sepset.engine.factors import Factors, Question

_PASSES = 12
_TIED = 1e-5


class Strategy(NamedTuple):
    """Shares of the budget. Any strategy searches while it has no possible assignment."""

    propagation: float
    bound: float
    search: float


MAX_PRODUCT = Strategy(0.8, 0.2, 0.0)
MINI_BUCKET = Strategy(0.0, 1.0, 0.0)
COMBINED = Strategy(0.05, 0.35, 0.6)


class Best(NamedTuple):
    states: Codes
    """(variables,) Meaningful for the maximised ones, if `log_weight` is finite."""
    log_weight: float
    """Exact. -inf if no possible assignment was found."""
    upper: float
    """No assignment has a larger log weight. -inf proves the evidence impossible."""
    moves: int = 0
    """Of the search."""
    propagated: Propagated | None = None


def good_assignment(
    factors: Factors,
    question: Question,
    strategy: Strategy,
    budget: Budget,
    random: np.random.Generator,
) -> Best:
    part, field = field_for(factors, question)
    states = np.zeros(len(question.roles), np.int32)
    if field is None:
        return Best(states, -math.inf, -math.inf)
    blocks = Blocks(factors, question, part, field, budget, random)
    search = Search(blocks, random)
    upper, propagated = _run(blocks, search, strategy, budget, random)
    places, log_weight = search.best
    states[blocks.targets] = places - factors.state_start[blocks.targets]
    upper = log_weight if _proved(field, log_weight, upper) else upper
    return Best(states, log_weight, upper, search.moves, propagated)


def _run(
    blocks: Blocks, search: Search, strategy: Strategy, budget: Budget, random: np.random.Generator
) -> tuple[float, Propagated | None]:
    field, propagated = blocks.field, None
    late = blocks.maximised[field.variables]
    if not late.any():
        return search.best.log_weight, None
    if strategy.propagation:
        propagated = propagate(field, strategy.propagation * budget.seconds, maxima=True)
        search.offer(blocks.best_within(field.places[_likeliest(field, propagated)])[0])
    share = budget.share(strategy.bound)._replace(memory=budget.memory / 2)
    sized = fitted_plan(field, orders(field, late, share.work, random), share, _PASSES)
    buckets = MiniBuckets(field, sized, np.where(late, 0.0, 1.0))
    buckets.tighten(share.work)
    if strategy != MAX_PRODUCT:
        search.fuse(blocks.of_states(decode(buckets).states[:, 0]))

    def done() -> bool:
        content = not strategy.search and search.best.log_weight > -math.inf
        return content or _proved(field, search.best.log_weight, buckets.upper)

    search.improve(buckets, (strategy.search or 0.5) * budget.work, done)
    return buckets.upper, propagated


def _proved(field: Field, log_weight: float, upper: float) -> bool:
    return upper == -math.inf or upper - rounding(field, upper) <= log_weight


def _likeliest(field: Field, propagated: Propagated) -> Flags:
    """Each variable's best states. Ties are kept, since they must be broken together."""
    largest = np.maximum.reduceat(propagated.beliefs, field.state_start[:-1])
    return propagated.beliefs >= largest.repeat(np.diff(field.state_start)) - _TIED
