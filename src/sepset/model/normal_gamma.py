"""The conjugate prior of a linear regression with unknown noise."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.probabilities import as_numbers


class Conjugate(NamedTuple):
    """variance ~ InverseGamma(shape, rate); coefficients ~ Normal(mean, variance / precision)."""

    mean: Floats
    """(*discrete parents, 1 + continuous parents), the intercept first."""
    root: Floats
    """(*discrete parents, terms, terms) Upper triangular, and precision = root' root."""
    shape: Floats
    rate: Floats


@dataclass(frozen=True, init=False, eq=False)
class NormalInverseGamma:
    """variance ~ InverseGamma(shape, rate); coefficients ~ Normal(mean, variance / precision).

    With no arguments it is weak, and takes its scale from the first training data. Otherwise it
    needs `precision`, `shape` and `rate`, and `mean` is 0 unless given. The coefficients are the
    intercept and then the continuous parents' weights, in the order of `parents`. `mean` is one
    number or one for each; `precision` is one number, a diagonal or a matrix. A `mean`, a matrix,
    a `shape` or a `rate` may have the discrete parents' axes in front.
    """

    mean: Floats | None = None
    precision: Floats | None = None
    shape: Floats | None = None
    rate: Floats | None = None

    def __init__(
        self, mean: Any = None, precision: Any = None, shape: Any = None, rate: Any = None
    ) -> None:
        parts = {"mean": mean, "precision": precision, "shape": shape, "rate": rate}
        if all(part is None for part in parts.values()):
            return
        for label, part in (parts | {"mean": 0.0 if mean is None else mean}).items():
            if part is None:
                raise ModelError(
                    f"this NormalInverseGamma has no `{label}`; give precision, shape and rate "
                    "together, or no arguments for a weak prior on the data's scale"
                )
            vars(self)[label] = as_numbers(part, f"a NormalInverseGamma's {label}")

    def conjugate(self, axes: tuple[int, ...], terms: int, name: str) -> Conjugate:
        """For discrete parents of these sizes. It is all NaN if it still needs a scale."""
        if self.mean is None or self.precision is None or self.shape is None or self.rate is None:
            shapes = ((*axes, terms), (*axes, terms, terms), axes, axes)
            return Conjugate(*(np.broadcast_to(np.nan, shape) for shape in shapes))
        precision = self.precision
        if precision.shape in ((), (terms,)):
            precision = np.diag(np.broadcast_to(precision, terms))
        precision = _spread(precision, axes, (terms, terms), f"the prior precision of {name!r}")
        return Conjugate(
            _spread(self.mean, axes, (terms,), f"the prior mean of {name!r}"),
            _root(precision, name),
            _spread(self.shape, axes, (), f"the prior shape of {name!r}"),
            _spread(self.rate, axes, (), f"the prior rate of {name!r}"),
        )


def check_conjugate(prior: Conjugate, axes: tuple[int, ...], terms: int, name: str) -> None:
    owner, shapes = f"the prior of {name!r}", [part.shape for part in prior]
    if shapes != [(*axes, terms), (*axes, terms, terms), axes, axes]:
        raise ModelError(f"{owner} has the shapes {shapes}, which do not fit its parents")
    if all(np.isnan(part).all() for part in prior):
        return
    if not all(np.isfinite(part).all() for part in prior):
        raise ModelError(f"{owner} must be finite")
    if (prior.shape <= 0).any() or (prior.rate <= 0).any():
        raise ModelError(f"{owner} needs a positive shape and rate")
    if np.tril(prior.root, -1).any() or not np.diagonal(prior.root, 0, -2, -1).all():
        raise ModelError(f"{owner} needs an upper triangular root with no zero on its diagonal")


def _spread(numbers: Floats, axes: tuple[int, ...], each: tuple[int, ...], owner: str) -> Floats:
    if numbers.shape not in ((), each, axes + each):
        raise ModelError(f"{owner} has shape {numbers.shape}, but its parents need {axes + each}")
    return np.broadcast_to(numbers, axes + each)


def _root(precision: Floats, name: str) -> Floats:
    fault = ModelError(f"the prior precision of {name!r} must be symmetric and positive definite")
    slack = 1e-9 * np.abs(precision).max()
    if not np.isfinite(slack) or not np.allclose(precision, precision.swapaxes(-1, -2), 0, slack):
        raise fault
    try:
        return as_numbers(np.linalg.cholesky(precision).swapaxes(-1, -2), name)
    except np.linalg.LinAlgError:
        raise fault from None
