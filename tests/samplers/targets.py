"""Flat densities whose answers are known. Each family compiles once, for any of its data."""

from collections import defaultdict

import jax
import jax.numpy as jnp
import numpy as np

from sepset.learning.mixed.chains import Target, Watched

_COMPILED = defaultdict(dict)


def target(log_density, data, dimensions, shared=None, **changes):
    shared = dimensions if shared is None else shared
    starts = np.random.default_rng(0).uniform(-2, 2, (16, dimensions))
    plain = Target(
        log_density,
        data,
        _COMPILED[log_density],
        starts,
        shared,
        lambda positions, _: Watched(positions[..., :shared], positions[..., :0]),
    )
    return plain._replace(**changes)


def _two_normals(position, data):
    means, roots, log_weights = data
    whitened = (roots * (position - means)[:, None]).sum(axis=-1)
    return jax.nn.logsumexp(log_weights - jnp.square(whitened).sum(axis=1) / 2)


def normal(mean, root, **changes):
    """In three dimensions. `root` takes a deviation to a standard normal."""
    data = np.array([mean, mean], float), np.array([root, root], float), np.zeros(2)
    return target(_two_normals, data, 3, **changes)


def two_modes(log_heights, widths=(1, 1), **changes):
    """At ±30 in the first of three dimensions, with two chains starting in each."""
    means = np.array([[-30.0, 0, 0], [30, 0, 0]])
    data = means, np.eye(3) / np.reshape(widths, (2, 1, 1)), np.array(log_heights, float)
    return target(_two_normals, data, 3, starts=np.tile(means, (2, 1)), **changes)


def _funnel(position, centred):
    log_scale, effects = 2 * position[0], position[1:]
    spread = centred * log_scale
    return -(position[0] ** 2) / 2 - (spread + jnp.square(effects * jnp.exp(-spread)) / 2).sum()


def _uncentred(positions, centred):
    moved = positions.copy()
    moved[..., 1:] *= np.exp(-2 * centred * positions[..., :1])
    return moved, np.float64(0)


def funnel(retuned):
    """The one parameter is a standard normal, and sets the scale of five latents."""
    return target(_funnel, np.float64(1), 6, shared=1, retuned=_uncentred if retuned else None)
