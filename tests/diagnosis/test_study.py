import math

import pytest

import sepset as sp
from examples import pathfinder


def test_the_study_on_a_few_cases(data):
    network = sp.load(data / "networks" / "pathfinder.bif.gz")
    naive = pathfinder.naive_bayes(network)
    for name in ("F5", "F40", "F97"):
        joint = network.query(["Fault", name]).probs
        assert naive.query(["Fault", name]).probs == pytest.approx(joint)
    found = pathfinder.study(network, sizes=[300], test_cases=1000).sort_index()
    expert = found.xs(("expert", "with zeros"), level=[1, 2])
    assert expert["accuracy"]["network"] == pytest.approx(0.99, abs=0.01)
    assert 0.95 < expert["accuracy"]["naive Bayes"] < expert["accuracy"]["network"]
    assert (found.xs((300, "with zeros"), level=[1, 2])["log score"] == -math.inf).all()
    assert (found.xs((300, "with a prior"), level=[1, 2])["truth ruled out"] == 0).all()
