"""How well a graph explains a table."""

import math
from collections.abc import Sequence

import numpy as np

from sepset.arrays import Flags
from sepset.learning.structure.problem import CodedTable, Score


class Scorer:
    """One table under one score. Make it once to score many families."""

    def __init__(self, table: CodedTable, score: Score) -> None:
        self.table, self.score = table, score

    def graph(self, graph: Flags) -> float:
        families = enumerate(np.flatnonzero(column).tolist() for column in graph.T)
        return math.fsum(self.family(child, parents) for child, parents in families)

    def family(self, child: int, parents: Sequence[int]) -> float:
        """Raises `TooLarge` past `MAX_ENTRIES`, and `ModelError` for a parent of the wrong kind."""
        from scipy.special import gammaln, xlogy

        table = self.table
        price = 0.0 if self.score.name == "loglik" else math.log(table.total) / 2
        if not table.sizes[child]:
            return self._regression(child, parents, price)
        counts = table.counts([*parents, child]).reshape(-1, table.sizes[child])
        sums = counts.sum(axis=1)
        if self.score.name == "bdeu":
            a, b = self.score.strength / counts.size, self.score.strength / sums.size
            return float(
                (gammaln(counts + a) - gammaln(a)).sum() - (gammaln(sums + b) - gammaln(b)).sum()
            )
        fit = xlogy(counts, counts).sum() - xlogy(sums, sums).sum()
        return float(fit - price * (counts.size - sums.size))

    def _regression(self, child: int, parents: Sequence[int], price: float) -> float:
        table, total, combinations = self.table, 0.0, 1
        cells = np.zeros(len(table.weights), np.int64)
        for parent in (parent for parent in parents if table.sizes[parent]):
            cells = cells * table.sizes[parent] + table.columns[parent]
            combinations *= int(table.sizes[parent])
        numbers = [table.columns[parent] for parent in parents if not table.sizes[parent]]
        design = np.column_stack([np.ones(len(cells)), *numbers, table.columns[child]])
        design *= np.sqrt(table.weights)[:, None]
        for cell in np.unique(cells[table.weights > 0]):
            x, y = design[cells == cell, :-1], design[cells == cell, -1]
            rows = table.weights[cells == cell].sum()
            spread = ((y - x @ np.linalg.lstsq(x, y)[0]) ** 2).sum() / rows
            total -= rows / 2 * (math.log(2 * math.pi * max(spread, 1e-10)) + 1)
        return total - price * combinations * (len(numbers) + 2)
