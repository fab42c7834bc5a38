"""From joint log probabilities (rows, classes) to answers."""

import math

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.jit import kernel


@kernel
def find_best(scores: Floats, best: Ints) -> int:
    """Write each row's first best class. Returns the first row that has none, or -1."""
    for row in range(len(scores)):
        top, peak = 0, -np.inf
        for label in range(scores.shape[1]):
            better = scores[row, label] > peak
            top, peak = (label if better else top), (scores[row, label] if better else peak)
        if peak == -np.inf:
            return row
        best[row] = top
    return -1


@kernel
def normalise(scores: Floats, best: Ints, logs: bool) -> None:
    """In place. The best class is left out of the sum, so its log is right however near 0."""
    for row in range(len(scores)):
        top = np.uint64(best[row])
        peak, rest = scores[row, top], 0.0
        for other in range(scores.shape[1] - 1):
            label = np.uint64(other + (other >= best[row]))
            gap = scores[row, label] - peak
            odds = math.exp(gap) if gap > -746 else 0.0  # An underflow is slow.
            scores[row, label], rest = (gap if logs else odds), rest + odds
        scores[row, top] = 0.0 if logs else 1.0
        shift, scale = (math.log1p(rest), 1.0) if logs else (0.0, 1 / (1 + rest))
        for column in range(scores.shape[1]):
            scores[row, column] = scores[row, column] * scale - shift
