"""Parameters for each group, against the Gaussian posterior that known spreads give."""

import numpy as np
import numpyro.distributions as dist
import pytest

import sepset as sp

TRAIN = {
    "town": ["a", "a", "a", "b", "b", "c"],
    "region": ["north", "north", "north", "north", "north", "south"],
    "soil": [1.0, 1.0, None, -1.0, -1.0, 0.5],
    "y": [2.0, 2.6, 1.7, -0.4, 0.3, 3.0],
}
MODEL = sp.BayesianNetwork(
    sp.Input("soil", per="town"),
    sp.Parameter("climate", dist.Normal(0, 2), per="region"),
    sp.Parameter("level", lambda climate, soil: dist.Normal(climate + soil, 1), per="town"),
    sp.Random("y", lambda level: dist.Normal(level, 0.5)),
)


def exact(town, region, soil):
    """The mean and the variance of a town's level."""
    towns, regions = (np.array([*TRAIN[n], x]) for n, x in [("town", town), ("region", region)])
    prior = 4.0 * (regions[:, None] == regions) + (towns[:, None] == towns)
    gain = np.linalg.solve(prior[:-1, :-1] + 0.25 * np.eye(6), prior[:-1, -1])
    return soil + gain @ (np.array(TRAIN["y"]) - [1, 1, 1, -1, -1, 0.5]), 5 - gain @ prior[:-1, -1]


@pytest.fixture(scope="module")
def posterior():
    return MODEL.fit(TRAIN, seed=0)


def test_known_groups_keep_their_effects_and_new_ones_get_fresh_ones(posterior):
    rows = [("b", "north", -1.0), ("d", "north", 2.0), ("e", "west", 0.0), ("d", "north", 2.0)]
    cases = [dict(zip(["town", "region", "soil"], row, strict=True)) for row in rows]
    prediction = posterior.with_new_groups().predict(cases, "y")
    means, variances = np.transpose([exact(*row) for row in rows])
    assert (abs(prediction.mean("y") - means) < 0.07 * np.sqrt(variances)).all()
    assert prediction.epistemic("y") == pytest.approx(variances, rel=0.1)
    assert prediction.aleatoric("y") == pytest.approx(0.25)
    levels = prediction.mean_draws("y", 50, seed=0)
    assert (levels[:, 1] == levels[:, 3]).all()
    assert (levels[:, 1] != levels[:, 2]).all()


def test_an_unseen_group_is_an_error_by_default(posterior):
    assert posterior.states("town") == ("a", "b", "c")
    with pytest.raises(sp.DataError, match=r"row 1: the 'town' 'd' was not in the training data"):
        posterior.predict({"town": ["a", "d"], "region": ["north"] * 2, "soil": [1, 2]}, "y")


def test_a_known_group_needs_nothing_but_its_label(posterior):
    mean, _ = exact("b", "north", -1.0)
    assert posterior.query("y", {"town": "b"}).mean == pytest.approx(mean, abs=0.03)
    with pytest.raises(sp.DataError, match="'soil' is the same throughout a 'town'"):
        posterior.query("y", {"town": "b", "soil": 3.0})
    with pytest.raises(sp.DataError, match="there is no 'town'"):
        posterior.query("y")
    with pytest.raises(sp.DataError, match="'soil'"):
        posterior.with_new_groups().query("y", {"town": "d", "region": "north"})


def test_numbered_groups_are_in_order():
    rows = TRAIN | {"town": [10, 10, 10, 2, 2, 0]}
    posterior = MODEL.fit(rows, seed=0)
    assert posterior.states("town") == (0, 2, 10)
    expected = exact("b", "north", -1.0)[0]
    assert posterior.draws(4000)["level"][:, 1].mean() == pytest.approx(expected, abs=0.03)


def test_a_group_lies_in_one_outer_group():
    with pytest.raises(sp.DataError, match="the 'town' 'a' must lie in exactly one 'region'"):
        MODEL.fit(TRAIN | {"region": ["south", *TRAIN["region"][1:]]})


def test_a_known_label_in_another_outer_group_is_refused(posterior, tmp_path):
    posterior.save(tmp_path / "towns.sepset")
    for fitted in posterior, sp.load(tmp_path / "towns.sepset", model=MODEL):
        with pytest.raises(sp.DataError, match="row 1: the 'town' 'a' must lie in exactly one"):
            fitted.predict({"town": ["a", "a"], "region": ["north", "south"]}, "y")


def test_the_prior_predictive_shares_a_groups_effect():
    cases = {"town": ["a", "a", "b"], "region": ["r"] * 3, "soil": [0.0] * 3}
    sets = np.array([frame["y"] for frame in MODEL.replicate(cases, 1500, seed=0)])
    expected = np.array([[5.25, 5, 4], [5, 5.25, 4], [4, 4, 5.25]])
    assert np.cov(sets.T) == pytest.approx(expected, rel=0.12)
