"""The steps of sklearn-crfsuite's tutorial, with only the imports changed."""

import numpy as np
import pytest
from scipy.stats import expon
from sklearn.metrics import make_scorer
from sklearn.model_selection import RandomizedSearchCV, cross_val_score

import sepset as sp
from sepset.estimators.crfsuite import CRF, metrics, scorers

ACTUAL = [["PER", "PER", "O"], ["O", "LOC"], ["O"]]
PREDICTED = [["PER", "O", "O"], ["O", "LOC"], ["PER"]]


@pytest.mark.parametrize("holder", [list, lambda rows: np.array(rows, object)])
def test_metrics_match_hand_arithmetic(holder):
    y, only = (ACTUAL, holder(PREDICTED)), {"labels": ["O", "LOC"], "average": None}
    assert metrics.flat_accuracy_score(*y) == 4 / 6
    assert metrics.sequence_accuracy_score(*y) == 1 / 3
    assert metrics.flat_f1_score(*y, labels=["PER", "LOC"], average="weighted") == 2 / 3
    report = metrics.flat_classification_report(*y, labels=["LOC", "PER"], digits=3)
    assert report.splitlines()[3].split() == ["PER", "0.500", "0.500", "0.500", "2"]
    y = ACTUAL, holder([["O"] * 3, ["O", "LOC"], ["O"]])
    assert metrics.flat_precision_score(*y, **only).tolist() == [3 / 5, 1]
    assert metrics.flat_recall_score(*y, **only).tolist() == [1, 1]
    assert metrics.flat_fbeta_score(*y, 2, **only).tolist() == [15 / 17, 1]


def test_sentences_that_do_not_line_up_are_not_scored():
    with pytest.raises(sp.DataError, match="sentence 0 has 3 labels, but 1 predictions"):
        metrics.flat_accuracy_score(ACTUAL, PREDICTED[::-1])
    with pytest.raises(sp.DataError, match="3 sentences, but y_pred has 2"):
        metrics.sequence_accuracy_score(ACTUAL, PREDICTED[1:])


def test_a_random_search():
    y = ACTUAL * 2
    X = [[{"bias": 1.0, "word.lower()": label.lower()} for label in labels] for labels in y]
    crf = CRF("lbfgs", c2=0.1, max_iterations=20, linesearch="MoreThuente", max_linesearch=20)
    scorer = make_scorer(metrics.flat_f1_score, average="weighted", labels=["PER", "LOC"])
    space = {"c1": expon(scale=0.05), "c2": expon(scale=0.05)}
    search = RandomizedSearchCV(crf, space, cv=2, n_iter=2, scoring=scorer, random_state=0)
    assert search.fit(X, y).best_score_ == 1
    assert search.best_estimator_.size_ > 8 * len(search.best_estimator_.state_features_)
    for scoring in (scorers.flat_accuracy, scorers.sequence_accuracy):
        assert cross_val_score(crf, X, y, cv=2, scoring=scoring).tolist() == [1, 1]
