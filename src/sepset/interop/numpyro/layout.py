"""How a function's sites and arguments correspond to a network's variables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Ints
from sepset.interop.numpyro.groups import Grouping
from sepset.interop.numpyro.lookups import Lookup
from sepset.interop.numpyro.survey import Survey


class Place(NamedTuple):
    """Of a site."""

    variable: str
    shape: tuple[int, ...]
    """For one row or group."""
    axis: int | None
    """The rows' or the groups' axis in the site."""
    per: str | None

    @property
    def in_rows(self) -> bool:
        return self.axis is not None and self.per is None


class Given(NamedTuple):
    """An argument that may become an input."""

    values: Any
    """By row, or by group."""
    per: str | None
    labels: Ints | None
    """The values that an index or a flag may take. A node gets one's position."""


class Layout(NamedTuple):
    survey: Survey
    groupings: Mapping[str, Grouping]
    places: Mapping[str, Place]
    given: Mapping[str, Given]

    def by_level(self, site: str, values: Any, lead: int = 0) -> Any:
        """A site's values with the rows, or the groups, first after `lead` other axes."""
        place = self.places[site]
        if place.axis is None:
            return values
        order = [axis for axis in range(values.ndim) if axis != lead + place.axis]
        return values.transpose([*order[:lead], lead + place.axis, *order[lead:]])

    def table(self, names: Sequence[str]) -> dict[str, Any]:
        """The training rows."""
        data = self.survey.call.data
        table = {name: data[name] for name in names if name in data}
        for per, grouping in self.groupings.items():
            table[per] = data[per].ravel().astype(np.int64)
            entries = grouping.entries(data[per])
            table |= {name: data[name][entries] for name in grouping.inputs if name in names}
        return table


def laid_out(
    survey: Survey,
    rows: Mapping[str, int],
    lookups: Sequence[Lookup],
    groupings: Mapping[str, Grouping],
) -> Layout:
    data = survey.call.data
    places = {name: _place(survey, name, rows.get(name), groupings) for name in survey.trace.sites}
    taken = {*groupings, *survey.opaque, *survey.observed.values()}
    given = {
        name: Given(data[name], None, _labels(data[name], [k for k in lookups if k[0] == name]))
        for name in survey.columns
        if name not in taken
    }
    for per, grouping in groupings.items():
        for name in grouping.inputs:  # One of whole numbers may index an outer level.
            whole = data[name].dtype.kind != "f" and data[name].ndim == 1
            given[name] = Given(data[name], per, np.unique(data[name]) if whole else None)
    return Layout(survey, groupings, places, given)


def _place(survey: Survey, name: str, row: int | None, groupings: Mapping[str, Grouping]) -> Place:
    site = survey.trace.sites[name]
    if argument := survey.observed.get(name):
        return Place(argument, survey.call.data[argument].shape[1:], row, None)
    if row is not None:  # A plate's `dim` may leave axes of one entry.
        batch = (size for axis, size in enumerate(site.batch_shape) if axis != row and size > 1)
        return Place(name, (*batch, *site.core.event_shape), row, None)
    for per, grouping in groupings.items():
        if (axis := grouping.axes.get(name)) is not None:
            return Place(name, site.shape[:axis] + site.shape[axis + 1 :], axis, per)
    return Place(name, site.shape, None, None)


def _labels(column: Any, lookups: Sequence[Lookup]) -> Ints | None:
    if column.dtype == bool and column.ndim == 1:
        return np.array([False, True])
    if not lookups:
        return None
    ends = [(-k.shift, k.size - k.shift) for k in lookups if k.shift is not None]
    if len(ends) < len(lookups):
        return np.unique(column).astype(np.int64)
    return np.arange(max(low for low, _ in ends), min(high for _, high in ends))
