"""Draws of Dirichlet rows given one more case."""

from collections.abc import Callable

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.estimators.naive.likelihood import log

_NUMBERS = 2**20  # In one batch of draws.
_TAIL = 1e-29  # Just above where the engine stops a probability from falling.
_LEAST_LOG = -1e9  # Sums from which this is taken again keep seven digits.


def batches(size: int, count: int) -> list[slice]:
    """Of `count` things that each take `size` numbers."""
    step = max(_NUMBERS // max(size, 1), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def drawn_rows(
    shapes: Floats, means: Floats, offsets: Ints, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Probabilities (cells, draws), and the sum of each row's gammas. `offsets` parts the rows."""
    from sepset.engine.ensembles.gammas import draw_rows

    return draw_rows(shapes, means, offsets, np.zeros(len(offsets) - 1, bool), random)


def logs_of(probs: Floats, shapes: Floats, random: np.random.Generator) -> Floats:
    """Of what `drawn_rows` gives. With a small shape a, the log can be far below a float's least.

    Near 0 the density is as x^(a − 1), so the log lies an exponential draw / a below any bound.
    """
    logs = log(probs)
    if shapes.min() < 1:
        deep = (probs < _TAIL) & (shapes > 0) & (shapes < 1)
        below = random.standard_exponential(deep.sum()) / shapes[deep].clip(1e-200)
        logs[deep] = (np.log(_TAIL) - below).clip(_LEAST_LOG)
    return logs


def drawn_scores(
    counts: Floats, offsets: Ints, total: Callable[[Floats], Floats], chosen: Ints, seed: list[int]
) -> Floats:
    """`Likelihood.drawn` for pseudo-counts (classes, cells), of which each feature has a run.

    `total` sums log probabilities (cells, draws) over each row's cells.
    """
    out, random = np.empty((len(chosen), len(counts), chosen.shape[1])), np.random.default_rng(seed)
    for label, own in enumerate(counts):
        for batch in batches(len(own), chosen.shape[1]):
            without, within = drawn_logs(own, offsets, batch.stop - batch.start, random)
            out[:, label, batch] = np.where(
                chosen[:, batch] == label, total(within), total(without)
            )
    return out


def drawn_logs(
    counts: Floats, offsets: Ints, draws: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each cell's log probability as it is, and with one more case in it.

    Gamma(a + 1) is Gamma(a) plus an exponential, so one draw serves every row exactly.
    """
    sizes, shapes = np.diff(offsets), np.repeat(counts[:, None], draws, axis=1)
    means = counts / np.repeat(np.add.reduceat(counts, offsets[:-1]), sizes)
    probs, totals = drawn_rows(shapes, means, offsets, random)
    case = random.standard_exponential(totals.shape)
    share = np.repeat(case / (totals + case), sizes, axis=0)
    return logs_of(probs, shapes, random), log(probs + share * (1 - probs))
