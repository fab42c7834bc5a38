"""The verbs on a Dask frame. Workers run the same kernels, and only counts or answers travel.

Dask is not imported until a frame of its own is met.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from sepset.data.partitioned import is_dask

Verb = TypeVar("Verb", bound=Callable[..., Any])


def spread(table: Any) -> Any:
    """A Dask frame in the form that fitting takes. Any other table is returned as it is."""
    if not is_dask(table):
        return table
    from sepset.cluster.tables import of_frame

    return of_frame(table)


def by_partition(verb: Verb) -> Verb:
    """Make `predict` or `log_prob` lazy on a Dask frame. Each partition gets the same arguments."""

    @wraps(verb)
    def dispatch(model: Any, cases: Any, *arguments: Any, **options: Any) -> Any:
        if not is_dask(cases):
            return verb(model, cases, *arguments, **options)
        from sepset.cluster.answers import LAZY, Request

        return LAZY[verb.__name__](cases, Request.of(model, arguments, options))

    return cast(Verb, dispatch)
