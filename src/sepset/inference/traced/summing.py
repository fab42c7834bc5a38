"""Summing hidden discrete variables out of one row, by variable elimination in logs."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sepset.inference.traced.distributions import NEVER, log_sum, picked
from sepset.inference.traced.patterns import Row
from sepset.inference.traced.plan import Plan, combinations
from sepset.inference.traced.sites import Known, Sites


class Factor(NamedTuple):
    names: tuple[str, ...]
    logs: Any
    """With an axis for each name. An array's combinations of values lie along one axis."""


class Summed:
    """`logs` is the outer densities' total for each combination of the plan's kept variables."""

    def __init__(self, sites: Sites, plan: Plan, known: Known, row: Row) -> None:
        self._sites, self._plan, self._known, self._row = sites, plan, known, row
        self._discrete = (*plan.eliminated, *plan.kept)
        factors = [*map(self._density, plan.outer), *map(self._findings, self._discrete)]
        factors += [self._fraction(name) for name in plan.hidden if name in row.seen]
        self._cliques = []
        for name in plan.eliminated:
            involved = [factor for factor in factors if name in factor.names]
            others = dict.fromkeys(n for factor in involved for n in factor.names if n != name)
            self._cliques.append(clique := self._product(involved, (*others, name)))
            factors = [factor for factor in factors if name not in factor.names]
            factors.append(Factor(tuple(others), log_sum(clique.logs, -1)))
        self.logs = self._product(factors, plan.kept).logs.ravel()

    def for_each_kept(self, function: Any) -> Any:
        """Stacks `function(known)` over the combinations."""
        return self._over(self._plan.kept, function)

    def drawn(self, combination: Any, uniforms: Any) -> dict[str, Any]:
        """All the hidden discrete values, given the kept ones' combination."""
        places = dict(zip(self._plan.kept, self._places(self._plan.kept), strict=True))
        places = {name: jnp.asarray(column)[combination] for name, column in places.items()}
        for index, ((*others, name), logs) in reversed(list(enumerate(self._cliques))):
            places[name] = picked(logs[tuple(places[other] for other in others)], uniforms[index])
        return {name: self._value(name, place) for name, place in places.items()}

    def _density(self, name: str) -> Factor:
        def log_factor(known: Known) -> Any:
            value = known[name] if name in self._discrete else self._row.values[name]
            logs = self._sites.log_density(name, known, value)
            return (logs if name in self._discrete else masked(logs, self._row, name)).sum()

        names = tuple(n for n in (*self._sites.parents(name), name) if n in self._discrete)
        return Factor(names, self._over(names, log_factor).reshape(self._sizes(names)))

    def _findings(self, name: str) -> Factor:
        """Of a seen entry only the first listed value counts, and it stands for the seen one."""
        logs = self._row.soft.get(name, np.zeros(self._sizes([name])))
        if name in self._row.seen:
            listed = self._listed(name)
            clashes = (self._row.seen[name] & (listed != listed[0])).reshape(len(listed), -1)
            logs = logs + NEVER * clashes.any(axis=1)
        return Factor((name,), logs)

    def _fraction(self, name: str) -> Factor:
        """Rules out a seen count of 2.5, which as an integer would pass for 2."""
        broken = self._row.seen[name] & (self._row.values[name] % 1 != 0)
        return Factor((), NEVER * (broken.any() & self._sites.family(name).whole))

    def _over(self, names: Sequence[str], function: Any) -> Any:
        def at(*places: Any) -> Any:
            values = {name: self._value(name, p) for name, p in zip(names, places, strict=True)}
            return function({**self._known, **values})

        if not names:
            return jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], at())
        return jax.vmap(at)(*self._places(names))

    def _value(self, name: str, place: Any) -> Any:
        family = self._sites.family(name)
        assert family.support is not None
        listed = (
            jnp.asarray(self._listed(name))[place] if family.shape else place + family.support[0]
        )
        return with_seen(listed, self._row, name)

    def _listed(self, name: str) -> Any:
        family = self._sites.family(name)
        values = itertools.product(family.support or (), repeat=int(np.prod(family.shape)))
        return np.array(list(values)).reshape(-1, *family.shape)

    def _sizes(self, names: Sequence[str]) -> tuple[int, ...]:
        return tuple(combinations(self._sites, [name]) for name in names)

    def _places(self, names: Sequence[str]) -> list[Any]:
        return [axis.ravel() for axis in np.indices(self._sizes(names))]

    def _product(self, factors: Sequence[Factor], names: tuple[str, ...]) -> Factor:
        total = jnp.zeros(self._sizes(names))
        for own, logs in factors:
            ordered = logs.transpose([own.index(name) for name in names if name in own])
            total += jnp.expand_dims(ordered, [i for i, n in enumerate(names) if n not in own])
        return Factor(names, total)


def with_seen(value: Any, row: Row, name: str) -> Any:
    """`value`, but for the entries that the row holds."""
    if name not in row.seen:
        return value
    return jnp.where(row.seen[name], row.values[name].astype(value.dtype), value)


def masked(terms: Any, row: Row, name: str) -> Any:
    """With 0 for the entries that the row lacks."""
    if name not in row.seen:
        return terms
    seen = row.seen[name]
    return jnp.where(seen if seen.shape == terms.shape else seen.all(), terms, 0)
