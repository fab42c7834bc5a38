"""One case of a continuous or mixed model, written like `given`."""

import math
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.data.labels import label_of
from sepset.data.numbers import is_gap_text, no_number
from sepset.data.numerals import readings
from sepset.data.observed import Observed
from sepset.data.shaped import Spread, entries_of, is_split
from sepset.errors import DataError
from sepset.model.findings import check_evidence, hard_code, is_gap, is_soft, soft_weights
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variables


def one_case(given: Mapping[str, Any], variables: Variables) -> Observed:
    """A set of states or a likelihood goes under `soft`. An array may be given entry by entry."""
    check_evidence(given)
    values: dict[str, Any] = {}
    soft = {}
    for name, finding in _with_whole_arrays(dict(given.items()), variables).items():
        variable = variables[name]
        if isinstance(variable, Quantity):
            values[name] = _numbers(finding, variable)
        elif isinstance(variable, Grouping):
            if _is_deeper(finding, 0) or is_soft(finding):
                raise DataError(f"{name!r} takes the label of one group, not {finding!r}")
            values[name] = np.array([None if is_gap(finding) else label_of(finding)], object)
        elif is_soft(finding):
            soft[name] = soft_weights(variable, finding)[None]
        else:
            plain = finding.item() if getattr(finding, "ndim", None) == 0 else finding
            values[name] = np.array([hard_code(variable, plain)], np.int32)
    return Observed(np.zeros(1, np.int64), values, np.ones(1), soft)


def is_one_case(cases: Any, variables: Variables) -> bool:
    """Whether `cases` is written like `given`, where an array's value is no column."""

    def axes(name: str) -> int:
        return len(getattr(variables[name], "shape", ())) if name in variables else 0

    if not (isinstance(cases, Mapping) or type(cases).__name__ == "Series"):
        return False
    return not any(_is_deeper(value, axes(name)) for name, value in cases.items())


def _is_deeper(value: Any, axes: int) -> bool:
    if getattr(getattr(value, "dtype", None), "kind", "O") != "O":
        return bool(value.ndim > axes)
    if not isinstance(value, Iterable) or isinstance(value, str | Set):
        return False
    return not axes or any(_is_deeper(entry, axes - 1) for entry in value)


def _with_whole_arrays(given: dict[str, Any], variables: Variables) -> dict[str, Any]:
    if all(name in variables for name in given):
        return given
    spread = Spread(variables, given)
    for name in given:
        spread.columns.position(name)
    for name, parts in spread.parts.items():
        array = variables[name]
        if isinstance(array, Quantity) and parts == list(array.columns):
            entries = np.fromiter((given.pop(part, None) for part in parts), object)
            given[name] = entries.reshape(array.shape)
    return given


def _numbers(finding: Any, variable: Quantity) -> Floats:
    if type(finding) is float and not variable.shape and math.isfinite(finding):
        return np.array([finding])
    if is_soft(finding):
        raise DataError(f"{variable.name!r} is a number, so it takes no set or likelihood")
    if (
        hasattr(finding, "iloc")
        and is_split(variable)
        and set(finding.index) == {*variable.columns}
    ):
        finding = finding[list(variable.columns)]
    numbers = [_number(entry, variable.name) for entry in entries_of(finding, variable)]
    return np.array(numbers).reshape(1, *variable.shape)


def _number(value: Any, name: str) -> float:
    if isinstance(value, float) and not math.isinf(value):
        return value
    text = str(float(value) if isinstance(value, np.floating) else value)
    if not _is_deeper(value, 0) and (is_gap(value) or is_gap_text(text)):
        return math.nan
    found = readings(text)
    if not found or math.isinf(found[0]) or (len(found) > 1 and "," in text):
        raise DataError(f"the finding on {name!r}: {no_number(value, name)}")
    return found[0]
