"""Summaries of weighted draws. Weights are (rows, draws), and values (rows, draws, ...)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Ints


def normalised(log_weights: Floats) -> Floats:
    """NaN in a row that has no weight."""
    with np.errstate(invalid="ignore"):
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return np.asarray(weights)


def effective(weights: Floats) -> Floats:
    return np.asarray(np.nan_to_num(1 / np.einsum("rs,rs->r", weights, weights)))


def log_mean(logs: Floats) -> tuple[Floats, Floats]:
    """(rows,) The log of the mean of exp(logs), and its standard error for independent draws."""
    weights, count = normalised(logs), logs.shape[1]
    means = logs.max(axis=1) - np.log(count * weights.max(axis=1))
    variances = np.maximum(np.einsum("rs,rs->r", weights, weights) - 1 / count, 0)
    possible = logs.max(axis=1) != -np.inf
    return np.where(possible, means, -np.inf), np.where(possible, np.sqrt(variances), 0.0)


def mean(weights: Floats, values: NDArray[Any]) -> Floats:
    """A draw with no weight may hold anything."""
    if not weights.all():
        values = np.where(_spread(weights, values) == 0, 0, values)
    return np.asarray(np.einsum("rs,rs...->r...", weights, values))


def quantiles(weights: Floats, values: NDArray[Any], chances: Floats) -> Floats:
    """(chances, rows, ...) Each draw sits at the middle of its weight; counts stay whole."""
    values = np.moveaxis(values, 1, -1)
    if (weights == weights[:, :1]).all():
        method = "hazen" if values.dtype.kind == "f" else "inverted_cdf"
        return np.quantile(np.sort(values), chances, axis=-1, method=method).astype(float)  # type: ignore[no-any-return, call-overload]
    shares = np.broadcast_to(
        np.expand_dims(weights, tuple(range(1, values.ndim - 1))), values.shape
    )
    order = np.argsort(np.where(shares > 0, values, np.inf))
    ordered, shares = np.take_along_axis(values, order, -1), np.take_along_axis(shares, order, -1)
    found = np.array([_quantile(ordered, shares, chance) for chance in chances])
    return np.where(np.isnan(shares[..., 0]), np.nan, found)


def _quantile(ordered: NDArray[Any], shares: Floats, chance: float) -> Floats:
    def at(array: NDArray[Any], places: Ints) -> NDArray[Any]:
        return np.take_along_axis(array, places[..., None], -1)[..., 0]

    smooth, last = ordered.dtype.kind == "f", np.maximum((shares > 0).sum(axis=-1) - 1, 0)
    places = np.cumsum(shares, axis=-1) - smooth * shares / 2
    passed = (places < chance).sum(axis=-1)
    below, above = np.clip(passed - 1, 0, last), np.minimum(passed, last)
    if not smooth:
        return at(ordered, above).astype(float)
    gap = at(places, above) - at(places, below)
    share = np.where(gap > 0, (chance - at(places, below)) / np.where(gap > 0, gap, 1), 0)
    return np.asarray(at(ordered, below) + share * (at(ordered, above) - at(ordered, below)))


def resampled(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """(rows, count) Systematic picks in one shuffled order, so equal weights pick alike."""
    marks = (random.permutation(count) + random.random()) / count
    ends = np.cumsum(np.nan_to_num(weights), axis=1)
    picks = [np.searchsorted(row, marks * row[-1], side="right") for row in ends]
    return np.array(picks, np.int64).reshape(-1, count).clip(max=weights.shape[1] - 1)


def _spread(weights: Floats, values: NDArray[Any]) -> Floats:
    return weights.reshape(weights.shape + (1,) * (values.ndim - 2))
