"""What users pass, as one run of tokens, and their annotations, as spans."""

import os
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from itertools import accumulate, chain, pairwise
from numbers import Integral
from operator import add
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Ints
from sepset.errors import DataError
from sepset.text.conll import Document, read_conll
from sepset.text.entities import Span, is_type, spans_of
from sepset.text.segments import Place, sentences_in

_MOST_WORDS_IN_A_TOKEN = 3
_FORMS = "a document is a string, a list of tokens, or a list of sentences of tokens"


class Source(NamedTuple):
    """One document."""

    sentences: list[list[str]]
    text: str | None = None
    """None if it came as tokens."""
    places: list[Place] | None = None
    """Where each token is in `text`."""
    is_sentence: bool = False
    """Whether it came as one flat list of tokens."""

    def located(self) -> tuple[str, list[int], list[int]]:
        """The text, and where its tokens start and end.

        The text of tokens has a space between them, and a line for each sentence.
        """
        if self.text is not None and self.places is not None:
            return self.text, [start for start, _ in self.places], [end for _, end in self.places]
        lengths = list(map(len, chain.from_iterable(self.sentences)))
        starts = list(map(add, accumulate(lengths, initial=0), range(len(lengths))))
        text = "\n".join(map(" ".join, filter(None, self.sentences)))
        return text, starts, list(map(add, starts, lengths))


class Batch:
    """Documents end to end. Tokens and sentences are counted across them all."""

    def __init__(self, sources: list[Source]) -> None:
        words: list[str] = []
        offsets = [0]
        for source in sources:
            for sentence in source.sentences:
                words += sentence
                offsets.append(len(words))
        self.sources, self.words = sources, words
        self.offsets: Ints = np.array(offsets, np.int64)
        """Sentence s is tokens `offsets[s]` to `offsets[s + 1]`."""
        try:
            "".join(self.words)  # The quickest check that all are strings.
        except TypeError:
            wrong = next(word for word in self.words if not isinstance(word, str))
            raise DataError(f"the token {wrong!r:.60} is not a string; {_FORMS}") from None

    @cached_property
    def documents(self) -> Ints:
        """Document d is sentences `documents[d]` to `documents[d + 1]`."""
        counts = (len(source.sentences) for source in self.sources)
        return np.array(list(accumulate(counts, initial=0)), np.int64)


def batch_of(documents: Any) -> Batch:
    sources = []
    for document in _documents(documents):
        try:
            sources.append(source_of(document))
        except DataError as error:
            raise DataError(f"document {len(sources)}: {error}") from None
    return Batch(sources)


def source_of(document: Any, entities: Iterable[Span] = ()) -> Source:
    """Raw text is cut so that each of `entities` is made of whole tokens."""
    if type(document) is list and document and type(document[0]) is str and " " not in document[0]:
        return Source([document], None, None, True)  # The usual case, quickly.
    if isinstance(document, str):
        places = sentences_in(document, [(start, end) for start, end, _ in entities])
        sentences = [[document[start:end] for start, end in sentence] for sentence in places]
        return Source(sentences, document, list(chain.from_iterable(places)))
    if isinstance(document, Document):
        items = _listed(document.sentences, _FORMS)
    else:
        _check_form(items := _listed(document, _FORMS))
        if not items or isinstance(items[0], str):
            return Source([items], is_sentence=True)
    return Source([_listed(sentence, "a sentence is a list of tokens") for sentence in items])


def _check_form(items: list[Any]) -> None:
    """Two usual slips would pass for tokens, and get answers that mean nothing."""
    spaced = all(isinstance(item, str) and " " in item for item in items)
    if spaced and any(len(item.split()) > _MOST_WORDS_IN_A_TOKEN for item in items):
        raise DataError(
            f"{items!r:.60} holds texts, not tokens; join them into one string, "
            "or pass them to `tag_many` as documents"
        )
    tuples = len(items) > 1 and all(isinstance(item, tuple) for item in items)
    if tuples and set(map(len, items)) in ({2}, {3}):
        raise DataError(
            f"{items!r:.60} looks like tokens with their tags; pass the words alone, "
            "or lists if these are sentences"
        )


def annotated(documents: Any, labels: Any, cut: bool) -> tuple[Batch, list[list[Span]]]:
    """With each document's entities, as spans of its tokens.

    Unless raw text may be `cut` at their ends, its entities stay as spans of characters.
    """
    documents = _documents(documents)
    if labels is None:
        labels = [each.tags if isinstance(each, Document) else None for each in documents]
    labels = _listed(labels, "y is a list with each document's tags or entities")
    if len(labels) != len(documents):
        raise DataError(f"X has {len(documents):,} documents, but y has {len(labels):,}")
    sources, spans = [], []
    for number, (document, own) in enumerate(zip(documents, labels, strict=True)):
        try:
            source, found = _annotated(document, own, cut)
        except DataError as error:
            raise DataError(f"document {number}: {error}") from None
        sources.append(source)
        spans.append(found)
    return Batch(sources), spans


def _annotated(document: Any, labels: Any, cut: bool) -> tuple[Source, list[Span]]:
    if labels is None:
        raise DataError("it has no tags or entities; pass them as y")
    if not isinstance(document, str):
        source = source_of(document)
        return source, _tagged_spans(source, [labels] if source.is_sentence else labels)
    spans = _character_spans(document, labels)
    if not cut:
        return source_of(document), spans
    source = source_of(document, spans)
    starts = source.located()[1]
    ends = np.searchsorted(starts, [span[:2] for span in spans]).tolist() if spans else []
    for (first, stop), span in zip(ends, spans, strict=True):
        if first == stop:
            raise DataError(f"the entity {tuple(span)} holds no visible character")
    return source, [Span(a, b, span.type) for (a, b), span in zip(ends, spans, strict=True)]


def _tagged_spans(source: Source, tags: Any) -> list[Span]:
    tags = _listed(tags, "its tags are a list for each sentence")
    if len(tags) != len(source.sentences):
        raise DataError(f"it has {len(source.sentences)} sentences, but tags for {len(tags)}")
    spans, first = [], 0
    for number, (tokens, own) in enumerate(zip(source.sentences, tags, strict=True)):
        if len(own := _listed(own, "a sentence's tags are a list")) != len(tokens):
            raise DataError(f"sentence {number} has {len(tokens)} tokens but {len(own)} tags")
        spans += [Span(first + start, first + end, kind) for start, end, kind in spans_of(own)]
        first += len(tokens)
    return spans


def _character_spans(text: str, entities: Any) -> list[Span]:
    """In order, and without spaces at their ends."""
    listed = _listed(entities, "the entities of raw text are a list of (start, end, type)")
    spans = sorted({_character_span(text, entity) for entity in listed})
    for one, other in pairwise(spans):
        if other.start < one.end:
            raise DataError(f"the entities {tuple(one)} and {tuple(other)} overlap")
    return spans


def _character_span(text: str, entity: Any) -> Span:
    match (entity.start, entity.end, entity.type) if hasattr(entity, "type") else entity:
        case (Integral() as first, Integral() as last, str(kind)) if is_type(kind):
            start, end = int(first), int(last)
        case _:
            raise DataError(f"an entity in raw text is (start, end, type), not {entity!r:.60}")
    if not (0 <= start < end <= len(text) and (covered := text[start:end]).strip()):
        raise DataError(f"the entity {entity!r:.60} is blank, or outside {len(text):,} characters")
    return Span(end - len(covered.lstrip()), start + len(covered.rstrip()), kind)


def _documents(documents: Any) -> list[Any]:
    if type(documents) is list:
        return documents
    if isinstance(documents, os.PathLike):
        return read_conll(documents)
    if isinstance(documents, str):
        raise DataError(
            "X is a list of documents, not one string; for one text use `tag`, "
            "and for a CoNLL file pass a `Path`"
        )
    return [documents] if isinstance(documents, Document) else _listed(documents, "X is a list")


def _listed(items: Any, rule: str) -> list[Any]:
    if type(items) is list:
        return items
    # A frame would iterate over its headings.
    unordered = isinstance(items, str | bytes | Mapping | Set) or hasattr(items, "columns")
    if unordered or not isinstance(items, Iterable):
        raise DataError(f"{rule}, not {items!r:.60}")
    return list(items)
