"""Summaries of weighted draws. Weights are (rows, draws), and values (rows, draws, ...)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Ints


def no_evidence(rows: int, draws: int) -> Floats:
    """Log weights that take no memory, and by which the functions here know to save work."""
    return np.broadcast_to(0.0, (rows, draws))


def normalised(log_weights: Floats) -> Floats:
    """NaN in a row that has no weight."""
    if _are_equal(log_weights):
        return np.broadcast_to(1 / log_weights.shape[1], log_weights.shape)
    with np.errstate(invalid="ignore"):
        weights = log_weights - log_weights.max(axis=1, keepdims=True)
    np.exp(weights, out=weights)
    weights *= 1 / weights.sum(axis=1, keepdims=True)
    return np.asarray(weights)


def effective(weights: Floats) -> Floats:
    if _are_equal(weights):
        return np.full(len(weights), float(weights.shape[1]))
    return np.asarray(np.nan_to_num(1 / np.einsum("rs,rs->r", weights, weights)))


def log_mean(logs: Floats) -> tuple[Floats, Floats]:
    """(rows,) The log of the mean of exp(logs), and its standard error for independent draws."""
    weights, count, tops = normalised(logs), logs.shape[1], logs.max(axis=1)
    means = tops - np.log(count * weights.max(axis=1))
    variances = np.maximum(np.einsum("rs,rs->r", weights, weights) - 1 / count, 0)
    possible = tops != -np.inf
    return np.where(possible, means, -np.inf), np.where(possible, np.sqrt(variances), 0.0)


def mean(weights: Floats, values: NDArray[Any]) -> Floats:
    """A draw with no weight may hold anything."""
    if _are_equal(weights):
        return np.asarray(values.mean(axis=1))
    if not weights.all():
        values = np.where(_spread(weights, values) == 0, 0, values)
    return np.asarray(np.einsum("rs,rs...->r...", weights, values))


def quantiles(weights: Floats, values: NDArray[Any], chances: Floats) -> Floats:
    """(chances, rows, ...) Each draw sits at the middle of its weight; counts stay whole."""
    values = np.moveaxis(values, 1, -1)
    if _are_equal(weights) or (weights == weights[:, :1]).all():
        ordered = np.sort(values)
        return np.array([_plain_quantile(ordered, chance) for chance in chances], float)
    shares = np.broadcast_to(
        np.expand_dims(weights, tuple(range(1, values.ndim - 1))), values.shape
    )
    order = np.argsort(np.where(shares > 0, values, np.inf))
    ordered, shares = np.take_along_axis(values, order, -1), np.take_along_axis(shares, order, -1)
    found = np.array([_quantile(ordered, shares, chance) for chance in chances])
    return np.where(np.isnan(shares[..., 0]), np.nan, found)


def _plain_quantile(ordered: NDArray[Any], chance: float) -> Any:
    count = ordered.shape[-1]
    if ordered.dtype.kind != "f":
        return ordered[..., int(np.ceil(chance * count)) - 1]
    below, share = divmod(max(chance * count - 0.5, 0), 1)
    low, high = ordered[..., int(below)], ordered[..., min(int(below) + 1, count - 1)]
    return low + share * (high - low)


def _are_equal(weights: Floats) -> bool:
    return weights.strides == (0, 0) and bool(weights.size) and bool(np.isfinite(weights[0, 0]))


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
