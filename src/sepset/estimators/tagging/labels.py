"""BIO labels as numbers, and the entities that their probabilities support.

Label 0 is O. Type k begins with label 2k + 1 and continues with label 2k + 2.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Flags, Floats, Ints
from sepset.engine.chains.decoding import Chains


class Candidates(NamedTuple):
    """Tokens `first` to `stop`, and the probability that exactly they are an entity of a type."""

    firsts: Ints
    stops: Ints
    types: Ints
    probs: Floats

    def chosen(self, which: Ints | Flags) -> "Candidates":
        return Candidates(
            self.firsts[which], self.stops[which], self.types[which], self.probs[which]
        )

    def moved(self, by: int | Ints) -> "Candidates":
        return Candidates(self.firsts + by, self.stops + by, self.types, self.probs)

    def listed(self) -> list[tuple[int, int, int, float]]:
        return list(zip(*(array.tolist() for array in self), strict=True))


_NONE = Candidates._make([*np.zeros((3, 0), np.int64), np.zeros(0)])


def joined(parts: Sequence[Candidates]) -> Candidates:
    if len(parts) < 2:
        return parts[0] if parts else _NONE
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def label_types(count: int) -> Ints:
    """For each of `count` labels, 0 if it is O, and k + 1 if it is of type k."""
    return (np.arange(count) + 1) // 2


def labels_of(firsts: Ints, stops: Ints, types: Ints, tokens: int) -> Codes:
    """Each token's label, from entities that do not overlap."""
    changes = np.zeros(tokens + 1, np.int32)
    changes[firsts] = 2 * types + 2
    changes[stops] -= 2 * types + 2
    labels = changes[:-1].cumsum(dtype=np.int32)
    labels[firsts] -= 1
    return labels


def legal(types: int) -> tuple[Flags, Flags]:
    """The transitions (from, to) that BIO allows, and the labels that can start a sentence."""
    labels = np.arange(2 * types + 1)
    starts, kinds = (labels == 0) | (labels % 2 == 1), label_types(len(labels))
    return starts | (kinds[:, None] == kinds), starts


def candidates(
    marginals: Floats, extended: Callable[[Candidates], Floats], threshold: float
) -> Candidates:
    """Every entity whose probability is above the threshold.

    Entities grow a token at a time, each with the probability that it is at least so long.
    `extended` gives that for one more token. Those that reach the same token exclude one another,
    so at most 1 / threshold do.
    """
    begins = marginals[:, 1::2]
    firsts, types = np.nonzero(begins > threshold)
    growing, parts = Candidates(firsts, firsts + 1, types, begins[firsts, types]), []
    while len(growing.probs):
        firsts, stops, types, probs = growing
        longer = extended(growing)
        parts.append(Candidates(firsts, stops, types, np.minimum(probs - longer, 1.0)))
        growing = Candidates(firsts, stops + 1, types, longer).chosen(longer > threshold)
    found = joined(parts)
    return found.chosen(found.probs > threshold)


def chain_candidates(chains: Chains, threshold: float) -> Candidates:
    """Along a chain, whether an entity goes on depends only on its latest label."""
    marginals = chains.marginals()
    likely = marginals[:, 1:] > threshold * (1 - 1e-9)  # With room for rounding.
    if not likely.any():
        return _NONE
    likely[chains.offsets[1:] - 1] = False
    tokens, columns = np.nonzero(likely)
    labels = columns + 1
    pairs = np.array([labels, labels + labels % 2], np.int32).ravel("F")
    both = np.exp(chains.span_log_probs(tokens, np.full(len(tokens), 2), pairs))
    chances = np.zeros(marginals.shape)
    chances[tokens, labels] = both / marginals[tokens, labels]

    def extended(growing: Candidates) -> Floats:
        lasts = growing.stops - 1
        return growing.probs * chances[lasts, 2 * growing.types + 1 + (lasts > growing.firsts)]

    return candidates(marginals, extended, threshold)


def without_overlaps(found: Candidates) -> Candidates:
    """In order. Of entities that overlap, the more probable is kept."""
    if len(found.probs) < 2:
        return found
    firsts, stops = found.firsts.tolist(), found.stops.tolist()
    kept, taken = [], bytearray(max(stops))
    for number in np.argsort(-found.probs, kind="stable").tolist():
        first, stop = firsts[number], stops[number]
        if 1 not in taken[first:stop]:
            taken[first:stop] = b"\1" * (stop - first)
            kept.append(number)
    return found.chosen(np.array(sorted(kept, key=firsts.__getitem__)))
