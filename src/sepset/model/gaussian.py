"""A Gaussian variable whose mean is linear in its continuous parents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.about import NOTHING, About
from sepset.model.continuous import ContinuousNode
from sepset.model.nodes import in_row_order
from sepset.model.probabilities import as_numbers, shape_of
from sepset.model.quantity import Quantity, is_discrete
from sepset.model.variable import Variable, distinct_names


class Conjugate(NamedTuple):
    """variance ~ InverseGamma(shape, rate); coefficients ~ Normal(mean, variance / precision)."""

    mean: Floats
    """(*discrete parents, 1 + continuous parents), the intercept first."""
    root: Floats
    """(*discrete parents, terms, terms) Upper triangular, and precision = root' root."""
    shape: Floats
    rate: Floats


class Lines(NamedTuple):
    """A line for each combination of the discrete parents' states."""

    discrete: tuple[str, ...]
    continuous: tuple[str, ...]
    coefficients: Floats
    """(*discrete parents, 1 + continuous parents), the intercept first."""
    sd: Floats
    """(*discrete parents)"""
    prior: Conjugate | None = None
    """If the numbers are uncertain. The two arrays above are then typical values."""


class LinearGaussian(ContinuousNode):
    """Normal(intercept + the sum of weights[parent] × parent, sd).

    `weights` maps each continuous parent to its weight, and `parents` adds any discrete ones.
    The intercept, each weight and `sd` is then one number, a mapping keyed by the discrete
    parents' states, or an array with their axes.
    """

    variable: Quantity
    _intercept: Any
    _weights: dict[str, Any]
    _sd: Any

    def __init__(
        self,
        name: str,
        intercept: Any = None,
        weights: Mapping[str, Any] | None = None,
        sd: Any = None,
        parents: Iterable[str] = (),
        *,
        latent: bool = False,
        about: About = NOTHING,
    ) -> None:
        if not isinstance(weights, Mapping | None):
            raise ModelError(f"the weights of {name!r} must map each parent's name to its weight")
        if sd is None:
            raise ModelError(f"{name!r} has no standard deviation `sd`")
        listed = dict.fromkeys(
            [*distinct_names(parents, f"the parents of {name!r}"), *(weights or ())]
        )
        super().__init__(name, list(listed), about, latent=bool(latent), variable=Quantity(name))
        vars(self).update(
            _intercept=_copied(0.0 if intercept is None else intercept, name, "intercept"),
            _weights={p: _copied(w, name, "weights") for p, w in (weights or {}).items()},
            _sd=_copied(sd, name, "sd"),
        )

    def conditional(self, parents: Sequence[Variable]) -> Lines:
        discrete = [parent for parent in parents if is_discrete(parent)]
        continuous = tuple(parent.name for parent in parents if not is_discrete(parent))
        for parent in parents:
            self._check_parent(parent)
        terms = [self._by_states(self._intercept, discrete, "intercept")]
        terms += [self._by_states(self._weights[p], discrete, "weights") for p in continuous]
        sd = self._by_states(self._sd, discrete, "sd")
        if (sd <= 0).any():
            raise ModelError(f"the sd of {self.name!r} must be positive")
        return Lines(tuple(p.name for p in discrete), continuous, np.stack(terms, axis=-1), sd)

    def _check_parent(self, parent: Variable) -> None:
        owner = f"the parent {parent.name!r} of {self.name!r}"
        if isinstance(parent, Quantity) and parent.shape:
            raise ModelError(f"{owner} is an array; use a Random node")
        if is_discrete(parent) == (parent.name in self._weights):
            need = "cannot have" if is_discrete(parent) else "needs"
            kind = "discrete" if is_discrete(parent) else "continuous"
            raise ModelError(f"{owner} is {kind}, so it {need} a weight")

    def _by_states(self, numbers: Any, discrete: Sequence[Variable], part: str) -> Floats:
        owner, shape = f"the {part} of {self.name!r}", shape_of(discrete)
        if isinstance(numbers, dict):
            numbers = as_numbers(in_row_order(self.name, discrete, numbers), owner)
            numbers = numbers.reshape(shape + numbers.shape[1:])
        if numbers.shape not in (shape, ()):
            raise ModelError(f"{owner} has shape {numbers.shape}, but its parents need {shape}")
        if not np.isfinite(numbers).all():
            raise ModelError(f"{owner} must be finite")
        return np.broadcast_to(numbers, shape)


def _copied(numbers: Any, name: str, part: str) -> Floats | dict[Any, Any]:
    if isinstance(numbers, Mapping):
        return dict(numbers)
    return as_numbers(numbers, f"the {part} of {name!r}")
