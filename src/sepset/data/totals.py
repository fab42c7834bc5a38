"""Noticing a row of totals under the cases, which looks like any other row of numbers."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEWEST_ROWS = 5  # With fewer, as in 1, 2, 3, the last can be the sum by chance.


class Totals:
    """Follows a file's numbers, piece by piece."""

    def __init__(self) -> None:
        self._sums = self._filled = self._last = np.zeros(1)

    def add(self, values: Mapping[str, NDArray[Any]]) -> None:
        numbers = [v.reshape(len(v), -1) for v in values.values() if v.dtype.kind == "f" and len(v)]
        if numbers:
            table = np.concatenate(numbers, axis=1)
            self._last = table[-1]
            with np.errstate(over="ignore", invalid="ignore"):
                self._sums = self._sums + np.nansum(table, axis=0)
            self._filled = self._filled + (np.nan_to_num(table) != 0).sum(axis=0)

    def warn_if_last(self, label: str) -> None:
        given = ~np.isnan(self._last)
        if not (self._filled[given] >= _FEWEST_ROWS).any():
            return
        if np.allclose(self._sums[given] / 2, self._last[given], 1e-6, 0):
            message = (
                f"the last row of {label} holds the sums of the rows above, but is read as a case; "
                "if it is a row of totals, remove it"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
