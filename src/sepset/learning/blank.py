"""A network with a prior for every node, from a table's columns and a graph."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from sepset.errors import ModelError, TooLarge
from sepset.graph import DirectedGraph
from sepset.limits import current_limits, readable_bytes
from sepset.model.gaussian import LinearGaussian
from sepset.model.mixed import AnyNode
from sepset.model.nodes import Table
from sepset.model.normal_gamma import NormalInverseGamma
from sepset.model.priors import Prior
from sepset.model.probabilities import MAX_TABLE_ENTRIES
from sepset.model.quantity import is_discrete
from sepset.model.variable import Variable

_BYTES_AN_ENTRY = 200  # Fitting holds each table many times over: prior, counts, totals, means.


def blank_nodes(
    observed: Iterable[Variable],
    graph: DirectedGraph,
    prior: Prior,
    hidden: Iterable[Variable] = (),
) -> list[AnyNode]:
    """A column in no edge is a node on its own, so that all graphs model the same columns."""
    variables = {variable.name: variable for variable in observed}
    latent = {variable.name: variable for variable in hidden}
    if seen := [name for name in latent if name in variables]:
        raise ModelError(
            f"{seen[0]!r} is latent but has a column; take it out of `latent`, or name the column "
            "under `ignore`"
        )
    variables |= latent
    check_kinds(variables, graph.edges)
    parents = dict.fromkeys(variables, ()) | {name: graph.parents(name) for name in graph.nodes}
    _check_size(variables, parents)
    return [
        Table(name, variable.states, prior, parents[name], latent=name in latent)
        if is_discrete(variable)
        else LinearGaussian(name, parents=parents[name], prior=NormalInverseGamma())
        for name, variable in variables.items()
    ]


def check_prior(prior: object) -> None:
    if not isinstance(prior, Prior):
        raise ModelError(f"`prior` is a prior such as sp.Dirichlet(1.0), not {prior!r}")


def check_kinds(variables: Mapping[str, Variable], edges: Iterable[tuple[str, str]]) -> None:
    for parent, child in edges:
        if is_discrete(variables[child]) and not is_discrete(variables[parent]):
            raise ModelError(
                f"{parent!r} is continuous, so it cannot be a parent of the discrete {child!r}; "
                f"turn the edge round, cut {parent!r} into ranges (as pandas.cut does), or name "
                "it under `discrete`"
            )


def by_name(option: Mapping[str, Any] | None, what: str) -> dict[str, Any]:
    if not isinstance(option, Mapping | None):
        raise ModelError(f"`{what}` is a mapping from names to their states, not {option!r}")
    return {str(name): states for name, states in (option or {}).items()}


def latent_variable(name: str, states: Any, graph: DirectedGraph) -> Variable:
    if name not in graph.nodes:
        raise ModelError(f"the latent variable {name!r} is in no edge, so no data could inform it")
    if isinstance(states, Integral) and int(states) * _BYTES_AN_ENTRY > current_limits().memory:
        raise ModelError(f"the latent variable {name!r} cannot have as many as {states:,} states")
    return Variable(name, range(int(states)) if isinstance(states, Integral) else states)


def family_entries(child: Variable, parents: list[Variable]) -> int:
    """A regression holds a square of moments for each combination of its discrete parents."""
    sizes = [len(parent.states) for parent in parents]
    return math.prod(filter(None, sizes)) * (len(child.states) or (sizes.count(0) + 2) ** 2)


def _check_size(variables: Mapping[str, Variable], parents: Mapping[str, tuple[str, ...]]) -> None:
    entries = {
        name: family_entries(variables[name], [variables[parent] for parent in own])
        for name, own in parents.items()
    }
    largest, budget = max(entries, key=entries.__getitem__), current_limits().memory
    needed = _BYTES_AN_ENTRY * sum(entries.values())
    if needed > budget or entries[largest] > MAX_TABLE_ENTRIES:
        raise TooLarge(
            f"the table of {largest!r}, with {len(parents[largest])} parents, would have about "
            f"10^{math.log10(entries[largest]):.0f} entries, too many to fit in a budget of "
            f"{readable_bytes(budget)}; give it fewer parents or states, or build the network "
            "with a NoisyOr or NoisyMax there",
            min(needed, 1e300),
            budget,
        )
