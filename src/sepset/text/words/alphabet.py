"""What each character is to the tokeniser, from Python's Unicode tables.

Going through all of Unicode would take seconds, so a page is worked out when it is first met.
Characters are decomposed and never composed again: equal spellings are equal either way, and
decomposing needs no context.
"""

from collections.abc import Iterable
from unicodedata import category, combining, normalize

import numpy as np

from sepset.text.words.compiled import splitting
from sepset.text.words.compiled.splitting import PAGE, Alphabet, Bytes

_PAGES = 0x110000 // PAGE
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x3000, 0x312F),  # kana, Bopomofo
    (0x31A0, 0xA48F),  # Han, Yi
    (0xA980, 0xA9FF),  # Javanese, Myanmar
    (0xAA60, 0xAADF),  # Myanmar, Tai Viet
    (0xF900, 0xFAFF),  # Han
    (0x1AFF0, 0x1B16F),  # kana
)
# Whole ranges, so that characters newer than Python's tables are read as they will be later.
_IDEOGRAPHS, _EMOJI = range(0x20000, 0x40000), range(0x1F000, 0x1FB00)
_FLAG_LETTERS = range(0x1F1E6, 0x1F200)
_APPEARANCE = (
    (0x034F, 0x034F),  # grapheme joiner
    (0x0640, 0x0640),  # tatweel, which stretches an Arabic word
    (0x180B, 0x180F),  # variation selectors
    (0xFE00, 0xFE0F),
    (0xE0100, 0xE01EF),
    (0x1F3FB, 0x1F3FF),  # skin tones
)
_IOTA_BELOW = "\u0345"


def alphabet_for(text: Bytes) -> tuple[Alphabet, int]:
    """An alphabet that covers the text, and the number of pieces that the text folds to."""
    global _known
    alphabet, lacking = _known, np.zeros(_PAGES, np.uint8)
    while (size := splitting.folded_size(text, alphabet, lacking)) < 0:
        # Nothing is changed in place, so threads that race here only repeat some work.
        _known = alphabet = _extended(alphabet, np.flatnonzero(lacking).tolist())
    return alphabet, size


def _extended(alphabet: Alphabet, pages: list[int]) -> Alphabet:
    folded = [_pieces(chr(page * PAGE + low)) for page in pages for low in range(PAGE)]
    places = alphabet.pages.copy()
    places[pages] = len(alphabet.starts) - 1 + PAGE * np.arange(len(pages))
    ends = len(alphabet.pieces) + np.cumsum(list(map(len, folded)))
    pieces = np.array([piece for each in folded for piece in each], np.uint32)
    return Alphabet(places, np.append(alphabet.starts, ends), np.append(alphabet.pieces, pieces))


def _pieces(character: str) -> list[int]:
    code = ord(character)
    if code != splitting.ZERO_WIDTH_JOINER and (
        category(character) == "Cf" or _within(code, _APPEARANCE)
    ):
        return []
    parts = normalize("NFKD", character)
    if len(parts) > 1 and category(character) in ("So", "Sc", "No"):  # Or Acme™ would be acmetm.
        parts = normalize("NFD", character)
    return [piece for part in parts for piece in _folded(part)]


def _folded(part: str) -> list[int]:
    letters = normalize("NFD", part.casefold())
    if part == _IOTA_BELOW:  # It folds to a letter, but must first take its place among the marks.
        return [_packed(letters, like=part)]
    return [_packed(letter, like=letter) for letter in letters]


def _packed(letter: str, like: str) -> int:
    rank = combining(like) << splitting.RANK_SHIFT
    return _kind(like) << splitting.KIND_SHIFT | rank | ord(letter)


def _kind(letter: str) -> int:
    code, group = ord(letter), category(letter)
    if group[0] == "M":
        return splitting.MARK
    if code in _IDEOGRAPHS or ((group[0] == "L" or group == "Nl") and _within(code, _UNSPACED)):
        return splitting.UNSPACED
    if group[0] in "LN" or letter == "_":
        return splitting.LETTER
    if code in _FLAG_LETTERS:
        return splitting.FLAG
    if group in ("So", "Sc") or (group == "Sm" and not letter.isascii()) or code in _EMOJI:
        return splitting.SYMBOL
    return splitting.JOINER if code == splitting.ZERO_WIDTH_JOINER else splitting.GAP


def _within(code: int, ranges: Iterable[tuple[int, int]]) -> bool:
    return any(low <= code <= high for low, high in ranges)


_known = _extended(
    Alphabet(np.full(_PAGES, -1, np.int64), np.zeros(1, np.int64), np.zeros(0, np.uint32)), [0]
)
