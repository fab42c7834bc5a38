"""Proposals for rows with a hidden count, where Newton's method has nothing to climb."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax.scipy.special import ndtr

from sepset.inference.traced.distributions import (
    LOG_2PI,
    NEVER,
    Family,
    drawn,
    gaussian_parts,
    log_density,
    moments,
)


class Proposed(NamedTuple):
    value: Any
    log_weight: Any
    """Its own log density, less the proposal's. It is NaN if the distribution is invalid."""
    wide: Any
    """Whether it came from another distribution than its own."""


def proposed(made: Any, family: Family, noise: Any, key: Any) -> Proposed:
    """Half of a single count's draws are Cauchy, and so reach what only rare evidence suggests."""
    value = drawn(made, family, noise, key)
    fault = 0.0 * value.sum()
    if family.shape or not (family.whole and family.has_moments):
        return Proposed(value, fault, False)
    centre, variance = (jnp.nan_to_num(moment, posinf=1) for moment in moments(made))
    scale, wide = jnp.sqrt(variance) + 0.5, noise > 0
    far = jnp.round(centre + scale * jnp.tan(np.pi * (2 * ndtr(noise) - 1.5)))
    count = jnp.where(wide, far, value)
    low, high = (count - 0.5 - centre) / scale, (count + 0.5 - centre) / scale
    own, other = log_density(made, count), jnp.log(jnp.arctan2(1 / scale, 1 + low * high) / np.pi)
    log_weight = own - jnp.logaddexp(own, other) + np.log(2) + fault
    return Proposed(jnp.where(own > NEVER / 2, count, value), log_weight, wide)


def log_marginal(made: Any, value: Any, chosen: Any) -> Any:
    """The log density of some entries of a correlated Gaussian array."""
    loc, root = gaussian_parts(made)
    both = chosen[..., None] & chosen[..., None, :]
    covariance = jnp.where(both, root @ root.swapaxes(-1, -2), np.eye(value.shape[-1]))
    padded = dist.MultivariateNormal(0.0, covariance).log_prob(jnp.where(chosen, value - loc, 0))
    return padded.sum() + LOG_2PI / 2 * (~chosen).sum()
