"""A tree laid out as offset tables into one flat workspace.

Every step has the same form, whether its tensors are dense or sparse:

    out[column, row] = Σ over the row's terms of
        workspace[row.a + term.a + column] × workspace[row.b + term.b]

`b` does not depend on the column, so a pass loads it once for several columns. A dense step's
rows share one list of terms, which keeps its tables far smaller than its work.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Ints, Records
from sepset.engine.factors import WANTED, Roles
from sepset.engine.part import JOINT, Part
from sepset.engine.tree import Tree
from sepset.jit import hot, inlined, kernel

MOST_ENTRIES = 2**32 - 1  # Offsets are 32 bits wide.

STEP = np.dtype(
    [
        ("a", "u4"),
        ("b", "u4"),
        ("first_column", "u4"),
        ("columns", "u4"),
        ("first_row", "u4"),
        ("rows", "u4"),
        ("maximise", "?"),
    ],
    align=True,
)
ROW = np.dtype([("a", "u4"), ("b", "u4"), ("first_term", "u4"), ("end_term", "u4")], align=True)
TERM = np.dtype([("a", "u4"), ("b", "u4")], align=True)


class Program(NamedTuple):
    start: Ints
    """(tensors + 1,) Where each tensor lies in the workspace."""
    tracked: Flags
    """(tensors,) Whether a wanted leaf lies below it, so that its gradient is needed."""
    steps: Records
    """Step s writes tensor `leaves + s`."""
    columns: np.ndarray
    rows: Records
    terms: Records


@inlined
def leaf_count(program: Program) -> int:
    return len(program.tracked) - len(program.steps)


@kernel
def lay_out(part: Part, roles: Roles, tree: Tree) -> Program:
    leaves, tensors = len(part.source), tree.tensors
    start, tracked = np.zeros(len(tensors) + 1, np.int64), np.zeros(len(tensors), np.bool_)
    for variable, probe in enumerate(part.probe):
        tracked[probe] = probe != 0 and roles[variable] & WANTED == WANTED
    for leaf, source in enumerate(part.source):
        tracked[leaf] |= source == JOINT
    columns = rows = terms = 0
    for index, tensor in enumerate(tensors):
        start[index + 1] = start[index] + int(tensor.entries)
        if index >= leaves:
            tracked[index] = tracked[tensor.a] or tracked[tensor.b]
            columns += int(tensor.columns)
            rows += int(tensor.entries / tensor.columns)
            terms += int(tensor.terms)
    program = Program(
        start,
        tracked,
        np.empty(len(tensors) - leaves, STEP),
        np.empty(columns, np.uint32),
        np.empty(rows, ROW),
        np.empty(terms, TERM),
    )
    _fill_tables(program, tree, part.sizes, np.zeros((len(roles), 2), np.int64))
    return program


@hot
def _fill_tables(program: Program, tree: Tree, sizes: Ints, strides: Ints) -> None:
    """`strides[variable]` holds its stride in a and in b, until an offset table takes it."""
    column = row = term = 0
    for index, step in enumerate(program.steps):
        out = leaf_count(program) + index
        tensor = tree.tensors[out]
        operands = (tensor.a, tensor.b)
        for side, operand in enumerate(operands):
            stride = 1
            for axis in range(tree.tensors[operand].axes - 1, -1, -1):
                strides[tree.scopes[operand, axis], side] = stride
                stride *= sizes[tree.scopes[operand, axis]]
        step.a, step.b, step.maximise = tensor.a, tensor.b, tensor.maximise
        step.first_column, step.first_row = column, row
        step.columns = _column_offsets(
            program.columns[column:], tree.scopes[out, : tensor.column_axes], sizes, strides
        )
        rows, terms = program.rows[row:], program.terms[term:]
        rows[0].a, rows[0].b = program.start[tensor.a], program.start[tensor.b]
        row_scope = tree.scopes[out, tensor.column_axes : tensor.axes]
        step.rows = _pair_offsets(rows, 1, row_scope, sizes, strides)
        terms[0].a, terms[0].b, count = 0, 0, 1
        for operand in operands:
            scope = tree.scopes[operand, : tree.tensors[operand].axes]
            count = _pair_offsets(terms, count, scope, sizes, strides)
        for i in range(step.rows):
            rows[i].first_term, rows[i].end_term = term, term + count
        column, row, term = column + step.columns, row + step.rows, term + count


@inlined
def _column_offsets(columns: np.ndarray, scope: np.ndarray, sizes: Ints, strides: Ints) -> int:
    columns[0], count = 0, 1
    for axis in range(len(scope) - 1, -1, -1):
        stride, size = np.uint32(strides[scope[axis], 0]), sizes[scope[axis]]
        for i in range(np.uint64(count), np.uint64(count * size)):
            columns[i] = columns[i - np.uint64(count)] + stride
        strides[scope[axis], 0] = 0
        count *= size
    return count


@inlined
def _pair_offsets(pairs: Records, count: int, scope: np.ndarray, sizes: Ints, strides: Ints) -> int:
    """Repeat the first `count` offset pairs along each variable whose strides are still there."""
    for axis in range(len(scope) - 1, -1, -1):
        variable = scope[axis]
        in_a, in_b = strides[variable, 0], strides[variable, 1]
        if in_a or in_b:
            for i in range(count, count * sizes[variable]):
                pairs[i].a, pairs[i].b = pairs[i - count].a + in_a, pairs[i - count].b + in_b
            strides[variable, 0] = strides[variable, 1] = 0
            count *= sizes[variable]
    return count
