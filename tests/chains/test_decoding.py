from itertools import pairwise

import numpy as np
import pytest
from chains.paths import enumerated
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import sepset as sp
from sepset.engine.chains.decoding import Chains

OFFSETS = np.cumsum([0, 0, 4, 1, 0, 5, 2, 0])


@pytest.fixture(params=[(1, 1, 0), (3, 1, 0), (3, 1, 0.3), (4, 1e4, 0), (4, 1e4, 0.4)], ids=str)
def case(request):
    """Chains, and each sentence's first token and enumeration. Label 0 is never forbidden."""
    labels, spread, forbidden = request.param
    rng = np.random.default_rng(labels)

    def drawn(rows):
        values = rng.normal(0, spread, (rows, labels))
        values[:, 1:][rng.random((rows, labels - 1)) < forbidden] = -np.inf
        return values

    scores, transitions, starts = drawn(OFFSETS[-1]), drawn(labels), drawn(1)[0]
    truths = [(a, *enumerated(scores[a:b], transitions, starts)) for a, b in pairwise(OFFSETS)]
    return Chains(scores, OFFSETS, transitions, starts), truths


def test_partition_and_marginals_match_enumeration(case):
    chains, truths = case
    assert_allclose(chains.log_partitions(), [log_z for *_, log_z in truths], rtol=1e-12)
    marginals = chains.log_marginals()
    counts = np.zeros((marginals.shape[1],) * 2)
    for first, paths, log_probs, _ in truths:
        for t, column in enumerate(paths.T):
            expected = [logsumexp(log_probs[column == j]) for j in range(len(counts))]
            assert_allclose(marginals[first + t], expected, atol=1e-9)
        for pair in pairwise(paths.T):
            np.add.at(counts, pair, np.exp(log_probs))
    assert_allclose(chains.transition_counts(), counts, atol=1e-9)


@pytest.mark.parametrize("k", [1, 7, 10**12])
def test_best_paths_match_enumeration(case, k):
    chains, truths = case
    for sentence, (first, paths, log_probs, _) in enumerate(truths):
        order = np.argsort(-log_probs)[: min(k, np.isfinite(log_probs).sum())]
        found, found_log_probs = chains.k_best(sentence, k)
        assert found.tolist() == paths[order].tolist()
        assert_allclose(found_log_probs, log_probs[order], atol=1e-9)
        assert chains.best()[first:][: paths.shape[1]].tolist() == found[0].tolist()


def test_labellings_and_spans_match_enumeration(case):
    chains, truths = case
    rng = np.random.default_rng(0)
    for _ in range(5):
        picks = [rng.integers(len(paths)) for _, paths, *_ in truths]
        labels = np.concatenate([truth[1][n] for truth, n in zip(truths, picks, strict=True)])
        expected = [truth[2][n] for truth, n in zip(truths, picks, strict=True)]
        assert_allclose(chains.log_probs(labels), expected, atol=1e-9)
    first, paths, log_probs, _ = truths[4]
    spans, expected = [], []
    for path in paths[rng.integers(len(paths), size=60)]:
        start, stop = np.sort(rng.choice(6, 2, replace=False))
        not_next = rng.integers(-1, paths.max() + 1)
        matches = (paths == path)[:, start:stop].all(1) & (paths[:, stop:][:, :1] != not_next).all(
            1
        )
        spans.append((first + start, stop - start, path[start:stop], not_next))
        expected.append(np.logaddexp.reduce(log_probs[matches]))
    firsts, lengths, labels, not_next = zip(*spans, strict=True)
    arrays = np.array(firsts), np.array(lengths), np.concatenate(labels), np.array(not_next)
    assert_allclose(chains.span_log_probs(*arrays), expected, atol=1e-9)


def test_a_sentence_with_no_labelling_is_named():
    stay = np.array([[0, -np.inf], [-np.inf, 0]])
    chains = Chains(np.zeros((4, 2)), [0, 0, 2, 4], stay, fixed=np.array([-1, 1, 0, 1]))
    for ask in (chains.best, chains.marginals, chains.log_partitions, lambda: chains.k_best(2, 3)):
        with pytest.raises(sp.ImpossibleEvidence, match="sentence 2") as caught:
            ask()
        assert caught.value.row == 2


def test_a_long_sentence_is_as_precise_as_a_short_one():
    length, row = 100_000, np.log([0.2, 0.3, 0.5])
    chains = Chains(np.tile(row - 1000, (length, 1)), [0, length], np.zeros((3, 3)))
    assert_allclose(chains.marginals(), np.tile(np.exp(row), (length, 1)), rtol=1e-12)
    assert_allclose(chains.log_partitions(), [-1000 * length], rtol=1e-14)
    assert_allclose(chains.log_probs(chains.best()), [length * np.log(0.5)], rtol=1e-12)


def test_too_many_paths_are_refused():
    with pytest.raises(sp.TooLarge, match="paths"):
        Chains(np.zeros((100, 3)), [0, 100], np.zeros((3, 3))).k_best(0, 10**9)
