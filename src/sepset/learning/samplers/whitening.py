"""Coordinates in which a posterior is near a standard normal, from its curvature at its centre."""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.learning.samplers.chain import Chain
from sepset.learning.samplers.metric import Metric

_MOST_DIMENSIONS = 3000


class Whitening(NamedTuple):
    centre: Floats
    metric: Metric
    root: Floats
    """Applied to the leading dimensions before the metric: all the shared ones, or none."""

    def position(self, whitened: Any, xp: Any = np) -> Any:
        head = whitened[..., : len(self.root)] @ self.root
        whitened = xp.concatenate([head, whitened[..., len(self.root) :]], axis=-1)
        return self.centre + self.metric.displacement(whitened, xp)


def laplace(chain: Chain, positions: Floats, shared: int) -> Whitening:
    """About the mean of a warm chain's `positions`. The mode can lie far off, down a funnel."""
    centre = positions.mean(axis=0)
    if not chain.place(centre):
        centre = chain.position
    plain = Whitening(centre, chain.metric, np.zeros((0, 0)))
    if shared > _MOST_DIMENSIONS:
        return plain
    slope = chain.metric.whitened_gradient(chain.gradient)[:shared]
    curvature = np.zeros((shared, shared))
    for axis in range(shared):
        nudge = np.where(np.arange(len(centre)) == axis, 0.01, 0.0)
        if not chain.place(plain.position(nudge)):
            return plain
        curvature[axis] = (chain.metric.whitened_gradient(chain.gradient)[:shared] - slope) / 0.01
    precisions, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    if not (precisions > 1e-3).all():
        return plain
    curved = plain._replace(root=axes / np.sqrt(precisions) @ axes.T)
    newton = np.zeros_like(centre)
    newton[:shared] = -curved.root @ slope
    # Within the posterior's own width, Newton's step can be trusted to remove the mean's noise.
    near = shared == len(centre) and newton @ newton < shared
    return curved._replace(centre=curved.position(newton)) if near else curved
