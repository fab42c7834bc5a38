"""Fragments in several planned parts, of which only one need be in memory."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any, NamedTuple

from sepset.arrays import Floats
from sepset.learning.fragments import Fragments, gathered
from sepset.learning.gaps import Expectation, Gaps, Mass
from sepset.limits import current_limits

_SHARD_BYTES = 2**22  # Of a tally. Its plans take several times as much.
_SHARE_OF_BUDGET = 64
_BLOCKS = 256  # In a full tally on disk.


class Shards(NamedTuple):
    """Stands in for the `Gaps` of all the fragments, where only expectations are needed."""

    mass: Mass
    expected: Callable[[Floats], Expectation]


def shard_bytes(most: int) -> int:
    return min(most, current_limits().memory // _SHARE_OF_BUDGET)


def added(parts: Iterable[Expectation]) -> Expectation:
    rest = iter(parts)
    counts, log_likelihood = next(rest)
    for part in rest:
        counts, log_likelihood = counts + part.counts, log_likelihood + part.log_likelihood
    return Expectation(counts, log_likelihood)


def combined(masses: Sequence[Mass]) -> Mass:
    return Mass(sum(mass.total for mass in masses), min(mass.least for mass in masses))


@contextmanager
def spilled(
    tallies: Iterable[Fragments], plan: Callable[[Fragments], Gaps]
) -> Iterator[Gaps | Shards]:
    """The fragments, planned. If they are many they wait in a temporary file."""
    size = shard_bytes(_SHARD_BYTES)
    runs = gathered(tallies, size)
    first = next(runs)
    if first.nbytes <= size:
        yield plan(first)
        return
    with tempfile.TemporaryFile() as file:
        blocks = _by_key(chain([first], runs), size)
        planned = [(gaps.mass, _stored(file, gaps)) for gaps in map(plan, gathered(blocks, size))]
        masses, offsets = zip(*planned, strict=True)

        def expected(tables: Floats) -> Expectation:
            return added(_loaded(file, offset).expected(tables) for offset in offsets)

        yield Shards(combined(masses), expected)


def _by_key(runs: Iterable[Fragments], size: int) -> Iterator[Fragments]:
    """The same fragments, nearly sorted, so that equal ones meet and each shape is planned once."""
    with tempfile.TemporaryFile() as file:
        index = []
        for run in runs:
            step = max(len(run.keys) * size // (_BLOCKS * max(run.nbytes, 1)), 64)
            for start in range(0, len(run.keys), step):
                block = run.taken(slice(start, start + step))
                index.append((*block.keys[0].tolist(), _stored(file, block)))
        for *_, offset in sorted(index):
            yield _loaded(file, offset)


def _stored(file: IO[bytes], value: object) -> int:
    offset = file.tell()
    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return offset


def _loaded(file: IO[bytes], offset: int) -> Any:
    """The file has no name, so it holds only what this process wrote."""
    file.seek(offset)
    return pickle.load(file)
