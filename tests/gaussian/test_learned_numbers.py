import numpy as np
import pandas as pd
import pytest
from gaussian.dense import Dense, gappy
from numpy.testing import assert_allclose
from scipy import stats

import sepset as sp
from sepset.data.observed import Observed
from sepset.inference.gaussian.draws import drawn
from sepset.learning.mixed import conjugate

LG, WEAK = sp.LinearGaussian, sp.NormalInverseGamma()
MEAN, PRECISION = np.array([1.0, -0.5, 0.2]), np.array([[2, 0.3, 0], [0.3, 1, 0], [0, 0, 0.5]])
STATED = sp.NormalInverseGamma(MEAN, PRECISION, 3.0, 2.0)


def regression(prior, inputs="ab"):
    return sp.BayesianNetwork(*map(sp.Input, inputs), LG("y", parents=list(inputs), prior=prior))


def points(n, seed):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": b, "y": 1 + 2 * a - b + 0.5 * noise})


def design(frame):
    return np.column_stack([np.ones(len(frame)), frame.a, frame.b])


def textbook(train):
    """The posterior's mean, its covariance over the noise's variance, its shape and its rate."""
    x, y = design(train), train.y.to_numpy()
    precision = PRECISION + x.T @ x
    mean = np.linalg.solve(precision, PRECISION @ MEAN + x.T @ y)
    rate = 2 + (y @ y + MEAN @ PRECISION @ MEAN - mean @ precision @ mean) / 2
    return mean, np.linalg.inv(precision), 3 + len(y) / 2, rate


def test_regression_is_its_student_t():
    train, test = points(12, 0), points(5, 1)
    mean, covariance, shape, rate = textbook(train)
    centres, leverage = design(test) @ mean, np.diag(design(test) @ covariance @ design(test).T)
    outcome = stats.t(2 * shape, centres, np.sqrt(rate / shape * (1 + leverage)))
    line = stats.t(2 * shape, centres, np.sqrt(rate / shape * leverage))
    posterior = regression(STATED).fit(train)
    answers = posterior.predict(test, "y")
    assert answers.exact
    assert posterior.scores(test).errors is None
    assert_allclose(posterior.log_prob(test), outcome.logpdf(test.y))
    assert_allclose([answers.mean("y"), answers.sd("y")], [centres, outcome.std()])
    assert_allclose(answers.prediction_interval("y", 0.9), outcome.interval(0.9))
    assert_allclose(answers.credible_interval("y", 0.8), line.interval(0.8))
    assert_allclose(answers.epistemic("y"), line.var())
    assert_allclose(answers.aleatoric("y"), rate / (shape - 1))
    rows = Observed.of(5, {name: test[name].to_numpy() for name in "ab"})
    below = posterior._exact.answerer.chances_below(rows, "y", test.y.to_numpy())
    assert_allclose(below, [outcome.cdf(test.y)] * 2)
    draws = answers.draws("y", 4000, seed=0)
    assert stats.kstest(outcome.cdf(draws)[:, 0], "uniform").pvalue > 0.001


def test_parameter_draws_and_the_joint_score():
    train, test = points(12, 0), points(5, 1)
    mean, covariance, shape, rate = textbook(train)
    model = regression(STATED).fit(train)._mixed.model
    draws = drawn(model, "y", 20_000, np.random.default_rng(0))
    assert stats.kstest(draws["y | sd"] ** 2, stats.invgamma(shape, scale=rate).cdf).pvalue > 0.001
    assert_allclose(np.cov(draws["y | coefficients"].T), covariance * rate / (shape - 1), atol=3e-3)
    x = design(test)
    joint = stats.multivariate_t(
        x @ mean, rate / shape * (np.eye(5) + x @ covariance @ x.T), 2 * shape
    )
    rows = Observed.of(5, {name: test[name].to_numpy() for name in test})
    assert conjugate.log_marginal(model, "y", rows) == pytest.approx(joint.logpdf(test.y))
    fixed = sp.BayesianNetwork(sp.Input("a"), LG("y", 1, {"a": 2}, 3))._model
    expected = stats.norm.logpdf(test.y, 1 + 2 * test.a, 3).sum()
    assert conjugate.log_marginal(fixed, "y", rows) == pytest.approx(expected)


def test_tables_keep_their_fixed_rows_and_their_zeros():
    table = sp.Table("t", list("abc"), [[0.5, 0.5, 0], [0.2, 0.3, 0.5]], ["s"], experience=[2, 0])
    network = sp.BayesianNetwork(sp.Input("s", [0, 1]), table)
    posterior = network.fit({"s": [0, 0, 1], "t": list("aac")})
    assert_allclose(posterior._mixed.model.conditionals["t"], [[0.75, 0.25, 0], [0.2, 0.3, 0.5]])
    score = conjugate.log_marginal(network._model, "t", posterior._mixed.rows)
    assert score == pytest.approx(np.log(1 / 2 * 2 / 3 * 0.5))
    draws = drawn(posterior._mixed.model, "t", 4000, np.random.default_rng(0))["t"]
    assert stats.kstest(draws[:, 0, 0], stats.beta(3, 1).cdf).pvalue > 0.001
    assert (draws[:, 1] == [0.2, 0.3, 0.5]).all()
    assert not draws[:, 0, 2].any()
    with pytest.raises(sp.ImpossibleEvidence, match="row 1 is impossible: s=0, t=c"):
        network.fit({"s": [0, 0], "t": list("ac")})
    assert network.fit({"s": [0, 0], "t": list("ac")}, weights=[1, 0]).diagnostics.cases == 1


def test_a_row_that_is_impossible_through_a_gap():
    network = sp.BayesianNetwork(
        sp.Table("a", [0, 1], sp.Dirichlet()),
        sp.Deterministic("b", [0, 1], lambda a: a, latent=True),
        sp.Deterministic("c", [0, 1], lambda b: b),
        LG("y", prior=WEAK),
    )
    with pytest.raises(sp.ImpossibleEvidence, match="row 2"):
        network.fit({"a": [0, 1, 1], "c": [0, 1, 0], "y": [1.0, 2.0, 4.0]})


@pytest.mark.parametrize("prior", [STATED, WEAK])
def test_an_update_or_a_weight_equals_one_fit(prior):
    train, test = points(40, 2), points(5, 3)
    first = regression(prior).fit(train[:15])
    whole = first.prior.fit(train).log_prob(test)
    assert_allclose(first.update(train[15:]).log_prob(test), whole)
    chained = sp.BayesianNetwork(*first._mixed.model.nodes).fit(train[15:])
    assert_allclose(chained.log_prob(test), whole)
    weights = np.arange(40) % 3
    repeated = regression(prior).fit(train.loc[train.index.repeat(weights)])
    assert_allclose(
        regression(prior).fit(train, weights=weights).log_prob(test), repeated.log_prob(test)
    )


@pytest.mark.parametrize("size", [12, 100])
def test_intervals_cover(size):
    """Each of many groups is a regression of its own, with its own scale."""
    groups, random = 1000, np.random.default_rng(size)
    scales, slopes = 10 ** random.uniform(-3, 3, groups), random.normal(0, 5, groups)

    def rows(each):
        g = np.arange(groups).repeat(each)
        a, b, noise = random.normal(size=(3, len(g)))
        mean = scales[g] * (7 + slopes[g] * a + b)
        return {"g": g, "a": a, "b": b, "y": mean + scales[g] * noise}, mean

    inputs = sp.Input("g", range(groups)), sp.Input("a"), sp.Input("b")
    network = sp.BayesianNetwork(*inputs, LG("y", parents=list("agb"), prior=WEAK))
    posterior, (test, mean) = network.fit(rows(size)[0]), rows(4)
    answers = posterior.predict(test, "y")
    for (low, high), truth in [
        (answers.prediction_interval("y", 0.9), test["y"]),
        (answers.credible_interval("y", 0.9), mean),
    ]:
        assert 0.87 < np.mean((low < truth) & (truth < high)) < 0.93


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-6, 0), (1e9, 0), (1, 2000), (3600, 1.7e9), (1, 1e9)]
)
def test_the_weak_prior_ignores_units_and_offsets(unit, offset):
    train, test = points(30, 4), points(5, 5)
    plain = regression(WEAK).fit(train).predict(test, "y")
    moved = regression(WEAK).fit(train * unit + offset).predict(test * unit + offset, "y")
    assert_allclose((moved.mean("y") - offset) / unit, plain.mean("y"), atol=1e-5)
    assert_allclose(moved.sd("y") / unit, plain.sd("y"), rtol=1e-5)


def test_the_weak_prior_leaves_tiny_noise_and_a_curve_in_years_alone():
    years = np.linspace(1990, 2020, 200)
    curve, noise = (years - 2005) ** 2, np.random.default_rng(0).normal(0, 1e-4, 200)
    train = {"a": years, "b": years**2, "y": curve + noise}
    answers = regression(WEAK).fit(train).predict(train, "y")
    assert_allclose(answers.mean("y"), curve, atol=4e-5)
    assert_allclose(answers.sd("y"), 1e-4, rtol=0.1)


@pytest.mark.parametrize("change", [{"b": 0.1}, {"b": 0.0}, {"b": lambda f: 2 * f.a}, {"y": 3.0}])
@pytest.mark.parametrize("size", [1, 3, 200])
def test_constant_and_repeated_columns(change, size):
    train = points(size, 6).assign(**change)
    answers = regression(WEAK).fit(train).predict(train, "y")
    assert np.isfinite(answers.sd("y")).all()
    assert (abs(answers.mean("y") - train.y) < 4 * answers.sd("y")).all()
    if size > 3:
        fitted = design(train) @ np.linalg.lstsq(design(train), train.y)[0]
        assert_allclose(answers.mean("y"), fitted, atol=0.01)


@pytest.fixture(scope="module")
def classes():
    random = np.random.default_rng(7)
    g = random.integers(2, size=30)
    x = random.normal(2 * g, 1 + g)
    prior = sp.NormalInverseGamma(0, 0.1, 2, 2)
    network = sp.BayesianNetwork(
        sp.Table("g", [0, 1], sp.Dirichlet()),
        LG("x", parents=["g"], prior=prior),
        LG("y", parents=["x"], prior=prior),
    )
    posterior = network.fit({"g": g, "x": x, "y": random.normal(x, 1)}, seed=0)
    students = []
    for own in (x[g == 0], x[g == 1]):
        count, shape = 0.1 + len(own), 2 + len(own) / 2
        rate = 2 + (own @ own - own.sum() ** 2 / count) / 2
        students.append(
            stats.t(2 * shape, own.sum() / count, np.sqrt(rate / shape * (1 + 1 / count)))
        )
    return posterior, (np.bincount(g) + 1) / 32, students


def test_a_hidden_class_gives_an_exact_mixture_of_students(classes):
    posterior, shares, students = classes
    joint = shares * [student.pdf(1.0) for student in students]
    belief = posterior.query("g", {"x": 1.0, "y": 0.5})
    assert belief.exact
    assert belief[1] == pytest.approx(joint[1] / joint.sum())
    assert posterior.log_prob({"x": 1.0}) == pytest.approx(np.log(joint.sum()))
    x = posterior.query("x")
    assert x.exact
    assert x.variance + x.mean**2 == pytest.approx(shares @ [s.moment(2) for s in students])
    assert shares @ [s.cdf(x.quantile(0.99)) for s in students] == pytest.approx(0.99)


def test_the_split_of_a_mixture_matches_independent_draws(classes):
    posterior, random = classes[0], np.random.default_rng(1)
    shares = drawn(posterior._mixed.model, "g", 50_000, random)["g"]
    means, sd = drawn(posterior._mixed.model, "x", 50_000, random).values()
    x = posterior.query("x")
    assert x.epistemic == pytest.approx((shares * means[..., 0]).sum(axis=1).var(), rel=0.08)
    assert x.epistemic + x.aleatoric == pytest.approx(x.variance)
    joint = shares * stats.norm.pdf(1.0, means[..., 0], sd)
    weights, chances = joint.sum(axis=1), joint[:, 1] / joint.sum(axis=1)
    g = posterior.query("g", {"x": 1.0})
    noise = np.average(stats.bernoulli.entropy(chances), weights=weights)
    assert g.aleatoric == pytest.approx(noise, abs=0.003)
    low, high = g.credible_interval(0.9)[1]
    assert np.average((low < chances) & (chances < high), weights=weights) == pytest.approx(
        0.9, abs=0.02
    )


def test_a_gap_in_a_learned_parent_is_integrated_over_weighted_draws(classes):
    posterior, grid = classes[0], np.linspace(-15, 20, 701)
    density = np.exp(posterior.log_prob({"x": grid, "y": np.full(701, 5.0)})) * 0.05
    cases = {"x": [None, 1.0], "y": [5.0, 5.0]}
    answers, scores = posterior.predict(cases), posterior.scores(cases)
    assert not answers.exact
    assert abs(scores.log_probs[0] - np.log(density.sum())) < 4 * scores.errors[0] < 0.06
    mean = np.average(grid, weights=density)
    assert answers.mean("x") == pytest.approx([mean, 1], abs=0.02)
    assert answers.sd("x") ** 2 == pytest.approx(
        [float(np.cov(grid, aweights=density, ddof=0)), 0], rel=0.03
    )
    low = answers.prediction_interval("x", 0.8)[0]
    assert np.interp(low[0], grid + 0.025, density.cumsum() / density.sum()) == pytest.approx(
        0.1, abs=0.01
    )
    assert posterior.sample(10_000, {"y": 5.0}, seed=0).x.mean() == pytest.approx(mean, abs=0.05)
    assert scores.errors[1] == 0
    assert answers.probs("g")[1, 1] == pytest.approx(posterior.query("g", {"x": 1.0})[1])


def nearly_known(network, learned):
    """With priors worth so many cases that they leave the numbers as they are."""
    nodes = []
    for node in network.uncertain(1e14)._model.nodes:
        if node.name in learned:
            lines = network.lines(node.name)
            prior = sp.NormalInverseGamma(lines.coefficients, 1e14, 1e14, 1e14 * lines.sd**2)
            node = LG(node.name, parents=node.parents, prior=prior)
        nodes.append(node)
    return sp.BayesianNetwork(*nodes)


@pytest.mark.parametrize("seed", range(4))
def test_rows_with_and_without_closed_forms_agree_with_known_numbers(seed):
    known = Dense(seed).network
    network = nearly_known(known, [f"x{seed}", f"x{(seed + 2) % 5}"])
    cases = gappy(known, 8, seed, share=0.3)
    found, expected = network.predict(cases), known.predict(cases)
    assert np.isinf(found.effective_draws("d0")).any()
    assert not found.exact
    assert_allclose(found.to_frame(), expected.to_frame(), atol=1e-5)
    assert_allclose(network.log_prob(cases), known.log_prob(cases), atol=1e-5)
    name = f"x{seed + 1}"
    assert_allclose(found.prediction_interval(name), expected.prediction_interval(name), atol=1e-5)
    assert_allclose(found.credible_interval(name), [expected.mean(name)] * 2, atol=1e-4)
    assert_allclose(found.aleatoric(name), expected.sd(name) ** 2, atol=1e-5)
    joint = [each.query(["x4", "x0"], {"x2": 1.0}).covariance for each in (network, known)]
    assert_allclose(*joint, atol=1e-5)


def test_an_intervention_cuts_a_learned_node_from_its_parents(classes):
    posterior, shares, _ = classes
    forced, seen = posterior.marginals(do={"x": 3.0}), posterior.query("y", {"x": 3.0})
    assert forced.exact
    assert forced["g"][1] == pytest.approx(shares[1])
    assert forced["y"].credible_interval() == pytest.approx(seen.credible_interval())


def test_a_prior_with_no_variance_says_so():
    belief = sp.BayesianNetwork(LG("y", prior=sp.NormalInverseGamma(2, 1, 0.75, 1))).query("y")
    assert (belief.mean, belief.sd) == (2, np.inf)
    assert belief.prediction_interval() == pytest.approx(
        stats.t.interval(0.9, 1.5, 2, (2 / 0.75) ** 0.5)
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: regression(WEAK).query("y", {"a": 1, "b": 1}), "scale from training data"),
        (lambda: sp.NormalInverseGamma(precision=1), "no `shape`"),
        (lambda: regression(sp.NormalInverseGamma([0, 0], 1, 1, 1)), "prior mean of 'y' has shape"),
        (lambda: regression(sp.NormalInverseGamma(0, -1, 1, 1)), "positive definite"),
        (lambda: regression(sp.NormalInverseGamma(0, 1, 0, 1)), "positive shape and rate"),
        (lambda: regression(sp.NormalInverseGamma(np.nan, 1, 1, 1)), "must be finite"),
        (lambda: LG("y", sd=1, prior=WEAK), "cannot have an intercept"),
        (lambda: LG("y", prior=sp.Dirichlet()), "must be a NormalInverseGamma"),
        (
            lambda: sp.BayesianNetwork(
                sp.Input("s", [0, 1]), sp.NoisyOr("t", [0, 1], {"s": sp.Dirichlet()})
            ).fit({"s": [1], "t": [1]}),
            "only a Table's can be learned",
        ),
    ],
)
def test_bad_priors(make, message):
    with pytest.raises(sp.ModelError, match=message):
        make()
