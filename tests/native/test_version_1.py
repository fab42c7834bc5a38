"""These files were written once, from the samples, and must open forever. Never replace them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from native_samples import GAPS, MEASURED, grouped

import sepset as sp
from sepset import estimators

STORED = Path(__file__).parent / "version-1"


def load(name, model=None):
    return sp.load(STORED / f"{name}.sepset", model)


def test_every_kind_of_node():
    network = load("network")
    kinds = [sp.Table, sp.Table, sp.Table, sp.Deterministic, sp.NoisyOr, sp.NoisyMax]
    assert list(map(type, network.nodes)) == kinds
    assert (
        repr((network.states("Größe"), network.states("Flag"))) == "((1, 2.5, inf), (False, True))"
    )
    assert network.about("Größe") == sp.About("Größe", "two\nlines 😀", (3, -4), ["s", "", "l"])
    assert [node.name for node in network.nodes if node.latent] == ["Flag"]
    assert network.experience("Text").tolist() == [0, 12.5]
    assert network.query("Both")["yes"] == pytest.approx(0.75 * 0.2)
    both = {"Flag": True, "Text": "1"}
    assert network.query("Or", both)["no"] == pytest.approx(0.9 * 0.3 * 0.8)
    worst = network.query("Max", {"Größe": 2.5, "Flag": True})
    assert dict(worst) == pytest.approx({"severe": 0.3, "none": 0.375, "mild": 0.325})


def test_a_markov_network_and_its_fit():
    assert load("markov").query("Coin")["h"] == pytest.approx(0.4)
    fitted = load("markov-fit")
    assert (fitted.prior, fitted.diagnostics.method) == (load("markov"), "penalised-likelihood")
    assert fitted.query("Coin")["h"] == pytest.approx(0.5508538074852374, abs=1e-12)


def test_an_exact_posterior():
    posterior = load("exact")
    assert posterior.query("Coin")["h"] == pytest.approx(4 / 6)
    # The quantiles of Beta(4, 2), to within the error of 2,000 draws.
    interval = posterior.query("Coin").credible_interval(0.9)["h"]
    assert interval == pytest.approx((0.3426, 0.9236), abs=0.03)
    assert posterior.update({"Coin": ["t"], "Call": [1]}).query("Coin")["h"] == pytest.approx(4 / 7)


def test_a_point_estimate():
    assert load("point").diagnostics.point_estimate
    assert load("point").query("Coin")["h"] == pytest.approx(3 / 4)


def test_a_sampled_posterior():
    posterior = load("sampled")
    belief = posterior.query("Coin", {"Call": 2})
    assert (belief["h"], belief.exact) == (pytest.approx(0.37094981619218603, abs=1e-12), False)
    assert posterior.leave_one_out(GAPS).rows == 5
    assert posterior.update(GAPS, seed=0).diagnostics.cases == 10


def test_a_mixed_network():
    network = load("mixed")
    assert network.variables == ("x", "v", "Kind", "Alarm", "y", "z")
    assert (network.lines("y").unscaled, network.about("x").title) == (True, "Dose")
    assert network.lines("z").coefficients.tolist() == [[1, 0.5], [-2, 0.5]]


def test_an_exact_mixed_posterior():
    posterior = load("mixed-exact")
    # The prior's precision is the identity, so this is ridge regression on the rows of kind "a".
    design = np.array([[1, 0], [1, 2], [1, 4]])
    line = np.linalg.solve(design.T @ design + np.eye(2), design.T @ MEASURED["y"][::2])
    assert posterior.query("y", {"Kind": "a", "x": 3}).mean == pytest.approx(line @ [1, 3])
    assert posterior.update(MEASURED, seed=0).diagnostics.cases == 12


def test_a_sampled_mixed_posterior_still_knows_its_functions():
    fit = load("mixed-sampled", grouped())._fit
    assert (fit.diagnostics.method, fit.groups["Kind"].states) == ("nuts", ("a", "b"))
    assert fit.sampled["level"].mean(axis=(0, 1)) == pytest.approx(
        [46.2 / 20, -25.8 / 35], abs=0.05
    )
    assert fit.rows.values["y"].tolist() == MEASURED["y"]


def test_a_text_classifier():
    # Each of three terms has 2 / 10 under the first class, and 1 / 12 under the second.
    model = load("text-classifier")
    food, spam = model.predict_proba(["CAFE\u0301 noir"])[0]
    assert (model.classes_.tolist(), food / spam) == (["food", "spam"], pytest.approx(2.4**3))


def test_a_network_classifier():
    probs = load("network-classifier").predict_proba(pd.DataFrame({"Call": ["h"]}))
    assert probs[0] == pytest.approx([3 / 5, 2 / 5])


def test_a_chain_crf():
    first, second = load("chain-crf").predict_marginals([[["a"], {"b": 2.0}]])[0]
    assert (first["X"], second["Y"]) == pytest.approx((0.6640645080052677, 0.6758004543152386))


def test_an_entity_tagger():
    tagger, sentences = load("entity-tagger"), [["Mr.", "Zoë", "Ng", "left", "."], ["Ng", "won"]]
    for links, expected in [(True, [0.63476623, 0.68978519]), (False, [0.59590289, 0.51133061])]:
        entities = tagger.set_params(links=links).tag(sentences)
        assert [entity[:2] for entity in entities] == [("Zoë Ng", "PER"), ("Ng", "PER")]
        assert [entity.confidence for entity in entities] == pytest.approx(expected)


def test_every_estimator_has_a_sample():
    held = {type(load(path.stem)).__name__ for path in STORED.glob("*") if "mixed" not in path.stem}
    assert held >= set(estimators.MODULES)
