"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils import estimator_checks

from sepset.estimators import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB


# Some checks give CategoricalNB random fractions.
@pytest.mark.filterwarnings("ignore:.*measurements need GaussianNB")
@pytest.mark.parametrize("kind", [BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB])
@pytest.mark.parametrize("predictive", ["posterior", "plug-in"])
def test_every_check_passes(kind, predictive):
    model = kind(predictive=predictive)
    results = estimator_checks.check_estimator(model, on_skip=None, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, model)
    assert sum(result["status"] == "passed" for result in results) > 55
