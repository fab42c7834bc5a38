"""A mixed model's training rows and groups, to the document and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.data.observed import Observed
from sepset.formats.native.entries import Entry, plain
from sepset.formats.native.models import read_variable
from sepset.model.mixed import MixedModel
from sepset.model.nesting import nesting_key, nestings
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variable


def rows_document(rows: Observed) -> dict[str, Any]:
    return {
        "numbers": rows.numbers.astype(float),  # They may pass 2³¹.
        "weights": rows.weights,
        "values": {name: _column_document(column) for name, column in rows.values.items()},
        "soft": dict(rows.soft),
    }


def read_rows(entry: Entry, model: MixedModel) -> Observed:
    numbers = entry["numbers"].amounts((None,))
    if (numbers != np.floor(numbers)).any() or numbers.max(initial=0) >= 2**53:
        raise entry["numbers"].fault("must be whole numbers below 2^53")
    size, variables = len(numbers), model.variables
    values = {
        name: _read_column(column, variables[name], size)
        for name, column in entry["values"].members(variables).items()
    }
    soft = {
        name: weights.amounts((size, len(variables[name].states)))
        for name, weights in entry["soft"].members(variables).items()
    }
    return Observed(numbers.astype(np.int64), values, entry["weights"].amounts((size,)), soft)


def read_groups(entry: Entry, model: MixedModel) -> dict[str, Variable]:
    groups = list(map(read_variable, entry.listed()))
    if sorted(group.name for group in groups) != sorted(model.groupings):
        raise entry.fault(f"must list the groups of {list(model.groupings)}")
    return {group.name: group for group in groups}


def read_group_inputs(
    entry: Entry, model: MixedModel, groups: Mapping[str, Variable]
) -> dict[str, NDArray[Any]]:
    inputs = {name: node for name, node in model.inputs.items() if node.per}
    nested = {nesting_key(*pair): pair for pair in nestings(model)}
    entry.members([*inputs, *nested])
    return {
        name: _read_column(entry[name], node.variable, len(groups[str(node.per)].states))
        for name, node in inputs.items()
    } | {
        key: entry[key].positions((len(groups[inner].states),), len(groups[outer].states))
        for key, (inner, outer) in nested.items()
    }


def _column_document(column: NDArray[Any]) -> Any:
    if column.dtype != object:
        return column
    labels = [label for label in dict.fromkeys(column) if label is not None]
    codes = {label: code for code, label in enumerate(labels)}
    positions = np.array([codes.get(label, -1) for label in column], np.int32)
    return {"labels": list(map(plain, labels)), "positions": positions}


def _read_column(entry: Entry, variable: Variable, size: int) -> NDArray[Any]:
    if isinstance(variable, Quantity):
        if np.isinf(values := entry.floats((size, *variable.shape))).any():
            raise entry.fault("must hold finite numbers, and NaN for gaps")
        return values
    if not isinstance(variable, Grouping):
        return entry.positions((size,), len(variable.states), least=-1)
    labels = np.array([*(label.state() for label in entry["labels"].listed()), None], object)
    return labels[entry["positions"].positions((size,), len(labels) - 1, least=-1)]
