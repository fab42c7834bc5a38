"""Bayesian linear regression on arrays, by QR: a product X'X would square the rounding."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from sepset.arrays import Floats, Ints
from sepset.model.normal_gamma import Conjugate

_BLOCK = 4096  # Rows that stay in the cache while they are reduced.


class Reduced(NamedTuple):
    """All that each group's rows say."""

    triangles: Floats
    """(groups, terms + 1, terms + 1) The R of the weighted columns [1, parents, child]."""
    counts: Floats
    """(groups,) The total weight."""


def reduced(columns: Sequence[Floats], weights: Floats, groups: Ints, size: int) -> Reduced:
    """`columns` has the parents and then the child, with no gaps. Weights are positive."""
    triangles = np.zeros((size, len(columns) + 1, len(columns) + 1))
    if size == 1:
        triangles[0] = _triangle(columns, weights)
        return Reduced(triangles, weights.sum(keepdims=True))
    order = np.argsort(groups.astype(np.min_scalar_type(size)), kind="stable")
    for group, rows in enumerate(np.split(order, np.cumsum(np.bincount(groups))[:-1])):
        triangles[group] = _triangle([column[rows] for column in columns], weights[rows])
    return Reduced(triangles, np.bincount(groups, weights, size).astype(float))


def posterior(prior: Conjugate, data: Reduced) -> Conjugate:
    """The prior counts as a few more rows. A group with no rows keeps its numbers to the bit."""
    axes, terms = prior.rate.shape, prior.mean.shape[-1]
    rows = data.triangles.reshape(*axes, terms + 1, terms + 1).copy()
    rows[..., -1] -= np.einsum("...ij,...j->...i", rows[..., :-1], prior.mean)
    own = np.concatenate([prior.root, np.zeros((*axes, terms, 1))], axis=-1)
    both = upper(np.concatenate([rows, own], axis=-2))
    root, counts = both[..., :-1, :-1], data.counts.reshape(axes)
    return Conjugate(
        prior.mean + np.linalg.solve(root, both[..., :-1, -1:])[..., 0],
        np.where(counts[..., None, None] > 0, root, prior.root),
        prior.shape + counts / 2,
        prior.rate + both[..., -1, -1] ** 2 / 2,
    )


def log_evidence(prior: Conjugate, data: Reduced) -> float:
    change = _log_normaliser(posterior(prior, data)) - _log_normaliser(prior)
    return float(change.sum() - data.counts.sum() * math.log(2 * math.pi) / 2)


def log_likelihood(coefficients: Floats, sd: Floats, data: Reduced) -> float:
    slopes, sd = coefficients.reshape(len(data.counts), -1), sd.ravel()
    misses = data.triangles[..., -1] - np.einsum("gij,gj->gi", data.triangles[..., :-1], slopes)
    squares = ((misses / sd[:, None]) ** 2).sum()
    return float(-squares / 2 - data.counts @ np.log(sd * math.sqrt(2 * math.pi)))


def upper(matrices: Floats) -> Floats:
    """The R of each one's QR, with no negative entry on its diagonal."""
    triangles = np.asarray(np.linalg.qr(matrices, mode="r"))
    signs = np.where(np.diagonal(triangles, 0, -2, -1) < 0, -1.0, 1.0)
    return np.asarray(triangles * signs[..., None])


def _triangle(columns: Sequence[Floats], weights: Floats) -> Floats:
    width = len(columns) + 1
    triangle: Floats = np.zeros((width, width))
    if not len(weights):
        return triangle
    # Offsets are taken out first, so that a timestamp's size does not round its spread away.
    offsets = np.array([column[0] for column in columns])
    for start in range(0, len(weights), _BLOCK):
        scale = np.sqrt(weights[start : start + _BLOCK])
        block = np.empty((width, width + len(scale)))
        block[:, :width], block[0, width:] = triangle.T, scale
        for line, column, offset in zip(block[1:, width:], columns, offsets, strict=True):
            np.subtract(column[start : start + _BLOCK], offset, out=line)
            line *= scale
        triangle = upper(block.T)
    triangle[0, 1:] += triangle[0, 0] * offsets
    return triangle


def _log_normaliser(prior: Conjugate) -> Floats:
    log_root = np.log(np.abs(np.diagonal(prior.root, 0, -2, -1))).sum(axis=-1)
    return np.asarray(gammaln(prior.shape) - prior.shape * np.log(prior.rate) - log_root)
