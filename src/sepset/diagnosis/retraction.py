"""The probability of an event with each finding withdrawn, and with each one alone."""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis.case import Case
from sepset.diagnosis.hypotheses import Allowed

_FEW = 12  # Findings for which a pass each is the quicker way.


class Totals(NamedTuple):
    """log P(an event and some of the findings), up to a constant of the model."""

    whole: Any
    none: Any
    without: Floats
    """(findings,)"""
    alone: Floats


def totals_within(case: Case, event: Allowed) -> Totals:
    whole, none = (some.within(event).log_total() for some in (case, case.only([])))
    names = list(case.findings)
    return Totals(whole, none, _totals(case, event, names, False), totals_alone(case, event))


def totals_alone(case: Case, event: Allowed) -> Floats:
    return _totals(case, event, list(case.findings), True)


def _totals(case: Case, event: Allowed, names: list[str], alone: bool) -> Floats:
    """One pass serves many findings, which then cannot cut its graph; if dear, they are halved."""
    if len(names) <= _FEW or case.is_mixed or not case.network._exact.exact:
        cases = (case.only([name]) if alone else case.without(name) for name in names)
        return np.array([some.within(event).log_total() for some in cases])
    from sepset.inference.withdrawal import state_totals

    exact, weights, opened = case.network._exact, list(map(case.weights, names)), set(names)
    held = case.only([] if alone else [name for name in case.findings if name not in opened])
    stated = [np.ones_like(row) for row in weights] if alone else weights
    logs = state_totals(exact, held.within(event).findings, dict(zip(names, stated, strict=True)))
    if logs is None:
        halves = names[: len(names) // 2], names[len(names) // 2 :]
        return np.concatenate([_totals(case, event, half, alone) for half in halves])
    if alone:
        with np.errstate(divide="ignore"):
            logs += np.log(np.concatenate(weights))
    return np.logaddexp.reduceat(logs, np.cumsum([0, *map(len, weights[:-1])]))
