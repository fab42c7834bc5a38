"""A weak prior for a regression, on the scale of its data."""

import numpy as np

from sepset.arrays import Floats
from sepset.learning.mixed.regression import Reduced, upper
from sepset.model.normal_gamma import Conjugate

_SHAPE = 1.5  # Three degrees of freedom, the fewest that give a prediction a variance.
_WIDTH = 5.0  # A line may stray from the child's mean by this many of the child's sds.
_SPARE_ROWS = 3  # Beyond the terms, for the residuals to say anything of the noise.
_RESOLUTION = 1e-8  # Of a spread. Less than this is taken for rounding.
_HIDDEN_NOISE = 0.25  # Of the child's sd. Data overrules a guess that is low, but not a high one.


def from_whole_rows(data: Reduced) -> list[Conjugate | None]:
    """Each group's, from its own rows if they are enough, or else from all; None if too few."""
    own = list(map(_from_triangle, data.triangles, data.counts))
    if all(own):
        return own
    stacked = data.triangles.reshape(-1, data.triangles.shape[-1])
    pooled = _from_triangle(upper(stacked), data.counts.sum())
    return [prior or pooled for prior in own]


def from_columns(centres: Floats, spreads: Floats, hidden: bool) -> Conjugate:
    """From the parents' and then the child's own values. `hidden` parents may explain much."""
    noise = spreads[-1] * (_HIDDEN_NOISE if hidden else 1.0)
    return _weak(centres, np.diag(spreads[:-1]), spreads[-1], noise, _SHAPE)


def spread_or_size(centres: Floats, spreads: Floats) -> Floats:
    """A constant column has only its own size to go by."""
    return np.where(_varies(centres, spreads), spreads, np.where(centres, np.abs(centres), 1.0))


def _from_triangle(triangle: Floats, count: float) -> Conjugate | None:
    terms = len(triangle) - 1
    if count < terms + _SPARE_ROWS:
        return None
    centres, scatter = triangle[0, 1:] / triangle[0, 0], triangle[1:, 1:] / triangle[0, 0]
    spreads = np.sqrt((scatter**2).sum(axis=0))
    if not (varies := _varies(centres, spreads))[-1]:
        return None
    spreads = spread_or_size(centres, spreads)
    standard = scatter * varies / spreads
    axes, lengths, turn = np.linalg.svd(standard[:, :-1], full_matrices=False)
    seen = lengths > _RESOLUTION
    left = standard[:, -1] - axes[:, seen] @ (standard[:, -1] @ axes[:, seen])
    noise = max(np.sqrt(left @ left * count / (count - 1 - seen.sum())), _RESOLUTION) * spreads[-1]
    # The weights' prior follows the parents' correlation, as a year's and its square's must.
    parents = np.where(seen, lengths, 1.0)[:, None] * turn * spreads[:-1]
    # The posterior's degrees of freedom do not drop for each term, so the rate makes up for it.
    return _weak(centres, parents, spreads[-1], noise, _SHAPE + (1 + seen.sum()) / 2)


def _weak(centres: Floats, parents: Floats, spread: float, noise: float, rate: float) -> Conjugate:
    """`parents` is a root of their covariance, and `rate` is in units of noise²."""
    mean, root = np.zeros(len(centres)), np.eye(len(centres))
    mean[0], root[0, 1:], root[1:, 1:] = centres[-1], centres[:-1], parents
    root = upper(root) * noise / (_WIDTH * spread)
    return Conjugate(mean, root, np.array(_SHAPE), np.array(rate * noise**2))


def _varies(centres: Floats, spreads: Floats) -> np.ndarray:
    return spreads > 4 * np.spacing(np.abs(centres))
