"""Tags to spans and back, and scores for whole entities."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from sepset.errors import DataError

OUTSIDE = "O"

# BILOU and BMEWO are BIOES under other letters.
_PLACES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}


class Span(NamedTuple):
    """An entity that covers `tokens[start:end]`."""

    start: int
    end: int
    type: str


@dataclass(frozen=True)
class Score:
    """Counts of entities. A ratio with nothing to count is 0."""

    correct: int
    """Predicted with the right type and both boundaries right."""
    predicted: int
    actual: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.actual, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.actual, 1)


@dataclass(frozen=True)
class EntityScores(Score):
    """The score over all entities, and for each type in alphabetical order."""

    by_type: Mapping[str, Score]


@lru_cache(maxsize=4096)
def parsed_tag(tag: str) -> tuple[str, str] | None:
    """Its place in an entity, as one of BIOES, and its type. None if it is no tag.

    A bare letter has the type "".
    """
    if tag == OUTSIDE:
        return OUTSIDE, ""
    letter, dash, kind = tag[:1], tag[1:2], tag[2:]
    is_typed = dash in ("-", "_") and kind and is_type(kind)
    return (_PLACES[letter], kind) if letter in _PLACES and (is_typed or not dash) else None


def not_a_tag(tag: object) -> str:
    return f"{tag!r:.60} is no entity tag, such as O, B-PER or I-PER"


def is_type(kind: str) -> bool:
    """A space or an invisible mark at either end would make two types that look alike."""
    return kind == kind.strip().strip("\u200b\u200e\u200f\ufeff")


@lru_cache(maxsize=1024)
def entity_tags(kind: str, length: int) -> tuple[str, ...]:
    """The IOB2 tags of one entity."""
    suffix = f"-{kind}" if kind else ""
    return (f"B{suffix}",) + (f"I{suffix}",) * (length - 1)


def spans_of(tags: Iterable[str]) -> list[Span]:
    """One sentence's entities, from tags in IOB1, IOB2, IOE, BIOES or BILOU.

    As in the CoNLL evaluation, an I or an E that continues nothing starts an entity.
    """
    spans: list[Span] = []
    unfinished = None
    for position, tag in enumerate(tags):
        if not isinstance(tag, str) or (parsed := parsed_tag(tag)) is None:
            raise DataError(not_a_tag(tag))
        place, kind = parsed
        if place in "IE" and kind == unfinished:
            spans[-1] = Span(spans[-1].start, position + 1, kind)
        elif place != OUTSIDE:
            spans.append(Span(position, position + 1, kind))
        unfinished = kind if place in "BI" else None
    return spans


def tags_of(spans: Iterable[Span], length: int) -> list[str]:
    """IOB2 tags for a sentence of `length` tokens. The spans must not overlap."""
    tags = [OUTSIDE] * length
    for start, end, kind in spans:
        tags[start:end] = entity_tags(kind, end - start)
    return tags


def entity_scores(
    actual: Iterable[Sequence[str]], predicted: Iterable[Sequence[str]]
) -> EntityScores:
    """Precision, recall and F1 for whole entities, from a list of tags for each sentence."""
    actual, predicted = list(actual), list(predicted)
    if len(actual) != len(predicted):
        raise DataError(f"{len(actual):,} sentences have {len(predicted):,} lists of predictions")
    for number, (truth, guess) in enumerate(zip(actual, predicted, strict=True)):
        if isinstance(truth, str) or isinstance(guess, str):
            raise DataError("scores need a list of tags for each sentence, not one flat list")
        if len(truth) != len(guess):
            raise DataError(f"sentence {number} has {len(truth)} tags but {len(guess)} predictions")
    return span_scores(map(spans_of, actual), map(spans_of, predicted))


def span_scores(
    actual: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]
) -> EntityScores:
    """The same, from the spans of each sentence or document."""
    truth, guess = (
        {(number, span) for number, spans in enumerate(side) for span in spans}
        for side in (actual, predicted)
    )
    sides = (truth & guess, guess, truth)
    counts = [Counter(span.type for _, span in side) for side in sides]
    kinds = sorted(counts[1] | counts[2])
    by_type = {kind: Score(*(count[kind] for count in counts)) for kind in kinds}
    return EntityScores(len(sides[0]), len(guess), len(truth), by_type)
