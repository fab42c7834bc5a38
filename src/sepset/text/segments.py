"""Raw text to sentences of tokens, cut as in the English CoNLL corpora."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import TypeAlias

Place: TypeAlias = tuple[int, int]
"""The characters `text[start:end]`."""

_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|Hon|Gov|Sen|Rep|Pres|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Cmdr|Jr|Sr|"
    "St|Ste|Mt|Ft|Ave|Blvd|Rd|Inc|Corp|Co|Ltd|Bros|Dept|Univ|Fig|Vol|Ph\\.D|"
    "Jan|Feb|Apr|Aug|Sep|Sept|Oct|Nov|Dec|vs|v|etc|cf|al|approx|pp"
)
_OPENERS = frozenset(["The", "He", "She", "It", "They", "We", "This", "That", "In", "But", "His"])
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WIDE_STOPS = "\u3002\uff01\uff1f"
_STOPS = ".!?\u2026\u0964\u061f" + _WIDE_STOPS
_CLOSERS = "\"')]\u2019\u201d\u00bb\u300d\uff09"
_CLITIC = re.compile(r"(?i)(?<=\w)(?:n['\u2019]t|['\u2019](?:s|re|ve|ll|d|m))$")
_LONGEST_CLITIC = 3
_PARAGRAPH = re.compile(r"(?:\n|\r(?!\n))[^\S\r\n]*[\r\n]|[\f\u2029]")


def sentences_in(text: str, entities: Sequence[Place] = ()) -> list[list[Place]]:
    """Where each sentence's tokens are. Only spaces and invisible characters are left out.

    Each of `entities`, which are in order, is made of whole tokens in one sentence.
    """
    tokens = list(_cut_at(_tokens(text), sorted(set(chain.from_iterable(entities)))))
    if not tokens:
        return []
    inside = {position for start, end in entities for position in range(start + 1, end)}
    firsts = [first for first in _sentence_starts(text, tokens) if tokens[first][0] not in inside]
    return [tokens[first:stop] for first, stop in pairwise([0, *firsts, len(tokens)])]


def _tokens(text: str) -> Iterator[Place]:
    for match in _token_pattern().finditer(text):
        start, end = match.span()
        if match.lastgroup == "word" and (
            clitic := _CLITIC.search(text, max(end - _LONGEST_CLITIC, start + 1), end)
        ):
            yield start, clitic.start()
            start = clitic.start()
        yield start, end


@cache
def _token_pattern() -> re.Pattern[str]:
    """Python's \\w lacks the combining marks, which are the vowels of many scripts."""
    points = map(chr, range(0x300, 0x10000))  # A class of higher ones would be searched in turn.
    marks = "".join(point for point in points if unicodedata.category(point)[0] == "M")
    marks += "\u00ad\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef"
    letter, alphabetic = rf"(?:[^\W{_UNSPACED}][{marks}]*+)", rf"[^\W\d_{_UNSPACED}]"
    return re.compile(
        rf"""[a-zA-Z]++ (?![^\s,]) | (?=[^\s\ufeff\u200b\u200e\u200f\u2060])(?:
            (?:https?://|www\.) [^\s<>"{_UNSPACED}]* [^\W{_UNSPACED}] /?
          | [a-zA-Z0-9][a-zA-Z0-9_.+-]{{0,63}}+ @ [a-zA-Z0-9-]+ (?:\.[a-zA-Z0-9-]+)+
          | [@\#] {letter}+
          | (?: (?:{alphabetic}\.){{2,}} | (?:{_ABBREVIATIONS})\. | [A-Z\u0410-\u042f]\. ) (?![\w.])
          | No\. (?=\ ?\d)
          | (?P<word> (?:[$£€](?=\d))? {letter}++
                (?: (?: [-&'\u2019\u2010\u2011] | (?<=\d)[.,:/](?=\d) | \.(?=[a-z])
                      | (?<=[A-Z])\.(?=[A-Z](?![a-z])) ) {letter}++ )*+
                (?:(?<=\d)%)? )
          | \.{{2,}} | -{{2,}} | [!?]+
          | \S (?: \u200d[^\s\w] | [{marks}] )*
        )""",
        re.VERBOSE,
    )


def _cut_at(tokens: Iterable[Place], cuts: list[int]) -> Iterator[Place]:
    pending = cuts[::-1]
    for start, end in tokens:
        while pending and pending[-1] < end:
            if (cut := pending.pop()) > start:
                yield start, cut
                start = cut
        yield start, end


def _sentence_starts(text: str, tokens: list[Place]) -> Iterator[int]:
    """After a blank line, or after a stop and its closing marks if no lower case follows.

    A single line break is a space, as in wrapped text.
    """
    stop = ""
    for number, ((first, last), (start, end)) in enumerate(pairwise(tokens), 1):
        word, following = text[first:last], text[start:end]
        if word[-1] in _STOPS:
            stop = word
        elif word not in _CLOSERS:
            stop = ""
        if (start - last > 0 and _PARAGRAPH.search(text, last, start)) or (
            stop and _starts_afresh(stop, following, spaced=start > last)
        ):
            yield number
            stop = ""


def _starts_afresh(stop: str, following: str, spaced: bool) -> bool:
    if following[0] in _STOPS or following[0] in ",;:":
        return False
    if stop in _WIDE_STOPS:
        return following not in _CLOSERS
    if stop[0] not in _STOPS:  # An abbreviation's own stop may end the sentence too.
        return following in _OPENERS
    return spaced and not following[0].islower()
