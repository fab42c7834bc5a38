"""Answers from a posterior with each row taken out, by Pareto-smoothed importance sampling."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from sepset.arrays import Floats
from sepset.data.observed import Observed
from sepset.extras import import_extra
from sepset.inference.mixed import weighted
from sepset.inference.mixed.answerer import Answerer, Completed, Fresh, Moments, Scores

_SAMPLES = 2000
_FLAT = 1e-6  # Nats. Weights this close have no tail to fit, but only rounding.


class Reweighted(Answerer):
    """For one chunk of the training rows, each of which loses one case at most."""

    def __init__(self, whole: Answerer, rows: Observed, entropy: Sequence[int]) -> None:
        super().__init__(whole.model, whole.draws)
        self._whole, self._numbers, self._entropy = whole, rows.numbers, entropy
        amounts = np.minimum(rows.weights, 1)[:, None]
        removed = amounts * np.where(amounts > 0, whole.log_likelihoods(rows), 0)
        self._log_weights, self.pareto_k = smoothed(removed)

    def log_likelihoods(self, rows: Observed, smooth: bool = False) -> Floats:
        return self._whole.log_likelihoods(rows, smooth) + self._own(rows)

    def scores(self, rows: Observed) -> Scores:
        logs = self.log_likelihoods(rows)
        shifts = np.nan_to_num(weighted.normalised(logs) - weighted.normalised(self._own(rows)))
        return Scores(weighted.log_mean(logs)[0], np.linalg.norm(shifts, axis=1))

    def moments(self, rows: Observed, targets: Sequence[str]) -> Moments:
        moments = self._whole.moments(rows, targets)
        return moments._replace(log_weights=moments.log_weights + self._own(rows))

    def completed(self, rows: Observed, targets: Sequence[str], fresh: Fresh | None) -> Completed:
        if fresh is None:  # Only then is it known which draw each sample rests on.
            picks = np.arange(math.ceil(_SAMPLES / self.draws) * self.draws) % self.draws
            fresh = Fresh(picks, np.random.default_rng([*self._entropy, 3, *self._numbers[:1]]))
        log_weights, values = self._whole.completed(rows, targets, fresh)
        return Completed(log_weights + self._own(rows)[:, fresh.picks], values)

    def _own(self, rows: Observed) -> Floats:
        return self._log_weights[np.searchsorted(self._numbers, rows.numbers)]


def most_k(draws: int) -> float:
    """The largest Pareto k at which so many draws give a sound estimate."""
    return min(0.7, 1 - 1 / math.log10(draws))


def smoothed(log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """Logs of weights with a mean of 1 that divide the likelihoods out, and each row's k."""
    stats = import_extra("arviz_stats.base", "continuous", "leave-one-out").array_stats
    logs, ks = np.zeros(log_likelihoods.shape), np.zeros(len(log_likelihoods))
    with np.errstate(all="ignore"):
        for row, own in enumerate(log_likelihoods):
            if not np.isfinite(own).all():
                ks[row] = np.inf
            elif np.ptp(own) > _FLAT:
                try:
                    found, ks[row] = stats.psislw(own)  # It negates its argument.
                except ValueError:  # The largest weights are all the same.
                    found, ks[row] = -own, 0.0
                logs[row] = found if np.isfinite(found).all() else -own
    logs -= logsumexp(logs, axis=1, keepdims=True) - math.log(log_likelihoods.shape[1])
    return logs, np.where(np.isnan(ks), np.inf, ks)
