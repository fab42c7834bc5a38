"""Calling a node's function on abstract values, to check it and to learn what it gives."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np
import numpyro.distributions as dist

from sepset.errors import ModelError
from sepset.model.continuous import Distributed, Random
from sepset.model.mixed import Form
from sepset.model.quantity import Quantity
from sepset.model.variable import Variable

CALLS = {"jit": "jaxpr", "pjit": "jaxpr", "custom_jvp_call": "call_jaxpr"}
"""The steps of a trace that call another, and where each keeps it."""

QUICKLY = {"xla_backend_optimization_level": 0}
"""Compiler options for a program that hardly runs."""

_TRACER_ERRORS = (jax.errors.ConcretizationTypeError, jax.errors.TracerArrayConversionError)


def form_of(node: Distributed, parents: Sequence[Variable], wholes: Iterable[bool]) -> Form:
    found: list[Form] = []
    abstract = [_abstract(node, *pair) for pair in zip(parents, wholes, strict=True)]
    try:
        with jax.enable_x64():
            jax.eval_shape(lambda *values: found.append(_form(node, values)), *abstract)
    except ModelError:
        raise
    except _TRACER_ERRORS as error:
        raise ModelError(
            f"the function of {node.name!r} must be written with jax.numpy: jnp.exp for np.exp, "
            "jnp.where for `if`, and jnp.asarray(values)[position] to look a value up"
        ) from error
    except Exception as error:
        hint = (
            "a number that is a position needs `.astype(int)`"
            if "Indexer must have integer" in str(error)
            else "an Input that is an array needs its `shape`"
        )
        shapes = ", ".join(f"{p.name} {a.shape}" for p, a in zip(parents, abstract, strict=True))
        raise ModelError(
            f"the function of {node.name!r} failed on one row, with the shapes {shapes or 'none'} "
            f"({hint}): {error!r}"
        ) from error
    return found[0]


def innermost(distribution: Any) -> Any:
    """Without the wrappers that only repeat it or regroup its axes."""
    while isinstance(distribution, dist.Independent | dist.ExpandedDistribution):
        distribution = distribution.base_dist
    return distribution


def _abstract(node: Distributed, parent: Variable, whole: bool) -> Any:
    if isinstance(parent, Quantity):
        return jax.ShapeDtypeStruct(parent.shape, np.int64 if whole else np.float64)
    states = parent.states
    if not any(isinstance(state, str) for state in states) and states != tuple(range(len(states))):
        raise ModelError(
            f"the function of {node.name!r} would get {parent.name!r} as a position from 0, which "
            f"is easily taken for one of its states {list(states)}; write those states as text"
        )
    return jax.ShapeDtypeStruct((), np.int64)


def _form(node: Distributed, values: Sequence[Any]) -> Form:
    made = node.distribution(*values)
    if not isinstance(made, dist.Distribution):
        kind = "an array" if hasattr(made, "shape") else type(made).__name__
        raise ModelError(f"the function of {node.name!r} must return a distribution, not {kind}")
    core = innermost(made)
    if isinstance(core, dist.Delta | dist.Unit):
        raise ModelError(f"{node.name!r} has no density; compute it in its children's functions")
    if isinstance(core, dist.MaskedDistribution) and isinstance(node, Random):
        raise ModelError(f"{node.name!r} has a mask, and so no density; leave those cells empty")
    levels = 0
    if isinstance(core, dist.BernoulliProbs | dist.BernoulliLogits):
        levels = 2
    elif isinstance(core, dist.CategoricalProbs | dist.CategoricalLogits):
        levels = np.shape(core.probs)[-1]
    return Form(tuple(made.shape()), bool(made.support.is_discrete), levels)
