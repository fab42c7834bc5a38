"""Moments and densities of dense rows, in which NaN is a gap."""

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.lanes import LANES, Number, any_less, multiply_add, store, zero_unless
from sepset.engine.naive.vectors import each, log1p, minus, window
from sepset.jit import inlined, kernel


@kernel
def add_moments(rows: Floats, labels: Ints, weights: Floats, moments: Floats) -> None:
    """Welford's update of (classes, 3, features): weight, mean and scatter.

    A large offset costs no precision, and a constant's scatter stays exactly 0.
    """
    for row in range(len(rows)):
        label, weight = np.uint64(labels[row]), weights[row]
        if weight == 0:
            continue
        counts, means, scatters = moments[label, 0], moments[label, 1], moments[label, 2]
        for feature in range(rows.shape[1]):
            value = rows[row, feature]
            seen = value == value
            step, count = (value - means[feature] if seen else 0.0), counts[feature]
            share = weight / (count + weight)
            counts[feature] = count + weight if seen else count
            means[feature] += step * share
            scatters[feature] += step * step * share * count


NORMAL, STUDENT, STUDENT_ALIKE = range(3)
"""Kinds of density. In the last, all of a class's features have the same degrees of freedom."""


@kernel
def sum_densities(rows: Floats, table: Floats, kind: int, base: Floats, out: Floats) -> bool:
    """`out` = base + Σ height + power × f(((x − centre) × scale)²). False if that overflows.

    f is the identity for a normal, and otherwise log1p. `table` (classes, 4, features) has the
    centres, scales, powers and heights, with the features padded to whole vectors.
    """
    width, lanes, sound = table.shape[2], np.empty((1, LANES)), True
    line = np.zeros((2, width))  # The values, and 1 for each that is seen.
    for row in range(len(rows)):
        for feature in range(rows.shape[1]):
            value = rows[row, feature]
            line[0, feature], line[1, feature] = value, 1.0 if value == value else 0.0
        for label in range(len(base)):
            start, total = 4 * width * label, np.nan
            if kind == STUDENT_ALIKE:
                total = _across(_multiplied(line, table, start), lanes)
            if not abs(total) < np.inf:
                total = _across(_summed(line, table, start, kind != NORMAL), lanes)
            out[row, label] = base[label] + total
            sound &= abs(total) < np.inf
    return sound


@inlined
def _summed(line: Floats, table: Floats, start: int, heavy: bool) -> Number:
    total, width = each(0.0), line.shape[1]
    for first in range(0, width, LANES):
        at = start + first
        z = minus(window(line, first), window(table, at)) * window(table, at + width)
        spread = log1p(z * z) if heavy else z * z
        term = multiply_add(window(table, at + 2 * width), spread, window(table, at + 3 * width))
        total = total + zero_unless(term, window(line, width + first))
    return total


@inlined
def _multiplied(line: Floats, table: Floats, start: int) -> Number:
    """With one power, the logs add up to that of a product. It is kept less 1, for precision."""
    product, heights, width = each(0.0), each(0.0), line.shape[1]
    for first in range(0, width, LANES):
        at, seen = start + first, window(line, width + first)
        z = minus(window(line, first), window(table, at)) * window(table, at + width)
        square = zero_unless(z * z, seen)
        product = multiply_add(product, square + each(1.0), square)
        heights = multiply_add(window(table, at + 3 * width), seen, heights)
    if any_less(each(1e300), product):
        return each(np.nan)
    return multiply_add(window(table, start + 2 * width), log1p(product), heights)


@inlined
def _across(number: Number, lanes: Floats) -> float:
    store(lanes, 0, number)
    total = 0.0
    for lane in range(LANES // 2):
        total += lanes[0, lane] + lanes[0, lane + LANES // 2]
    return total
