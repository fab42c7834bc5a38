"""Checking that a network has the function's own log joint, term by term, at random points."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist

from sepset.errors import ModelError
from sepset.interop.numpyro.arguments import Call
from sepset.interop.numpyro.layout import Layout
from sepset.interop.numpyro.running import Site, Trace, blaming, run
from sepset.interop.numpyro.survey import ROW_BY_ROW, placed
from sepset.model.continuous import Distributed
from sepset.model.mixed import MixedModel
from sepset.model.tracing import QUICKLY

_WIDTHS = (1.0, 0.3, 0.01)  # With large inputs, only points near 0 keep a link from saturating.


def check_agreement(layout: Layout, model: MixedModel) -> None:
    """The rows are shuffled, since their order could hide that the function depends on it."""
    survey, random = layout.survey, np.random.default_rng(0)
    call = survey.on_rows(random.permutation(survey.size))

    def both(noise: Mapping[str, Any]) -> dict[str, Any]:
        trace = run(call, lambda site: _point(layout, call, site, noise[site.name]))
        ours = _our_terms(layout, model, call, trace)
        return {name: (_their_terms(layout, trace, name), ours[name]) for name in ours}

    with blaming(f"the model failed on its rows, one by one or in another order. {ROW_BY_ROW}"):
        terms = jax.jit(both, compiler_options=QUICKLY)
        sites = survey.trace.sites
        found = [
            terms({n: width * random.normal(size=site.shape) for n, site in sites.items()})
            for width in _WIDTHS
        ]
    observed = [call.data[name].reshape(survey.size, -1) for name in survey.observed.values()]
    gaps = np.isnan(np.hstack(observed)).any(axis=1)
    for name in sites:
        theirs, ours = np.moveaxis(np.array([each[name] for each in found]), 1, 0)
        agree = np.isclose(theirs, ours, 1e-9, 1e-9, equal_nan=True)
        if layout.places[name].in_rows:  # The function has no density where it computes with a gap.
            agree |= np.isnan(theirs) & gaps
        if not agree.all():
            raise ModelError(
                f"the site {name!r} has another density when the model is run on one row at a "
                f"time. {ROW_BY_ROW}" + _hint(layout)
            )


def _hint(layout: Layout) -> str:
    counted = [name for name in layout.groupings if name in layout.survey.opaque]
    return "".join(
        f". Check that {name!r} counts from 0 with no value left out, or pass the number of groups"
        for name in counted
    )


def _point(layout: Layout, call: Call, site: Site, noise: Any) -> Any:
    """Observed where it can be, and elsewhere any value in the support."""
    place = layout.places[site.name]
    if site.observed is None:
        return _possible(site, noise)
    assert place.axis is not None
    column = placed(call.data[place.variable], site.shape, place.axis)
    if not (gaps := np.isnan(column)).any():
        return jnp.asarray(column)
    return jnp.where(gaps, _possible(site, noise), np.nan_to_num(column).astype(site.dtype))


def _possible(site: Site, noise: Any) -> Any:
    if site.core.support.is_discrete:
        key = jax.random.key((noise.sum() * 1e6).astype(int))
        return site.core.expand(site.batch_shape).sample(key).astype(site.dtype)
    transform = dist.biject_to(site.core.support)
    shape = transform.inverse_shape(site.shape)
    return transform(noise.ravel()[: np.prod(shape, dtype=int)].reshape(shape))


def _their_terms(layout: Layout, trace: Trace, name: str) -> Any:
    site = trace.sites[name]
    logs = site.core.log_prob(jnp.asarray(trace.values[name]).astype(site.dtype))
    logs = layout.by_level(name, jnp.broadcast_to(logs, site.batch_shape))
    return logs.sum() if layout.places[name].axis is None else logs.reshape(len(logs), -1).sum(1)


def _our_terms(layout: Layout, model: MixedModel, call: Call, trace: Trace) -> dict[str, Any]:
    """For each row, for each group, or once, according to the site."""
    shared, varying = _known(layout, call, trace)
    terms = {}
    for site, place in layout.places.items():
        node = model.node(place.variable)
        assert isinstance(node, Distributed)

        def term(own: Mapping[str, Any], node: Distributed = node) -> Any:
            known = {**shared, **own}
            return node.distribution(*(known[p] for p in node.parents)).log_prob(known[node.name])

        if place.axis is None:
            terms[site] = term({}).sum()
        else:
            own = {n: v for n, v in varying[place.per].items() if n in (node.name, *node.parents)}
            logs = jax.vmap(term)(own)
            terms[site] = logs.reshape(len(logs), -1).sum(1)
    return terms


def _known(layout: Layout, call: Call, trace: Trace) -> tuple[dict[str, Any], dict[Any, Any]]:
    """The variables that all share, and the others by grouping, with the rows' under None."""
    shared, varying = {}, {per: dict[str, Any]() for per in (None, *layout.groupings)}
    for site, place in layout.places.items():
        values = jnp.asarray(trace.values[site]).astype(trace.sites[site].dtype)
        if place.axis is None:
            shared[place.variable] = values
        else:
            varying[place.per][place.variable] = layout.by_level(site, values).reshape(
                -1, *place.shape
            )
    for name, given in layout.given.items():
        values = call.data[name]
        coded = values if given.labels is None else np.searchsorted(given.labels, values.ravel())
        varying[given.per][name] = coded
    for per, grouping in layout.groupings.items():
        entries = grouping.entries(call.data[per])
        varying[None] |= {name: values[entries] for name, values in varying[per].items()}
    return shared, varying
