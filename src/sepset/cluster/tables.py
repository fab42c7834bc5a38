"""A Dask frame or a folder of Parquet files, as partitions that tasks can read."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import dask

from sepset.cluster import fitting
from sepset.cluster.graphs import Delayed, shared, task, tree
from sepset.data.folder import Folder
from sepset.data.partitioned import Result
from sepset.errors import DataError
from sepset.learning.digest import Digester, Spread, Summary
from sepset.learning.gaps import Gaps
from sepset.learning.shards import Shards
from sepset.learning.training import Reading, Training


class DaskTable(Spread):
    def __init__(self, header: object, partitions: Sequence[Delayed | Folder]) -> None:
        self._header, self._partitions = header, partitions

    @property
    def header(self) -> object:
        return self._header

    def mapped(self, job: Callable[..., Any], *arguments: Any) -> list[Delayed]:
        """`job(partition, its number, *arguments)` for each."""
        return [
            task(_reading(job, rows), number, *arguments, partition=number)
            if isinstance(rows, Folder)
            else task(job, rows, number, *arguments, partition=number)
            for number, rows in enumerate(self._partitions)
        ]

    def reduced(
        self, job: Callable[[object], Result], merge: Callable[[Sequence[Result]], Result]
    ) -> Result:
        result: Result = tree(merge, self.mapped(_survey, shared(job))).compute()
        return result

    def digested(
        self, digester: Digester, earlier: Training | None
    ) -> tuple[Summary, Gaps | Shards]:
        digester = digester._replace(reading=portable(digester.reading))
        digester.stretches(self.header)
        (sent,) = dask.persist(shared(digester))
        digests = self.mapped(fitting.digest, sent)
        if earlier is not None:
            digests.insert(0, task(fitting.digest_earlier, shared(earlier), sent))
        return fitting.gathered_up(digester, sent, digests)


def of_frame(frame: Any) -> DaskTable:
    return DaskTable(frame._meta, frame.to_delayed())


def of_folders(parts: Sequence[Folder]) -> DaskTable:
    """Each worker opens its own files, with the reader that a single process uses."""
    return DaskTable(parts[0].without_rows().source(), parts)


def portable(reading: Reading) -> Reading:
    if not isinstance(reading.weights, str | None):
        raise DataError(
            "with a Dask frame, `weights` must be a column's name; add the column with "
            "frame.assign(weight=...)"
        )
    return reading.repeatable()


def _reading(job: Callable[..., Any], part: Folder) -> Callable[..., Any]:
    """With the part inside it, the task has no input that would tie it to a worker."""

    @wraps(job)
    def read(*arguments: Any) -> Any:
        return job(part.source(), *arguments)

    return read


def _survey(rows: object, _: int, job: Callable[[object], Result]) -> Result:
    return job(rows)
