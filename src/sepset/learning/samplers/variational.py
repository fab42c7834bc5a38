"""A normal approximation by NumPyro's variational inference, for data too large to sample.

A short chain finds the posterior and its scales first, so that the optimiser starts near its end
and one learning rate suits every model.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.distributions import Delta, ImproperUniform, constraints
from numpyro.infer import Trace_ELBO

from sepset.arrays import Floats
from sepset.learning.mixed.chains import CHAINS, Chains, Target
from sepset.learning.result import Diagnostics
from sepset.learning.samplers import warming
from sepset.learning.samplers.compiling import compiled
from sepset.learning.samplers.team import Team, assembled
from sepset.learning.samplers.whitening import Whitening, laplace

MOST_PARETO_K = 0.7
_MOST_FULL_RANK = 32
_ROUNDS = (50, 100, 200, 400, 800, 1600)
_RATIOS = (1000, 4000)


class _Normal(NamedTuple):
    """In whitened coordinates: centre + exp(log_scales) (I + lower) noise."""

    centre: Any
    log_scales: Any
    lower: Any
    """Over the leading dimensions. Only the part below the diagonal counts."""

    def point(self, noise: Any, xp: Any = np) -> Any:
        rank = len(self.lower)
        head = noise[..., :rank] + noise[..., :rank] @ xp.tril(self.lower, -1).T
        return self.centre + xp.exp(self.log_scales) * xp.concatenate([head, noise[..., rank:]], -1)

    def log_density(self, point: Any) -> Any:
        """Up to a constant."""
        rank = len(self.lower)
        noise = (point - self.centre) * jnp.exp(-self.log_scales)
        head = jax.scipy.linalg.solve_triangular(
            self.lower, noise[:rank], lower=True, unit_diagonal=True
        )
        return -(head @ head + noise[rank:] @ noise[rank:]) / 2 - self.log_scales.sum()


def approximate(target: Target, entropy: Sequence[int], draws: int) -> Chains:
    with assembled(target, entropy, 1) as team:
        chain = team.chains[0]
        team.each(warming.approach)
        whitening = laplace(chain, team.adapt([20, 40])[0].positions, target.shared)
        normal, steps, settled = _optimise(team, whitening)
        pareto_k, close = _assess(team, whitening, normal)
        positions = _draw(whitening, normal, target.shared, -(-draws // CHAINS), chain.random)
        watched = target.watch(whitening.position(normal.centre)[None, None], team.data)
    diagnostics = Diagnostics("variational", 0, settled and close, steps, pareto_k=pareto_k)
    symmetric = np.zeros(watched.parameters.shape[-1], bool)
    return Chains(positions, team.data, {}, diagnostics, symmetric)


def _optimise(team: Team, whitening: Whitening) -> tuple[_Normal, int, bool]:
    """Rounds, each twice as long as the last at half its rate, until two have the same average."""
    size, shared, random = len(whitening.centre), team.target.shared, team.chains[0].random
    rank = shared if shared <= _MOST_FULL_RANK else 0
    normal = _Normal(np.zeros(size), np.zeros(size), np.zeros((rank, rank)))
    step = compiled(_step, team.target, whitening, normal, normal, np.zeros(size), 1.0)
    fixed, steps = (team.data_on_device, jax.device_put(whitening)), 0
    for count in _ROUNDS:
        before, total, failures = normal, jax.tree.map(np.zeros_like, normal), 0
        for _ in range(count):
            noise = random.standard_normal(size)
            normal, total, finite = step(*fixed, normal, total, noise, 10 / count)
            failures += not finite
        normal, steps = _Normal(*(np.asarray(part) / count for part in total)), steps + count
        if count > _ROUNDS[0] and not failures and _alike(before, normal, shared):
            return normal, steps, True
    return normal, steps, False


def _alike(before: _Normal, after: _Normal, shared: int) -> bool:
    shifts = (after.centre - before.centre) / np.exp(after.log_scales)
    changes = np.abs([shifts, after.log_scales - before.log_scales])[:, :shared]
    return bool(changes.size == 0 or (changes.max() < 0.2 and np.square(changes).mean() < 0.05**2))


def _step(
    log_density: Any, data: Any, whitening: Whitening, normal: _Normal, total: _Normal, *rest: Any
) -> tuple[_Normal, _Normal, Any]:
    """One step up the evidence lower bound. It adds the result to `total`."""
    noise, rate = rest

    def model() -> None:
        point = numpyro.sample("point", ImproperUniform(constraints.real, (), noise.shape))
        numpyro.factor("density", _log_density(log_density, data, whitening, point))

    def loss(normal: _Normal) -> Any:
        def guide() -> None:
            # Holding the density's own parameters still leaves no noise at an exact fit.
            point = normal.point(noise, jnp)
            held = jax.lax.stop_gradient(normal).log_density(point)
            numpyro.sample("point", Delta(point, held, event_dim=1, validate_args=False))

        return Trace_ELBO().loss(jax.random.key(0), {}, model, guide)

    value, slopes = jax.value_and_grad(loss)(normal)
    finite = jnp.isfinite(value + sum(part.sum() for part in slopes))
    natural = _Normal(
        slopes.centre * jnp.exp(2 * normal.log_scales),
        slopes.log_scales / 2,
        slopes.lower / (1 + len(normal.lower) / 4),
    )
    normal = jax.tree.map(
        lambda part, slope: part - jnp.where(finite, (rate * slope).clip(-0.5, 0.5), 0),
        normal,
        natural,
    )
    return normal, jax.tree.map(jnp.add, total, normal), finite


def _log_density(log_density: Any, data: Any, whitening: Whitening, point: Any) -> Any:
    return log_density(whitening.position(point, jnp), data)


def _assess(team: Team, whitening: Whitening, normal: _Normal) -> tuple[float, bool]:
    """Pareto k of the posterior's ratios to the approximation, and whether that is close.

    See Yao et al., 2018. Ratios that are all but equal can have a tail of any shape, and it is
    too small to matter.
    """
    from arviz_stats.base import array_stats

    density = compiled(_log_density, team.target, whitening, normal.centre)
    fixed, logs = (team.data_on_device, jax.device_put(whitening)), list[float]()
    for count in _RATIOS:
        while len(logs) < count:
            noise = team.chains[0].random.standard_normal(len(normal.centre))
            logs.append(float(density(*fixed, normal.point(noise))) + float(noise @ noise) / 2)
        if not np.isfinite(logs).all():
            return np.inf, False
        ratios = np.exp(np.maximum(np.subtract(logs, max(logs)), -600))
        if ratios.min() > 0.999:
            return 0.0, True
        shape = float(array_stats.pareto_khat(ratios[None], r_eff=1.0, tail="right"))
        shape = np.inf if np.isnan(shape) else shape
        if (even := ratios.std() < 0.3 * ratios.mean()) and shape <= MOST_PARETO_K:
            break
    return shape, bool(even or shape <= MOST_PARETO_K)


def _draw(
    whitening: Whitening, normal: _Normal, shared: int, count: int, random: np.random.Generator
) -> Floats:
    """The shared dimensions alone: neither map mixes the rows' latents into them."""
    metric = whitening.metric._replace(scales=whitening.metric.scales[:shared])
    whitening = Whitening(whitening.centre[:shared], metric, whitening.root)
    normal = _Normal(normal.centre[:shared], normal.log_scales[:shared], normal.lower)
    return np.asarray(whitening.position(normal.point(random.normal(size=(CHAINS, count, shared)))))
