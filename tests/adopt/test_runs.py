"""A latent regression, fitted by its writer's own NUTS in 32 bits."""

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC, NUTS
from scipy import special, stats

import sepset as sp

ROWS = 300


def regression(x, outcome=None, noise=0.7):
    slope = numpyro.sample("slope", dist.Normal(0, 5))
    spread = numpyro.sample("spread", dist.HalfNormal(2))
    with numpyro.plate("people", len(x)):
        z = numpyro.sample("z", dist.Normal(0, spread))
        mean = numpyro.deterministic("mean", slope * x + z)
        numpyro.sample("obs", dist.Normal(mean, noise), obs=outcome)


def simulated(count, seed):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, count))
    return {"x": x, "outcome": 2 * x + 1.5 * z + 0.7 * noise}


TRAIN = simulated(ROWS, 0)


@pytest.fixture(scope="module")
def mcmc():
    run = MCMC(NUTS(regression), num_warmup=300, num_samples=3000, progress_bar=False)
    run.run(jax.random.key(0), TRAIN["x"], outcome=TRAIN["outcome"])
    return run


@pytest.fixture(scope="module")
def samples(mcmc):
    return {name: np.array(v) for name, v in mcmc.get_samples(group_by_chain=True).items()}


@pytest.fixture(scope="module")
def posterior(mcmc):
    return sp.from_numpyro(regression, TRAIN, mcmc, seed=0)


def log_likelihoods(samples, rows):
    slope, spread = (samples[name].reshape(-1, 1).astype(float) for name in ("slope", "spread"))
    return stats.norm.logpdf(rows["outcome"], slope * rows["x"], np.hypot(spread, 0.7))


@pytest.mark.parametrize("count", [ROWS, 1000])
def test_new_rows_get_fresh_latents(posterior, samples, count):
    test = simulated(count, count)
    low, high = posterior.predict(test, "outcome").prediction_interval("outcome", 0.9)
    covered = np.mean((low < test["outcome"]) & (test["outcome"] < high))
    assert covered == pytest.approx(0.9, abs=3 * np.sqrt(0.09 / count + 0.0002))
    expected = special.logsumexp(log_likelihoods(samples, test), 0) - np.log(3000)
    np.testing.assert_allclose(posterior.log_prob(test), expected, rtol=1e-9)


def test_the_parameters_draws_are_kept_as_they_are_and_one_chain_is_judged(posterior, samples):
    exported = posterior.to_arviz().posterior
    assert set(exported.data_vars) == {"slope", "spread"}
    np.testing.assert_array_equal(exported["spread"], samples["spread"])
    found = posterior.diagnostics
    assert (found.converged, found.chains, found.cases) == (True, 1, ROWS)
    assert found.r_hat < 1.01
    assert not jax.config.jax_enable_x64


def test_joint_and_left_out_scores(posterior, samples):
    few = simulated(5, 1)
    joint = special.logsumexp(log_likelihoods(samples, few).sum(1)) - np.log(3000)
    assert posterior.joint_log_prob(few) == pytest.approx(joint)
    harmonic = np.log(3000) - special.logsumexp(-log_likelihoods(samples, TRAIN), 0)
    np.testing.assert_allclose(posterior.leave_one_out(TRAIN).scores, harmonic, atol=0.01)


def test_a_saved_posterior_loads_with_the_same_function_and_no_other(posterior, tmp_path):
    posterior.save(path := tmp_path / "fit.sepset")
    few = simulated(5, 1)
    loaded = sp.load(path, model=sp.network_from_numpyro(regression, few))
    np.testing.assert_array_equal(loaded.log_prob(few), posterior.log_prob(few))
    with pytest.raises(sp.SepsetError, match="outcome"):
        sp.load(path, model=sp.network_from_numpyro(regression, few | {"noise": 0.8}))


def test_a_run_of_other_data_or_another_model_is_refused(mcmc, samples):
    with pytest.raises(sp.DataError, match="another 'x'"):
        sp.from_numpyro(regression, simulated(ROWS, 1), mcmc)
    with pytest.raises(sp.DataError, match="not made with this model"):
        sp.from_numpyro(regression, TRAIN | {"noise": 0.5}, mcmc)
    with pytest.raises(sp.DataError, match="not from the posterior"):
        sp.from_numpyro(regression, simulated(ROWS, 1), samples)


def test_samples_of_the_wrong_form_are_refused(samples):
    for wrong, message in [
        ({name: values[0] for name, values in samples.items()}, "group_by_chain"),
        ({name: values[:, :50] for name, values in samples.items()}, "at least 100"),
        ({"slope": samples["slope"]}, "no draws of the parameter 'spread'"),
        (samples | {"slop": samples["slope"]}, "'slop'.*'slope'"),
        (samples | {"slope": samples["slope"] * np.nan}, "not all finite"),
        (samples | {"spread": -samples["spread"]}, "'spread'.*prior"),
        (MCMC(NUTS(regression), num_warmup=1, num_samples=1), "no draws yet"),
    ]:
        with pytest.raises(sp.DataError, match=message):
            sp.from_numpyro(regression, TRAIN, wrong)


def test_a_short_run_warns_and_is_flagged(samples):
    with pytest.warns(sp.NotConverged):
        short = sp.from_numpyro(regression, TRAIN, {n: v[:, :150] for n, v in samples.items()})
    assert not short.diagnostics.converged
