"""Which tokens a skip chain links, and learning how strongly their types go together."""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.chains.decoding import Chains
from sepset.errors import DataError
from sepset.estimators.tagging.chain_model import Trainer
from sepset.estimators.tagging.documents import Batch
from sepset.estimators.tagging.labels import label_types
from sepset.text.features.kernels import CASE, LOWER, WORD
from sepset.text.features.traits import blocks, is_capitalised, opens_sentence

_FOLDS = 4
_PENALTY = 1.0


def links_in(traits: Ints, offsets: Ints, documents: Ints) -> Ints:
    """(links, 2) Each capitalised word and its next such mention in the document.

    Words such as "The" are left out: those that have a capital only to open sentences, or that
    the document writes more often in lower case. So are neighbours, which the chain joins.
    """
    owner = np.repeat(np.arange(len(documents) - 1), np.diff(offsets[documents]))
    word = np.unique(traits[:, WORD], return_inverse=True)[1]
    group = np.unique(owner * len(traits) + word, return_inverse=True)[1]
    capital = is_capitalised(traits)
    capitals, inner, lower = (
        np.bincount(group, marked)[group]
        for marked in (capital, capital & ~opens_sentence(offsets), traits[:, CASE] == LOWER)
    )
    tokens = np.flatnonzero(capital & (inner > 0) & (capitals >= lower))
    tokens = tokens[np.argsort(group[tokens], kind="stable")]
    pairs = np.column_stack([tokens[:-1], tokens[1:]])
    kept: Ints = pairs[(np.diff(group[tokens]) == 0) & (np.diff(tokens) > 1)]
    return kept[np.argsort(kept[:, 0])]


def link_scores(weights: Floats, links: Ints) -> Floats:
    """(links, labels, labels), from each type's weight for both ends having it.

    A repeated name of several words is one piece of evidence, so its links share their weight.
    """
    name = np.cumsum((np.diff(links, axis=0, prepend=-2) != 1).any(axis=1))
    kinds = label_types(2 * len(weights) - 1)
    table: Floats = np.diag(weights)[np.ix_(kinds, kinds)]
    return table / np.bincount(name)[name, None, None]


def learned_weights(trainer: Trainer, batch: Batch, traits: Ints, labels: Codes) -> Floats:
    links = links_in(traits, batch.offsets, batch.documents)
    if not len(links) or len(blocks(batch.offsets, _FOLDS)) < 3:
        raise DataError(
            "links are learned from documents of several sentences that repeat a capitalised "
            "word, and these have none; pass each document as a list of its sentences"
        )
    log_probs = held_out_types(trainer, traits, batch.offsets, labels)
    return fitted_weights(log_probs[links], label_types(2 * trainer.types + 1)[labels[links]])


def held_out_types(trainer: Trainer, traits: Ints, offsets: Ints, labels: Codes) -> Floats:
    """(tokens, types + 1) Log probabilities, each from a chain that did not see its sentence.

    On its own training text a chain is hardly ever wrong, which would leave links nothing to do.
    """
    marginals = np.empty((len(labels), 2 * trainer.types + 1))
    for first, last in pairwise(blocks(offsets, _FOLDS).tolist()):
        own = slice(offsets[first], offsets[last])
        rest = np.append(offsets[:first], offsets[last:] - (own.stop - own.start))
        model = trainer.trained(np.delete(traits, own, axis=0), rest, np.delete(labels, own))
        within = offsets[first : last + 1] - own.start
        scores, weights = model.scores(traits[own], within), model.weights
        chains = Chains(scores, within, weights.transitions, weights.starts)
        marginals[own] = chains.log_marginals()
    inside = np.logaddexp(marginals[:, 1::2], marginals[:, 2::2])
    return np.column_stack([marginals[:, 0], inside])


def fitted_weights(log_probs: Floats, types: Ints) -> Floats:
    """The w that makes the true `types` (links, 2) most likely, link by link.

    A link's types a and b have probability proportional to p(a) p(b), times exp(w[a]) if a = b.
    `log_probs` (links, 2, types) gives p. A Gaussian prior keeps a rare type's weight near 0.
    """
    count = log_probs.shape[2]
    apart = log_probs[:, 0, :, None] + log_probs[:, 1, None, :]
    seen = np.bincount(types[types[:, 0] == types[:, 1], 0], minlength=count)

    def loss(weights: Floats) -> tuple[float, Floats]:
        joint = log_softmax(apart + np.diag(weights), axis=(1, 2))
        fit = joint[np.arange(len(types)), types[:, 0], types[:, 1]].sum()
        expected = np.exp(joint.diagonal(axis1=1, axis2=2)).sum(axis=0)
        return _PENALTY * (weights @ weights) / 2 - fit, _PENALTY * weights + expected - seen

    weights: Floats = minimize(loss, np.zeros(count), jac=True, method="L-BFGS-B").x
    return weights
