"""Counting and scoring sparse rows. Values are checked as they are read, which saves a pass."""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.lanes import LANES, binary_exponent, multiply_add, store, two_to_the_minus
from sepset.engine.naive.vectors import LOG_2, each, minus, rising, window
from sepset.jit import inlined, kernel

LARGEST = 2.0**53
"""Counts are below this."""
PSEUDO_COUNTS = (1e-60, 1e18)
"""The range, beside 0, in which four words' factors can be multiplied before a rescaling."""
AS_COUNTS = -1.0
"""In place of a threshold: each value stands for itself."""


class Sparse(NamedTuple):
    """Rows in compressed form."""

    starts: Ints
    columns: Codes
    values: Floats
    integral: bool
    """Whether `values` is really a view of int64. One kernel then serves both, with no copy."""


@inlined
def _value(values: Floats, entry: int, integral: bool) -> float:
    value = values[entry]
    return float(np.float64(value).view(np.int64)) if integral else value


@inlined
def _amount(value: float, threshold: float) -> float:
    """What a value adds: itself, or whether it passes the threshold. Negative if it is unsound."""
    if threshold == AS_COUNTS:
        return value if value < LARGEST else -1.0
    return (1.0 if value > threshold else 0.0) if abs(value) < np.inf else -1.0


@inlined
def _entries(starts: Ints, row: int, size: int) -> range:
    return range(np.uint64(starts[row]), min(np.uint64(starts[row + 1]), np.uint64(size)))


@kernel
def add_counts(rows: Sparse, threshold: float, labels: Ints, weights: Floats, out: Floats) -> bool:
    """Add each row to its class in `out` (classes, columns). False if a value is unsound."""
    starts, columns, values, integral = rows
    for row in range(len(labels)):
        label, weight = np.uint64(labels[row]), weights[row]
        for entry in _entries(starts, row, len(columns)):
            column = np.uint32(columns[entry])
            amount = _amount(_value(values, entry, integral), threshold)
            if amount < 0 or column >= out.shape[1]:
                return False
            out[label, column] += weight * amount
    return True


@kernel
def sum_weights(rows: Sparse, threshold: float, table: Floats, base: Floats, out: Floats) -> bool:
    """`out` (rows, classes) = base + rows @ table. False if a value is unsound."""
    starts, columns, values, integral = rows
    classes, lanes = len(base), np.empty((1, LANES))
    width = (len(table) - LANES) // classes
    for row in range(len(out)):
        for first in range(0, classes, LANES):
            # Two sums take turns, so that an addition need not wait for the last.
            total, other = each(0.0), each(0.0)
            for entry in _entries(starts, row, len(columns)):
                column = np.int64(np.uint32(columns[entry]))
                amount = _amount(_value(values, entry, integral), threshold)
                if amount > 0 and column < width:
                    weights = window(table, column * classes + first)
                    total, other = other, multiply_add(weights, each(amount), total)
                elif amount != 0:
                    return False
            store(lanes, 0, total + other)
            for lane in range(min(LANES, classes - first)):
                out[row, first + lane] = base[first + lane] + lanes[0, lane]
    return True


@kernel
def sum_urns(rows: Sparse, table: Floats, totals: Floats, base: Floats, out: Floats) -> bool:
    """`out` = base + the log Dirichlet-multinomial probability of each row's words, in one order.

    `table` has the pseudo-counts, and `totals` is a table of their sums. A word seen a few times
    gives a (a + 1) ..., so a row is mostly one long product, with a single log at its end.
    """
    starts, columns, values, integral = rows
    classes, lanes = len(base), np.empty((2, LANES))
    width = (len(table) - LANES) // classes
    for row in range(len(out)):
        for first in range(0, classes, LANES):
            product, logs, length, pending = each(1.0), each(0.0), 0.0, 0
            for entry in _entries(starts, row, len(columns)):
                column = np.int64(np.uint32(columns[entry]))
                count = _value(values, entry, integral)
                if not (0 <= count < LARGEST and column < width):
                    return False
                a, length = window(table, column * classes + first), length + count
                if abs(count - 2.5) < 2 and count == int(count):
                    product, pending = product * _few(a, int(count)), pending + 1
                elif count:
                    product, logs = _rescaled(product, logs)
                    factor, more = rising(a, count)
                    product, logs, pending = product * factor, logs + more, 4
                if pending == 4:
                    (product, logs), pending = _rescaled(product, logs), 0
            factor, more = rising(window(totals, first), length)
            store(lanes, 0, product / factor)
            store(lanes, 1, minus(logs, more))
            for lane in range(min(LANES, classes - first)):
                own = math.log(lanes[0, lane]) + lanes[1, lane]
                out[row, first + lane] = base[first + lane] + own
    return True


# Factor j of a count is a × slope + offset: a + j below the count, and 1 from there on.
_SLOPES = (np.arange(4) < np.arange(5)[:, None]).astype(float)
_OFFSETS = np.where(_SLOPES, np.arange(4.0), 1.0)


@inlined
def _few(a: float, count: int) -> float:
    """a (a + 1) ... for one to four factors, with no branch to mispredict."""
    product, at = a, np.uint64(count)
    for j in range(1, 4):
        product = product * multiply_add(a, each(_SLOPES[at, j]), each(_OFFSETS[at, j]))
    return product


@inlined
def _rescaled(product: float, logs: float) -> tuple[float, float]:
    exponent = binary_exponent(product)
    return product * two_to_the_minus(exponent), multiply_add(exponent, each(LOG_2), logs)


@kernel
def has_repeats(rows: Sparse, last: Codes) -> bool:
    """Whether a row lists a column twice, or one past the end of `last`, which starts as zeros."""
    starts, columns, _, _ = rows
    for row in range(len(starts) - 1):
        for entry in _entries(starts, row, len(columns)):
            column = np.uint32(columns[entry])
            if column >= len(last) or last[column] == row + 1:
                return True
            last[column] = row + 1
    return False


@kernel
def compress(dense: Floats, starts: Ints, columns: Codes, values: Floats) -> None:
    """Fill the arrays of a `Sparse`, which have room for every cell."""
    end = np.uint64(0)
    for row in range(len(dense)):
        starts[row] = end
        for column in range(dense.shape[1]):
            columns[end], values[end] = column, dense[row, column]
            end += np.uint64(dense[row, column] != 0)
    starts[len(dense)] = end


@kernel
def locate(codes: Floats, offsets: Ints, cells: Codes) -> bool:
    """Write each code's place among all the columns' codes, with one more place for gaps.

    False if a value is neither a gap nor one of its column's codes.
    """
    gap, sound = offsets[-1], True
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            code, first = codes[row, column], offsets[column]
            known = (code >= 0) & (code < offsets[column + 1] - first) & (code == np.floor(code))
            cells[row, column] = first + int(code if known else 0.0) if known else gap
            sound &= known | (code != code)
    return sound
