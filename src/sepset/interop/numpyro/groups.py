"""Reading `effects[group]` as a parameter for each group."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Ints
from sepset.errors import ModelError
from sepset.interop.numpyro.arguments import Call
from sepset.interop.numpyro.lookups import Lookup
from sepset.interop.numpyro.running import blaming, outline
from sepset.interop.numpyro.survey import Survey, changed_axes


class Grouping(NamedTuple):
    axes: Mapping[str, int]
    """The groups' axis in each site that has one."""
    inputs: tuple[str, ...]
    """The arguments with a value for each group."""
    first: int
    """The label that indexes the first entry."""
    labels: Ints
    """Those in the training rows, in rising order."""
    positions: Ints
    """Each label's entry."""

    def entries(self, column: Any) -> Ints:
        return self.positions[np.searchsorted(self.labels, np.ravel(column))]


def counted_groupings(survey: Survey) -> dict[str, Grouping]:
    """Where the function counts its groups from the index, as with `len(np.unique(group))`."""
    groupings = {}
    for name in survey.opaque:
        column, sites = survey.call.data[name], survey.trace.sites
        if name in survey.observed.values() or _may_be_mask(survey, column):
            continue
        axes = _shrinking(survey, name) if column.dtype.kind == "i" and column.ndim == 1 else {}
        if not axes:
            raise ModelError(
                f"the model hands {name!r} to NumPy or to Python, which cannot be followed; use "
                "jnp.log for np.log, jnp.where for `if`, and jnp.asarray(values)[index], and pass "
                "any size as an argument"
            )
        size = min(sites[site].shape[axis] for site, axis in axes.items())
        labels = np.unique(column)
        ranked = size == len(labels)
        first = labels[0] if ranked else labels[-1] + 1 - size
        if labels[0] < first:
            raise ModelError(f"{name!r} has values outside the {size} groups that it indexes")
        positions = np.arange(size) if ranked else labels - first
        groupings[name] = Grouping(axes, _inputs(survey, size), int(first), labels, positions)
    return groupings


def first_row(survey: Survey, groupings: Mapping[str, Grouping]) -> Call:
    """One row, which is in the first group of each grouping."""
    call = survey.on_rows([0])
    return call.with_data({n: np.full_like(call.data[n], g.first) for n, g in groupings.items()})


def indexed_groupings(
    survey: Survey, lookups: Sequence[Lookup], rows: Mapping[str, int]
) -> dict[str, Grouping]:
    """A guess from shapes, which the densities must bear out. `rows` are the sites in a row."""
    groupings = {}
    for name in dict.fromkeys(lookup.argument for lookup in lookups):
        own = [lookup for lookup in lookups if lookup.argument == name]
        (size, shift), *others = {(lookup.size, lookup.shift) for lookup in own}
        sites = {site for lookup in own for site in lookup.sites}.difference(rows)
        if not others and shift is not None and (axes := _axes(survey, sites, size)):
            labels = np.unique(survey.call.data[name]).astype(np.int64)
            groupings[name] = Grouping(axes, _inputs(survey, size), -shift, labels, labels + shift)
    # In `skill[home] - skill[away]`, neither argument owns the parameter.
    uses = Counter(site for grouping in groupings.values() for site in grouping.axes)
    return {n: g for n, g in groupings.items() if all(uses[site] == 1 for site in g.axes)}


def _axes(survey: Survey, indexed: set[str], size: int) -> dict[str, int]:
    """The sites in the same plate as an indexed one, or with no plate, those of the right size."""
    sites = survey.trace.sites
    plates = {p for n in indexed for p, a in sites[n].plates.items() if sites[n].shape[a] == size}
    if plates:
        return {n: s.plates[p] for n, s in sites.items() for p in sorted(plates) if p in s.plates}
    return {n: sites[n].shape.index(size) for n in indexed if size in sites[n].batch_shape}


def _shrinking(survey: Survey, name: str) -> dict[str, int]:
    """The axes that shrink when all the rows are in one group."""
    data, sites = survey.call.data, survey.trace.sites
    column, found = data[name], dict[str, int]()
    alike = {name: np.full_like(column, column.min())}
    inputs = (*_inputs(survey, len(np.unique(column))), *_inputs(survey, column.max() + 1))
    # An array with a value for each group would keep a site at its full size.
    for cut in dict.fromkeys([(), inputs]):
        with suppress(ModelError), blaming("the model failed with one group"):
            fewer = outline(survey.call.with_data(alike | {n: data[n][:1] for n in cut})).sites
            changed = {n: changed_axes(site, fewer[n]) for n, site in sites.items()}
            found |= {n: axes[0] for n, axes in changed.items() if axes}
    return found


def _inputs(survey: Survey, size: int) -> tuple[str, ...]:
    arrays = survey.call.arrays
    return tuple(name for name in arrays if len(arrays[name]) == size != survey.size)


def _may_be_mask(survey: Survey, column: Any) -> bool:
    return column.dtype == bool and any(s.mask is not None for s in survey.trace.sites.values())
