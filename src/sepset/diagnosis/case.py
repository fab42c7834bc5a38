"""One case of any model, and the cases that differ from it by a few findings."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.arrays import Floats
from sepset.model.findings import Likelihood, hard_code, is_gap, is_soft, soft_weights
from sepset.model.mixed import MixedModel
from sepset.model.variable import State, Variables
from sepset.verbs import Network

if TYPE_CHECKING:
    from sepset.data.observed import Observed


@dataclass(frozen=True, eq=False)
class Case:
    network: Network[Any]
    findings: Mapping[str, Any]
    context: Mapping[str, Any]
    """A mixed model's inputs and groups, which have no probability and so are never withdrawn."""

    @classmethod
    def of(cls, network: Network[Any], given: Mapping[str, Any]) -> "Case":
        """For evidence that the network has already accepted."""
        model = network._model
        mixed = isinstance(model, MixedModel)
        fixed = [*model.inputs, *model.groupings, *network._exact.forced] if mixed else []
        entries = (getattr(model.variables[name], "columns", ()) for name in fixed)
        unmodelled = set(fixed).union(*entries)
        # Copied, since the answers come later and the caller may change a set or an array.
        stated = {name: copy(v) for name, v in given.items() if np.ndim(v) or not is_gap(v)}
        if mixed:
            stated = {name: v for name, v in stated.items() if _says_anything(model, name, v)}
        return cls(
            network,
            {name: value for name, value in stated.items() if name not in unmodelled},
            {name: value for name, value in stated.items() if name in unmodelled},
        )

    @property
    def variables(self) -> Variables:
        return self.network._exact.variables

    @property
    def is_mixed(self) -> bool:
        return isinstance(self.network._model, MixedModel)

    @property
    def given(self) -> Mapping[str, Any]:
        return {**self.context, **self.findings} if self.context else self.findings

    @property
    def forced(self) -> Collection[str]:
        """The variables that an intervention has set."""
        return self.network._exact.forced

    def only(self, names: Iterable[str]) -> "Case":
        return replace(self, findings={name: self.findings[name] for name in names})

    def without(self, name: str) -> "Case":
        return self.only(other for other in self.findings if other != name)

    def observing(self, values: Mapping[str, Any]) -> "Case":
        """With these in place of what was known of the same variables."""
        return replace(self, findings={**self.findings, **values})

    def within(self, allowed: Mapping[str, Iterable[State]]) -> "Case":
        """With each variable also known to be in one of some states."""
        return self.observing({name: self._narrowed(name, set(allowed[name])) for name in allowed})

    def weights(self, name: str) -> Floats:
        """What the finding on a discrete variable says of each state; ones if there is none."""
        variable, finding = self.variables[name], self.findings.get(name)
        if is_soft(finding):
            return soft_weights(variable, finding)
        code = hard_code(variable, finding)
        return np.where(np.arange(len(variable.states)) == code, 1.0, code < 0)

    def row(self) -> "Observed":
        """As a mixed model's answerer takes it."""
        from sepset.data.measured import one_case

        return one_case(self.given, self.variables)

    def observed(self) -> set[str]:
        """The variables of which nothing more could be seen."""
        if self.is_mixed:
            row = self.row()
            hard = {name for name in row.values if row.seen(self.variables[name]).all()}
        else:
            hard = {name for name, finding in self.findings.items() if not is_soft(finding)}
        soft = (name for name, finding in self.findings.items() if is_soft(finding))
        return hard.union(name for name in soft if np.count_nonzero(self.weights(name)) == 1)

    def log_total(self) -> float:
        """The findings' log probability, up to a constant of the model."""
        if any(isinstance(finding, set) and not finding for finding in self.findings.values()):
            return -math.inf
        if not self.is_mixed:
            return self.network._exact.log_weight(self.findings)
        return float(self.network.log_prob(self.given)) if self.findings else 0.0

    def is_impossible(self) -> bool:
        return self.log_total() == -math.inf

    def beliefs(self, names: Sequence[str]) -> Mapping[str, Any]:
        return self.network._exact.beliefs(names, self.given)

    def _narrowed(self, name: str, allowed: set[State]) -> Any:
        if name not in self.findings:
            return allowed
        pairs = zip(self.variables[name].states, self.weights(name).tolist(), strict=True)
        weights = {state: weight * (state in allowed) for state, weight in pairs}
        if set(weights.values()) <= {0, 1}:
            return {state for state, weight in weights.items() if weight}
        return Likelihood(weights)


def _says_anything(model: MixedModel, name: str, finding: Any) -> bool:
    """A number's gap may also be written as text, or as an array of gaps."""
    from sepset.data.measured import one_case

    row = one_case({name: finding}, model.variables)
    return bool(row.soft) or any(row.seen(model.variables[own]).any() for own in row.values)
