"""How far two discrete columns are from independent, within each stratum of some others."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sepset.arrays import Codes, Floats, Ints
from sepset.jit import hot, kernel

Words: TypeAlias = NDArray[np.uint64]

_BLOCK = 1024  # Rows whose cells stay in the nearest cache.
_WAYS = 4  # Copies of a small table, so that a run of equal rows does not wait on one sum.
_SMALL = 1024
_FEW_CELLS = 400  # Up to here, counting each cell's bits is quicker than visiting each row.


class Coded(NamedTuple):
    """The kernel takes these one by one, which is quicker to call."""

    codes: Codes
    """(columns, rows)"""
    sizes: Codes
    weights: Floats
    bits: Words
    """(states, words) The rows that hold each state. Empty unless every row weighs 1."""
    first: Ints
    """(columns,) Where each one's states start in `bits`."""


def coded(codes: Codes, sizes: Codes, weights: Floats, packed: bool) -> Coded:
    states = np.where((sizes <= _FEW_CELLS) & (packed and (weights == 1).all()), sizes, 0)
    first, rows = np.cumsum(states, dtype=np.int64) - states, len(weights)
    bits = np.zeros((states.sum(), -(-rows // 64) * 8), np.uint8)
    for column in np.flatnonzero(states).tolist():
        for state in range(states[column]):
            bits[first[column] + state, : -(-rows // 8)] = np.packbits(codes[column] == state)
    return Coded(codes, sizes, weights, bits.view(np.uint64), first)


@kernel
def table_statistics(
    codes: Codes, sizes: Codes, weights: Floats, bits: Words, first: Ints, columns: Ints
) -> tuple[float, float, float, float, float]:
    """Williams's G, G, Pearson's X², their degrees of freedom, and the weight counted.

    The last two `columns` are the pair. A row with a negative code in any is left out.
    """
    cells = 1
    for column in columns:
        cells *= sizes[column]
    ways = _WAYS if cells <= _SMALL else 1
    counts = np.zeros((cells + 1) * ways)
    if cells <= _FEW_CELLS and len(bits):
        _count_bits(bits, first, sizes, columns, np.empty(bits.shape[1], np.uint64), counts, cells)
    else:
        _count(codes, sizes, columns, weights, np.empty(_BLOCK, np.int32), counts, ways)
    across, down, sums = np.empty(sizes[columns[-2]]), np.empty(sizes[columns[-1]]), np.zeros(5)
    for start in range(0, cells, len(across) * len(down)):
        _add_stratum(counts, start, across, down, sums)
    return sums[0], sums[1], sums[2], sums[3], sums[4]


@hot
def _count_bits(
    bits: Words, first: Ints, sizes: Codes, columns: Ints, mask: Words, counts: Floats, cells: int
) -> None:
    width = sizes[columns[-1]]
    for start in range(0, cells, width):
        rest = start // width
        for word in range(len(mask)):
            mask[word] = ~np.uint64(0)
        for place in range(len(columns) - 2, -1, -1):
            column = columns[place]
            own, rest = bits[first[column] + rest % sizes[column]], rest // sizes[column]
            for word in range(len(mask)):
                mask[word] &= own[word]
        for state in range(width):
            own, total = bits[first[columns[-1]] + state], 0
            for word in range(len(mask)):
                total += _ones(mask[word] & own[word])
            counts[start + state] = total


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@hot
def _count(
    codes: Codes,
    sizes: Codes,
    columns: Ints,
    weights: Floats,
    cells: Codes,
    counts: Floats,
    ways: int,
) -> None:
    """A gap makes its row's cell -1, which is counted apart, so that no loop has a branch."""
    for start in range(0, len(weights), _BLOCK):
        own = weights[start : start + _BLOCK]
        for row in range(len(own)):
            cells[row] = 0
        for column in columns:
            size, values = sizes[column], codes[column, start : start + _BLOCK]
            for row in range(len(own)):
                cell, code = cells[row], values[row]
                cells[row] = np.int32(cell * size + code) | np.int32(cell | code) >> 31
        for row in range(len(own)):
            counts[np.uint64((cells[row] + 1) * ways + (row & ways - 1))] += own[row]
    for cell in range(len(counts) // ways - 1):
        total = 0.0
        for way in range(ways):
            total += counts[(cell + 1) * ways + way]
        counts[cell] = total


@hot
def _add_stratum(counts: Floats, start: int, across: Floats, down: Floats, sums: Floats) -> None:
    """States that the stratum lacks give it no freedom."""
    width = len(down)
    for j in range(width):
        down[j] = 0.0
    for i in range(len(across)):
        across[i] = 0.0
        for j in range(width):
            across[i] += counts[start + i * width + j]
            down[j] += counts[start + i * width + j]
    total, rows, rare_rows = _margin(across)
    _, columns, rare_columns = _margin(down)
    sums[4] += total
    if rows < 2 or columns < 2:
        return
    g = pearson = 0.0
    for i in range(len(across)):
        for j in range(width):
            count, expected = counts[start + i * width + j], across[i] * down[j] / total
            g += 2 * count * math.log(count / expected) if count else 0.0
            pearson += (count - expected) ** 2 / expected if expected else 0.0
    freedom = (rows - 1) * (columns - 1)
    # Small counts inflate G. Williams's divisor brings its mean back to the degrees of freedom.
    sums[0] += g / (1 + rare_rows * rare_columns / (6 * total * freedom))
    sums[1] += g
    sums[2] += pearson
    sums[3] += freedom


@hot
def _margin(sums: Floats) -> tuple[float, int, float]:
    """The total, the number of states that occur, and how rare those are."""
    total, states, inverses = 0.0, 0, 0.0
    for own in sums:
        if own > 0:
            total, states, inverses = total + own, states + 1, inverses + 1 / own
    return total, states, total * inverses - 1
