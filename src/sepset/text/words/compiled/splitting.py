"""From UTF-8 to terms.

A document is spelt out again as folded code points, with one space after each *unit*: a word, a
symbol, or a character of a script without spaces. Only two such characters that touched get no
space between them. So every term, of one unit or several, is a slice of the new spelling.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Ints
from sepset.jit import hot, inlined, kernel

Bytes = NDArray[np.uint8]
Letters = NDArray[np.uint32]

signed: Any = np.int64  # In a kernel, `int` would leave an unsigned number unsigned.

GAP, LETTER, MARK, UNSPACED, SYMBOL, FLAG, JOINER = range(7)
KIND_SHIFT, RANK_SHIFT, PAGE_SHIFT = 29, 21, 7
PAGE = 1 << PAGE_SHIFT
ZERO_WIDTH_JOINER = 0x200D
MOST_MARKS = 30  # On a letter, as in Unicode's stream-safe text. Sorting more is quadratic.

_CODE = (1 << RANK_SHIFT) - 1
_SPACE, _SMALL_I, _DOT_ABOVE = 0x20, 0x69, 0x307


class Alphabet(NamedTuple):
    """What each character folds to, for the pages of Unicode that have been met."""

    pages: Ints  # Where each page starts in `starts`, or -1. ASCII is first.
    starts: Ints  # Where each character starts in `pieces`, and where the last ends.
    pieces: Letters  # A kind, a combining class (its rank) and a code point, packed.


@kernel
def folded_size(text: Bytes, alphabet: Alphabet, lacking: Bytes) -> int:
    """How many pieces the text folds to, or -1 after flagging the pages that are `lacking`."""
    size, complete = 0, True
    for at in range(len(text)):
        if text[at] < 0x80:
            size += 1
        elif text[at] >= 0xC0:
            code, _ = _decoded(text, at)
            if alphabet.pages[code >> PAGE_SHIFT] < 0:
                lacking[code >> PAGE_SHIFT] = 1
                complete = False
            else:
                first, last = _pieces(alphabet, code)
                size += last - first
    return size if complete else -1


@kernel
def spell(
    text: Bytes, bounds: Ints, alphabet: Alphabet, letters: Letters, units: Ints, rows: Ints
) -> None:
    """Fill in `letters`, where each unit starts in them, and each document's first unit."""
    ranks = np.empty(MOST_MARKS, np.uint8)
    size = count = 0
    for row in range(len(bounds) - 1):
        rows[row] = count
        at, end, before, marks, opened = bounds[row], bounds[row + 1], GAP, 0, size
        while at < end:
            if text[at] < 0x80:
                first = signed(text[at])
                last, at = first + 1, at + 1
            else:
                code, at = _decoded(text, at)
                first, last = _pieces(alphabet, code)
            for place in range(first, last):
                piece = signed(alphabet.pieces[np.uint64(place)])
                kind = piece >> KIND_SHIFT
                if kind == LETTER and before == LETTER:
                    pass
                elif kind == GAP:
                    before = GAP
                    continue
                elif kind == MARK:
                    if before != GAP:
                        size, marks = _add_mark(piece, letters, size, ranks, marks)
                    before = SYMBOL if before == JOINER else before
                    continue
                elif kind == JOINER:
                    before = JOINER if before == SYMBOL else before
                    continue
                elif kind == SYMBOL and before == JOINER:
                    letters[size] = ZERO_WIDTH_JOINER
                    size += 1
                elif kind == FLAG and before == FLAG:
                    kind = SYMBOL
                else:
                    if size > opened and not (kind == UNSPACED and before == UNSPACED):
                        letters[size] = _SPACE
                        size += 1
                    units[count] = size
                    count += 1
                letters[np.uint64(size)] = piece & _CODE
                size, before, marks = size + 1, kind, 0
            if before == LETTER:
                copied = _copy_plain_letters(text, at, end, alphabet.pieces, letters, size)
                at, size, marks = at + copied, size + copied, 0 if copied else marks
        if size > opened:
            letters[size] = _SPACE
            size += 1
    units[count] = size
    rows[len(bounds) - 1] = count


@kernel
def list_terms(
    letters: Letters, units: Ints, rows: Ints, longest: int, starts: Ints, ends: Ints
) -> None:
    """Slice out each run of up to `longest` units, and each pair that touches.

    `rows` changes from each document's first unit to its first term.
    """
    count = unit = 0
    for row in range(1, len(rows)):
        stop = rows[row]
        while unit < stop:
            touches = letters[units[unit + 1] - 1] != _SPACE
            reach = 2 if touches and longest == 1 else longest
            for after in range(unit + 1, min(unit + reach, stop) + 1):
                starts[count] = units[unit]
                ends[count] = units[after] - (letters[units[after] - 1] == _SPACE)
                count += 1
            unit += 1
        rows[row] = count


@inlined
def _copy_plain_letters(
    text: Bytes, at: int, end: int, pieces: Letters, letters: Letters, size: int
) -> int:
    """A short cut through the rest of a word, as far as it is ASCII."""
    copied = 0
    while at + copied < end:
        byte = text[np.uint64(at + copied)]
        if byte >= 0x80 or pieces[byte] >> KIND_SHIFT != LETTER:
            break
        letters[np.uint64(size + copied)] = pieces[byte] & _CODE
        copied += 1
    return copied


@inlined
def _decoded(text: Bytes, at: int) -> tuple[int, int]:
    """The character beyond ASCII that starts here, and where the next one does."""
    lead = signed(text[at])
    length = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    code = lead & (0x7F >> length)
    for following in range(at + 1, at + length):
        code = code << 6 | (text[following] & 0x3F)
    return code, at + length


@inlined
def _pieces(alphabet: Alphabet, code: int) -> tuple[int, int]:
    entry = alphabet.pages[code >> PAGE_SHIFT] + (code & (PAGE - 1))
    return alphabet.starts[entry], alphabet.starts[entry + 1]


@hot
def _add_mark(piece: int, letters: Letters, size: int, ranks: Bytes, marks: int) -> tuple[int, int]:
    """Put a mark in Unicode's order among the last few `marks`, whose `ranks` are kept."""
    code, rank = piece & _CODE, (piece >> RANK_SHIFT) & 0xFF
    if rank == 0:
        letters[size] = code
        return size + 1, 0
    first = size - marks
    is_own_dot = code == _DOT_ABOVE and letters[first - 1] == _SMALL_I  # as Turkish İ folds
    if is_own_dot or marks == MOST_MARKS:
        return size, marks
    place = marks
    while place > 0 and ranks[place - 1] > rank:
        ranks[place] = ranks[place - 1]
        letters[first + place] = letters[first + place - 1]
        place -= 1
    ranks[place] = rank
    letters[first + place] = code
    return size + 1, marks + 1
