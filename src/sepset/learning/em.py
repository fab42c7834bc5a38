"""Point estimates by expectation-maximisation, with a restart in each lane."""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.engine.lanes import LANES
from sepset.inference.dirichlets import Dirichlets
from sepset.learning.gaps import Gaps
from sepset.learning.shards import Shards

MOST_ITERATIONS = 2000
_NEGLIGIBLE = 1e-12  # Of the lightest row.
_TOLERANCE = 1e-9  # The gain in one iteration, relative to the objective.
_TIE = 1e-12


class Climb(NamedTuple):
    tables: Floats
    """(cells, LANES)"""
    objectives: Floats
    iterations: int
    converged: bool
    """Whether the best lane has stopped gaining, and no other is about to pass it."""

    @property
    def best(self) -> Floats:
        """The first lane's tables among those that tie, so that rounding does not choose."""
        top = self.objectives.max()
        return self.tables[:, np.argmax(self.objectives >= top - _TIE * abs(top))]


def climb(
    dirichlets: Dirichlets,
    gaps: Gaps | Shards,
    counts: Floats,
    tables: Floats,
    limit: int = MOST_ITERATIONS,
) -> Climb:
    """Maximise the fragments' log probability plus that of `counts` (cells,)."""
    counted, objectives = np.flatnonzero(counts * dirichlets.free), np.full(LANES, -np.inf)
    negligible = _NEGLIGIBLE * gaps.mass.least
    floor = min(gaps.mass.total + counts.sum(), 1.0)  # The weights may be on any scale.
    for iteration in range(1, limit + 1):
        expected, log_likelihood = gaps.expected(tables)
        new = log_likelihood + counts[counted] @ np.log(tables[counted])
        # A count on its way to zero would soon send whole fragments through the slow, exact logs.
        expected[expected < negligible] = 0
        tables, _ = dirichlets.means(expected + counts[:, None])
        gains, objectives = new - objectives, new
        # A lane that gains this slowly would not reach the best in as many iterations again.
        behind = gains * limit < new.max() - new
        if (behind | (gains <= _TOLERANCE * (floor + np.abs(new)))).all():
            return Climb(tables, objectives, iteration, True)
    return Climb(tables, objectives, limit, False)


def starting_tables(dirichlets: Dirichlets, counts: Floats, random: np.random.Generator) -> Floats:
    """Scattered around what the prior and the certain counts say, which breaks any symmetry."""
    concentration = np.repeat((dirichlets.prior + counts)[:, None], LANES, axis=1)
    # Half way to the mean, so that a sparse prior does not start a lane in a corner.
    return (dirichlets.draw(concentration, random)[0] + dirichlets.means(concentration)[0]) / 2
