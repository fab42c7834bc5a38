import _thread
import threading
import time

import jax
import numpy as np
import pytest
from samplers.targets import funnel, normal, two_modes
from scipy import stats
from threadpoolctl import threadpool_info

import sepset as sp
from sepset.learning.mixed.chains import Watched
from sepset.learning.samplers import kernel, nuts, team

STANDARD = normal(np.zeros(3), np.eye(3))


@pytest.fixture
def _little_patience(monkeypatch):
    monkeypatch.setattr(nuts, "_MOST_RETRIES", 1)


@pytest.mark.parametrize(
    ("mean", "scales"),
    [([0, 0, 0], [1, 1, 1]), ([1e6, 3e-6, -5], [1e6, 1e-6, 1]), ([1e6, -1e6, 0], [1e-3, 1, 1e3])],
)
def test_a_correlated_normal_is_found_at_any_scale(mean, scales):
    correlations = np.array([[1, 0.999, 0.5], [0.999, 1, 0.5], [0.5, 0.5, 1]])
    root = np.linalg.inv(np.linalg.cholesky(correlations)) / scales
    chains = nuts.sample(normal(mean, root), [1], 12000)
    whitened = (chains.positions.reshape(-1, 3) - mean) @ root.T
    assert chains.diagnostics.converged
    assert chains.diagnostics.ess > 6000
    assert not chains.symmetric.any()
    assert chains.statistics["n_steps"].mean() < 8
    assert np.cov(whitened.T) == pytest.approx(np.eye(3), abs=0.1)
    assert stats.kstest(whitened[::4].ravel(), "norm").pvalue > 0.001


@pytest.mark.parametrize("draws", [4, 100, 2004])
def test_each_chain_keeps_a_quarter_of_the_draws_with_their_statistics(draws):
    chains = nuts.sample(STANDARD, [1], draws)
    assert chains.positions.shape == (4, draws // 4, 3)
    assert chains.diagnostics.converged
    assert (chains.diagnostics.method, chains.diagnostics.chains) == ("nuts", 4)
    assert chains.statistics["diverging"].dtype == bool
    expected = np.log(2) - np.square(chains.positions).sum(axis=-1) / 2
    assert chains.statistics["lp"] == pytest.approx(expected)


def test_the_seed_alone_decides_the_draws():
    with sp.limits(threads=1):
        alone, other = (nuts.sample(STANDARD, [seed], 400).positions for seed in (1, 2))
    with sp.limits(threads=4):
        assert np.array_equal(nuts.sample(STANDARD, [1], 400).positions, alone)
    assert not np.isin(alone, other).any()


def test_new_data_compiles_nothing_and_no_setting_is_left_changed():
    nuts.sample(STANDARD, [1], 4)
    programs, pools = dict(STANDARD.compiled), threadpool_info()
    nuts.sample(normal(np.ones(3), 2 * np.eye(3)), [2], 800)
    assert STANDARD.compiled == programs
    assert threadpool_info() == pools
    assert not jax.config.jax_enable_x64


def test_mirrored_modes_are_excused_and_flagged():
    def watch(positions, _):
        return Watched(positions, np.abs(positions[..., :1]))

    chains = nuts.sample(two_modes([0, 0], watch=watch), [1], 4000)
    assert chains.diagnostics.converged
    assert chains.diagnostics.r_hat < 1.01
    assert chains.symmetric.tolist() == [True, False, False]


@pytest.mark.usefixtures("_little_patience")
@pytest.mark.parametrize(
    "target",
    [
        two_modes([0, 0], watch=lambda p, _: Watched(p, p[..., :1])),
        two_modes([0, 1]),
        two_modes([0, -3 * np.log(1e3)], widths=[1e-3, 1]),
    ],
    ids=["the invariants differ", "the heights differ", "a low mode holds as much mass"],
)
def test_modes_that_differ_are_not_converged(target):
    chains = nuts.sample(target, [1], 400)
    assert not chains.diagnostics.converged
    assert not chains.symmetric.any()


def test_chains_leave_a_mode_of_no_mass():
    chains = nuts.sample(two_modes([-40, 0]), [1], 400)
    assert chains.diagnostics.converged
    assert chains.positions[..., 0].min() > 20


@pytest.mark.usefixtures("_little_patience")
def test_a_funnel_is_tried_again_and_never_passes():
    diagnostics = nuts.sample(funnel(retuned=False), [1], 400).diagnostics
    assert not diagnostics.converged
    assert diagnostics.iterations > 500


def test_a_retuned_funnel_converges_in_its_new_parameterisation(monkeypatch):
    monkeypatch.setattr(team, "_NUMBERS_WATCHED_AT_ONCE", 5000)
    chains = nuts.sample(funnel(retuned=True), [1], 4000)
    assert chains.diagnostics.converged
    assert chains.data == 0
    assert chains.positions.shape == (4, 1000, 1)
    assert stats.kstest(chains.positions[:, ::4].ravel(), "norm").pvalue > 0.001


@pytest.mark.usefixtures("_little_patience")
def test_an_improper_posterior_ends_unconverged(monkeypatch):
    monkeypatch.setattr(nuts, "_FEWEST_JUDGED", 20)
    diagnostics = nuts.sample(normal(np.zeros(3), np.diag([1, 1, 0])), [1], 40).diagnostics
    assert not diagnostics.converged
    assert diagnostics.r_hat > 1.2


def test_starts_of_no_density_are_passed_over():
    starts = np.array([[np.nan, 0, 0], [1e200, 0, 0], [1, 1, 1]])
    assert nuts.sample(STANDARD._replace(starts=starts), [1], 4).diagnostics.converged
    with pytest.raises(sp.ModelError, match="each of 2 starting points"):
        nuts.sample(STANDARD._replace(starts=starts[:2]), [1], 4)


def test_an_interrupt_stops_the_chains(monkeypatch):
    monkeypatch.setattr(team, "_NUMBERS_WATCHED_AT_ONCE", 10**5)

    def watch(positions, data):
        if not timer.ident:
            timer.start()
        return STANDARD.watch(positions, data)

    timer = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        nuts.sample(STANDARD._replace(watch=watch), [1], 10**9)
    time.sleep(0.5)
    before = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - before < 0.05


def test_the_trees_coins_are_splitmix64():
    with jax.enable_x64():
        bits = kernel._splitmix(np.array([0, 1234567], np.uint32), (2,))
    assert bits.tolist() == [6457827717110365317, 3203168211198807973]  # The published values.
