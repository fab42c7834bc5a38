"""Tables for the tests, and ways to divide them."""

from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

import sepset as sp

STUDENT, ASIA = sp.examples.student(), sp.examples.asia()


def rows_of(model, count, missing=0.0):
    """As text, with an index that is not the rows' positions."""
    frame = model.sample(count, seed=1).astype("str")
    frame = frame.mask(np.random.default_rng(2).random(frame.shape) < missing)
    return frame.set_axis(pd.RangeIndex(100, 100 + 2 * count, 2))


def joined(*partitions):
    """They reach the verbs as they are, whatever their types."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            partitions.__getitem__,
            range(len(partitions)),
            meta=partitions[0].iloc[:0],
            enforce_metadata=False,
        )


def divided(frame, *cuts):
    return joined(*(frame.iloc[a:b] for a, b in pairwise([0, *cuts, len(frame)])))


def assert_same_fit(found, expected, tolerance=0.0):
    assert found.variables == expected.variables
    assert found.diagnostics.method == expected.diagnostics.method
    assert found.diagnostics.iterations == expected.diagnostics.iterations
    np.testing.assert_allclose(found.diagnostics.cases, expected.diagnostics.cases, tolerance)
    ours, theirs = found.mean_network(), expected.mean_network()
    for name in expected.variables:
        assert found.states(name) == expected.states(name)
        np.testing.assert_allclose(ours.table(name), theirs.table(name), 0, tolerance)
