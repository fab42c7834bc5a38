"""A user's own NumPyro model function as a network, and their run of it as a posterior."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from sepset.arrays import Seed
from sepset.extras import import_extra
from sepset.network import wrapped

if TYPE_CHECKING:
    from sepset.interop.numpyro.conversion import Converted
    from sepset.mixed.network import MixedNetwork
    from sepset.mixed.posterior import MixedPosterior


def from_numpyro(
    model: Callable[..., Any],
    data: Any,
    mcmc: Any = None,
    *,
    seed: Seed = None,
    constants: Mapping[str, Any] | None = None,
    unidentified: Iterable[str] = (),
    keep_rows: bool = False,
) -> "MixedPosterior":
    """The posterior of `model(**data)`, in which a new row gets fresh latents.

    `mcmc` is a finished run or its `get_samples(group_by_chain=True)`; without one, the model is
    fitted here. `constants` are arguments that must not be taken for columns. `unidentified` names
    the parameters that chains need not agree on, such as a neural network's weights.
    """
    network, table, layout = _converted(model, data, constants, unidentified)
    if mcmc is None:
        return cast("MixedNetwork", wrapped(network)).fit(table, seed, keep_rows=keep_rows)
    from sepset.interop.numpyro.balance import check_balance
    from sepset.interop.numpyro.runs import run_of
    from sepset.learning.mixed.adopted import adopted
    from sepset.learning.mixed.reading import rows_of
    from sepset.learning.training import Reading
    from sepset.mixed.posterior import MixedPosterior

    run = run_of(mcmc, layout)
    rows = rows_of(network.variables, table, Reading(None, (), "error", None))
    fit = adopted(network, rows, run.draws, run.statistics, seed, keep_rows)
    if run.unproved and fit.diagnostics.converged:
        check_balance(run.unproved, layout)
    fit.diagnostics.warn_unless_converged()
    return MixedPosterior(fit)


def network_from_numpyro(
    model: Callable[..., Any],
    data: Any,
    *,
    constants: Mapping[str, Any] | None = None,
    unidentified: Iterable[str] = (),
) -> "MixedNetwork":
    """The unfitted network behind `from_numpyro`, to inspect, to fit, or to hand to `load`."""
    return cast("MixedNetwork", wrapped(_converted(model, data, constants, unidentified).model))


def _converted(
    model: Any, data: Any, constants: Mapping[str, Any] | None, unidentified: Iterable[str]
) -> "Converted":
    import_extra("numpyro", "continuous", "a NumPyro model")
    from sepset.interop.numpyro.arguments import call_of
    from sepset.interop.numpyro.conversion import converted

    names = [unidentified] if isinstance(unidentified, str) else list(unidentified)
    return converted(call_of(model, data, constants), names)
