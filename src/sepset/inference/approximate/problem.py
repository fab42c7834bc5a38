"""What every approximate method takes and returns."""

import math
from typing import NamedTuple, Self

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.blocks import planning_seconds
from sepset.engine.approximate.field import Field
from sepset.engine.approximate.loopy import Propagated, sweep_seconds
from sepset.engine.factors import WANTED, Factors, Question
from sepset.engine.part import Part
from sepset.errors import TooLarge
from sepset.inference.approximation import Approximation

LEAST_ESS = 100

_NEGLIGIBLE = 5e-4  # A probability's standard error.
_NEGLIGIBLE_IN_LOGS = 2e-3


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

    @property
    def allowed(self) -> Field:
        """The field, with no weight on the states that propagation proved impossible."""
        own = np.where(self.propagated.beliefs > -np.inf, self.field.own, -np.inf)
        return self.field._replace(own=own)

    @property
    def least_seconds(self) -> float:
        """About what a sampler's first round takes."""
        return max(12 * planning_seconds(self.field), 250 * sweep_seconds(self.field))

    def check_affordable(self, method: str) -> None:
        if (least := self.least_seconds) > max(2 * self.seconds, 1.0):
            raise TooLarge(
                f"{method} needs about {least:,.0f} seconds to start on a model this large; "
                'allow more, or use method="approximate"'
            )

    def errors_of(self, found: "Found") -> Floats:
        """A sampler's standard errors in what was asked."""
        if not self.wants_marginals or found.errors is None:
            return np.array([found.approximation.error], float)
        wanted = self.question.roles[self.field.variables] & WANTED == WANTED
        return found.errors.compress(np.repeat(wanted, np.diff(self.field.state_start)))

    def is_settled(self, found: "Found") -> bool:
        negligible = _NEGLIGIBLE if self.wants_marginals else _NEGLIGIBLE_IN_LOGS
        return found.approximation.converged and bool((self.errors_of(found) <= negligible).all())


class Found(NamedTuple):
    probs: Floats
    """(states,) A method gives the field's; the answerer puts them among the model's."""
    errors: Floats | None
    """Their standard errors."""
    log_total: float
    """-inf only if that is proved. It may be NaN if marginals were asked for."""
    approximation: Approximation
    """Its `error` and `bounds` are the log total's."""

    @property
    def floor(self) -> float:
        """What a sampler's log total all but certainly exceeds.

        An unbiased estimate of Z is e^5 times too large less than once in a hundred.
        """
        record = self.approximation
        margin = min(4 * (record.error or 0.0), 5.0) if record.converged else 5.0
        return max(self.log_total - margin, record.bounds[0] if record.bounds else -math.inf)

    @property
    def ceiling(self) -> float:
        """What the log total stays below, if the sampler has overlooked nothing."""
        return self.log_total + 4 * (self.approximation.error or 0.0) + 0.02


class NoPossibleState(TooLarge):
    """The search ran out of time, which does not show that the evidence is impossible."""

    @classmethod
    def by(cls, method: str) -> Self:
        return cls(
            f"{method} found no assignment that the tables' zeros allow, and could not prove that "
            "there is none; allow more seconds, try another method, or soften the model"
        )
