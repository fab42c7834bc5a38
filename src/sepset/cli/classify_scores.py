"""What `sepset classify evaluate` measures and prints."""

import math
from typing import Any

import numpy as np

from sepset.arrays import Codes, Floats
from sepset.cli.classify_labels import Labelled, labelled
from sepset.cli.printing import aligned, show
from sepset.data.encoding import GAP_WORDS, distinct_values
from sepset.errors import DataError, suggest
from sepset.estimators.words.classifier import TextClassifier
from sepset.learning.evaluation import Evaluation, Forecasts
from sepset.model.variable import Variable
from sepset.text.words.corpus import Corpus

_OVERALL = {
    "accuracy": "accuracy",
    "log_score": "log score",
    "standard_error": "its standard error",
    "brier": "Brier",
}
_BY_CLASS = {"precision": "precision", "recall": "recall", "f1": "F1"}


def scores_of(model: TextClassifier, corpus: Corpus, weights: str | None) -> dict[str, Any]:
    classes = Variable(corpus.wanted.label, model.classes_.tolist())
    parts = [
        (model.predict_log_proba(part.texts), _truth(part, classes), part.weights)
        for part in labelled(corpus, weights)
    ]
    logs, truth, cases = map(np.concatenate, zip(*parts, strict=True))
    logs, truth, cases = logs[cases > 0], truth[cases > 0], cases[cases > 0]
    scores = np.where(truth < 0, np.nan, logs[np.arange(len(truth)), truth])
    found = Evaluation(classes.name, scores, cases, True, Forecasts(classes, np.exp(logs), truth))
    confusion = np.zeros((len(classes.states),) * 2)
    np.add.at(confusion, (truth, logs.argmax(axis=1)), cases * (truth >= 0))
    return {
        **{name: getattr(found, name) for name in ("cases", "missing", *_OVERALL)},
        # `Evaluation` shares a tie's credit, but `apply` and the confusion pick one class.
        "accuracy": float(confusion.trace() / confusion.sum()),
        "classes": _by_class(classes, confusion),
        "confusion": confusion.tolist(),
    }


def show_scores(scores: dict[str, Any]) -> None:
    overall = [(title, _figure(scores[key])) for key, title in _OVERALL.items()]
    unscored = [("not scored, with no label", f"{scores['missing']:,}")] * bool(scores["missing"])
    rows = [
        (each["class"], f"{each['cases']:,.10g}", *(_figure(each[key]) for key in _BY_CLASS))
        for each in scores["classes"]
    ]
    show(aligned([("documents", f"{scores['cases']:,.10g}"), *unscored, *overall]))
    show(["", *aligned([("class", "documents", *_BY_CLASS.values()), *rows])])


def _truth(part: Labelled, classes: Variable) -> Codes:
    """-1 where there is no label."""
    positions, values = distinct_values(part.labels, classes.name)
    codes = []
    for position, value in enumerate(values):
        code = classes.find(value)
        if code is None and not (value is None or str(value).strip() in GAP_WORDS):
            raise DataError(
                f"{part.rows.where(int(np.argmax(positions == position)))}: the model has no "
                f"class {value!r:.60}; {suggest(str(value)[:60], classes.states)}"
            )
        codes.append(-1 if code is None else code)
    return np.array([*codes, -1], np.int32)[positions]


def _by_class(classes: Variable, confusion: Floats) -> list[dict[str, Any]]:
    right, true, said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        figures = np.array([true, right / said, right / true, 2 * right / (true + said)])
    return [
        {"class": label, **dict(zip(("cases", *_BY_CLASS), own, strict=True))}
        for label, own in zip(classes.states, figures.T.tolist(), strict=True)
    ]


def _figure(value: float) -> str:
    return "unknown" if math.isnan(value) else f"{value:.4f}"
