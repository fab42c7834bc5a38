"""How many cases each row of a table stands for."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from sepset.arrays import Floats
from sepset.data.cases import Span
from sepset.errors import DataError

Rows = TypeVar("Rows", bound=Span)


class Weighting:
    """`weights` is a column's name, a number for each row, or None. `columns` must be kept."""

    def __init__(self, weights: Any, variables: Container[str]) -> None:
        self.columns = [weights] if isinstance(weights, str) else []
        if self.columns and weights in variables:
            raise DataError(f"{weights!r} is a variable, so it cannot hold the weights")
        self._listed = None if self.columns or weights is None else as_weights(weights, 0)

    def each(self, spans: Iterable[Rows]) -> Iterator[tuple[Rows, Floats]]:
        """The weights that were given, times any that the file itself has."""
        end = 0
        for span in spans:
            weights = self._given(span)
            if span.weights is not None:
                weights = weights * as_weights(span.weights, span.start)
            yield span, weights
            end = span.start + span.size
        if self._listed is not None and len(self._listed) != end:
            raise DataError(f"there are {len(self._listed):,} weights for {end:,} rows")

    def _given(self, span: Span) -> Floats:
        if self.columns:
            assert span.kept is not None
            return as_weights(span.kept[self.columns[0]], span.start)
        if self._listed is None:
            return np.ones(span.size)
        weights = self._listed[span.start : span.start + span.size]
        if len(weights) < span.size:
            raise DataError(f"there are more rows than the {len(self._listed):,} weights")
        return weights


def as_weights(values: Any, start: int) -> Floats:
    try:
        if isinstance(values, pa.ChunkedArray):
            values = values.to_numpy(zero_copy_only=False)
        weights = np.array(values, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"the weights must be numbers ({error})") from None
    if weights.ndim != 1:
        raise DataError("`weights` is a column's name, or one number for each row")
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights < 2**53)))):
        message = f"the weight {weights[bad[0]]} must be a number from 0 to below 2**53"
        raise DataError(f"row {start + bad[0]}: {message}")
    return weights
