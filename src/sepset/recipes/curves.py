"""Functions of a row's inputs that have parameters: polynomials, and small neural networks."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from scipy.special import ndtri

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.continuous import Parameter
from sepset.recipes.columns import Column

_MOST_TERMS = 500
_SPAN = 1.75  # The hidden units turn at up to this many sds from the inputs' mean.

Known: TypeAlias = Mapping[str, Any]
Namer: TypeAlias = Callable[[str], str]


class Curve(NamedTuple):
    parameters: list[Parameter]
    inputs: Sequence[Column]
    at: Callable[[Known], Any]
    """From the parameters and one row's inputs, by name."""

    @property
    def parents(self) -> list[str]:
        return [node.name for node in self.parameters] + [column.name for column in self.inputs]


class Units(NamedTuple):
    """A curve's values lie about `centre`, and vary by about `spread`."""

    centre: Any = 0.0
    spread: Any = 1.0
    shape: tuple[int, ...] = ()


class Layer(NamedTuple):
    hidden: int
    leeway: float = 0.1
    """How far a unit may stray from its centre, as a share of how far the centres differ."""


def normal(name: str, centre: Any, spread: Any, shape: Sequence[int]) -> Parameter:
    centres, spreads = np.broadcast_to(centre, shape), np.broadcast_to(spread, shape)
    return Parameter(name, lambda: dist.Normal(centres, spreads))


def polynomial(
    named: Namer, inputs: Sequence[Column], units: Units, width: float, degree: int = 1
) -> Curve:
    """A weight of the first degree is in the columns' own units. Each prior is `width` spreads."""
    sizes, products = _sizes(inputs), _products(inputs, degree)
    intercept = normal(named("intercept"), units.centre, 5 * units.spread, units.shape)
    if not len(sizes):
        return Curve([intercept], inputs, lambda known: known[intercept.name])
    widths = width * units.spread / np.append(sizes, np.ones(len(products)))
    weights = normal(named("weights"), 0.0, widths, (*units.shape, len(widths)))

    def at(known: Known) -> Any:
        terms = _centred(inputs, known)
        if len(products):
            terms = jnp.append(terms, _higher_terms(inputs, known, products))
        return known[intercept.name] + known[weights.name] @ terms

    return Curve([intercept, weights], inputs, at)


def neural(
    named: Namer, inputs: Sequence[Column], units: Units, layer: Layer, steepness: float = 4.0
) -> Curve:
    """One hidden layer, in which each unit's prior has a centre of its own.

    Units that were alike could swap places and signs, and are far slower to sample.
    """
    if not len(sizes := _sizes(inputs)):
        raise ModelError("a neural network needs an input that can vary")
    reach, hidden = steepness / math.sqrt(len(sizes)), layer.hidden
    slopes = reach * _evenly_normal(hidden, len(sizes))
    offsets = np.linalg.norm(slopes, axis=1) * np.linspace(_SPAN, -_SPAN, hidden)
    parameters = [
        normal(named("hidden weights"), slopes, reach * layer.leeway, slopes.shape),
        normal(named("hidden biases"), offsets, 2 * layer.leeway, offsets.shape),
        normal(named("weights"), 0, 2 * units.spread / math.sqrt(hidden), (*units.shape, hidden)),
        normal(named("intercept"), units.centre, 2 * units.spread, units.shape),
    ]

    def at(known: Known) -> Any:
        inner, biases, outer, intercept = (known[each.name] for each in parameters)
        return intercept + outer @ jnp.tanh((inner / sizes) @ _centred(inputs, known) + biases)

    return Curve(parameters, inputs, at)


def _evenly_normal(rows: int, columns: int) -> Floats:
    """A Latin hypercube. Saved fits rely on it, and NumPy keeps only this generator's stream."""
    random, quantiles = np.random.RandomState(0), ndtri((np.arange(rows) + 0.5) / rows)
    return np.column_stack([random.permutation(quantiles) for _ in range(columns)])


def first_degree_terms(inputs: Sequence[Column]) -> int:
    return len(_sizes(inputs))


def _sizes(inputs: Sequence[Column]) -> Floats:
    """The usual size of each of `_centred`'s terms."""
    each = (np.ones(len(c.states) - 1) if c.states else c.spread for c in inputs)
    return np.hstack([np.zeros(0), *each])


def _centred(inputs: Sequence[Column], known: Known) -> Any:
    """Each number less its mean, and a 0 or 1 for each state after a category's first."""
    return jnp.hstack(
        [
            1.0 * (known[column.name] == np.arange(1, len(column.states)))
            if column.states
            else known[column.name] - column.centre
            for column in inputs
        ]
    )


def _products(inputs: Sequence[Column], degree: int) -> Any:
    """(terms, numbers) Each number's degree in the terms beyond the first degree."""
    numbers = [column for column in inputs if not column.states]
    size = sum(np.size(column.centre) for column in numbers)
    if any(len(column.centres) != degree for column in numbers):
        raise ModelError(f"each input needs {degree} centres")
    if degree > 1 and (terms := math.comb(size + degree, degree)) > _MOST_TERMS:
        raise ModelError(
            f"a polynomial of degree {degree} in {size} inputs has {terms:,} terms, and the limit "
            f"is {_MOST_TERMS}; lower the degree, name fewer `inputs`, or use neural_regression"
        )
    picks = (combinations_with_replacement(range(size), total) for total in range(2, degree + 1))
    return np.array([np.bincount(pick, minlength=size) for some in picks for pick in some])


def _higher_terms(inputs: Sequence[Column], known: Known, products: Any) -> Any:
    """Products of polynomials that are orthonormal in the table, as raw powers are far from."""
    numbers = [column for column in inputs if not column.states]
    shifts, divisors = (
        np.column_stack([getattr(column, part) for column in numbers])
        for part in ("centres", "spreads")
    )
    x = _centred(numbers, known) / divisors[0]
    basis, last = [jnp.ones_like(x), x], 1.0
    for shift, divisor in zip(shifts[1:], divisors[1:], strict=True):
        basis.append(((x - shift) * basis[-1] - last * basis[-2]) / divisor)
        last = divisor
    return jnp.stack(basis)[products, np.arange(len(x))].prod(axis=1)
