"""The likely entities along chains of BIO labels, in one call.

It multiplies weights, which is several times quicker than adding their logs, and gives up on
scores so far apart that a weight might be lost to underflow.
"""

import math

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.jit import inlined, kernel

_FAINT = 1e-250


@kernel
def likely_spans(
    scores: Floats, offsets: Ints, links: Floats, opening: Floats, threshold: float, work: Floats
) -> tuple[bool, list[tuple[int, int, int, float]]]:
    """Whether the weights were in range, and if so each entity above the threshold.

    `links` (from, to) and `opening` are weights up to 1, not logs. `work` is (3, tokens, labels).
    """
    beliefs, ahead, marginals = work[0], work[1], work[2]
    found = [(0, 0, 0, 0.0) for _ in range(0)]  # Numba needs the type of an empty list.
    for s in range(len(offsets) - 1):
        start, end = offsets[s], offsets[s + 1]
        if not _backward(scores, start, end, links, beliefs, ahead):
            return False, found
        _forward(start, end, links, opening, beliefs, ahead, marginals)
        for first in range(start, end):
            for kind in range(len(links) // 2):
                label, inside = 2 * kind + 1, 2 * kind + 2
                reached = marginals[first, label]  # The chance that it is at least so long.
                for stop in range(first + 1, end + 1):
                    if reached <= threshold:
                        break
                    step = links[label, inside] * beliefs[stop, inside] if stop < end else 0.0
                    share = step / ahead[stop - 1, label]
                    exactly = reached * (1 - share)
                    if exactly > threshold:
                        found.append((first, stop, kind, exactly))
                    reached *= share
                    label = inside
    return True, found


@inlined
def _backward(
    scores: Floats, start: int, end: int, links: Floats, beliefs: Floats, ahead: Floats
) -> bool:
    """`ahead[t, i]` weighs all that follows label i at token t. `beliefs` has the token's own too.

    So label j follows with probability links[i, j] * beliefs[t + 1, j] / ahead[t, i].
    """
    labels = len(links)
    for t in range(end - 1, start - 1, -1):
        top, total = -np.inf, 0.0
        for i in range(labels):
            top = scores[t, i] if scores[t, i] > top else top
        for i in range(labels):
            weight = 0.0 if t + 1 < end else 1.0
            for j in range(labels if t + 1 < end else 0):
                weight += links[i, j] * beliefs[t + 1, j]
            ahead[t, i], beliefs[t, i] = weight, weight * math.exp(scores[t, i] - top)
            if not beliefs[t, i] > _FAINT:
                return False
            total += beliefs[t, i]
        for i in range(labels):
            beliefs[t, i] *= 1 / total
    return True


@inlined
def _forward(
    start: int,
    end: int,
    links: Floats,
    opening: Floats,
    beliefs: Floats,
    ahead: Floats,
    marginals: Floats,
) -> None:
    labels = len(links)
    for t in range(start, end):
        for j in range(labels):
            marginals[t, j] = opening[j] if t == start else 0.0
        for i in range(labels if t > start else 0):
            weight = marginals[t - 1, i] / ahead[t - 1, i]
            for j in range(labels):
                marginals[t, j] += weight * links[i, j]
        total = 0.0
        for j in range(labels):
            marginals[t, j] *= beliefs[t, j]
            total += marginals[t, j]
        for j in range(labels):
            marginals[t, j] *= 1 / total
