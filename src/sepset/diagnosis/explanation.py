"""Each finding's weight of evidence, and how badly it fits with the others."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis.case import Case
from sepset.diagnosis.hypotheses import Hypotheses
from sepset.diagnosis.retraction import Totals, totals_within
from sepset.model.variable import State

CONFLICTING = 1.0  # Bits: the other findings at least halve this one's probability.
_ROUNDING = 1e-12  # Of the logs that are subtracted.


class Weight(NamedTuple):
    name: str
    finding: Any
    bits: float
    """log2 of the factor by which it multiplies the hypothesis's odds, given all the others."""
    without: float
    """The hypothesis's probability without it."""
    conflict: float
    """log2 P(finding) / P(finding | the others)"""
    alone: float
    """Like `bits`, as the only finding. It shows one that the others have made redundant."""


@dataclass(frozen=True)
class Explanation:
    hypothesis: State
    against: State | None
    """The rival; None for everything else."""
    weights: list[Weight]
    """From the most favourable finding to the least."""
    conflict: float
    """log2 of the findings' separate probabilities' product over their joint probability."""

    @property
    def supporting(self) -> list[Weight]:
        return [weight for weight in self.weights if weight.bits > 0]

    @property
    def opposing(self) -> list[Weight]:
        return [weight for weight in reversed(self.weights) if weight.bits < 0]

    @property
    def conflicting(self) -> list[Weight]:
        """The findings that the others make at most half as likely, the worst first."""
        worst_first = sorted(self.weights, key=lambda weight: -weight.conflict)
        return [weight for weight in worst_first if weight.conflict >= CONFLICTING]


def explained(
    case: Case, hypotheses: Hypotheses, name: State, against: State | None
) -> Explanation:
    holds, fails = (
        totals_within(case, side(name)) for side in (hypotheses.holds, hypotheses.fails)
    )
    either, first, second = Totals(*map(np.logaddexp, holds, fails)), holds, fails
    if against is not None:
        first, second = (totals_within(case, side) for side in hypotheses.sides(name, against))
    columns = (
        _weights(first.whole, first.without, second.whole, second.without),
        np.exp(holds.without - either.without),
        _bits(either.alone, either.none, either.whole, either.without),
        _weights(first.alone, first.none, second.alone, second.none),
    )
    rows = zip(case.findings.items(), *(column.tolist() for column in columns), strict=True)
    weights = [Weight(*finding, *numbers) for finding, *numbers in rows]
    conflict = _bits((either.alone - either.none).sum(), 0.0, either.whole, either.none)
    weights.sort(key=lambda weight: (-weight.bits, -weight.alone))
    return Explanation(name, against, weights, float(conflict))


def _weights(seen: Any, unseen: Any, rival_seen: Any, rival_unseen: Any) -> Floats:
    """A finding has no weight if one side was already impossible, or if it excludes both."""
    with np.errstate(invalid="ignore"):
        bits = _bits(seen, unseen, rival_seen, rival_unseen)
    return np.where(np.isnan(bits), 0.0, bits)


def _bits(a: Any, b: Any, c: Any, d: Any) -> Floats:
    """log2 of (A / B) / (C / D), from their logs; 0 where only rounding is left."""
    nats, scale = (a - b) - (c - d), 1 + np.abs(a) + np.abs(b) + np.abs(c) + np.abs(d)
    return np.where(np.abs(nats) < _ROUNDING * scale, 0.0, nats / math.log(2))
