"""Softened copies have no zeros that a finding could meet, and keep all else."""

import numpy as np
import pytest
from enumeration import models
from hypothesis import given, settings

import sepset as sp

NO_YES = ["no", "yes"]
ABOUT = sp.About("A sign", "Seen or not", (3, 4))


def with_a_zero(*more, **options):
    return sp.BayesianNetwork(
        sp.Table("D", ["A", "B"], [0.3, 0.7]),
        sp.Table("S", ["x", "y", "z"], [[0.2, 0.3, 0.5], [0.75, 0.25, 0]], ["D"], **options),
        *more,
        about=sp.About("A clinic"),
    )


@settings(max_examples=40)
@given(models(most_variables=4))
def test_every_assignment_becomes_possible(truth):
    soft = truth.model.softened(names=truth.names)
    if truth.directed:
        for name in truth.names:
            assert soft.table(name).min() > 0
            assert soft.table(name).sum(axis=-1) == pytest.approx(1)
    else:
        for old, new in zip(truth.model.factors, soft.factors, strict=True):
            kept = old.values > 0
            assert np.array_equal(new.values[kept], old.values[kept])
            assert new.values.min() > 0
            assert (new.values[~kept] <= min(old.values[kept].min(), old.values.max() * 1e-3)).all()
    assert soft.softened() == soft


def test_only_rows_with_zeros_change():
    network = with_a_zero(experience=[5, 9], latent=True, about=ABOUT)
    soft = network.softened(0.04)
    assert soft.table("S")[0].tolist() == [0.2, 0.3, 0.5]
    assert soft.table("S")[1] == pytest.approx([0.72, 0.24, 0.04])
    assert soft.experience("S").tolist() == [5, 9]
    assert (soft.about("S"), soft.about(), soft.nodes[1].latent) == (ABOUT, network.about(), True)
    assert network.table("S")[1, 2] == 0
    assert network.softened(names="D") == network


def test_a_wide_row_keeps_half_its_weight():
    network = sp.BayesianNetwork(sp.Table("Word", range(5001), np.eye(1, 5001)[0]))
    assert network.softened().table("Word")[:2] == pytest.approx([0.5, 1e-4])


def test_logic_stays_unless_it_is_named():
    asia = sp.examples.asia()
    assert asia.softened() == asia
    assert asia.softened(names="either").table("either")[1, 1] == pytest.approx([0.001, 0.999])


def test_a_noisy_node_gets_a_leak_and_causes_that_can_fail():
    causes = [sp.Table(name, NO_YES, [0.5, 0.5]) for name in "AB"]
    soft = sp.BayesianNetwork(*causes, sp.NoisyOr("E", NO_YES, {"A": 1.0, "B": 0.8})).softened()
    assert isinstance(soft.nodes[2], sp.NoisyMax)
    assert soft.table("E")[..., 0] == pytest.approx(0.999 * np.outer([1, 0.001], [1, 0.2]))


def test_names_pick_a_markov_networks_factors():
    factors = sp.Factor("A", [0, 20]), sp.Factor("B", [0, 20])
    soft = sp.MarkovNetwork({"A": NO_YES, "B": NO_YES}, *factors).softened(names="B")
    assert [factor.values.tolist() for factor in soft.factors] == [[0, 20], [0.02, 20]]


ROWS = {"D": list("AABBB"), "S": list("xzxyx")}


def test_an_exact_posterior_keeps_its_intervals():
    posterior = with_a_zero().uncertain(10).fit(ROWS)
    soft = posterior.softened()
    assert soft.experience("S").tolist() == [12, 13]
    assert soft.table("S") == pytest.approx(posterior.mean_network().softened().table("S"))
    before, after = (m.query("D", {"S": "x"}).credible_interval()["A"] for m in (posterior, soft))
    assert after == pytest.approx(before, abs=0.02)
    assert soft.query("D", {"S": "z"})["B"] > 0


def test_a_point_estimate_loses_the_zeros_of_its_data():
    fitted = sp.learn(ROWS, [("D", "S")], method="maximum-likelihood")
    assert fitted.softened().table("S")[0] == pytest.approx([0.4995, 0.001, 0.4995])


def test_a_sampled_posterior_must_be_fitted_again():
    posterior = with_a_zero().uncertain(10).fit(ROWS | {"D": [*"AABB", None]}, seed=0)
    assert posterior.softened(names="D") is posterior
    with pytest.raises(sp.ModelError, match=r"prior\.softened\(\)"):
        posterior.softened()


def test_a_mixed_network_and_its_exact_posterior():
    network = with_a_zero(sp.LinearGaussian("X", prior=sp.NormalInverseGamma()))
    posterior = network.fit(ROWS | {"X": [0.1, 0.5, -1.0, 2.0, 0.3]})
    soft = posterior.softened()
    assert network.softened().table("S")[1, 2] == soft.table("S")[1, 2] == 0.001
    assert soft.log_prob({"X": 1.0}) == pytest.approx(posterior.log_prob({"X": 1.0}))
    with pytest.raises(sp.DataError, match="'X' has no table"):
        network.softened(names="X")


@pytest.mark.parametrize("floor", [0, -1, 0.6, float("nan"), "0.1", None])
def test_a_bad_floor_is_refused(floor):
    with pytest.raises(sp.ModelError, match="floor"):
        with_a_zero().softened(floor)
