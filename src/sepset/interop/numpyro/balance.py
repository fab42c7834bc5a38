"""Testing bare draws against a model and data: over a posterior, the gradient's mean is zero."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.infer.util import potential_energy, unconstrain_fn

from sepset.errors import DataError
from sepset.interop.numpyro.layout import Layout
from sepset.interop.numpyro.running import HANDLERS, blaming, on_device
from sepset.model.tracing import QUICKLY

_BATCHES, _EACH = 20, 20
_MOST_ERRORS = 7  # By chance, one entry in a million is further out.
_LEAST_SHIFT = 0.25
"""In units of the gradient's spread, which are about those of the posterior."""


def check_balance(samples: Mapping[str, Any], layout: Layout) -> None:
    """The gradient needs the rows' latents, so without those nothing is tested."""
    survey = layout.survey
    latent = [n for n in survey.trace.sites if n not in survey.observed]
    masked = [n for n in survey.trace.others if n.endswith("_unobserved")]
    if not {*latent, *masked} <= samples.keys():
        return
    gradients = _gradients({name: _thinned(samples[name]) for name in (*latent, *masked)}, layout)
    for name in (name for name in latent if not layout.places[name].in_rows):
        own = gradients[name].reshape(len(gradients[name]), -1)
        batches = own.reshape(_BATCHES, -1, own.shape[1]).mean(axis=1)
        error = batches.std(axis=0, ddof=1) / np.sqrt(_BATCHES)
        if (abs(own.mean(0)) > np.maximum(_MOST_ERRORS * error, _LEAST_SHIFT * own.std(0))).any():
            raise DataError(
                f"the draws of {name!r} are not from the posterior of this model and data; if "
                "they are, and its density has jumps, pass the MCMC itself"
            )


def _thinned(draws: Any) -> Any:
    flat = np.concatenate(np.asarray(draws))
    kept = flat[np.arange(_BATCHES * _EACH) * len(flat) // (_BATCHES * _EACH)]
    return kept.astype(np.float64 if kept.dtype.kind == "f" else np.int64)


def _gradients(draws: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
    call = layout.survey.call

    def gradient(draw: Mapping[str, Any]) -> Any:
        whole = {name: value for name, value in draw.items() if value.dtype.kind != "f"}
        real = {name: value for name, value in draw.items() if name not in whole}
        model = handlers.condition(call.function, whole)
        free = unconstrain_fn(model, (), arguments, real)
        return jax.grad(lambda free: potential_energy(model, (), arguments, free))(free)

    with HANDLERS, jax.enable_x64(), blaming("the draws do not fit the model"):
        arguments = on_device(call)
        found = jax.jit(lambda draws: jax.lax.map(gradient, draws), compiler_options=QUICKLY)(draws)
    return {name: np.asarray(values) for name, values in found.items()}
