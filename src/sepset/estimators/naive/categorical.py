"""Naive Bayes for features that each take one of a few values."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, Self, cast

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.errors import ModelError, TooLarge
from sepset.estimators.base import Labels
from sepset.estimators.naive import categories
from sepset.estimators.naive.base import NaiveBayes
from sepset.estimators.naive.categories import Column, Counts
from sepset.estimators.naive.choices import Choices
from sepset.estimators.naive.expert import ExpertTable, aligned
from sepset.estimators.naive.fitted import Learned
from sepset.estimators.naive.likelihood import Likelihood, pseudo_counts
from sepset.estimators.naive.matrices import Matrix, read_only
from sepset.estimators.naive.networks import as_network, feature_names
from sepset.estimators.naive.tallies import Tally
from sepset.formats.native.entries import Entry
from sepset.model.probabilities import MAX_TABLE_ENTRIES, as_distribution
from sepset.model.variable import State, Variable
from sepset.network import BayesianNetwork

_FEW_CODES = 100  # Below this, whole numbers are codes however many of them are unused.


class CategoricalNB(NaiveBayes):
    """Columns may hold text, or codes from 0 up. NaN, None and "" are gaps, which are summed out.

    Each class has a Dirichlet prior of `alpha` for each category. One that was never seen is an
    error, or with `unknown="missing"` a gap. `predictive="plug-in"` is scikit-learn's model.
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        min_categories: Any = None,
        unknown: str = "error",
        fit_prior: bool = True,
        class_prior: Any = None,
        class_alpha: float = 1.0,
        predictive: str = "posterior",
        table: ExpertTable | None = None,
    ) -> None:
        self.alpha, self.min_categories, self.unknown = alpha, min_categories, unknown
        self.fit_prior, self.class_prior, self.class_alpha = fit_prior, class_prior, class_alpha
        self.predictive, self.table = predictive, table

    @classmethod
    def from_table(
        cls,
        table: Mapping[Any, Mapping[str, Mapping[State, float]]],
        class_prior: Mapping[Any, float] | None = None,
        *,
        strength: float | None = None,
        unknown: str = "error",
    ) -> Self:
        """A ready model from `{label: {feature: {category: probability}}}`.

        With a `strength`, each distribution is a prior worth that many cases.
        """
        classes, names, cells = aligned(table)
        variables = tuple(_written_variable(name, table) for name in names)
        rows = [
            np.hstack(
                [
                    as_distribution(c, v, f"{v.name!r} under {label!r}")
                    for c, v in zip(row, variables, strict=True)
                ]
            )
            for label, row in zip(classes.tolist(), cells, strict=True)
        ]
        written = ExpertTable(cls._family(), classes, names, np.array(rows), strength, variables)
        return cls._written(written, class_prior, unknown=unknown)

    def to_network(self, target: str = "class") -> BayesianNetwork:
        """The same model, with a node named `target` for the class."""
        counts = self._choices.split(self._choices.posterior)
        return as_network(self._fit, target, list(zip(self.categories_, counts, strict=True)))

    @property
    def categories_(self) -> list[tuple[State, ...]]:
        return list(self._choices.states)

    @property
    def n_categories_(self) -> Ints:
        return np.diff(self._choices.offsets)

    @property
    def category_count_(self) -> list[Floats]:
        """(classes, categories) for each feature."""
        return self._choices.split(read_only(self._choices.counts))

    @property
    def feature_log_prob_(self) -> list[Floats]:
        return self._choices.split(read_only(self._choices.log_means))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.classifier_tags.poor_score = True
        return tags

    @property
    def _choices(self) -> Choices:
        return cast(Choices, self._fit.likelihood)

    def _matrix(self, X: Any) -> Matrix:
        return categories.as_categories(X)

    def _rows(self, X: Any) -> Matrix:
        return self._choices.coded(super()._rows(X))

    def _count(self, rows: Matrix, classes: Labels, labels: Ints, weights: Floats) -> Tally:
        return categories.counted(rows, classes, labels, weights)

    def _likelihood(self, learned: Learned) -> Likelihood:
        if not isinstance(self.unknown, str) or self.unknown not in ("error", "missing"):
            raise ModelError(f"unknown is 'error' or 'missing', not {self.unknown!r}")
        tally, known = cast(Counts, learned.tally), self.predictive == "plug-in"
        names, strict = feature_names(learned), self.unknown == "error"
        if self.table is None:
            states, prior = self._states(tally, names), pseudo_counts(self.alpha, "alpha")
        else:
            states, known = (
                [v.states for v in self.table.variables],
                known or not self.table.strength,
            )
            if len(states) != learned.width:
                raise ModelError("the table lists no categories")
            prior = self.table.pseudo_counts(sum(map(len, states)))
        return Choices(tally, names, states, prior, known, strict)

    def _states(self, tally: Counts, names: Sequence[str]) -> list[tuple[State, ...]]:
        least = pseudo_counts(
            1 if self.min_categories is None else self.min_categories, "min_categories", len(names)
        )
        if (least % 1).any() or least.min() < 1:
            raise ModelError(f"min_categories is a whole number from 1 up, not {least}")
        each = zip(tally.by_column(), np.broadcast_to(least, len(names)).tolist(), strict=True)
        states = [_listed(*own, int(size), self.predictive == "plug-in") for own, size in each]
        if sum(sizes := list(map(len, states))) * len(tally.classes) > MAX_TABLE_ENTRIES:
            raise TooLarge(
                f"{names[sizes.index(max(sizes))]!r} would have {max(sizes):,} categories, and the "
                f"tables would pass {MAX_TABLE_ENTRIES:,} entries; if its numbers are labels and "
                "not codes from 0 up, pass them as text"
            )
        return list(map(tuple, states))

    @classmethod
    def _read_tally(cls, entry: Entry, classes: Labels, width: int) -> Tally:
        return Counts.read(entry, classes, (width,))


def _listed(column: Column, sums: Floats, least: int, always_codes: bool) -> Sequence[State]:
    """Whole numbers are codes, as in scikit-learn, unless they are as scattered as years are."""
    states: Any = column.states
    if column.declared and states:
        return column.states
    if all(type(state) is int and 0 <= state < 2**53 for state in states):
        size = max(max(states, default=0) + 1, least)
        if always_codes or size <= max(_FEW_CODES, 2 * len(states), least):
            return range(size)
    seen = list(compress(states, np.any(sums, axis=0).tolist())) or states
    return sorted(seen, key=lambda state: (isinstance(state, str), state))


def _written_variable(name: str, table: Mapping[Any, Mapping[str, Any]]) -> Variable:
    if not all(isinstance(row[name], Mapping) for row in table.values()):
        raise ModelError(f"under each label, {name!r} must map its categories to probabilities")
    return Variable(name, list(dict.fromkeys(s for row in table.values() for s in row[name])))
