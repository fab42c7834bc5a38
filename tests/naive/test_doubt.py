"""Intervals and the split of entropy describe p(class | row, θ) under p(θ | data, row)."""

import numpy as np
import pytest
from naive_samples import each_kind, same, sample
from scipy import sparse, special, stats

import sepset as sp
from sepset.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
from sepset.estimators.naive import doubt

PRIOR = sp.NormalInverseGamma(0, 1, 3, 3)


def made(kind):
    settings = {GaussianNB: {"feature_prior": PRIOR}, CategoricalNB: {"min_categories": 3}}
    return kind(**settings.get(kind, {}))


def drawn_world(kind, random, worlds, features):
    """Parameters from the prior, as functions that draw a world's rows and score a row in each."""
    shape = (worlds, 2, features)
    if kind is GaussianNB:
        sds = np.sqrt(3 / random.gamma(3, size=shape))
        means = random.normal(0, sds)
        return (
            lambda y: random.normal(means[0, y], sds[0, y]),
            lambda x: (-(((x - means) / sds) ** 2) / 2 - np.log(sds)).sum(axis=2),
        )
    if kind is MultinomialNB:
        shares = random.dirichlet(np.ones(features), shape[:2])
        return lambda y: random.multinomial(
            features // 2, shares[0, y]
        ), lambda x: np.log(shares) @ x
    probs = random.dirichlet(np.ones(2 if kind is BernoulliNB else 3), shape)
    return (
        lambda y: random.multinomial(1, probs[0, y]).argmax(axis=-1),
        lambda x: np.log(probs[:, :, np.arange(features), x]).sum(axis=2),
    )


@each_kind
def test_intervals_hold_the_true_log_odds_as_often_as_they_claim(kind):
    """With many features and few rows, draws that ignore the row itself fall well short."""
    random, y, held = np.random.default_rng(0), np.arange(6) % 2, []
    for seed in range(100):
        rows, score = drawn_world(kind, random, 1, 40)
        model = made(kind).set_params(class_alpha=1e12).fit(rows(y), y)
        new = rows(random.integers(2, size=6))
        low, high = model.credible_interval(new, 0.8, log_odds=True, draws=60, seed=seed)
        truth = np.array([np.diff(score(row))[0, 0] for row in new])
        held.append((low[:, 1] < truth) & (truth < high[:, 1]))
    assert np.mean(held) == pytest.approx(0.8, abs=0.05)


@each_kind
def test_they_match_draws_from_the_prior_weighted_by_everything_seen(kind):
    random, y = np.random.default_rng(0), np.array([0, 0, 1])
    X = {GaussianNB: [[0.5, 1], [1, 0], [-1, 0.5]], MultinomialNB: [[2, 0], [1, 1], [0, 1]]}
    X = np.array(X.get(kind, [[1, 0], [1, 1], [0, 1]]))
    new = {GaussianNB: [2.5, -2], MultinomialNB: [1, 4]}.get(kind, [0, 0])
    score, classes = drawn_world(kind, random, 100_000, 2)[1], random.dirichlet([3, 2], 100_000)
    joint = score(new) + np.log(classes)
    seen = sum(score(row)[:, label] for row, label in zip(X, y, strict=True))
    weights, probs = special.softmax(seen + np.logaddexp(*joint.T)), special.softmax(joint, axis=1)
    model = made(kind).fit(X, y)
    same(model.predict_proba([new])[0], weights @ probs, 0.01)
    ends = np.ravel(model.credible_interval([new], 0.6, draws=20_000))[::2]
    same([weights @ (probs[:, 0] < end) for end in ends], [0.2, 0.8], 0.015)
    aleatoric = weights @ stats.entropy(probs, axis=1)
    same(model.aleatoric([new], draws=20_000), aleatoric, 0.01)
    same(model.epistemic([new], draws=20_000), stats.entropy(weights @ probs) - aleatoric, 0.01)


@each_kind
def test_the_parts_sum_to_the_entropy_and_more_data_removes_one(kind):
    X, y = sample(kind)
    few, many = (kind().fit(X, y, weight) for weight in (1, 1000))
    epistemic = few.epistemic(X[:9], draws=200)
    same(
        few.aleatoric(X[:9], draws=200) + epistemic, stats.entropy(few.predict_proba(X[:9]), axis=1)
    )
    assert 0 < many.epistemic(X[:9], draws=200).sum() < epistemic.sum() / 100


@each_kind
def test_a_rows_interval_depends_on_its_seed_alone(kind, monkeypatch):
    X, y = sample(kind)
    model = kind().fit(X, y)
    expected = np.array(model.credible_interval(X[:6], draws=50))
    assert not np.allclose(model.credible_interval(X[:6], draws=50, seed=1), expected)
    monkeypatch.setattr(doubt, "_NUMBERS", 300)
    same(model.credible_interval(sparse.csr_array(X[5::-1]), draws=50), expected[:, ::-1])


@pytest.mark.parametrize("kind", [BernoulliNB, CategoricalNB, GaussianNB])
def test_a_row_of_gaps_has_the_classes_own_interval(kind):
    X, _ = sample(kind, 12)
    low, high = kind().fit(X, np.arange(12) < 3).credible_interval(np.full((1, 7), np.nan))
    same([low[0, 1], high[0, 1]], stats.beta(4, 10).interval(0.9), 0.02)


def test_log_odds_keep_their_width_where_probabilities_round_to_one():
    X = np.repeat([[0] * 300, [1] * 300], 20, axis=0)
    model = BernoulliNB().fit(X, X[:, 0])
    low, high = model.credible_interval(X[-1:], log_odds=True, draws=200)
    assert 900 < low[0, 1] < high[0, 1] - 30 < 1300
    same(low[0, 0], -high[0, 1])


def test_a_wide_models_absent_words_are_pooled_with_no_change_to_its_intervals():
    random, y = np.random.default_rng(0), np.arange(40) % 2
    X = np.column_stack([y, random.random((40, 400)) < 0.02])  # The first is far from normal.
    new = np.vstack([X[:2], np.where(np.arange(401) < 395, np.nan, 0)])
    new[0, 0], new[0, 300:320] = 0, np.nan
    model, rows = BernoulliNB(fit_prior=False).fit(X, y), sparse.csr_array(new)
    ends = np.array(model.credible_interval(rows, 0.8, log_odds=True, draws=3000))[..., 1]
    seen = np.array([X[y == label].sum(axis=0) for label in (0, 1)])
    for row, own, probs in zip(new, ends.T, model.predict_proba(new), strict=True):
        present, absent = row == 1, row == 0
        kept, joins = present | absent, random.multinomial(1, probs, 3000)[..., None]
        alike = np.where(present, seen + 1, 21 - seen)[:, kept]
        odds = np.diff(np.log(random.beta(alike + joins, 22 - alike)).sum(axis=2))
        same((odds < own).mean(axis=0), [0.1, 0.9], 0.025)
    alone = model.credible_interval(new[:1], 0.8, log_odds=True, draws=3000)
    same(np.array(alone)[:, 0, 1], ends[:, 0])
    same(rows.toarray(), new)
    assert model._fit.likelihood._pool.suits(1.0 * (rows != 0)).tolist() == [True, True, False]


@pytest.mark.parametrize("kind", [BernoulliNB, CategoricalNB, MultinomialNB])
def test_a_small_alpha_gives_log_odds_beyond_a_floats_range(kind):
    """The second class never had the word, so its log chance is about an exponential / −alpha."""
    X = np.array([[1], [0]]) if kind is not MultinomialNB else np.eye(2)
    model = kind(alpha=1e-3).fit(X, [0, 1])
    ends = np.ravel(model.credible_interval(X[:1], 0.5, log_odds=True, draws=20_000))[::2]
    np.testing.assert_allclose(ends, stats.expon(scale=1000).interval(0.5), rtol=0.05)


def test_classes_worth_almost_no_cases_still_give_numbers():
    X, y = sample(BernoulliNB)
    assert np.isfinite(BernoulliNB(class_alpha=0).fit(X, y, 1e-5).credible_interval(X[:2])).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"level": 90}, "level"), ({"level": 0.9999}, "from 19999 up"), ({"seed": -1}, "seed")],
)
def test_a_bad_request_is_refused(options, message):
    X, y = sample(BernoulliNB)
    with pytest.raises(sp.DataError, match=message):
        BernoulliNB().fit(X, y).credible_interval(X, **options)
    with pytest.raises(sp.TooLarge):
        BernoulliNB().fit(X, y).epistemic(X, draws=10**10)
