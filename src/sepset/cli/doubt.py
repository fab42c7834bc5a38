"""What the commands say about a fit, and when they give intervals."""

from typing import Any

import typer

import sepset as sp
from sepset.learning.result import Diagnostics
from sepset.model.mixed import MixedModel
from sepset.model.quantity import Quantity

USUAL_LEVEL = 0.9
AVERAGED = "Monte Carlo averages over a sampled posterior"
NOT_CONVERGED = "the fit has not converged, so its answers may be wrong"
NO_INTERVALS = "this model takes its numbers as known, so it has no intervals"

_METHODS = {
    "exact": "the exact posterior",
    "gibbs": "the posterior, by Gibbs sampling",
    "nuts": "the posterior, by the No-U-Turn sampler",
    "variational": "a variational approximation to the posterior",
    "map": "a point estimate (MAP), with no intervals",
    "maximum-likelihood": "a point estimate (maximum likelihood), with no intervals",
    "penalised-likelihood": "a point estimate (penalised likelihood), with no intervals",
}


def is_mixed(model: sp.Network[Any]) -> bool:
    return isinstance(model._model, MixedModel)


def is_continuous(model: sp.Network[Any], name: str) -> bool:
    return isinstance(model._model.variables.get(name), Quantity)


def has_doubt(model: sp.Network[Any]) -> bool:
    """Whether any of its numbers are uncertain."""
    return bool(getattr(model._model, "has_doubt", False))


def has_intervals(model: sp.Network[Any]) -> bool:
    """A continuous outcome has one even where the numbers are known."""
    modelled = model._model.modelled if is_mixed(model) else ()
    return has_doubt(model) or any(is_continuous(model, name) for name in modelled)


def has_converged(model: sp.Network[Any]) -> bool:
    return not isinstance(model, sp.Posterior) or model.diagnostics.converged


def is_sampled(model: sp.Network[Any]) -> bool:
    return isinstance(model, sp.Posterior) and model.diagnostics.method == "gibbs"


def inexact_note(model: sp.Network[Any]) -> str:
    """The rest of a sentence that starts with "these"."""
    return (
        "answers are Monte Carlo averages" if is_mixed(model) else f"probabilities are {AVERAGED}"
    )


def chosen_level(model: sp.Network[Any], level: float | None, wanted: bool) -> float | None:
    """The level of the intervals to give, or None for no intervals."""
    if level is None:
        return USUAL_LEVEL if wanted and has_intervals(model) else None
    if not 0 < level < 1:
        complaint = f"{level:g} is not between 0 and 1, as 0.9 is"
    elif not wanted:
        complaint = "it excludes --no-intervals"
    elif not has_intervals(model):
        complaint = NO_INTERVALS
    else:
        return level
    raise typer.BadParameter(complaint, param_hint="--level")


def diagnostic_rows(found: Diagnostics) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = [
        ("result", _METHODS[found.method]),
        ("training cases", f"{found.cases:,.10g}"),
    ]
    if found.method == "exact":
        return rows
    chains = f" in each of {found.chains} chains" if found.chains else ""
    rows += [("iterations", f"{found.iterations:,}{chains}")]
    figures = [
        ("largest R-hat", found.r_hat, ".3f"),
        ("smallest ESS", found.ess, ",.0f"),
        ("median ESS", found.median_ess, ",.0f"),
        ("divergences", found.divergences if found.method == "nuts" else None, ","),
        ("tail ESS", found.tail_ess, ",.0f"),
        ("Pareto k", found.pareto_k, ".2f"),
    ]
    rows += [(label, format(value, form)) for label, value, form in figures if value is not None]
    named = [("integrated out", found.integrated), ("differ by a symmetry", found.symmetric)]
    rows += [(label, ", ".join(names)) for label, names in named if names]
    return [*rows, ("converged", "yes" if found.converged else "NO")]
