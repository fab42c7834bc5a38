"""The probability of an event with each finding withdrawn, and with each one alone."""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis.case import Case
from sepset.diagnosis.hypotheses import Allowed


class Totals(NamedTuple):
    """log P(an event and some of the findings), up to a constant of the model."""

    whole: Any
    none: Any
    without: Floats
    """(findings,)"""
    alone: Floats


def totals_within(case: Case, event: Allowed) -> Totals:
    def total(some: Case) -> float:
        return some.within(event).log_total()

    return Totals(
        total(case),
        total(case.only([])),
        np.array([total(case.without(name)) for name in case.findings]),
        np.array([total(case.only([name])) for name in case.findings]),
    )
