"""Score a continuous child: a regression for each combination of its discrete parents."""

import math

from sepset.arrays import Floats, Ints
from sepset.engine.structure.moments import gather_moments
from sepset.engine.structure.records import Numbers, Rows
from sepset.jit import hot

LEAST_VARIANCE = 1e-10
"""As a share of a column's own variance. Less is rounding, and counts as this much."""

_LOG_TAU = math.log(2 * math.pi)


@hot
def score_continuous(rows: Rows, numbers: Numbers, family: Ints, count: int, child: int) -> float:
    """The score of `child` with the parents `family[:count]`."""
    chosen, moments = numbers.chosen, rows.sums[0]
    chosen[0], width = len(numbers.products) - 1, 1
    for position in range(count):
        if not rows.sizes[family[position]]:
            chosen[width], width = numbers.places[family[position]], width + 1
    chosen[width], width, entries = numbers.places[child], width + 1, 1
    if width == count + 2:
        for i in range(width):
            for j in range(i + 1):
                moments[i * width + j] = numbers.products[chosen[i], chosen[j]]
    else:
        entries = gather_moments(rows, numbers, family, count, width)
    score = -rows.price * entries * width - rows.total * numbers.log_scales[numbers.places[child]]
    for cell in range(entries):
        score += _log_likelihood(moments[cell * width * width :], width)
    return float(score)


@hot
def _log_likelihood(moments: Floats, width: int) -> float:
    """Regress the last variable on the others, by elimination in the lower triangle.

    A few rows can be fitted exactly by chance. So each row beyond the number of coefficients lets
    the variance fall by a factor of e, from the column's own variance down to `LEAST_VARIANCE`.
    """
    weight, coefficients = moments[0], 0
    if weight <= 0:
        return 0.0
    for k in range(width - 1):
        pivot = moments[k * width + k]
        if pivot > LEAST_VARIANCE * weight:  # Otherwise the earlier variables determine this one.
            coefficients += 1
            for i in range(k + 1, width):
                slope = moments[i * width + k] / pivot
                for j in range(k + 1, i + 1):
                    moments[i * width + j] -= slope * moments[j * width + k]
    floor = max(math.exp(min(coefficients - weight, 0.0)), LEAST_VARIANCE)
    variance = max(moments[width * width - 1] / weight, floor)
    return float(-weight / 2 * (_LOG_TAU + math.log(variance) + 1))
