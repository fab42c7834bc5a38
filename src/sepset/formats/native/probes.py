"""What a model's functions gave at some stored values, by which they are known again."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sepset.arrays import Floats
from sepset.formats.native.entries import Entry
from sepset.formats.native.matching import differs
from sepset.model.continuous import Distributed
from sepset.model.mixed import MixedModel

_LEAST_LOG_CHANCE = -20.0  # Below it, a probability and its logit round differently.


class Probes(NamedTuple):
    """By node, arrays with the probes' axis first. States are their positions."""

    values: Mapping[str, Floats]
    """What each node hands to its children."""
    points: Mapping[str, Floats]
    """Where each function's density is taken."""
    log_densities: Mapping[str, Floats]
    """NaN where a probe says nothing."""
    tolerances: Mapping[str, Floats]

    def document(self) -> dict[str, Any]:
        return {part: dict(arrays) for part, arrays in self._asdict().items()}


def functions_of(model: MixedModel) -> list[Distributed]:
    return [node for node in model.nodes if isinstance(node, Distributed)]


def shape_in(model: MixedModel, name: str) -> tuple[int, ...]:
    form = model.forms.get(name)
    return form.shape if form else getattr(model.variables[name], "shape", ())


def as_argument(model: MixedModel, name: str, value: Any) -> Any:
    """A stored value in the type that a function gets."""
    form = model.forms.get(name)
    whole = form.whole if form else bool(model.variables[name].states)
    return jnp.asarray(value, jnp.int64 if whole else jnp.float64)


def log_densities(
    model: MixedModel, values: Mapping[str, Floats], points: Mapping[str, Floats]
) -> dict[str, Floats]:
    def at_one(values: Mapping[str, Any], points: Mapping[str, Any]) -> dict[str, Any]:
        return {n.name: _log_density(model, n, values, points[n.name]) for n in functions_of(model)}

    found = for_each_probe(at_one, dict(values), dict(points))
    return {name: found[name].astype(float) for name in points}


def for_each_probe(function: Callable[..., Any], *arrays: Any) -> Any:
    """It runs once, so the code is not worth optimising."""
    with jax.enable_x64():
        mapped = jax.jit(jax.vmap(function), compiler_options={"xla_backend_optimization_level": 0})
        return jax.tree.map(np.asarray, mapped(*arrays))


def checked_probes(entry: Entry, model: MixedModel) -> Probes:
    """The stored probes, once the model's functions have been seen to give the same."""
    probes = _read(entry, model)
    for name, found in log_densities(model, probes.values, probes.points).items():
        saved = probes.log_densities[name]
        if not (usable := np.isfinite(saved)).any():
            message = f"the function of {name!r} gave no finite density when it was saved"
            warnings.warn(f"{message}, so it cannot be checked", RuntimeWarning, stacklevel=2)
        if (wrong := usable & ~(np.abs(found - saved) <= probes.tolerances[name])).any():
            at = wrong.argmax()
            raise differs(
                name,
                f"has another distribution: at a stored point, its log density is {found[at]:.8g} "
                f"and was {saved[at]:.8g}; pass the model as it was fitted, or fit it again",
            )
    return probes


def _log_density(model: MixedModel, node: Distributed, values: Mapping[str, Any], at: Any) -> Any:
    made = node.distribution(*(as_argument(model, name, values[name]) for name in node.parents))
    at = as_argument(model, node.name, at)
    # NumPyro looks at the support only while its validation is switched on.
    total = jnp.where(jnp.all(made.support(at)), jnp.sum(made.log_prob(at)), -jnp.inf)
    form = model.forms[node.name]
    return jnp.maximum(total, _LEAST_LOG_CHANCE) if form.levels and not form.shape else total


def _read(entry: Entry, model: MixedModel) -> Probes:
    names = [node.name for node in functions_of(model)]
    saved = {name: entry["log_densities"][name].floats((None,)) for name in names}
    count = len(saved[names[0]])
    if not count or any(len(each) != count for each in saved.values()):
        raise entry["log_densities"].fault("must have as many probes for each node, and some")

    def arrays(part: str, names: list[str]) -> dict[str, Floats]:
        return {name: entry[part][name].reals((count, *shape_in(model, name))) for name in names}

    tolerances = {name: entry["tolerances"][name].amounts((count,)) for name in names}
    return Probes(arrays("values", handed_on(model)), arrays("points", names), saved, tolerances)


def handed_on(model: MixedModel) -> list[str]:
    """The nodes whose values some function takes."""
    return sorted({name for node in functions_of(model) for name in node.parents})
