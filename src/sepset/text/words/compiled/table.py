"""A hash table of terms, which numbers them in order of arrival."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Codes, Floats, Ints
from sepset.jit import inlined, kernel
from sepset.text.words.compiled.splitting import Letters, signed

Hashes = NDArray[np.uint64]

UNSEEN = -1

_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)
_ONE = np.uint64(1)


class Table(NamedTuple):
    slots: Hashes  # 0, or half of a hash above a term's number plus 1. The length is a power of 2.
    letters: Letters  # The terms, end to end.
    bounds: Ints  # Where each term starts, and where the last ends.


@kernel
def hash_terms(letters: Letters, starts: Ints, ends: Ints, key: Hashes, hashes: Hashes) -> None:
    """The shift feeds high bits back, without which some texts would collide under every key."""
    for term in range(len(starts)):
        state = key[0]
        for at in range(starts[term], ends[term]):
            state = (state ^ np.uint64(letters[np.uint64(at)])) * key[1]
            state ^= state >> _HALF
        state *= key[2]
        hashes[term] = state ^ (state >> _HALF)


@kernel
def look_up(
    table: Table,
    size: int,
    grow: bool,
    letters: Letters,
    starts: Ints,
    ends: Ints,
    hashes: Hashes,
    numbers: Codes,
) -> int:
    """Fill in the terms' `numbers`, and return the new size. To grow, the table must have room."""
    mask = np.uint64(len(table.slots) - 1)
    for term in range(len(starts)):
        start, length = starts[term], ends[term] - starts[term]
        slot, tag, number = hashes[term] & mask, hashes[term] >> _HALF, UNSEEN
        while table.slots[slot]:
            held = signed(table.slots[slot] & _LOW) - 1
            if table.slots[slot] >> _HALF == tag and _spells(table, held, letters, start, length):
                number = held
                break
            slot = (slot + _ONE) & mask
        if grow and number == UNSEEN:
            number, size, end = size, size + 1, table.bounds[size]
            for at in range(length):
                table.letters[end + at] = letters[start + at]
            table.bounds[size] = end + length
            table.slots[slot] = tag << _HALF | np.uint64(size)
        numbers[term] = number
    return size


@kernel
def tally(numbers: Codes, rows: Ints, places: Ints, counts: Floats, unseen: Ints) -> int:
    """Merge each row's repeats in place, which leaves the three arrays of a sparse matrix.

    `places` says where a term was last put. It need not be cleared, as it is checked when read.
    """
    size = at = 0
    for row in range(len(rows) - 1):
        first, unseen[row] = size, 0
        while at < rows[row + 1]:
            number, at = numbers[at], at + 1
            if number == UNSEEN:
                unseen[row] += 1
            elif first <= places[number] < size and numbers[places[number]] == number:
                counts[places[number]] += 1
            else:
                places[number], numbers[size], counts[size] = size, number, 1
                size += 1
        rows[row + 1] = size
    return size


@inlined
def _spells(table: Table, number: int, letters: Letters, start: int, length: int) -> bool:
    held = table.bounds[number]
    if table.bounds[number + 1] - held != length:
        return False
    at = 0
    while at < length and table.letters[np.uint64(held + at)] == letters[np.uint64(start + at)]:
        at += 1
    return at == length
