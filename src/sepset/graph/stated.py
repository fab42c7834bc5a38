"""Graphs and edges in the forms in which users give them."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from sepset.errors import ModelError
from sepset.graph.directed import DirectedGraph
from sepset.graph.equivalence import Edge


def stated_graph(edges: Any, option: str) -> DirectedGraph:
    """From (parent, child) pairs, a networkx `DiGraph`, or anything with a directed `graph`."""
    if (whole := whole_graph(edges)) is not None:
        return whole
    pairs = stated_edges(edges, option)
    parents: dict[str, list[str]] = {name: [] for pair in pairs for name in pair}
    for parent, child in pairs:
        parents[child].append(parent)
    return DirectedGraph(parents)


def whole_graph(edges: Any) -> DirectedGraph | None:
    """None for a list of edges, which does not say what other nodes there are."""
    if hasattr(edges, "is_directed"):
        return DirectedGraph.from_networkx(edges)
    graph = getattr(edges, "graph", edges)
    return graph if isinstance(graph, DirectedGraph) else None


def stated_edges(edges: Any, option: str) -> list[Edge]:
    """Each once. They may form cycles."""
    if (whole := whole_graph(edges)) is not None:
        return list(whole.edges)
    listed = isinstance(edges, Iterable) and not isinstance(edges, str)
    pairs = [_pair(edge, option) for edge in (edges if listed else [edges])]
    # A set's order changes from one process to the next.
    return sorted(pairs) if isinstance(edges, Set) else list(dict.fromkeys(pairs))


def _pair(edge: Any, option: str) -> Edge:
    if isinstance(edge, str | Set | Mapping) or not hasattr(edge, "__len__") or len(edge) != 2:
        raise ModelError(
            f"`{option}` is a list of (parent, child) pairs, a DirectedGraph or a networkx "
            f"DiGraph; {edge!r:.80} is no such pair"
        )
    parent, child = map(str, edge)
    return parent, child
