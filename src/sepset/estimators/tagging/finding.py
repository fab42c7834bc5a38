"""From a batch of documents to its likely entities."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.chains.decoding import Chains
from sepset.estimators.tagging.chain_model import ChainModel
from sepset.estimators.tagging.documents import Batch
from sepset.estimators.tagging.labels import Candidates, chain_candidates, joined, without_overlaps
from sepset.estimators.tagging.links import link_scores, links_in
from sepset.estimators.tagging.results import Found
from sepset.estimators.tagging.skip_chain import Method, SkipChain
from sepset.inference.approximation import Approximation, worst
from sepset.text.features.traits import blocks, traits_of

_BLOCK_TOKENS = 2048  # So that a block's keys stay in the processor's caches.


class Finder(NamedTuple):
    chain: ChainModel
    link_weights: Floats | None
    threshold: float
    method: Method

    def found(self, batch: Batch) -> Found:
        if self.link_weights is None:
            return Found(without_overlaps(joined(list(self._along_chains(batch)))), {})
        parts: list[Candidates] = []
        linked: dict[int, Approximation | None] = {}
        starts = batch.offsets[batch.documents]
        for first, last in _stretches(starts):
            network = self._network(batch, batch.documents[first : last + 1], self.link_weights)
            for tokens, piece in network.pieces():
                own, record = piece.candidates(self.method, self.threshold)
                places = tokens + starts[first]
                parts.append(own.moved(places[own.firsts] - own.firsts))
                if len(piece.links):
                    document = int(np.searchsorted(starts, places[0], side="right")) - 1
                    records = list(filter(None, (linked.get(document), record)))
                    linked[document] = worst(records) if records else None
        return Found(without_overlaps(joined(parts)), linked)

    def _along_chains(self, batch: Batch) -> Iterator[Candidates]:
        weights = self.chain.weights
        for first, last in _stretches(batch.offsets):
            origin, offsets, traits = _described(batch, first, last)
            scores = self.chain.scores(traits, offsets)
            chains = Chains(scores, offsets, weights.transitions, weights.starts)
            yield chain_candidates(chains, self.threshold).moved(origin)

    def _network(self, batch: Batch, documents: Ints, link_weights: Floats) -> SkipChain:
        _, offsets, traits = _described(batch, documents[0], documents[-1])
        links, weights = links_in(traits, offsets, documents - documents[0]), self.chain.weights
        scores, tables = self.chain.scores(traits, offsets), link_scores(link_weights, links)
        return SkipChain(scores, offsets, weights.transitions, weights.starts, links, tables)


def _stretches(offsets: Ints) -> Iterable[tuple[int, int]]:
    """Runs of whole sentences, or of whole documents, with about a block of tokens each."""
    if 0 < offsets[-1] <= _BLOCK_TOKENS:
        return [(0, len(offsets) - 1)]
    return pairwise(blocks(offsets, -(-offsets[-1] // _BLOCK_TOKENS)).tolist())


def _described(batch: Batch, first: int, last: int) -> tuple[int, Ints, Ints]:
    """For these sentences: their first token, their offsets from it, and their traits."""
    origin, stop = batch.offsets.item(first), batch.offsets.item(last)
    offsets = batch.offsets[first : last + 1] - origin
    return origin, offsets, traits_of(batch.words[origin:stop], offsets)
