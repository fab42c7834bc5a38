"""Sentences of features, as python-crfsuite takes them, to a sparse (tokens, attributes) matrix.

Each dict key has a table from its values to finished entries, as bytes. So a batch of flat dicts is
read by one chain of `map`s, and Python code runs only for a pair that no table holds.
"""

import struct
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.errors import DataError

LARGEST_VALUE = 1e100

_ENTRY = np.dtype([("column", "=i4"), ("value", "=f8")])
_entry = struct.Struct("=id").pack
_UNSEEN = _entry(-1, 1.0)
_BLOCK_TOKENS = 1024
_SPARE_KEYS = 10_000
_DEEPEST = 32


class Encoded(NamedTuple):
    offsets: Ints
    """Sentence s is tokens `offsets[s]` to `offsets[s + 1]`."""
    starts: Ints
    """Token t is entries `starts[t]` to `starts[t + 1]`."""
    columns: Codes
    """-1 for an unseen attribute."""
    values: Floats


class Attributes:
    """Numbers the attributes' names. With no names given, each new one gets the next number."""

    def __init__(self, names: Iterable[str] | None = None) -> None:
        self._columns = _Growing() if names is None else {n: i for i, n in enumerate(names)}
        self._keys, self._bare = _Keys(self._columns), _Values(self._columns, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Attributes, (self.names,)

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def encoded(self, sentences: Iterable[Any]) -> Encoded:
        tokens: list[Any] = []
        offsets = [0]
        for sentence in sentences:
            tokens.extend(in_order(sentence, "a sentence", "tokens, each with its features"))
            offsets.append(len(tokens))
        blocks, counts = [], [0]
        for first in range(0, len(tokens), _BLOCK_TOKENS):
            block = tokens[first : first + _BLOCK_TOKENS]
            if (flat := self._flat(block)) is not None:
                blocks.append(flat)
                counts += map(len, block)
                continue
            for number, token in enumerate(block, first):
                blocks.append(self._token(token, number, offsets))
                counts.append(len(blocks[-1]) // _ENTRY.itemsize)
        entries = np.frombuffer(b"".join(blocks), _ENTRY)
        starts = np.array(counts, np.int64).cumsum()
        return Encoded(
            np.array(offsets, np.int64), starts, entries["column"].copy(), entries["value"].copy()
        )

    def _flat(self, tokens: list[Any]) -> bytes | None:
        """None unless these are all sound, and all flat dicts or all lists of names."""
        kinds = set(map(type, tokens))
        with suppress(TypeError, DataError):
            if kinds == {dict}:
                tables = map(self._keys.__getitem__, chain.from_iterable(tokens))
                return b"".join(map(getitem, tables, chain.from_iterable(map(dict.values, tokens))))
            if kinds <= {list, tuple}:
                return b"".join(map(self._bare.__getitem__, chain.from_iterable(tokens)))
        return None

    def _token(self, token: Any, number: int, offsets: list[int]) -> bytes:
        try:
            return b"".join(self._entries(token, None, 0))
        except DataError as error:
            sentence = int(np.searchsorted(offsets, number, side="right")) - 1
            place = f"sentence {sentence}, token {number - offsets[sentence]}"
            raise DataError(f"{place}: {error}") from None

    def _entries(self, features: Any, prefix: str | None, depth: int) -> Iterator[bytes]:
        if depth > _DEEPEST:
            raise DataError(f"its features are nested over {_DEEPEST} deep")
        if isinstance(features, Mapping):
            for key, value in features.items():
                name = _text(key) if prefix is None else prefix + ":" + _text(key)
                if isinstance(value, str | int | float):
                    yield self._keys[name][value]
                elif isinstance(value, Mapping | Set | list | tuple):
                    yield from self._entries(value, name, depth + 1)
                else:
                    yield self._keys[name].__missing__(value)
        elif isinstance(features, Set | list | tuple | np.ndarray):
            table, names = (
                self._bare if prefix is None else self._keys[prefix],
                map(_text, features),
            )
            # A set's order changes from run to run, and with it the rounding.
            yield from map(table.__getitem__, sorted(names) if isinstance(features, Set) else names)
        else:
            raise DataError(
                f"its features must be a dict or a list of names, not {features!r:.40}; "
                "a sentence is a list of those, and X is a list of sentences"
            )


def in_order(items: Any, what: str, of: str) -> Iterable[Any]:
    """Refuse what would be iterated as its letters, its keys or its column names."""
    if type(items) is not list and (
        isinstance(items, str | bytes | Mapping | Set)
        or hasattr(items, "columns")
        or not isinstance(items, Iterable)
    ):
        raise DataError(f"{what} must be a list of {of}, not {items!r:.40}")
    return items


class _Growing(dict[str, int]):
    def get(self, name: str, _: Any = None) -> int:
        return self.setdefault(name, len(self))


class _Values(dict[Any, bytes]):
    """One key's entries. It keeps only 0, 1 and known names, so use cannot make it grow."""

    __slots__ = ("_columns", "_key", "_prefix")

    def __init__(self, columns: dict[str, int], key: str | None) -> None:
        self._columns, self._key, self._prefix = columns, key, "" if key is None else key + ":"

    def __missing__(self, value: Any) -> bytes:
        if isinstance(value, str):
            if (column := self._columns.get(self._prefix + value, -1)) < 0:
                return _UNSEEN
            self[value] = entry = _entry(column, 1.0)
            return entry
        if self._key is None or isinstance(value, bytes):
            return self[_text(value)]
        number = value if type(value) is float else _number(value)
        if not -LARGEST_VALUE <= number <= LARGEST_VALUE:
            raise DataError(
                f"the feature {self._key!r:.60} is {value!r:.40}; give it text, a bool or a finite "
                f"number up to {LARGEST_VALUE:g}, or leave it out"
            )
        entry = _entry(self._columns.get(self._key, -1), number)
        if number == 1.0 or number == 0.0:
            self[number] = entry
        return entry


class _Keys(dict[Any, _Values]):
    def __init__(self, columns: dict[str, int]) -> None:
        self._columns = columns

    def __missing__(self, key: Any) -> _Values:
        if len(self) > 2 * len(self._columns) + _SPARE_KEYS:  # Unseen keys must not pile up.
            self.clear()
        self[key] = values = _Values(self._columns, _text(key))
        return values


def _text(name: Any) -> str:
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode("utf-8", "surrogateescape")
    raise DataError(f"a feature's name must be text, not {name!r:.40}; give numbers in a dict")


def _number(value: Any) -> float:
    """NaN for anything but one real number."""
    if not isinstance(value, np.ndarray | np.complexfloating) and hasattr(value, "__float__"):
        with suppress(TypeError, ValueError, OverflowError):
            return float(value)
    return np.nan
