"""Spelling out the attributes of tokens made of dicts, lists, strings and plain numbers.

A name is UTF-8, padded to whole words of 4 bytes, so that it is hashed a word at a time.
"""

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Ints
from sepset.jit import inlined, kernel
from sepset.text.attributes.compiled import objects as python

Output = tuple[NDArray[np.uint32], Ints, Ints, Floats, Ints]
"""`words`, `firsts`, `stops`, `values` and `starts`. Attribute n is named by the words from
`firsts[n]` to `stops[n]`. Token t has the attributes from `starts[t]` to `starts[t + 1]`."""

LARGEST_VALUE = 1e100
DEEPEST = 32
PAD = 0xFF  # No UTF-8 has this byte.
UNUSUAL, NO_ROOM = -1, -2

_NUMBERS = bool, float, int, np.float32, np.float64, np.bool_, np.int64, np.int32
TYPES = np.array([id(kind) for kind in (dict, list, str, np.str_, *_NUMBERS)])
_DICT, _LIST, _STR, _NUMPY_STR, _FIRST_NUMBER = range(5)
_COLON = ord(":")
# The workspace has cells for C to write to, and then a frame for each level of nesting.
_POSITION, _KEY, _VALUE, _SIZE, _FRAME = range(5)
WORK = _FRAME * (DEEPEST + 2)


@kernel
def spell(tokens: int, skipped: int, types: Ints, work: Ints, out: Output) -> int:
    """Read the list at the address `tokens`. Returns the count of attributes, or why not.

    An attribute is left out if its value is the object at `skipped`.
    """
    state = python.take_gil()
    count = _walk(tokens, skipped, types, work, out)
    python.clear_error()  # Python will read these tokens again, and word it.
    python.release_gil(state)
    return count


@inlined
def _walk(tokens: int, skipped: int, types: Ints, work: Ints, out: Output) -> int:
    words, firsts, stops, values, starts = out
    base, room = python.address_of(words), 4 * len(words)
    starts[0] = count = end = 0
    for token in range(len(starts) - 1):
        # The prefix is the names that lead to `holder`. They are already in `words`.
        holder, prefix, prefix_size, depth = python.list_item(tokens, token), 0, 0, 1
        work[_POSITION] = 0
        while depth:
            kind, value = python.type_of(holder), 0
            if kind != types[_DICT] and kind != types[_LIST]:
                return UNUSUAL
            if kind == types[_LIST] and work[_POSITION] < python.list_size(holder):
                key = python.list_item(holder, work[_POSITION])
                work[_POSITION] += 1
            elif kind == types[_DICT] and _next_pair(holder, work):
                key, value = work[_KEY], work[_VALUE]
                if value == skipped and _is_text(key, types):
                    continue
            else:  # Go back to the holder's own holder.
                depth -= 1
                frame = _FRAME * depth
                holder, prefix, prefix_size = work[frame + 1], work[frame + 2], work[frame + 3]
                work[_POSITION] = work[frame]
                continue
            if count == len(values) or end + prefix_size > room:
                return NO_ROOM
            start, number = end, 1.0
            if prefix_size:
                python.copy_bytes(base + start, base + prefix, prefix_size)
            end = _append(key, types, work, words, start + prefix_size)
            if end >= 0 and value and _is_text(value, types):
                end = _append(value, types, work, words, end + 1)
            elif end >= 0 and value and _is_number(value, types):
                number = python.as_float(value)
                if number == -1 and python.has_error():
                    return UNUSUAL
            elif end >= 0 and value:  # Go into the value, with this name as its prefix.
                if depth > DEEPEST:
                    return UNUSUAL
                frame = _FRAME * depth
                work[frame + 1], work[frame + 2], work[frame + 3] = holder, prefix, prefix_size
                work[frame], work[_POSITION] = work[_POSITION], 0
                holder, prefix, prefix_size, depth = value, start, end + 1 - start, depth + 1
                end = (end + 4) & -4
                continue
            if end < 0 or not abs(number) <= LARGEST_VALUE:
                return end if end < 0 else UNUSUAL
            for at in range(end, end + 3):
                python.set_byte(base + at, PAD)
            end = (end + 3) & -4
            firsts[count], stops[count], values[count] = start >> 2, end >> 2, number
            count += 1
        starts[token + 1] = count
    return count


@inlined
def _next_pair(holder: int, work: Ints) -> bool:
    cells = python.address_of(work)
    return bool(
        python.dict_next(holder, cells + 8 * _POSITION, cells + 8 * _KEY, cells + 8 * _VALUE)
    )


@inlined
def _append(string: int, types: Ints, work: Ints, words: NDArray[np.uint32], end: int) -> int:
    """Returns the new end, after which it leaves a colon and room for padding."""
    if not _is_text(string, types):
        return UNUSUAL
    source = python.as_utf8(string, python.address_of(work) + 8 * _SIZE)
    if not source:
        return UNUSUAL
    stop: int = end + work[_SIZE]
    if stop + 4 > 4 * len(words):
        return NO_ROOM
    python.copy_bytes(python.address_of(words) + end, source, stop - end)
    python.set_byte(python.address_of(words) + stop, _COLON)
    return stop


@inlined
def _is_text(item: int, types: Ints) -> bool:
    kind = python.type_of(item)
    return bool(kind == types[_STR] or kind == types[_NUMPY_STR])


@inlined
def _is_number(item: int, types: Ints) -> bool:
    at = _FIRST_NUMBER
    while at < len(types) and types[at] != python.type_of(item):
        at += 1
    return at < len(types)
