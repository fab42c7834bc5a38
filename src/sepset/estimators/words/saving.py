"""A vocabulary in a `.sepset` file: its terms' code points end to end, and their lengths."""

from typing import Any

import numpy as np

from sepset.formats.native.entries import Entry
from sepset.text.words.vocabulary import Vocabulary


def vocabulary_document(vocabulary: Vocabulary) -> dict[str, Any]:
    letters, lengths = vocabulary.spelling()
    return {"letters": letters.astype(np.int32), "lengths": lengths}


def read_vocabulary(entry: Entry, size: int) -> Vocabulary:
    letters = entry["letters"].positions((None,), 0x110000)
    lengths = entry["lengths"].positions((size,), len(letters) + 1, least=1)
    if lengths.sum(dtype=np.int64) != len(letters) or (letters >> 11 == 0xD800 >> 11).any():
        raise entry.fault("does not spell a list of terms")
    vocabulary = Vocabulary.spelt(letters.astype(np.uint32), lengths)
    if len(vocabulary) != size:
        raise entry.fault("lists a term twice")
    return vocabulary
