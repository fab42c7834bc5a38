"""Predicting each training row of a continuous or mixed model from all the others."""

import math
import warnings

import numpy as np

from sepset.arrays import Floats
from sepset.data.measured import NEW_GROUP, group_codes
from sepset.data.observed import Observed
from sepset.errors import DataError
from sepset.inference.mixed.asked import Asked
from sepset.inference.mixed.asker import Asker
from sepset.learning.checksums import ColumnChecksums, row_words
from sepset.learning.evaluation import Evaluation
from sepset.learning.held_out import other_rows
from sepset.learning.mixed import conjugate
from sepset.learning.mixed.answering import asker_of
from sepset.learning.mixed.downdated import can_downdate, downdated
from sepset.learning.mixed.fit import closed_forms
from sepset.learning.mixed.held_out import Scored, evaluation, flat_columns, named, scored, to_score
from sepset.learning.mixed.refitting import refitted
from sepset.learning.mixed.result import MixedFit
from sepset.learning.mixed.reweighted import Reweighted, most_k
from sepset.model.mixed import MixedModel
from sepset.model.nodes import Node

MOST_REFITS = 10
_MOST_EXACT_REFITS = 200


def left_out(fit: MixedFit, asker: Asker, rows: Observed, target: str | None) -> Evaluation:
    """A row of weight w loses one case, or w if that is less."""
    training = _checked(fit, asker, rows)
    asked = to_score(asker, rows, target)
    exact = can_downdate(fit, asked.rows, target)
    found, ks = (_subtracted if exact else _reweighted)(fit, asked, target)
    bad = np.argsort(-ks, kind="stable")[: np.count_nonzero(ks > most_k(asked.answerer.draws))]
    limit = len(bad) if exact else MOST_REFITS if fit.sampled else _MOST_EXACT_REFITS
    for place in bad[:limit].tolist():
        again = _by_refitting(fit, training, int(asked.rows.numbers[place]), target)
        for array, part in zip(found, again, strict=True):
            array[place] = part[0]
        ks[place] = np.nan
    if len(bad) > limit:
        message = (
            f"{len(bad) - limit:,} of the leave-one-out scores are unreliable and may be too high, "
            f"with a Pareto k of up to {ks[bad[limit]]:.2g} in row {asked.rows.numbers[bad[limit]]}; "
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


def _checked(fit: MixedFit, asker: Asker, rows: Observed) -> Observed:
    """With their groups' inputs. Without the training rows at hand, less can be told."""
    for per, known in fit.groups.items():
        codes = group_codes(rows.column(asker.variables[per]), known)
        if (codes == NEW_GROUP).any() or len(np.unique(codes[codes >= 0])) < len(known.states):
            raise other_rows()
    if not math.isclose(rows.weights.sum(), fit.diagnostics.cases, rel_tol=1e-9):
        raise other_rows()
    rows = asker.asked(rows).rows
    if fit.rows is None:
        same = _same_closed_forms(fit, rows)
    else:
        same = math.isclose(*(_checksum(fit.model, own) for own in (rows, fit.rows)), rel_tol=1e-12)
    if not same:
        raise other_rows()
    return rows


def _checksum(model: MixedModel, rows: Observed) -> float:
    """The same in any order, and for a row of weight 2 as for two rows."""
    entries, columns = zip(*flat_columns(model.variables, rows, model.variables.names), strict=True)
    words = row_words(ColumnChecksums(entries).cells(columns), len(rows))
    return math.fsum(words * rows.weights)


def _same_closed_forms(fit: MixedFit, rows: Observed) -> bool:
    def numbers(model: MixedModel, name: str) -> Floats:
        own = model.conditionals[name]
        return np.ravel(own) if isinstance(model.node(name), Node) else np.append(own.coefficients, own.sd)

    sampled = {key.split(" | ")[0] for key in fit.sampled}
    names = [name for name in fit.model.modelled if fit.model.has_prior(name) and name not in sampled]
    if not set(names) <= set(closed_forms(fit.prior, rows)):
        return False
    again = fit.prior.with_nodes(conjugate.updated(fit.prior, name, rows) for name in names)
    pairs = ((numbers(again, name), numbers(fit.model, name)) for name in names)
    return all(np.allclose(ours, theirs, 1e-7, 1e-9 * np.abs(theirs).max()) for ours, theirs in pairs)
