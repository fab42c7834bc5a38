"""Whether a distribution's arguments are valid.

NumPyro does not check traced arguments, and would take a probability of 1.3 for 1.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro.distributions import constraints

_HOLDERS = (dist.Distribution, dist.transforms.Transform)


def checked(made: Any, result: Any) -> Any:
    """`result`, or NaN if an argument of this distribution or of a part of it is out of range."""
    for holds in _conditions(made):
        result = jnp.where(jnp.all(holds), result, np.nan)
    return result


def has_nan(made: Any) -> Any:
    return jnp.array([False, *(jnp.isnan(number).any() for number in numbers_of(made))]).any()


def numbers_of(made: Any) -> list[Any]:
    found: list[Any] = []
    with_numbers(made, found.append)
    return found


def with_numbers(item: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each of its numbers changed. As a pytree, a user's class may lose some."""
    if isinstance(item, _HOLDERS):
        clone = copy.copy(item)
        own = {name: part for name, part in vars(item).items() if name != "_inv"}
        vars(clone).update({name: with_numbers(part, change) for name, part in own.items()})
        return clone
    if isinstance(item, list):
        return [with_numbers(part, change) for part in item]
    return change(item) if isinstance(item, jax.Array | np.ndarray | np.number | float) else item


def _conditions(made: Any) -> Iterator[Any]:
    own = vars(made)
    for name, constraint in made.arg_constraints.items():
        if own.get(name) is not None:
            yield from _meets(own[name], constraint)
    if own.get("low") is not None and own.get("high") is not None:
        yield own["low"] <= own["high"]
    for held in own.values():
        for part in held if isinstance(held, list) else [held]:
            if isinstance(part, dist.Distribution):
                yield from _conditions(part)


def _meets(value: Any, constraint: Any) -> Iterator[Any]:
    """The ends of a range are let through, since rounding reaches them."""
    if isinstance(constraint, constraints.independent):
        constraint = constraint.base_constraint
    if constraint is constraints.simplex:
        yield constraint(value)
    if constraint is constraints.ordered_vector:
        yield jnp.diff(value) >= 0
    if constraint.is_discrete:
        yield value % 1 == 0
    if (low := getattr(constraint, "lower_bound", None)) is not None:
        yield value >= low
    if (high := getattr(constraint, "upper_bound", None)) is not None:
        yield value <= high
