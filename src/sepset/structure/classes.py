"""Equivalence classes of graphs in any form, and the distance between two."""

from typing import Any

from sepset.errors import UnknownName, suggest
from sepset.graph.equivalence import Difference, EquivalenceClass, difference
from sepset.graph.stated import stated_graph, whole_graph


def equivalence_class(graph: Any) -> EquivalenceClass:
    """The graphs with the same independencies as a network, a graph or a list of edges."""
    if isinstance(graph, EquivalenceClass):
        return graph
    return EquivalenceClass.of(stated_graph(graph, "graph"))


def compare(graph: Any, reference: Any) -> Difference:
    """How two equivalence classes differ. Arrows that no data could tell apart count as equal."""
    ours, theirs = equivalence_class(graph), equivalence_class(reference)
    for given, own, other in ((graph, ours, theirs), (reference, theirs, ours)):
        if own is given or whole_graph(given) is not None:
            for name in sorted(set(other.nodes).difference(own.nodes)):
                raise UnknownName(
                    f"only one of the graphs has {name!r}; {suggest(name, own.nodes)}"
                )
    return difference(ours, theirs)
