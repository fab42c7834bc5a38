"""The models that the tests of plates and plots share."""

import numpyro.distributions as dist

import sepset as sp


def parameter(name, **options):
    return sp.Parameter(name, dist.Normal(0, 1), **options)


def regression():
    return sp.BayesianNetwork(
        parameter("θ"), sp.Input("x"), sp.Random("y", lambda x, θ: dist.Normal(θ * x, 1))
    )


def factor_analysis():
    return sp.BayesianNetwork(
        parameter("θ"),
        sp.Random("z", dist.Normal(0, 1), latent=True),
        sp.Random("x", lambda z, θ: dist.Normal(θ * z, 1)),
    )


def latent_regression():
    return sp.BayesianNetwork(
        parameter("θ"),
        sp.Input("x"),
        sp.Random("z", dist.Normal(0, 1), latent=True),
        sp.Random("y", lambda x, z, θ: dist.Normal(θ * x + z, 1)),
    )


def bottleneck():
    return sp.BayesianNetwork(
        parameter("θ"),
        parameter("φ"),
        sp.Input("x"),
        sp.Random("c", lambda x, θ: dist.Bernoulli(logits=θ * x)),
        sp.Random("y", lambda c, φ: dist.Normal(φ * c, 1)),
    )


def radon():
    return sp.BayesianNetwork(
        parameter("mu"),
        parameter("slope"),
        sp.Input("uranium", per="county"),
        sp.Parameter("level", lambda mu, uranium: dist.Normal(mu * uranium, 1), per="county"),
        sp.Input("floor"),
        sp.Random("y", lambda floor, level, slope: dist.Normal(level + slope * floor, 1)),
    )


def mixture():
    return sp.BayesianNetwork(
        sp.Table("z", ["a", "b"], sp.Dirichlet(1.0), latent=True),
        parameter("centre", per="z"),
        sp.Random("x", lambda centre: dist.Normal(centre, 1)),
    )
