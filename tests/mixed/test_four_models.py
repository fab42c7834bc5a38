"""The four models, against their predictives in closed form under the same parameter draws."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

import sepset as sp

ALL = 4000


def coverage(prediction, name, truth):
    low, high = prediction.prediction_interval(name, 0.9)
    return ((low <= truth) & (truth <= high)).mean()


def line_rows(n, seed, spread=0.8, noise=0.3):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return {"x": x, "y": 1.5 * x + random.normal(0, np.hypot(spread, noise), n)}


def test_regression_matches_its_student_t():
    model = sp.BayesianNetwork(
        sp.Parameter("variance", dist.InverseGamma(2.0, 1.0)),
        sp.Parameter("line", lambda variance: dist.Normal(0, jnp.sqrt(4 * variance)).expand([2])),
        sp.Input("x"),
        sp.Random("y", lambda x, line, variance: dist.Normal(line[0] + line[1] * x, variance**0.5)),
    )
    train, new = line_rows(12, 0), {"x": [-3.0, 0.0, 2.0], "y": [-4.0, 1.0, 2.5]}
    design, at = (np.column_stack([np.ones(len(r["x"])), r["x"]]) for r in (train, new))
    covariance = np.linalg.inv(np.eye(2) / 4 + design.T @ design)
    mean = covariance @ design.T @ train["y"]
    shape, rate = 2 + 6, 1 + (train["y"] @ train["y"] - mean @ design.T @ train["y"]) / 2
    leverage = np.einsum("ri,ij,rj->r", at, covariance, at)
    outcome = stats.t(2 * shape, at @ mean, np.sqrt(rate / shape * (1 + leverage)))
    centre = stats.t(2 * shape, at @ mean, np.sqrt(rate / shape * leverage))

    posterior = model.fit(train, seed=0)
    assert (posterior.diagnostics.method, posterior.diagnostics.converged) == ("nuts", True)
    prediction, scores = posterior.predict(new, "y"), posterior.scores(new)
    assert not prediction.exact
    assert scores.log_probs == pytest.approx(outcome.logpdf(new["y"]), abs=0.03)
    assert (abs(scores.log_probs - outcome.logpdf(new["y"])) < 5 * scores.errors).all()
    assert prediction.mean("y") == pytest.approx(outcome.mean(), abs=0.06)
    assert prediction.epistemic("y") == pytest.approx(centre.var(), rel=0.1)
    assert prediction.aleatoric("y") == pytest.approx(rate / (shape - 1), rel=0.04)
    for found, exact in [
        (prediction.prediction_interval("y", 0.9), outcome),
        (prediction.credible_interval("y", 0.9), centre),
    ]:
        assert (abs(np.subtract(found, exact.interval(0.9))) < 0.15 * exact.std()).all()


@pytest.fixture(scope="module", params=[0.3, 0.001])
def latent_regression(request):
    noise = request.param
    model = sp.BayesianNetwork(
        sp.Parameter("slope", dist.Normal(0, 5)),
        sp.Parameter("spread", dist.HalfNormal(2)),
        sp.Input("x"),
        sp.Random("z", lambda spread: dist.Normal(0, spread), latent=True),
        sp.Random("y", lambda x, z, slope: dist.Normal(slope * x + z, noise)),
    )
    return model.fit(line_rows(1000, 1, noise=noise), seed=0), noise


@pytest.mark.parametrize("rows", [1000, 37])
def test_new_rows_get_fresh_latents(latent_regression, rows):
    (posterior, noise), test = latent_regression, line_rows(rows, 2)
    assert posterior.diagnostics.integrated == ("z",)
    drawn = posterior.draws(ALL)
    sd = np.hypot(drawn["spread"], noise)[:, None]
    logs = stats.norm(drawn["slope"][:, None] * test["x"], sd).logpdf(test["y"])
    assert posterior.log_prob(test) == pytest.approx(logsumexp(logs, axis=0) - np.log(ALL))
    assert posterior.predict(test, "y").aleatoric("y") == pytest.approx((sd**2).mean())


def test_the_latent_regression_is_calibrated(latent_regression):
    posterior, noise = latent_regression
    test = line_rows(3000, 3, noise=noise)
    truth = stats.norm(1.5 * test["x"], np.hypot(0.8, noise)).logpdf(test["y"])
    assert posterior.log_prob(test).mean() == pytest.approx(truth.mean(), abs=0.02)
    assert 0.87 <= coverage(posterior.predict(test, "y"), "y", test["y"]) <= 0.93


def test_factor_analysis_matches_its_gaussian_and_fills_gaps():
    random = np.random.default_rng(4)
    loadings, noise = random.normal(size=(5, 2)), 0.05
    truth = stats.multivariate_normal(np.zeros(5), loadings @ loadings.T + noise**2 * np.eye(5))
    model = sp.BayesianNetwork(
        sp.Parameter("loadings", dist.Normal(0, 2).expand([5, 2]), identified=False),
        sp.Parameter("noise", dist.HalfNormal(1)),
        sp.Random("z", dist.Normal(0, 1).expand([2]), latent=True),
        sp.Random("x", lambda z, loadings, noise: dist.Normal(loadings @ z, noise)),
    )
    posterior = model.fit({"x": truth.rvs(800, random)}, seed=0, draws=1000)
    test = truth.rvs(1000, random)
    assert posterior.log_prob({"x": test}).mean() == pytest.approx(
        truth.logpdf(test).mean(), abs=0.02
    )

    gappy = np.where(np.arange(5) == np.arange(1000)[:, None] % 5, np.nan, test)
    prediction, gaps = posterior.predict({"x": gappy}), np.isnan(gappy)
    precision = np.linalg.inv(truth.cov)
    best = test - test @ precision / np.diag(precision)
    assert prediction.mean("x")[~gaps] == pytest.approx(test[~gaps])
    assert abs(prediction.mean("x") - best)[gaps].mean() < 0.02
    low, high = prediction.prediction_interval("x", 0.9)
    assert 0.87 <= ((low <= test) & (test <= high))[gaps].mean() <= 0.93


def test_the_bottleneck_is_the_sum_over_concepts():
    random, concepts = np.random.default_rng(5), ["wing", "fin", "paw"]
    x = random.normal(size=(60, 2))
    c = (x @ [[2, -2, 0], [0, 0, 2]] + random.gumbel(size=(60, 3))).argmax(axis=1)
    y = random.random(60) < np.array([0.9, 0.1, 0.4])[c]
    model = sp.BayesianNetwork(
        sp.Parameter("weights", dist.Normal(0, 2).expand([2, 3])),
        sp.Input("x", shape=2),
        sp.Random("c", lambda x, weights: dist.Categorical(logits=x @ weights), states=concepts),
        sp.Table("y", ["no", "yes"], sp.Dirichlet(1.0), ["c"]),
    )
    train = {"x": x, "c": np.take(concepts, c), "y": np.where(y, "yes", "no")}
    posterior, new = model.fit(train, seed=0), random.normal(size=(4, 2))
    chances = softmax(new @ posterior.draws(ALL)["weights"], axis=-1).mean(axis=0)
    outcome = (np.bincount(c, y) + 1) / (np.bincount(c) + 2)
    prediction = posterior.predict({"x": new}, ["c", "y"])
    assert prediction.probs("c") == pytest.approx(chances)
    assert prediction.probs("y")[:, 1] == pytest.approx(chances @ outcome, abs=0.005)
    corrected = posterior.query("y", {"x": new[0], "c": "fin"})
    assert corrected["yes"] == pytest.approx(outcome[1], abs=0.01)
