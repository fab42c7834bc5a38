"""Sampling any distribution, even a count out of a total that differs from row to row."""

from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist

from sepset.errors import ModelError


def sample(made: Any, core: Any, key: Any) -> Any:
    """NumPyro's own samplers need a total that is an integer, or even a constant."""
    shape, (first, second) = made.shape(), jax.random.split(key)
    if hasattr(core, "gate") and _has_total(getattr(core, "base_dist", None)):
        counts = sample(made, core.base_dist, first)
        return jnp.where(jax.random.bernoulli(second, core.gate, shape), 0, counts)
    if not _has_total(core):
        try:
            return made.sample(key)
        except NotImplementedError:
            kind = type(core).__name__
            raise ModelError(f"this question needs draws, and {kind} has no `sample`") from None
    total = jnp.asarray(core.total_count, float)
    if isinstance(core, dist.BetaBinomial):
        chances = jax.random.beta(second, core.concentration1, core.concentration0, shape)
    elif isinstance(core, dist.DirichletMultinomial):
        chances = jax.random.dirichlet(second, core.concentration, shape[:-1])
    else:
        chances = jnp.broadcast_to(core.probs, shape)
    draw = jax.random.multinomial if core.event_shape else jax.random.binomial
    return draw(first, total, chances)


def _has_total(core: Any) -> bool:
    kinds = (dist.BinomialProbs, dist.BinomialLogits, dist.MultinomialProbs, dist.MultinomialLogits)
    return isinstance(core, (*kinds, dist.BetaBinomial, dist.DirichletMultinomial))
