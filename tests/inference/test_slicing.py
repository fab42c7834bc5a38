"""Plans that pass the memory budget are cut into slices, and those that are too slow refused."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from enumeration import Enumerated, log_sum, models
from hypothesis import given, settings
from hypothesis import strategies as st
from inference import test_enumeration as verbs
from lattices import potts

import sepset as sp
from sepset.engine import batch, best
from sepset.engine.dense import planning, slices, sums
from sepset.engine.derivatives import log_derivatives
from sepset.inference import sliced
from sepset.limits import watched_by

CHECKS = {
    "marginals": lambda case: verbs.test_marginals_and_queries.hypothesis.inner_test(case),
    "joint": lambda case: verbs.test_joint_queries.hypothesis.inner_test(case),
    "total": lambda case: verbs.test_log_prob_and_log_partition.hypothesis.inner_test(case),
    "best": lambda case: verbs.test_most_probable.hypothesis.inner_test(False, case, False, 9),
    "summed": lambda case: verbs.test_most_probable.hypothesis.inner_test(False, case, True, 9),
    "rows": lambda case: verbs.test_predict_and_log_prob_of_a_table.hypothesis.inner_test(
        case, 3, False
    ),
    "sample": lambda case: verbs.test_samples_follow_the_posterior.hypothesis.inner_test(case),
    "pairs": lambda case: check_pairs(case),
}


def check_pairs(case):
    evidence, (first, *others) = case.evidence(), case.some_names(1)
    if others and case.possible(evidence):
        others, position = sorted(others), case.names.index
        found = case.model._exact.pairs([position(first)], list(map(position, others)), evidence)
        expected = np.hstack([case.posterior([first, other], evidence) for other in others])
        verbs.assert_same_probs(found, expected)


def complete(sizes, zeros=0.0):
    """A Markov network with a table on every pair of variables."""
    random = np.random.default_rng(0)
    states = {f"v{i}": [f"s{j}" for j in range(size)] for i, size in enumerate(sizes)}
    tables = []
    for pair in itertools.combinations(states, 2):
        table = random.lognormal(0, 0.5, [len(states[name]) for name in pair])
        table[1:] *= random.random(table[1:].shape) >= zeros
        tables.append((list(pair), table))
    model = sp.MarkovNetwork(states, *(sp.Factor(*table) for table in tables))
    return Enumerated(model, states, tables, random)


def directed_grid(side):
    random, nodes = np.random.default_rng(0), []
    for i, j in itertools.product(range(side), repeat=2):
        parents = [f"x{a}_{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
        table = random.dirichlet(np.ones(3), (3,) * len(parents))
        nodes.append(sp.Table(f"x{i}_{j}", list("abc"), table, parents))
    return sp.BayesianNetwork(*nodes)


def flat(marginals):
    return np.concatenate([belief.probs for belief in marginals.values()])


@pytest.fixture
def runs(monkeypatch):
    """The log total of each slice that is run."""
    totals, evaluate = [], slices.evaluate_into

    def recorded(*arguments):
        totals.append((workspace := evaluate(*arguments)).log_total)
        return workspace

    monkeypatch.setattr(slices, "evaluate_into", recorded)
    return totals


@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=50)
@given(models(most_variables=6), st.integers(0, 2))
def test_any_slices_of_any_tree_agree_with_enumeration(check, case, cuts):
    def shuffled_and_cut(part, roles, demand, _):
        plan = planning.Plan(part, roles, demand, planning.cheap_tree(part, roles, 0.0))
        steps = planning.annealed(plan.tree, part, np.full(4, 9.0), cuts)
        choices = np.flatnonzero((part.sizes > 1) & (plan.maximised | ~plan.maximised.any()))
        plan = plan._replace(sliced=tuple(case.random.permutation(choices)[:cuts].tolist()))
        return plan._replace(tree=planning.replayed(plan.one_slice, plan.maximised, steps))

    with pytest.MonkeyPatch.context() as patch:
        for module in ("inference.sliced", "inference.sampling", "engine.batch"):
            patch.setattr(f"sepset.{module}.planned", shuffled_and_cut)
        for module in (sliced, batch):
            patch.setattr(module, "LIGHT", -math.inf)
        patch.setattr(best, "_tables_will_do", lambda *_: True)
        CHECKS[check](case)


@pytest.mark.parametrize("zeros", [0.0, 0.1])
@pytest.mark.parametrize("check", CHECKS)
def test_a_tiny_budget_agrees_with_enumeration(monkeypatch, runs, check, zeros):
    monkeypatch.setattr(verbs, "assume", lambda _: None)
    case = complete([4, 3, 4, 3, 4, 3, 4], zeros)
    case.evidence = lambda *_: {"v1": sp.Likelihood({"s0": 0.2, "s1": 0.7, "s2": 0.1})}
    with sp.limits(memory="25kB"):
        assert case.model.cost().slices > 1
        CHECKS[check](case)
    assert len(runs) > 1


def test_summed_variables_are_sliced_for_a_few_targets():
    case = complete([3] * 9)
    logs = case.log_marginal(["v2", "v0"])
    with sp.limits(memory="30kB"):
        found = case.model.most_probable(targets=["v2", "v0"], k=20)
    verbs.assert_same_logs([score for _, score in found], np.sort(logs, None)[::-1] - log_sum(logs))
    for states, score in found:
        entry = tuple(int(state[1]) for state in states.values())
        verbs.assert_same_logs(score, logs[entry] - log_sum(logs))


def test_slices_that_zeros_rule_out_are_not_run(runs):
    states = dict.fromkeys("abcdef", range(6))
    unequal = (sp.Factor(pair, 1 - np.eye(6)) for pair in itertools.combinations(states, 2))
    network = sp.MarkovNetwork(states, *unequal)
    with sp.limits(memory="16kB"):
        assert network.log_partition() == pytest.approx(math.log(math.factorial(6)))
    assert len(runs) in (6 * 5, 6 * 5 * 4)


def test_evidence_that_only_the_slices_find_impossible():
    states = dict.fromkeys("abcdefg", range(7))
    unequal = (sp.Factor(pair, 1 - np.eye(7)) for pair in itertools.combinations(states, 2))
    network, crowded = sp.MarkovNetwork(states, *unequal), {key: {0, 1, 2} for key in "abcd"}
    with sp.limits(memory="50kB"):
        assert network.log_partition(crowded) == -math.inf
        for verb in (network.marginals, lambda given: network.sample(1, given)):
            with pytest.raises(sp.ImpossibleEvidence) as caught:
                verb(crowded)
            assert caught.value.findings == crowded


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(planning, "_CACHED_BYTES", 0)
    monkeypatch.setattr(sliced, "_WORTH_THREADS", 0)
    network, answers = complete([2] * 19).model, []
    for threads in (1, 3):
        with sp.limits(memory="8MB", threads=threads):
            assert network.cost().memory < 8e6 / 2
            rows = network.predict({"v0": ["s0", "s1", None]}, "v5").probs("v5")
            answers.append((flat(network.marginals()), rows, network.sample(50, seed=0)))
    for alone, shared in zip(*answers, strict=True):
        assert np.array_equal(alone, shared)


def test_memory_stays_within_the_budget():
    network = complete([2] * 20).model
    expected = flat(network.marginals())
    with sp.limits(memory="3MB", threads=4):
        tracemalloc.start()
        found = flat(network.marginals())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 1.3 * 3e6
    assert found == pytest.approx(expected, rel=1e-10)


def test_an_interrupt_stops_the_slices_and_leaves_no_trace(monkeypatch):
    case, started, share = complete([3] * 9), itertools.count(), sums._share

    def interrupted(*arguments):
        if next(started) == 2:
            raise KeyboardInterrupt
        return share(*arguments)

    monkeypatch.setattr(sums, "_share", interrupted)
    with sp.limits(memory="30kB"):
        with pytest.raises(KeyboardInterrupt):
            case.model.log_partition()
        assert next(started) == 3
        verbs.assert_same_logs(case.model.log_partition(), log_sum(case.log_weights()))


def test_derivatives_are_summed_over_slices(runs):
    exact = complete([4] * 7, zeros=0.1).model._exact
    question = exact.question({"v0": {"s0", "s2"}}, [], 0)
    expected = log_derivatives(exact.factors, question)
    with sp.limits(memory="50kB"):
        verbs.assert_same_logs(log_derivatives(exact.factors, question), expected)
    assert len(runs) > 2


def test_a_mixture_is_answered_member_by_member(monkeypatch):
    network = directed_grid(2).uncertain(5)
    rows = network.sample(30, seed=0).astype(object)
    posterior = network.fit(rows.mask(np.eye(30, 4, dtype=bool)), seed=0, draws=40)
    given = {"x1_1": "a"}
    expected = flat(posterior.marginals(given)), posterior.log_prob(given)

    def no_room(*_):
        raise sp.TooLarge("no room for lanes")

    monkeypatch.setattr(posterior._exact, "plan", no_room, raising=False)
    assert not posterior._exact.exact
    assert flat(posterior.marginals(given)) == pytest.approx(expected[0], rel=1e-10)
    assert posterior.log_prob(given) == pytest.approx(expected[1], rel=1e-10)
    with sp.limits(memory=100), pytest.raises(sp.TooLarge) as caught:
        posterior.most_probable(given)
    assert "approximate" not in str(caught.value)


def test_a_slow_plan_is_refused_with_its_cost_and_the_ways_on():
    network = complete([2] * 16).model
    with sp.limits(memory="100kB", seconds=1e-4):
        cost = network.cost()
        with pytest.raises(sp.TooLarge, match=r"needs .* MB, or about .* s in slices") as caught:
            network.marginals()
    assert (caught.value.seconds, caught.value.budget) == (cost.seconds, 100_000)
    assert "SEPSET_SECONDS" in str(caught.value)


@pytest.mark.parametrize(
    ("verb", "offers"),
    [
        (lambda network: network.query("x5_5"), 1),
        (lambda network: network.most_probable({"x5_5": "a"}), 1),
        (lambda network: network.log_prob({"x5_5": "a"}), 1),
        (lambda network: network.predict({"x5_5": ["a"]}), 1),
        (lambda network: network.sample(1, {"x5_5": "a"}), 0),
        (lambda network: sp.diagnose(network, "x0_0", {"x5_5": "a"}), 0),
        (lambda network: network.evaluate({"x5_5": ["a"]}), 0),
        (lambda network: network.evaluate({"x5_5": ["a"]}, "x5_5"), 0),
        (lambda network: sp.plots.network(network, given={}), 0),
    ],
)
def test_only_verbs_with_an_approximate_method_offer_it(verb, offers):
    with sp.limits(memory="40kB", seconds=1e-5), pytest.raises(sp.TooLarge) as caught:
        verb(directed_grid(6))
    assert "time limit" in str(caught.value)
    assert str(caught.value).count('method="approximate"') == offers


def test_a_refusal_comes_before_the_part_that_is_affordable(runs):
    network, given = potts(8, 3, 1.0, seed=0), {f"v{i}": 0 for i in range(8)}
    with sp.limits(memory="150kB", seconds=0.004):
        for verb in (
            lambda: network.most_probable(given, network.variables[::3]),
            lambda: network.log_prob(given),
            lambda: network.log_prob({name: [0] for name in given}),
        ):
            with pytest.raises(sp.TooLarge):
                verb()
        assert not runs
        network.log_partition(given)
    assert len(runs) > 1


def test_a_watcher_can_stop_the_work_between_slices(runs):
    def check():
        if len(runs) == 2:
            raise TimeoutError

    with watched_by(check), sp.limits(memory="30kB"), pytest.raises(TimeoutError):
        complete([3] * 9).model.log_partition()
    assert len(runs) == 2


@pytest.mark.parametrize("seconds", [0, -1, math.nan, "soon"])
def test_a_bad_time_limit(seconds):
    with pytest.raises(sp.DataError, match="time limit"), sp.limits(seconds=seconds):
        pass
