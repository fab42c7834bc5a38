"""How an answer varies over draws of the tables: intervals, and the split of its entropy."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError

Source = TypeVar("Source")

_TOO_FEW = 20


class Draws(NamedTuple):
    """p(answer | evidence, tables), for tables drawn given the training data and the evidence."""

    probs: Floats
    """(entries, draws), equally weighted."""
    effective: float
    """How many independent draws they are worth."""

    def part(self, entries: slice) -> "Draws":
        return Draws(self.probs[entries], self.effective)

    def interval(self, level: float) -> Floats:
        """(2, entries). The k-th of n draws has k / (n + 1) of the mass below it, on average."""
        check_level(level)
        ordered, count = np.sort(self.probs, axis=-1), self.probs.shape[-1]
        tail = max(((1 - level) / 2 * (self.effective + 1) - 0.5) / self.effective * count - 0.5, 0)
        inner, share = int(tail), tail % 1
        low = ordered[:, inner] + share * (ordered[:, inner + 1] - ordered[:, inner])
        high = ordered[:, -1 - inner] - share * (ordered[:, -1 - inner] - ordered[:, -2 - inner])
        return np.array([low, high])

    def divergences(self, mean: Floats) -> Floats:
        """Each entry's part of the expected divergence from `mean`. No part is negative."""
        ratios = self.probs / np.maximum(mean, np.finfo(float).tiny)[:, None]
        terms = self.probs * (np.log(np.maximum(ratios, np.finfo(float).tiny)) - 1)
        parts: Floats = np.maximum(terms.mean(axis=-1) + mean, 0)
        return parts

    def epistemic(self, mean: Floats) -> Floats:
        return capped(self.divergences(mean).sum(), mean)


class Doubt:
    """The draws behind one answer, made when they are first needed."""

    def __init__(self, make: Callable[[], Draws], exact: bool) -> None:
        self._make, self.exact = make, exact

    @cached_property
    def draws(self) -> Draws:
        draws = self._make()
        warn_if_few(draws.effective)
        return draws


def entropy(probs: Floats) -> Floats:
    """Along the last axis, in nats."""
    nats: Floats = -(probs * np.log(np.where(probs > 0, probs, 1))).sum(axis=-1) + 0.0
    return nats


def capped(information: Floats, probs: Floats) -> Floats:
    """The mutual information cannot pass the entropy, though its estimate can."""
    return np.minimum(information, entropy(probs))


def check_level(level: object) -> None:
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise DataError(f"an interval's level is between 0 and 1, such as 0.9, not {level!r}")


def required(source: Source | None, rough: object = None) -> Source:
    if rough is not None:
        raise DataError(
            "an approximate answer has no credible intervals and no split of its entropy; "
            'they need method="exact"'
        )
    if source is None:
        raise DataError(
            "this model takes its numbers as known, so it cannot say how uncertain they are; "
            'fit it with method="bayes", or state what they are worth with `uncertain`'
        )
    return source


def warn_if_too_narrow(level: float, effective: float) -> None:
    """The whole range of n draws holds (n - 1) / (n + 1) of the mass, on average."""
    if _TOO_FEW <= effective < (needed := round((1 + level) / (1 - level))):
        message = (
            f"an interval at level {level} may be too narrow, since it needs {needed:,} effective "
            "draws; fit with more draws, or ask for a lower level"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def warn_if_few(effective: float) -> None:
    if effective < _TOO_FEW:
        message = f"a result rests on only {effective:.0f} effective draws; fit with more draws"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
