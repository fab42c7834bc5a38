"""Running a model function with a chosen value at each site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro.primitives import Messenger

from sepset.errors import ModelError, SepsetError
from sepset.interop.numpyro.arguments import Call

HANDLERS = RLock()
"""NumPyro has one stack of handlers for all threads."""

_REFUSED = {
    "param": "uses numpyro.param{}, which has no posterior; sample it from a prior",
    "mutable": "keeps a mutable state{}, which would tie its rows together",
    "control_flow": "uses scan or cond{}; write a row's sites in a plate, with jnp.where for cond",
    "prng_key": "draws random numbers of its own{}; give each a numpyro.sample site",
}


class Site(NamedTuple):
    name: str
    core: Any
    """Its distribution, without the wrappers that repeat, regroup or mask it."""
    shape: tuple[int, ...]
    """Of its value, after broadcasting."""
    observed: Any
    """None for a latent site."""
    mask: Any
    """None, or flags that broadcast to `shape`."""
    plates: dict[str, int]
    """The axis of each."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.shape[: len(self.shape) - self.core.event_dim]

    @property
    def dtype(self) -> Any:
        return np.int64 if self.core.support.is_discrete else np.float64


class Trace(NamedTuple):
    sites: dict[str, Site]
    values: dict[str, Any]
    others: set[str]
    """Names that a run may have draws of too, such as deterministic sites."""


def run(call: Call, supply: Callable[[Site], Any]) -> Trace:
    """What depends on no traced value is computed at once, so the function may branch on it."""
    recorder = _Recorder(supply)
    with HANDLERS, jax.ensure_compile_time_eval(), np.errstate(all="ignore"), recorder:
        call.function(**on_device(call))
    return recorder.trace


def on_device(call: Call) -> dict[str, Any]:
    """A NumPy array cannot be indexed by a traced value."""
    given = {**call.data, **call.constants}
    return {n: jax.device_put(v) if isinstance(v, np.ndarray) else v for n, v in given.items()}


def outline(call: Call, traced: tuple[str, ...] = ()) -> Trace:
    """The sites' shapes, with no arithmetic on latent sites or on the `traced` arguments."""
    found = []

    def traceable(unknown: Any, arguments: dict[str, Any]) -> None:
        def supply(site: Site) -> Any:
            if site.observed is not None and site.mask is None:
                return site.observed
            return jnp.broadcast_to(unknown, site.shape).astype(site.dtype)

        found.append(run(call.with_data(arguments), supply))

    jax.eval_shape(traceable, 0.0, {name: call.data[name] for name in traced})
    return found[0]


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Any failure of the user's code becomes a `ModelError` that says `what` went wrong."""
    try:
        yield
    except SepsetError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        if "RuntimeProgramInputMismatch" in cause or "verifier errors" in cause:
            what = (
                "the model may use a NumPy array that JAX holds in 32 bits; pass it as a constant"
            )
        raise ModelError(f"{what} ({type(error).__name__}: {cause})") from error


class _Recorder(Messenger):  # type: ignore[misc]
    def __init__(self, supply: Callable[[Site], Any]) -> None:
        super().__init__()
        self.trace, self._supply = Trace({}, {}, set()), supply
        self._imputed: dict[str, Any] = {}

    def process_message(self, message: dict[str, Any]) -> None:
        kind, name = message["type"], message.get("name")
        message["stop"] = True  # The caller's own handlers are not part of the model.
        if kind == "sample":
            self._sample(message)
        elif kind == "deterministic":
            self.trace.others.add(message["name"])
            message["value"] = self._imputed.get(message["name"], message["value"])
        elif kind == "plate" and message["args"][1] not in (None, message["args"][0]):
            raise ModelError(f"the plate {name!r} subsamples; leave out its subsample_size")
        # LocScaleReparam keeps its default in a param, which a sampler never moves.
        elif kind in _REFUSED and not (kind == "param" and str(name).endswith("_centered")):
            raise ModelError("the model " + _REFUSED[kind].format(f" for {name!r}" * bool(name)))

    def _sample(self, message: dict[str, Any]) -> None:
        site, (sites, values, others) = _site(message), self.trace
        if site.name in sites:
            raise ModelError(f"the model has two sites named {site.name!r}")
        stem = site.name.removesuffix("_unobserved")
        if site.observed is None and site.mask is not None:
            if f"{stem}_observed" not in sites:
                raise ModelError(
                    f"the site {site.name!r} is masked but not observed; for a flat prior use "
                    "ImproperUniform, and for gaps use obs_mask"
                )
            # obs_mask makes two sites of one variable.
            message["value"] = self._imputed[stem] = values[f"{stem}_observed"]
            others.add(site.name)
            return
        sites[site.name], values[site.name] = site, self._supply(site)
        if site.mask is None:
            message["value"] = values[site.name]


def _site(message: dict[str, Any]) -> Site:
    name, made, observed = message["name"], message["fn"], message["value"]
    if message["scale"] is not None and (
        isinstance(message["scale"], jax.core.Tracer) or np.any(np.asarray(message["scale"]) != 1)
    ):
        raise ModelError(
            f"the site {name!r} is scaled, so it has no predictive distribution; to weigh rows, "
            "leave the scale out and fit network_from_numpyro(...) with `weights`"
        )
    core, mask = _unwrapped(made)
    if isinstance(core, dist.Unit | dist.Delta):
        raise ModelError(
            f"the site {name!r} is a factor or a Delta, which nothing can be predicted from; "
            "write it as a distribution with a density, or as numpyro.deterministic"
        )
    shape = tuple(map(int, made.shape(message["kwargs"]["sample_shape"])))
    shape = shape if observed is None else np.broadcast_shapes(shape, jnp.shape(observed))
    batch = len(shape) - made.event_dim
    plates = {frame.name: batch + frame.dim for frame in message["cond_indep_stack"]}
    return Site(name, core, shape, observed, mask, plates)


def _unwrapped(made: Any) -> tuple[Any, Any]:
    mask = None
    while isinstance(made, dist.Independent | dist.ExpandedDistribution | dist.MaskedDistribution):
        if isinstance(made, dist.MaskedDistribution):
            own = jnp.reshape(made._mask, jnp.shape(made._mask) + (1,) * made.event_dim)
            mask = own if mask is None else mask & own
        made = made.base_dist
    return made, mask
