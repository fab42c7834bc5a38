"""From a model function and its data to a checked network."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import jax

from sepset.errors import DataError, ModelError, suggest
from sepset.interop.numpyro.agreement import check_agreement
from sepset.interop.numpyro.arguments import Call
from sepset.interop.numpyro.groups import Grouping, counted_groupings, first_row, indexed_groupings
from sepset.interop.numpyro.layout import Layout, laid_out
from sepset.interop.numpyro.lookups import lookups_in
from sepset.interop.numpyro.nodes import nodes_of
from sepset.interop.numpyro.running import blaming
from sepset.interop.numpyro.survey import row_axes, surveyed
from sepset.model.mixed import MixedModel


class Converted(NamedTuple):
    model: MixedModel
    table: dict[str, Any]
    """The training rows."""
    layout: Layout


def converted(call: Call, unidentified: Collection[str]) -> Converted:
    with jax.enable_x64():
        *guesses, last = _layouts(call)
        for name in unidentified:
            if name not in (known := [n for n, p in last.places.items() if not p.in_rows]):
                raise DataError(f"the model has no parameter {name!r}; {suggest(name, known)}")
        for layout in guesses:
            with suppress(ModelError):
                return _checked(layout, unidentified)
        return _checked(last, unidentified)


def _checked(layout: Layout, unidentified: Collection[str]) -> Converted:
    model = MixedModel(nodes_of(layout, unidentified))
    check_agreement(layout, model)
    return Converted(model, layout.table([*model.inputs, *layout.survey.observed.values()]), layout)


def _layouts(call: Call) -> Iterator[Layout]:
    """Effects that are not alike and independent from group to group stay one array."""
    survey = surveyed(call)
    counted = counted_groupings(survey)
    grouped = {name: axis for each in counted.values() for name, axis in each.axes.items()}
    rows = row_axes(survey, first_row(survey, counted), grouped)
    with blaming("the model failed on its data"):
        lookups = lookups_in(survey)
    for guessed in _fewer(indexed_groupings(survey, lookups, rows)):
        groupings = {**counted, **guessed}
        yield laid_out(survey, rows, lookups, groupings)
        if any(grouping.inputs for grouping in groupings.values()):  # Lengths match by chance too.
            bare = {name: grouping._replace(inputs=()) for name, grouping in groupings.items()}
            yield laid_out(survey, rows, lookups, bare)


def _fewer(groupings: Mapping[str, Grouping]) -> Iterator[Mapping[str, Grouping]]:
    """All, all but one, and none."""
    yield groupings
    for name in groupings:
        yield {other: grouping for other, grouping in groupings.items() if other != name}
    if len(groupings) > 1:
        yield {}
