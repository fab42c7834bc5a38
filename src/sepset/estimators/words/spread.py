"""Dask's collections of documents, in the form that naive Bayes shares out."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from sepset.estimators.naive import spread
from sepset.estimators.naive.spread import Verb
from sepset.estimators.words.counts import Digest, merged


def lazy_on_dask(**shape: bool) -> Callable[[Verb], Verb]:
    def decorate(verb: Verb) -> Verb:
        by_block = spread.by_block(**shape)(verb)

        @wraps(verb)
        def dispatch(model: Any, X: Any, *arguments: Any, **options: Any) -> Any:
            return (verb if type(X) is list else by_block)(model, framed(X), *arguments, **options)

        return cast(Verb, dispatch)

    return decorate


def digested(job: Callable[..., Digest], model: Any, X: Any, y: Any, weights: Any) -> Digest:
    """`job(model, X, y, weights)` for each partition, merged."""
    return cast(Digest, spread._reduced(job, merged, model, X, unbagged(y), unbagged(weights)))


def framed(X: Any) -> Any:
    """A series, a bag or a flat array as a table of one column."""
    if not hasattr(X, "__dask_graph__"):
        return X
    X = unbagged(X)
    return X if X.ndim != 1 else X.to_frame() if hasattr(X, "to_frame") else X[:, None]


def unbagged(column: Any) -> Any:
    is_bag = isinstance(column, getattr(sys.modules.get("dask.bag"), "Bag", ()))
    if not is_bag:
        return column
    import dask

    with dask.config.set({"dataframe.convert-string": False}):  # Or numbers would become text.
        return column.map(lambda item: (item,)).to_dataframe(meta={"item": object})["item"]
