"""The names and values of some tokens' attributes, before they are numbered.

A kernel reads the usual types. `flattened` defines the rules, reads the rest and words the errors.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.errors import DataError
from sepset.text.attributes.compiled import objects, walk
from sepset.text.words.terms import Terms

_PAD = bytes([walk.PAD])


class Spelt(NamedTuple):
    names: Terms
    values: Floats
    starts: Ints
    """Where each token's attributes start, and where the last token's stop."""


def spelt_quickly(tokens: list[Any], room: int, with_false: bool = True) -> Spelt | None:
    """None if a token is faulty or unusual. `room` is a guess at the number of attributes.

    No other thread may hold the list, since the kernel trusts its length.
    """
    if not objects.READABLE:
        return None
    work, starts = np.empty(walk.WORK, np.int64), np.empty(len(tokens) + 1, np.int64)
    while True:
        words, values = np.empty(8 * room, np.uint32), np.empty(room)
        firsts, stops = np.empty(room, np.int64), np.empty(room, np.int64)
        out = words, firsts, stops, values, starts
        count = walk.spell(id(tokens), 0 if with_false else id(False), walk.TYPES, work, out)
        if count == walk.UNUSUAL:
            return None
        if count != walk.NO_ROOM:
            return Spelt(Terms.of(words, firsts[:count], stops[:count]), values[:count], starts)
        room *= 4


def spelt(tokens: list[list[tuple[str, float]]]) -> Spelt:
    """From what `flattened` gives."""
    names = terms_of(name for token in tokens for name, _ in token)
    values = np.array([value for token in tokens for _, value in token], np.float64)
    return Spelt(names, values, np.cumsum([0, *map(len, tokens)], dtype=np.int64))


def terms_of(names: Iterable[str]) -> Terms:
    encoded = (name.encode("utf-8", "surrogatepass") for name in names)
    padded = [name + _PAD * (-len(name) % 4) for name in encoded]
    bounds = np.cumsum([0, *map(len, padded)], dtype=np.int64) // 4
    return Terms.of(np.frombuffer(b"".join(padded), np.uint32).copy(), bounds[:-1], bounds[1:])


def names_of(terms: Terms) -> list[str]:
    text, spans = (
        terms.letters.tobytes(),
        zip(terms.starts.tolist(), terms.ends.tolist(), strict=True),
    )
    return [text[4 * a : 4 * b].rstrip(_PAD).decode("utf-8", "surrogatepass") for a, b in spans]


def flattened(features: Any, prefix: str = "", depth: int = 0) -> Iterator[tuple[str, float]]:
    """One token's attributes, as names and values."""
    if depth > walk.DEEPEST:
        raise DataError(f"its features are nested over {walk.DEEPEST} deep")
    if isinstance(features, Mapping):
        for key, value in features.items():
            name = prefix + _text(key)
            if isinstance(value, str | bytes):
                yield name + ":" + _text(value), 1.0
            elif isinstance(value, int | float) or not isinstance(
                value, Mapping | Set | list | tuple
            ):
                yield name, _number(name, value)
            else:
                yield from flattened(value, name + ":", depth + 1)
    elif isinstance(features, Set | list | tuple) or (
        type(features) is np.ndarray and features.ndim
    ):
        names = [(prefix + _text(name), 1.0) for name in features]
        # A set's order changes from run to run, and with it the rounding.
        yield from sorted(names) if isinstance(features, Set) else names
    else:
        raise DataError(
            f"its features must be a dict or a list of names, not {features!r:.40}; "
            "a sentence is a list of those, and X is a list of sentences"
        )


def _text(name: Any) -> str:
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode("utf-8", "surrogateescape")
    raise DataError(f"a feature's name must be text, not {name!r:.40}; give numbers in a dict")


def _number(name: str, value: Any) -> float:
    if hasattr(value, "__float__") and not isinstance(value, np.ndarray | np.complexfloating):
        with suppress(TypeError, ValueError, OverflowError):
            if abs(number := float(value)) <= walk.LARGEST_VALUE:
                return number
    raise DataError(
        f"the feature {name!r:.60} is {value!r:.40}; give it text, a bool or a finite number "
        f"up to {walk.LARGEST_VALUE:g}, or leave it out"
    )
