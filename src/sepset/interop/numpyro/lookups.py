"""Finding the arguments that index arrays. JAX would clamp or wrap a bad index in silence."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Literal

from sepset.errors import DataError, ModelError
from sepset.interop.numpyro.running import run
from sepset.interop.numpyro.survey import Survey
from sepset.model.tracing import CALLS

_BOUNDED = frozenset(["min", "max", "clamp", "rem", "scan", "while", "argmax", "argmin", "sign"])


class Lookup(NamedTuple):
    argument: str
    sites: frozenset[str]
    """Those that the indexed array comes from."""
    size: int
    shift: int | None
    """What is added to the argument to give the position, if that is all that is done to it."""


class _Value(NamedTuple):
    sites: frozenset[str]
    arguments: frozenset[str]
    """Those that reach it with nothing to bound them."""
    compute: Callable[[], Any]


_Finder = Callable[[Survey], Iterator[Lookup]]


def lookups_in(survey: Survey) -> list[Lookup]:
    """The training rows' own indices are checked on the way."""
    sites, none = survey.trace.sites, frozenset[str]()
    names = [name for name in survey.columns if name not in survey.opaque]
    columns = [survey.call.data[name] for name in names]
    blanks = [np.zeros(site.shape, site.dtype) for site in sites.values()]

    def traceable(columns: Sequence[Any], values: Sequence[Any]) -> None:
        known = dict(zip(sites, values, strict=True))
        run(survey.call.with_data(dict(zip(names, columns, strict=True))), lambda s: known[s.name])

    # An observed argument is a variable, whose states are checked as it is read.
    inputs = [
        _Value(none, frozenset([name]) - set(survey.observed.values()), partial(np.asarray, column))
        for name, column in zip(names, columns, strict=True)
    ]
    inputs += [
        _Value(frozenset([name]), none, partial(np.asarray, blank))
        for name, blank in zip(sites, blanks, strict=True)
    ]
    found: list[_Finder] = []
    _follow(jax.make_jaxpr(traceable)(columns, blanks), inputs, found)
    return [lookup for finder in found for lookup in finder(survey)]


def _follow(closed: Any, inputs: Sequence[_Value], found: list[_Finder]) -> list[_Value]:
    known = dict(zip(closed.jaxpr.invars, inputs, strict=True))
    known.update(zip(closed.jaxpr.constvars, map(_constant, closed.consts), strict=True))

    def of(atom: Any) -> _Value:
        return _constant(atom.val) if isinstance(atom, Literal) else known[atom]

    for step in closed.jaxpr.eqns:
        operands = list(map(of, step.invars))
        if inner := CALLS.get(step.primitive.name):
            results = _follow(step.params[inner], operands, found)
        else:
            results = _results(step, operands)
        if step.primitive.name == "gather" and operands[1].arguments:
            found.append(partial(_lookups, step, operands[0], operands[1]))
        elif step.params.get("name") == "_one_hot":
            found.append(partial(_encoded, operands[0]))
        known.update(zip(step.outvars, results, strict=True))
    return list(map(of, closed.jaxpr.outvars))


def _constant(value: Any) -> _Value:
    return _Value(frozenset(), frozenset(), lambda: value)


def _results(step: Any, operands: Sequence[_Value]) -> list[_Value]:
    @cache
    def computed() -> Any:
        found = step.primitive.bind(*(value.compute() for value in operands), **step.params)
        return found if step.primitive.multiple_results else [found]

    def result(place: int, variable: Any) -> _Value:
        bounded = step.primitive.name in _BOUNDED or variable.aval.dtype == bool
        sources = operands[:1] if step.primitive.name == "gather" else operands
        return _Value(
            frozenset().union(*(value.sites for value in operands)),
            frozenset().union(*(value.arguments for value in sources if not bounded)),
            lambda: computed()[place],
        )

    return [result(*each) for each in enumerate(step.outvars)]


def _encoded(index: _Value, survey: Survey) -> Iterator[Lookup]:
    """`one_hot` turns any index that it does not know into zeros."""
    for name in sorted(index.arguments):
        _labels(name, survey.call.data[name])
        yield Lookup(name, frozenset(), 0, None)


def _lookups(step: Any, array: _Value, index: _Value, survey: Survey) -> Iterator[Lookup]:
    axes = step.params["dimension_numbers"].start_index_map
    sizes = np.take(step.invars[0].aval.shape, axes)
    positions = np.asarray(index.compute()).reshape(-1, len(axes))
    unexplained = []
    for name in sorted(index.arguments):
        labels = _labels(name, survey.call.data[name])
        for own, size in zip(positions.T, sizes.tolist(), strict=True):
            if len(own) == len(labels) and not np.ptp((own - labels) % size):
                yield Lookup(name, array.sites, size, _checked_shift(name, labels, own, size))
                break
        else:
            unexplained.append(Lookup(name, array.sites, 0, None))
    if ((positions < 0) | (positions >= sizes)).any():
        names = " and ".join(map(repr, sorted(index.arguments)))
        raise DataError(f"an index made from {names} lies outside the array that it looks into")
    yield from unexplained


def _labels(name: str, column: Any) -> Any:
    if column.size != len(column):
        raise ModelError(
            f"part of the array {name!r} is used as an index, which could not be checked in new "
            "rows; pass each index as an argument of its own"
        )
    if (fractional := ~(column.ravel() % 1 == 0)).any():
        row = fractional.argmax()
        raise DataError(f"row {row}: {name!r} is an index, so it cannot be {column.flat[row]}")
    return column.ravel().astype(np.int64)


def _checked_shift(name: str, labels: Any, positions: Any, size: int) -> int:
    shifts = positions - labels
    wrapped = (shifts > shifts.min()) | ((labels < 0) & (shifts == size))
    if (bad := wrapped | (positions < 0) | (positions >= size)).any():
        row = bad.argmax()
        raise DataError(
            f"row {row}: {name!r} is {labels[row]}, which is outside the {size} entries that it "
            "indexes; JAX would use another entry in silence"
        )
    return int(shifts[0])
