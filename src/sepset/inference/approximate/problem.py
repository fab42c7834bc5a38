"""What every approximate method takes and returns."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.field import Field
from sepset.engine.approximate.loopy import Propagated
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

    def error_of(self, found: "Found") -> float:
        """The largest standard error in what was asked."""
        if not self.wants_marginals or found.errors is None:
            return np.inf if found.approximation.error is None else found.approximation.error
        wanted = self.question.roles[self.field.variables] & WANTED == WANTED
        return float(
            found.errors[np.repeat(wanted, np.diff(self.field.state_start))].max(initial=0)
        )

    def is_settled(self, found: "Found") -> bool:
        negligible = _NEGLIGIBLE if self.wants_marginals else _NEGLIGIBLE_IN_LOGS
        return found.approximation.converged and self.error_of(found) <= negligible


class Found(NamedTuple):
    probs: Floats
    """(states,) A method gives the field's; the answerer puts them among the model's."""
    errors: Floats | None
    """Their standard errors."""
    log_total: float
    """-inf only if that is proved. It may be NaN if marginals were asked for."""
    approximation: Approximation
    """Its `error` and `bounds` are the log total's."""


def no_possible_state(method: str) -> TooLarge:
    return TooLarge(
        f"{method} found no assignment that the tables' zeros allow, and could not prove that "
        "there is none; allow more seconds, try another method, or soften the model"
    )
