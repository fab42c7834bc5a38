"""What each result of a test would do to the differential."""

from collections import Counter
from typing import Any, NamedTuple

from sepset.diagnosis.case import Case
from sepset.diagnosis.hypotheses import Hypotheses
from sepset.errors import DataError
from sepset.model.variable import State

_FIFTHS = (0.1, 0.3, 0.5, 0.7, 0.9)


class Outcome(NamedTuple):
    value: Any
    """A state, or for a continuous test the middle of a fifth of its distribution."""
    probability: float
    differential: list[tuple[State, float]]


def outcomes_of(case: Case, hypotheses: Hypotheses, test: str) -> list[Outcome]:
    """Those that can happen, in declared or rising order."""
    variable = case.variables[test]
    if getattr(variable, "shape", ()):
        raise DataError(f"{test!r} is an array, so its outcomes cannot be listed")
    chances = belief = case.beliefs([test])[test]
    if not variable.states:
        counts = Counter(map(belief.quantile, _FIFTHS))
        chances = {value: count / len(_FIFTHS) for value, count in counts.items()}
    return [
        Outcome(value, chance, hypotheses.ranked(seen.beliefs(hypotheses.targets)))
        for value, chance in chances.items()
        if chance and (seen := case.observing({test: value}))
    ]
