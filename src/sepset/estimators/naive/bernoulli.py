"""Naive Bayes for features that are present or absent."""

from collections.abc import Mapping
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple, Self, cast

import numpy as np
from scipy import sparse

from sepset.arrays import Floats, Ints
from sepset.engine.naive.sparse import Sparse, sum_weights
from sepset.engine.naive.vectors import flat_table
from sepset.errors import DataError, ModelError
from sepset.estimators.base import Labels
from sepset.estimators.naive import matrices
from sepset.estimators.naive.base import NaiveBayes
from sepset.estimators.naive.dirichlet import drawn_scores
from sepset.estimators.naive.expert import ExpertTable, probabilities
from sepset.estimators.naive.fitted import Learned
from sepset.estimators.naive.likelihood import (
    Likelihood,
    Terms,
    counted,
    filled,
    log,
    pseudo_counts,
    scored,
)
from sepset.estimators.naive.matrices import Matrix
from sepset.estimators.naive.networks import as_network
from sepset.estimators.naive.tallies import Tally
from sepset.formats.native.entries import Entry
from sepset.network import BayesianNetwork


class BernoulliNB(NaiveBayes):
    """A feature is present if it is above `binarize`, and NaN is a gap, which is summed out.

    Each chance has a Beta(alpha, alpha) prior. `predictive="plug-in"` is scikit-learn's model.
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        class_alpha: float = 1.0,
        predictive: str = "posterior",
        table: ExpertTable | None = None,
    ) -> None:
        self.alpha, self.binarize, self.predictive, self.table = alpha, binarize, predictive, table
        self.fit_prior, self.class_prior, self.class_alpha = fit_prior, class_prior, class_alpha

    @classmethod
    def from_table(
        cls,
        table: Mapping[Any, Mapping[str, float]],
        class_prior: Mapping[Any, float] | None = None,
        *,
        strength: float | None = None,
    ) -> Self:
        """A ready model from `{label: {feature: P(present | label)}}`.

        With a `strength`, each probability is a prior worth that many cases.
        """
        classes, names, probs = probabilities(table)
        both = np.stack([1 - probs, probs], axis=1)
        return cls._written(ExpertTable(cls._family(), classes, names, both, strength), class_prior)

    def to_network(self, target: str = "class") -> BayesianNetwork:
        """The same model, with a node named `target` and the states 0 and 1 for each feature."""
        counts = np.moveaxis(cast(Presences, self._fit.likelihood).posterior[0], 2, 0)
        return as_network(self._fit, target, [((0, 1), own) for own in counts])

    def log_proba_of_csr(self, indptr: Any, indices: Any, data: Any) -> Floats:
        """`predict_log_proba` of a CSR matrix's three arrays. No row may list a column twice."""
        fit = self._fit
        scores = cast(Presences, fit.likelihood).scores_of_csr(indptr, indices, data, fit.log_prior)
        return fit.normalised(scores, logs=True)

    @property
    def feature_count_(self) -> Floats:
        return matrices.read_only(self._fit.learned.tally.sums[:, 1])

    @property
    def feature_log_prob_(self) -> Floats:
        """(classes, features) The log of each chance's posterior mean."""
        return matrices.read_only(cast(Presences, self._fit.likelihood).log_means[:, 1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On the checks' blobs, which are not flags.
        return tags

    def _count(self, rows: Matrix, classes: Labels, labels: Ints, weights: Floats) -> Tally:
        rows, threshold = _checked(rows, self.binarize), _threshold(self.binarize)
        tally = Tally.of(classes, labels, weights, np.empty((len(classes), 2, rows.shape[1])))
        by_class = (labels, weights, len(classes))
        seen: Any = tally.weights[:, None]
        if (present := counted(rows, threshold, *by_class)) is None:
            present, gaps = (counted(part, 0.0, *by_class) for part in _parted(rows, threshold))
            seen = seen - gaps
        absent, tally.sums[:, 1] = tally.sums[:, 0], present
        np.maximum(np.subtract(seen, tally.sums[:, 1], out=absent), 0, out=absent)
        return tally

    def _likelihood(self, learned: Learned) -> Likelihood:
        prior, known = pseudo_counts(self.alpha, "alpha", learned.width), False
        if self.table is not None:
            prior, known = self.table.pseudo_counts(2, learned.width), self.table.strength is None
        known = known or self.predictive == "plug-in"
        return Presences(learned.tally.sums, prior, known, self.binarize)

    @classmethod
    def _read_tally(cls, entry: Entry, classes: Labels, width: int) -> Tally:
        return Tally.read(entry, classes, (2, width))


class _Linear(NamedTuple):
    """A sum over all the features, as a change from the row in which none is present."""

    absent: Floats
    """(classes, features)"""
    empty: Floats
    """(classes,) Their sum."""
    change: Floats
    """A table of what a feature's presence adds."""

    @classmethod
    def of(cls, terms: Floats) -> "_Linear":
        absent = terms[:, 0]
        return cls(absent, absent.sum(axis=1), flat_table(terms[:, 1] - absent))

    def score_block(self, base: Any, rows: Sparse, out: Floats) -> None:
        sum_weights(rows, self.change, base + self.empty, out)

    def total(self, rows: Matrix, threshold: float, base: Any) -> Floats:
        if (
            out := scored(rows, threshold, len(self.empty), partial(self.score_block, base))
        ) is not None:
            return out
        present, gaps = _parted(rows, threshold)
        return np.asarray(self.total(present, 0.0, base) - gaps @ self.absent.T)


class _Logs:
    """Log probabilities (classes, 2, features). Zeros are counted apart, as −∞ cannot cancel."""

    def __init__(self, logs: Floats) -> None:
        self.zeros = None
        if logs.min() == -np.inf:
            self.zeros, logs = _Linear.of(1.0 * np.isinf(logs)), np.nan_to_num(logs, neginf=0)
        self.finite = _Linear.of(logs)

    def total(self, rows: Matrix, threshold: float, base: Any) -> Floats:
        out = self.finite.total(rows, threshold, base)
        if self.zeros is not None:
            out[self.zeros.total(rows, threshold, 0.0) > 0] = -np.inf
        return out


class Presences(Likelihood):
    def __init__(self, counts: Floats, prior: Floats, known: bool, binarize: float | None) -> None:
        self._counts, self._prior, self.known = counts, prior, known
        self._binarize, self._threshold = binarize, _threshold(binarize)

    @cached_property
    def posterior(self) -> tuple[Floats, Floats]:
        """Pseudo-counts (classes, 2, features), absent first, and their totals."""
        return filled(self._counts + self._prior, axis=1)

    @cached_property
    def log_means(self) -> Floats:
        return log(np.divide(*self.posterior))

    @cached_property
    def _logs(self) -> _Logs:
        return _Logs(self.log_means)

    def scores_of_csr(self, starts: Any, columns: Any, values: Any, base: Floats) -> Floats:
        shape = (len(starts) - 1, self._counts.shape[2])
        rows = matrices.packed(starts, columns, values, shape[1], self._threshold)
        if rows is None or self._logs.zeros is not None or self._binarize is None:
            return self.scores(sparse.csr_array((values, columns, starts), shape), base)
        self._logs.finite.score_block(base, rows, out := np.empty((shape[0], len(base))))
        return out

    def scores(self, rows: Matrix, base: Floats) -> Floats:
        return self._logs.total(_checked(rows, self._binarize), self._threshold, base)

    def terms(self, row: Matrix) -> Terms:
        values = matrices.dense_block(_checked(row, self._binarize), slice(None))[0]
        seen = np.flatnonzero(~np.isnan(values))
        return Terms(seen, self.log_means[:, (values[seen] > self._threshold).astype(int), seen])

    def drawn(self, rows: Matrix, chosen: Ints, seed: list[int]) -> Floats:
        rows, (classes, _, width) = _checked(rows, self._binarize), self._counts.shape

        def total(logs: Floats) -> Floats:
            return _Logs(logs.reshape(width, 2, -1).T).total(rows, self._threshold, 0.0)

        counts = self.posterior[0].swapaxes(1, 2).reshape(classes, -1)
        return drawn_scores(counts, 2 * np.arange(width + 1), total, chosen, seed)


def _threshold(binarize: Any) -> float:
    if binarize is not None and not (isinstance(binarize, Real) and 0 <= float(binarize) < np.inf):
        raise ModelError(f"binarize is a number from 0 up, or None, not {binarize!r}")
    return float(binarize or 0)


def _checked(rows: Matrix, binarize: float | None) -> Matrix:
    rows = matrices.without_repeats(rows)
    if binarize is None:
        fault = "With binarize=None, a value is 0, 1 or NaN"
        matrices.refuse(rows, lambda x: (x != 0) & (x != 1) & (x == x), fault)
    elif binarize and rows.dtype in (np.float16, np.float32):
        rows = rows.copy()  # In its own precision, 0.1 is not above 0.1.
        values = rows if isinstance(rows, np.ndarray) else rows.data
        values[values == float(binarize)] = 0
    return rows


def _parted(rows: Matrix, threshold: float) -> tuple[Matrix, Matrix]:
    """What is present and what is a gap, for rows that a kernel has found unsound."""
    matrices.refuse(rows, np.isinf, "A value must be finite, or NaN for a gap")
    if isinstance(rows, np.ndarray):
        return rows > np.float64(threshold), sparse.csr_array(np.isnan(rows))
    if not 0 <= rows.indices.min() <= rows.indices.max() < rows.shape[1]:
        raise DataError(matrices.BROKEN)
    present, gaps = (
        sparse.csr_array((flags, rows.indices, rows.indptr), rows.shape)
        for flags in (rows.data > np.float64(threshold), np.isnan(rows.data))
    )
    return present, gaps
