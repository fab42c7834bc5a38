"""Named entities in raw text or tokens, by a conditional random field."""

import warnings
from collections.abc import Iterator
from itertools import pairwise, starmap
from numbers import Real
from operator import attrgetter
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator

from sepset.arrays import Codes, Floats
from sepset.errors import DataError, NotConverged, suggest
from sepset.estimators.base import NotFitted
from sepset.estimators.crf_settings import settings_from
from sepset.estimators.stored import Stored
from sepset.estimators.tagging.chain_model import ChainModel, Trainer
from sepset.estimators.tagging.documents import Batch, Source, annotated, batch_of, source_of
from sepset.estimators.tagging.finding import Finder
from sepset.estimators.tagging.labels import labels_of
from sepset.estimators.tagging.links import learned_weights
from sepset.estimators.tagging.results import (
    Entities,
    Entity,
    Found,
    TaggerScores,
    entities_of,
    methods_of,
)
from sepset.estimators.tagging.skip_chain import Method
from sepset.estimators.tagging.storing import chain_document, read_chain
from sepset.formats.native.entries import Entry
from sepset.learning.chains.training import Settings
from sepset.text.entities import OUTSIDE, Span, entity_tags, is_type, span_scores
from sepset.text.features.templates import DEFAULT_FEATURES
from sepset.text.features.traits import traits_of

__all__ = ["Entities", "Entity", "EntityTagger"]

_IS_SENTENCE = attrgetter("is_sentence")
_METHODS = get_args(Method)
_LEAST_THRESHOLD = 0.001
_SETTLED = 1e-3  # Training stops when ten steps gain less than this share of the objective.


class EntityTagger(Stored, BaseEstimator):  # type: ignore[misc]
    """Finds named entities, each with its offsets and the probability that it is exactly right.

    A *document* is a string, a list of tokens, a list of sentences of tokens, or a `Document`
    from `read_conll`. Its labels are `(start, end, type)` for a string, and otherwise tags in
    the shape of its tokens. `X` is a list of documents, or the `Path` of a CoNLL file.

    `c1` and `c2` are the L1 and L2 penalties. An entity is reported if its probability is above
    `threshold` and no likelier one overlaps it. `links` joins a document's repeated capitalised
    words, and `method` solves those networks: "exact", "loopy", or "auto" for exact where cheap.
    """

    types_: tuple[str, ...]
    link_weights_: Floats | None
    """The log weight for linked tokens that agree: on no entity, and then on each of `types_`."""
    _chain: ChainModel

    def __init__(
        self,
        *,
        c1: float = 0.0,
        c2: float = 1.0,
        max_iterations: int | None = None,
        threshold: float = 0.25,
        links: bool = False,
        method: Method = "auto",
    ) -> None:
        self.c1, self.c2, self.max_iterations = c1, c2, max_iterations
        self.threshold, self.links, self.method = threshold, links, method

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from documents and their labels. Those from a CoNLL file need no `y`."""
        settings = self._training_settings()
        self._check_decoding()
        batch, spans = annotated(X, y, cut=True)
        types = tuple(sorted({span.type for own in spans for span in own}))
        if not types:
            raise DataError(f"the {len(batch.words):,} training tokens hold no entity to learn")
        labels, traits = _labels(batch, spans, types), traits_of(batch.words, batch.offsets)
        trainer = Trainer(DEFAULT_FEATURES, len(types), settings)
        links = learned_weights(trainer, batch, traits, labels) if self.links else None
        self._chain = trainer.trained(traits, batch.offsets, labels)
        self.types_, self.link_weights_ = types, links
        return self

    def tag(self, document: Any) -> Entities:
        """One document's entities."""
        batch = Batch([source_of(document)])
        return entities_of(batch, self._found(batch), self.types_)[0]

    def tag_many(self, X: Any) -> list[Entities]:
        """Each document's entities. It is quicker than a call for each."""
        batch = batch_of(X)
        return entities_of(batch, self._found(batch), self.types_)

    def predict(self, X: Any) -> list[Any]:
        """Labels as `fit` takes them: IOB2 tags for tokens, `(start, end, type)` for a string."""
        batch = batch_of(X)
        return self._predictions(batch, self._found(batch))

    def evaluate(self, X: Any, y: Any = None) -> TaggerScores:
        """Precision, recall and F1 for whole entities, overall and by type."""
        batch, actual = annotated(X, y, cut=False)
        if not batch.words:
            raise DataError("there are no tokens to score")
        results = entities_of(batch, self._found(batch), self.types_)
        scores = span_scores(actual, _spans(batch, results))
        return TaggerScores(**vars(scores), methods=methods_of(results))

    def score(self, X: Any, y: Any = None) -> float:
        """F1 for whole entities."""
        return self.evaluate(X, y).f1

    def _found(self, batch: Batch) -> Found:
        if not hasattr(self, "types_"):
            raise NotFitted.of(self)
        self._check_decoding()
        if self.links and self.link_weights_ is None:
            raise DataError("this tagger was trained without links; fit it again with links=True")
        weights = self.link_weights_ if self.links else None
        found = Finder(self._chain, weights, float(self.threshold), self.method).found(batch)
        for document, record in found.linked.items():
            if record and not record.converged:
                opening = " ".join(batch.words[batch.offsets[batch.documents[document]] :][:5])
                message = (
                    f"the links did not settle in the document that starts {opening!r:.60} "
                    f"({record}); divide it into shorter documents"
                )
                warnings.warn(message, NotConverged, stacklevel=3)
        return found

    def _predictions(self, batch: Batch, found: Found) -> list[Any]:
        tags, types = [OUTSIDE] * len(batch.words), self.types_
        for first, stop, kind, _ in found.candidates:
            tags[first:stop] = entity_tags(types[kind], stop - first)
        sentences = [tags[first:stop] for first, stop in pairwise(batch.offsets.tolist())]
        if all(map(_IS_SENTENCE, batch.sources)):
            return sentences
        has_text = any(source.text is not None for source in batch.sources)
        results = entities_of(batch, found, self.types_) if has_text else []

        def shaped(number: int, source: Source) -> list[Any]:
            if source.text is not None:
                return [Span(each.start, each.end, each.type) for each in results[number]]
            own = sentences[batch.documents[number] : batch.documents[number + 1]]
            return own[0] if source.is_sentence else own

        return list(starmap(shaped, enumerate(batch.sources)))

    def _training_settings(self) -> Settings:
        given = settings_from(self.get_params())
        return given._replace(all_possible_transitions=True, delta=_SETTLED)

    def _check_decoding(self) -> None:
        threshold = self.threshold
        if not (isinstance(threshold, (float, Real)) and _LEAST_THRESHOLD <= threshold < 1):
            raise DataError(
                f"threshold must be from {_LEAST_THRESHOLD} to below 1, not {threshold!r}"
            )
        if self.links not in (True, False):
            raise DataError(f"links must be True or False, not {self.links!r}")
        if self.method not in _METHODS:
            raise DataError(f"there is no method {self.method!r}; {suggest(self.method, _METHODS)}")

    def _document(self) -> dict[str, Any]:
        self._check_decoding()
        training = self._training_settings()
        return {
            "settings": {
                **{name: getattr(training, name) for name in ("c1", "c2", "max_iterations")},
                "links": bool(self.links),
                "method": self.method,
                "threshold": float(self.threshold),
            },
            "types": self.types_,
            "chain": chain_document(self._chain),
            "link_weights": self.link_weights_,
        }

    @classmethod
    def _read(cls, entry: Entry) -> Self:
        settings, links = entry["settings"], entry["link_weights"]
        tagger = cls(
            **{name: settings[name].number() for name in ("c1", "c2", "threshold")},
            max_iterations=None if (steps := settings["max_iterations"]).is_null else steps.whole(),
            links=settings["links"].of_type(bool),
            method=settings.chosen({name: name for name in _METHODS}, "method"),
        )
        types = tuple(entry["types"].texts())
        if not types or len(set(filter(is_type, types))) < len(types):
            raise entry["types"].fault("must name distinct types of entity")
        tagger.types_, tagger._chain = types, read_chain(entry["chain"], len(types))
        tagger.link_weights_ = None if links.is_null else links.reals((len(types) + 1,))
        return tagger


def _labels(batch: Batch, spans: list[list[Span]], types: tuple[str, ...]) -> Codes:
    origins, numbers = batch.offsets[batch.documents].tolist(), {t: k for k, t in enumerate(types)}
    rows = [
        (origin + start, origin + end, numbers[kind])
        for origin, own in zip(origins, spans, strict=False)
        for start, end, kind in own
    ]
    firsts, stops, kinds = np.array(rows).T
    return labels_of(firsts, stops, kinds, len(batch.words))


def _spans(batch: Batch, results: list[Entities]) -> Iterator[list[Span]]:
    """Each document's entities, as spans of its characters if it is raw text, or of its tokens."""
    for source, first, entities in zip(batch.sources, batch.documents, results, strict=False):
        if source.text is not None:
            yield [Span(each.start, each.end, each.type) for each in entities]
            continue
        starts = (batch.offsets[first:][: len(source.sentences)] - batch.offsets[first]).tolist()
        yield [
            Span(starts[e.sentence] + e.token_start, starts[e.sentence] + e.token_end, e.type)
            for e in entities
        ]
