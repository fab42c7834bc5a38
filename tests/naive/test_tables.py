"""Models written from an expert's table, and explanations."""

import math

import numpy as np
import pandas as pd
import pytest
from naive_samples import APPEARS, COLOURS, HEIGHTS, SHARES, WORDS, each_kind, same, sample
from scipy import sparse, stats
from sklearn.base import clone

import sepset as sp
from sepset.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB


def odds(model, row):
    first, second = model.predict_proba([row])[0]
    return first / second


def test_which_words_appear():
    model = BernoulliNB.from_table(APPEARS)
    by_hand = {"cats": 0.001 / 0.3, "dogs": 0.999 / 0.6, "buy": 0.2 / 0.02, "sell": 0.7 / 0.9999}
    assert odds(model, [1, 0, 3, 0]) == pytest.approx(math.prod(by_hand.values()), rel=1e-12)
    (why,) = model.explain(pd.DataFrame([[1, 0, 3, 0]], columns=WORDS), "Financial")
    assert (why.label, why.against, why.prior_odds, why.length_ratio) == ("Financial", "Pets", 1, 1)
    assert why.ratios == pytest.approx(by_hand, rel=1e-12)
    assert list(why.ratios) == ["cats", "buy", "dogs", "sell"]
    rare = BernoulliNB.from_table(APPEARS, {"Pets": 0.8, "Financial": 0.2})
    assert odds(rare, [1, 0, 3, 0]) == pytest.approx(why.odds / 4, rel=1e-12)


def test_how_often_words_are_used():
    model = MultinomialNB.from_table(SHARES)
    assert model.feature_names_in_.tolist() == [*WORDS, "other words"]
    by_hand = (0.001 / 0.02) ** 2 * (0.02 / 0.003) * (0.02 / 0.001) * (0.958 / 0.946) ** 96
    assert odds(model, [2, 0, 1, 1, 96]) == pytest.approx(by_hand, rel=1e-12)
    (why,) = model.explain([[2, 0, 1, 1, 96]], against="Pets")
    assert why.odds == pytest.approx(by_hand, rel=1e-12)
    assert why.ratios["other words"] == pytest.approx((0.958 / 0.946) ** 96, rel=1e-12)
    with pytest.raises(sp.DataError, match=r"expecting 5 features.*'other words'"):
        model.predict([[2, 0, 1, 1]])


def test_shares_that_sum_to_one_leave_no_other_words():
    model = MultinomialNB.from_table({"a": {"x": 0.1, "y": 0.9}, "b": {"y": 0.3, "x": 0.7}})
    assert odds(model, [1, 2]) == pytest.approx(0.1 * 0.81 / (0.7 * 0.09))


def test_categories_and_measurements_are_aligned_by_name():
    fruit = CategoricalNB.from_table(COLOURS)
    assert fruit.categories_ == [("red", "blue", "green"), ("small", "large")]
    assert odds(fruit, ["red", "large"]) == pytest.approx(0.6 * 0.8 / (0.3 * 0.1))
    assert fruit.predict_proba([["blue", None]]).tolist() == [[0, 1]]
    assert fruit.to_network().query("class", {"colour": "red"})["apple"] == pytest.approx(2 / 3)
    by_hand = stats.norm.pdf(150, 170, 10) / stats.norm.pdf(150, 120, 15)
    assert odds(GaussianNB.from_table(HEIGHTS), [150]) == pytest.approx(by_hand)


def test_a_table_with_a_strength_is_a_prior():
    model = BernoulliNB.from_table(APPEARS, strength=10)
    for learned in (clone(model).fit, model.partial_fit):
        chances = np.exp(learned([[1, 0, 0, 0]] * 5, ["Pets"] * 5).feature_log_prob_)
        same(chances[:, :2], [[0.001, 0.001], [(3 + 5) / 15, 4 / 15]])
    with pytest.raises(sp.DataError, match="no class 'pets'; did you mean 'Pets'"):
        model.partial_fit([[1, 0, 0, 0]], ["pets"])
    words = MultinomialNB.from_table(SHARES, strength=1000)
    assert odds(words, [2, 0, 0, 0, 0]) == pytest.approx(1 * 2 / (20 * 21))
    fruit = CategoricalNB.from_table(COLOURS, strength=4).fit([["green", "small"]], ["plum"])
    same(np.exp(fruit.feature_log_prob_[0][1]), [1.2 / 5, 2.8 / 5, 1 / 5])
    with pytest.raises(sp.DataError, match="'colour' has no category 'pink'"):
        fruit.partial_fit([["pink", "small"]], ["plum"])
    heights = GaussianNB.from_table(HEIGHTS, strength=9).partial_fit([[130]], ["child"])
    same(heights.theta_, [[170], [121]])
    same(heights.var_, [[100], [(9 * 225 + 90) / 10]])


def test_a_known_table_neither_learns_nor_doubts():
    model = BernoulliNB.from_table(APPEARS)
    with pytest.raises(sp.ModelError, match="strength"):
        model.partial_fit([[1, 0, 0, 0]], ["Pets"])
    with pytest.raises(sp.DataError, match="takes its numbers as known"):
        model.epistemic([[1, 0, 0, 0]])


def test_many_rare_findings_do_not_underflow():
    rare = {f"finding {i}": 0.001 for i in range(120)}
    model = BernoulliNB.from_table({"a": rare, "b": rare}, {"a": 0.3, "b": 0.7})
    same(model.predict_proba(np.ones((1, 120))), [[0.3, 0.7]])
    same(
        model.predict_joint_log_proba(np.ones((1, 120))), np.log([[0.3, 0.7]]) + 120 * np.log(0.001)
    )


def test_zeros_rule_classes_out():
    flags = BernoulliNB.from_table({"a": {"x": 1, "y": 0}, "b": {"x": 0.5, "y": 0}})
    same(
        flags.predict_proba([[1, 0], [0, 0], [np.nan, np.nan]]),
        [[2 / 3, 1 / 3], [0, 1], [0.5, 0.5]],
    )
    assert flags.explain([[0, 0]])[0].odds == math.inf
    with pytest.raises(sp.ImpossibleEvidence, match="row 1") as caught:
        flags.predict([[1, 0], [1, 1]])
    assert caught.value.row == 1
    words = MultinomialNB(alpha=0).fit([[2, 0], [1, 1]], ["a", "b"])
    stored_zero = sparse.csr_array(([2, 0, 1, 2], [0, 1, 0, 1], [0, 2, 4]))
    same(words.predict_proba(stored_zero), [[0.75, 0.25], [0, 1]])
    assert words.explain(stored_zero)[1].odds == math.inf
    assert words.credible_interval(stored_zero, log_odds=True, draws=50)[0][1, 1] == math.inf


@pytest.mark.parametrize(
    ("kind", "table", "settings", "message"),
    [
        (BernoulliNB, {"a": {"x": 1.2}}, {}, "1.2 for 'x' under 'a'"),
        (BernoulliNB, {"a": {"cats": 0.1}, "b": {"cat": 0.1}}, {}, "no 'cat' under 'a'; did you"),
        (BernoulliNB, pd.DataFrame(APPEARS), {}, "to_dict"),
        (BernoulliNB, {}, {}, "at least one"),
        (BernoulliNB, APPEARS, {"strength": 0}, "strength"),
        (BernoulliNB, APPEARS, {"class_prior": [0.2, 0.8]}, "map each label"),
        (BernoulliNB, APPEARS, {"class_prior": {"Pets": 1}}, "for the class 'Financial'"),
        (MultinomialNB, {"a": {"x": 0.8, "y": 0.8}}, {}, "under 'a' sums to 1.6"),
        (MultinomialNB, {"a": {"other words": 0.8}}, {}, "must sum to 1"),
        (CategoricalNB, {"a": {"x": {"p": 0.8, "q": 0.8}}}, {}, "'x' under 'a' sums to 1.6"),
        (CategoricalNB, APPEARS, {}, "must map its categories"),
        (GaussianNB, {"a": {"x": (1, 0)}}, {}, "'x' under 'a' needs"),
        (GaussianNB, APPEARS, {}, "a mean and a standard deviation"),
    ],
)
def test_a_faulty_table_is_refused(kind, table, settings, message):
    with pytest.raises(sp.ModelError, match=message):
        kind.from_table(table, **settings)


@each_kind
@pytest.mark.parametrize("predictive", ["posterior", "plug-in"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_explanations_multiply_back_to_the_answer(kind, predictive, form):
    X, y = sample(kind)
    model, new = kind(predictive=predictive).fit(X[5:], y[5:]), X[:12].astype(float)
    new[0], new[1, :3] = 0, 0 if kind is MultinomialNB else np.nan
    for probs, why in zip(model.predict_proba(new), model.explain(form(new)), strict=True):
        assert [why.label, why.against] == np.argsort(-probs, kind="stable")[:2].tolist()
        product = why.prior_odds * math.prod(why.ratios.values()) * why.length_ratio
        assert product == pytest.approx(probs[why.label] / probs[why.against], rel=1e-10)
    assert not {0, 1, 2} & set(model.explain(form(new), 0, 2)[1].ratios)
    assert (why.length_ratio != 1) == (kind is MultinomialNB and predictive == "posterior")


def test_a_words_repeats_and_the_length_have_their_own_ratios():
    model = MultinomialNB().fit([[3, 1], [0, 0]], ["a", "b"])  # Pseudo-counts 4, 2 and 1, 1.
    (why,) = model.explain([[2, 1]], "a")
    assert why.ratios == pytest.approx({0: (4 * 5 / 36) / (1 * 2 / 4), 1: (2 / 6) / (1 / 2)})
    assert why.length_ratio == pytest.approx((6**3 / (6 * 7 * 8)) / (2**3 / (2 * 3 * 4)))


def test_odds_past_the_range_of_floats_are_still_shown():
    table = {label: {f"x{i}": p for i in range(400)} for label, p in (("a", 0.5), ("b", 0.05))}
    (why,) = BernoulliNB.from_table(table).explain(np.ones((1, 400)))
    assert str(why).splitlines()[-2:] == ["× 390 more  10^390.0", "= odds      10^400.0"]
