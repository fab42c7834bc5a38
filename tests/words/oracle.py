"""The tokeniser again, slowly: whole strings are normalised, then cut by a regular expression."""

import re
import unicodedata
from itertools import groupby

UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "IDEOGRAPHIC")
INVISIBLE = ("VARIATION SELECTOR", "EMOJI MODIFIER FITZPATRICK", "COMBINING GRAPHEME JOINER")
# Letter, mark, unspaced, symbol, flag and joiner.
UNIT = re.compile(r"L[LM]*|UM*|(?:FM*F|S)(?:M|JS)*|FM*")


def terms(text, ngrams=1):
    text = folded(text)
    spans = [found.span() for found in UNIT.finditer("".join(map(kind, text)))]
    units = [text[start:end] for start, end in spans]
    touching = [
        end == start and kind(text[first]) == kind(text[start]) == "U"
        for (first, end), (start, _) in zip(spans, spans[1:], strict=False)  # noqa: RUF007
    ]
    found = []
    for first, term in enumerate(units):
        found.append(term)
        for last in range(first + 1, min(first + max(ngrams, 2), len(units))):
            term += ("" if touching[last - 1] else " ") + units[last]
            if ngrams > 1 or touching[first]:
                found.append(term)
    return [unicodedata.normalize("NFC", term) for term in found]


def folded(text):
    text = "".join(mark for mark in text if not is_invisible(mark))
    text = "".join(
        unicodedata.normalize("NFD" if whole else "NFKD", "".join(run))
        for whole, run in groupby(text, stays_whole)
    )
    text = re.sub("\u200d+", lambda found: joiner(text, *found.span()), text)
    text = unicodedata.normalize("NFD", unicodedata.normalize("NFD", text).casefold())
    kept, base = [], ""
    for mark in text:
        base = base if unicodedata.combining(mark) else mark
        kept += [] if (base, mark) == ("i", "\u0307") else [mark]
    return "".join(kept)


def joiner(text, start, end):
    """It matters only between symbols."""
    before = "".join(map(kind, text[:start])).replace("M", "").replace("J", "")
    joins = re.search(r"(S|(?<!F)(FF)+)$", before) and kind(f"{text} "[end]) == "S"
    return "\u200d" if joins else ""


def is_invisible(mark):
    formatting = mark == "\u0640" or (unicodedata.category(mark) == "Cf" and mark != "\u200d")
    return formatting or any(name in unicodedata.name(mark, "") for name in INVISIBLE)


def stays_whole(mark):
    symbol = unicodedata.category(mark) in ("So", "Sc", "No")
    return symbol and len(unicodedata.normalize("NFKD", mark)) > 1


def kind(mark):
    category, name = unicodedata.category(mark), unicodedata.name(mark, "")
    if category[0] == "M":
        return "M"
    if category[0] == "L" and name.startswith(UNSPACED):
        return "U"
    if re.match(r"\w", mark):
        return "L"
    if name.startswith("REGIONAL INDICATOR"):
        return "F"
    if category in ("So", "Sc", "Sm") and (mark == "$" or not mark.isascii()):
        return "S"
    return "J" if mark == "\u200d" else " "
