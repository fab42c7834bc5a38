"""A finding on one discrete variable: a state, a set of states, a likelihood or a gap."""

import sys
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from types import MappingProxyType
from typing import TypeGuard

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError
from sepset.model.variable import State, Variable


@dataclass(frozen=True, init=False, repr=False)
class Likelihood:
    """Soft evidence: how likely an outside observation is under each state of a variable.

    Every state needs a weight, and only their ratios matter to a belief.
    """

    weights: Mapping[State, float]

    def __init__(self, weights: Mapping[State, float]) -> None:
        if not isinstance(weights, Mapping):
            raise DataError(f"a likelihood maps each state to a weight; got {weights!r}")
        for state, weight in weights.items():
            if (
                not isinstance(weight, int | float | np.integer | np.floating | np.bool_)
                or not 0 <= weight <= sys.float_info.max
            ):
                raise DataError(
                    f"the likelihood of {state!r} must be finite and not negative, not {weight!r}"
                )
        self.__dict__["weights"] = MappingProxyType({s: float(w) for s, w in weights.items()})

    def __reduce__(self) -> tuple[type, tuple[dict[State, float]]]:
        return Likelihood, (dict(self.weights),)

    def __repr__(self) -> str:
        return f"Likelihood({dict(self.weights)})"


def is_soft(finding: object) -> TypeGuard[Likelihood | Set[State]]:
    return not isinstance(finding, State) and isinstance(finding, Likelihood | Set)


def is_gap(finding: object) -> bool:
    """None, NaN or pandas' NA, as a row taken from a frame holds them."""
    return finding is None or type(finding).__name__ == "NAType" or bool(finding != finding)


def hard_code(variable: Variable, finding: object) -> int:
    """The position of a finding that is not soft, or -1 for a gap."""
    if not isinstance(finding, State) and isinstance(finding, Iterable):
        # A list could be either: other libraries read one as weights.
        raise DataError(
            f"the finding on {variable.name!r} is a {type(finding).__name__}; use a set for "
            "several states, sp.Likelihood for weights, or `predict` for several cases"
        )
    return variable.index(finding) if type(finding) is str or not is_gap(finding) else -1


def check_evidence(given: object) -> None:
    if not hasattr(given, "items"):
        raise DataError(f"evidence is a mapping from names to states, not {given!r}")


def soft_weights(variable: Variable, finding: Likelihood | Set[State]) -> Floats:
    row = np.zeros(len(variable.states))
    if not isinstance(finding, Likelihood):
        row[[variable.index(state) for state in finding]] = 1.0
        return row
    positions = [variable.index(state) for state in finding.weights]
    if sorted(positions) != list(range(len(row))):
        raise DataError(
            f"the likelihood for {variable.name!r} needs one weight for each of its states, "
            f"{list(variable.states)}"
        )
    row[positions] = list(finding.weights.values())
    return row
