"""The hidden continuous variables of one row, for one combination of its discrete ones."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from sepset.inference.traced import small_algebra
from sepset.inference.traced.distributions import (
    LOG_2PI,
    NEVER,
    drawn,
    gaussian_parts,
    key_of,
    log_density,
    to_support,
    whitened,
)
from sepset.inference.traced.patterns import Row
from sepset.inference.traced.plan import Plan
from sepset.inference.traced.proposals import log_marginal, proposed
from sepset.inference.traced.sites import Known, Sites
from sepset.inference.traced.summing import masked, with_seen


class Layout(NamedTuple):
    """Named arrays, end to end in one vector."""

    shapes: Mapping[str, tuple[int, ...]]

    @classmethod
    def of_values(cls, sites: Sites, names: Iterable[str]) -> "Layout":
        return cls({name: sites.family(name).shape for name in names})

    @classmethod
    def unconstrained(cls, sites: Sites, names: Iterable[str]) -> "Layout":
        return cls({name: sites.family(name).unconstrained or () for name in names})

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def split(self, vector: Any) -> dict[str, Any]:
        """Along the last axis."""
        parts, start = {}, 0
        for name, shape in self.shapes.items():
            part = vector[..., start : (start := start + math.prod(shape))]
            parts[name] = part.reshape(vector.shape[:-1] + shape)
        return parts


class Collapsed(NamedTuple):
    """The Gaussian variables' integral, and their distribution given the row."""

    log_total: Any
    mean: Any
    root: Any
    """Of the precision."""


class Inner:
    """The plan's inner densities.

    The sampled variables are one unconstrained vector. A seen entry of a hidden variable keeps its
    place in such a vector, as a standard normal that nothing depends on.
    """

    def __init__(self, sites: Sites, plan: Plan, known: Known, row: Row) -> None:
        self._sites, self._plan, self._known, self._row = sites, plan, known, row
        self.sampled = Layout.unconstrained(sites, plan.sampled)
        self._gaussian = Layout.of_values(sites, plan.gaussian)
        touched = set(plan.gaussian)
        self._linear = [n for n in plan.inner if touched.intersection([n, *sites.parents(n)])]

    def log_density(self, position: Any = None) -> Any:
        """Of the row and the sampled variables, with the Gaussian ones integrated out."""
        known, total = self.placed(position)
        for name in self._plan.inner:
            if name not in self._linear:
                logs = self._sites.log_density(name, known, self._value(name, known))
                total += self._masked(logs, name).sum()
        return total + self.collapsed(known).log_total if self._plan.gaussian else total

    def placed(self, position: Any) -> tuple[dict[str, Any], Any]:
        """What is known once the sampled variables are, and the log Jacobian of their maps."""
        known, total = dict(self._known), jnp.zeros(())
        for name, free in self.sampled.split(position).items():
            if self._is_standardised(name):
                loc, scale = gaussian_parts(self._sites.distribution(name, known))
                value, stretch = loc + scale * free, jnp.broadcast_to(jnp.log(scale), free.shape)
            elif self._sites.family(name).gaussian:
                value, stretch = free, jnp.zeros(free.shape)
            else:
                transform = to_support(self._sites.distribution(name, known))
                stretch = transform.log_abs_det_jacobian(free, value := transform(free))
            known[name] = with_seen(value, self._row, name)
            total += stretch.sum()
            if name in self._row.seen:
                spare = masked(-0.5 * (free**2 + LOG_2PI), self._row, name)
                total += spare.sum() - masked(stretch, self._row, name).sum()
        return known, total

    def prior_position(self, noise: Any, words: Any) -> Any:
        """A draw of the sampled variables' vector that ignores their children."""
        known, parts = dict(self._known), []
        for salt, (name, own) in enumerate(self.noise_layout.split(noise).items()):
            made, family = self._sites.distribution(name, known), self._sites.family(name)
            value = drawn(made, family, own, key_of(words, salt))
            free = own if self._is_standardised(name) else to_support(made).inv(value)
            spare = own.ravel()[: free.size].reshape(free.shape)
            parts.append(
                (free + masked(spare - free, self._row, name) * (name in self._row.seen)).ravel()
            )
            known[name] = with_seen(value, self._row, name)
        return jnp.concatenate(parts)

    def weighted_draw(self, noise: Any, words: Any) -> tuple[Any, dict[str, Any]]:
        """The sampled variables from about their own distributions, weighted by the row."""
        known, total, strayed = dict(self._known), jnp.zeros(()), False
        noises = self.noise_layout.split(noise)
        for salt, name in enumerate(self._plan.inner):
            if name not in noises:
                logs = self._sites.log_density(name, known, self._value(name, known))
                total += self._masked(logs, name).sum()
                continue
            made, family = self._sites.distribution(name, known), self._sites.family(name)
            own = proposed(made, family, noises[name], key_of(words, salt))
            known[name] = with_seen(self._sites.typed(name, own.value), self._row, name)
            if name not in self._row.seen:
                total, strayed = total + own.log_weight, strayed | own.wide
            elif family.gaussian and not family.entrywise:
                total += log_density(made, known[name]).sum()
                total -= log_marginal(made, known[name], ~self._row.seen[name])
            else:
                logs = masked(self._sites.log_density(name, known, known[name]), self._row, name)
                total += logs.sum() + jnp.where(self._row.seen[name].all(), 0, own.log_weight)
                strayed |= own.wide & ~self._row.seen[name].all()
        # Far in the tails a function may overflow. Only a fault where the prior lives is one.
        return jnp.where(strayed & jnp.isnan(total), NEVER, total), {n: known[n] for n in noises}

    @property
    def noise_layout(self) -> Layout:
        return Layout.of_values(self._sites, self._plan.sampled)

    def collapsed(self, known: Known) -> Collapsed:
        """The residuals are affine, so their squares' integral is a least-squares problem."""
        origin = jnp.zeros(self._gaussian.size)
        offsets, log_scale = self._residuals(known, origin)
        slopes = jax.jacfwd(lambda vector: self._residuals(known, vector)[0])(origin)
        root = small_algebra.cholesky(slopes.T @ slopes)
        mean = -small_algebra.solve(root, small_algebra.solve(root, offsets @ slopes), True)
        # Squaring what is left, and not subtracting squares, stays exact under narrow noise.
        squares = ((offsets + slopes @ mean) ** 2).sum()
        volume = 0.5 * len(origin) * LOG_2PI - small_algebra.log_determinant(root)
        return Collapsed(volume - 0.5 * squares - log_scale, mean, root)

    def gaussian_values(self, collapsed: Collapsed, noise: Any) -> dict[str, Any]:
        vector = collapsed.mean + small_algebra.solve(collapsed.root, noise, True)
        return {n: with_seen(v, self._row, n) for n, v in self._gaussian.split(vector).items()}

    def _residuals(self, known: Known, vector: Any) -> tuple[Any, Any]:
        """All the standardised residuals, and the log of their densities' denominator."""
        free = self._gaussian.split(vector)
        known = {**known, **{name: with_seen(free[name], self._row, name) for name in free}}
        parts, log_scale = [], 0.0
        for name in self._linear:
            made = self._sites.distribution(name, known)
            residuals, log_scales = whitened(made, self._value(name, known))
            parts.append(self._masked(residuals, name).ravel())
            log_scale += self._masked(log_scales + LOG_2PI / 2, name).sum()
            if name in free and name in self._row.seen:
                parts.append(masked(free[name], self._row, name).ravel())
                log_scale += LOG_2PI / 2 * self._row.seen[name].sum()
        return jnp.concatenate(parts), log_scale

    def _value(self, name: str, known: Known) -> Any:
        return known[name] if name in self._plan.hidden else self._row.values[name]

    def _masked(self, terms: Any, name: str) -> Any:
        return terms if name in self._plan.hidden else masked(terms, self._row, name)

    def _is_standardised(self, name: str) -> bool:
        family = self._sites.family(name)
        apart = set(self._plan.gaussian).isdisjoint(self._sites.parents(name))
        return family.gaussian and family.entrywise and apart
