"""A fit, as a value."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.naive.answers import find_best, normalise
from sepset.errors import DataError, ImpossibleEvidence, ModelError, suggest
from sepset.estimators.base import Labels
from sepset.estimators.naive.likelihood import Likelihood, log, pseudo_counts
from sepset.estimators.naive.matrices import Names
from sepset.estimators.naive.tallies import Tally
from sepset.model.priors import Rows
from sepset.model.probabilities import as_numbers, normalised


class Learned(NamedTuple):
    """What is known of the training rows, whatever the priors."""

    tally: Tally
    width: int
    names: Names
    closed: bool = False
    """Whether the classes were declared, so that another label is an error."""
    headings: Names = None
    """A frame's column labels, where they are not text. They only guard the columns' order."""

    def plus(self, later: "Learned") -> "Learned":
        self.check_width(later.width, "the fit")
        added = later.tally.over(self.tally.classes) if self.closed else later.tally
        return self._replace(tally=self.tally.plus(added))

    def check_width(self, width: int, owner: str) -> None:
        if width != self.width:
            listed = f": {list(self.names)!r:.300}" if self.names else ""
            raise DataError(
                f"X has {width} features, but {owner} is expecting {self.width} features "
                f"as input{listed}"
            )

    def closed_over(self, classes: Labels) -> "Learned":
        if self.closed and classes.tolist() != self.tally.classes.tolist():
            raise DataError(f"the classes are already {self.tally.classes}, and cannot change")
        return self._replace(tally=self.tally.over(classes), closed=True)

    def fits(self, other: "Learned") -> bool:
        same = self.tally.classes.tolist() == other.tally.classes.tolist()
        return same and self[1:] == other[1:]


@dataclass(frozen=True, eq=False)
class Fitted:
    learned: Learned
    settings: Mapping[str, Any]
    """As they were when it was fitted."""
    classes: Rows
    """The classes' probabilities, and the cases that they are worth."""
    likelihood: Likelihood

    @cached_property
    def log_prior(self) -> Floats:
        return log(self.classes.probs)

    def best(self, scores: Floats) -> Ints:
        best = np.empty(len(scores), np.int64)
        if (row := find_best(scores, best)) >= 0:
            raise ImpossibleEvidence(
                f"row {row} has probability 0 in every class; a table with no zeros, or an "
                "alpha above 0, rules nothing out",
                row=row,
            )
        return best

    def normalised(self, scores: Floats, logs: bool) -> Floats:
        """In place."""
        normalise(scores, self.best(scores), logs)
        return scores


def class_rows(tally: Tally, settings: Mapping[str, Any], given: str) -> Rows:
    """A class has no pseudo-count until it has a row, so a weight of 0 is the same as no row."""
    alpha, fixed = pseudo_counts(settings["class_alpha"], "class_alpha"), np.zeros(())
    if not isinstance(fit_prior := settings.get("fit_prior", True), bool | np.bool_):
        raise ModelError(f"fit_prior is True or False, not {fit_prior!r}")
    if settings[given] is not None:
        return Rows(_stated(settings[given], tally.classes.tolist(), given), fixed)
    if not fit_prior or not tally.weights.any():
        return Rows(np.full(len(tally.classes), 1 / len(tally.classes)), fixed)
    if settings["predictive"] == "plug-in":
        return Rows(tally.weights / tally.weights.sum(), fixed)
    counts = tally.weights + alpha * (tally.weights > 0)
    return Rows(counts / counts.sum(), np.asarray(counts.sum()))


def _stated(prior: Any, labels: list[Any], name: str) -> Floats:
    if hasattr(prior, "items"):
        by_label = dict(prior.items())
        for label in by_label.keys() - set(labels):
            raise ModelError(f"{name} has {label!r}, which is no class; {suggest(label, labels)}")
        for label in set(labels) - by_label.keys():
            raise ModelError(f"{name} has no probability for the class {label!r}")
        prior = [by_label[label] for label in labels]
    if (probs := as_numbers(prior, name)).shape != (len(labels),):
        raise ModelError(f"{name} has shape {probs.shape}, but the classes are {labels!r:.200}")
    return normalised(probs, lambda _: name)
