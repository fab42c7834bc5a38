"""Fitting the unknowns that have no closed form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from sepset.arrays import Floats, Ints
from sepset.data.observed import Observed, present
from sepset.errors import DataError, ImpossibleEvidence, ModelError
from sepset.inference.mixed.inputs import any_entry, needed_rows
from sepset.inference.traced.answerer import invalid_distribution
from sepset.inference.traced.distributions import NEVER
from sepset.inference.traced.patterns import by_pattern
from sepset.inference.traced.plan import Plan, planned
from sepset.inference.traced.sites import Sites, table_key
from sepset.learning.mixed.centring import fitted_reading
from sepset.learning.mixed.chains import Chains, Target, Watched
from sepset.learning.mixed.density import Data, Density
from sepset.learning.mixed.result import MixedFit
from sepset.learning.mixed.unknowns import Levels, Unknowns
from sepset.model.nesting import nesting_key

_STARTS = 32


def sampled(fit: MixedFit, closed: Sequence[str], method: str) -> MixedFit:
    """The `closed` nodes are whole wherever they matter, so they are inputs to the rest."""
    problem = Problem(fit, closed)
    if method == "variational":
        from sepset.learning.samplers.variational import approximate as run
    else:
        from sepset.learning.samplers.nuts import sample as run
    target = problem.target()
    try:
        chains = run(target, fit.entropy, fit.draws)
    except ModelError:
        problem.blame_a_row(target.starts)
        raise
    return problem.finished(chains)


class Problem:
    def __init__(self, fit: MixedFit, closed: Sequence[str]) -> None:
        assert fit.rows is not None
        self._fit = fit
        self._sites = sites = Sites.of(fit.prior.with_inputs(closed) if closed else fit.prior)
        self._plans, self._numbers, arrays, weights = list[Plan](), list[Ints](), [], []
        for pattern, places, rows in by_pattern(sites, fit.rows, fit.groups):
            if pattern.has_evidence:
                plan = planned(sites, pattern)
                copies, own = _copies(sites, plan, fit.rows[places])
                self._plans.append(plan)
                self._numbers.append(fit.rows.numbers[places][copies])
                arrays.append(jax.tree.map(lambda column, copies=copies: column[copies], rows))
                weights.append(own)
        levels = {name: _levels(fit, name) for name in fit.prior.parameters if fit.prior.per(name)}
        self._data = Data(arrays, weights, levels, Unknowns(sites, levels).first_readings())
        key = Density, tuple(self._plans), tuple(map(np.shape, jax.tree.leaves(self._data)))
        if key not in sites.compiled:
            sites.compiled[key] = Density(sites, self._plans, self._data)
        self._density: Density = sites.compiled[key]

    def target(self) -> Target:
        density, random = self._density, np.random.default_rng([*self._fit.entropy, 3])
        count = int(np.clip(2**24 // density.size, 4, _STARTS))
        widths = np.resize([2, 1, 0.5, 0.1], count)[:, None]
        return Target(
            density.log_density,
            self._data,
            density.compiled,
            widths * random.uniform(-1, 1, (count, density.size)),
            density.shared,
            self._watch,
            self._retuned if self._data.readings else None,
        )

    def finished(self, chains: Chains) -> MixedFit:
        shape = chains.positions.shape[:2]
        flat = chains.positions.reshape(-1, self._density.shared)
        values = self._density.report(flat, chains.data).placed.values
        public = {table_key(name): name for name in self._fit.prior.modelled}
        owners = [name for name, own in self._watched(values).items() for _ in range(own.shape[1])]
        symmetric = [name for name, flag in zip(owners, chains.symmetric, strict=True) if flag]
        symmetric += [name for name in values if name not in owners]
        exact = {name for plan in self._plans for name in plan.hidden}
        exact -= {name for plan in self._plans for name in plan.sampled}
        diagnostics = replace(
            chains.diagnostics,
            cases=self._fit.diagnostics.cases,
            integrated=self._fit.prior.variables.selected(exact),
            symmetric=tuple(public.get(name, name) for name in dict.fromkeys(symmetric)),
        )
        kept = {public.get(n, n): v.reshape(shape + v.shape[1:]) for n, v in values.items()}
        return replace(
            self._fit, sampled=kept, statistics=chains.statistics, diagnostics=diagnostics
        )

    def blame_a_row(self, starts: Floats) -> None:
        """Raise an error about a row that has no density at any start, if there is one."""
        densities = self._density.row_densities(starts[:8], self._data)
        for numbers, weights, logs in zip(
            self._numbers, self._data.weights, densities, strict=True
        ):
            for place in np.flatnonzero(~(logs > NEVER / 2).any(axis=0) & (weights > 0))[:1]:
                if np.isnan(logs[:, place]).all():
                    raise invalid_distribution(int(numbers[place]), None) from None
                message = "holds a value that its distribution cannot give"
                row = int(numbers[place])
                raise ImpossibleEvidence(
                    f"row {row} is impossible: it {message}", row=row
                ) from None

    def _watch(self, positions: Floats, data: Data) -> Watched:
        placed, logs = self._density.report(positions.reshape(-1, positions.shape[-1]), data)
        parameters = np.hstack([logs[:, :0], *self._watched(placed.values).values()])
        return Watched(*(a.reshape(*positions.shape[:2], a.shape[1]) for a in (parameters, logs)))

    def _watched(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        nodes = self._fit.prior.parameters
        names = (name for name in values if name not in nodes or nodes[name].identified)
        return {name: values[name].reshape(len(values[name]), -1) for name in names}

    def _retuned(self, positions: Floats, data: Data) -> tuple[Floats, Data]:
        flat = np.array(positions).reshape(-1, positions.shape[-1])
        frames = self._density.report(flat, data).placed.frames
        places = self._density.unknowns.layout.split(np.arange(self._density.shared))
        readings = dict(data.readings)
        for name, (values, *frame) in frames.items():
            readings[name] = fitted_reading(values, *frame)
            location, scale = readings[name].combined(*frame)
            flat[:, places[name]] = (values - location) / scale
        return flat.reshape(positions.shape), data._replace(readings=readings)


def _copies(sites: Sites, plan: Plan, rows: Observed) -> tuple[Ints, Floats]:
    """The rows to use, and their weights. Each case that a row stands for has its own latents."""
    # A row of weight 0 keeps its place, for the compiled code's sake, but not its values.
    places = np.where(rows.weights > 0, np.arange(len(rows)), rows.weights.argmax())
    if not plan.sampled:
        return places, rows.weights
    for name in plan.sampled:
        if sites.family(name).unconstrained is None:
            lacking = any_entry(~rows.seen(sites.model.variables[name]))
            row = rows.numbers[(lacking & needed_rows(sites.model, rows, ())[name]).argmax()]
            raise ModelError(
                f"{name!r} is hidden in row {row}, and has too many values to sum "
                "over; a count with observed descendants must be in every training row"
            )
    if (fractional := rows.weights % 1 > 0).any():
        raise DataError(
            f"row {rows.numbers[fractional.argmax()]} has a fractional weight, but its "
            f"{plan.sampled[0]!r} must be sampled, once for each case that it stands for"
        )
    counts = np.maximum(rows.weights, 1).astype(int)
    return places.repeat(counts), np.minimum(rows.weights, 1).repeat(counts)


def _levels(fit: MixedFit, name: str) -> Levels:
    model, per = fit.prior, str(fit.prior.per(name))
    own = fit.groups.get(per) or model.variables[per]
    places, inputs = dict[str, Any](), {}
    for parent in model.graph.parents(name):
        if (outer := model.per(parent)) is None:
            continue
        around = fit.group_inputs.get(nesting_key(per, outer))
        levels = np.arange(len(own.states)) if around is None else around
        if parent in model.parameters:
            places[parent] = levels
        else:
            inputs[parent] = _known_input(fit, parent, outer)[levels]
    return Levels(np.arange(len(own.states)), places, inputs)


def _known_input(fit: MixedFit, name: str, per: str) -> Any:
    if (lacking := any_entry(~present(values := fit.group_inputs[name]))).any():
        label = fit.groups[per].states[lacking.argmax()]
        raise DataError(f"no training row gives {name!r} for the {per!r} {label!r}")
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
