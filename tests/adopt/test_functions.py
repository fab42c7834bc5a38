"""The ways in which people write models, and those whose meaning a network would change."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro import handlers, plate, sample
from numpyro.infer.reparam import LocScaleReparam

import sepset as sp

X, Y = np.random.default_rng(0).normal(size=(2, 6))
GROUP = np.array([2, 0, 1, 1, 0, 2])
GAPPY = np.where(GROUP == 1, np.nan, Y)
UNIT = dist.Normal(0, 1)


def factors(N, y):
    loadings = sample("loadings", UNIT.expand([3, 2]).to_event(2))
    with plate("n", N):
        z = sample("z", dist.Normal(jnp.zeros(3), 1).to_event(1))
        sample("y", dist.Normal(z @ loadings, 1).to_event(1), obs=y)


def mixture(y):
    with plate("components", 2):
        centre = sample("centre", UNIT)
    with plate("data", len(y)):
        kind = sample("kind", dist.Categorical(jnp.ones(2) / 2), infer={"enumerate": "parallel"})
        sample("obs", dist.Normal(centre[kind], 1), obs=y)


@handlers.reparam(config={"level": LocScaleReparam(0)})
def decentred(group, y):
    mean = sample("mean", UNIT)
    with plate("groups", len(np.unique(group))):
        level = sample("level", dist.Normal(mean, 1))
    sample("y", dist.Normal(level[group], 1), obs=y)


def contest(home, away, y):
    skill = sample("skill", UNIT.expand([3]))
    sample("y", dist.Bernoulli(logits=skill[home] - skill[away]), obs=y)


def unlike(group, y):
    level = sample("level", dist.Normal(0, jnp.array([1, 1, 1, 9])))
    sample("y", dist.Normal(level[group], 1), obs=y)


def encoded(group, y):
    sample("y", dist.Normal(jax.nn.one_hot(group, 3) @ sample("level", UNIT.expand([3]))), obs=y)


def imputed(x, seen, y):
    with plate("rows", len(y)):
        x = sample("x", UNIT, obs=x, obs_mask=seen)
    sample("y", dist.TruncatedNormal(sample("slope", UNIT) * x, 1, low=-9), obs=y)


@pytest.mark.parametrize(
    ("model", "data", "parents"),
    [
        (factors, {"N": 6, "y": np.c_[X, Y]}, {"loadings", "z"}),
        (mixture, {"y": Y}, {"centre", "kind"}),
        (decentred, {"group": GROUP, "y": Y}, {"mean", "level_decentered"}),
        (contest, {"home": GROUP, "away": GROUP[::-1], "y": Y > 0}, {"home", "away", "skill"}),
        (unlike, {"group": GROUP, "y": Y}, {"group", "level"}),
        (encoded, {"group": GROUP, "y": Y}, {"group", "level"}),
        (imputed, {"x": GAPPY, "seen": GROUP != 1, "y": Y}, {"x", "slope"}),
    ],
)
def test_sites_become_nodes(model, data, parents):
    assert set(sp.network_from_numpyro(model, data).graph.parents("y")) == parents


def line(feature):
    def model(x, y):
        sample("y", dist.Normal(sample("slope", UNIT) * feature(x), 1), obs=y)

    return model


def walk(x, y):
    sample("y", dist.Normal(sample("z", dist.GaussianRandomWalk(1.0, len(y))), 1), obs=y)


def subsampled(x, y):
    with plate("rows", len(y), subsample_size=2) as batch:
        sample("y", UNIT, obs=y[batch])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (line(lambda x: x - x.mean()), "depend on no other row"),
        (line(jnp.cumsum), "depend on no other row"),
        (line(lambda x: jnp.arange(len(x))), "depend on no other row"),
        (line(lambda x: X), "pass all data as arguments"),
        (line(np.exp), "hands 'x' to NumPy"),
        (line(lambda x: x + numpyro.param("shift", 0.0)), "numpyro.param for 'shift'"),
        (handlers.scale(line(abs), 2.0), "is scaled"),
        (walk, "'z' ties the rows together"),
        (subsampled, "subsamples"),
        (lambda x, y: sample("y", UNIT, obs=2 * y), "just as it is passed"),
        (lambda x, y: sample("y", dist.Normal(x[:, None]), obs=y), "counts each many times"),
        (lambda x, y: numpyro.factor("penalty", -y.sum()), "is a factor"),
    ],
)
def test_what_would_change_its_meaning_is_refused(model, message):
    with pytest.raises(sp.ModelError, match=message):
        sp.from_numpyro(model, {"x": X, "y": Y})


def test_a_gap_does_not_hide_that_rows_are_mixed():
    def centred(x, y):
        sample("x", UNIT, obs=x)
        sample("y", dist.Normal(sample("slope", UNIT) * (x - x.mean())), obs=y)

    with pytest.raises(sp.ModelError, match="depend on no other row"):
        sp.network_from_numpyro(centred, {"x": GAPPY, "y": Y})


def test_groups_counted_from_their_index_may_have_inputs():
    def towns(town, height, y):
        slope = sample("slope", UNIT)
        with plate("towns", len(np.unique(town))):
            level = sample("level", dist.Normal(slope * height))
        sample("y", dist.Normal(level[town]), obs=y)

    network = sp.network_from_numpyro(towns, {"town": GROUP, "height": X[:3], "y": Y})
    assert set(network.graph.parents("level")) == {"slope", "height"}


def test_a_misspelt_argument_is_named():
    with pytest.raises(sp.DataError, match=r"no argument 'hom'.*'home'"):
        sp.from_numpyro(contest, {"hom": GROUP, "y": Y})


@pytest.mark.parametrize("run_first", [True, False])
def test_an_outside_array_can_be_used_in_both_precisions(run_first):
    knots = np.array([0.1, 0.2])
    distances = jax.jit(lambda x: x - knots)
    if run_first:
        distances(1.0)
    model = line(lambda x: abs(x[:, None] - knots).sum(1))
    network = sp.network_from_numpyro(model, {"x": X, "y": Y})
    assert set(network.graph.parents("y")) == {"x", "slope"}
    np.testing.assert_allclose(distances(np.zeros(2)), -knots)


def test_a_binomial_whose_trials_are_an_input_can_be_saved(tmp_path):
    def model(trials, y):
        sample("y", dist.Binomial(trials, sample("chance", dist.Beta(1, 1))), obs=y)

    data = {"trials": GROUP + 2, "y": GROUP}
    draws = {"chance": np.random.default_rng(0).beta(7, 13, (2, 1000))}
    posterior = sp.from_numpyro(model, data, draws)
    posterior.save(path := tmp_path / "fit.sepset")
    loaded = sp.load(path, model=sp.network_from_numpyro(model, data))
    assert loaded.query("y", {"trials": 20}).mean == pytest.approx(7, abs=0.2)
