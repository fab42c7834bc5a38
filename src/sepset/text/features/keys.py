"""A set of hashed keys, each with a position."""

import numpy as np

from sepset.arrays import Codes, Ints
from sepset.text.features.kernels import KEY_BITS, find


class Keys:
    def __init__(self, ascending: Ints) -> None:
        bits = len(ascending).bit_length()
        edges = np.arange(2**bits + 1) << KEY_BITS - bits
        buckets = np.searchsorted(ascending, edges).astype(np.int32)
        self.index = np.append(ascending, 2**KEY_BITS), buckets, KEY_BITS - bits
        """As the kernels that find keys take it."""

    @classmethod
    def among(cls, keys: Ints) -> "Keys":
        ordered = np.sort(keys, axis=None)
        return cls(ordered[np.diff(ordered, prepend=0) > 0])

    @property
    def ascending(self) -> Ints:
        return self.index[0][:-1]

    def __len__(self) -> int:
        return len(self.ascending)

    def positions(self, keys: Ints) -> Codes:
        """Flat, with -1 for a key that is not here."""
        positions = np.empty(keys.size, np.int32)
        find(*self.index, keys.ravel(), positions)
        return positions
