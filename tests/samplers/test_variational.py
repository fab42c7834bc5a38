import numpy as np
import pytest
from samplers.targets import funnel, normal

from sepset.learning.samplers import variational

MEAN = np.array([1e6, 3e-6, -5])
CORRELATIONS = np.array([[1, 0.99, 0.5], [0.99, 1, 0.5], [0.5, 0.5, 1]])
ROOT = np.linalg.inv(np.linalg.cholesky(CORRELATIONS)) / [1e3, 1e-6, 1]


def test_a_normal_is_matched_at_any_scale_and_a_seed_repeats():
    chains, again = (variational.approximate(normal(MEAN, ROOT), [1], 40000) for _ in range(2))
    whitened = (chains.positions.reshape(-1, 3) - MEAN) @ ROOT.T
    assert chains.positions.shape == (4, 10000, 3)
    assert (chains.diagnostics.method, chains.diagnostics.converged) == ("variational", True)
    assert chains.diagnostics.pareto_k < 0.7
    assert whitened.mean(axis=0) == pytest.approx(0, abs=0.02)
    assert np.cov(whitened.T) == pytest.approx(np.eye(3), abs=0.03)
    assert np.array_equal(chains.positions, again.positions)


def test_the_optimiser_mends_a_bad_start(monkeypatch):
    def spoilt(*arguments):
        good = laplace(*arguments)
        skew = np.array([[2, 0.5, 0], [0, 0.5, 0], [0.3, 0, 1]])
        return good._replace(centre=good.position(np.full(3, 2.0)), root=skew @ good.root)

    laplace = variational.laplace
    monkeypatch.setattr(variational, "laplace", spoilt)
    chains = variational.approximate(normal(MEAN, ROOT), [1], 40000)
    whitened = (chains.positions.reshape(-1, 3) - MEAN) @ ROOT.T
    assert chains.diagnostics.converged
    assert whitened.mean(axis=0) == pytest.approx(0, abs=0.05)
    assert np.cov(whitened.T) == pytest.approx(np.eye(3), abs=0.1)


def test_an_improper_posterior_never_settles():
    chains = variational.approximate(normal(np.zeros(3), np.diag([1, 1, 0])), [1], 40)
    assert not chains.diagnostics.converged


def test_a_funnel_is_flagged_unless_it_is_retuned():
    bad, good = (variational.approximate(funnel(retuned), [1], 4000) for retuned in (False, True))
    assert bad.diagnostics.pareto_k > 0.7
    assert not bad.diagnostics.converged
    assert good.diagnostics.converged
    assert good.positions.shape == (4, 1000, 1)
    assert (good.positions.mean(), good.positions.std()) == pytest.approx((0, 1), abs=0.06)
