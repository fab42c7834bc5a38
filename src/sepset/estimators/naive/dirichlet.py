"""Draws of Dirichlet rows given one more case."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.estimators.naive.likelihood import log

_NUMBERS = 2**20  # In one batch of draws.


class Cells(NamedTuple):
    """The Dirichlets of one class, laid end to end: one for each feature."""

    counts: Floats
    """(cells,) Pseudo-counts."""
    offsets: Ints
    """(features + 1,) Where each feature's cells start."""

    def batches(self, draws: int) -> list[slice]:
        step = max(_NUMBERS // len(self.counts), 1)
        return [slice(start, min(start + step, draws)) for start in range(0, draws, step)]

    def drawn_logs(self, draws: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Each cell's log probability (cells, draws): as it is, and with one more case in it.

        Gamma(a + 1) is Gamma(a) plus an exponential, so one draw serves every row exactly.
        """
        sizes, shapes = np.diff(self.offsets), np.repeat(self.counts[:, None], draws, axis=1)
        means = self.counts / np.repeat(np.add.reduceat(self.counts, self.offsets[:-1]), sizes)
        probs, totals = drawn_rows(shapes, means, self.offsets, random)
        case = random.standard_exponential(totals.shape)
        share = np.repeat(case / (totals + case), sizes, axis=0)
        return log(probs), log((probs + share * (1 - probs)) * (means > 0)[:, None])


def drawn_rows(
    shapes: Floats, means: Floats, offsets: Ints, random: np.random.Generator
) -> tuple[Floats, Floats]:
    from sepset.engine.ensembles.gammas import draw_rows

    return draw_rows(shapes, means, offsets, np.zeros(len(offsets) - 1, bool), random)
