"""A decision as the prior odds times a likelihood ratio for each feature."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError, suggest
from sepset.estimators.naive.fitted import Fitted
from sepset.estimators.naive.matrices import Matrix

_SHOWN = 10


@dataclass(frozen=True)
class Explanation:
    """odds = prior_odds × the product of `ratios` × length_ratio, for `label` against `against`.

    Each has a twin in logs, which does not overflow.
    """

    label: Any
    against: Any
    log_prior_odds: float
    log_ratios: dict[Any, float]
    """By feature's name, or position if it has none, the strongest first. A gap has no entry."""
    log_length_ratio: float = 0.0
    """Not 0 only for the posterior predictive of word counts."""

    @property
    def log_odds(self) -> float:
        return math.fsum([self.log_prior_odds, *self.log_ratios.values(), self.log_length_ratio])

    @property
    def odds(self) -> float:
        return _exp(self.log_odds)

    @property
    def prior_odds(self) -> float:
        return _exp(self.log_prior_odds)

    @property
    def ratios(self) -> dict[Any, float]:
        return {feature: _exp(ratio) for feature, ratio in self.log_ratios.items()}

    @property
    def length_ratio(self) -> float:
        return _exp(self.log_length_ratio)

    def __str__(self) -> str:
        ranked = [(f"× {feature!r}", ratio) for feature, ratio in self.log_ratios.items()]
        lines = [("prior odds", self.log_prior_odds), *ranked[:_SHOWN]]
        if rest := [ratio for _, ratio in ranked[_SHOWN:]]:
            lines.append((f"× {len(rest):,} more", math.fsum(rest)))
        if self.log_length_ratio:
            lines.append(("× length", self.log_length_ratio))
        lines.append(("= odds", self.log_odds))
        width = max(len(name) for name, _ in lines)
        table = (f"{name:<{width}}  {_figure(value)}" for name, value in lines)
        return "\n".join([f"{self.label!r} against {self.against!r}", *table])


def explained(fit: Fitted, rows: Matrix, label: Any, against: Any) -> list[Explanation]:
    labels = fit.learned.tally.classes.tolist()
    if len(labels) < 2:
        raise DataError(f"the only class is {labels[0]!r}, so there are no odds to explain")
    asked = [None if each is None else _place(each, labels) for each in (label, against)]
    if label is not None and asked[0] == asked[1]:
        raise DataError(f"`label` and `against` are both {label!r}; name two classes")
    scores = fit.likelihood.scores(rows, fit.log_prior)
    fit.best(scores)
    return [
        _explained(fit, rows[row : row + 1], labels, *_pair(own, asked, row))
        for row, own in enumerate(scores)
    ]


def _explained(fit: Fitted, row: Matrix, labels: list[Any], first: int, second: int) -> Explanation:
    (features, logs, length), names = fit.likelihood.terms(row), fit.learned.names
    ratios = logs[first] - logs[second]
    order = np.argsort(-abs(ratios), kind="stable")
    keys = [names[feature] if names else feature for feature in features[order].tolist()]
    return Explanation(
        labels[first],
        labels[second],
        float(fit.log_prior[first] - fit.log_prior[second]),
        dict(zip(keys, ratios[order].tolist(), strict=True)),
        0.0 if length is None else float(length[first] - length[second]),
    )


def _pair(scores: Floats, asked: list[int | None], row: int) -> tuple[int, int]:
    others = (place for place in np.argsort(-scores, kind="stable").tolist() if place not in asked)
    first, second = (next(others) if place is None else place for place in asked)
    if scores[first] == scores[second] == -np.inf:
        raise DataError(f"row {row} is impossible in both classes, so they have no odds")
    return first, second


def _place(label: Any, labels: list[Any]) -> int:
    if label not in labels:
        raise DataError(f"the model has no class {label!r}; {suggest(label, labels)}")
    return labels.index(label)


def _exp(value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(value))


def _figure(log: float) -> str:
    return f"10^{log / math.log(10):.1f}" if 700 < abs(log) < math.inf else f"{_exp(log):.4g}"
