"""Predicting each training row of a continuous or mixed model from all the others."""

import warnings

import numpy as np

from sepset.arrays import Floats
from sepset.data.observed import Observed
from sepset.inference.mixed.asked import Asked
from sepset.inference.mixed.asker import Asker
from sepset.learning.evaluation import Evaluation
from sepset.learning.held_out import other_rows
from sepset.learning.mixed.answering import asker_of
from sepset.learning.mixed.downdated import can_downdate, downdated
from sepset.learning.mixed.held_out import Scored, evaluation, named, scored, to_score
from sepset.learning.mixed.recognising import are_training_rows
from sepset.learning.mixed.refitting import refitted
from sepset.learning.mixed.result import MixedFit
from sepset.learning.mixed.reweighted import Reweighted, most_k

MOST_REFITS = 10
_MOST_EXACT_REFITS = 200


def left_out(fit: MixedFit, asker: Asker, rows: Observed, target: str | None) -> Evaluation:
    """A row of weight w loses one case, or w if that is less."""
    training = asker.asked(rows).rows
    if not are_training_rows(fit, training):
        raise other_rows()
    asked = to_score(asker, rows, target)
    exact = can_downdate(fit, asked.rows, target)
    found, ks = (_subtracted if exact else _reweighted)(fit, asked, target)
    bad = np.argsort(-ks, kind="stable")[: np.count_nonzero(ks > most_k(asked.answerer.draws))]
    limit = len(bad) if exact else MOST_REFITS if fit.sampled else _MOST_EXACT_REFITS
    limit *= fit.diagnostics.converged  # A refit would fail too, and as slowly.
    for place in bad[:limit].tolist():
        again = _by_refitting(fit, training, int(asked.rows.numbers[place]), target)
        for array, part in zip(found, again, strict=True):
            array[place] = part[0]
        ks[place] = np.nan
    if len(bad) > limit:
        worst = bad[limit]
        message = (
            f"{len(bad) - limit:,} of the leave-one-out scores are unreliable and may be too high, "
            f"with a Pareto k of up to {ks[worst]:.2g} in row {asked.rows.numbers[worst]}; "
            "see `pareto_k`, or score held-out rows"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return evaluation(asker, rows, asked, target, found, None if exact else ks)


def _subtracted(fit: MixedFit, asked: Asked, target: str | None) -> tuple[Scored, Floats]:
    parts = asked.each(named(target), lambda rows: downdated(asked.answerer, rows, target))
    found = Scored.joined(parts)
    return found, np.where(np.isnan(found.log_probs), np.inf, np.nan)


def _reweighted(fit: MixedFit, asked: Asked, target: str | None) -> tuple[Scored, Floats]:
    def work(rows: Observed) -> tuple[Scored, Floats]:
        answerer = Reweighted(asked.answerer, rows, fit.entropy)
        return scored(answerer, rows, target), answerer.pareto_k

    parts, ks = zip(*asked.each(named(target), work), strict=True)
    return Scored.joined(parts), np.concatenate(ks)


def _by_refitting(fit: MixedFit, training: Observed, row: int, target: str | None) -> Scored:
    weights = training.weights.copy()
    weights[row] = max(weights[row] - 1, 0)
    without = refitted(fit, training, weights, np.random.default_rng([*fit.entropy, 4, row]))
    asked = asker_of(without).asked(training[row : row + 1])
    return scored(asked.answerer, asked.rows, target)
