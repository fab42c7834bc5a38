import numpy as np
import pytest
from scipy import sparse, stats
from sklearn import naive_bayes

import sepset as sp
from sepset.estimators import BernoulliNB, MultinomialNB


@pytest.mark.parametrize("kind", [BernoulliNB, MultinomialNB])
@pytest.mark.parametrize("classes", [2, 11])
def test_plug_in(kind, classes, tmp_path):
    random = np.random.default_rng(0)
    X, y = random.poisson(random.gamma(0.4, 3, (200, 30))), random.integers(classes, size=200)
    peer = getattr(naive_bayes, kind.__name__)().fit(X, y).predict_log_proba(X)
    for rows in X, sparse.csr_array(X):
        model = kind(predictive="plug-in").fit(rows[:90], y[:90]).partial_fit(rows[90:], y[90:])
        model.save(tmp_path / "m.sepset")
        assert sp.load(tmp_path / "m.sepset").predict_log_proba(rows) == pytest.approx(
            peer, abs=1e-9
        )
    assert model.log_proba_of_csr(rows.indptr, rows.indices, rows.data) == pytest.approx(peer)


def test_predictive():
    random = np.random.default_rng(0)
    X, y = random.poisson(random.gamma(0.4, 3, (200, 30))), random.integers(3, size=200)
    model = MultinomialNB().fit(X, y)
    logs = np.array(
        [stats.dirichlet_multinomial.logpmf(X, a + 1, X.sum(1)) for a in model.feature_count_]
    ).T + np.log(np.bincount(y) + 1)
    expected = logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)
    assert model.predict_log_proba(X) == pytest.approx(expected, abs=1e-10)
