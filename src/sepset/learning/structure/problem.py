"""What a search for a graph is given, and what it gives back. Columns are numbers here.

A graph is a square array of flags, with `graph[parent, child]` set for each edge.
`scores.py` scores graphs, and `searches.py` finds them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Flags, Floats
from sepset.errors import DataError, TooLarge

MAX_ENTRIES = 2**18
"""The largest table that is ever counted or chosen."""

Method: TypeAlias = Literal["order", "tabu", "hill-climbing", "chow-liu", "tan"]
ScoreName: TypeAlias = Literal["bic", "bdeu", "loglik"]
Progress: TypeAlias = Callable[[float | None, float], object]
"""Takes the share of the search that is done, if that is known, and the best score so far."""


class Score(NamedTuple):
    """Higher is better, in nats. Under "bdeu", a continuous child is still scored by BIC."""

    name: ScoreName = "bic"
    strength: float = 1.0
    """BDeu's equivalent sample size."""


class Constraints(NamedTuple):
    """No search gives a discrete child a continuous parent, so those need not be listed."""

    required: Flags | None = None
    forbidden: Flags | None = None
    max_parents: int | None = None
    start: Flags | None = None
    """Where to begin. Its edges that break a constraint are dropped. Trees need no start."""


class Found(NamedTuple):
    graph: Flags
    score: float


class CodedTable:
    """Rows with no gaps. It must not be changed, since it keeps what it works out.

    A discrete column holds codes from 0 to its size less 1. A continuous one has size 0.
    A row of weight 2 counts as two rows. Searches are fastest with few distinct weights.
    """

    def __init__(
        self,
        columns: Sequence[NDArray[Any]],
        sizes: Sequence[int] | NDArray[Any],
        weights: NDArray[Any] | None = None,
    ) -> None:
        self.columns = list(columns)
        self.sizes = np.array(sizes, np.int64)
        rows = len(self.columns[0]) if self.columns else 0
        self.weights: Floats = np.ones(rows) if weights is None else np.array(weights, np.float64)
        self.total = float(self.weights.sum())
        self._check()

    def reweighted(self, weights: NDArray[Any]) -> "CodedTable":
        return CodedTable(self.columns, self.sizes, weights)

    def counts(self, columns: Sequence[int]) -> Floats:
        """The weight of each combination of some discrete columns, with an axis for each."""
        shape = [int(self.sizes[column]) for column in columns]
        if (entries := math.prod(shape)) > MAX_ENTRIES:
            raise TooLarge(f"a table of {entries:,} counts is over the limit of {MAX_ENTRIES:,}")
        cells = np.zeros(len(self.weights), np.int64)
        for column, size in zip(columns, shape, strict=True):
            cells = cells * size + self.columns[column]
        return np.bincount(cells, self.weights, entries).astype(np.float64).reshape(shape)

    def entries(self, child: int, parents: Sequence[int]) -> int:
        """The size of a family's table of counts or moments, to hold against `MAX_ENTRIES`."""
        sizes = [int(self.sizes[parent]) for parent in parents]
        width = int(self.sizes[child]) or (sizes.count(0) + 2) ** 2
        return width * math.prod(filter(None, sizes))

    def _check(self) -> None:
        """Kernels index by these values, unchecked."""
        if not (0 < self.total < math.inf and self.weights.min() >= 0):
            raise DataError("a graph needs some rows, with finite weights that are not negative")
        for index, (column, size) in enumerate(zip(self.columns, self.sizes, strict=True)):
            if column.shape != self.weights.shape:
                raise DataError(f"column {index} does not have one value for each row")
            if not (
                0 <= column.min() <= column.max() < size if size else np.isfinite(column).all()
            ):
                raise DataError(f"column {index} has a gap or a value out of range")
