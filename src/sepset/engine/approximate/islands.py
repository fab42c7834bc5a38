"""Independent runs of a sampler, called islands, whose spread gives the standard errors."""

import math

import numpy as np

from sepset.arrays import Floats

ISLANDS = 16

_STUDENT = (ISLANDS - 1) / (ISLANDS - 3)  # The spread is itself an estimate.


def log_mean(logs: Floats) -> Floats:
    """Along the last axis."""
    top = np.maximum(logs.max(axis=-1), -1e300)
    with np.errstate(divide="ignore"):
        means: Floats = top + np.log(np.exp(logs - top[..., None]).mean(axis=-1))
    return means


def effective_size(logs: Floats) -> Floats:
    """Of log weights along the last axis; 0 if they are all -inf."""
    weights = np.exp(logs - np.maximum(logs.max(axis=-1, keepdims=True), -1e300))
    sizes: Floats = weights.sum(axis=-1) ** 2 / np.maximum((weights**2).sum(axis=-1), 1.0)
    return sizes


def pooled_total(log_totals: Floats) -> tuple[float, float]:
    """The log of the islands' mean total, with its standard error.

    Totals that differ widely are skewed, and a few of them understate both their mean and their
    spread. So a large error is widened.
    """
    if np.isfinite(log_totals).sum() < 2:
        return float(log_mean(log_totals)), math.inf
    error = float(_jackknife(log_mean(_without_each(log_totals))))
    return float(log_mean(log_totals)), error * (1 + 2 * min(error, 0.5))


def pooled_means(means: Floats, log_weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of the islands' rows, with its standard errors. One must have weight."""
    pooled = _shares(log_weights) @ means
    if np.isfinite(log_weights).sum() < 2:
        return pooled, np.full(len(pooled), 0.5)
    left_out = np.where(np.eye(ISLANDS, dtype=bool), -np.inf, log_weights)
    return pooled, np.minimum(_jackknife(_shares(left_out) @ means), 0.5)


def _shares(logs: Floats) -> Floats:
    shares: Floats = np.exp(logs - log_mean(logs)[..., None]) / logs.shape[-1]
    return shares


def _without_each(values: Floats) -> Floats:
    return np.array([np.delete(values, island) for island in range(ISLANDS)])


def _jackknife(left_out: Floats) -> Floats:
    errors: Floats = np.sqrt((ISLANDS - 1) * _STUDENT * left_out.var(axis=0))
    return errors
