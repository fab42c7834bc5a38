"""Draws that were made elsewhere as a fit, judged by the rule for those made here."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Seed
from sepset.data.observed import Observed
from sepset.errors import DataError
from sepset.inference.arguments import entropy_from
from sepset.inference.mixed.inputs import any_entry, prepared
from sepset.learning.mixed.answering import asker_of
from sepset.learning.mixed.chains import Watched
from sepset.learning.mixed.groups import groups_in
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Diagnostics
from sepset.learning.samplers.verdict import judge
from sepset.model.mixed import MixedModel

_FEWEST_DRAWS = 100
_WATCHED_ROWS = 16


def adopted(
    prior: MixedModel,
    rows: Observed,
    draws: Mapping[str, Floats],
    statistics: Mapping[str, NDArray[Any]],
    seed: Seed,
    keep_rows: bool,
) -> MixedFit:
    """`draws` are as `MixedFit.sampled`, with any groups in the rising order of their labels."""
    chains, each = next(iter(draws.values())).shape[:2]
    if chains * each < _FEWEST_DRAWS:
        raise DataError(f"the run has {chains * each} draws; it takes at least {_FEWEST_DRAWS}")
    groups = groups_in(prior, rows)
    ranks = {per: np.argsort(np.argsort(known.states)) for per, known in groups.levels.items()}
    fit = MixedFit(
        prior,
        prior,
        Diagnostics("nuts", float(rows.weights.sum()), chains=chains),
        entropy_from(seed),
        chains * each,
        (),
        {n: v.take(ranks[per], 2) if (per := prior.per(n)) else v for n, v in draws.items()},
        statistics,
        groups.levels,
        groups.inputs,
        prepared(prior, groups, rows, ()),
        keep_rows,
    )
    return replace(fit, diagnostics=_diagnosed(fit))


def _diagnosed(fit: MixedFit) -> Diagnostics:
    lead = fit.diagnostics.chains, fit.draws // fit.diagnostics.chains
    logs = _log_likelihoods(fit).reshape(*lead, -1)
    names = [name for name, node in fit.prior.parameters.items() if node.identified]
    flat = [fit.sampled[name].reshape(*lead, -1) for name in names]
    watched = Watched(*map(_in_chains, (np.concatenate([logs[..., :0], *flat], -1), logs)))
    verdict = judge(watched, _in_chains(fit.statistics.get("lp", logs.sum(-1))))
    owners = np.repeat(names, [values.shape[-1] for values in flat]) if names else np.array([])
    symmetric = [*owners[verdict.symmetric].tolist(), *(n for n in fit.sampled if n not in names)]
    divergences = int(np.sum(fit.statistics.get("diverging", 0)))
    # A chain that never moved would pass for a constant.
    moved = [np.ptp(v.reshape(*lead, -1), axis=1).any(axis=1) for v in fit.sampled.values()]
    return replace(
        fit.diagnostics,
        converged=bool(verdict.mixed and not divergences and np.all(moved)),
        iterations=lead[1],
        r_hat=verdict.r_hat,
        ess=verdict.ess,
        median_ess=verdict.median_ess,
        tail_ess=verdict.tail_ess,
        divergences=divergences,
        symmetric=tuple(dict.fromkeys(symmetric)),
    )


def _log_likelihoods(fit: MixedFit) -> Floats:
    """(draws, rows) Of a few training rows."""
    assert fit.rows is not None
    seen = [any_entry(fit.rows.seen(fit.prior.variables[name])) for name in fit.prior.modelled]
    places = np.flatnonzero(np.any(seen, axis=0))
    asked = asker_of(fit, thinned=False).asked(
        fit.rows[places[:: -(-len(places) // _WATCHED_ROWS)]]
    )
    return np.concatenate(asked.each((), asked.answerer.log_likelihoods)).T


def _in_chains(values: Floats) -> Floats:
    """A single chain is compared with itself, half against half."""
    if len(values) > 1:
        return values
    half = values.shape[1] // 2
    return np.concatenate([values[:, :half], values[:, half : 2 * half]])
