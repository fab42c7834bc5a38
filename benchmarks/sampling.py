"""The smallest bulk ESS a second over a whole fit, each in a new process that compiles afresh."""

import importlib
import os
import pkgutil
import statistics
import subprocess
import sys
import time
import warnings
from importlib.util import find_spec

import numpy as np

import sepset as sp
from benchmarks.timing import Table

KINDS = {
    "Conjugate models": ("conjugate_kidiq", "conjugate_concrete"),
    "Linear-Gaussian latents": ("latent_regression", "factor_analysis"),
    "Other models": (
        *("kidiq", "earnings", "correlated_regression", "logistic"),
        *("mixture", "eight_schools", "radon", "neural"),
    ),
}
SEEDS, CHAINS, DRAWS = 3, 4, 1000


def effective_speed(_):
    for title, models in KINDS.items():
        headings = ("model", "NumPyro", "in parallel", "nutpie", "sepset", "its seconds")
        table = Table(f"{title}, smallest bulk ESS a second", *headings, "ratio")
        for model in models:
            names = (
                ["default", "parallel", "nutpie"]
                if find_spec("nutpie")
                else ["default", "parallel"]
            )
            runs = [
                [_in_new_process(s, model, seed) for s in (*names, "sepset")]
                for seed in range(SEEDS)
            ]
            rates = [
                statistics.median(ess / t for ess, t in own) for own in zip(*runs, strict=True)
            ]
            seconds, peers = statistics.median(own[-1][1] for own in runs), [*rates[:-1], None][:3]
            table.add(model.replace("_", " "), *peers, rates[-1], seconds, rates[-1] / rates[0])
        table.finish()


def _in_new_process(sampler, model, seed):
    flags = {"XLA_FLAGS": f"--xla_force_host_platform_device_count={CHAINS}"}
    done = subprocess.run(
        [sys.executable, "-m", __spec__.name, sampler, model, str(seed)],
        env=os.environ | (flags if sampler == "parallel" else {}),
        capture_output=True,
        text=True,
        check=True,
    )
    return tuple(map(float, done.stdout.split()[-2:]))


def with_sepset(twins, seed):
    drawn = (posterior := sp.BayesianNetwork(*twins.nodes).fit(twins.rows, seed))._fit.sampled
    if drawn:
        return drawn
    independent = posterior.draws(CHAINS * DRAWS, seed).items()
    return {name: own.reshape(CHAINS, DRAWS, *own.shape[1:]) for name, own in independent}


def with_numpyro(twins, seed, **options):
    import jax
    from numpyro.infer import MCMC, NUTS

    run = MCMC(
        NUTS(twins.function), num_warmup=1000, num_samples=DRAWS, num_chains=CHAINS, **options
    )
    run.run(jax.random.key(seed), **twins.rows)
    return jax.tree.map(np.asarray, run.get_samples(group_by_chain=True))


def with_nutpie(twins, seed):
    """On NumPyro's density, which compiles far sooner than a PyMC or a Stan model."""
    import jax
    import nutpie
    from jax.flatten_util import ravel_pytree
    from numpyro.infer.util import initialize_model
    from nutpie.compiled_pyfunc import from_pyfunc

    jax.config.update("jax_enable_x64", True)
    model = initialize_model(jax.random.key(seed), twins.function, model_kwargs=twins.rows)
    start, unflatten = ravel_pytree(model.param_info.z)
    gradient = jax.jit(jax.value_and_grad(lambda flat: -model.potential_fn(unflatten(flat))))

    def density(flat):
        value, slope = gradient(flat)
        return float(value), np.array(slope)

    compiled = from_pyfunc(
        len(start),
        lambda: density,
        lambda *_: lambda flat: {"flat": flat.copy()},
        [np.dtype(float)],
        [start.shape],
        ["flat"],
    )
    trace = nutpie.sample(compiled, chains=CHAINS, draws=DRAWS, seed=seed, progress_bar=False)
    constrained = jax.jit(jax.vmap(jax.vmap(lambda flat: model.postprocess_fn(unflatten(flat)))))
    return jax.tree.map(np.asarray, constrained(trace.posterior["flat"].values))


SAMPLERS = {
    "sepset": with_sepset,
    "default": with_numpyro,
    "parallel": lambda twins, seed: with_numpyro(twins, seed, progress_bar=False),
    "nutpie": with_nutpie,
}


def _timed(sampler, model, seed):
    """Every library is imported before the clock starts, and none has run."""
    from arviz_stats.base import array_stats

    twins = getattr(importlib.import_module("benchmarks.posteriors"), model)()
    ours = (module.name for module in pkgutil.walk_packages(sp.__path__, "sepset."))
    needed = [name for name in ours if ".mixed" in name or ".samplers" in name]
    for name in {"sepset": needed, "nutpie": ["nutpie", "arviz"]}.get(sampler, ()):
        importlib.import_module(name)
    start = time.perf_counter()
    drawn = SAMPLERS[sampler](twins, int(seed))
    seconds = time.perf_counter() - start
    quantities = [np.reshape(q, (CHAINS, DRAWS, -1)) for q in twins.measured(drawn).values()]
    sizes = array_stats.ess(np.moveaxis(np.dstack(quantities), -1, 0).astype(float), method="bulk")
    print(sizes.min(), seconds)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _timed(*sys.argv[1:])
