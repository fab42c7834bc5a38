"""Tracing once what makes several distributions, and keeping for each only the part it needs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
from jax.interpreters.partial_eval import dce_jaxpr


@dataclass(frozen=True)
class _Slot:
    place: int


@dataclass(frozen=True, eq=False)
class Program:
    """From its parents' values to a distribution."""

    parents: tuple[str, ...]
    code: Any
    template: Any
    """The distribution, with a slot for each of the code's results."""

    def __call__(self, *values: Any) -> Any:
        kinds = self.code.in_avals
        typed = [jnp.asarray(v, kind.dtype) for v, kind in zip(values, kinds, strict=True)]
        results = jaxpr_as_fun(self.code)(*typed)
        return _mapped(lambda v: results[v.place] if isinstance(v, _Slot) else v, self.template)


def programs_of(
    distributions: Callable[[dict[str, Any]], Mapping[str, Any]], inputs: Mapping[str, Any]
) -> dict[str, Program]:
    """`inputs` has the shape and type of each value that `distributions` takes."""
    templates, owners = dict[str, Any](), list[str]()

    def traceable(values: Sequence[Any]) -> list[Any]:
        results = list[Any]()
        for name, made in distributions(dict(zip(inputs, values, strict=True))).items():
            templates[name], own = _emptied(made)
            results += own
            owners.extend([name] * len(own))
        return results

    whole = jax.make_jaxpr(traceable)(list(inputs.values()))
    programs = {}
    for name, template in templates.items():
        part, used = dce_jaxpr(whole.jaxpr, [owner == name for owner in owners])
        parents = tuple(compress(inputs, used))
        programs[name] = Program(parents, ClosedJaxpr(part, whole.consts), template)
    return programs


def _emptied(made: Any) -> tuple[Any, list[Any]]:
    traced = []

    def slot(value: Any) -> Any:
        if not isinstance(value, jax.core.Tracer):
            return value
        traced.append(value)
        return _Slot(len(traced) - 1)

    return _mapped(slot, made), traced


def _mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """A user's own distribution may not declare its fields to JAX, so all are visited."""

    def each(leaf: Any) -> Any:
        if not isinstance(leaf, dist.Distribution):
            return change(leaf)
        copy = object.__new__(type(leaf))
        vars(copy).update(_mapped(change, vars(leaf)))
        return copy

    return jax.tree.map(each, tree, is_leaf=lambda leaf: isinstance(leaf, dist.Distribution))
