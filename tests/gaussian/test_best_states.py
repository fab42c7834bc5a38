import numpy as np
import pytest
from gaussian.dense import Dense, gappy
from scipy import stats

import sepset as sp

LG = sp.LinearGaussian


@pytest.mark.parametrize("seed", range(6))
def test_best_states_match_enumeration(seed):
    dense = Dense(seed)
    case = gappy(dense.network, 1, seed, share=0.6).iloc[0].to_dict() | {"d0": None}
    soft = np.array([0.2, 3.0, 0.0])
    given = case | {"d0": sp.Likelihood(dict(enumerate(soft[: dense.sizes[0]])))}
    with np.errstate(divide="ignore"):
        weights = dense.given(case, {"d0": soft})[1].reshape(dense.sizes)
    for names, table in [(["d0", "d1", "d2", "d3"], weights), (["d1", "d3"], weights.sum((0, 2)))]:
        found = dense.network.most_probable(given, iter(names), k=5)
        expected = np.sort(table[table > 0])[::-1][:5]
        assert np.exp([log for _, log in found]) == pytest.approx(expected)
        assert [table[tuple(map(own.get, names))] for own, _ in found] == pytest.approx(expected)


def test_the_best_path_of_a_long_chain_with_measurements():
    steps, moves = 300, np.array([[0.9, 0.1], [0.2, 0.8]])
    nodes = [sp.Table("s0", [0, 1], [0.5, 0.5])]
    nodes += [sp.Table(f"s{i}", [0, 1], moves, [f"s{i - 1}"]) for i in range(1, steps)]
    nodes += [LG(f"y{i}", [0, 1], sd=0.7, parents=[f"s{i}"]) for i in range(steps)]
    network, values = sp.BayesianNetwork(*nodes), np.random.default_rng(0).normal(0.5, 1, steps)
    densities = stats.norm.logpdf(values[:, None], [0, 1], 0.7)
    scores, paths = np.log(0.5) + densities[0], [[0], [1]]
    for own in densities[1:]:
        options = scores[:, None] + np.log(moves) + own
        scores, paths = options.max(0), [[*paths[b], s] for s, b in enumerate(options.argmax(0))]
    given = {f"y{i}": value for i, value in enumerate(values)}
    ((best, log),) = network.most_probable(given)
    assert [best[f"s{i}"] for i in range(steps)] == paths[scores.argmax()]
    assert log == pytest.approx(scores.max() - network.log_prob(given))


@pytest.mark.parametrize("sd", [1, 0.01, 1e-3])
def test_narrow_sensors_that_contradict_each_other_leave_the_prior(sd):
    network = sp.BayesianNetwork(
        sp.Table("a", [0, 1], [0.3, 0.7]),
        sp.Deterministic("b", [0, 1], lambda a: a),
        LG("x", [0, 1], sd=sd, parents=["a"]),
        LG("y", [0, 1], sd=sd, parents=["b"]),
    )
    assert network.most_probable({"x": 0.0, "y": 1.0}, k=3) == [
        ({"a": 1, "b": 1}, pytest.approx(np.log(0.7))),
        ({"a": 0, "b": 0}, pytest.approx(np.log(0.3))),
    ]
    assert network.most_probable({"x": 0.0, "b": 1}) == [
        ({"a": 1, "b": 1}, pytest.approx(0, abs=1e-9))
    ]


@pytest.mark.parametrize("given", [{"x": 1.0}, {"y": 1.0}])
def test_best_states_of_a_prior_predictive(given):
    prior = sp.NormalInverseGamma([[0], [2]], 5, 3, 2)
    network = sp.BayesianNetwork(
        sp.Table("g", [0, 1], [0.3, 0.7], experience=4),
        LG("x", parents=["g"], prior=prior),
        LG("y", 0, {"x": 1}, 1),
    )
    found = {own["g"]: np.exp(log) for own, log in network.most_probable(given, k=2)}
    assert found == pytest.approx(dict(network.query("g", given)))
