"""Intervals and the split of entropy, from exact draws of the parameters given each row.

A row's own features say something about the parameters. So each draw completes the row with a
class from the posterior predictive, adds it to the counts, and only then draws.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, log_softmax

from sepset.arrays import Floats, Ints, Seed
from sepset.errors import DataError
from sepset.estimators.naive.dirichlet import drawn_rows
from sepset.estimators.naive.fitted import Fitted
from sepset.estimators.naive.likelihood import log
from sepset.estimators.naive.matrices import Matrix
from sepset.inference.arguments import check_count, entropy_from
from sepset.inference.doubt import Draws, capped, check_level, entropy
from sepset.limits import current_limits, too_large

DRAWS = 2000

_NUMBERS = 2**23  # Of the draws for one block of rows.
_COPIES = 6  # Of those, at the worst moment.
_SURE = 1e300  # Log-odds that stand for infinity, between which one can interpolate.


def interval(
    fit: Fitted, rows: Matrix, level: float, log_odds: bool, draws: int, seed: Seed
) -> tuple[Floats, Floats]:
    check_level(level)
    check_count(draws, f"draws, at level {level},", max(round((1 + level) / (1 - level)), 2))
    ends = np.empty((2, rows.shape[0], len(fit.log_prior)))
    for span, _, logs in _drawn(fit, rows, draws, seed):
        odds = _log_odds(logs).clip(-_SURE, _SURE).reshape(-1, draws)
        ends[:, span] = Draws(odds, draws).interval(level).reshape(2, len(logs), -1)
    low, high = np.where(abs(ends) < _SURE, ends, np.copysign(np.inf, ends))
    return (low, high) if log_odds else (expit(low), expit(high))


def split(fit: Fitted, rows: Matrix, draws: int, seed: Seed) -> tuple[Floats, Floats]:
    """The aleatoric and the epistemic part."""
    check_count(draws, "draws")
    total, epistemic = np.empty((2, rows.shape[0]))
    for span, probs, logs in _drawn(fit, rows, draws, seed):
        parts = Draws(np.exp(logs).reshape(-1, draws), draws).divergences(probs.ravel())
        total[span] = entropy(probs)
        epistemic[span] = capped(parts.reshape(probs.shape).sum(axis=1), probs)
    return total - epistemic, epistemic


def _drawn(
    fit: Fitted, rows: Matrix, draws: int, seed: Seed
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Blocks of rows, with their probabilities and the draws' logs (rows, classes, draws).

    Every block starts from the same seed, so a row's answer does not depend on the other rows.
    """
    if fit.likelihood.known:
        raise DataError(
            "this model takes its numbers as known, so it cannot say how uncertain they are; "
            "fit it with predictive='posterior', and give a written table a `strength`"
        )
    probs = fit.normalised(fit.likelihood.scores(rows, fit.log_prior), logs=False)
    start, budget, each = entropy_from(seed), current_limits().memory, probs.shape[1] * draws
    if (needed := 8 * _COPIES * each) > budget:
        raise too_large(f"{draws:,} draws", needed, budget)
    step = max(min(_NUMBERS // each, budget // needed), 1)
    for span in (slice(first, first + step) for first in range(0, len(probs), step)):
        random = np.random.default_rng([*start, 0])
        chosen = _completed(probs[span], draws, random)
        scores = fit.likelihood.drawn(rows[span], chosen, [*start, 1])
        scores += _class_logs(fit, chosen, random)
        yield span, probs[span], log_softmax(scores, axis=1)


def _completed(probs: Floats, draws: int, random: np.random.Generator) -> Ints:
    """(rows, draws) Classes, in their right shares."""
    points, ends = (np.arange(draws) + random.random()) / draws, probs.cumsum(axis=1)
    return np.array([np.searchsorted(row, points * row[-1], "right") for row in ends])


def _class_logs(fit: Fitted, chosen: Ints, random: np.random.Generator) -> Floats:
    probs, experience = fit.classes
    if not experience:
        return fit.log_prior[:, None]
    shapes = np.repeat(probs[:, None] * experience, chosen.shape[1], axis=1)
    shares, total = drawn_rows(shapes, np.array(probs), np.array([0, len(probs)]), random)
    case, own = random.standard_exponential(total.shape), np.arange(len(probs))[:, None]
    # These are not normalised, by a factor that all the classes share.
    return log(shares * total + case * (chosen[:, None] == own))


def _log_odds(logs: Floats) -> Floats:
    """Each class against the rest. Only the best can be so near 1 that 1 − p would round."""
    best = np.arange(logs.shape[1])[:, None] == logs.argmax(axis=1)[:, None]
    others = np.where(best, -np.inf, logs)
    rest = np.logaddexp.reduce(others, axis=1, keepdims=True)
    return np.asarray(logs - np.where(best, rest, np.log1p(-np.exp(others))))
