"""Making partly observed cases out of complete ones."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sepset.data.frames import as_arrow

# Mixed into the seed, so that gaps are independent of rows that were drawn with the same seed.
_OWN_STREAM = 0xB1A2C


def blanked(
    frames: Iterable[pd.DataFrame], fraction: float, seed: int | None
) -> Iterator[pa.Table]:
    """Frames as Arrow tables, with each cell null with probability `fraction`."""
    rng = np.random.default_rng(None if seed is None else [seed, _OWN_STREAM])
    for frame in frames:
        # Drawn row by row, so that the gaps do not depend on how the rows are split into frames.
        gaps = (rng.random(frame.shape) < fraction).T
        columns = [
            _with_gaps(column.array, gap)
            for (_, column), gap in zip(frame.items(), gaps, strict=True)
        ]
        yield pa.table(columns, list(frame.columns))


def _with_gaps(column: Any, gaps: np.ndarray) -> pa.Array:
    if not isinstance(column, pd.Categorical):
        return pa.array(np.asarray(column), mask=gaps, from_pandas=True)
    states = as_arrow(np.asarray(column.categories))
    return pa.DictionaryArray.from_arrays(pa.array(column.codes, mask=gaps), states)
