"""A Gaussian variable whose mean is linear in its continuous parents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.about import NOTHING, About
from sepset.model.continuous import ContinuousNode
from sepset.model.nodes import in_row_order
from sepset.model.normal_gamma import Conjugate, NormalInverseGamma, check_conjugate
from sepset.model.probabilities import as_numbers, shape_of
from sepset.model.quantity import Quantity, is_discrete
from sepset.model.variable import Variable, distinct_names

__all__ = ["LARGEST", "Conjugate", "LinearGaussian", "Lines", "require_scaled"]

LARGEST = 1e100
"""No value or sd is larger, and no sd is smaller than its inverse, so that squares stay finite."""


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

    @property
    def unscaled(self) -> bool:
        """Whether its prior waits for data to give it a scale. All its numbers are then NaN."""
        return self.prior is not None and bool(np.isnan(self.prior.rate).any())

    def with_prior(self, prior: Conjugate) -> "Lines":
        with np.errstate(invalid="ignore", divide="ignore"):  # A node checks the prior.
            sd = np.asarray(np.sqrt(prior.rate / prior.shape))
        return self._replace(coefficients=prior.mean, sd=sd, prior=prior)


def require_scaled(name: str, lines: Lines) -> None:
    if lines.unscaled:
        raise ModelError(
            f"the prior of {name!r} takes its scale from training data, so it has no answers yet; "
            "`fit` the network, or give NormalInverseGamma its precision, shape and rate"
        )


class LinearGaussian(ContinuousNode):
    """Normal(intercept + the sum of weights[parent] × parent, sd).

    `weights` maps each continuous parent to its weight, and `parents` adds any discrete ones.
    The intercept, each weight and `sd` is then one number, a mapping keyed by the discrete
    parents' states, or an array with their axes.

    To learn the numbers, list all the parents under `parents` and give a `prior` in their place.
    Each combination of the discrete parents' states then has a regression of its own.
    """

    variable: Quantity
    _intercept: Any
    _weights: dict[str, Any]
    _sd: Any
    _prior: NormalInverseGamma | None = None
    _lines: Lines | None = None

    def __init__(
        self,
        name: str,
        intercept: Any = None,
        weights: Mapping[str, Any] | None = None,
        sd: Any = None,
        parents: Iterable[str] = (),
        *,
        prior: NormalInverseGamma | None = None,
        latent: bool = False,
        about: About = NOTHING,
    ) -> None:
        if not isinstance(weights, Mapping | None):
            raise ModelError(f"the weights of {name!r} must map each parent's name to its weight")
        if not isinstance(prior, NormalInverseGamma | None):
            raise ModelError(f"the prior of {name!r} must be a NormalInverseGamma(), not {prior!r}")
        if prior is None and sd is None:
            raise ModelError(
                f"{name!r} has no standard deviation `sd`; to learn its numbers, give it "
                "prior=NormalInverseGamma()"
            )
        if prior is not None and any(part is not None for part in (intercept, weights, sd)):
            raise ModelError(f"{name!r} has a prior, so it cannot have an intercept, weights or sd")
        listed = dict.fromkeys(
            [*distinct_names(parents, f"the parents of {name!r}"), *(weights or ())]
        )
        super().__init__(name, list(listed), about, latent=bool(latent), variable=Quantity(name))
        vars(self).update(
            _intercept=_copied(0.0 if intercept is None else intercept, name, "intercept"),
            _weights={p: _copied(w, name, "weights") for p, w in (weights or {}).items()},
            _sd=None if sd is None else _copied(sd, name, "sd"),
            _prior=prior,
        )

    @classmethod
    def of_lines(
        cls,
        name: str,
        parents: Iterable[str],
        lines: Lines,
        *,
        latent: bool = False,
        about: About = NOTHING,
    ) -> "LinearGaussian":
        """From numbers by position. `lines` names its parents in the order of `parents`."""
        node, owner = cls(name, sd=1.0, parents=parents, latent=latent, about=about), repr(name)
        vars(node)["_lines"] = Lines(
            tuple(lines.discrete),
            tuple(lines.continuous),
            as_numbers(lines.coefficients, f"the coefficients of {owner}"),
            as_numbers(lines.sd, f"the sd of {owner}"),
            lines.prior and Conjugate(*(as_numbers(part, owner) for part in lines.prior)),
        )
        return node

    def conditional(self, parents: Sequence[Variable]) -> Lines:
        discrete = [parent for parent in parents if is_discrete(parent)]
        continuous = tuple(parent.name for parent in parents if not is_discrete(parent))
        for parent in parents:
            self._check_parent(parent)
        names, axes = tuple(parent.name for parent in discrete), shape_of(discrete)
        if self._lines is not None:
            lines = self._lines
        elif self._prior is not None:
            prior = self._prior.conjugate(axes, 1 + len(continuous), self.name)
            lines = Lines(names, continuous, prior.mean, prior.rate).with_prior(prior)
        else:
            terms = [self._by_states(self._intercept, discrete, "intercept")]
            terms += [self._by_states(self._weights[p], discrete, "weights") for p in continuous]
            sd = self._by_states(self._sd, discrete, "sd")
            lines = Lines(names, continuous, np.stack(terms, axis=-1), sd)
        if lines[:2] != (names, continuous) or lines.sd.shape != axes:
            raise ModelError(f"the lines of {self.name!r} are for other parents")
        _check_numbers(lines, self.name)
        return lines

    def _check_parent(self, parent: Variable) -> None:
        owner = f"the parent {parent.name!r} of {self.name!r}"
        if isinstance(parent, Quantity) and parent.shape:
            raise ModelError(f"{owner} is an array; use a Random node")
        weighted = self._prior is None and self._lines is None
        if weighted and is_discrete(parent) == (parent.name in self._weights):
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


def _check_numbers(lines: Lines, name: str) -> None:
    axes, terms = lines.sd.shape, 1 + len(lines.continuous)
    if lines.coefficients.shape != (*axes, terms):
        raise ModelError(f"the coefficients of {name!r} need the shape {(*axes, terms)}")
    if lines.prior is not None:
        check_conjugate(lines.prior, axes, terms, name)
    if lines.unscaled:
        return
    if not np.isfinite(lines.coefficients).all():
        raise ModelError(f"the coefficients of {name!r} must be finite")
    if not ((lines.sd > 0) & (lines.sd < np.inf)).all():
        raise ModelError(f"the sd of {name!r} must be positive")
    if not ((lines.sd >= 1 / LARGEST) & (lines.sd <= LARGEST)).all():
        raise ModelError(
            f"the sd of {name!r} must be between {1 / LARGEST:g} and {LARGEST:g}; use other units"
        )


def _copied(numbers: Any, name: str, part: str) -> Floats | dict[Any, Any]:
    if isinstance(numbers, Mapping):
        return dict(numbers)
    return as_numbers(numbers, f"the {part} of {name!r}")
