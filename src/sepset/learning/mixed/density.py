"""The posterior density of a model's unknowns, with as much as possible integrated out."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sepset.arrays import Floats
from sepset.inference.traced.distributions import LOG_2PI, NEVER
from sepset.inference.traced.integrating import Layout
from sepset.inference.traced.kernels import joint_log_density
from sepset.inference.traced.patterns import Row
from sepset.inference.traced.plan import Plan
from sepset.inference.traced.sites import Known, Sites
from sepset.learning.mixed.centring import Reading
from sepset.learning.mixed.unknowns import Levels, Placed, Unknowns
from sepset.model.tracing import QUICKLY

_WATCHED_ROWS = 16
_REPORTED = 250  # Positions in one call of the reporting program.


class Data(NamedTuple):
    """All that may change without compiling again. The first two have an entry for each plan."""

    rows: Sequence[Row]
    weights: Sequence[Any]
    levels: Mapping[str, Levels]
    readings: Mapping[str, Reading]


class Report(NamedTuple):
    """For each of some positions."""

    placed: Placed
    log_likelihoods: Floats
    """Of a few rows."""


class Density:
    """A position holds the unknowns, and then each plan's sampled variables, row by row."""

    def __init__(self, sites: Sites, plans: Sequence[Plan], data: Data) -> None:
        self._sites, self._plans = sites, plans
        self.unknowns = Unknowns(sites, data.levels)
        self.shared = self.unknowns.layout.size
        sizes = (Layout.unconstrained(sites, plan.sampled).size for plan in plans)
        shapes = zip(map(len, data.weights), sizes, strict=True)
        self._latents = Layout({str(index): shape for index, shape in enumerate(shapes)})
        self.size = self.shared + self._latents.size
        self.compiled: dict[Any, Any] = {}

    def log_density(self, position: Any, data: Data) -> Any:
        placed = self.unknowns.placed(position, data.levels, data.readings)
        total = placed.log_prior
        for plan, rows, weights, latents in self._parts(position, data):
            logs = self._row_densities(plan, placed.values, rows, latents)
            total += (weights * logs).sum()
            if plan.sampled:  # A row that is left out must still hold its latents somewhere.
                total -= ((1 - weights)[:, None] * (latents**2 + LOG_2PI)).sum() / 2
        return jnp.where(total > NEVER / 1e6, total, -np.inf)

    def row_densities(self, position: Floats, data: Data) -> list[Floats]:
        """Of every row of each plan, to find the rows at fault."""

        def each(position: Any, data: Data) -> list[Any]:
            values = self.unknowns.placed(position, data.levels, data.readings).values
            return [
                self._row_densities(p, values, r, z) for p, r, _, z in self._parts(position, data)
            ]

        with jax.enable_x64():
            return list(map(np.asarray, jax.jit(jax.vmap(each, (0, None)))(position, data)))

    def report(self, positions: Floats, data: Data) -> Report:
        """For positions as (count, dimensions). The likelihoods need their latents too."""
        parts = []
        with jax.enable_x64():
            for start in range(0, len(positions), self._block):
                block = np.zeros((self._block, self.size))
                some = positions[start : start + self._block]
                block[: len(some), : some.shape[1]] = some
                parts.append(self._reporter(block, data))
        joined: Report = jax.tree.map(lambda *p: np.concatenate(p)[: len(positions)], *parts)
        return joined

    @cached_property
    def _block(self) -> int:
        return int(np.clip(2**22 // self.size, 1, _REPORTED))

    @cached_property
    def _reporter(self) -> Any:
        return jax.jit(jax.vmap(self._report, (0, None)), compiler_options=QUICKLY)

    def _report(self, position: Any, data: Data) -> Report:
        placed, logs = self.unknowns.placed(position, data.levels, data.readings), []
        for plan, *arrays in self._parts(position, data):
            step = -(-len(arrays[1]) // _WATCHED_ROWS)
            rows, weights, latents = jax.tree.map(lambda leaf, step=step: leaf[::step], arrays)
            own = self._row_densities(plan, placed.values, rows, latents)
            logs.append(jnp.where(weights > 0, own, 0))
        return Report(placed._replace(log_prior=None), jnp.concatenate([jnp.zeros(0), *logs]))

    def _parts(self, position: Any, data: Data) -> Any:
        latents = self._latents.split(position[self.shared :]).values()
        return zip(self._plans, data.rows, data.weights, latents, strict=True)

    def _row_densities(self, plan: Plan, unknowns: Known, rows: Row, latents: Any) -> Any:
        return jax.vmap(lambda *own: joint_log_density(self._sites, plan, unknowns, *own))(
            rows, latents
        )
