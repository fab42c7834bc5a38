"""Moments and densities of dense rows, in which NaN is a gap."""

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.lanes import LANES, multiply_add, store
from sepset.engine.naive.vectors import each, log1p, minus, window
from sepset.jit import kernel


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


@kernel
def sum_densities(rows: Floats, table: Floats, heavy: bool, base: Floats, out: Floats) -> bool:
    """`out` = base + Σ height + power × f(((x − centre) × scale)²). False if that overflows.

    f is log1p for `heavy` tails, and otherwise the identity. `table` is made from (classes, 4,
    features): centre, scale, power and height.
    """
    classes, lanes, sound = len(base), np.empty((1, LANES)), True
    for row in range(len(rows)):
        for first in range(0, classes, LANES):
            total = each(0.0)
            for feature in range(rows.shape[1]):
                value, at = rows[row, feature], feature * 4 * classes + first
                if value == value:
                    z = minus(each(value), window(table, at)) * window(table, at + classes)
                    spread = log1p(z * z) if heavy else z * z
                    power, height = window(table, at + 2 * classes), window(table, at + 3 * classes)
                    total = total + multiply_add(power, spread, height)
            store(lanes, 0, total)
            for lane in range(min(LANES, classes - first)):
                out[row, first + lane] = base[first + lane] + lanes[0, lane]
                sound &= abs(lanes[0, lane]) < np.inf
    return sound
