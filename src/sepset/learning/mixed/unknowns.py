"""A model's unknowns as one unconstrained vector, with their prior density."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.inference.traced.distributions import NEVER, log_density, log_sum, to_support
from sepset.inference.traced.integrating import Layout
from sepset.inference.traced.sites import Known, Sites, line_keys, table_key
from sepset.learning.mixed.centring import Reading
from sepset.model.gaussian import Lines
from sepset.model.nodes import Node
from sepset.model.tracing import innermost

_SHIFTED = (dist.Normal, dist.StudentT, dist.Cauchy, dist.Laplace, dist.Logistic)
_SCALED = (dist.HalfNormal, dist.HalfCauchy)


class Levels(NamedTuple):
    """For a parameter that is `per` something, what each level sees of its parents."""

    count: Any
    """(levels,) 0, 1, ..."""
    places: Mapping[str, Any]
    """(levels,) For each parent that is a parameter `per` something, its own level."""
    inputs: Mapping[str, Any]


class Placed(NamedTuple):
    values: dict[str, Any]
    log_prior: Any
    """With the maps' Jacobians."""
    frames: dict[str, tuple[Any, ...]]
    """The value, the location and the scale, wherever those go with a reading."""


class Unknowns:
    def __init__(self, sites: Sites, levels: Mapping[str, Levels]) -> None:
        self._sites, model = sites, sites.model
        self._parameters = [n for n in model.graph.topological_order if n in model.parameters]
        self._nodes = list(filter(model.has_prior, model.modelled))
        shapes = {name: self._free_shape(name, levels.get(name)) for name in self._parameters}
        for name in self._nodes:
            shapes |= self._node_shapes(name)
        self.layout = Layout(shapes)

    def first_readings(self) -> dict[str, Reading]:
        """For all that has an unknown location or scale. A line starts at the data's own scale."""
        model, shapes = self._sites.model, self.layout.shapes
        precisions = dict.fromkeys(filter(model.graph.parents, self._parameters), 0.0)
        precisions |= {line_keys(n)[0]: 1.0 for n in self._nodes if line_keys(n)[0] in shapes}
        return {
            n: Reading(np.zeros(shapes[n]), np.full(shapes[n], p)) for n, p in precisions.items()
        }

    def placed(self, position: Any, levels: Mapping[str, Levels], readings: Known) -> Placed:
        values, frames, total = dict[str, Any](), dict[str, Any](), jnp.zeros(())
        free = self.layout.split(position)
        for name in self._parameters:
            place = self._placer(name, values, levels.get(name))
            values[name], log_prior, frame = place(free[name], readings.get(name))
            frames |= {name: (values[name], *frame)} if frame and name in readings else {}
            total += log_prior.sum()
        for name in self._nodes:
            if isinstance(stated := self._sites.model.conditionals[name], Lines):
                terms, sd = line_keys(name)
                found = _line(stated, free[terms], free[sd], readings[terms])
                values[terms], values[sd], log_prior, frames[terms] = found
            else:
                found = _table(stated, self._concentration(name), free[name])
                values[table_key(name)], log_prior = found
            total += log_prior.sum()
        return Placed(values, total, frames)

    def _placer(self, name: str, values: Known, levels: Levels | None) -> Any:
        if levels is None:
            return lambda *free: _parameter(self._sites.distribution(name, values), *free)
        own = {parent: values[parent][places] for parent, places in levels.places.items()}

        def one_level(seen: Known, *free: Any) -> Any:
            return _parameter(self._sites.distribution(name, {**values, **seen}), *free)

        return lambda *free: jax.vmap(one_level)({**own, **levels.inputs}, *free)

    def _free_shape(self, name: str, levels: Levels | None) -> tuple[int, ...]:
        if (shape := self._sites.family(name).unconstrained) is None:
            raise ModelError(f"NumPyro cannot map the support of {name!r} to free numbers")
        return shape if levels is None else (len(levels.count), *shape)

    def _node_shapes(self, name: str) -> dict[str, tuple[int, ...]]:
        if isinstance(lines := self._sites.model.conditionals[name], Lines):
            shapes = lines.coefficients.shape, lines.sd.shape
            return dict(zip(line_keys(name), shapes, strict=True))
        return {name: (int(_free_cells(self._concentration(name)).sum()),)}

    def _concentration(self, name: str) -> Floats:
        node = self._sites.model.node(name)
        assert isinstance(node, Node)
        listed = node.rows(self._sites.model.parents_of(node))
        if not isinstance(self._sites.model.conditionals[name], np.ndarray):
            raise ModelError(f"the noisy node {name!r} can be learned only in a discrete network")
        return listed[0].probs * listed[0].experience[..., None]


def _parameter(made: Any, free: Any, reading: Reading | None) -> tuple[Any, Any, tuple[Any, ...]]:
    core, frame = innermost(made), tuple[Any, ...]()
    if type(core) in _SHIFTED:
        frame = tuple(jnp.broadcast_to(part, free.shape) for part in (core.loc, core.scale))
        location, scale = reading.combined(*frame) if reading else frame
        value, stretch = location + scale * free, jnp.log(scale)
    elif type(core) in _SCALED:
        value = jnp.exp(stretch := free + jnp.log(core.scale))
    else:
        transform = to_support(made)
        stretch = transform.log_abs_det_jacobian(free, value := transform(free))
    return value, log_density(made, value).sum() + stretch.sum(), frame


def _free_cells(concentration: Floats) -> Any:
    """All of a row's possible cells but the first, whose log-odds the others are measured from."""
    return (concentration > 0) & (np.cumsum(concentration > 0, axis=-1) > 1)


def _table(fixed: Floats, concentration: Floats, free: Any) -> tuple[Any, ...]:
    logits = jnp.asarray(np.where(concentration > 0, 0, NEVER))
    logits = logits.at[np.nonzero(_free_cells(concentration))].set(free)
    logs = logits - log_sum(logits, -1)[..., None]
    table = jnp.where(concentration.any(axis=-1, keepdims=True), jnp.exp(logs), fixed)
    return table, concentration * logs


def _line(lines: Lines, free: Any, log_ratio: Any, reading: Reading) -> tuple[Any, ...]:
    """In units of the typical sd, along the prior's own axes."""
    assert lines.prior is not None
    mean, root, shape, rate = lines.prior
    # A weak prior is far wider than the data, so its own units would scatter the starts.
    unit = np.minimum(abs(root[..., 0, 0]), 1)[..., None]
    axes = np.linalg.inv(root) * (lines.sd[..., None] * unit)[..., None]
    prior = dist.Normal(0.0, jnp.exp(log_ratio)[..., None] / unit)
    steps, log_prior, frame = _parameter(prior, free, reading)
    log_prior -= (2 * shape * log_ratio + rate / lines.sd**2 * jnp.exp(-2 * log_ratio)).sum()
    coefficients = mean + (axes * steps[..., None, :]).sum(axis=-1)
    return coefficients, lines.sd * jnp.exp(log_ratio), log_prior, (steps, *frame)
