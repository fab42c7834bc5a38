"""What each result of a test would do to the differential."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from sepset.diagnosis.case import Case
from sepset.diagnosis.hypotheses import Hypotheses
from sepset.diagnosis.strata import DRAWS
from sepset.errors import DataError
from sepset.model.variable import State

_FIFTHS = (0.1, 0.3, 0.5, 0.7, 0.9)
_TAIL, _MOST_COUNTS = 0.005, 20


class Outcome(NamedTuple):
    value: Any
    """A state, a count, or for a continuous test the middle of a fifth of its distribution."""
    probability: float
    differential: list[tuple[State, float]]


def outcomes_of(case: Case, hypotheses: Hypotheses, test: str) -> list[Outcome]:
    """Those that can happen, in declared or rising order."""
    variable = case.variables[test]
    if getattr(variable, "shape", ()):
        raise DataError(f"{test!r} is an array, so its outcomes cannot be listed")
    chances = belief = case.beliefs([test])[test]
    if not variable.states:
        is_count = case.network._model.is_whole(test)
        chances = _of_counts(case, test, belief) if is_count else _of_fifths(belief)
    return [
        Outcome(value, chance, hypotheses.ranked(seen.beliefs(hypotheses.targets)))
        for value, chance in chances.items()
        if chance and (seen := case.observing({test: value}))
    ]


def _of_fifths(belief: Any) -> dict[float, float]:
    counts = Counter(map(belief.quantile, _FIFTHS))
    return {value: count / len(_FIFTHS) for value, count in counts.items()}


def _of_counts(case: Case, test: str, belief: Any) -> dict[int, float]:
    """The likely counts, or those amid the fifths if they are many, each with its own chance."""
    drawn = belief.draws(DRAWS, seed=0).astype(int)
    low, *middles, high = np.quantile(drawn, [_TAIL, *_FIFTHS, 1 - _TAIL], method="lower").tolist()
    values = range(low, high + 1) if high - low < _MOST_COUNTS else dict.fromkeys(middles)
    before = case.log_total()
    return {n: math.exp(case.observing({test: n}).log_total() - before) for n in values}
