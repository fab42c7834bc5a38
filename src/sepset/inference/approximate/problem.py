"""What every approximate method takes and returns."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.field import Field
from sepset.engine.approximate.loopy import Propagated
from sepset.engine.factors import Factors, Question
from sepset.engine.part import Part
from sepset.inference.approximation import Approximation


class Problem(NamedTuple):
    """A question that is not plainly impossible, and leaves some variable open."""

    factors: Factors
    question: Question
    """Its WANTED variables need marginals. With none, it asks for the log total."""
    part: Part
    field: Field
    propagated: Propagated
    """Loopy propagation runs first, since it proves states impossible and guides the samplers."""
    seconds: float
    """What is left of the budget."""
    random: np.random.Generator

    @property
    def wants_marginals(self) -> bool:
        return bool(self.question.roles.any())


class Found(NamedTuple):
    probs: Floats
    """(states,) A method gives the field's; the answerer puts them among the model's."""
    errors: Floats | None
    """Their standard errors."""
    log_total: float
    """-inf only if that is proved. It may be NaN if marginals were asked for."""
    approximation: Approximation
    """Its `error` and `bounds` are the log total's."""


def worst(records: Iterable[Approximation]) -> Approximation:
    """One record for an answer that took several runs."""
    each = list(records)

    def known(name: str) -> list[float]:
        return [getattr(one, name) for one in each if getattr(one, name) is not None]

    return replace(
        each[0],
        method=" + ".join(dict.fromkeys(m for one in each for m in one.method.split(" + "))),
        converged=all(one.converged for one in each),
        iterations=sum(one.iterations for one in each),
        residual=max(known("residual"), default=None),
        error=max(known("error"), default=None),
        ess=min(known("ess"), default=None),
        r_hat=max(known("r_hat"), default=None),
        bounds=None,
    )
