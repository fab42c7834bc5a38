"""The entities that labels' probabilities support."""

import math
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.chains.decoding import Chains
from sepset.estimators.tagging.scoring.spans import likely_spans

Candidate: TypeAlias = tuple[int, int, int, float]
"""Tokens `first` to `stop`, a type, and the probability that exactly they are such an entity."""


class Decoder:
    """For chains of BIO labels with these log weights."""

    def __init__(self, transitions: Floats, starts: Floats) -> None:
        self.transitions, self.starts = transitions, starts
        self._links, self._opening = (np.exp(logs - logs.max()) for logs in (transitions, starts))

    def candidates(self, scores: Floats, offsets: Ints, threshold: float) -> list[Candidate]:
        """Every entity whose probability is above the threshold."""
        work = np.empty((3, *scores.shape))
        in_range, found = likely_spans(scores, offsets, self._links, self._opening, threshold, work)
        return found if in_range else self._in_logs(scores, offsets, threshold)

    def _in_logs(self, scores: Floats, offsets: Ints, threshold: float) -> list[Candidate]:
        chains = Chains(scores, offsets, self.transitions, self.starts)

        def probability(first: int, labels: Codes) -> float:
            span = np.array([first]), np.array([len(labels)])
            return math.exp(chains.span_log_probs(*span, labels)[0])

        return list(grown(chains.marginals(), offsets, probability, threshold))


def grown(
    marginals: Floats, offsets: Ints, probability: Callable[[int, Codes], float], threshold: float
) -> Iterator[Candidate]:
    """The same for any model, given the `probability` of some labels from a first token on.

    An entity grows a token at a time, with the probability that it is at least so long.
    """
    boundaries, begins = set(offsets.tolist()), marginals[:, 1::2]
    for first, kind in np.argwhere(begins > threshold).tolist():
        reached, labels = begins.item(first, kind), [2 * kind + 1]
        while reached > threshold:
            stop = first + len(labels)
            labels.append(2 * kind + 2)
            longer = 0.0 if stop in boundaries else probability(first, np.array(labels, np.int32))
            if reached - longer > threshold:
                yield first, stop, kind, min(reached - longer, 1.0)
            reached = longer


def without_overlaps(found: list[Candidate], tokens: int) -> list[Candidate]:
    """In order. Of entities that overlap, the more probable is kept."""
    if len(found) < 2:
        return found
    kept, taken = [], bytearray(tokens)
    for candidate in sorted(found, key=itemgetter(3), reverse=True):
        first, stop, _, _ = candidate
        if 1 not in taken[first:stop]:
            taken[first:stop] = b"\1" * (stop - first)
            kept.append(candidate)
    return sorted(kept, key=itemgetter(0))
