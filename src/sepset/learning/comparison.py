"""Ranking models by their evaluations on the same rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sepset.errors import DataError
from sepset.learning.evaluation import Evaluation


class Rank(NamedTuple):
    """A model's place in a comparison."""

    name: str
    log_score: float
    difference: float
    """Its log score minus the best one's."""
    standard_error: float
    """Of the difference, from the rows' paired differences."""


class Comparison(tuple[Rank, ...]):
    """Models from best to worst. Ties keep the order in which they were given."""

    def __repr__(self) -> str:
        width = max(len(str(rank.name)) for rank in self)
        lines = [
            f"{name!s:{width}}  {score:9.4f}  {difference:10.4f}  {error:14.4f}"
            for name, score, difference, error in self
        ]
        return "\n".join([f"{'':{width}}  log score  difference  standard error", *lines])


def compare(evaluations: Mapping[str, Evaluation]) -> Comparison:
    """Rank evaluations of the same rows and target by their log scores."""
    listed = list(evaluations.items()) if isinstance(evaluations, Mapping) else []
    if not listed or not all(isinstance(evaluation, Evaluation) for _, evaluation in listed):
        raise DataError("compare takes a mapping from names to what `evaluate` returns")
    for index, (name, evaluation) in enumerate(listed):
        for other_name, other in listed[:index]:
            if reason := _mismatch(other, evaluation):
                raise DataError(f"{other_name!r} and {name!r} cannot be compared: {reason}")
    (name, best), *rest = sorted(listed, key=lambda entry: -entry[1].log_score)
    with np.errstate(invalid="ignore"):  # Both may rule out the same row.
        ranks = [Rank(n, e.log_score, *e._summary(e.scores - best.scores)) for n, e in rest]
    return Comparison([Rank(name, best.log_score, 0.0, 0.0), *ranks])


def _mismatch(one: Evaluation, other: Evaluation) -> str | None:
    if one.target != other.target:
        return f"they score {one.target or 'whole rows'} and {other.target or 'whole rows'}"
    if one.rows != other.rows:
        return f"they have {one.rows:,} and {other.rows:,} rows"
    if not np.array_equal(one.weights, other.weights):
        return "their rows have different weights"
    if not np.array_equal(one._scored, other._scored):
        return "their targets are missing in different rows"
    for name in (*one._columns, *other._columns):
        ours, theirs = one._columns.get(name), other._columns.get(name)
        is_scored = ours is not None and ours.scored
        if is_scored != (theirs is not None and theirs.scored):
            return f"only one of them scores the column {name!r}"
        # Models may differ in what evidence they use, and in which of its values they know.
        if (
            ours
            and theirs
            and ours.cells != theirs.cells
            and (is_scored or ours.states == theirs.states)
        ):
            return f"their rows, or the order of their rows, differ in the column {name!r}"
    return None
