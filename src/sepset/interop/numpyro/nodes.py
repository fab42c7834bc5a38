"""A node for each site, which makes its distribution as the function would for one row."""

from collections.abc import Collection, Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sepset.errors import ModelError
from sepset.interop.numpyro.groups import first_row
from sepset.interop.numpyro.layout import Given, Layout, Place
from sepset.interop.numpyro.one_row import Cut, one_row
from sepset.interop.numpyro.programs import Program, programs_of
from sepset.interop.numpyro.running import Site, blaming, run
from sepset.interop.numpyro.survey import ROW_BY_ROW, placed
from sepset.model.continuous import ContinuousNode, Input, Parameter, Random
from sepset.model.variable import first_repeat


def nodes_of(layout: Layout, unidentified: Collection[str]) -> list[ContinuousNode]:
    names = [*layout.given, *layout.groupings, *(p.variable for p in layout.places.values())]
    if repeated := first_repeat(names):
        raise ModelError(f"{repeated!r} names both an argument and a site that does not observe it")
    with blaming(f"the model failed on one row. {ROW_BY_ROW}"):
        programs = programs_of(lambda known: _distributions(layout, known), _kinds(layout))
    _check_parents(layout, programs)
    used = {parent for program in programs.values() for parent in program.parents}
    nodes: list[ContinuousNode] = [_input(n, g) for n, g in layout.given.items() if n in used]
    for site, place in layout.places.items():
        name, program = place.variable, programs[site]
        if place.in_rows:
            latent = site not in layout.survey.observed
            nodes.append(Random(name, program, parents=program.parents, latent=latent))
        else:
            options: Any = {"per": place.per, "identified": name not in unidentified}
            nodes.append(Parameter(name, program, parents=program.parents, **options))
    return nodes


def _kinds(layout: Layout) -> dict[str, Any]:
    kinds = {
        name: jax.ShapeDtypeStruct(given.values.shape[1:], np.float64)
        if given.labels is None
        else jax.ShapeDtypeStruct((), np.int64)
        for name, given in layout.given.items()
    }
    for site, place in layout.places.items():
        dtype = layout.survey.trace.sites[site].dtype
        kinds[place.variable] = jax.ShapeDtypeStruct(place.shape, dtype)
    return kinds


def _distributions(layout: Layout, known: Mapping[str, Any]) -> dict[str, Any]:
    survey, places = layout.survey, layout.places
    arguments = {name: _argument(given, known[name]) for name, given in layout.given.items()}
    for name in set(survey.observed.values()).difference(survey.opaque):
        arguments[name] = _like(survey.call.data[name], known[name])[None]

    def supply(site: Site) -> Any:
        place, whole = places[site.name], survey.trace.sites[site.name]
        value = known[place.variable]
        if place.axis is not None:
            value = placed(value[None], whole.shape, place.axis)
        return value if whole.observed is None else _like(np.asarray(whole.observed), value)

    sites = run(first_row(survey, layout.groupings).with_data(arguments), supply).sites
    return {n: _own(site.core, survey.trace.sites[n], places[n]) for n, site in sites.items()}


def _own(core: Any, whole: Site, place: Place) -> Any:
    if place.axis is None:
        return core.expand(whole.batch_shape)
    batch = place.shape[: len(place.shape) - core.event_dim]
    return one_row(core, Cut(whole.batch_shape, place.axis, batch))


def _argument(given: Given, value: Any) -> Any:
    if given.labels is None:
        return _like(given.values, value)[None]
    labels = jnp.asarray(given.labels.astype(given.values.dtype))
    return labels[value].reshape(1, *given.values.shape[1:])


def _like(column: Any, value: Any) -> Any:
    """Flags stay flags. Whole numbers do not stay whole, or a new row's 2.5 would be cut to 2."""
    return value != 0 if column.dtype == bool else value


def _input(name: str, given: Given) -> Input:
    if given.labels is None:
        return Input(name, shape=given.values.shape[1:], per=given.per)
    states = given.labels.tolist()
    counted = states == list(range(len(states)))
    return Input(name, states if counted else list(map(str, states)), per=given.per)


def _check_parents(layout: Layout, programs: Mapping[str, Program]) -> None:
    in_rows = {place.variable for place in layout.places.values() if place.in_rows}
    in_rows |= {name for name, given in layout.given.items() if not given.per}
    later = {place.variable for place in layout.places.values()}
    for site, place in layout.places.items():
        for parent in programs[site].parents:
            if parent in in_rows and not place.in_rows:
                raise ModelError(
                    f"the prior of {site!r} depends on the rows' {parent!r}; compute what it needs "
                    "beforehand, and pass that as a number"
                )
            if parent in later:
                raise ModelError(
                    f"the site {site!r} uses {parent!r} before it is observed. {ROW_BY_ROW}"
                )
        later.discard(place.variable)
