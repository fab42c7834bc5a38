"""Approximate answers through every verb and command: labelled, repeatable, and refused clearly."""

import itertools
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dense_models import flat, spin_glass

import sepset as sp
from sepset.cli.app import run
from sepset.inference.approximate.answerer import Approximate

METHODS = ["approximate", "loopy", "importance", "gibbs"]
QUICK = {"seconds": 0.06, "seed": 0}
SAVED = Path(__file__).parents[1] / "native" / "version-1"
SICK = {"dysp": "yes", "xray": "yes"}


@pytest.mark.parametrize("method", METHODS)
def test_every_result_says_that_it_is_approximate(method):
    asia, how = sp.examples.asia(), {"method": method, **QUICK}
    results = [
        asia.query("lung", SICK, **how),
        asia.query(["lung", "tub"], SICK, **how),
        asia.marginals(SICK, **how)["lung"],
        asia.log_prob(SICK, **how),
        asia.log_prob([SICK], **how),
        asia.log_prob(SICK, ignore=["xray"], **how),
        asia.predict([SICK], "lung", **how),
        spin_glass(3, 0.3).log_partition(**how),
    ]
    results.append(results[4][0])
    for result in [*results, *pickle.loads(pickle.dumps(results))]:
        assert result.exact is False
        assert f"approximate: {result.approximation.method}" in repr(result)
    assert asia.query("lung", SICK).approximation is None


def test_the_parts_of_a_table_of_scores_keep_their_own_errors():
    rows = sp.examples.asia().log_prob([SICK, {}], method="importance", **QUICK)
    first, second = rows.errors
    assert first > second == 0
    assert [row.error for row in rows] == [first, second]
    assert rows[::-1].errors.tolist() == [second, first]
    assert pickle.loads(pickle.dumps(rows)).errors.tolist() == [first, second]
    assert "ab"[rows.argsort()[0]] == "a"


def test_a_picture_shows_a_failed_check():
    with pytest.warns(sp.NotConverged):
        belief = spin_glass(4, 5.0).query("x0", method="loopy", seconds=1e-6)
    assert "not exact" in belief._repr_svg_()
    assert "NOT CONVERGED" in belief._repr_svg_()


def test_a_joint_table_has_errors_and_only_proved_zeros():
    asia, targets = sp.examples.asia(), ["either", "lung", "smoke"]
    found, truth = (
        asia.query(targets, SICK, method="gibbs", seconds=0.4, seed=0),
        asia.query(targets, SICK),
    )
    for states, probability in truth.items():
        assert abs(found[states] - probability) <= 4 * found.errors[states]
        assert (found[states] == 0) == (probability == 0)
    with pytest.raises(sp.TooLarge, match="fewer targets"):
        spin_glass().query([f"x{i}" for i in range(10)], method="loopy")


@pytest.fixture
def budgets(monkeypatch):
    """The seconds that each run is given."""
    given, found = [], Approximate.found

    def noted(self, question, seconds):
        given.append(seconds)
        return found(self, question, seconds)

    monkeypatch.setattr(Approximate, "found", noted)
    return given


def test_a_joint_table_spends_nothing_on_states_that_the_evidence_excludes(budgets):
    sp.examples.asia().query(["dysp", "xray", "lung"], SICK, method="loopy", seconds=3)
    assert budgets == [1, 1, 1]


def test_a_row_that_comes_again_is_answered_once(budgets):
    asia, rows = sp.examples.asia(), [SICK, {"dysp": "no"}, SICK] * 200
    found = asia.predict(rows, "lung", method="loopy", seconds=3).probs("lung")
    assert budgets == [3, 3]
    alone = [asia.query("lung", row, method="loopy").probs.tolist() for row in rows[:3]]
    assert found.tolist() == alone * 200


def test_a_fruitless_search_names_its_row():
    """With x0 = 1 there are five pigeons for four holes."""
    names, differ = list("abcde"), [np.ones((4, 4)), 1 - np.eye(4)]
    pairs = [sp.Factor(["x0", *pair], differ) for pair in itertools.combinations(names, 2)]
    model = sp.MarkovNetwork({"x0": (0, 1), **dict.fromkeys(names, range(4))}, *pairs)
    with pytest.raises(sp.TooLarge, match=r"row 2: .* could not prove"):
        model.predict({"x0": [0, 0, 1, 1]}, "a", method="importance", **QUICK)
    joint = model.query(["x0", "a"], method="importance", seconds=0.15, seed=0)
    assert (
        abs(joint.probs - [[0.25], [0]]).ravel() <= [4 * e for e in joint.errors.values()]
    ).all()
    assert joint.probs[1].max() < 1e-300


@pytest.mark.parametrize("method", ["approximate", "importance", "gibbs"])
def test_a_row_depends_on_the_seed_and_not_on_threads_or_other_rows(method):
    model, rows = spin_glass(4, 0.5), [{"x0": 0}, {"x0": 1, "x3": 0}, {"x0": 0}]
    how = {"method": method, **QUICK}
    with sp.limits(threads=3):
        table = model.predict(rows, "x5", **how)
    with sp.limits(threads=1):
        alone = [model.query("x5", row, **how) for row in rows]
    assert table.probs("x5").tolist() == [belief.probs.tolist() for belief in alone]
    assert table.errors("x5").tolist() == [list(belief.errors.values()) for belief in alone]
    assert model.query("x5", rows[0], **how | {"seed": 1})[0] != alone[0][0]


def test_tables_mark_impossible_rows_and_name_the_method():
    asia, cases = sp.examples.asia(), pd.DataFrame({"either": ["yes", "no"], "lung": ["yes"] * 2})
    frame = asia.predict(cases, "smoke", impossible="null", method="loopy").to_frame()
    assert frame["impossible"].tolist() == [False, True]
    assert frame["smoke=yes"][0] == pytest.approx(10 / 11)
    assert frame["approximation"][0].startswith("loopy")
    assert asia.log_prob(cases, method="gibbs", **QUICK)[1] == -np.inf
    assert len(asia.predict(cases[:0], "smoke", method="gibbs").to_frame()) == 0
    with pytest.raises(sp.ImpossibleEvidence, match="row 1"):
        asia.predict(cases, "smoke", method="loopy")


def test_impossible_evidence_is_named_when_it_is_proved():
    conflict = {"either": "yes", "tub": "no", "lung": "no"}
    with pytest.raises(sp.ImpossibleEvidence) as caught:
        sp.examples.asia().marginals({"smoke": "yes", **conflict}, method="approximate")
    assert caught.value.findings == conflict


def test_a_markov_probability_carries_the_errors_of_both_totals():
    model, case = spin_glass(4), {"x0": 1, "x9": 0}
    found = model.log_prob(case, method="importance", **QUICK)
    assert abs(found - model.log_prob(case)) < 4 * found.error < 0.2
    assert pickle.loads(pickle.dumps(found)).approximation == found.approximation


def test_interventions_apply():
    student, do = sp.examples.student(), {"Grade": "A"}
    found = student.marginals(do=do, method="approximate")
    np.testing.assert_allclose(flat(found), flat(student.marginals(do=do)))


def test_an_exact_posterior_answers_without_intervals():
    posterior = sp.load(SAVED / "exact.sepset")
    name = posterior.variables[0]
    belief = posterior.query(name, method="loopy")
    np.testing.assert_allclose(belief.probs, posterior.query(name).probs)
    with pytest.raises(sp.DataError, match="no credible intervals"):
        belief.credible_interval()


def test_models_that_are_not_one_discrete_network_are_refused():
    posterior = sp.load(SAVED / "sampled.sepset")
    with pytest.raises(sp.DataError, match="mean_network"):
        posterior.marginals(method="loopy")
    mixed = sp.BayesianNetwork(sp.LinearGaussian("x", 0.0, sd=1.0))
    for verb in (mixed.marginals, mixed.log_prob):
        with pytest.raises(sp.DataError, match="discrete variables"):
            verb({"x": 1.0}, method="approximate")


def test_a_mixed_prediction_has_no_standard_errors():
    mixed = sp.BayesianNetwork(sp.LinearGaussian("x", 0.0, sd=1.0))
    prediction = mixed.predict([{"x": 1.0}], "x")
    assert prediction.errors("x") is None
    with pytest.raises(sp.SepsetError, match="'y' was not a target"):
        prediction.errors("y")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gibs"}, "did you mean 'gibbs'"),
        ({"seconds": 1}, "approximate"),
        ({"method": "loopy", "seconds": 0}, "above 0"),
        ({"method": "loopy", "seconds": float("nan")}, "above 0"),
        ({"method": "loopy", "seconds": "3"}, "above 0"),
        ({"method": "loopy", "seconds": True}, "above 0"),
        ({"method": "gibbs", "seed": -1}, "seed"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(sp.DataError, match=message):
        sp.examples.student().marginals(**options)


def test_the_commands_label_their_answers(capsys, tmp_path):
    query = ["query", "asia", "-g", "dysp=yes", "-t", "lung", "--budget", "0.06", "--seed", "0"]
    assert run([*query, "--method", "gibbs", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    belief = sp.examples.asia().query("lung", {"dysp": "yes"}, method="gibbs", **QUICK)
    assert (document["exact"], document["approximation"]["method"]) == (False, "gibbs")
    assert (document["marginals"], document["errors"]) == (
        {"lung": belief},
        {"lung": belief.errors},
    )
    assert run([*query, "--method", "importance", "--joint", "-t", "tub"]) == 0
    shown = capsys.readouterr().out
    assert "standard error" in shown.splitlines()[0]
    assert "These are approximate: importance" in shown
    (cases := tmp_path / "cases.csv").write_text("dysp\nyes\n")
    assert (
        run(["predict", "asia", str(cases), "-t", "lung", "--approximate", "--budget", "0.06"]) == 0
    )
    out, err = capsys.readouterr()
    assert "approximation" in out.splitlines()[0]
    assert "approximate" in err
    assert run(query) == 2
    assert "needs --approximate" in capsys.readouterr().err


def test_one_run_answers_all_of_the_commands_targets(capsys, budgets):
    query = ["query", "asia", "-g", "dysp=yes", "-t", "lung", "-t", "dysp", "--method", "loopy"]
    assert run([*query, "--budget", "1e300", "--json"]) == 0
    assert budgets == [1e9]
    document = json.loads(capsys.readouterr().out)
    belief = sp.examples.asia().query("lung", {"dysp": "yes"}, method="loopy")
    assert document["marginals"] == {"lung": belief, "dysp": {"yes": 1, "no": 0}}
    assert document["approximation"]["iterations"] == belief.approximation.iterations
    assert run([*query, "--budget", "0"]) == 1
    assert "above 0" in capsys.readouterr().err
