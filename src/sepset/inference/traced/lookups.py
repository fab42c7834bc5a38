"""Making a look-up beyond an array's end give NaN, where JAX gives the nearest entry."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Literal

from sepset.inference.traced.validity import numbers_of, with_numbers

_UNCHECKED = jax.lax.GatherScatterMode.PROMISE_IN_BOUNDS


def steps_of(jaxpr: Any) -> Iterator[Any]:
    for step in jaxpr.eqns:
        yield from steps_of(step.params["jaxpr"].jaxpr) if _is_call(step) else [step]


def is_lookup(step: Any) -> bool:
    name = step.primitive.name
    return bool(name == "dynamic_slice" or (name == "gather" and step.params["mode"] == _UNCHECKED))


def guarded(make: Callable[..., Any], parents: Sequence[Any]) -> Any:
    """The distribution `make(*parents)`, with NaN for whatever rests on such a look-up."""
    program, strays = jax.make_jaxpr(lambda *own: numbers_of(make(*own)))(*parents), list[Any]()
    found = iter(_run(program, parents, strays))

    def replaced(old: Any) -> Any:
        new = next(found)
        if not isinstance(old, jax.core.Tracer) or old.dtype == bool:
            return old
        return jnp.where(jnp.array(strays).any(), np.nan, new) if strays else new

    return with_numbers(make(*parents), replaced)


def _run(program: Any, arguments: Sequence[Any], strays: list[Any]) -> list[Any]:
    """Whole numbers have no NaN, so `strays` gets a flag for each look-up of those."""
    jaxpr = program.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*program.consts, *arguments], strict=True))

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, Literal) else known[atom]

    for step in jaxpr.eqns:
        operands = list(map(read, step.invars))
        if _is_call(step):
            results = _run(step.params["jaxpr"], operands, strays)
        elif is_lookup(step):
            results = [_looked_up(step, operands, strays)]
        else:
            results = step.primitive.bind(*operands, **step.primitive.get_bind_params(step.params))
            results = results if step.primitive.multiple_results else [results]
        known.update(zip(step.outvars, results, strict=True))
    return list(map(read, jaxpr.outvars))


def _looked_up(step: Any, operands: Sequence[Any], strays: list[Any]) -> Any:
    array, *places = operands
    found = step.primitive.bind(*operands, **step.params)
    if step.primitive.name == "gather":
        filling = {"mode": jax.lax.GatherScatterMode.FILL_OR_DROP, "fill_value": True}
        stray = step.primitive.bind(np.zeros(array.shape, bool), *places, **step.params | filling)
    else:
        starts, lasts = jnp.array(places), np.subtract(array.shape, found.shape)
        stray = ((starts < 0) | (starts > lasts)).any()
    if jnp.issubdtype(found.dtype, jnp.floating):
        return jnp.where(stray, np.nan, found)
    strays.append(stray.any())
    return found


def _is_call(step: Any) -> bool:
    return step.primitive.name in ("jit", "pjit")
