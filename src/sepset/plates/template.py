"""The structure that every row repeats, with each parameter as a node."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sepset.errors import DataError, UnknownName, suggest
from sepset.graph import DirectedGraph
from sepset.model.directed import DirectedModel
from sepset.model.mixed import MixedModel
from sepset.model.quantity import is_discrete
from sepset.model.undirected import UndirectedModel
from sepset.model.variable import Variables


class Training(NamedTuple):
    """What the training rows show of the variables that have distributions."""

    seen: frozenset[str]
    """Those that have a column."""
    gaps: frozenset[str] = frozenset()
    """Those that some rows may have, and others lack although they have a descendant's value."""


@dataclass(frozen=True)
class Template:
    graph: DirectedGraph
    """Of one row and the parameters. A parameter `per` something stands for all its values."""
    variables: Variables
    parameters: tuple[str, ...]
    implicit: Mapping[str, str]
    """The parameters that are a table's or a linear-Gaussian node's numbers, with that node."""
    inputs: tuple[str, ...]
    modelled: tuple[str, ...]
    per: Mapping[str, str]
    groupings: tuple[str, ...]
    """The columns of labels. Anything else that a node is `per` is a discrete variable."""
    discrete: frozenset[str]
    training: Training
    point_estimate: bool = False

    def grouping(self, name: str) -> str | None:
        return self.per[name] if self.per.get(name) in self.groupings else None

    def checked_groupings(self, names: str | Iterable[str]) -> list[str]:
        listed = [names] if isinstance(names, str) else list(names)
        for name in listed:
            if name not in self.groupings:
                raise UnknownName(
                    f"{name!r} is no grouping column; {suggest(name, self.groupings)}"
                )
        return listed

    def with_ancestors(self, names: Iterable[str]) -> set[str]:
        chosen = set(names)
        return chosen.union(self.graph.ancestors(chosen))


def template_of(model: DirectedModel | MixedModel | UndirectedModel) -> Template:
    """Training is taken to see all that is not latent, with no gaps."""
    if isinstance(model, UndirectedModel):
        raise DataError("plates need a Bayesian network, and this is a Markov network")
    if isinstance(model, MixedModel):
        graph, modelled, groupings = model.row_graph, model.modelled, model.groupings
        parameters, inputs = tuple(model.parameters), tuple(model.inputs)
        learned = list(filter(model.has_prior, modelled))
        per = {name: per for name in graph.nodes if (per := model.per(name))}
        whole = {name for name, form in model.forms.items() if form.whole}
    else:
        graph, modelled, groupings = model.graph, model.graph.topological_order, ()
        parameters, inputs, learned, per, whole = (), (), list(model.priors), {}, set()
    own = _parameter_names(learned, {*graph.nodes, *groupings})
    parents = {name: graph.parents(name) for name in graph.nodes}
    parents |= {name: (*parents[name], own[name]) for name in own}
    return Template(
        DirectedGraph(dict.fromkeys(own.values(), ()) | parents),
        model.variables,
        (*own.values(), *parameters),
        {parameter: name for name, parameter in own.items()},
        inputs,
        modelled,
        per,
        groupings,
        frozenset(name for name in modelled if is_discrete(model.variables[name])) | whole,
        Training(frozenset(name for name in modelled if not model.node(name).latent)),
    )


def _parameter_names(nodes: Iterable[str], taken: set[str]) -> dict[str, str]:
    names = {}
    for node in nodes:
        name = f"θ_{node}"
        while name in taken:
            name += "'"
        taken.add(name)
        names[node] = name
    return names
