"""A chain's weights for (attribute, label) pairs, in a `.sepset` file."""

from typing import Any

import numpy as np

from sepset.formats.native.entries import Entry
from sepset.learning.chains.model import Rows


def states_document(states: Rows) -> dict[str, Any]:
    return {"counts": np.diff(states.starts), "labels": states.columns, "weights": states.values}


def read_states(entry: Entry, attributes: int, labels: int) -> Rows:
    counts = entry["counts"].positions((attributes,), labels + 1)
    starts = np.append(0, counts.cumsum(dtype=np.int64))
    columns = entry["labels"].positions((int(starts[-1]),), labels)
    if (np.diff(np.repeat(np.arange(attributes) * labels, counts) + columns) <= 0).any():
        raise entry["labels"].fault("must rise within each attribute")
    # Copies are writable, as a fitted model's arrays are, so no kernel compiles a second time.
    return Rows(starts, columns.copy(), entry["weights"].reals(columns.shape).copy())
