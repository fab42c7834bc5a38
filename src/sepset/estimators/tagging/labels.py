"""BIO labels as numbers.

Label 0 is O. Type k begins with label 2k + 1 and continues with label 2k + 2.
"""

import numpy as np

from sepset.arrays import Codes, Flags, Ints


def label_types(count: int) -> Ints:
    """For each of `count` labels, 0 if it is O, and k + 1 if it is of type k."""
    return (np.arange(count) + 1) // 2


def labels_of(firsts: Ints, stops: Ints, types: Ints, tokens: int) -> Codes:
    """Each token's label, from entities that do not overlap."""
    changes = np.zeros(tokens + 1, np.int32)
    changes[firsts] = 2 * types + 2
    changes[stops] -= 2 * types + 2
    labels = changes[:-1].cumsum(dtype=np.int32)
    labels[firsts] -= 1
    return labels


def legal(types: int) -> tuple[Flags, Flags]:
    """The transitions (from, to) that BIO allows, and the labels that can start a sentence."""
    labels = np.arange(2 * types + 1)
    starts, kinds = (labels == 0) | (labels % 2 == 1), label_types(len(labels))
    return starts | (kinds[:, None] == kinds), starts
