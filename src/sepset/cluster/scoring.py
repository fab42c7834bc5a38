"""`evaluate` on partitions. The rows' scores come back, and their evidence stays."""

from itertools import accumulate, chain
from typing import Any

import dask

from sepset.cluster.graphs import shared
from sepset.cluster.tables import portable
from sepset.data.source import Source
from sepset.learning.evaluation import Evaluation
from sepset.learning.held_out import HeldOut, ScoredRows, evaluation_of, scored_rows, target_column
from sepset.learning.training import Reading, TrainingTable


def evaluated_by_partition(
    model: Any, cases: Any, target: str | None, reading: Reading
) -> Evaluation:
    reading = portable(reading)
    header = TrainingTable(model._exact, cases.header, reading)
    column = target_column(header, target)
    # The checksums by which evaluations are compared follow each row's place in the whole table.
    starts = list(accumulate(cases.reduced(_length, _chained), initial=0))
    parts = dask.compute(*cases.mapped(_score, shared((model, reading, target, starts))))
    return evaluation_of(parts, header.columns, column, model._exact.exact)


def _length(rows: Any) -> list[int]:
    return [rows.rows or 0 if isinstance(rows, Source) else len(rows)]


def _chained(lengths: Any) -> list[int]:
    return list(chain.from_iterable(lengths))


def _score(rows: object, number: int, request: tuple[Any, Reading, Any, list[int]]) -> ScoredRows:
    model, reading, target, starts = request
    table = TrainingTable(model._exact, rows, reading)
    column = target_column(table, target)
    score = HeldOut(model.predict, model.log_prob, table.columns, column).score
    return scored_rows(table.columns, column, table.chunks(), score, starts[number])
