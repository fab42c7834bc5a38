"""Draws of every unknown of a model: from the sampler, from closed forms, or from the prior."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
import numpyro.distributions as dist

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.inference.gaussian.draws import drawn
from sepset.inference.traced.distributions import key_of
from sepset.inference.traced.noise import words
from sepset.inference.traced.sites import Sites, line_keys
from sepset.model.mixed import MixedModel
from sepset.model.tracing import innermost


def parameter_draws(
    model: MixedModel, sampled: Mapping[str, Floats], draws: int, entropy: Sequence[int]
) -> dict[str, Floats]:
    """(draws, ...) A prior has none of the parameters that are `per` a grouping column."""
    random = np.random.default_rng([*entropy, 1])
    found = {name: kept.reshape(-1, *kept.shape[2:]) for name, kept in sampled.items()}
    for name in filter(model.has_prior, model.modelled):
        if name not in found and line_keys(name)[0] not in found:
            found |= drawn(model, name, draws, random)
    if model.parameters and not sampled:
        with jax.enable_x64():
            prior = jax.jit(jax.vmap(lambda own: _from_prior(Sites.of(model), own)))
            found |= jax.tree.map(np.asarray, prior(words((draws,), random)))
    return found


def _from_prior(sites: Sites, own_words: Any) -> dict[str, Any]:
    model, found = sites.model, dict[str, Any]()
    for salt, name in enumerate(model.graph.topological_order):
        if name not in model.parameters or (per := model.per(name)) in model.groupings:
            continue

        def one(key: Any, level: Any, name: str = name) -> Any:
            own = {p: found[p][level] for p in model.graph.parents(name) if model.per(p)}
            made = sites.distribution(name, found | own)
            if isinstance(innermost(made), dist.MaskedDistribution | dist.ImproperUniform):
                raise ModelError(f"the prior of {name!r} is improper, so fit it first")
            try:
                return made.sample(key)
            except NotImplementedError:
                raise ModelError(
                    f"the prior of {name!r} cannot be drawn from, so fit it first"
                ) from None

        key = key_of(own_words, salt)
        if per is None:
            found[name] = one(key, None)
        else:
            count = len(model.variables[per].states)
            found[name] = jax.vmap(one)(jax.random.split(key, count), np.arange(count))
    return found
