"""Random numbers for the kernels. NumPy makes them: JAX's generator is slow to compile."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtri

from sepset.arrays import Floats

FREEDOM = 5
"""Of the proposals' Student-t."""
_FARTHEST = 7.0  # Not much farther out, a normal's distribution function rounds to 1.


class Noise(NamedTuple):
    """For each of some points, after any leading axes."""

    normal: Any
    """(points, dimensions)"""
    pick: Any
    """(points,) A standard normal that chooses among weighted alternatives."""
    stretch: Any
    """(points,) What makes `normal` a Student-t."""
    words: Any
    """(points, 2) A key, for distributions that can only be sampled."""


def independent(shape: tuple[int, ...], size: int, random: np.random.Generator) -> Noise:
    normal, pick = random.standard_normal((*shape, size)), random.standard_normal(shape)
    stretch = np.sqrt(FREEDOM / random.chisquare(FREEDOM, shape))
    return Noise(normal, pick, stretch, words(shape, random))


def even(sets: int, points: int, size: int, random: np.random.Generator) -> Noise:
    """(sets, points) Each set is a Sobol sequence under a digital shift of its own."""
    from scipy.stats import qmc

    cube = qmc.Sobol(size + 2, bits=30, seed=random).random_base2((points - 1).bit_length())
    shifts = random.integers(2**30, size=(sets, 1, size + 2))
    cube = (((cube[:points] * 2**30).astype(np.int64) ^ shifts) + 0.5) / 2**30
    stretch = np.sqrt(FREEDOM / (2 * gammaincinv(FREEDOM / 2, cube[..., -1])))
    normal, pick = ndtri(cube[..., :size]), ndtri(cube[..., size])
    return Noise(normal, pick, stretch, words((sets, points), random))


def stratified(sets: int, points: int, size: int, random: np.random.Generator) -> Noise:
    """(sets, points) Over them all, each dimension has one value in each of as many slices."""
    count = sets * points
    scores = np.tile(ndtri((np.arange(count) + 0.5) / count), (size + 1, 1))
    shuffled = random.permuted(scores, axis=1).T.reshape(sets, points, size + 1)
    noise = independent((sets, points), 0, random)
    return noise._replace(normal=shuffled[..., 1:], pick=shuffled[..., 0])


def widened(normal: Floats) -> tuple[Floats, Floats]:
    """(points, dimensions) moved into the tails, where exp() has its variance; and weights."""
    half = normal[: len(normal) // 2]
    normal = np.vstack([half, -half])  # A heavy tail is then balanced by its opposite.
    factor = np.sqrt(1 + 3 / normal.shape[1])
    weights = np.exp((1 - factor**2) * (normal**2).sum(axis=1) / 2)
    return np.clip(factor * normal, -_FARTHEST, _FARTHEST), weights / weights.mean()


def matched(normal: Floats, weights: Floats | None = None) -> Floats:
    """(points, dimensions), with a mean of exactly 0 and the identity for its covariance."""
    shares = (np.ones(len(normal)) if weights is None else weights)[:, None]
    centred = normal - (shares * normal).mean(axis=0)
    root = np.linalg.cholesky((shares * centred).T @ centred / len(centred))
    return np.asarray(np.linalg.solve(root, centred.T).T)


def words(shape: tuple[int, ...], random: np.random.Generator) -> Any:
    return random.integers(2**32, size=(*shape, 2), dtype=np.uint32)
