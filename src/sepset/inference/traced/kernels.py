"""The three things that one draw of the parameters says about one row."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr

from sepset.inference.traced.distributions import drawn, key_of, log_sum, moments, picked
from sepset.inference.traced.importance import weighted_points
from sepset.inference.traced.integrating import Inner, Layout
from sepset.inference.traced.noise import Noise
from sepset.inference.traced.patterns import Row
from sepset.inference.traced.plan import Plan
from sepset.inference.traced.sites import Known, Sites
from sepset.inference.traced.summing import Summed, with_seen

GROUP_WORDS = " | groups"
"""The key of a draw's two words, which with a label's seed an unseen group's effects."""
_FAR = 0.01  # Of the mean weight.


class Noises(NamedTuple):
    """Any that a kernel does not use are None."""

    points: Noise | None = None
    """For the particles. The hidden variables take the first dimensions, and `forward` the last."""
    starts: Noise | None = None
    samples: Noise | None = None
    weights: Any = None
    """Of `points`, if those are spread more widely than a standard normal. Their mean is 1."""


def known_in(sites: Sites, plan: Plan, unknowns: Known, row: Row) -> dict[str, Any]:
    """The row's values, and the parameters as it sees them."""
    model = sites.model
    known = {**unknowns, **row.values}
    known |= {name: sites.typed(name, row.values[name]) for name in plan.pattern.seen}
    known |= {name: known[name].astype(np.int64) for name in model.inputs if model.is_whole(name)}
    for salt, name in enumerate(model.graph.topological_order):
        if name in model.parameters and (per := model.per(name)) in model.groupings:
            code = row.groups[per]
            own = unknowns[name][code] if name in unknowns else 0.0
            if per in plan.pattern.new_groups:
                key = key_of(unknowns[GROUP_WORDS] ^ row.labels[per], salt)
                own = jnp.where(code < 0, sites.distribution(name, known).sample(key), own)
            known[name] = own
    return known


def joint_log_density(sites: Sites, plan: Plan, unknowns: Known, row: Row, position: Any) -> Any:
    """Of the row and its sampled variables at `position`. The other hidden ones are integrated."""
    summed = Summed(sites, plan, known_in(sites, plan, unknowns, row), row)
    inner = summed.for_each_kept(lambda known: Inner(sites, plan, known, row).log_density(position))
    return log_sum(summed.logs + inner)


class Explained:
    """Weighted particles for the row's hidden variables, as (combinations, points).

    Results start with the draw's log weight, or with None if the row holds no evidence.
    """

    def __init__(self, sites: Sites, plan: Plan, unknowns: Known, row: Row, noises: Noises) -> None:
        self._sites, self._plan, self._row, self._noises = sites, plan, row, noises
        self._known = known_in(sites, plan, unknowns, row)
        self._parents = {parent for name in plan.forward for parent in sites.parents(name)}
        self._summed = Summed(sites, plan, self._known, row)
        logs, self._particles = self._summed.for_each_kept(self._weighted)
        self._logs = self._summed.logs[:, None] + logs - math.log(logs.shape[1])
        self.log_evidence = log_sum(self._logs.ravel())
        self._log_weight = self.log_evidence if plan.pattern.has_evidence else None

    def moments(self, targets: Sequence[str]) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        def each(particle: Known, noise: Noise) -> dict[str, Any]:
            known, fault = self._forward({**self._known, **particle}, noise)
            pairs = {name: self._own_moments(name, known) for name in targets}
            return {name: (mean + fault, variance) for name, (mean, variance) in pairs.items()}

        by_combination = jax.vmap(jax.vmap(each), (0, None), axis_size=len(self._logs))
        found = by_combination(self._particles, self._noises.points)
        shares = self._shares(found)

        def average(values: Any) -> Any:
            if shares.size == 1:
                return values[0, 0]
            spread = shares.reshape(shares.shape + (1,) * (values.ndim - 2))
            return jnp.where(spread > 0, spread * values, 0).sum(axis=(0, 1))

        means = {name: average(mean) for name, (mean, _) in found.items()}
        variances = {
            name: average(variance + jnp.where(jnp.isinf(mean), 0, mean - means[name]) ** 2)
            for name, (mean, variance) in found.items()
        }
        return self._log_weight, means, variances

    def effective_points(self) -> Any:
        """How many equally weighted particles the sampled variables' answers rest on."""
        return 1 / (jnp.exp(log_sum(self._logs) - self.log_evidence) ** 2).sum()

    def completed(self, targets: Sequence[str]) -> tuple[Any, dict[str, Any]]:
        """One for each sample's noise."""

        def each(index: Any, noise: Noise) -> dict[str, Any]:
            if self._plan.sampled:
                flat = picked(self._logs.ravel(), ndtr(noise.pick))
                combination, index = jnp.divmod(flat, self._logs.shape[1])
            else:  # Exact particles have equal weights, and there is one for each sample.
                combination = picked(self._logs[:, 0], ndtr(noise.pick))
            known = {**self._known, **self._summed.drawn(combination, ndtr(noise.normal))}
            known |= {name: values[combination, index] for name, values in self._particles.items()}
            known, fault = self._forward(known, noise)
            return {name: known[name] + fault for name in targets}

        samples = self._noises.samples
        assert samples is not None
        return self._log_weight, jax.vmap(each)(jnp.arange(len(samples.pick)), samples)

    def _shares(self, found: Any) -> Any:
        """Far in the tails a function may fail. Only a fault where the variables live is one."""
        shares, weights = jnp.exp(self._logs - self.log_evidence), self._noises.weights
        if weights is None and not self._plan.sampled:
            return shares
        shares *= 1 if weights is None else weights
        leaves = (leaf.reshape(*shares.shape, -1) for leaf in jax.tree.leaves(found))
        faulty = jnp.isnan(jnp.concatenate(list(leaves), axis=-1)).any(axis=-1)
        shares = jnp.where(faulty & (shares < _FAR * shares.mean(1, keepdims=True)), 0, shares)
        return shares / shares.sum()

    def _weighted(self, known: Known) -> tuple[Any, dict[str, Any]]:
        """Log weights whose mean is the inner densities' integral, and the particles."""
        inner, noise = Inner(self._sites, self._plan, known, self._row), self._noises.points
        count = 1 if noise is None else len(noise.pick)
        logs, values = jnp.zeros(count), dict[str, Any]()
        if self._plan.sampled:
            logs, values = self._importance(inner)
        elif self._plan.gaussian:
            collapsed = inner.collapsed(known)
            logs += collapsed.log_total
            if noise is not None:
                normal = noise.normal[:, : len(collapsed.mean)]
                values = jax.vmap(lambda own: inner.gaussian_values(collapsed, own))(normal)
        kept = {n: jnp.broadcast_to(known[n], (count, *known[n].shape)) for n in self._plan.kept}
        return logs, {**values, **kept}

    def _importance(self, inner: Inner) -> tuple[Any, dict[str, Any]]:
        noise, starts = self._noises.points, self._noises.starts
        assert noise is not None
        assert starts is not None
        if any(self._sites.family(name).unconstrained is None for name in self._plan.sampled):
            return jax.vmap(inner.weighted_draw)(noise.normal, noise.words)  # type: ignore[no-any-return]
        positions = jax.vmap(inner.prior_position)(starts.normal, starts.words)
        logs, points = weighted_points(inner.log_density, positions, noise)
        return logs, jax.vmap(lambda p: {n: inner.placed(p)[0][n] for n in self._plan.sampled})(
            points
        )

    def _forward(self, known: dict[str, Any], noise: Noise) -> tuple[dict[str, Any], Any]:
        """With the barren variables drawn; and 0, or the NaN that a whole number cannot carry."""
        layout, fault = Layout.of_values(self._sites, self._plan.forward), 0.0
        normal = layout.split(noise.normal[len(noise.normal) - layout.size :])
        for salt, name in enumerate(self._plan.forward, len(self._plan.inner)):
            made, family = self._sites.distribution(name, known), self._sites.family(name)
            value = drawn(made, family, normal[name], key_of(noise.words, salt))
            known[name] = with_seen(self._sites.typed(name, value), self._row, name)
            if family.whole and (name in self._parents or self._noises.samples is not None):
                fault += 0 * value.sum()
        return known, fault

    def _own_moments(self, name: str, known: Known) -> tuple[Any, Any]:
        if name not in self._plan.forward or not self._sites.family(name).has_moments:
            return jnp.asarray(known[name], float), jnp.zeros(jnp.shape(known[name]))
        mean, variance = moments(self._sites.distribution(name, known))
        return with_seen(mean, self._row, name), jnp.where(
            self._row.seen.get(name, False), 0, variance
        )
