"""Draws for a wide Bernoulli model, in which the many words that a row lacks act as one.

Each adds the log of a Beta draw, whose cumulants are known. Where their sum is all but normal, it
is drawn from its mean, variance and skew. Its quantiles are then right to about 0.01 of its
standard deviation, which is well within the noise of the draws.
"""

import numpy as np
from scipy import sparse
from scipy.special import polygamma

from sepset.arrays import Flags, Floats, Ints
from sepset.estimators.naive.dirichlet import batches, drawn_logs
from sepset.estimators.naive.matrices import Matrix

_KURTOSIS = 0.02  # The most that a row's pool may have, beyond a normal's.
_LOUD = 0.001  # A word that adds this much of it alone is drawn by itself.
_ROUNDING = 1e-6  # Of the whole pool's variance. Less may be only the error of a subtraction.


class Pool:
    """From pseudo-counts (classes, 2, words), absent first.

    Its methods take sparse flags (rows, words) of what is `present`, and of what is `taken` out
    of the pool by being present or a gap.
    """

    def __init__(self, counts: Floats) -> None:
        self._counts = counts
        absent, present = counts.transpose(1, 2, 0)
        # (words, without and with the row, the four cumulants, classes)
        cumulants = np.stack([_cumulants(absent + row, present) for row in (0, 1)], axis=1)
        self._loud = _loud(cumulants[:, 0])
        cumulants[self._loud] = 0
        self._cumulants, self._whole = cumulants.reshape(len(absent), -1), cumulants.sum(axis=0)

    def suits(self, taken: Matrix) -> Flags:
        """(rows,) Whether the words that each lacks have a sum that is all but normal."""
        _, variance, _, fourth = self._left(taken)
        ample = variance > _ROUNDING * self._whole[:, 1]
        return np.asarray((ample & (fourth <= _KURTOSIS * variance**2)).all(axis=(1, 2)))

    def drawn(self, present: Matrix, taken: Matrix, chosen: Ints, seed: list[int]) -> Floats:
        """`Likelihood.drawn`, for rows that it `suits`."""
        classes, draws = len(self._counts), chosen.shape[1]
        mean, variance, third, _ = self._left(taken)[..., None]
        normal = np.random.default_rng(seed).standard_normal((classes, draws))
        both = mean + np.sqrt(variance) * normal + third / variance * (normal**2 - 1) / 6
        cells = self._cells(present, taken)
        used = np.unique(cells.indices)
        for batch in batches(both[0].size, len(used)):
            logs = [self._drawn_cell(cell, draws, seed) for cell in used[batch].tolist()]
            both += (cells[:, used[batch]] @ np.array(logs)).reshape(both.shape)
        joined = chosen[:, None] == np.arange(classes)[:, None]
        return np.asarray(np.where(joined, both[:, 1], both[:, 0]))

    def _left(self, taken: Matrix) -> Floats:
        """(4, rows, 2, classes) The cumulants of each row's pool."""
        out: Floats = (taken @ self._cumulants).reshape(-1, *self._whole.shape)
        return np.asarray(np.moveaxis(self._whole - out, 2, 0))

    def _cells(self, present: Matrix, taken: Matrix) -> Matrix:
        """Flags (rows, 2 × words) of what is drawn by itself: absent loud words, then present."""
        loud = np.flatnonzero(self._loud)
        rows, places = np.nonzero(taken[:, loud].toarray() == 0)
        absent = sparse.csr_array((np.ones(len(rows)), (rows, loud[places])), taken.shape)
        return sparse.hstack([absent, present], "csr")

    def _drawn_cell(self, cell: int, draws: int, seed: list[int]) -> Floats:
        """A word has its own seed, so that a row's draws do not depend on the other rows."""
        state, word = divmod(cell, len(self._loud))
        counts, random = self._counts[..., word].ravel(), np.random.default_rng([*seed, word + 1])
        both = drawn_logs(counts, np.arange(0, len(counts) + 1, 2), draws, random)
        return np.concatenate([logs[state::2] for logs in both], axis=None)


def _cumulants(own: Floats, other: Floats) -> Floats:
    """(words, 4, classes) Of the log of a Beta(own, other) draw. Few of the counts are distinct."""
    values, places = np.unique([own, own + other], return_inverse=True)
    first, second = polygamma(np.arange(4), values[:, None])[places.reshape(2, *own.shape)]
    with np.errstate(invalid="ignore"):
        return np.asarray(first - second).swapaxes(1, 2)


def _loud(cumulants: Floats) -> Flags:
    """(words,) A loud word can mask the next loudest, so this goes on until none is left."""
    loud = ~(abs(cumulants) < 1e100).all(axis=(1, 2))
    while True:
        variance = cumulants[~loud, 1].sum(axis=0)
        more = ~loud & (cumulants[:, 3] > _LOUD * variance**2).any(axis=1)
        if not more.any():
            return np.asarray(loud)
        loud |= more
