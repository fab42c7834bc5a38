"""A linear map that makes a posterior look like a standard normal, learnt from draws and gradients.

It minimises the Fisher divergence (Seyboldt, Carlson and Carpenter), which finds a normal
posterior exactly from one draw more than it has dimensions, wherever those draws lie.
"""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats

MOST_DIRECTIONS = 48
_RIDGES = (1e-9, 1e-2, 1.0)
_MOST_CHANGE = 1e8


class Metric(NamedTuple):
    """diag(scales) (I + directionsᵀ diag(stretches − 1) directions)."""

    scales: Floats
    """(dimensions,)"""
    directions: Floats
    """(rank, shared) Orthonormal or zero. Rows' latents get a scale alone."""
    stretches: Floats
    """(rank,)"""

    def displacement(self, whitened: Any, xp: Any = np) -> Any:
        return self.scales * self._stretched(whitened, self.stretches, xp)

    def whitened_displacement(self, displacement: Floats) -> Any:
        return self._stretched(displacement / self.scales, 1 / self.stretches, np)

    def whitened_gradient(self, gradient: Floats) -> Any:
        return self._stretched(gradient * self.scales, self.stretches, np)

    def gradient(self, whitened: Floats) -> Any:
        return self._stretched(whitened, 1 / self.stretches, np) / self.scales

    def _stretched(self, vectors: Any, stretches: Any, xp: Any) -> Any:
        shared = self.directions.shape[1]
        head = vectors[..., :shared]
        head = head + (head @ self.directions.T * (stretches - 1)) @ self.directions
        if shared == vectors.shape[-1]:
            return head
        return xp.concatenate([head, vectors[..., shared:]], axis=-1)


def diagonal(scales: Floats, shared: int) -> Metric:
    rank = min(shared, MOST_DIRECTIONS)
    return Metric(scales, np.zeros((rank, shared)), np.ones(rank))


def _rescaled(metric: Metric, positions: Floats, gradients: Floats) -> Metric:
    """The best diagonal metric. A dimension that says nothing keeps its scale."""
    with np.errstate(all="ignore"):
        change = np.sqrt(positions.std(axis=0) / gradients.std(axis=0)) / metric.scales
    known = np.isfinite(change) & (change > 0) & (np.ptp(positions, axis=0) > 0)
    change = np.where(known, change, 1.0).clip(1 / _MOST_CHANGE, _MOST_CHANGE)
    return diagonal((metric.scales * change).clip(1e-100, 1e100), metric.directions.shape[1])


def learnt(metric: Metric, positions: Floats, gradients: Floats) -> Metric:
    """The best metric, with as much correlation as one half of the draws confirms of the other."""
    plain = _rescaled(metric, positions, gradients)
    shared = plain.directions.shape[1]
    moves = (positions - positions.mean(axis=0))[:, :shared] / plain.scales[:shared]
    slopes = (gradients - gradients.mean(axis=0))[:, :shared] * plain.scales[:shared]
    if shared < 2 or not max(np.abs(moves).max(), np.abs(slopes).max()) < 1e50:
        return plain
    cut = 2 * len(moves) // 3
    unit = diagonal(np.ones(shared), shared)
    trials = [unit, *_stretched(unit, moves[:cut], slopes[:cut], _RIDGES)]
    best = int(np.argmin([_misfit(trial, moves[cut:], slopes[cut:]) for trial in trials]))
    return _stretched(plain, moves, slopes, _RIDGES[best - 1 : best])[0] if best else plain


def _misfit(metric: Metric, moves: Floats, slopes: Floats) -> float:
    """The Fisher divergence, at the best overall scale, up to a rising function."""
    spread = np.square(metric.whitened_displacement(moves)).sum()
    return float(spread * np.square(metric.whitened_gradient(slopes)).sum())


def _stretched(
    plain: Metric, moves: Floats, slopes: Floats, ridges: tuple[float, ...]
) -> list[Metric]:
    """For each ridge, the covariance Σ that solves Σ cov(slopes) Σ = cov(moves)."""
    moves, slopes = moves - moves.mean(axis=0), slopes - slopes.mean(axis=0)
    count, shared = moves.shape
    span = np.linalg.qr(np.vstack([moves, slopes]).T)[0] if 2 * count < shared else np.eye(shared)
    moves, slopes = moves @ span, slopes @ span
    steepness, axes = np.linalg.eigh(slopes.T @ slopes / count)
    spread = (moves @ axes).T @ (moves @ axes) / count
    metrics = []
    for ridge in ridges:
        root = np.sqrt(steepness.clip(0) + ridge)
        inner = _square_root((spread + ridge * np.eye(len(root))) * np.outer(root, root))
        variances, vectors = np.linalg.eigh(inner / np.outer(root, root))
        metrics.append(_strongest(plain, variances, (span @ axes @ vectors).T))
    return metrics


def _square_root(matrix: Floats) -> Any:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(values.clip(1e-15 * values.max())) @ vectors.T


def _strongest(plain: Metric, variances: Floats, vectors: Floats) -> Metric:
    stretches = np.sqrt(variances.clip(1e-14, 1e14))
    kept = np.argsort(-np.abs(np.log(stretches)))[: len(plain.stretches)]
    metric = diagonal(plain.scales, vectors.shape[1])
    metric.directions[: len(kept)] = vectors[kept]
    metric.stretches[: len(kept)] = stretches[kept]
    return metric
