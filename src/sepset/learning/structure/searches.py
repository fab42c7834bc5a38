"""A search for a graph, by name."""

import numpy as np

from sepset.arrays import Seed
from sepset.learning.structure.problem import (
    MAX_ENTRIES,
    CodedTable,
    Constraints,
    Found,
    Method,
    Progress,
    Score,
)
from sepset.learning.structure.scores import Scorer


def find_graph(
    table: CodedTable,
    method: Method = "order",
    score: Score = Score(),  # noqa: B008
    constraints: Constraints = Constraints(),  # noqa: B008
    seed: Seed = None,
    progress: Progress | None = None,
    target: int | None = None,
) -> Found:
    """The best graph that `method` finds. Only "order" is random, and only "tan" has a target.

    Constraints that no graph can keep are a `ModelError`. For now every method adds edges greedily.
    """
    import networkx as nx

    scorer, count = Scorer(table, score), len(table.sizes)
    empty = np.zeros((count, count), np.bool_)
    graph = (empty if constraints.required is None else constraints.required).copy()
    barred = np.outer(table.sizes == 0, table.sizes > 0) | np.eye(count, dtype=np.bool_)
    barred |= empty if constraints.forbidden is None else constraints.forbidden
    if method == "tan":
        graph[target] |= ~barred[target]
    cap = {"tan": 2, "chow-liu": 1}.get(method, constraints.max_parents)
    gains = np.zeros((count, count))

    def renew(child: int) -> None:
        parents = np.flatnonzero(graph[:, child]).tolist()
        base, gains[:, child] = scorer.family(child, parents), 0
        for new in np.flatnonzero(~barred[:, child] & ~graph[:, child]).tolist():
            if len(parents) != cap and table.entries(child, [*parents, new]) <= MAX_ENTRIES:
                gains[new, child] = scorer.family(child, [*parents, new]) - base

    for child in range(count):
        renew(child)
    while gains.max() > 1e-6:
        parent, child = divmod(int(gains.argmax()), count)
        if nx.has_path(nx.DiGraph(graph), child, parent):
            barred[parent, child], gains[parent, child] = True, 0
        else:
            graph[parent, child] = True
            renew(child)
    return Found(graph, scorer.graph(graph))
