"""The pieces that task graphs are built from. They run under whichever scheduler is current."""

import pickle
import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import cloudpickle
import dask

from sepset.cluster.worker import Caller, run
from sepset.data.partitioned import WHOLE
from sepset.errors import DataError

Item = TypeVar("Item")
Delayed: TypeAlias = Any

FAN_IN = 16


def shared(value: object) -> Delayed:
    """One node of the graph, which a worker fetches once for all its tasks.

    It is not scattered, because then it could not be made again if its worker died.
    """
    try:
        payload = cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise DataError(
            f"this model cannot be pickled, so it cannot go to Dask's workers ({error}); keep such "
            "objects out of its functions, or pass frame.compute() to answer in this process"
        ) from None
    return dask.delayed(pickle.loads)(payload)


def task(job: Callable[..., Any], *arguments: Any, partition: int = WHOLE) -> Delayed:
    """Under the limits of the caller and the worker. Dask's dashboard shows the job's name."""
    key = f"sepset-{job.__name__.strip('_')}-{uuid.uuid4().hex}"
    return dask.delayed(run)(Caller.here(), partition, job, *arguments, dask_key_name=key)


def tree(merge: Callable[[list[Any]], Any], leaves: Sequence[Delayed]) -> Delayed:
    """Its shape depends only on the number of leaves, so sums always round in the same way."""
    while len(leaves) > 1:
        leaves = [dask.delayed(merge)(group) for group in grouped(leaves)]
    return leaves[0]


def grouped(items: Sequence[Item]) -> list[list[Item]]:
    return [list(items[start : start + FAN_IN]) for start in range(0, len(items), FAN_IN)]
