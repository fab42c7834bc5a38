"""Importance sampling of one row's hidden variables, from a proposal fitted to its modes.

Newton's method climbs from several draws of the prior, since a curved mean function can explain a
row in several ways. The proposal has a Student-t at each mode and a wide one over the prior, so the
estimate is unbiased whatever the climbs find.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr

from sepset.inference.traced import small_algebra
from sepset.inference.traced.distributions import NEVER, log_sum, picked
from sepset.inference.traced.noise import FREEDOM, Noise

_WIDE_SHARE = 1 / 8
_STEPS = 30
_SETTLED = 1e-3  # Nats that another step could gain.


class Component(NamedTuple):
    centre: Any
    root: Any
    """Of the precision."""


class _Climb(NamedTuple):
    position: Any
    height: Any
    root: Any
    direction: Any
    gain: Any
    stride: Any
    steps: Any


def weighted_points(
    log_density: Callable[[Any], Any], starts: Any, noise: Noise
) -> tuple[Any, Any]:
    """Log weights whose mean estimates the integral, and their points."""
    size, spread = starts.shape[1], jnp.maximum(starts.std(axis=0), 1e-12)
    faulty = jnp.isnan(jax.vmap(log_density)(starts)).any()
    ends = jax.vmap(lambda start: _climb(log_density, start, 0.25 / spread**2))(starts)
    modes = Component(ends.position, ends.root)
    wide = Component(starts.mean(axis=0)[None], jnp.diag(1 / (1.5 * spread))[None])
    mixture = jax.tree.map(lambda *parts: jnp.concatenate(parts), modes, wide)
    log_shares = jnp.append(_log_shares(modes, ends.height), math.log(_WIDE_SHARE))

    def one(normal: Any, pick: Any, stretch: Any) -> tuple[Any, Any]:
        chosen = picked(log_shares, ndtr(pick))
        step = small_algebra.solve(mixture.root[chosen], normal[:size], transposed=True)
        point = mixture.centre[chosen] + stretch * step
        proposal = log_sum(log_shares + jax.vmap(_log_student, (0, None))(mixture, point))
        # Far in the tails a function may overflow. Only a fault where the prior lives is one.
        return jnp.nan_to_num(log_density(point), nan=NEVER, neginf=NEVER) - proposal, point

    logs, points = jax.vmap(one)(noise.normal, noise.pick, noise.stretch)
    return jnp.where(faulty, np.nan, logs), points


def _climb(log_density: Callable[[Any], Any], start: Any, least: Any) -> _Climb:
    def slope_and_all(point: Any) -> tuple[Any, Any]:
        height, slope = jax.value_and_grad(log_density)(point)
        return slope, (height, slope)

    def step(state: _Climb) -> _Climb:
        point = state.position + state.stride * state.direction
        curvature, (height, slope) = jax.jacfwd(slope_and_all, has_aux=True)(point)
        root = small_algebra.cholesky(-curvature, least)
        direction = small_algebra.solve(root, whitened := small_algebra.solve(root, slope), True)
        stride = jnp.minimum(2 * state.stride, 1)
        moved = _Climb(point, height, root, direction, whitened @ whitened, stride, state.steps + 1)
        stayed = state._replace(stride=state.stride / 4, steps=state.steps + 1)
        better = (height > state.height) & jnp.isfinite(direction).all()
        return jax.tree.map(lambda a, b: jnp.where(better, a, b), moved, stayed)  # type: ignore[no-any-return]

    first = _Climb(start, 2 * NEVER, jnp.diag(jnp.sqrt(least)), 0 * start, 1.0, 1.0, 0)
    end: _Climb = jax.lax.while_loop(
        lambda state: (state.gain * state.stride > _SETTLED) & (state.steps < _STEPS), step, first
    )
    return end


def _log_shares(modes: Component, heights: Any) -> Any:
    """By each mode's mass, split among the climbs that reached it."""
    squares = jax.vmap(lambda mode: jax.vmap(_squared_distance, (None, 0))(mode, modes.centre))(
        modes
    )
    masses = (
        heights - jax.vmap(small_algebra.log_determinant)(modes.root) - log_sum(-squares / 2, 1)
    )
    masses -= masses.max()
    return masses - log_sum(masses) + math.log1p(-_WIDE_SHARE)


def _squared_distance(component: Component, point: Any) -> Any:
    return ((((point - component.centre)[:, None] * component.root).sum(axis=0)) ** 2).sum()


def _log_student(component: Component, point: Any) -> Any:
    half = (FREEDOM + len(point)) / 2
    constant = math.lgamma(half) - math.lgamma(FREEDOM / 2)
    constant -= len(point) / 2 * math.log(FREEDOM * math.pi)
    decay = half * jnp.log1p(_squared_distance(component, point) / FREEDOM)
    return constant + small_algebra.log_determinant(component.root) - decay
