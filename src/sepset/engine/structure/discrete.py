"""Score a discrete family, and every family that has one parent more or fewer, in one pass.

The rows are grouped by the family's cell. Adding up a cell's rows as bit-sets then splits that
cell by every other column at once.
"""

import math

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.hashing import scramble
from sepset.engine.structure.bits import BLOCK, BLOCK_BYTES, GROUP, RUN, add_group
from sepset.engine.structure.cells import STREAMS, find_cells, group_rows
from sepset.engine.structure.records import Counter, Rows
from sepset.jit import hot, inlined, kernel

KEPT_TERMS = 2**15

_ALL, _UNSEEN, _CELL, _COMBINATION, _FIT = range(5)  # The rows of `Counter.slots`.
_ROUNDING = 1e-13  # A count this far below the total is what subtraction left of 0.


@kernel
def set_indicators(rows: Rows, counter: Counter) -> None:
    first, bits = 0, counter.bits
    for column in range(len(rows.sizes)):
        if rows.sizes[column] > 1:
            for row in range(len(rows.weights)):
                code = rows.codes[column, row]
                slot = np.uint32(first + max(code, 1) - 1)
                bit = (code > 0) << (slot % BLOCK // BLOCK_BYTES)
                bits[np.uint32(slot // BLOCK), row, np.uint32(slot % BLOCK_BYTES)] |= bit
            first += rows.sizes[column] - 1
    _count(rows.weights, counter, 0, len(rows.weights))
    for indicator in range(first):
        counter.slots[_ALL, indicator] = counter.slots[_CELL, indicator]


@hot
def score_discrete(rows: Rows, counter: Counter, family: Ints, count: int, out: Floats) -> float:
    """`family` is `count` parents and then the child. `out` gets the score with each toggled."""
    entries = find_cells(rows.codes, rows.sizes, family, count + 1, rows.cells)
    group_rows(rows.cells, entries, counter.bounds, counter.grouped)
    states = rows.sizes[family[count]]
    _split_cells(rows, counter, entries, states)
    price = 0.0 if counter.strength else rows.price * (entries - entries // states)
    for column in range(len(out)):
        out[column] = -price * rows.sizes[column]
    for slot in range(len(counter.owners)):
        out[counter.owners[slot]] += counter.slots[_FIT, slot]
    table, smaller, stride = rows.sums[0], rows.sums[1], entries
    for position in range(count):
        size = rows.sizes[family[position]]
        stride //= size
        for outer in range(entries // size // stride):
            for inner in range(stride):
                weight = 0.0
                for state in range(size):
                    weight += table[(outer * size + state) * stride + inner]
                smaller[outer * stride + inner] = weight
        out[family[position]] = _fit(counter, smaller, entries // size, states) - price / size
    return _fit(counter, table, entries, states) - price


@hot
def _split_cells(rows: Rows, counter: Counter, entries: int, states: int) -> None:
    """Fill the family's table, and each slot's share of the fit with its column as a parent.

    The fullest cell comes last, and is whatever the others leave.
    """
    bounds, slots, table = counter.bounds[::STREAMS], counter.slots, rows.sums[0]
    indicators, combinations = len(counter.owners) - len(rows.sizes), entries // states
    fullest, unseen = 0, rows.total
    for cell in range(entries):
        if bounds[cell + 1] - bounds[cell] > bounds[fullest + 1] - bounds[fullest]:
            fullest = cell
    for slot in range(len(counter.owners)):
        slots[_UNSEEN, slot], slots[_COMBINATION, slot] = slots[_ALL, slot], 0.0
        slots[_FIT, slot] = 0.0
    for turn in range(combinations):
        first, together = (fullest // states + 1 + turn) % combinations * states, 0.0
        for step in range(states):
            cell = first + (fullest + 1 + step) % states
            start, end = int(np.int64(bounds[cell])), int(np.int64(bounds[cell + 1]))
            table[cell] = 0.0
            if start == end:
                continue
            weight = unseen if cell == fullest else _count(rows.weights, counter, start, end)
            source = _UNSEEN if cell == fullest else _CELL
            _add_terms(rows, counter, source, weight, entries, 1.0)
            for slot in range(indicators):
                found = slots[source, slot]
                slots[_COMBINATION, slot] += found
                slots[_UNSEEN, slot] -= found
            table[cell], unseen, together = weight, unseen - weight, together + weight
        if together > 0:
            _add_terms(rows, counter, _COMBINATION, together, combinations, -1.0)
            for slot in range(indicators):
                slots[_COMBINATION, slot] = 0.0


@hot
def _count(weights: Floats, counter: Counter, start: int, end: int) -> float:
    """Weigh the indicators of `grouped[start:end]`, in runs of equal weight. Gives their total."""
    grouped, tally, counts, total = counter.grouped, counter.tally, counter.slots[_CELL], 0.0
    for slot in range(len(counts)):
        counts[slot] = 0.0
    while start < end:
        weight, stop = weights[grouped[start]], min(start + RUN, end)
        if weights[grouped[stop - 1]] != weight:
            stop = start + 1
            while weights[grouped[stop]] == weight:
                stop += 1
        for block in range(len(counter.bits)):
            for at in range(start, stop, GROUP):
                add_group(counter.bits, block, grouped, at, stop, tally)
            part = counts[block * BLOCK :]
            for slot in range(min(BLOCK, len(part))):
                part[slot] += weight * tally[slot]
            for slot in range(BLOCK):
                tally[slot] = 0
        start, total = stop, total + weight * (stop - start)
    return total


@hot
def _add_terms(
    rows: Rows, counter: Counter, source: int, weight: float, entries: int, sign: float
) -> None:
    """Add the terms of one cell among `entries`, split by each column."""
    counts, fit, owners = counter.slots[source], counter.slots[_FIT], counter.owners
    indicators = len(owners) - len(rows.sizes)
    firsts = counts[indicators:]
    for column in range(len(firsts)):
        firsts[column] = weight
    for slot in range(indicators):
        firsts[owners[slot]] -= counts[slot]
    if counter.strength:
        for slot in range(len(owners)):
            if counts[slot] > _ROUNDING * rows.total:
                pieces = entries * max(rows.sizes[owners[slot]], 1)
                fit[slot] += sign * _log_rising(counter, counts[slot], pieces)
    else:
        for slot in range(len(owners)):
            fit[slot] += sign * _n_log_n(counter.terms, counts[slot])


@hot
def _fit(counter: Counter, table: Floats, entries: int, states: int) -> float:
    fit = 0.0
    for combination in range(entries // states):
        together = 0.0
        for state in range(states):
            together += table[combination * states + state]
            fit += _term(counter, table[combination * states + state], entries)
        fit -= _term(counter, together, entries // states)
    return fit


@hot
def _term(counter: Counter, count: float, entries: int) -> float:
    if count <= 0:
        return 0.0
    if counter.strength:
        return _log_rising(counter, count, entries)
    return _n_log_n(counter.terms, count)


@inlined
def _n_log_n(terms: Floats, count: float) -> float:
    whole = np.uint64(np.int64(count))
    if np.int64(count) == count and whole < np.uint64(len(terms)):
        return float(terms[whole])
    return count * math.log(count) if count > 0 else 0.0


@inlined
def _log_rising(counter: Counter, count: float, entries: int) -> float:
    terms, prior = counter.terms, counter.strength / entries
    at = np.uint64((scramble(entries) + int(count)) % KEPT_TERMS * 3)
    key, value = np.uint64(at + np.uint64(1)), np.uint64(at + np.uint64(2))
    if terms[at] != count or terms[key] != prior:
        terms[at], terms[key] = count, prior
        terms[value] = math.lgamma(count + prior) - math.lgamma(prior)
    return float(terms[value])
