"""Naive Bayes for measurements."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn, Self, cast

import numpy as np
from scipy.special import poch

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.lanes import LANES
from sepset.engine.naive.normals import NORMAL, STUDENT, STUDENT_ALIKE, add_moments, sum_densities
from sepset.errors import DataError, ModelError
from sepset.estimators.base import Labels
from sepset.estimators.naive import matrices
from sepset.estimators.naive.base import NaiveBayes
from sepset.estimators.naive.dirichlet import batches
from sepset.estimators.naive.expert import ExpertTable, aligned
from sepset.estimators.naive.fitted import Learned
from sepset.estimators.naive.likelihood import Likelihood, Terms, pseudo_counts
from sepset.estimators.naive.matrices import Matrix, dense_block, dense_spans
from sepset.estimators.naive.moments import Moments, Normals, weak_prior
from sepset.estimators.naive.tallies import Tally
from sepset.formats.native.entries import Entry
from sepset.model.normal_gamma import NormalInverseGamma, check_conjugate
from sepset.model.probabilities import as_numbers

_LARGEST = 1e140  # Squares of this, summed and weighted, stay finite.
_LEAST_SHARE = 1e-30  # Of a feature's variance: the least that a plug-in's class can have.


class GaussianNB(NaiveBayes):
    """Each feature is normal within each class. NaN is a gap, which is summed out.

    It predicts with Student's t. `feature_prior` is a `NormalInverseGamma`, or by default a weak
    prior on each feature's own scale. `predictive="plug-in"` takes the means and variances as
    known, as scikit-learn does, and only that uses `var_smoothing`. `priors` is for the classes.
    """

    _CLASS_PRIOR = "priors"

    def __init__(
        self,
        *,
        priors: Any = None,
        var_smoothing: float = 1e-9,
        feature_prior: NormalInverseGamma | None = None,
        class_alpha: float = 1.0,
        predictive: str = "posterior",
        table: ExpertTable | None = None,
    ) -> None:
        self.priors, self.class_alpha, self.predictive = priors, class_alpha, predictive
        self.var_smoothing, self.feature_prior, self.table = var_smoothing, feature_prior, table

    @classmethod
    def from_table(
        cls,
        table: Mapping[Any, Mapping[str, tuple[float, float]]],
        class_prior: Mapping[Any, float] | None = None,
        *,
        strength: float | None = None,
    ) -> Self:
        """A ready model from `{label: {feature: (mean, standard deviation)}}`.

        With a `strength`, each pair is a prior worth that many cases.
        """
        classes, names, cells = aligned(table)
        if (pairs := as_numbers(cells, "the table")).shape[2:] != (2,):
            raise ModelError("the table needs a mean and a standard deviation in each cell")
        written = ExpertTable(cls._family(), classes, names, pairs, strength)
        return cls._written(written, class_prior)

    @property
    def class_prior_(self) -> Floats:
        return matrices.read_only(self._fit.classes.probs)

    @property
    def theta_(self) -> Floats:
        """(classes, features) The centres."""
        return matrices.read_only(cast(Bells, self._fit.likelihood).means)

    @property
    def var_(self) -> Floats:
        """(classes, features) The variances. For a posterior, each is 1 / its mean precision."""
        return matrices.read_only(cast(Bells, self._fit.likelihood).variances)

    def _count(self, rows: Matrix, classes: Labels, labels: Ints, weights: Floats) -> Tally:
        sums = np.zeros((len(classes), 3, rows.shape[1]))
        for span in dense_spans(rows):
            add_moments(dense_block(rows, span), labels[span], weights[span], sums)
        if not (np.isfinite(sums).all() and (abs(sums[:, 1]) < _LARGEST).all()):
            _refuse(rows)
        return Moments.of(classes, labels, weights, sums)

    def _likelihood(self, learned: Learned) -> Likelihood:
        moments = cast(Moments, learned.tally)
        smoothing = pseudo_counts(self.var_smoothing, "var_smoothing")
        if self.table is not None and self.table.strength is None:
            return Bells(*_written(self.table), np.ones(learned.width, bool))
        stated = self._stated_prior(moments.parts[0].shape)
        used = moments.overall.varies | (stated is not None)
        if self.predictive == "plug-in" and stated is None:
            return Bells(*_estimates(moments, smoothing), used)
        posterior = (stated or weak_prior(moments)).given(*moments.parts)
        if self.predictive == "plug-in":
            return Bells(posterior.mean, posterior.rate / posterior.shape, used)
        return Students(posterior, used)

    def _stated_prior(self, shape: tuple[int, ...]) -> Normals | None:
        if self.table is not None:
            (means, variances), cases = _written(self.table), np.array(self.table.strength, float)
            return Normals(cases, means, cases / 2, cases * variances / 2)
        if not isinstance(self.feature_prior, NormalInverseGamma | None):
            raise ModelError(f"feature_prior is a NormalInverseGamma, not {self.feature_prior!r}")
        if self.feature_prior is None or self.feature_prior.rate is None:
            return None
        prior = self.feature_prior.conjugate(shape, 1, "the features")
        check_conjugate(prior, shape, 1, "the features")
        if any((abs(part) > _LARGEST).any() for part in prior) or prior.root.min() < 1 / _LARGEST:
            raise ModelError(f"feature_prior has a number beyond {_LARGEST:g}, or its inverse")
        return Normals.of(prior)

    @classmethod
    def _read_tally(cls, entry: Entry, classes: Labels, width: int) -> Tally:
        return Moments.read(entry, classes, (3, width))


class Bells(Likelihood):
    """Normals. A feature that is not `used` never varied, and so says nothing of the class."""

    known = True

    def __init__(self, means: Floats, variances: Floats, used: Flags) -> None:
        self.means, self.variances, self._used, self._kind = means, variances, used, NORMAL

    def _shapes(self) -> tuple[Floats, Floats, Floats]:
        """The scales, powers and heights that `sum_densities` describes."""
        heights = -np.log(2 * np.pi * self.variances) / 2
        return 1 / np.sqrt(self.variances), np.full(heights.shape, -0.5), heights

    @cached_property
    def _parts(self) -> Floats:
        scales, powers, heights = self._shapes()
        return np.stack([self.means, scales * self._used, powers, heights * self._used], axis=1)

    @cached_property
    def _table(self) -> Floats:
        classes, parts, width = self._parts.shape
        table = np.zeros((classes, parts, -(-width // LANES) * LANES))
        table[..., :width] = self._parts
        return table

    def scores(self, rows: Matrix, base: Floats) -> Floats:
        out, table = np.empty((rows.shape[0], len(base))), self._table

        def job(span: slice) -> bool:
            return sum_densities(dense_block(rows, span), table, self._kind, base, out[span])

        return out if matrices.all_blocks(job, dense_spans(rows)) else _refuse(rows)

    def terms(self, row: Matrix) -> Terms:
        values = dense_block(row, slice(0, 1))[0]
        seen = np.flatnonzero(~np.isnan(values))
        centres, scales, powers, heights = self._parts[..., seen].swapaxes(0, 1)
        squares = ((values[seen] - centres) * scales) ** 2
        return Terms(seen, heights + powers * (squares if self.known else np.log1p(squares)))


class Students(Bells):
    known = False

    def __init__(self, posterior: Normals, used: Flags) -> None:
        super().__init__(posterior.mean, posterior.rate / posterior.shape, used)
        alike = (posterior.shape == posterior.shape[:, :1]).all()  # Gaps can make them differ.
        self._posterior, self._kind = posterior, STUDENT_ALIKE if alike else STUDENT

    def _shapes(self) -> tuple[Floats, Floats, Floats]:
        count, _, shape, rate = self._posterior
        scales = np.sqrt(count / (count + 1)) / np.sqrt(2 * rate)
        return scales, -(shape + 0.5), np.log(poch(shape, 0.5) * scales / np.sqrt(np.pi))

    def drawn(self, rows: Matrix, chosen: Ints, seed: list[int]) -> Floats:
        out = np.zeros((len(chosen), len(self.means), chosen.shape[1]))
        random, used = np.random.default_rng(seed), np.flatnonzero(self._used)
        for label, batch in (
            (k, b) for k in range(out.shape[1]) for b in batches(len(used), out.shape[2])
        ):
            before = Normals(*(part[label, used] for part in self._posterior))
            size = (len(used), batch.stop - batch.start)
            gammas = random.standard_gamma(before.shape[:, None], size).clip(1e-300)
            more, errors = gammas + random.standard_gamma(0.5, size), random.standard_normal(size)
            for span in dense_spans(rows):
                values = dense_block(rows, span)[:, used]
                after = before.given(np.ones(()), values, 0.0)
                out[span, label, batch] = np.where(
                    chosen[span, batch] == label,
                    _drawn(values, after, more, errors),
                    _drawn(values, before, gammas, errors),
                )
        return out


def _drawn(values: Floats, normals: Normals, gammas: Floats, errors: Floats) -> Floats:
    """(rows, draws) The log densities, up to a constant, as products of matrices.

    A draw has the precision gamma / rate, and a mean that is error / √(count × precision) away.
    """
    seen, errors = ~np.isnan(values), errors / np.sqrt(normals.count)[:, None]
    away = np.where(seen, (values - normals.mean) / np.sqrt(normals.rate), 0)
    rates = np.where(seen, np.log(normals.rate), 0).sum(axis=1, keepdims=True)
    doubled = seen @ (np.log(gammas) - errors**2) - away**2 @ gammas - rates
    return np.asarray(doubled / 2 + away @ (np.sqrt(gammas) * errors))


def _estimates(moments: Moments, smoothing: Floats) -> tuple[Floats, Floats]:
    """A class that has never shown a feature borrows the overall figures."""
    (counts, means, scatters), (mean, variance, varies) = moments.parts, moments.overall
    own = np.divide(scatters, counts, out=np.tile(variance, (len(counts), 1)), where=counts > 0)
    own += smoothing * variance.max(where=varies, initial=0)
    return np.where(counts > 0, means, mean), np.maximum(own, _LEAST_SHARE * variance)


def _written(table: ExpertTable) -> tuple[Floats, Floats]:
    means, sds = np.moveaxis(table.shaped(len(table.names), 2), 2, 0)
    sound = (abs(means) < _LARGEST) & (sds > 1 / _LARGEST) & (sds < _LARGEST)
    for label, feature in np.argwhere(~sound):
        raise ModelError(
            f"{table.names[feature]!r} under {table.classes.tolist()[label]!r} needs a finite mean "
            "and a standard deviation above 0"
        )
    return means, sds**2


def _refuse(rows: Matrix) -> NoReturn:
    fault = f"A value must be finite and below {_LARGEST:g}, or NaN for a gap"
    matrices.refuse(rows, lambda values: abs(values) >= np.float64(_LARGEST), fault)
    raise DataError("a value is so many standard deviations out that its square overflows")
