"""Sparse matrices by rows."""

from typing import NamedTuple

from sepset.arrays import Codes, Floats, Ints
from sepset.jit import kernel


class Rows(NamedTuple):
    """Row r is entries `starts[r]` to `starts[r + 1]`. A column may repeat; its values add up."""

    starts: Ints
    columns: Codes
    values: Floats


@kernel
def add_product(left: Rows, right: Rows, out: Floats) -> None:
    """out += left @ right, passing over the columns of `left` that are negative."""
    for row in range(len(out)):
        for entry in range(left.starts[row], left.starts[row + 1]):
            middle, value = left.columns[entry], left.values[entry]
            if middle >= 0 and value != 0:
                for other in range(right.starts[middle], right.starts[middle + 1]):
                    out[row, right.columns[other]] += value * right.values[other]


@kernel
def renumber(columns: Codes, places: Codes, distinct: Codes) -> int:
    """Number the columns afresh, in order of appearance, and return how many there are.

    `distinct` gets their old numbers. `places` has -1 for each old number, before and after.
    """
    count = 0
    for entry in range(len(columns)):
        column = columns[entry]
        if places[column] < 0:
            places[column], distinct[count] = count, column
            count += 1
        columns[entry] = places[column]
    for place in range(count):
        places[distinct[place]] = -1
    return count
