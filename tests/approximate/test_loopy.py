"""Loopy propagation against enumeration, and against a textbook version of itself."""

import numpy as np
import pytest
from dense_models import flat, grid_pairs, ising, spin_glass
from enumeration import log_sum, models
from hypothesis import assume, given, settings

import sepset as sp
from sepset.engine.approximate.field import field_for
from sepset.engine.approximate.loopy import propagate
from sepset.engine.factors import WANTED


def field_of(model, evidence):
    exact = model._exact
    return field_for(exact.factors, exact.question(evidence, slice(None), WANTED))[1]


@settings(max_examples=150)
@given(models())
def test_without_loops_sums_and_maxima_are_exact(case):
    evidence = case.evidence()
    assume(case.possible(evidence))
    field, logs = field_of(case.model, evidence), case.log_weights(evidence)
    assume(len(field.variables) and not propagate(field, 1).loops)
    assert propagate(field, 1).log_total == pytest.approx(log_sum(logs), abs=1e-8)
    if len(case.model._exact.factors.state_start) == len(case.names) + 1:  # Nothing is hidden.
        assert propagate(field, 1, maxima=True).log_total == pytest.approx(logs.max(), abs=1e-8)
    found = case.model.marginals(evidence, method="loopy")
    for name in case.names:
        expected = case.posterior([name], evidence)
        np.testing.assert_allclose(found[name].probs, expected, rtol=1e-8, atol=1e-300)


def test_with_loops_it_reaches_the_fixed_point_of_the_cavity_equations():
    random, pairs = np.random.default_rng(1), grid_pairs(4)
    couplings, fields = random.normal(0, 0.4, len(pairs)), random.normal(0, 0.5, 16)
    slopes, messages = np.zeros((2, 16, 16))
    slopes[tuple(np.transpose(pairs))] = np.tanh(couplings)
    for _ in range(300):
        cavities = (fields + messages.sum(axis=0))[:, None] - messages.T
        messages = np.arctanh((slopes + slopes.T) * np.tanh(cavities))
    expected = (1 + np.tanh(fields + messages.sum(axis=0))) / 2
    found = ising(pairs, couplings, fields).marginals(method="loopy")
    np.testing.assert_allclose(flat(found)[1::2], expected, atol=1e-6)


def test_the_slope_of_bethes_log_total_is_the_belief():
    model, step = spin_glass(4, 0.4), 1e-4
    ends = [
        model.log_partition({"x5": sp.Likelihood({0: 1, 1: np.exp(h)})}, method="loopy")
        for h in (-step, step)
    ]
    belief = model.query("x5", method="loopy")
    assert (ends[1] - ends[0]) / (2 * step) == pytest.approx(belief[1], abs=1e-5)


def test_a_hub_whose_children_would_underflow_any_product():
    rows = [[[0.001, 0.999], [0.002, 0.998]], [[0.002, 0.998], [0.001, 0.999]]]
    children = [sp.Table(f"c{i}", [0, 1], rows[i < 2000], ["hub"]) for i in range(4000)]
    model = sp.BayesianNetwork(sp.Table("hub", [0, 1], [0.3, 0.7]), *children)
    evidence = {child.name: 0 for child in children}
    assert model.query("hub", evidence, method="loopy")[0] == pytest.approx(0.3)
    assert model.log_prob(evidence, method="loopy") == pytest.approx(2000 * np.log(2e-6))


def test_a_run_that_does_not_settle_warns():
    with pytest.warns(sp.NotConverged, match="loopy"):
        found = spin_glass(6, 5.0).marginals(method="loopy", seconds=0.001)
    assert not found.approximation.converged
    assert "NOT CONVERGED" in repr(found["x0"])
