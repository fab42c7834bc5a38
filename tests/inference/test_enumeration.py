"""Every verb against brute force."""

import numpy as np
import pandas as pd
import pytest
from enumeration import log_sum, models
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sepset as sp
from sepset.engine import best


def assert_same_probs(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-100)


def assert_same_logs(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-11, atol=1e-10)


@settings(max_examples=400)
@given(models())
def test_marginals_and_queries(case):
    evidence, do = case.evidence(), case.intervention()
    assume(case.possible(evidence, do))
    marginals = case.model.marginals(evidence, do)
    assert list(marginals) == case.names
    for name, states in case.states.items():
        expected = case.posterior([name], evidence, do)
        for belief in (marginals[name], case.model.query(name, evidence, do)):
            assert list(belief) == states
            assert_same_probs(list(belief.values()), expected)


@settings(max_examples=300)
@given(models())
def test_joint_queries(case):
    evidence, do, targets = case.evidence(), case.intervention(), case.some_names(1)[:4]
    assume(case.possible(evidence, do))
    belief, expected = (
        case.model.query(targets, evidence, do),
        case.posterior(targets, evidence, do),
    )
    assert_same_probs(belief.probs, expected)
    assert_same_probs(list(belief.values()), expected.ravel())


@settings(max_examples=300)
@given(models())
def test_log_prob_and_log_partition(case):
    evidence, do = case.evidence(0.6), case.intervention()
    clamped = log_sum(case.log_weights(evidence, do))
    assert_same_logs(case.model.log_prob(evidence, do), clamped - log_sum(case.log_weights(do=do)))
    if not case.directed:
        assert_same_logs(case.model.log_partition(evidence), clamped)


@pytest.mark.parametrize("by_fronts", [False, True])
@settings(max_examples=400)
@given(models(), st.booleans(), st.sampled_from([1, 3, 40]))
def test_most_probable(by_fronts, case, summing, k):
    evidence, do = case.evidence(), case.intervention()
    assume(case.possible(evidence, do))
    targets = case.some_names(1) if summing else None
    logs = case.log_marginal(targets or case.names, evidence, do)
    logs -= log_sum(logs)
    with pytest.MonkeyPatch.context() as patch:
        if by_fronts:  # Models small enough to enumerate would never need them.
            patch.setattr(best, "_tables_will_do", lambda *_: False)
            patch.setattr(best, "in_order", None)
        found = case.model.most_probable(evidence, targets, k, do)
    assert_same_logs([score for _, score in found], np.sort(logs[logs > -np.inf])[::-1][:k])
    assert len({tuple(assignment.values()) for assignment, _ in found}) == len(found)
    for assignment, score in found:
        assert list(assignment) == (targets or case.names)
        entry = tuple(case.states[name].index(state) for name, state in assignment.items())
        assert_same_logs(score, logs[entry])


@settings(max_examples=200)
@given(models(), st.sampled_from([3, 203]), st.booleans())
def test_predict_and_log_prob_of_a_table(case, rows, named):
    columns, do = case.some_names(1), case.intervention()
    targets = case.some_names(1) if named else None
    distinct = [
        {name: str(case.random.choice(case.states[name])) for name in case.some_names()}
        for _ in range(6)
    ]
    picks = case.random.integers(len(distinct), size=rows)
    frame = pd.DataFrame([distinct[i] for i in picks], columns=columns)
    prediction = case.model.predict(frame, targets, do=do, impossible="null")
    log_probs = case.model.log_prob(frame, do)
    for i, row in enumerate(distinct):
        row = {name: state for name, state in row.items() if name in columns}
        expected = log_sum(case.log_weights(row, do)) - log_sum(case.log_weights(do=do))
        assert_same_logs(log_probs[picks == i], expected)
        evidence = {name: state for name, state in row.items() if name not in (targets or [])}
        possible = case.possible(evidence, do)
        assert (prediction.impossible[picks == i] != possible).all()
        for name in targets or case.names:
            probs = prediction.probs(name)[picks == i]
            expected = case.posterior([name], evidence, do) if possible else np.nan
            assert_same_probs(probs, np.broadcast_to(expected, probs.shape))


@settings(max_examples=150)
@given(models(most_variables=5))
def test_samples_follow_the_posterior(case):
    evidence, do, n = case.evidence(), case.intervention(), 20_000
    assume(case.possible(evidence, do))
    expected = case.posterior(case.names, evidence, do)
    frame = case.model.sample(n, evidence, seed=1, do=do)
    assert list(frame) == case.names
    counts = np.zeros(expected.shape)
    np.add.at(counts, tuple(frame[name].cat.codes for name in case.names), 1)
    assert not counts[expected == 0].any()
    # Bernstein's inequality puts each cell's chance of a false alarm below 1e-9.
    allowed = 7 * np.sqrt(n * expected * np.abs(1 - expected)) + 15
    assert (np.abs(counts - n * expected) <= allowed).all()


@settings(max_examples=150)
@given(models())
def test_impossible_evidence_names_a_minimal_conflict(case):
    tries = ({n: str(case.random.choice(s)) for n, s in case.states.items()} for _ in range(8))
    evidence = next((full for full in tries if not case.possible(full)), None)
    assume(evidence)
    for verb in (
        case.model.marginals,
        case.model.most_probable,
        lambda evidence: case.model.query(case.names[0], evidence),
        lambda evidence: case.model.sample(1, evidence),
        lambda evidence: case.model.predict([evidence]),
    ):
        with pytest.raises(sp.ImpossibleEvidence) as caught:
            verb(evidence)
        conflict = caught.value.findings
        assert conflict.items() <= evidence.items()
        assert not case.possible(conflict)
        for dropped in conflict:
            assert case.possible({name: s for name, s in conflict.items() if name != dropped})
