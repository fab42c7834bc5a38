"""A chain's weights by key, laid out for few cache misses and few branches.

Most attributes have a weight for one label, which lies beside the key. The others, which are the
common ones, get a full row. This is several times quicker than a sparse product, and far smaller
than a dense table.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints, Records
from sepset.engine.lanes import LANES, constant, empty_lanes, load, store
from sepset.jit import kernel
from sepset.learning.chains.model import Rows
from sepset.text.features.kernels import KEY_BITS

_SLOT = np.dtype([("key", np.int64), ("weight", np.float64), ("label", "u4"), ("row", "u4")])


class WeightTable(NamedTuple):
    slots: Records
    """A key is at or soon after `key >> shift`. Keys ascend; an empty slot's is above them all."""
    shift: int
    rows: Floats
    """(rows * blocks, LANES), where `blocks` vectors hold the labels. Row 0 is unused."""
    labels: int

    def scores(self, keys: Ints) -> Floats:
        """(tokens, labels), from a row of keys for each token. An unseen key adds nothing."""
        scores = np.empty((len(keys), self.labels))
        _add_up(keys, self.slots, self.shift, self.rows, scores)
        return scores


def weight_table(ascending: Ints, states: Rows, labels: int) -> WeightTable:
    counts, blocks = np.diff(states.starts), -(-labels // LANES)
    single, full = np.flatnonzero(counts == 1), np.flatnonzero(counts > 1)
    bits, order = (3 * len(counts) // 2).bit_length(), np.arange(len(counts))
    places = np.maximum.accumulate((ascending >> KEY_BITS - bits) - order) + order
    slots = np.zeros(places.max(initial=2**bits) + 2, _SLOT)
    slots["key"] = 2**KEY_BITS
    slots["key"][places] = ascending
    slots["label"][places[single]] = states.columns[states.starts[single]]
    slots["weight"][places[single]] = states.values[states.starts[single]]
    slots["row"][places[full]] = np.arange(len(full)) + 1
    rows = empty_lanes((len(full) + 1) * blocks)
    by_label = rows.reshape(len(full) + 1, -1)
    by_label[:] = 0.0
    by_label[np.repeat(slots["row"][places], counts), states.columns] = states.values
    return WeightTable(slots, KEY_BITS - bits, rows, labels)


@kernel
def _add_up(keys: Ints, slots: Records, shift: int, rows: Floats, scores: Floats) -> None:
    labels = scores.shape[1]
    work, sums = np.empty((2, keys.shape[1]), np.uint64), np.empty((1, LANES))
    blocks = -(-labels // LANES)
    for token in range(len(keys)):
        # The first probes do not branch, so their cache misses overlap.
        for i in range(keys.shape[1]):
            key = keys[token, i]
            at = np.uint64(key >> shift)
            at += np.uint64(slots[at].key < key)
            work[0, i] = at + np.uint64(slots[at].key < key)
        singles = full = np.uint64(0)
        for i in range(keys.shape[1]):
            key, at = keys[token, i], work[0, i]
            while slots[at].key < key:
                at += np.uint64(1)
            found, row = slots[at].key == key, slots[at].row
            work[0, singles], work[1, full] = at, row * blocks
            singles, full = (
                singles + np.uint64(found & (row == 0)),
                full + np.uint64(found & (row > 0)),
            )
        for block in range(blocks):
            total = constant(rows, 0.0)
            for i in range(np.int64(full)):
                total = total + load(rows, np.int64(work[1, i]) + block)
            store(sums, 0, total)
            for lane in range(LANES if block + 1 < blocks else labels - block * LANES):
                scores[token, block * LANES + lane] = sums[0, lane]
        for i in range(np.int64(singles)):
            slot = slots[work[0, i]]
            scores[token, slot.label] += slot.weight
