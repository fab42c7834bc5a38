"""Wilks's test that two sets of terms are uncorrelated, once some controls are regressed out."""

import math
from typing import TypeAlias

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.jit import hot, kernel

Wilks: TypeAlias = tuple[float, float, float, float, float]
"""Bartlett's statistic, its degrees of freedom, the weight counted, and the log of Wilks's ratio.

If the last is above 0, the ratio is Beta(last / 2, freedom / 2) under independence.
"""

_ROUNDING = 1e-12  # Of a term's sum of squares. With less left, other terms determine it.


@kernel
def wilks_of(moments: Floats, terms: Ints, controls: int, first: int) -> Wilks:
    """`terms` are a constant, the `controls`, the `first` set and the second, in `moments`."""
    size, cases = len(terms), moments[terms[0], terms[0]]
    start, middle = 1 + controls, 1 + controls + first
    work, least = np.empty((2, size, size)), np.empty(size)
    for i in range(size):
        least[i] = _ROUNDING * moments[terms[i], terms[i]]
        for j in range(size):
            work[0, i, j] = work[1, i, j] = moments[terms[i], terms[j]]
    alone, together = work[0], work[1]
    removed = p = q = 0
    for term in range(start):
        _eliminate(alone, term, least[term])
        removed += _eliminate(together, term, least[term]) > 0
    for term in range(start, middle):
        p += _eliminate(together, term, least[term]) > 0
    log_ratio = 0.0
    for term in range(middle, size):
        before = _eliminate(alone, term, least[term])
        if before > 0:
            after = _eliminate(together, term, least[term])
            log_ratio += math.log(max(after, least[term]) / before)
            q += 1
    spare = cases - removed - p - q + 1
    if not p * q or spare < 1:
        return 0.0, 0.0, cases, 0.0, 0.0
    log_ratio = min(log_ratio, 0.0)
    statistic = -(cases - removed - (p + q + 1) / 2) * log_ratio
    return statistic, float(p * q), cases, log_ratio, spare if min(p, q) == 1 else 0.0


@kernel
def wilks_by_stratum(
    design: Floats, weights: Floats, order: Ints, bounds: Ints, controls: int, first: int
) -> Wilks:
    """`design` is (terms, rows). Each stratum has its own regression, and their tests add up."""
    size = len(design)
    terms, moments, values = np.arange(size), np.empty((size, size)), np.empty(size)
    statistic = freedom = cases = log_ratio = spare = 0.0
    for stratum in range(len(bounds) - 1):
        _moments(design, weights, order[bounds[stratum] : bounds[stratum + 1]], values, moments)
        own = wilks_of(moments, terms, controls, first)
        if own[1]:
            log_ratio, spare = own[3], 0.0 if freedom else own[4]
        statistic, freedom, cases = statistic + own[0], freedom + own[1], cases + own[2]
    return statistic, freedom, cases, log_ratio, spare


@hot
def _moments(design: Floats, weights: Floats, rows: Ints, values: Floats, moments: Floats) -> None:
    """Around the first row, since a stratum may lie far from the others."""
    size = len(design)
    for i in range(size):
        for j in range(size):
            moments[i, j] = 0.0
    for row in rows:
        for i in range(size):
            values[i] = design[i, row] - (design[i, rows[0]] if i else 0.0)
            if values[i]:
                for j in range(i + 1):
                    moments[i, j] += weights[row] * values[i] * values[j]
    for i in range(size):
        for j in range(i):
            moments[j, i] = moments[i, j]


@hot
def _eliminate(moments: Floats, term: int, least: float) -> float:
    """Regress the later terms on this one. Returns its own sum of squares, or 0 if it has none."""
    pivot = moments[term, term]
    if pivot <= least:
        return 0.0
    for i in range(term + 1, len(moments)):
        slope = moments[i, term] / pivot
        for j in range(term + 1, i + 1):
            moments[i, j] -= slope * moments[j, term]
    return float(pivot)
