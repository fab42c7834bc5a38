"""Terms numbered in order of first appearance, and documents as counts of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.errors import TooLarge
from sepset.text.words.compiled.splitting import Letters
from sepset.text.words.compiled.table import Table, look_up, tally
from sepset.text.words.terms import Terms

_MOST_TERMS = 2**31 - 1


class Counts(NamedTuple):
    """A sparse matrix by rows. A row's columns are distinct, in order of appearance."""

    counts: Floats
    columns: Codes
    rows: Ints
    unseen: Ints  # How many of each row's terms have no column.

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        counts, columns, rows, unseen = zip(*parts, strict=True)
        bounds = np.cumsum(np.concatenate([[0], *map(np.diff, rows)]))
        return cls(np.concatenate(counts), np.concatenate(columns), bounds, np.concatenate(unseen))


class Vocabulary:
    """Many threads may read one, but only one may use it while it grows."""

    def __init__(self) -> None:
        self._table = Table(np.zeros(2, np.uint64), np.empty(0, np.uint32), np.zeros(1, np.int64))
        self._size = 0

    @classmethod
    def spelt(cls, letters: Letters, lengths: Codes) -> Self:
        """The inverse of `spelling`."""
        vocabulary, ends = cls(), np.cumsum(lengths, dtype=np.int64)
        vocabulary.numbers(Terms.of(letters.astype(np.uint32), ends - lengths, ends), grow=True)
        return vocabulary

    def spelling(self) -> tuple[Letters, Codes]:
        """The terms' code points end to end, and their lengths."""
        bounds = self._table.bounds[: self._size + 1]
        return self._table.letters[: bounds[-1]], np.diff(bounds).astype(np.int32)

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return self.spelt, self.spelling()  # Another process hashes in another way.

    def copy(self) -> Self:
        twin = type(self)()
        twin._table, twin._size = Table._make(part.copy() for part in self._table), self._size
        return twin

    def terms(self) -> Terms:
        bounds = self._table.bounds[: self._size + 1]
        return Terms.of(self._table.letters[: bounds[-1]], bounds[:-1], bounds[1:])

    def numbers(self, terms: Terms, grow: bool = False) -> Codes:
        """Each term's number. A new one is added if the vocabulary may grow, or else is -1."""
        numbers = np.empty(len(terms.starts), np.int32)
        if grow:
            self._reserve(len(numbers), int(terms.ends.sum() - terms.starts.sum()))
        self._size = look_up(self._table, self._size, grow, *terms, numbers)
        return numbers

    def count(self, terms: Terms, rows: Ints, grow: bool = False) -> Counts:
        """Takes what `split` gives, and uses up `rows`."""
        numbers = self.numbers(terms, grow)
        counts, unseen = np.empty(len(numbers)), np.empty(len(rows) - 1, np.int64)
        size = tally(numbers, rows, np.empty(self._size, np.int64), counts, unseen)
        return Counts(counts[:size], numbers[:size], rows, unseen)

    def _reserve(self, terms: int, letters: int) -> None:
        """Make room for this many more, with at least half of the slots left empty."""
        slots, held, bounds = self._table
        terms, letters = terms + self._size, letters + int(bounds[self._size])
        if terms > _MOST_TERMS:
            raise TooLarge(f"a vocabulary holds at most {_MOST_TERMS:,} terms")
        self._table = Table(slots, _with_room(held, letters), _with_room(bounds, terms + 1))
        if 2 * terms > len(slots):
            own = self.terms()
            self._table = self._table._replace(slots=np.zeros(2 << terms.bit_length(), np.uint64))
            look_up(self._table, 0, True, *own, np.empty(self._size, np.int32))


def _with_room(array: Any, needed: int) -> Any:
    if needed <= len(array):
        return array
    longer = np.empty(max(needed, 2 * len(array)), array.dtype)
    longer[: len(array)] = array
    return longer
