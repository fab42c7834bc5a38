"""Published posteriors, whose means must be met within a tenth of their standard deviations."""

import json

import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro.distributions import constraints

import sepset as sp

FLAT = dist.ImproperUniform(constraints.real, (), (2,))


def line(noise_prior):
    return sp.BayesianNetwork(
        sp.Parameter("beta", FLAT),
        sp.Parameter("sigma", noise_prior),
        sp.Input("x"),
        sp.Random("y", lambda x, beta, sigma: dist.Normal(beta[0] + beta[1] * x, sigma)),
    )


def earnings(data):
    model = line(dist.ImproperUniform(constraints.positive, (), ()))
    return model, {"x": data["height"], "y": np.log(data["earn"])}


def kidiq(data):
    return line(dist.HalfCauchy(2.5)), {"x": data["mom_iq"], "y": data["kid_score"]}


def eight_schools(data):
    model = sp.BayesianNetwork(
        sp.Parameter("mu", dist.Normal(0, 5)),
        sp.Parameter("tau", dist.HalfCauchy(5)),
        sp.Parameter("theta", lambda mu, tau: dist.Normal(mu, tau), per="school"),
        sp.Input("sigma"),
        sp.Random("y", lambda theta, sigma: dist.Normal(theta, sigma)),
    )
    return model, {"school": list(range(8)), "sigma": data["sigma"], "y": data["y"]}


def low_dim_gauss_mix(data):
    class OrderedNormal(dist.Normal):
        support = constraints.ordered_vector

    model = sp.BayesianNetwork(
        sp.Parameter("mu", OrderedNormal(np.zeros(2), 2)),
        sp.Parameter("sigma", dist.HalfNormal(2), per="second"),
        sp.Parameter("theta", dist.Beta(5, 5)),
        sp.Random("second", lambda theta: dist.Bernoulli(1 - theta), latent=True),
        sp.Random("y", lambda second, mu, sigma: dist.Normal(mu[second], sigma)),
    )
    return model, {"y": data["y"]}


def sblrc(data):
    model = sp.BayesianNetwork(
        sp.Parameter("beta", dist.Normal(0, 10).expand([5])),
        sp.Parameter("sigma", dist.HalfNormal(10)),
        sp.Input("x", shape=5),
        sp.Random("y", lambda x, beta, sigma: dist.Normal(x @ beta, sigma)),
    )
    return model, {"x": np.array(data["X"]), "y": data["y"]}


@pytest.mark.parametrize("build", [earnings, kidiq, eight_schools, low_dim_gauss_mix, sblrc])
def test_means_and_spreads(build, data):
    (folder,) = (data / "posteriordb").glob(f"{build.__name__}-*")
    given, reference = (
        json.loads((folder / f"{n}.json").read_text()) for n in ("data", "reference")
    )
    model, rows = build(given)
    posterior = model.fit(rows, seed=0)
    assert posterior.diagnostics.converged
    draws = posterior.draws(4000)
    for label, expected in reference["parameters"].items():
        name, _, index = label.rstrip("]").partition("[")
        own = draws[name][:, int(index) - 1] if index else draws[name]
        assert own.mean() == pytest.approx(expected["mean"], abs=0.1 * expected["sd"]), label
        assert own.std() == pytest.approx(expected["sd"], rel=0.1), label
