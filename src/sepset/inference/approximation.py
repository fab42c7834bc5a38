"""What an approximate answer says about itself, and how one is asked for."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from sepset.arrays import Floats, Seed
from sepset.errors import DataError, NotConverged, suggest
from sepset.inference.arguments import entropy_from

InferenceMethod: TypeAlias = Literal[
    "exact", "approximate", "loopy", "importance", "gibbs", "mini-bucket"
]

_USUAL_SECONDS = 3.0
_MOST_SECONDS = 1e9  # More would overflow the counts of work.
_METHODS = get_args(InferenceMethod)


class Request(NamedTuple):
    method: str
    seconds: float
    """One core's time, which is turned into counted work."""
    entropy: list[int]


def requested(method: str, seconds: float | None, seed: Seed) -> Request | None:
    """The checked options, or None for an exact answer."""
    if method not in _METHODS:
        raise DataError(f"there is no method {method!r}; {suggest(method, _METHODS)}")
    if method == "exact":
        if seconds is not None:
            raise DataError(
                '`seconds` is the budget of an approximate method: add method="approximate", '
                "or limit exact work with sp.limits(seconds=...)"
            )
        return None
    seconds = _USUAL_SECONDS if seconds is None else seconds
    if isinstance(seconds, bool) or not (isinstance(seconds, Real) and 0 < seconds < math.inf):
        raise DataError(f"the time budget must be a number of seconds above 0, not {seconds!r}")
    return Request(method, float(min(seconds, _MOST_SECONDS)), entropy_from(seed))


@dataclass(frozen=True, repr=False)
class Approximation:
    """How an approximate answer was found, and how far to trust it.

    A field is None where the method has no such measure.
    """

    method: str
    converged: bool = True
    """False if the method's own checks failed. Its errors may then be far too small."""
    iterations: int = 0
    """Sweeps, or draws."""
    residual: float | None = None
    """For "loopy": how far its messages were from settling. This is not the answer's error."""
    error: float | None = None
    """A number's standard error, or the largest among the probabilities."""
    ess: float | None = None
    """The effective sample size: of the weights, or the smallest over the watched quantities."""
    r_hat: float | None = None
    """The largest over the watched quantities."""
    bounds: tuple[float, float] | None = None
    """A number certainly lies between these."""
    reason: str | None = None
    """Why it has not converged, where the measures do not show that."""

    def warn_unless_converged(self) -> None:
        if not self.converged:
            message = f"an approximate answer is unreliable ({self}); allow more seconds"
            warnings.warn(f"{message}, or try another method", NotConverged, stacklevel=2)

    def __str__(self) -> str:
        measures = (
            ("standard error {:.2g}", self.error),
            ("ESS {:,.0f}", self.ess),
            ("R-hat {:.3f}", self.r_hat),
            ("residual {:.1g}", self.residual),
            ("bounds {0[0]:.6g} to {0[1]:.6g}", self.bounds),
        )
        told = [text.format(value) for text, value in measures if value is not None]
        verdict = f"NOT CONVERGED: {self.reason}" if self.reason else "NOT CONVERGED"
        return ", ".join([self.method, *told, *(() if self.converged else [verdict])])

    def __repr__(self) -> str:
        return f"Approximation({self})"


def worst(records: Iterable[Approximation]) -> Approximation:
    """One record for an answer that took several runs. It has an error only if they all do."""
    each = list(records)

    def known(name: str) -> list[float]:
        return [getattr(one, name) for one in each if getattr(one, name) is not None]

    return replace(
        each[0],
        method=" + ".join(dict.fromkeys(m for one in each for m in one.method.split(" + "))),
        converged=all(one.converged for one in each),
        iterations=sum(one.iterations for one in each),
        residual=max(known("residual"), default=None),
        error=max(known("error")) if len(known("error")) == len(each) else None,
        ess=min(known("ess"), default=None),
        r_hat=max(known("r_hat"), default=None),
        bounds=None,
        reason=next((one.reason for one in each if one.reason), None),
    )


class Rough(NamedTuple):
    """What goes with some approximate probabilities."""

    approximation: Approximation
    errors: Floats | None
    """Their standard errors, shaped like them."""
    notes: tuple[str, ...] = ()
    """For a table, each row's own record as text."""

    @classmethod
    def of(cls, approximation: Approximation, errors: Floats | None) -> Self:
        """With the largest error in the record, in place of the log total's."""
        error = None if errors is None else float(np.nanmax(errors, initial=0.0))
        return cls(replace(approximation, error=error, bounds=None), errors)

    def part(self, entries: slice) -> Self:
        return self if self.errors is None else self.of(self.approximation, self.errors[entries])


class Approximated(float):
    """A number that is not exact, with the record of its `approximation`."""

    exact = False
    approximation: Approximation

    def __new__(cls, value: float, approximation: Approximation) -> Self:
        number = super().__new__(cls, value)
        number.approximation = approximation
        return number

    @property
    def error(self) -> float | None:
        """The standard error, if the method has one."""
        return self.approximation.error

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.approximation.bounds

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (float(self), self.approximation)

    def __repr__(self) -> str:
        return f"{float(self)!r} (approximate: {self.approximation})"

    def __str__(self) -> str:
        return repr(float(self))
