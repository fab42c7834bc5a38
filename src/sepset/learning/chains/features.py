"""Which weights a model has, and their features' totals in the training data."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sepset.arrays import Flags, Floats, Ints
from sepset.errors import DataError
from sepset.learning.chains.model import Corpus, Rows, Weights


class Allowed(NamedTuple):
    transitions: Flags
    """(from, to)"""
    starts: Flags


class Features(NamedTuple):
    """A vector of weights has one for each entry of `states`, and then one for each of `pairs`."""

    states: Rows
    """(attributes, labels) totals."""
    pairs: Ints
    """The transitions that have a weight, as flat positions."""
    pair_counts: Floats
    allowed: Allowed

    @property
    def totals(self) -> Floats:
        return np.concatenate([self.states.values, self.pair_counts])

    @property
    def starts(self) -> Floats:
        return np.where(self.allowed.starts, 0.0, -np.inf)

    def transitions(self, vector: Floats) -> Floats:
        table = np.where(self.allowed.transitions, 0.0, -np.inf)
        table.flat[self.pairs] = vector[len(self.states.values) :][: len(self.pairs)]
        return table

    def weights(self, vector: Floats) -> Weights:
        states = self.states._replace(values=vector[: len(self.states.values)])
        return Weights(kept(states, states.values != 0), self.transitions(vector), self.starts)


def features_of(
    corpus: Corpus,
    allowed: Allowed,
    all_states: bool = False,
    all_transitions: bool = False,
    min_freq: float = -np.inf,
) -> Features:
    """The pairs that occur, even with the value 0, or else all; less those of too small a total."""
    states = _state_totals(corpus, all_states)
    counts = _transition_counts(corpus, allowed)
    has_weight = allowed.transitions & (all_transitions | (counts > 0)) & (counts >= min_freq)
    states = kept(states, states.values >= min_freq)
    return Features(states, np.flatnonzero(has_weight), counts[has_weight], allowed)


def kept(rows: Rows, keep: Flags) -> Rows:
    places = np.flatnonzero(keep)
    return Rows(np.searchsorted(places, rows.starts), rows.columns[places], rows.values[places])


def _state_totals(corpus: Corpus, all_states: bool) -> Rows:
    starts, columns, values = corpus.tokens
    attributes, labels = corpus.attribute_count, corpus.label_count
    tokens = csr_array((values, columns, starts), (len(corpus.labels), attributes))
    # With the tokens in order of label, transposing sorts every attribute's labels in linear time.
    order = np.argsort(corpus.labels, kind="stable")
    columnwise = tokens[order].tocsc()
    arrays = columnwise.data, corpus.labels[order][columnwise.indices], columnwise.indptr
    totals = csr_array(arrays, (attributes, labels))
    totals.sum_duplicates()
    if all_states:
        every = np.tile(np.arange(labels, dtype=np.int32), attributes)
        return Rows(np.arange(attributes + 1) * labels, every, totals.toarray().ravel())
    return Rows(totals.indptr.astype(np.int64), totals.indices.astype(np.int32), totals.data)


def _transition_counts(corpus: Corpus, allowed: Allowed) -> Floats:
    labels, count = corpus.labels.astype(np.int64), corpus.label_count
    is_first = np.isin(np.arange(len(labels)), corpus.offsets)
    pairs = np.roll(labels, 1) * count + labels
    legal = np.where(is_first, allowed.starts[labels], allowed.transitions.ravel()[pairs])
    if not legal.all():
        token = legal.argmin()
        sentence = np.searchsorted(corpus.offsets, token, side="right") - 1
        position = token - corpus.offsets[sentence]
        raise DataError(f"the label of token {position} in sentence {sentence} is forbidden there")
    return np.bincount(pairs[~is_first], minlength=count**2).reshape(count, count).astype(float)
