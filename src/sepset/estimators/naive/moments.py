"""What rows say of normal features, and the normal-inverse-gamma posterior that follows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.estimators.base import Labels
from sepset.estimators.naive.tallies import Tally
from sepset.formats.native.entries import Entry
from sepset.learning.mixed.weak_priors import SHAPE, WIDTH, spread_or_size
from sepset.model.normal_gamma import Conjugate


class Overall(NamedTuple):
    """Each feature, with the classes taken together."""

    mean: Floats
    variance: Floats
    """Never 0: a constant has its own size to go by."""
    varies: Flags


@dataclass(frozen=True, eq=False)
class Moments(Tally):
    """`sums` is (classes, 3, features): the weight that was observed, its mean and its scatter."""

    @property
    def parts(self) -> Floats:
        return self.sums.swapaxes(0, 1)

    @cached_property
    def overall(self) -> Overall:
        counts, means, scatters = self.parts
        total = _or_one(counts.sum(axis=0))
        origin = means[counts.argmax(axis=0), np.arange(len(total))]  # Keeps a constant exact.
        mean = origin + (counts * (means - origin)).sum(axis=0) / total
        spread = np.sqrt((scatters + counts * (means - mean) ** 2).sum(axis=0) / total)
        scale = spread_or_size(mean, spread)
        return Overall(mean, np.maximum(scale**2, np.finfo(float).tiny), scale == spread)

    @classmethod
    def read(cls, entry: Entry, classes: Labels, shape: tuple[int, ...]) -> Self:
        sums = entry["sums"].reals((len(classes), *shape))
        if sums[:, ::2].min() < 0:
            raise entry["sums"].fault("must hold no negative weight or scatter")
        return cls(classes, entry["weights"].amounts((len(classes),)), sums)

    def _joined(self, other: Self) -> Self:
        return replace(self, sums=np.stack(_pooled(*self.parts, *other.parts), axis=1))


class Normals(NamedTuple):
    """variance ~ InverseGamma(shape, rate), and mean ~ Normal(mean, variance / count).

    It is a `Conjugate` with no slopes, in which an update needs no QR.
    """

    count: Floats  # type: ignore[assignment]
    mean: Floats
    shape: Floats
    rate: Floats

    @classmethod
    def of(cls, prior: Conjugate) -> "Normals":
        return cls(prior.root[..., 0, 0] ** 2, prior.mean[..., 0], prior.shape, prior.rate)

    def given(self, count: Floats, mean: Floats, scatter: Floats | float) -> "Normals":
        total, centre, both = _pooled(self.count, self.mean, 2 * self.rate, count, mean, scatter)
        return Normals(total, centre, self.shape + count / 2, both / 2)


def weak_prior(moments: Moments) -> Normals:
    """Noise like that within the classes, and means that may be well apart, in any units."""
    (counts, _, scatters), (mean, variance, varies) = moments.parts, moments.overall
    total = _or_one(counts.sum(axis=0))
    freedom = np.maximum((counts - 1).clip(0).sum(axis=0), np.minimum(total, 1))
    noise = scatters.sum(axis=0) / freedom
    # Where no class varies by itself, it is as if one row had strayed.
    noise = np.where(varies & (noise > 0), noise, variance / np.maximum(total, 1))
    return Normals(noise / (WIDTH**2 * variance), mean, np.array(SHAPE), SHAPE * noise)


def _pooled(
    count: Floats, mean: Floats, scatter: Floats, more: Floats, other: Floats, added: Floats | float
) -> tuple[Floats, Floats, Floats]:
    share, step = more / _or_one(count + more), other - mean
    return count + more, mean + share * step, scatter + added + count * share * step**2


def _or_one(totals: Floats) -> Floats:
    return np.where(totals > 0, totals, 1.0)
