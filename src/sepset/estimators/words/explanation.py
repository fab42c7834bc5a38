"""A decision about a document, word by word."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from sepset.estimators.naive.explanation import Explanation
from sepset.text.words.compiled.table import UNSEEN
from sepset.text.words.documents import Documents
from sepset.text.words.terms import split
from sepset.text.words.vocabulary import Vocabulary

ABSENT = "(absent words)"
"""The one entry for all that a document lacks, in a Bernoulli model. No term has brackets."""

_SHOWN = 10


@dataclass(frozen=True)
class WordExplanation(Explanation):
    unseen: tuple[str, ...] = ()
    """The document's terms that training never met, and that so count for nothing."""

    def __str__(self) -> str:
        listed = ", ".join(map(repr, self.unseen[:_SHOWN])) + ", ..." * (len(self.unseen) > _SHOWN)
        return super().__str__() + (f"\nunseen: {listed}" if listed else "")


def numbered_terms(
    documents: Documents, ngrams: int, vocabulary: Vocabulary
) -> Iterator[dict[str, int]]:
    """For each document, its terms and their columns."""
    for block in documents.blocks():
        terms, rows = split(block, ngrams)
        pairs = list(zip(terms.texts(), vocabulary.numbers(terms).tolist(), strict=True))
        yield from (dict(pairs[first:end]) for first, end in pairwise(rows.tolist()))


def in_words(by_column: Explanation, terms: dict[str, int]) -> WordExplanation:
    rest = dict(by_column.log_ratios)
    ratios = {term: rest.pop(column) for term, column in terms.items() if column != UNSEEN}
    ratios |= {ABSENT: math.fsum(rest.values())} if rest else {}
    return replace(
        WordExplanation(**vars(by_column)),
        log_ratios=dict(sorted(ratios.items(), key=lambda item: -abs(item[1]))),
        unseen=tuple(term for term, column in terms.items() if column == UNSEEN),
    )
