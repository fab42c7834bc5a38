"""One pairwise contraction after another: each result's scope and layout, and their total size."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Ints, Records
from sepset.engine.part import Part
from sepset.jit import helper, hot, inlined

# A step's result is laid out as columns × rows. Columns range over the variables that only `a`
# has, rows over the other variables that remain, and terms over those that are summed out.
TENSOR = np.dtype(
    [
        ("entries", "f8"),
        ("columns", "f8"),
        ("terms", "f8"),
        ("a", "i4"),
        ("b", "i4"),
        ("axes", "i4"),
        ("column_axes", "i4"),
        ("next", "i4"),  # The next tensor in its bucket; 0 ends the list.
        ("maximise", "?"),
    ],
    align=True,
)


class Size(NamedTuple):
    """What running a tree takes, known before any of it is allocated."""

    operations: float
    """Multiply-adds in one forward pass."""
    entries: float
    largest: float
    table_bytes: float
    """The program's offset tables."""


class Builder(NamedTuple):
    tensors: Records
    scopes: np.ndarray
    sizes: Ints
    maximised: Flags
    rank: Ints
    mentions: Ints
    """(variables,) How many tensors still to be contracted have each variable."""
    marks: Ints
    buckets: Ints
    """The first tensor waiting for each position of the order; plain numbers wait at the end."""


@helper
def new_builder(sizes: Ints, maximised: Flags, tensors: int, axes: int, buckets: int) -> Builder:
    return Builder(
        np.zeros(tensors, TENSOR),
        np.empty((tensors, axes), np.int32),
        sizes,
        maximised,
        np.empty(len(sizes), np.int64),
        np.zeros(len(sizes), np.int64),
        np.zeros(len(sizes), np.int64),
        np.zeros(buckets + 1, np.int64),
    )


@inlined
def add_leaf(builder: Builder, part: Part, leaf: int) -> None:
    scope = part.scopes[part.scope_start[leaf] : part.scope_start[leaf + 1]]
    builder.tensors[leaf].axes, builder.tensors[leaf].entries = len(scope), 1.0
    for axis, variable in enumerate(scope):
        builder.scopes[leaf, axis] = variable
        builder.mentions[variable] += 1
        builder.tensors[leaf].entries *= part.sizes[variable]


@inlined
def mark_scope(builder: Builder, tensor: int, mark: int) -> None:
    for axis in range(builder.tensors[tensor].axes):
        builder.marks[builder.scopes[tensor, axis]] = mark


@hot
def contract(builder: Builder, a: int, b: int, out: int, maximise: bool) -> None:
    tensors, step = builder.tensors, builder.tensors[out]
    if tensors[a].entries < tensors[b].entries:
        a, b = b, a
    step.a, step.b, step.maximise, step.entries, step.terms = a, b, maximise, 1.0, 1.0
    mark_scope(builder, b, 1)
    for variable in builder.scopes[a, : tensors[a].axes]:
        if builder.marks[variable]:
            builder.mentions[variable] -= 1
        else:
            _keep_or_eliminate(builder, out, variable)
    step.column_axes, step.columns = step.axes, step.entries
    for variable in builder.scopes[b, : tensors[b].axes]:
        builder.marks[variable] = 0
        _keep_or_eliminate(builder, out, variable)


@inlined
def _keep_or_eliminate(builder: Builder, out: int, variable: int) -> None:
    step = builder.tensors[out]
    if builder.mentions[variable] == 1 and builder.maximised[variable] == step.maximise:
        step.terms *= builder.sizes[variable]
    else:
        builder.scopes[out, step.axes] = variable
        step.axes += 1
        step.entries *= builder.sizes[variable]


@hot
def size_of(tensors: Records, leaves: int) -> Size:
    operations = entries = largest = table_bytes = 0.0
    for index, tensor in enumerate(tensors):
        entries += tensor.entries
        largest = max(largest, tensor.entries)
        if index >= leaves:
            operations += tensor.entries * tensor.terms
            rows = tensor.entries / tensor.columns
            table_bytes += 4 * tensor.columns + 16 * rows + 8 * tensor.terms
    return Size(operations, entries, largest, table_bytes)
