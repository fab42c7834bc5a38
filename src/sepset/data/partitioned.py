"""A table whose rows are elsewhere, so that work goes to them."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from sepset.errors import DataError, SepsetError

Result = TypeVar("Result")

WHOLE = -1
"""The number of the one partition of an ordinary table."""


class Partitioned(ABC):
    @property
    @abstractmethod
    def header(self) -> object:
        """An ordinary table with the same columns, whose rows are not to be read."""

    @abstractmethod
    def reduced(
        self, job: Callable[[object], Result], merge: Callable[[Sequence[Result]], Result]
    ) -> Result:
        """`job` of each partition, as an ordinary table. Only neighbours are merged, in order."""


def is_dask(table: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return isinstance(table, getattr(frames, "DataFrame", ()))


def refuse_partitioned(table: object) -> None:
    """For work that needs the rows in this process."""
    if is_dask(table):
        raise DataError(
            "this would gather all the rows of a Dask frame in one process; to do that, pass "
            "frame.compute(). Only `predict` and `log_prob`, and for a discrete model `fit`, "
            "`update`, `learn` and `evaluate`, work on its partitions"
        )
    if isinstance(table, Partitioned):
        raise DataError(
            "leave-one-out, and fitting or scoring a model with continuous variables, need all the "
            "rows in one process; leave out --scheduler"
        )


@contextmanager
def located(partition: int) -> Iterator[None]:
    """Errors name the partition, within which their rows are counted."""
    try:
        yield
    except SepsetError as error:
        if partition != WHOLE and error.partition is None:
            error.args, error.partition = (f"partition {partition}: {error}",), partition
        raise
