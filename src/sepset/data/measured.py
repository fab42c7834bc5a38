"""A table of cases for a continuous or mixed model, read in blocks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sepset.arrays import Codes
from sepset.data.observed import Observed
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variable, Variables

NEW_GROUP = -2


class Measured(NamedTuple):
    rows: Observed
    kept: pa.Table | None


def read_blocks(
    cases: Any,
    variables: Variables,
    size: int,
    *,
    withheld: Iterable[str] = (),
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    unknown: Literal["error", "missing"] = "error",
    columns: Iterable[str] | None = None,
    weights: Any = None,
    carry: bool = True,
) -> Iterator[Measured]:
    """Like `open_cases`. The header is checked at once. An empty table gives one empty block."""
    values = {}
    for name in cases:
        if name in variables and name not in withheld and name not in ignore:
            variable = variables[name]
            if isinstance(variable, Quantity):
                values[name] = np.asarray(cases[name], float)
            elif isinstance(variable, Grouping):
                values[name] = np.array(
                    [None if v is None else str(v) for v in cases[name]], object
                )
            else:
                found = map(variable.find, cases[name])
                values[name] = np.array([-1 if f is None else f for f in found], np.int32)
    rows = Observed.of(len(cases[next(iter(cases))]), values)
    return (Measured(rows[i : i + size], None) for i in range(0, max(len(rows), 1), size))


def one_case(given: Mapping[str, Any], variables: Variables) -> Observed:
    """A case written like `given`. A set of states or a likelihood goes under `soft`."""
    if not given:
        return Observed.of(1, {})
    return next(read_blocks({n: [v] for n, v in given.items()}, variables, 1)).rows


def levels_of(name: str, labels: NDArray[Any], known: Variable | None = None) -> Variable:
    """The groups of `known`, and then the others in `labels` as they first appear."""
    found = (label for label in labels if label is not None)
    return Variable(name, list(dict.fromkeys([*(known.states if known else ()), *found])))


def group_codes(labels: NDArray[Any], known: Variable) -> Codes:
    """Each label's position among the known groups, -1 for a gap, or NEW_GROUP."""
    codes = {None: -1} | {label: code for code, label in enumerate(known.states)}
    return np.array([codes.get(label, NEW_GROUP) for label in labels], np.int32)


def is_one_case(cases: object, variables: Variables) -> bool:
    """Whether `cases` is written like `given`, where an array's value is no column."""
    return isinstance(cases, Mapping) and all(
        np.ndim(value) == len(getattr(variables.get(name), "shape", ()))
        for name, value in cases.items()
    )
