"""What a mixed network accepts, and what it says to a wrong question."""

import subprocess
import sys

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from scipy import stats

import sepset as sp

NORMAL = dist.Normal(0, 1)
X, A = sp.Input("x"), sp.Parameter("a", NORMAL)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([sp.Input("dose"), sp.Random("y", lambda dos: NORMAL)], "did you mean 'dose'"),
        ([X, sp.Random("y", lambda x: x + 1)], "must return a distribution, not an array"),
        ([X, sp.Random("y", lambda x: dist.Normal(np.exp(x)))], "written with jax.numpy"),
        ([X, sp.Random("y", lambda x: dist.Normal(x @ np.ones(2)))], "needs its `shape`"),
        ([X, sp.Random("y", lambda x: dist.Delta(x))], "has no density"),
        ([X, sp.Parameter("a", lambda x: NORMAL)], "differs from row to row"),
        ([X, sp.Table("t", ["u"], [[1.0]], ["x"])], "has no states"),
        ([X, A, sp.LinearGaussian("y", 0, {"a": 1}, 1)], "only a Random node can use one"),
        ([X, sp.Parameter("k", dist.Poisson(1.0))], "must be continuous"),
        ([X, sp.Parameter("a", NORMAL, per="x")], "must be discrete"),
        ([sp.Parameter("a", NORMAL, per="g"), sp.Parameter("b", lambda a: NORMAL)], "needs `per`"),
        ([sp.Input("d", [1, 2, 3]), sp.Random("y", lambda d: NORMAL)], "position from 0"),
        ([sp.Random("y", dist.Bernoulli(0.5), states=list("abc"))], "takes 2 values"),
        ([X, sp.Input("v", columns=["x", "w"])], "'x' belongs to two variables"),
        ([X, X], "defined twice"),
        ([sp.Random("u", lambda v: NORMAL), sp.Random("v", lambda u: NORMAL)], "cycle"),
    ],
)
def test_a_faulty_model_is_refused(nodes, message):
    with pytest.raises(sp.ModelError, match=message):
        sp.BayesianNetwork(*nodes)


@pytest.fixture(scope="module")
def model():
    return sp.BayesianNetwork(A, X, sp.Random("y", lambda a, x: dist.Normal(a * x + 1, 0.5)))


def test_a_network_answers_with_its_prior_predictive(model):
    assert isinstance(model, sp.BayesianNetwork)
    assert (model.variables, model.parameters) == (("x", "y"), ("a",))
    belief = model.query("y", {"x": 2.0})
    assert (belief.aleatoric, belief.epistemic) == pytest.approx((0.25, 4), rel=0.06)
    assert belief.prediction_interval(0.9) == pytest.approx(
        stats.norm(1, 4.25**0.5).interval(0.9), abs=0.2
    )
    assert stats.kstest(belief.draws(500, seed=0), stats.norm(1, 4.25**0.5).cdf).pvalue > 0.01


def test_a_frame_keeps_its_index_and_its_target_is_no_evidence(model):
    cases = pd.DataFrame({"id": ["p", "q"], "x": [0.0, 0.0], "y": [9.0, None]}, index=[7, 3])
    frame = model.predict(cases, "y").to_frame()
    expected = pd.DataFrame({"id": ["p", "q"], "y mean": 1.0, "y sd": 0.5}, index=[7, 3])
    pd.testing.assert_frame_equal(frame, expected)
    assert model.predict(cases).filled()["y"].to_dict() == pytest.approx({7: 9.0, 3: 1.0})


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.query("y"), "there is no 'x'"),
        (lambda m: m.predict({"x": [1.0, None]}, "y"), "row 1 lacks 'x'"),
        (lambda m: m.query("a"), "'a' is a parameter"),
        (lambda m: m.query("x", {"y": 1.0}), "nothing to predict"),
        (lambda m: m.query("y", {"X1": 1.0}), "no variable 'X1'"),
        (lambda m: m.predict({"x": [1.0]}, "y").probs("y"), "is continuous"),
        (lambda m: m.most_probable({"x": 1.0}), "needs discrete targets"),
        (lambda m: m.fit({"x": [1.0], "y": [1.0]}, method="map"), "method is one of"),
    ],
)
def test_a_wrong_question_is_refused(model, ask, message):
    with pytest.raises(sp.DataError, match=message):
        ask(model)


def test_jax_is_left_as_it_was():
    script = """
import jax, numpyro.distributions as dist, sepset as sp
before = dict(jax.config.values)
model = sp.BayesianNetwork(sp.Random("y", dist.Normal(1e9 + 0.25, 1)))
assert model.query("y").mean == 1e9 + 0.25
assert jax.config.values == before and jax.numpy.ones(1).dtype == "float32"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_outside_array_can_be_traced_in_either_precision():
    weights = np.array([1.1, 2.2])
    assert jax.jit(lambda x: x * weights)(1.0).dtype == np.float32
    model = sp.BayesianNetwork(X, sp.Random("y", lambda x: dist.Normal(x * weights)))
    assert model.query("y", {"x": 1.0}).mean.tolist() == [1.1, 2.2]
    assert jax.jit(lambda x: x + weights)(1.0).dtype == np.float32
