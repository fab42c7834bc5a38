"""Arithmetic on lanes of classes, beyond what the exact engine needs.

A table is flat, with its classes innermost and no padding between features. So a load may run on
into the next feature's entries, in lanes that nothing reads.
"""

import math
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.engine.lanes import (
    _VECTOR,
    LANES,
    Number,
    _lanes,
    _operation,
    _splat,
    binary_exponent,
    multiply_add,
    two_to_the_minus,
)
from sepset.jit import inlined

LOG_2 = math.log(2)

_ROOT_2 = math.sqrt(2)
_ATANH = tuple(2 / odd for odd in range(19, 0, -2))
_STIRLING = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_SHIFT = 8  # From here up, those terms of Stirling's series leave an error of 1e-14.


def flat_table(by_class: Floats) -> Floats:
    """A (classes, ...) array as a table, with room for its last load."""
    table = np.empty(by_class.size + LANES)
    table[:-LANES].reshape(by_class.shape[::-1])[...] = by_class.T
    table[-LANES:] = 1
    return table


@_operation(lambda *_: _lanes)
def window(builder: Any, table: Any, start: Any) -> Any:
    """`table[start : start + LANES]`."""
    first = builder.gep(table.data, [start])
    return builder.load(builder.bitcast(first, _VECTOR.as_pointer()), align=8)


@_operation(lambda *_: _lanes)
def each(builder: Any, value: Any) -> Any:
    """A float in every lane."""
    return _splat(builder, value)


@_operation(lambda *_: _lanes)
def minus(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b)


@inlined
def log1p(u: Number) -> Number:
    """Writes 1 + u as 2^e (1 + f), and log(1 + f) as 2 atanh(f / (2 + f))."""
    exponent = binary_exponent((u + each(1.0)) * each(_ROOT_2))
    scale = two_to_the_minus(exponent)
    f = multiply_add(u, scale, minus(scale, each(1.0)))
    s = f / (f + each(2.0))
    square, series = s * s, each(0.0)
    for coefficient in _ATANH:
        series = multiply_add(series, square, each(coefficient))
    return multiply_add(exponent, each(LOG_2), s * series)


@inlined
def rising(a: Number, count: float) -> tuple[Number, Number]:
    """Γ(a + count) / Γ(a), as a factor and the log of another. No two large terms cancel."""
    x, below, above = each(count), each(1.0), each(1.0)
    for _ in range(_SHIFT):
        below, above, a = below * a, above * (a + x), a + each(1.0)
    logs = minus(a, each(0.5)) * log1p(x / a) + x * minus(log1p(a + each(count - 1)), each(1.0))
    return below / above, logs + minus(_stirling(a + x), _stirling(a))


@inlined
def _stirling(z: Number) -> Number:
    inverse = each(1.0) / z
    square, series = inverse * inverse, each(0.0)
    for coefficient in _STIRLING:
        series = multiply_add(series, square, each(coefficient))
    return series * inverse
