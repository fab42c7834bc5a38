"""The log probability of several rows together, which share one unknown set of parameters.

The mean over draws of the rows' product soon rests on a single draw. So the rows are taken in
blocks, each as long as the draws can bear, and the posterior is fitted again after each.
"""

import math
import warnings
from dataclasses import replace

import numpy as np

from sepset.arrays import Floats, Seed
from sepset.data.measured import group_codes, levels_of
from sepset.data.observed import Observed
from sepset.inference.arguments import entropy_from
from sepset.inference.mixed import weighted
from sepset.inference.mixed.asked import Asked
from sepset.inference.mixed.asker import Asker
from sepset.inference.mixed.inputs import any_entry, needed_rows
from sepset.learning.mixed import conjugate
from sepset.learning.mixed.answering import asker_of
from sepset.learning.mixed.fit import with_training
from sepset.learning.mixed.refitting import refitted
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Estimate
from sepset.model.mixed import MixedModel

MOST_REFITS = 50
_ENOUGH = 0.1  # The share of the draws that must stay effective.
_TOO_FEW = 20
_BATCHES = 40


def joint_log_prob(fit: MixedFit, asker: Asker, rows: Observed, seed: Seed) -> Estimate:
    random = np.random.default_rng(entropy_from(fit.entropy if seed is None else seed))  # type: ignore[arg-type]
    asked = asker.asked(_respelt(fit, rows[rows.weights > 0]))
    if (exact := _closed_form(fit, asked.rows)) is not None:
        return Estimate(exact)
    total, variance, fewest, done = 0.0, 0.0, math.inf, 0
    test = asked.rows
    for refits_left in reversed(range(MOST_REFITS + 1)):
        logs, size = _block(asked, _least(len(test) - done, refits_left))
        if logs.max() == -np.inf:
            return Estimate(-math.inf)
        weights = weighted.normalised(logs[None])
        total, done = total + weighted.log_mean(logs[None])[0].item(), done + size
        variance, fewest = (
            variance + _variance(weights[0]),
            min(fewest, weighted.effective(weights).item()),
        )
        if done == len(test):
            break
        asked = asker_of(_absorbed(fit, test, done, random)).asked(test[done:])
    if fewest < min(_TOO_FEW, _ENOUGH * asked.answerer.draws):
        message = (
            f"part of the joint score rests on only {fewest:.0f} effective draws, so it may be too "
            "low by more than its error; fit with more draws, or score fewer rows at a time"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return Estimate(total, math.sqrt(variance))


def _respelt(fit: MixedFit, rows: Observed) -> Observed:
    """With one label for each group, which for a known one is that of the training rows."""
    for per, known in fit.groups.items():
        if per in rows.values:
            levels = levels_of(per, rows.values[per], known)
            labels = np.array([*levels.states, None], object)
            rows = rows.with_values({per: labels[group_codes(rows.values[per], levels)]})
    return rows


def _closed_form(fit: MixedFit, rows: Observed) -> float | None:
    model, needed = fit.model, needed_rows(fit.model, rows, ())
    names = [name for name in model.modelled if needed[name].any()]
    if all(_is_closed(fit, name) and _is_whole(model, rows[needed[name]], name) for name in names):
        return math.fsum(conjugate.log_marginal(model, name, rows) for name in names)
    return None


def _is_closed(fit: MixedFit, name: str) -> bool:
    return name in fit.model.conditionals and not fit.sampled.keys() & {name, f"{name} | sd"}


def _is_whole(model: MixedModel, rows: Observed, name: str) -> bool:
    return not any_entry(~rows.seen(model.variables[name])).any()


def _least(rows: int, refits_left: int) -> int:
    """Blocks are free to be short until half of the refits are spent."""
    return 1 if 2 * refits_left > MOST_REFITS else math.ceil(rows / (refits_left + 1))


def _block(asked: Asked, least: int) -> tuple[Floats, int]:
    """Each draw's log probability of the first rows, and how many those are."""
    answerer, size = asked.answerer, asked.answerer.chunk_rows(())
    logs = np.zeros(answerer.draws)
    for start in range(0, len(asked.rows), size):
        rows = asked.rows[start : start + size]
        sums = logs + np.cumsum(answerer.log_likelihoods(rows) * rows.weights[:, None], axis=0)
        spent = weighted.effective(weighted.normalised(sums)) < _ENOUGH * answerer.draws
        spent[: max(least - start, 0)] = False
        if spent.any():
            taken = int(spent.argmax())
            return (sums[taken - 1] if taken else logs), start + taken
        logs = sums[-1]
    return logs, len(asked.rows)


def _variance(weights: Floats) -> float:
    """Of the log of their mean. Neighbouring draws are alike, so it is judged from batches."""
    batches = np.array(
        [part.mean() for part in np.array_split(weights, min(_BATCHES, len(weights)))]
    )
    independent = weights @ weights - 1 / len(weights)
    return float(max(batches.var(ddof=1) / len(batches) * len(weights) ** 2, independent, 0))


def _absorbed(fit: MixedFit, test: Observed, count: int, random: np.random.Generator) -> MixedFit:
    """The posterior given the first of the test rows too."""
    if fit.sampled:
        rows = with_training(fit, test, "the joint score of so many rows")
    else:  # An exact posterior is the next prior.
        fit, rows = replace(fit, prior=fit.model), test
    counted = np.arange(len(rows)) < len(rows) - len(test) + count
    return refitted(fit, rows, rows.weights * counted, random)
