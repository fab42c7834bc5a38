"""From the multinomial of the posterior means to the Dirichlet-multinomial.

A word with the pseudo-count a that is used x times gains the factor 1 (1 + 1/a) ... (1 + (x−1)/a),
and a document loses the same factor of its length and the total. So single uses need no work.
"""

from typing import Any

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.lanes import LANES, Number, any_less, multiply_add, store
from sepset.engine.naive.sparse import Sparse, entries
from sepset.engine.naive.vectors import (
    each,
    excess,
    flat_table,
    log1p,
    lowest_bit,
    minus,
    unlike_one,
    window,
)
from sepset.jit import hot, inlined, kernel

PSEUDO_COUNTS = (1e-60, 1e30)
"""The range, beside 0, in which no product here overflows."""

_FEW = 32  # Up to this count, multiplying beats the gamma function.
_SHORT = 512  # Below this, a document's length has its factor in a table.
_NEAR_OVERFLOW = 1e120  # Three more factors still fit.
_EARLIER = np.tril(np.arange(_FEW + 2.0), -1)
"""[count, use] The earlier uses of a word, and 0 past its count, for a factor of 1."""
_BATCH = 32 * LANES
_ONE = np.uint64(1)  # An unsigned index needs no test for wrapping round.


class Urns:
    """From positive pseudo-counts (classes, words) and their totals (classes, 1)."""

    def __init__(self, counts: Floats, totals: Floats) -> None:
        self._inverses, self._inverse_totals = flat_table(1 / counts), flat_table(1 / totals)
        self._by_length = np.zeros((_SHORT, len(counts)))
        self._add_lengths(np.arange(_SHORT + 1), np.arange(float(_SHORT)), self._by_length)

    def add(self, rows: Sparse, out: Floats) -> None:
        """Add the log factors to `out` (rows, classes)."""
        count, size = len(out), len(rows.values)
        few, rest = (
            Sparse(np.zeros(count + 1, np.int64), np.empty(size, np.int32), np.empty(size))
            for _ in range(2)
        )
        starts, lengths = np.zeros(count + 1, np.int64), np.empty(count)
        _part(rows, few, rest, lengths)
        _add_uses(few, self._inverses, out)
        if rest.starts[-1]:
            _add_excesses(rest, self._inverses, 1.0, out)
        if _add_short(lengths, self._by_length, starts, out):
            self._add_lengths(starts, lengths, out)

    def _add_lengths(self, starts: Ints, lengths: Floats, out: Floats) -> None:
        rows = Sparse(starts, np.zeros(len(lengths), np.int32), lengths)
        _add_excesses(rows, self._inverse_totals, -1.0, out)


@kernel
def _part(rows: Sparse, few: Sparse, rest: Sparse, lengths: Floats) -> None:
    """List the small whole counts but 1, and apart from them all the others."""
    listed = np.empty(len(rows.values) + 1, np.int64)
    _list_unlike_one(rows.values, rows.starts[-1], listed)
    _deal(rows, listed, few, rest, lengths)


@hot
def _deal(rows: Sparse, listed: Ints, few: Sparse, rest: Sparse, lengths: Floats) -> None:
    starts, columns, values = rows
    place, uses, others = np.uint64(0), np.uint64(0), np.uint64(0)
    for row in range(len(lengths)):
        length = float(starts[row + 1] - starts[row])
        while listed[place] < starts[row + 1]:
            column, count = columns[np.uint64(listed[place])], values[np.uint64(listed[place])]
            place, length = place + _ONE, length + (count - 1)
            if count == int(count) and count <= _FEW:
                few.columns[uses], few.values[uses], uses = column, count, uses + _ONE
            else:
                rest.columns[others], rest.values[others], others = column, count, others + _ONE
        few.starts[row + 1], rest.starts[row + 1], lengths[row] = uses, others, max(length, 0.0)


@hot
def _list_unlike_one(values: Floats, end: int, listed: Ints) -> None:
    """Their places, and then `end`. They are few, so they are sought 64 at a time."""
    found, whole = np.uint64(0), end - end % 64
    for first in range(0, whole, 64):
        bits = np.uint64(0)
        for at in range(0, 64, LANES):
            bits |= unlike_one(window(values, first + at)) << np.uint64(at)
        while bits:
            listed[found] = first + np.int64(lowest_bit(bits))
            found, bits = found + _ONE, bits & (bits - _ONE)
    for entry in range(whole, end):
        listed[found] = entry
        found += np.uint64(values[entry] != 1)
    listed[found] = end


@kernel
def _add_short(lengths: Floats, by_length: Floats, starts: Ints, out: Floats) -> int:
    """Add the factors that are tabled. Leave the other lengths as sparse rows, and count them."""
    left = 0
    for row in range(len(out)):
        length = lengths[row]
        if length < len(by_length) and length == int(length):
            for label in range(out.shape[1]):
                out[row, label] += by_length[np.uint64(length), label]
        else:
            lengths[left], left = length, left + 1
        starts[row + 1] = left
    return left


@kernel
def _add_uses(few: Sparse, inverses: Floats, out: Floats) -> None:
    """A row's factors share one log. They come in threes, so that most counts take one turn."""
    lanes = np.empty((1, LANES))
    (starts, columns, counts), classes = few, out.shape[1]
    for row in range(len(out)):
        for first in range(0, classes if starts[row] < starts[row + 1] else 0, LANES):
            product = each(1.0)
            for entry in entries(starts, row):
                inverse = window(inverses, columns[entry] * classes + first)
                count, use = np.uint64(np.int64(counts[entry])), _ONE
                while use < count:
                    if any_less(each(_NEAR_OVERFLOW), product):
                        product = _add_logs(product, lanes, out, row, first)
                    product, use = product * _three_factors(inverse, count, use), use + np.uint64(3)
            _add_logs(product, lanes, out, row, first)


@inlined
def _three_factors(inverse: Number, count: Any, use: Any) -> Number:
    first = multiply_add(inverse, each(_EARLIER[count, use]), each(1.0))
    second = multiply_add(inverse, each(_EARLIER[count, use + _ONE]), each(1.0))
    third = multiply_add(inverse, each(_EARLIER[count, use + _ONE + _ONE]), each(1.0))
    return first * second * third


@inlined
def _add_logs(product: Number, lanes: Floats, out: Floats, row: int, first: int) -> Number:
    store(lanes, 0, log1p(minus(product, each(1.0))))
    for lane in range(min(LANES, out.shape[1] - first)):
        out[row, first + lane] += lanes[0, lane]
    return each(1.0)


@kernel
def _add_excesses(rows: Sparse, inverses: Floats, sign: float, out: Floats) -> None:
    """For any counts. Pairs of an entry and a class are queued, so that no lane is idle."""
    (starts, columns, values), classes = rows, out.shape[1]
    queue, places, size = np.ones((2, _BATCH)), np.empty(_BATCH, np.uint64), 0
    flat = out.reshape(-1)
    for row in range(len(out)):
        for entry in entries(starts, row):
            for label in range(classes):
                queue[0, size] = inverses[np.uint64(columns[entry] * classes + label)]
                queue[1, size], places[size], size = values[entry], row * classes + label, size + 1
                if size == _BATCH:
                    size = _flush(queue, places, size, sign, flat)
    _flush(queue, places, size, sign, flat)


@hot
def _flush(queue: Floats, places: Any, size: int, sign: float, out: Floats) -> int:
    for first in range(0, size, LANES):
        counts = each(1.0) / window(queue, first)
        store(queue, first // LANES, excess(counts, window(queue, _BATCH + first)))
    for place in range(size):
        out[places[place]] += sign * queue[0, place]
    return 0
