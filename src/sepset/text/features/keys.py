"""A set of hashed keys, each with a position."""

import numpy as np

from sepset.arrays import Codes, Ints
from sepset.text.features.kernels import KEY_BITS, find


class Keys:
    def __init__(self, ascending: Ints) -> None:
        self._known = np.append(ascending, 2**KEY_BITS)
        bits = len(ascending).bit_length()
        self._shift = KEY_BITS - bits
        edges = np.arange(2**bits + 1) << self._shift
        self._buckets = np.searchsorted(ascending, edges).astype(np.int32)

    @classmethod
    def among(cls, keys: Ints) -> "Keys":
        ordered = np.sort(keys, axis=None)
        return cls(ordered[np.diff(ordered, prepend=0) > 0])

    @property
    def ascending(self) -> Ints:
        return self._known[:-1]

    def __len__(self) -> int:
        return len(self.ascending)

    def positions(self, keys: Ints) -> Codes:
        """Flat, with -1 for a key that is not here."""
        positions = np.empty(keys.size, np.int32)
        find(self._known, self._buckets, self._shift, keys.ravel(), positions)
        return positions
