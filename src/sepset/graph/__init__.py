"""Graphs as immutable values, and what their structure alone says about a distribution."""

from sepset.graph.base import Graph
from sepset.graph.directed import DirectedGraph
from sepset.graph.equivalence import EquivalenceClass
from sepset.graph.factorisation import Factorisation, Group, Term
from sepset.graph.independence import Independence
from sepset.graph.paths import Junction, OpenPath
from sepset.graph.undirected import UndirectedGraph

__all__ = [
    "DirectedGraph",
    "EquivalenceClass",
    "Factorisation",
    "Graph",
    "Group",
    "Independence",
    "Junction",
    "OpenPath",
    "Term",
    "UndirectedGraph",
]
