"""Hidden variables of models with known parameters, against grids and enumeration."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats

import sepset as sp
from sepset.inference.traced.sites import Sites

GRID = np.linspace(-8, 8, 400_001)


def one_latent(mean, noise, prior=None):
    return sp.BayesianNetwork(
        sp.Random("z", prior or dist.Normal(0, 1), latent=True),
        sp.Random("y", lambda z: dist.Normal(mean(z), noise)),
    )


@pytest.mark.parametrize(
    ("mean", "affine"),
    [
        (lambda z: 2 * z / 3 - 1, True),
        (lambda z: jnp.stack([z, -z]) @ jnp.array([1.0, 3.0]), True),
        (lambda z: jnp.where(jnp.pi > 3, z, 0.0), True),
        (lambda z: z * z, False),
        (lambda z: 1 / z, False),
        (lambda z: z + jnp.floor(z), False),
        (lambda z: jnp.where(z > 50, 0.0, z), False),
        (lambda z: z.astype(int) * 1.0, False),
        (jax.nn.relu, False),
    ],
)
def test_only_what_is_straight_everywhere_is_integrated_in_closed_form(mean, affine):
    assert Sites(one_latent(mean, 1.0)._model).is_affine("y", {"z"}) == affine


@pytest.mark.parametrize(
    ("mean", "noise"),
    [(lambda z: (z - 0.3) ** 2, 0.02), (lambda z: np.e**z - z**3 / 2, 0.2)],
)
def test_a_latent_with_several_explanations(mean, noise):
    model, ys = one_latent(mean, noise), np.array([0.3, 1.2, 2.5, 4.0])
    joint = stats.norm.pdf(GRID) * stats.norm(mean(GRID), noise).pdf(ys[:, None])
    exact, scores = np.log(np.trapezoid(joint, GRID)), model.scores({"y": ys})
    assert scores.log_probs == pytest.approx(exact, abs=0.01)
    assert (abs(scores.log_probs - exact) < 5 * scores.errors).all()
    expected = joint @ GRID / joint.sum(axis=1)
    assert model.predict({"y": ys}, "z").mean("z") == pytest.approx(expected, abs=0.03)


def test_a_straight_function_that_cannot_be_proved_so_with_narrow_noise():
    loadings = np.array([[1.0, 0.5], [-0.3, 2.0], [0.7, 0.7]])
    model = one_latent(lambda z: jnp.log(jnp.exp(loadings @ z)), 1e-3, dist.Normal().expand([2]))
    truth = stats.multivariate_normal(np.zeros(3), loadings @ loadings.T + 1e-6 * np.eye(3))
    rows = truth.rvs(20, np.random.default_rng(0))
    assert model.log_prob({"y": rows}) == pytest.approx(truth.logpdf(rows), abs=0.01)


def test_a_positive_latent_and_a_count():
    model = sp.BayesianNetwork(
        sp.Random("rate", dist.Gamma(3.0, 0.5), latent=True),
        sp.Random("n", lambda rate: dist.Poisson(rate)),
    )
    counts = stats.nbinom(3, 1 / 3)
    found = model.log_prob({"n": [0, 4, 30, 2.5, -1]})
    assert found == pytest.approx([*counts.logpmf([0, 4, 30]), -np.inf, -np.inf], abs=0.01)
    belief = model.query("n")
    assert not belief.exact
    assert (belief.mean, belief.variance) == pytest.approx(counts.stats(), rel=0.04)
    assert belief.quantile(0.5) == counts.median()
    assert model.query("rate", {"n": 30}).mean == pytest.approx(33 / 1.5, rel=0.01)


def test_a_hidden_count_is_sampled():
    model = sp.BayesianNetwork(
        sp.Random("n", dist.Poisson(6.0)), sp.Random("k", lambda n: dist.Binomial(n, 0.5))
    )
    assert model.log_prob({"k": [1, 3]}) == pytest.approx(stats.poisson(3).logpmf([1, 3]), abs=0.03)


def test_tables_and_functions_with_every_pattern_of_gaps():
    random = np.random.default_rng(1)
    a, b, c = (random.dirichlet(np.ones(s[-1]), s[:-1]) for s in [(2,), (2, 3), (3, 2, 2)])
    b[0] = [0, 0.4, 0.6]
    means = np.array([-1.0, 0.5, 2.0])
    model = sp.BayesianNetwork(
        sp.Table("a", [0, 1], a),
        sp.Table("b", [0, 1, 2], b, ["a"]),
        sp.Table("c", [0, 1], c, ["b", "a"]),
        sp.Random("u", lambda b: dist.Normal(jnp.asarray(means)[b], 0.7)),
        sp.LinearGaussian("v", {0: 1.0, 1: -1.0}, {"u": 2.0}, 0.5, ["c"]),
    )

    def density(i, j, k, u, v):
        covariance = np.array([[0.49, 0.98], [0.98, 4 * 0.49 + 0.25]])
        centre, seen = (
            np.array([means[j], 1 - 2 * k + 2 * means[j]]),
            [u is not None, v is not None],
        )
        chance = a[i] * b[i, j] * c[j, i, k]
        if not any(seen):
            return chance
        normal = stats.multivariate_normal(centre[seen], covariance[np.ix_(seen, seen)])
        return chance * normal.pdf([x for x in (u, v) if x is not None])

    def total(row):
        states = (range(n) if s is None else [s] for s, n in zip(row, (2, 3, 2), strict=False))
        return sum(density(*each, *row[3:]) for each in itertools.product(*states))

    rows = list(itertools.product([None, 0], [None, 0, 2], [None, 1], [None, 0.3], [None, -0.8]))
    cases = dict(zip("abcuv", map(list, zip(*rows, strict=True)), strict=True))
    assert np.exp(model.log_prob(cases)) == pytest.approx(list(map(total, rows)), rel=1e-9)

    chances = np.array([total((None, j, None, None, -0.8)) for j in range(3)])
    belief = model.query("b", {"v": -0.8})
    assert belief.exact
    assert belief.probs == pytest.approx(chances / chances.sum())
    soft = model.query("a", {"v": -0.8, "b": {0, 2}})[1]
    weights = [sum(total((i, j, None, None, -0.8)) for j in (0, 2)) for i in (0, 1)]
    assert soft == pytest.approx(weights[1] / sum(weights))
    drawn, hidden = model.sample(20_000, {"v": -0.8}, seed=0), model.query("u", {"v": -0.8})
    assert drawn["b"].value_counts(normalize=True, sort=False).tolist() == pytest.approx(
        belief.probs, abs=0.015
    )
    assert (drawn["u"].mean(), drawn["u"].std()) == pytest.approx(
        (hidden.mean, hidden.sd), abs=0.02
    )
    assert not ((drawn["a"] == 0) & (drawn["b"] == 0)).any()
    with pytest.raises(sp.ImpossibleEvidence) as caught:
        model.query("v", {"a": 0, "b": 0, "u": 1.0})
    assert caught.value.findings == {"a": 0, "b": 0}


def test_a_correlated_array_with_gaps():
    covariance = np.array([[2.0, 0.8, 0.3], [0.8, 1.0, -0.4], [0.3, -0.4, 1.5]])
    model = sp.BayesianNetwork(
        sp.Random("x", lambda: dist.MultivariateNormal(np.ones(3), covariance))
    )
    belief = model.query("x", {"x": [2.0, None, None]})
    assert belief.exact
    assert belief.mean == pytest.approx(1 + covariance[0] / 2)
    assert belief.variance == pytest.approx(np.diag(covariance) - covariance[0] ** 2 / 2, abs=1e-12)
    assert model.log_prob({"x": [2.0, None, None]}) == pytest.approx(
        stats.norm(1, 2**0.5).logpdf(2)
    )


def test_an_array_of_hidden_bits():
    chances, effects = np.array([0.2, 0.5, 0.7]), np.array([1.0, -2.0, 4.0])
    model = sp.BayesianNetwork(
        sp.Random("bits", dist.Bernoulli(chances)),
        sp.Random("y", lambda bits: dist.Normal(bits @ effects, 1.0)),
    )
    bits = np.array([(1, j, k) for j in (0, 1) for k in (0, 1)])
    joint = stats.bernoulli(chances).pmf(bits).prod(axis=1) * stats.norm(bits @ effects).pdf(2.0)
    belief = model.query("bits", {"bits": [1, None, None], "y": 2.0})
    assert belief.mean == pytest.approx(joint @ bits / joint.sum())


def test_an_invalid_distribution_is_never_an_answer():
    model = sp.BayesianNetwork(sp.Input("p"), sp.Random("y", lambda p: dist.Bernoulli(p)))
    with pytest.raises(sp.ModelError, match=r"row 1: .*invalid distribution"):
        model.predict({"p": [0.5, 1.3]}, "y")


def test_an_intervention_cuts_the_parents():
    model = sp.BayesianNetwork(
        sp.Random("u", dist.Normal(0, 1)),
        sp.Random("x", lambda u: dist.Normal(u, 1)),
        sp.Random("y", lambda x, u: dist.Normal(x + 2 * u, 1)),
    )
    seen, done = model.query("y", {"x": 1.0}), model.query("y", do={"x": 1.0})
    assert (seen.mean, seen.variance, done.mean, done.variance) == pytest.approx((2, 3, 1, 5))
