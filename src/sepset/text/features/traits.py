"""Each token's traits: its spelling, and how the training text used its word."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Flags, Ints
from sepset.text.features import kernels
from sepset.text.features.kernels import ALL_UPPER, AS_ENTITY, AS_LOWER, CASE, LOWER, UPPER, WORD
from sepset.text.features.keys import Keys

_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014\u03c2", "''\"\"----\u03c3")
_LETTERS = np.zeros((0x110000, 2), np.int32)  # Rows are filled, and paged in, as they are met.
_COUNT_STEPS = (0, 1, 3, 10)
_BLOCKS = 8
_UNSEEN = 1

USES = AS_ENTITY + 1 - AS_LOWER


class Lexicon(NamedTuple):
    """The training text's words, whatever their case."""

    words: Keys
    uses: Codes
    """(words + 1, USES) How often each was in lower case, how often it had a capital within a
    sentence, and its usual type of entity. The last row is for unseen words."""

    def annotate(self, traits: Ints) -> None:
        kernels.annotate(*self.words.index, self.uses, traits)


def traits_of(words: Sequence[str], offsets: Ints) -> Ints:
    """(tokens, TRAITS), without those from a lexicon."""
    if not (text := "".join(words)).isascii() and not unicodedata.is_normalized("NFC", text):
        words = list(map(partial(unicodedata.normalize, "NFC"), words))
        text = "".join(words)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    traits = np.zeros((len(words), kernels.TRAITS), np.int64)
    kernels.describe(_letters(text), lengths, offsets, traits)
    return traits


def is_capitalised(traits: Ints) -> Flags:
    capitalised: Flags = (traits[:, CASE] == UPPER) | (traits[:, CASE] == ALL_UPPER)
    return capitalised


def opens_sentence(offsets: Ints) -> Flags:
    flags = np.zeros(offsets[-1] + 1, np.bool_)
    flags[offsets] = True
    return flags[:-1]


def learn_lexicon(traits: Ints, offsets: Ints, types: Ints) -> Lexicon:
    """Also annotates the training tokens, each from the blocks of text other than its own.

    Otherwise no training word would be unseen, and its usual type would give its label away.
    `types` is 0 outside entities.
    """
    words = Keys.among(traits[:, WORD])
    rows, columns = words.positions(traits[:, WORD]), 3 + int(types.max())
    marks = (traits[:, CASE] == LOWER, is_capitalised(traits) & ~opens_sentence(offsets))

    def counted(tokens: slice) -> Ints:
        counts = np.zeros((len(words) + 1, columns), np.int64)
        for column, marked in enumerate(marks):
            np.add.at(counts[:, column], rows[tokens], marked[tokens])
        np.add.at(counts, (rows[tokens], 2 + types[tokens]), 1)
        return counts

    total = counted(slice(None))
    for first, stop in pairwise(offsets[blocks(offsets, _BLOCKS)].tolist()):
        others = _uses(total - counted(slice(first, stop)))
        traits[first:stop, AS_LOWER : AS_ENTITY + 1] = others[rows[first:stop]]
    return Lexicon(words, _uses(total))


def blocks(offsets: Ints, count: int) -> Ints:
    """The first sentences of up to `count` stretches of like length, and then the end."""
    return np.unique(np.searchsorted(offsets, np.linspace(0, offsets[-1], count + 1)))


def _uses(counts: Ints) -> Codes:
    often = np.searchsorted(_COUNT_STEPS, counts[:, :2], side="right")
    seen, inside = counts[:, 2:].sum(axis=1), np.pad(counts[:, 3:], ((0, 0), (1, 0)))
    usual = 2 + 2 * inside.argmax(axis=1) + (2 * inside.max(axis=1) >= seen)
    return np.column_stack([often, np.where(seen, usual, _UNSEEN)]).astype(np.int32)


def _letters(text: str) -> Codes:
    """(characters, 2) Each one's lower case and its kind."""
    if text.isascii():
        return _ASCII.take(np.frombuffer(text.encode(), np.uint8), axis=0)
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    while not (letters := _LETTERS.take(points, axis=0))[:, 1].all():
        for point in set(points[letters[:, 1] == 0].tolist()):
            _LETTERS[point] = _letter(point)
    return letters


def _letter(point: int) -> tuple[int, int]:
    plain = chr(point).translate(_PLAIN)
    return ord(plain.lower()[0]), _kind(plain)


def _kind(letter: str) -> int:
    if letter.isupper() or letter.istitle():
        return UPPER
    if letter.islower():
        return LOWER
    if letter.isdigit():
        return kernels.DIGIT
    if unicodedata.category(letter)[0] in "LM":
        return kernels.CASELESS
    return ord(letter) if "!" <= letter <= "~" else kernels.SYMBOL


_ASCII = np.array(list(map(_letter, range(128))), np.int32)
