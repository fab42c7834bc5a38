"""Answers about Dask frames are lazy, and equal those about the same rows in one process."""

import threading

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cluster.cases import ASIA, STUDENT, divided, joined, rows_of

import sepset as sp
from sepset.cluster.graphs import shared

pytestmark = pytest.mark.usefixtures("in_turn")

CASES = rows_of(STUDENT, 60, 0.3).assign(id=range(60))
FRAME = divided(CASES, 0, 1, 25, 60)


@pytest.fixture(scope="module")
def posterior():
    return STUDENT.uncertain(5).fit(rows_of(STUDENT, 50), 0, draws=400)


def test_a_frame_keeps_the_index_and_the_kept_columns(posterior):
    options = {"keep": ["Grade"], "do": {"Difficulty": "hard"}, "ignore": ["Difficulty"]}
    lazy = posterior.predict(FRAME, iter(["Grade", "SAT"]), **options).to_frame(0.8)
    assert lazy.npartitions == 5
    expected = posterior.predict(CASES, ["Grade", "SAT"], **options).to_frame(0.8)
    pd.testing.assert_frame_equal(lazy.compute(), expected, check_index_type=False, rtol=1e-12)
    assert list(lazy.dtypes) == list(expected.dtypes)


def test_arrays_become_frames_and_series(posterior):
    lazy, expected = posterior.predict(FRAME, "Grade"), posterior.predict(CASES, "Grade")
    assert (lazy.targets, list(lazy.probs("Grade"))) == (("Grade",), list(lazy.states("Grade")))
    for method in ("probs", "epistemic", "aleatoric"):
        found = getattr(lazy, method)("Grade").compute()
        np.testing.assert_allclose(found, getattr(expected, method)("Grade"), 1e-9)
        assert found.index.equals(CASES.index)
    ends = dd.compute(*lazy.credible_interval("Grade", 0.5))
    np.testing.assert_allclose(ends, expected.credible_interval("Grade", 0.5), 1e-12)
    assert lazy.exact.compute()


def test_log_prob_keeps_known_divisions():
    frame = dd.from_pandas(CASES, npartitions=4)
    lazy = STUDENT.log_prob(frame)
    assert lazy.divisions == frame.divisions
    np.testing.assert_allclose(frame.assign(s=lazy).compute().s, STUDENT.log_prob(CASES), 0, 1e-12)


def test_kept_columns_keep_their_types_whatever_they_hold():
    parts = [pd.DataFrame({"SAT": "good", "n": np.array(n, object)}) for n in ([1], [None], ["x"])]
    found = STUDENT.predict(joined(*parts), "Grade").to_frame().compute()
    assert found.n.tolist() == [1, None, "x"]


def test_only_the_partitions_that_are_asked_for_are_read():
    frame = divided(CASES.assign(SAT=np.where(CASES.id == 32, "god", "good")), 10, 30)
    lazy = STUDENT.predict(frame, "Grade").to_frame()
    assert len(lazy.partitions[1].compute()) == 20
    with pytest.raises(sp.DataError, match=r"^partition 2: row 2, column 'SAT': 'god' is not"):
        lazy.compute()


def test_mistakes_in_the_question_show_at_once():
    with pytest.raises(sp.DataError, match="did you mean 'Grade'"):
        STUDENT.predict(FRAME, "Grad")
    with pytest.raises(sp.DataError, match="pass a whole Dask frame"):
        STUDENT.predict({"SAT": FRAME.SAT})
    with pytest.raises(sp.DataError, match="'Grade' is discrete"):
        STUDENT.predict(FRAME, "Grade").sd("Grade")


def test_impossible_rows():
    frame = divided(pd.DataFrame({"tub": ["no", "yes"], "either": "no"}), 1)
    lazy = ASIA.predict(frame, "lung", impossible="null")
    assert lazy.impossible.compute().tolist() == [False, True]
    assert ASIA.log_prob(frame).compute().iloc[1] == -np.inf


@pytest.mark.parametrize("target", [None, "Grade"])
def test_an_evaluation_can_be_compared_with_one_of_the_same_rows(posterior, target):
    found = posterior.evaluate(FRAME, target, weights="id")
    expected = posterior.evaluate(CASES, target, weights="id")
    np.testing.assert_allclose(found.scores, expected.scores, 0, 1e-12)
    ranks = sp.compare({"here": expected, "there": found})
    assert ranks[1].difference == pytest.approx(0, abs=1e-12)


def test_approximate_answers_say_so():
    cases, options = CASES[:4], {"method": "loopy", "seed": 0}
    lazy = STUDENT.predict(divided(cases, 1), "Grade", **options)
    found, expected = lazy.to_frame().compute(), STUDENT.predict(cases, "Grade", **options)
    pd.testing.assert_frame_equal(found, expected.to_frame(), check_index_type=False)
    assert not lazy.exact.compute()
    assert lazy.errors("Grade").compute().isna().all(axis=None)
    logs = STUDENT.log_prob(divided(cases, 1), **options).compute()
    np.testing.assert_array_equal(logs.log_prob, STUDENT.log_prob(cases, **options))
    assert logs.approximation.str.startswith("loopy").all()


def test_a_mixed_model():
    model = sp.BayesianNetwork(
        sp.LinearGaussian("x", 0.0, sd=1.0), sp.LinearGaussian("y", 1.0, {"x": 2.0}, sd=0.5)
    )
    cases = pd.DataFrame({"x": [0.0, 1.0, None], "y": [1.0, None, 2.0]})
    frame, expected = divided(cases, 0, 1), model.predict(cases, "y")
    lazy = model.predict(frame, "y")
    pd.testing.assert_frame_equal(lazy.to_frame(0.9).compute(), expected.to_frame(0.9))
    assert lazy.mean("y").compute().tolist() == pytest.approx([1, 3, 1])
    np.testing.assert_allclose(model.log_prob(frame).compute(), model.log_prob(cases))
    forced = model.predict(frame[["y"]], "y", do={"x": 2.0})
    assert forced.mean("y").compute().tolist() == pytest.approx([5, 5, 5])
    with pytest.raises(sp.DataError, match=r"pass frame\.compute\(\)"):
        model.evaluate(frame, "y")


def test_a_model_that_does_not_pickle():
    lock = threading.Lock()
    with pytest.raises(sp.DataError, match="cannot be pickled"):
        shared(sp.Random("y", lambda: lock))
