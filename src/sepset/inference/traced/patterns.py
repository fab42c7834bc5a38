"""Sorting rows into a few groups by their gaps, since each pattern is compiled."""

import hashlib
from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Flags, Ints
from sepset.data.measured import NEW_GROUP, group_codes
from sepset.data.observed import Observed
from sepset.errors import DataError
from sepset.inference.mixed.inputs import any_entry
from sepset.inference.traced.distributions import NEVER
from sepset.inference.traced.plan import Pattern
from sepset.inference.traced.sites import Sites
from sepset.model.variable import Variable

_SPLIT_BY = 2  # With gaps in more parents than this, the rows share one masked pattern.


class Row(NamedTuple):
    """Arrays for one row, or with a first axis for many. Gaps hold some other row's value."""

    values: Mapping[str, Any]
    seen: Mapping[str, Any]
    """For the gappy variables."""
    soft: Mapping[str, Any]
    """Log likelihoods."""
    groups: Mapping[str, Any]
    """Codes, negative for an unseen group."""
    labels: Mapping[str, Any]
    """Two words that seed an unseen group's effects."""


def gappy_columns(sites: Sites, rows: Observed) -> frozenset[str]:
    seen = {name: rows.seen(sites.model.variables[name]) for name in sites.model.modelled}
    return frozenset(name for name, flags in seen.items() if flags.any() and not flags.all())


def by_pattern(
    sites: Sites, rows: Observed, levels: Mapping[str, Variable], expected: Set[str] = frozenset()
) -> Iterator[tuple[Pattern, Ints, Row]]:
    """`expected` are columns with gaps elsewhere in the table, whose chunks can then share code."""
    model = sites.model
    gappy = gappy_columns(sites, rows) | {name for name in expected if name in rows.values}
    seen = {name: rows.seen(model.variables[name]) for name in model.modelled}
    _refuse_part_arrays(sites, rows, {name: seen[name] for name in gappy})
    complete = frozenset(n for n in model.modelled if n not in gappy and seen[n].all())
    parents = [name for name in model.modelled if name in gappy and model.row_graph.children(name)]
    counts = {name for name in parents if sites.family(name).is_uncounted}
    for places, whole, absent in _splits(len(rows), {n: seen[n] for n in parents}, counts):
        absent |= {name for name in gappy - expected if not seen[name][places].any()}
        part = rows[places]
        codes = {per: _codes(part, model.variables[per], levels) for per in model.groupings}
        new = frozenset(per for per, found in codes.items() if (found < 0).any())
        pattern = Pattern(complete | whole, gappy - whole - absent, frozenset(rows.soft), new)
        yield pattern, places, _arrays(sites, part, pattern, codes)


def _splits(
    size: int, seen: Mapping[str, Flags], counts: Set[str]
) -> Iterator[tuple[Ints, set[str], set[str]]]:
    """Groups of rows, with the variables that are whole in each, and those that are absent.

    Rows that lack one of the `counts` stay apart, since those must be sampled more crudely.
    """
    lacking = {name: any_entry(~flags) for name, flags in seen.items()}
    keys, few = np.zeros(size, np.int64), len(seen) <= _SPLIT_BY
    for name, flags in lacking.items():
        keys = 2 * keys + flags if few else np.maximum(keys, flags * (1 + (name in counts)))
    for key in np.unique(keys):
        places = np.flatnonzero(keys == key)
        alike = seen if few or not key else counts if key == 1 else ()
        whole = {name for name in alike if not lacking[name][places[0]]}
        yield places, whole, {name for name in alike if not seen[name][places].any()}


def _arrays(sites: Sites, rows: Observed, pattern: Pattern, codes: Mapping[str, Ints]) -> Row:
    variables = sites.model.variables
    names = (*sites.model.inputs, *pattern.seen, *pattern.gappy)
    with np.errstate(divide="ignore"):
        soft = {name: np.maximum(np.log(weights), NEVER) for name, weights in rows.soft.items()}
    return Row(
        {name: _filled(rows.column(variables[name]), rows.seen(variables[name])) for name in names},
        {name: rows.seen(variables[name]) for name in pattern.gappy},
        soft,
        codes,
        {per: _hashed(rows.column(variables[per])) for per in pattern.new_groups},
    )


def _filled(column: NDArray[Any], seen: Flags) -> NDArray[Any]:
    """A masked NaN would still spoil a gradient."""
    numbers = column.dtype.kind == "f"
    if not seen.all():
        first = seen.argmax(axis=0)[None]
        usual = np.where(seen.any(axis=0), np.take_along_axis(column, first, 0), int(numbers))
        column = np.where(seen, column, usual)
    return np.asarray(column, np.float64 if numbers else np.int64)


def _codes(rows: Observed, column: Variable, levels: Mapping[str, Variable]) -> Ints:
    if column.name not in levels:
        return np.full(len(rows), NEW_GROUP)
    codes = group_codes(rows.column(column), levels[column.name]).astype(np.int64)
    return np.where(codes == -1, 0, codes)  # A row may lack its group only if it needs none.


def _hashed(labels: NDArray[Any]) -> NDArray[np.uint32]:
    texts = (str(label).encode("utf-8", "surrogatepass") for label in labels)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u4").reshape(-1, 2)


def _refuse_part_arrays(sites: Sites, rows: Observed, seen: Mapping[str, Flags]) -> None:
    for name, flags in seen.items():
        family = sites.family(name)
        partly = any_entry(flags) & any_entry(~flags)
        if not (family.entrywise or family.gaussian) and partly.any():
            raise DataError(
                f"row {rows.numbers[partly.argmax()]} has some entries of {name!r} and lacks "
                "others, which its distribution ties together; give all of them or none"
            )
