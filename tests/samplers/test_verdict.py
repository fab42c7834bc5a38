import numpy as np
import pytest
from scipy.signal import lfilter

from sepset.learning.mixed.chains import Watched
from sepset.learning.samplers.verdict import judge

APART = np.array([-9, -9, 9, 9])[:, None, None]


def noise(quantities, seed=0, memory=0.0):
    white = np.random.default_rng(seed).normal(size=(4, 1000, quantities))
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], white, axis=1)


def verdict(parameters):
    return judge(Watched(parameters, noise(0)), noise(1, seed=9)[..., 0])


def test_many_good_quantities_raise_no_false_alarm():
    assert verdict(noise(200, memory=0.3)).mixed


def test_the_effective_size_is_that_of_an_autoregression():
    assert verdict(noise(1, memory=0.5)).ess == pytest.approx(4000 / 3, rel=0.2)


@pytest.mark.parametrize("parameters", [noise(0), np.ones((4, 1000, 2))], ids=["none", "constant"])
def test_nothing_to_watch_leaves_the_log_density(parameters):
    assert verdict(parameters).mixed
    assert not judge(Watched(parameters, noise(0)), (noise(1) + APART)[..., 0]).mixed


@pytest.mark.parametrize(
    "parameters",
    [
        noise(1, memory=0.98),
        noise(1, memory=0.98) + APART,
        noise(1) + APART / 45,
        noise(1) * 0 + APART,
        noise(1) * np.nan,
    ],
    ids=["slow", "slow and apart", "slightly apart", "frozen apart", "not numbers"],
)
def test_bad_mixing_is_no_symmetry(parameters):
    found = verdict(parameters)
    assert not found.mixed
    assert not found.symmetric.any()


def test_rounding_in_a_log_likelihood_of_zero_is_no_disagreement():
    watched = Watched(noise(1), 1e-16 * (noise(1) + APART))
    assert judge(watched, noise(1, seed=9)[..., 0]).mixed
