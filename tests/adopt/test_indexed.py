"""Effects indexed by an argument, with exact draws from their Gaussian posterior."""

import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest

import sepset as sp

TOWN = np.array([11, 2, 0, 2, 10, 11, 11, 0])
Y = np.array([3.0, -1.0, 0.5, -2.0, 1.0, 2.0, 4.0, 0.0])
TRAIN = {"town": TOWN, "y": Y, "towns": 12}
PRECISIONS = 0.25 + np.bincount(TOWN)
MEANS = np.bincount(TOWN, Y) / PRECISIONS
NOISE = np.random.default_rng(0).normal(size=(2, 2000, 12))
DRAWS = {"level": MEANS + NOISE / np.sqrt(PRECISIONS)}


def levels(town, towns, y=None):
    with numpyro.plate("towns", towns):
        level = numpyro.sample("level", dist.Normal(0, 2))
    numpyro.sample("y", dist.Normal(level[town], 1), obs=y)


@pytest.fixture(scope="module")
def posterior():
    return sp.from_numpyro(levels, TRAIN, DRAWS, seed=0)


def test_each_group_keeps_its_own_draws(posterior):
    towns = [10, 0, 11, 2]
    found = posterior.predict({"town": towns}, "y").mean("y")
    np.testing.assert_allclose(found, DRAWS["level"].mean((0, 1))[towns])


@pytest.mark.parametrize("town", [5, 12, -1, 1.5])
def test_an_unknown_index_is_named(posterior, town):
    with pytest.raises(sp.DataError, match=f"{town}"):
        posterior.predict({"town": [town]}, "y")


def test_a_new_group_gets_a_fresh_effect(posterior):
    belief = posterior.with_new_groups().query("y", {"town": 40})
    assert (belief.aleatoric, belief.epistemic) == pytest.approx((1, 4), rel=0.07)


@pytest.mark.parametrize("town", [12, -1])
def test_a_bad_index_in_training_is_named(town):
    with pytest.raises(sp.DataError, match=f"row 8: 'town' is {town}"):
        sp.from_numpyro(levels, TRAIN | {"town": np.r_[TOWN, town], "y": np.r_[Y, 0]})


def test_bare_draws_of_other_data_are_refused():
    with pytest.raises(sp.DataError, match="'level' are not from the posterior"):
        sp.from_numpyro(levels, TRAIN | {"y": Y + 0.5}, DRAWS)


def test_an_update_may_bring_a_new_group(posterior):
    after = posterior.update({"town": [40, 2], "y": [5.0, -1.0]}, seed=0)
    found = after.predict({"town": [40, 2]}, "y").mean("y")
    np.testing.assert_allclose(found, [5 / 1.25, -4 / 3.25], atol=0.06)
