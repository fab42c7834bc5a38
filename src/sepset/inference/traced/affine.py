"""Proving that a traced function is affine in some of its arguments.

The proof reads the program, so a function that merely looks straight where it is sampled fails it.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from jax.extend.core import Literal

from sepset.model.tracing import CALLS


class Degree(IntEnum):
    CONSTANT = 0
    AFFINE = 1
    CURVED = 2


_LINEAR = frozenset(
    "add add_any sub neg broadcast_in_dim reshape squeeze expand_dims transpose rev slice "  # noqa: SIM905
    "concatenate stack unstack split tile pad reduce_sum cumsum copy copy_p".split()
)
_PRODUCTS = frozenset(["mul", "dot_general", "conv_general_dilated"])
_LINEAR_IN = {
    "div": slice(1),
    "gather": slice(1),
    "dynamic_slice": slice(1),
    "dynamic_update_slice": slice(2),
    "scatter": slice(0, 3, 2),
    "scatter-add": slice(0, 3, 2),
    "select_n": slice(1, None),
    "triangular_solve": slice(1, 2),
}


def degrees(jaxpr: Any, inputs: Sequence[Degree]) -> list[Degree]:
    """Of each output, given those of the inputs."""
    known = dict(zip(jaxpr.invars, inputs, strict=True))

    def of(atom: Any) -> Degree:
        return Degree.CONSTANT if isinstance(atom, Literal) else known.get(atom, Degree.CONSTANT)

    for step in jaxpr.eqns:
        operands = list(map(of, step.invars))
        if not any(operands):
            continue
        if inner := CALLS.get(step.primitive.name):
            results = degrees(step.params[inner].jaxpr, operands)
        else:
            results = [_degree(step, operands)] * len(step.outvars)
        known.update(zip(step.outvars, results, strict=True))
    return list(map(of, jaxpr.outvars))


def _degree(step: Any, operands: list[Degree]) -> Degree:
    name = step.primitive.name
    if name == "convert_element_type":
        linear = step.params["new_dtype"] == np.float64
    elif name in _LINEAR_IN:
        linear = sum(operands[_LINEAR_IN[name]]) == sum(operands)
    else:
        linear = name in _LINEAR or (name in _PRODUCTS and sum(operands) == Degree.AFFINE)
    return max(operands) if linear else Degree.CURVED
