"""The named sets of features. A template joins a few traits of a token and its neighbours."""

import zlib
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from sepset.arrays import Ints
from sepset.text.features import kernels as k

Template: TypeAlias = tuple[str, list[tuple[int, int]]]
"""A name, and pairs of (trait, where). Templates with one name share their weights."""


class FeatureSet:
    def __init__(self, templates: Iterable[Template]) -> None:
        names, parts = zip(*templates, strict=True)
        self._salts = np.array([zlib.crc32(name.encode()) << 24 for name in names], np.int64)
        firsts = [(number, *own[0]) for number, own in enumerate(parts)]
        later = [(number, *part) for number, own in enumerate(parts) for part in own[1:]]
        self._parts = np.array(firsts + later, np.int64)

    def keys(self, traits: Ints, offsets: Ints) -> Ints:
        """(tokens, templates)"""
        keys = np.empty((len(traits), len(self._salts)), np.int64)
        k.combine(traits, offsets, self._salts, self._parts, keys)
        return keys


def _first_set() -> list[Template]:
    case = (k.CASE, 0)

    def counts(where: int) -> list[tuple[int, int]]:
        return [(k.CASE, where), (k.AS_LOWER, where), (k.AS_CAPITAL, where)]

    return [
        ("bias", [(k.ALWAYS, 0)]),
        ("shape", [(k.SHAPE, 0)]),
        *((f"word {d}", [(k.WORD, d)]) for d in range(-2, 3)),
        *((f"outline {d}", [(k.OUTLINE, d)]) for d in range(-1, 2)),
        *((f"case {d}", [(k.CASE, d)]) for d in (-2, 0, 2)),
        *((f"cases {d}", [case, (k.CASE, d)]) for d in (-1, 1)),
        ("cases", [(k.CASE, -1), case, (k.CASE, 1)]),
        ("mood", [case, (k.MOOD, 0)]),
        *((f"prefix {n}", [(k.PREFIX + n - 1, 0)]) for n in (2, 3, 4)),
        *((f"suffix {n}", [(k.SUFFIX + n - 1, 0)]) for n in (1, 2, 3, 4)),
        *((f"case and suffix {n}", [case, (k.SUFFIX + n - 1, 0)]) for n in (1, 2)),
        *((f"near suffix {n} {d}", [(k.SUFFIX + n - 1, d)]) for n in (2, 3) for d in (-1, 1)),
        *(("trigram", [(k.TRIGRAM + i, 0)]) for i in range(k.TRIGRAMS)),
        *((f"case and word {d}", [case, (k.WORD, d)]) for d in (-1, 1)),
        *(("words before", [(k.WORD, -d)]) for d in range(1, k.REACH + 1)),
        *(("words after", [(k.WORD, d)]) for d in range(1, k.REACH + 1)),
        ("before run", [(k.WORD, k.BEFORE_RUN)]),
        ("run first", [(k.WORD, k.RUN_FIRST)]),
        ("run last", [(k.WORD, k.RUN_LAST)]),
        ("after run", [(k.WORD, k.AFTER_RUN)]),
        ("run length", [(k.RUN, 0)]),
        ("as lower", [case, (k.AS_LOWER, 0)]),
        *((f"counts {d}", counts(d)) for d in range(-1, 2)),
        ("counts and case before", [*counts(0), (k.CASE, -1)]),
        ("as entity", [case, (k.AS_ENTITY, 0)]),
        *((f"as entity {d}", [(k.AS_ENTITY, d)]) for d in (-1, 1)),
    ]


FEATURE_SETS = {"words-1": FeatureSet(_first_set())}
DEFAULT_FEATURES = "words-1"
