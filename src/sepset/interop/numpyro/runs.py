"""The parameters' draws in a finished run, checked against the model and the data."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray
from numpyro.distributions import constraints
from numpyro.infer.util import potential_energy

from sepset.arrays import Floats
from sepset.errors import DataError, ModelError, suggest
from sepset.interop.numpyro.arguments import Call, plain
from sepset.interop.numpyro.layout import Layout
from sepset.interop.numpyro.running import HANDLERS, blaming, on_device
from sepset.interop.numpyro.survey import Survey
from sepset.model.isolation import isolated
from sepset.model.tracing import QUICKLY

_STATISTICS = {
    "diverging": ("diverging", bool),
    "energy": ("energy", float),
    "num_steps": ("n_steps", int),
    "accept_prob": ("acceptance_rate", float),
    "adapt_state.step_size": ("step_size", float),
    "potential_energy": ("lp", float),
}


class Run(NamedTuple):
    """Copies, as (chains, draws, ...)."""

    draws: dict[str, Floats]
    statistics: dict[str, NDArray[Any]]
    """Under ArviZ's names."""
    unproved: Mapping[str, Any]
    """All the samples, unless the run's own record has shown them to be of this model and data."""


def run_of(mcmc: Any, layout: Layout) -> Run:
    survey = layout.survey
    _check_gaps(survey)
    if isinstance(mcmc, Mapping):
        return Run(_draws(mcmc, layout), {}, mcmc)
    if not hasattr(mcmc, "get_extra_fields"):
        kind = type(mcmc).__name__
        raise DataError(f"`mcmc` is NumPyro's MCMC or a dict of its samples by chain, not {kind}")
    if mcmc.last_state is None or mcmc.last_state is mcmc.post_warmup_state:
        raise DataError("the MCMC has no draws yet; call its `run` first")
    _check_arguments(mcmc, survey.call)
    samples = mcmc.get_samples(group_by_chain=True)
    draws, statistics = _draws(samples, layout), _statistics(mcmc.get_extra_fields(True))
    return Run(draws, statistics, {} if _checked_energy(mcmc.last_state, survey) else samples)


def _draws(samples: Any, layout: Layout) -> dict[str, Floats]:
    trace = layout.survey.trace
    if not isinstance(samples, Mapping):
        raise DataError("the run's draws have no names; it must be run on the model function")
    for name in samples:
        if name in layout.survey.observed:
            raise DataError(f"the run sampled {name!r}, which this data observes")
        if name not in trace.sites and name not in trace.others:
            hint = suggest(name, trace.sites)
            raise DataError(f"the run has draws of {name!r}, which is no site of the model; {hint}")
    parameters = [name for name, place in layout.places.items() if not place.in_rows]
    if not parameters:
        raise ModelError("there is nothing to learn: every site of the model belongs to a row")
    for name in parameters:
        if name not in samples:
            raise DataError(f"the run has no draws of the parameter {name!r}")
    lead = np.shape(samples[parameters[0]])[:2]
    for name in filter(samples.__contains__, trace.sites):
        shape, expected = np.shape(samples[name]), trace.sites[name].shape
        if len(lead) < 2 or shape != lead + expected:
            raise DataError(
                f"the draws of {name!r} have the shape {shape}, but must be (chains, draws) and "
                f"then {expected}; use get_samples(group_by_chain=True) of a run on this data"
            )
    return {name: _of_known(name, _widened(samples, name, layout), layout) for name in parameters}


def _of_known(name: str, draws: Floats, layout: Layout) -> Any:
    """Without the groups that have no training row, whose draws tell no more than the prior."""
    draws, per = layout.by_level(name, draws, 2), layout.places[name].per
    return draws.take(layout.groupings[per].positions, 2) if per else draws


def _widened(samples: Mapping[str, Any], name: str, layout: Layout) -> Floats:
    values = np.array(samples[name], np.float64)
    if not np.isfinite(values).all():
        raise DataError(f"the draws of {name!r} are not all finite")
    support = layout.survey.trace.sites[name].core.support
    if not _are_possible(values, support):
        raise DataError(f"some draws of {name!r} have values that its prior rules out")
    if support is constraints.simplex:
        totals = values.sum(axis=-1, keepdims=True)  # In 32 bits, they are only near 1.
        values /= np.where(abs(totals - 1) < 1e-4, totals, 1)
    return values


def _are_possible(values: Floats, support: Any) -> bool:
    """Only fixed bounds are checked, and within the rounding of 32 bits."""
    if support.event_dim or any(isinstance(b, jax.core.Tracer) for b in jax.tree.leaves(support)):
        return True
    slack = 1e-6 * abs(values) + 1e-30
    with jax.enable_x64():
        return bool(np.all(support(values - slack) | support(values + slack)))


def _statistics(fields: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    own = {key.removeprefix("hmc_state."): values for key, values in fields.items()}
    found: dict[str, Any] = {
        name: np.array(own[k], kind) for k, (name, kind) in _STATISTICS.items() if k in own
    }
    return {name: -values if name == "lp" else values for name, values in found.items()}


def _check_gaps(survey: Survey) -> None:
    for site, name in survey.observed.items():
        if survey.trace.sites[site].mask is None and np.isnan(survey.call.data[name]).any():
            raise DataError(f"{name!r} has gaps that the model does not mask, so no run is of it")


def _check_arguments(mcmc: Any, call: Call) -> None:
    """MCMC keeps those of its last run, though not in public."""
    given, signature = {**call.data, **call.constants}, inspect.signature(call.function)
    keywords = getattr(mcmc, "_kwargs", None) or {}
    try:
        theirs = signature.bind_partial(*getattr(mcmc, "_args", ())).arguments | keywords
    except TypeError:
        return
    for name, value in theirs.items():
        if name in given and not _same(given[name], plain(value)):
            raise DataError(f"the run was made with another {name!r} than this data's")


def _same(ours: Any, theirs: Any) -> bool:
    if not isinstance(ours, np.ndarray | int | float):
        return True
    if theirs is None or np.shape(ours) != np.shape(theirs):
        return False
    # The run may have had 32 bits, and any number under a mask.
    return bool((np.isclose(ours, theirs, 1e-6, 1e-30) | np.isnan(ours)).all())


def _checked_energy(state: Any, survey: Survey) -> bool:
    """Whether the last state's energy could be checked. With enumerated sites, it cannot."""
    latent = survey.trace.sites.keys() - survey.observed.keys()
    recorded = getattr(state, "potential_energy", None)
    if recorded is None or not latent <= state.z.keys():
        return False
    if any(survey.trace.sites[name].dtype == np.int64 for name in latent):
        return False
    recorded, call = np.asarray(recorded), survey.call
    position = {name: np.asarray(z)[(0,) * recorded.ndim] for name, z in state.z.items()}
    with HANDLERS, jax.enable_x64(recorded.dtype == np.float64), blaming("the run does not fit"):
        model, arguments = isolated(call.function), on_device(call)
        energy = jax.jit(
            lambda z: potential_energy(model, (), arguments, z), compiler_options=QUICKLY
        )
        found = float(energy(position))
    if not abs(found - recorded.flat[0]) <= 0.02 + 3e-5 * abs(found):
        raise DataError(
            f"the run was not made with this model and data: its last draw had the potential "
            f"energy {recorded.flat[0]:.2f}, and here it has {found:.2f}"
        )
    return True
