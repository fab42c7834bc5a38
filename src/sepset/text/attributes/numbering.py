"""Sentences of features to a sparse (tokens, attributes) matrix."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple, Self

import numpy as np

from sepset.arrays import Codes, Flags, Floats, Ints
from sepset.errors import DataError
from sepset.text.attributes import spelling
from sepset.text.words.terms import Terms
from sepset.text.words.vocabulary import Vocabulary

_BLOCK_TOKENS = 512
_USUAL_ATTRIBUTES = 32


class Encoded(NamedTuple):
    offsets: Ints
    """Sentence s is tokens `offsets[s]` to `offsets[s + 1]`."""
    starts: Ints
    """Token t is entries `starts[t]` to `starts[t + 1]`."""
    columns: Codes
    """-1 for an unseen attribute."""
    values: Floats


class Attributes:
    """Names, numbered in order of appearance."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._vocabulary = Vocabulary()
        self._vocabulary.numbers(spelling.terms_of(names), grow=True)

    def __len__(self) -> int:
        return len(self._vocabulary)

    @property
    def names(self) -> list[str]:
        return spelling.names_of(self._vocabulary.terms())

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self._vocabulary.spelling())

    def only(self, kept: Flags) -> Self:
        fewer, (letters, *rest) = type(self)(), self._vocabulary.terms()
        fewer._vocabulary.numbers(Terms._make([letters, *(part[kept] for part in rest)]), grow=True)
        return fewer

    def encoded(self, sentences: Iterable[Any], grow: bool = False) -> Encoded:
        """False adds nothing to a score, so it is kept only in training, where it makes a name."""
        tokens: list[Any] = []
        offsets = [0]
        for sentence in in_order(sentences, "X", "sentences"):
            tokens.extend(_tokens_of(sentence))
            offsets.append(len(tokens))
        starts, columns, values = np.zeros(len(tokens) + 1, np.int64), [], []
        room = min(len(tokens) + 1, _BLOCK_TOKENS) * _USUAL_ATTRIBUTES
        for first in range(0, len(tokens) or 1, _BLOCK_TOKENS):
            block = tokens[first : first + _BLOCK_TOKENS]
            found = spelling.spelt_quickly(block, room, with_false=grow)
            found = found or _spelt_slowly(block, first, offsets)
            starts[first : first + 1 + len(block)] = found.starts + starts[first]
            columns.append(self._vocabulary.numbers(found.names, grow))
            values.append(found.values.copy())  # Frees the spare room.
            room = max(room, 2 * len(found.values))
        return Encoded(np.array(offsets, np.int64), starts, _joined(columns), _joined(values))

    def of_one(self, sentence: Iterable[Any]) -> tuple[Ints, Codes, Floats]:
        """The `starts`, `columns` and `values` of `encoded([sentence])`, at less fixed cost."""
        tokens = list(_tokens_of(sentence))
        found = spelling.spelt_quickly(tokens, (len(tokens) + 1) * _USUAL_ATTRIBUTES, False)
        names, values, starts = found or _spelt_slowly(tokens, 0, [0])
        return starts, self._vocabulary.numbers(names), values


def in_order(items: Any, what: str, of: str) -> Iterable[Any]:
    """Refuse what would be iterated as its letters, its keys or its column names."""
    if type(items) is not list and (
        isinstance(items, str | bytes | Mapping | Set)
        or hasattr(items, "columns")
        or not isinstance(items, Iterable)
    ):
        raise DataError(f"{what} must be a list of {of}, not {items!r:.40}")
    return items


def _tokens_of(sentence: Any) -> Iterable[Any]:
    return in_order(sentence, "a sentence", "tokens, each with its features")


def _spelt_slowly(tokens: list[Any], first: int, offsets: list[int]) -> spelling.Spelt:
    flat = []
    for number, token in enumerate(tokens, first):
        try:
            flat.append(list(spelling.flattened(token)))
        except DataError as error:
            sentence = bisect_right(offsets, number) - 1
            place = f"sentence {sentence}, token {number - offsets[sentence]}"
            raise DataError(f"{place}: {error}") from None
    return spelling.spelt(flat)


def _joined(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
