"""Answers about a single case."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.display import Drawn
from sepset.errors import UnknownName
from sepset.inference.approximation import Approximation, Rough
from sepset.inference.doubt import Doubt, Draws, entropy, required, warn_if_too_narrow
from sepset.model.variable import State, Variable, Variables


class Belief(Mapping[Any, float], Drawn):
    """A distribution: a mapping from state to probability, in declared order.

    A joint belief is keyed by tuples of states.
    """

    __slots__ = ("_doubt", "_entries", "_probs", "_rough", "_targets")

    def __init__(
        self,
        targets: Variable | tuple[Variable, ...],
        probs: Floats,
        doubt: Doubt | None,
        entries: slice,
        rough: Rough | None = None,
    ) -> None:
        self._targets, self._probs, self._doubt, self._entries = targets, probs, doubt, entries
        self._rough = rough

    @property
    def exact(self) -> bool:
        """False for an approximate method, or an average over a sampled posterior."""
        return self._rough is None and (self._doubt is None or self._doubt.exact)

    @property
    def approximation(self) -> Approximation | None:
        """The approximate method, with its checks; None if none was used."""
        return self._rough and self._rough.approximation

    @property
    def errors(self) -> dict[Any, float] | None:
        """Each probability's standard error, if an approximate method gave one."""
        if self._rough is None or self._rough.errors is None:
            return None
        return dict(zip(self, self._rough.errors.ravel().tolist(), strict=True))

    def credible_interval(self, level: float = 0.9) -> dict[Any, tuple[float, float]]:
        """For each state, the central range that holds its true probability with this chance."""
        low, high = self._draws().interval(level).tolist()
        warn_if_too_narrow(level, self.effective_draws)
        return dict(zip(self, zip(low, high, strict=True), strict=True))

    @property
    def epistemic(self) -> float:
        """The part of the entropy, in nats, that more training data would remove."""
        return float(self._draws().epistemic(self._probs.ravel()))

    @property
    def aleatoric(self) -> float:
        """The part of the entropy, in nats, that would remain if the tables were known."""
        return float(entropy(self._probs.ravel())) - self.epistemic

    @property
    def effective_draws(self) -> float:
        """How many equally weighted draws the interval and the split are worth."""
        return self._draws().effective

    def _interval_of(self, states: Sequence[State], level: float) -> tuple[float, float]:
        """For the probability of being in any of these states of one variable."""
        positions = [position for position, state in enumerate(self) if state in states]
        probs, effective = self._draws()
        either = np.minimum(probs[positions].sum(axis=0, keepdims=True), 1.0)
        low, high = Draws(either, effective).interval(level).ravel().tolist()
        warn_if_too_narrow(level, effective)
        return low, high

    def _draws(self) -> Draws:
        return required(self._doubt, self._rough).draws.part(self._entries)

    @property
    def variables(self) -> tuple[str, ...]:
        if isinstance(self._targets, Variable):
            return (self._targets.name,)
        return tuple(target.name for target in self._targets)

    @property
    def probs(self) -> Floats:
        """The probabilities as a read-only array, with an axis for each variable."""
        return self._probs

    def __getitem__(self, key: Any) -> float:
        if isinstance(self._targets, Variable):
            return self._probs.item(self._targets.index(key))
        if not isinstance(key, tuple) or len(key) != len(self._targets):
            raise UnknownName(f"this belief is keyed by tuples of states for {self.variables}")
        return self._probs.item(tuple(map(Variable.index, self._targets, key)))

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self._targets, Variable):
            return iter(self._targets.states)
        return itertools.product(*(target.states for target in self._targets))

    def __len__(self) -> int:
        return self._probs.size

    def __repr__(self) -> str:
        shown = [f"{key!r}: {self[key]:.4g}" for key in itertools.islice(self, 12)]
        more = ", ..." if len(self) > len(shown) else ""
        rough = f", approximate: {self.approximation}" if self._rough else ""
        return f"Belief({', '.join(self.variables)}: {{{', '.join(shown)}{more}}}{rough})"


class Marginals(Mapping[str, Belief], Drawn):
    """Every variable's belief, by name."""

    def __init__(
        self,
        variables: Variables,
        state_start: Ints,
        probs: Floats,
        doubt: Doubt | None,
        rough: Rough | None = None,
    ) -> None:
        self._variables, self._state_start, self._probs = variables, state_start, probs
        self._doubt, self._rough = doubt, rough
        self.exact = rough is None and (doubt is None or doubt.exact)
        self.approximation = rough and rough.approximation

    def __getitem__(self, name: str) -> Belief:
        position = self._variables.position(name)
        variable, first = self._variables.in_order[position], self._state_start.item(position)
        own = slice(first, first + len(variable.states))
        return Belief(
            variable, self._probs[own], self._doubt, own, self._rough and self._rough.part(own)
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return repr(dict(self))
