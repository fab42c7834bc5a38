"""The words and n-grams of some documents, in order and not yet numbered."""

import os
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np

from sepset.arrays import Ints
from sepset.text.words.alphabet import alphabet_for
from sepset.text.words.compiled.splitting import Letters, list_terms, spell
from sepset.text.words.compiled.table import Hashes, hash_terms
from sepset.text.words.documents import Block

# New in each process, so that no text is unlucky twice. No result depends on it.
_KEY = np.frombuffer(os.urandom(24), np.uint64) | np.uint64(1)


class Terms(NamedTuple):
    """Slices of folded, decomposed text."""

    letters: Letters
    starts: Ints
    ends: Ints
    hashes: Hashes

    @classmethod
    def of(cls, letters: Letters, starts: Ints, ends: Ints) -> Self:
        hashes = np.empty(len(starts), np.uint64)
        hash_terms(letters, starts, ends, _KEY, hashes)
        return cls(letters, starts, ends, hashes)

    def texts(self) -> list[str]:
        """As they are usually written, with accents composed."""
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        text = self.letters.astype("<u4").tobytes().decode("utf-32-le")
        return [normalize("NFC", text[start:end]) for start, end in spans]


def split(block: Block, ngrams: int) -> tuple[Terms, Ints]:
    """The terms, and where each document's begin."""
    alphabet, size = alphabet_for(block.text)
    letters, units = np.empty(2 * size, np.uint32), np.empty(size + 1, np.int64)
    rows = np.empty(len(block.bounds), np.int64)
    spell(block.text, block.bounds, alphabet, letters, units, rows)
    count = int(rows[-1])
    most = count * max(ngrams, 2)
    starts, ends = np.empty(most, np.int64), np.empty(most, np.int64)
    list_terms(letters, units, rows, ngrams, starts, ends)
    return Terms.of(letters[: units[count]], starts[: rows[-1]], ends[: rows[-1]]), rows
