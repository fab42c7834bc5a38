"""From rows of a continuous or mixed model to an evaluation."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.data.observed import Observed
from sepset.inference.mixed.answerer import Answerer
from sepset.inference.mixed.asked import Asked, warn_if_rough
from sepset.inference.mixed.asker import Asker
from sepset.inference.mixed.inputs import any_entry
from sepset.learning.checksums import ColumnChecksums
from sepset.learning.evaluation import Evaluation, Forecasts, Outcomes
from sepset.learning.held_out import check_target
from sepset.learning.mixed.reading import rows_of
from sepset.learning.mixed.recognising import flat_columns
from sepset.learning.training import Reading
from sepset.model.quantity import is_discrete


class Scored(NamedTuple):
    """Arrays with the rows first."""

    log_probs: Floats
    """Of each whole row, or of its target given the rest."""
    errors: Floats
    """NaN where a score is exact."""
    forecast: Floats
    """A discrete target's probabilities. For a continuous one, (rows, 3, *shape): its mean, and
    the chances of less and of no more than its true value. With no target, nothing."""

    @classmethod
    def joined(cls, parts: Iterable["Scored"]) -> "Scored":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def evaluated(asker: Asker, cases: Any, reading: Reading, target: str | None) -> Evaluation:
    rows = rows_of(asker.variables, cases, reading)
    asked = to_score(asker, rows, target)
    found = Scored.joined(
        asked.each(named(target), lambda chunk: scored(asked.answerer, chunk, target))
    )
    result = evaluation(asker, rows, asked, target, found)
    warn_if_rough(asked.rows.numbers, found.errors)
    return result


def named(target: str | None) -> list[str]:
    return [] if target is None else [target]


def to_score(asker: Asker, rows: Observed, target: str | None) -> Asked:
    """The rows that have the target, checked."""
    if isinstance(target, str):
        asker.targets(target)
    check_target(asker.variables, [n for n in rows.values if n in asker.model.modelled], target)
    if target is not None:
        rows = rows[any_entry(rows.seen(asker.variables[target]))]
    return asker.asked(rows)


def scored(answerer: Answerer, rows: Observed, target: str | None) -> Scored:
    """For one chunk of rows."""
    whole = answerer.scores(rows)
    errors = np.full(len(rows), np.nan) if whole.errors is None else whole.errors
    if target is None:
        return Scored(whole.log_probs, errors, np.zeros((len(rows), 0)))
    given = answerer.scores(evidence := rows.without([target]))
    log_probs = whole.log_probs - np.where(whole.log_probs > -np.inf, given.log_probs, 0.0)
    if given.errors is not None:  # The two mostly err together, so this is on the safe side.
        errors = np.hypot(np.nan_to_num(errors), given.errors)
    forecast = answerer.summaries(evidence, [target])[target].mean
    if not is_discrete(answerer.model.variables[target]):
        chances = answerer.chances_below(evidence, target, np.nan_to_num(rows.values[target]))
        forecast = np.stack([forecast, *chances], axis=1)
    return Scored(log_probs, errors, forecast)


def evaluation(
    asker: Asker,
    rows: Observed,
    asked: Asked,
    target: str | None,
    found: Scored,
    pareto_k: Floats | None = None,
) -> Evaluation:
    """`rows` are a whole table, and the results are for those of them that were `asked`."""

    def placed(values: Floats) -> Floats:
        whole = np.full((len(rows), *values.shape[1:]), np.nan)
        whole[asked.rows.numbers] = values
        return whole

    forecasts, outcomes, variables = None, None, asker.variables
    if target is not None and is_discrete(variables[target]):
        forecasts = Forecasts(variables[target], placed(found.forecast), rows.values[target])
    elif target is not None:
        means, *chances = placed(found.forecast).swapaxes(0, 1)
        truth = rows.values[target]
        outcomes = Outcomes(means, truth, *np.where(np.isnan(truth), np.nan, chances))
    entries, columns = zip(*flat_columns(variables, rows, list(rows.values)), strict=True)
    checksums = ColumnChecksums(entries)
    checksums.add(0, columns)
    counted = flat_columns(variables, rows[:0], named(target) or asker.model.modelled)
    return Evaluation(
        target,
        placed(found.log_probs),
        rows.weights,
        bool(np.isnan(found.errors).all()),
        forecasts,
        checksums.fingerprints({entry.name for entry, _ in counted}),
        outcomes,
        placed(np.nan_to_num(found.errors)),
        None if pareto_k is None else placed(pareto_k),
    )
