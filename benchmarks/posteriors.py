"""The same models for sepset and for NumPyro, each with the quantities whose mixing is measured."""

import json
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from numpyro import sample
from numpyro.distributions import constraints

import sepset as sp
from benchmarks.workload import DATA


class Twins(NamedTuple):
    nodes: list
    function: Callable
    rows: dict
    measured: Callable = dict
    """From parameter draws as (chains, draws, ...), to quantities that no symmetry changes."""


def published(name):
    (folder,) = (DATA / "posteriordb").glob(f"{name}-*")
    return {k: np.array(v) for k, v in json.loads((folder / "data.json").read_text()).items()}


def twins(priors, inputs, likelihood, rows, measured=dict):
    """For a model with no latents or groups. `likelihood` works on one row or on many."""

    def function(y, **given):
        drawn = {name: sample(name, prior) for name, prior in priors.items()}
        with numpyro.plate("rows", len(y)):
            sample("y", likelihood(**drawn, **given), obs=y)

    nodes = [sp.Parameter(name, prior) for name, prior in priors.items()]
    nodes += [sp.Input(name, shape=rows[name].shape[1:]) for name in inputs]
    return Twins([*nodes, sp.Random("y", likelihood)], function, rows, measured)


def conjugate(x, y):
    names, terms = [f"x{i}" for i in range(x.shape[1])], x.shape[1] + 1

    def function(y, **columns):
        sd = numpyro.deterministic("y | sd", sample("variance", dist.InverseGamma(2, 1)) ** 0.5)
        line = sample("y | coefficients", dist.Normal(0, 10 * sd).expand([terms]))
        design = jnp.column_stack([columns[name] for name in names])
        sample("y", dist.Normal(line[0] + design @ line[1:], sd), obs=y)

    prior = sp.NormalInverseGamma(0.0, 0.01, 2.0, 1.0)
    nodes = [*map(sp.Input, names), sp.LinearGaussian("y", parents=names, prior=prior)]
    rows = dict(zip(names, x.T, strict=True)) | {"y": y}
    return Twins(nodes, function, rows, lambda d: {n: d[n] for n in ("y | sd", "y | coefficients")})


def conjugate_kidiq():
    data = published("kidiq")
    return conjugate(_standard(data["mom_iq"][:, None]), _standard(data["kid_score"]))


def conjugate_concrete():
    table = _standard(np.loadtxt(DATA / "tables" / "concrete.txt"))
    return conjugate(table[:, :-1], table[:, -1])


def latent_regression():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 500))

    def function(x, y):
        slope, spread = sample("slope", dist.Normal(0, 5)), sample("spread", dist.HalfNormal(2))
        with numpyro.plate("rows", len(y)):
            sample("y", dist.Normal(slope * x + sample("z", dist.Normal(0, spread)), 0.3), obs=y)

    nodes = [
        sp.Parameter("slope", dist.Normal(0, 5)),
        sp.Parameter("spread", dist.HalfNormal(2)),
        sp.Input("x"),
        sp.Random("z", lambda spread: dist.Normal(0, spread), latent=True),
        sp.Random("y", lambda x, z, slope: dist.Normal(slope * x + z, 0.3)),
    ]
    rows = {"x": x, "y": 1.5 * x + 0.8 * z + 0.3 * noise}
    return Twins(nodes, function, rows, lambda d: {n: d[n] for n in ("slope", "spread")})


def factor_analysis():
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 2)) @ random.normal(size=(2, 8)) + random.normal(0, 0.4, (500, 8))
    priors = {"loadings": dist.Normal().expand([2, 8]), "noise": dist.HalfNormal().expand([8])}

    def function(x):
        loadings, noise = (sample(name, prior) for name, prior in priors.items())
        with numpyro.plate("rows", len(x)):
            z = sample("z", dist.Normal().expand([2]).to_event())
            sample("x", dist.Normal(z @ loadings, noise).to_event(1), obs=x)

    def measured(drawn):
        return {"noise": drawn["noise"], "shared": drawn["loadings"].mT @ drawn["loadings"]}

    nodes = [
        sp.Parameter("loadings", priors["loadings"], identified=False),
        sp.Parameter("noise", priors["noise"]),
        sp.Random("z", dist.Normal().expand([2]), latent=True),
        sp.Random("x", lambda z, loadings, noise: dist.Normal(z @ loadings, noise)),
    ]
    return Twins(nodes, function, {"x": x}, measured)


def line(x, y, sigma):
    priors = {"beta": dist.ImproperUniform(constraints.real, (), (2,)), "sigma": sigma}
    return twins(
        priors,
        "x",
        lambda x, beta, sigma: dist.Normal(beta[0] + beta[1] * x, sigma),
        {"x": x, "y": y},
    )


def kidiq():
    data = published("kidiq")
    return line(data["mom_iq"], data["kid_score"], dist.HalfCauchy(2.5))


def earnings():
    data, flat = published("earnings"), dist.ImproperUniform(constraints.positive, (), ())
    return line(data["height"], np.log(data["earn"]), flat)


def correlated_regression():
    data = published("sblrc")
    priors = {"beta": dist.Normal(0, 10).expand([5]), "sigma": dist.HalfNormal(10)}
    rows = {"x": data["X"], "y": data["y"]}
    return twins(priors, "x", lambda x, beta, sigma: dist.Normal(x @ beta, sigma), rows)


def logistic():
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 10))
    rows = {"x": x, "y": (x @ random.normal(size=10) > random.logistic(size=2000)).astype(int)}
    priors = {"beta": dist.Normal(0, 2.5).expand([10])}
    return twins(priors, "x", lambda x, beta: dist.Bernoulli(logits=x @ beta), rows)


def mixture():
    def likelihood(mu, sigma, theta):
        shares = dist.Categorical(jnp.stack([theta, 1 - theta]))
        return dist.MixtureSameFamily(shares, dist.Normal(mu, sigma))

    def measured(drawn):
        return {name: np.sort(drawn[name]) for name in ("mu", "sigma")} | {
            "theta": np.where(drawn["mu"].argmin(axis=-1), 1 - drawn["theta"], drawn["theta"])
        }

    priors = {
        "mu": dist.Normal(0, 2).expand([2]),
        "sigma": dist.HalfNormal(2).expand([2]),
        "theta": dist.Beta(5, 5),
    }
    return twins(priors, (), likelihood, {"y": published("low_dim_gauss_mix")["y"]}, measured)


def grouped(priors, likelihood, rows, groups):
    """NumPyro's is not centred, as its users are taught to write it."""

    def function(group, x, y):
        drawn = {name: sample(name, prior) for name, prior in priors.items()}
        offsets = sample("offsets", dist.Normal().expand([groups]))
        level = numpyro.deterministic("level", drawn.pop("mu") + drawn.pop("tau") * offsets)
        sample("y", likelihood(x, level[group], **drawn), obs=y)

    nodes = [sp.Parameter(name, prior) for name, prior in priors.items()]
    nodes += [sp.Parameter("level", lambda mu, tau: dist.Normal(mu, tau), per="group")]
    nodes += [sp.Input("x"), sp.Random("y", likelihood)]
    return Twins(nodes, function, rows, lambda drawn: {n: drawn[n] for n in (*priors, "level")})


def eight_schools():
    data, priors = published("eight_schools"), {"mu": dist.Normal(0, 5), "tau": dist.HalfCauchy(5)}
    rows = {"group": np.arange(8), "x": data["sigma"], "y": data["y"]}
    return grouped(priors, lambda x, level: dist.Normal(level, x), rows, 8)


def radon():
    data = published("radon_mn")
    priors = {"mu": dist.Normal(0, 5), "tau": dist.HalfNormal(2)}
    priors |= {"floor": dist.Normal(0, 5), "sigma": dist.HalfNormal(2)}
    rows = {"group": data["county_idx"] - 1, "x": data["floor_measure"], "y": data["log_radon"]}
    return grouped(
        priors, lambda x, level, floor, sigma: dist.Normal(level + floor * x, sigma), rows, 85
    )


def neural():
    table = _standard(pd.read_csv(DATA / "tables" / "mcycle.csv")[["times", "accel"]].to_numpy())
    priors = {"weights": dist.Normal(0, 2).expand([3, 6]), "sigma": dist.HalfNormal(1)}

    def mean(x, weights):
        hidden = jnp.tanh(x[..., None] * weights[..., 0, :] + weights[..., 1, :])
        return (hidden * weights[..., 2, :]).sum(axis=-1)

    def measured(drawn):
        curve = mean(np.linspace(-1.5, 2, 8), drawn["weights"][:, :, None])
        return {"sigma": drawn["sigma"], "curve": curve}

    rows = {"x": table[:, 0], "y": table[:, 1]}
    made = twins(priors, "x", lambda x, weights, sigma: dist.Normal(mean(x, weights), sigma), rows)
    made.nodes[0] = sp.Parameter("weights", priors["weights"], identified=False)
    return made._replace(measured=measured)


def _standard(columns):
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)
