import itertools
import json
import math
import pickle

import numpy as np
import pytest
from enumeration import log_sum, models
from hypothesis import given as for_all
from hypothesis import settings
from lattices import pigeonhole, potts

import sepset as sp
from sepset.cli.app import run
from sepset.engine.buckets.best import COMBINED, MAX_PRODUCT, MINI_BUCKET, good_assignment
from sepset.engine.buckets.plan import Budget
from sepset.engine.factors import MAXIMISED

METHODS = ["approximate", "loopy", "mini-bucket"]


def capped(model, strategy, largest_table, seconds, targets=None, given=None):
    exact = model._exact
    question = exact.question(given or {}, exact.positions(targets or model.variables), MAXIMISED)
    budget = Budget(seconds, 1e9, largest_table)
    return good_assignment(exact.factors, question, strategy, budget, np.random.default_rng(0))


@settings(max_examples=150)
@for_all(models())
def test_weights_are_true_and_the_bound_holds(case):
    given, targets = case.evidence(share=0.15), case.some_names(least=1)
    targets = targets if case.random.random() < 0.5 else case.names
    weights = case.log_marginal(targets, given)
    strategy = [COMBINED, MAX_PRODUCT, MINI_BUCKET][case.random.integers(3)]
    found = capped(case.model, strategy, 1, 0.004, targets, given)
    assert weights.max() <= found.upper + 1e-9
    if weights.max() > -math.inf:
        states = tuple(found.states[[case.names.index(name) for name in targets]])
        assert -math.inf < found.log_weight == pytest.approx(weights[states], abs=1e-9)
    else:
        assert found.log_weight == -math.inf


@settings(max_examples=40)
@for_all(models())
def test_a_small_model_gets_its_best_assignment(case):
    given, targets = case.evidence(), case.some_names(least=1)
    weights = case.log_marginal(targets, given)
    if weights.max() == -math.inf:
        with pytest.raises(sp.ImpossibleEvidence):
            case.model.most_probable(given, targets, method="approximate")
        return
    found = case.model.most_probable(given, targets, method="approximate", seed=0)
    [(assignment, log_prob)] = found
    assert list(assignment) == targets
    states = tuple(case.states[name].index(state) for name, state in assignment.items())
    assert found.log_weight == pytest.approx(weights.max()) == weights[states]
    assert log_prob == pytest.approx(weights.max() - log_sum(weights), abs=1e-9)
    assert found.gap == 0


@pytest.mark.parametrize(("side", "states", "zeros"), [(12, 2, 0), (7, 4, 0), (7, 4, 0.3)])
def test_the_search_finds_the_optimum_with_tiny_tables(side, states, zeros):
    model = potts(side, states, 5.0, seed=1, zeros=zeros)
    [(best, _)] = model.most_probable()
    found = capped(model, COMBINED, 16, 0.2)
    assert found.log_weight == pytest.approx(model.log_partition(best))
    assert found.moves


@pytest.mark.parametrize("name", ["Grids_26", "Promedas_70", "Segmentation_12", "Segmentation_13"])
def test_published_assignments_are_matched(data, name, monkeypatch):
    monkeypatch.setattr("sepset.inference.approximate.best._log_prob", lambda *_: None)  # Unused.
    stem = data / "uai" / "map" / f"{name}.uai"
    model = sp.load(f"{stem}.gz")
    states = map(int, stem.with_suffix(".uai.MAP").read_text().split()[2:])
    theirs = {v: model.states(v)[s] for v, s in zip(model.variables, states, strict=True)}
    given = sp.load_evidence(f"{stem}.evid", model)
    [(ours, _)] = model.most_probable(given, method="approximate", seed=0)
    assert ours.items() >= given.items()
    assert model.log_partition(ours) >= model.log_partition(theirs) - 1e-9


@pytest.mark.parametrize("method", ["approximate", "mini-bucket"])
def test_the_result_says_what_is_uncertain(method):
    model = potts(14, 2, 2.0, seed=0)
    found = model.most_probable(method=method, seconds=0.03, seed=0)
    [(assignment, log_prob)], [(best, _)] = found, model.most_probable()
    assert not found.exact
    assert not log_prob.exact
    assert "mini-bucket" in repr(found)
    assert found.log_weight == pytest.approx(model.log_partition(assignment))
    assert found.gap > 0
    assert found.log_weight + found.gap >= model.log_partition(best)
    assert log_prob.bounds[0] < model.log_prob(assignment) < log_prob.bounds[1]
    assert found == model.most_probable(method=method, seconds=0.03, seed=0)
    assert pickle.loads(pickle.dumps(found)).gap == found.gap


def test_the_command_says_what_is_uncertain(capsys, tmp_path):
    potts(14, 2, 2.0, seed=0).save(path := tmp_path / "grid.uai")
    found = sp.load(path).most_probable(method="approximate", seconds=0.03, seed=0)
    low, high = found[0][1].bounds
    command = ["query", str(path), "--best=1", "--approximate", "--budget=0.03", "--seed=0"]
    assert run([*command, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    [entry] = document["best"]
    assert (document["exact"], entry["gap"]) == (False, found.gap)
    assert entry["approximation"]["bounds"] == [low, high]
    assert document["approximation"]["method"] == found.approximation.method
    assert run(command) == 0
    shown = capsys.readouterr().out
    assert f"{low:.4f} to {high:.4f}" in shown
    assert f"up to {found.gap:.4g} higher" in shown


def test_max_product_breaks_ties_together():
    names = list("abcdef")
    pairs = sp.Factor.many(itertools.pairwise(names), 1 - np.eye(2))
    found = sp.MarkovNetwork(dict.fromkeys(names, (0, 1)), pairs).most_probable(method="loopy")
    assert list(found[0][0].values()) in ([0, 1] * 3, [1, 0] * 3)
    assert found[0][1] == pytest.approx(math.log(0.5))
    assert (found.approximation.method, found.gap) == ("loopy", 0)


def test_max_product_says_when_it_has_not_settled():
    with pytest.warns(sp.NotConverged, match="loopy"):
        found = potts(14, 2, 8.0, seed=0).most_probable(method="loopy", seconds=0.02)
    assert not found.approximation.converged


def test_a_wide_noisy_or_is_summed_inside_each_weight():
    causes = [sp.Table(f"c{i}", ["no", "yes"], [0.99, 0.01]) for i in range(60)]
    strengths = {cause.name: 0.3 + i / 100 for i, cause in enumerate(causes)}
    model = sp.BayesianNetwork(*causes, sp.NoisyOr("e", ["no", "yes"], strengths, leak=0.001))
    [(best, log_prob)] = model.most_probable({"e": "yes"})
    found = model.most_probable({"e": "yes"}, method="approximate", seconds=0.2, seed=0)
    assert found == [(best, pytest.approx(log_prob))]


@pytest.mark.parametrize("method", METHODS)
def test_an_impossible_assignment_is_never_returned(method):
    with pytest.raises(sp.TooLarge, match="no possible assignment was found"):
        pigeonhole(12).most_probable(method=method, seconds=0.02)


def test_what_cannot_be_done_is_refused():
    model = potts(30, 2, 1.0, seed=0)
    with pytest.raises(sp.DataError, match="k=1"):
        model.most_probable(k=2, method="approximate")
    with pytest.raises(sp.DataError, match="'gibbs'"):
        model.most_probable(method="gibbs")
    with pytest.raises(sp.TooLarge, match="name more of them as targets"):
        model.most_probable(targets="v0", method="approximate", seconds=0.05)
