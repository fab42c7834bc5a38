"""Where NumPyro or JAX would give a wrong number without a word."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import sepset as sp

PAIR = np.array([1.0, 2.0])


def given_x(function):
    return sp.BayesianNetwork(sp.Input("x"), sp.Random("y", function))


def chain(parent, function):
    return sp.BayesianNetwork(sp.Random("z", parent), sp.Random("y", function))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: dist.Normal(jnp.log(1.5 - x), 1),
        lambda x: dist.Uniform(x, 1.5),
        lambda x: dist.ZeroInflatedDistribution(dist.Poisson(1.5 - x), gate=0.5),
        lambda x: dist.Normal(jnp.asarray(PAIR)[x.astype(int)], 1),
        lambda x: dist.Normal(jnp.array([1, 2])[jnp.array([0, x], int)]),
    ],
)
def test_an_invalid_distribution_names_its_row(function):
    with pytest.raises(sp.ModelError, match=r"row 1: .* invalid distribution"):
        given_x(function).predict({"x": [1, 2]}, "y")


def test_a_look_up_that_is_not_used_may_stray():
    model = given_x(lambda x: dist.Normal(jnp.where(x < 2, jnp.asarray(PAIR)[x.astype(int)], 9)))
    assert model.predict({"x": [1, 7]}, "y").mean("y").tolist() == [2, 9]


def test_a_chance_of_0_or_1_is_certain_unless_it_was_rounded():
    cases = {"x": [0, 1, 1], "y": [1, 0, 1]}
    found = given_x(lambda x: dist.Bernoulli(x)).log_prob(cases)
    assert_allclose(found, [-np.inf, -np.inf, 0], atol=1e-15)
    squashed = given_x(lambda x: dist.Bernoulli(1 / (1 + jnp.exp(-40 * x))))
    assert -40 <= squashed.log_prob(cases)[1] < -36


def test_a_waiting_time_may_be_0():
    found = given_x(lambda x: dist.Exponential(x)).log_prob({"x": [2, 2], "y": [0, -1]})
    assert_allclose(found, stats.expon(scale=0.5).logpdf([0, -1]))


def test_a_cauchy_variable_has_no_mean_and_is_filled_by_its_median():
    prediction = given_x(lambda x: dist.Cauchy(x, 1)).predict({"x": [1, 2], "y": [None, 5]})
    assert_allclose([prediction.mean("y"), prediction.sd("y")], [[np.nan, 5], [np.inf, 0]])
    assert_allclose(prediction.filled()["y"], [1, 5], atol=1e-6)


def test_a_total_may_be_an_input():
    belief = given_x(lambda x: dist.Binomial(x, 0.25)).query("y", {"x": 40})
    assert_allclose([belief.mean, belief.variance], stats.binom(40, 0.25).stats())


def test_the_variance_that_lies_in_a_latents_tails():
    belief = chain(dist.Normal(0, 2), lambda z: dist.Normal(jnp.exp(z), 1)).query("y")
    mean, variance = stats.lognorm(2).stats()
    assert_allclose([belief.mean, belief.variance], [mean, 1 + variance], rtol=0.02)


def test_a_function_may_fail_where_its_parent_hardly_goes():
    belief = chain(dist.Normal(5, 1), lambda z: dist.Normal(z, z**0.5)).query("y")
    assert_allclose([belief.mean, belief.variance], [5, 6], rtol=1e-3)


def test_rare_evidence_of_a_hidden_count():
    model = chain(dist.Poisson(10.0), lambda z: dist.Binomial(z, 0.5))
    assert_allclose(model.log_prob({"y": [5, 30]}), stats.poisson(5).logpmf([5, 30]), atol=0.1)


def test_do_sets_a_count_as_an_integer():
    model = chain(dist.Poisson(1.0), lambda z: dist.Normal(jnp.asarray(PAIR)[z], 1))
    assert model.query("y", do={"z": 1}).mean == 2
    with pytest.raises(sp.DataError, match="whole number"):
        model.query("y", do={"z": 0.5})


def test_a_fractional_count_is_impossible_beside_a_gap():
    model = chain(dist.Binomial(2, np.array([0.5, 0.5])), lambda z: dist.Normal(z.sum(), 1))
    found = model.log_prob({"z": [[1, np.nan], [1.5, np.nan]], "y": [1, 1]})
    density = 0.5 * stats.binom(2, 0.5).pmf([0, 1, 2]) @ stats.norm.pdf([0, 1, 2])
    assert_allclose(found, [np.log(density), -np.inf])


def test_a_mask_is_refused():
    with pytest.raises(sp.ModelError, match="leave those cells empty"):
        given_x(lambda x: dist.Normal().mask(x > 0))


def test_fitting_with_a_shifted_prior_and_rows_that_do_not_count():
    shifted = dist.TransformedDistribution(
        dist.Exponential(1.0), dist.transforms.AffineTransform(50.0, 2.0)
    )
    model = sp.BayesianNetwork(
        sp.Parameter("rate", shifted),
        sp.Input("x"),
        sp.Random("n", lambda rate, x: dist.Poisson(rate * x)),
        sp.Random("y", lambda n: dist.Binomial(n, 0.5)),
    )
    rows = {"x": [1, -1, 1], "n": [70, 70, None], "y": [30, 30, None]}
    rates = model.fit(rows, seed=0, weights=[1, 0, 1]).draws(4000, seed=0)["rate"]
    grid = np.linspace(50, 120, 7001)
    density = stats.expon(50, 2).pdf(grid) * stats.poisson(grid).pmf(70)
    assert rates.mean() == pytest.approx(np.average(grid, weights=density), abs=0.3)
