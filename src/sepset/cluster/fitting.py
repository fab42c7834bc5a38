"""Fitting from partitions: one pass over the rows, and then passes over their fragments."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import dask
import numpy as np

from sepset.arrays import Floats
from sepset.cluster.graphs import Delayed, grouped, task, tree
from sepset.data.partitioned import WHOLE
from sepset.learning.digest import Digester, Digestion, Summary, in_one, summed
from sepset.learning.fragments import Fragments, gathered, merged
from sepset.learning.gaps import Expectation, Gaps, Mass
from sepset.learning.shards import Shards, added, combined, shard_bytes
from sepset.learning.training import Training
from sepset.limits import current_limits

_SHARE_OF_BUDGET = 64  # For a tally that leaves the workers to be sampled.
_SHARD_BYTES = 2**23  # Smaller shards would mean more tasks in every iteration.
_COMMON_SHAPE = 1024  # With more fragments than this in one partition, a shape is shared out.
_FEW_ROWS = 1000


class Digest(NamedTuple):
    summary: Summary
    tally: Fragments


class _Outline(NamedTuple):
    """What the caller learns from the first pass."""

    summary: Summary
    sizes: list[int]
    """Of each partition's tally in bytes, or 0 if it has no fragments."""


def digest(rows: object, number: int, digester: Digester) -> Digest:
    return _digest(digester, digester.stretches(rows), number)


def digest_earlier(earlier: Training, digester: Digester) -> Digest:
    return _digest(digester, [earlier], WHOLE)


def gathered_up(
    digester: Digester, sent: Delayed, digests: Sequence[Delayed]
) -> tuple[Summary, Gaps | Shards]:
    """`sent` is the workers' copy of `digester`."""
    digests = dask.persist(*digests)
    summary, sizes = tree(_joined, [task(_outline, own) for own in digests]).compute()
    filled = [(own.tally, size) for own, size in zip(digests, sizes, strict=True) if size]
    if digester.sampled or not filled:
        tallies = [tally for tally, _ in filled] or [digests[0].tally]
        return summary, digester.plan(_fetched(tallies, summary.cases))
    shards = dask.persist(*(task(_plan, sent, own) for g in grouped(filled) for own in _dealt(g)))
    masses: Sequence[Mass] = dask.compute(*(dask.delayed(attrgetter("mass"))(s) for s in shards))
    return summary, Shards(combined(masses), partial(_expected, shards))


def _digest(digester: Digester, rows: Iterable[Training], number: int) -> Digest:
    digestion = Digestion(digester, rows, number)
    (tally,) = gathered(digestion.tallies, np.inf)
    return Digest(digestion.summary, tally)


def _outline(own: Digest) -> _Outline:
    return _Outline(own.summary, [own.tally.nbytes])


def _joined(parts: Sequence[_Outline]) -> _Outline:
    sizes = [size for part in parts for size in part.sizes]
    return _Outline(summed([part.summary for part in parts]), sizes)


def _fetched(tallies: Sequence[Delayed], cases: float) -> Fragments:
    """One tally of all the distinct fragments, which is the one that a single process makes."""
    merge = partial(in_one, share=_SHARE_OF_BUDGET, budget=current_limits().memory)
    leaves = tallies if len(tallies) > 1 else [dask.delayed(merge)(tallies)]
    tally: Fragments = tree(merge, leaves).compute()
    if len(tally.codes) > max(cases / 2, _FEW_ROWS):
        message = (
            f"the gaps follow so many patterns that {len(tally.codes):,} rows were fetched from "
            'the workers to be sampled here; method="map" leaves them there'
        )
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return tally


def _dealt(group: Sequence[tuple[Delayed, int]]) -> list[list[Delayed]]:
    """Neighbouring partitions deal out their fragments, so that equal ones meet in one shard."""
    count = -(-sum(size for _, size in group) // shard_bytes(_SHARD_BYTES))
    if count == 1:
        return [[tally for tally, _ in group]]
    hands = [task(_deal, tally, count) for tally, _ in group]
    return [[own[index] for own in hands] for index in range(count)]


def _deal(tally: Fragments, count: int) -> list[Fragments]:
    """By shape where that keeps the shares even, since each shard plans all the shapes it has."""
    lengths, (shapes, states) = np.diff(tally.shape_start), tally.keys.T
    hashes = np.where(np.repeat(lengths > _COMMON_SHAPE, lengths), states, shapes)
    shards = hashes % np.uint64(count)
    return [tally.taken(np.flatnonzero(shards == index)) for index in range(count)]


def _plan(digester: Digester, tallies: Sequence[Fragments]) -> Gaps:
    return digester.plan(merged(tallies))


def _expected(shards: Sequence[Delayed], tables: Floats) -> Expectation:
    """If a worker dies, Dask makes its shards again from the rows."""
    sent = dask.delayed(tables, traverse=False)
    found: Expectation = tree(added, [task(_expect, shard, sent) for shard in shards]).compute()
    return found._replace(counts=found.counts.copy())  # What came over the wire may be read-only.


def _expect(shard: Gaps, tables: Floats) -> Expectation:
    return shard.expected(np.require(tables, requirements=["C", "W", "A"]))
