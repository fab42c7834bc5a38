"""Derivatives and flips, against the joint table of the model with one entry changed."""

import math
from dataclasses import replace

import numpy as np
import pytest
from enumeration import _noisy_table, log_sum, models
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import sepset as sp
from sepset.engine.derivatives import log_derivatives
from sepset.engine.factors import NEEDED

NO_YES = ["no", "yes"]


def moved(values, index, x, in_rows=True):
    """With one entry at x. The rest of a row keeps its proportions, or else shares equally."""
    values = np.array(values)
    if in_rows:
        row = values[index[:-1]]
        row[index[-1]] = 0
        row[:] = row if row.any() else np.arange(len(row)) != index[-1]
        row[:] = row / row.sum() * (1 - x)
    values[index] = x
    return values


class Problem:
    """A case of an enumerated model. An entry's address is (table, part of it, index)."""

    def __init__(self, truth, several):
        self.truth, self.given, self.do = truth, truth.evidence(0.5), truth.intervention()
        names = truth.some_names(least=1)
        if several:
            self.target = {name: str(truth.random.choice(truth.states[name])) for name in names}
            self.events = {name: (name, state) for name, state in self.target.items()}
        else:
            self.target = names[0]
            self.given.pop(self.target, None)
            self.events = {state: (self.target, state) for state in truth.states[self.target]}
        self.nodes = {node.name: node for node in getattr(truth.model, "nodes", ())}

    def diagnosis(self):
        return sp.diagnose(self.truth.model, self.target, self.given, do=self.do)

    def parts(self, table):
        """A table itself, or a noisy node's leak and effects; and its ranks if it is noisy."""
        scope, values = self.truth.tables[table]
        node = self.nodes.get(scope[-1])
        if isinstance(node, sp.NoisyMax):
            effects, leak, ranks = node.parameters([self.nodes[p].variable for p in node.parents])
            return [leak, *effects], list(np.argsort(ranks))
        return [] if isinstance(node, sp.Deterministic) or scope[-1] in self.do else [values], None

    def addresses(self):
        for table, (scope, _) in enumerate(self.truth.tables):
            parts, order = self.parts(table)
            for part, values in enumerate([] if scope[-1] in self.do else parts):
                off = []
                if part:
                    idle = [i for i, row in enumerate(values) if not row[order[1:]].any()]
                    off = idle if len(idle) == 1 else []
                if values.shape[-1] > 1 or not self.truth.directed:
                    yield from (
                        (table, part, i) for i in np.ndindex(values.shape) if i[0] not in off
                    )

    def address(self, entry):
        ends = [scope[-1] for scope, _ in self.truth.tables]
        table = ends.index(entry.node) if entry.factor is None else entry.factor
        part = 1 + self.truth.tables[table][0].index(*entry.row) if entry.kind == "cause" else 0
        named = {**entry.row, entry.node: entry.state}
        return table, part, tuple(self.truth.states[n].index(s) for n, s in named.items())

    def value(self, address):
        """With the unit in which its changes are measured."""
        table, part, index = address
        values = self.parts(table)[0][part]
        return values[index], 1.0 if self.truth.directed else values.max()

    def distance(self, address, x):
        """An entry near 1 has lost digits that the rest of its row still holds."""
        (table, part, index), (now, unit) = address, self.value(address)
        if not self.truth.directed or now < 0.5:
            return abs(x - now) / unit
        return abs(1 - x - np.delete(self.parts(table)[0][part][index[:-1]], index[-1]).sum())

    def log_weights(self, address, x):
        """Of each hypothesis, and of the case."""
        (table, part, index), tables = address, list(self.truth.tables)
        parts, order = self.parts(table)
        parts[part] = moved(parts[part], index, x, self.truth.directed)
        values = _noisy_table(parts[0], parts[1:], order) if order else parts[0]
        tables[table] = tables[table][0], values
        logs = replace(self.truth, tables=tables).log_weights(self.given, self.do)
        return {
            key: log_sum(logs.take(self.truth.states[n].index(s), self.truth.names.index(n)))
            for key, (n, s) in self.events.items()
        }, log_sum(logs)

    def chance(self, name, address, x):
        weights, total = self.log_weights(address, x)
        return math.exp(weights[name] - total)


@st.composite
def problems(draw):
    truth = draw(models(most_variables=4))
    assume(1 < math.prod(map(len, truth.states.values())) <= 60)
    problem = Problem(truth, several=draw(st.booleans()))
    assume(truth.possible(problem.given, problem.do))
    return problem


@settings(max_examples=60)
@given(models(most_variables=4))
def test_the_engine_gives_every_cell_its_derivative(truth):
    assume(not any(isinstance(node, sp.NoisyMax) for node in getattr(truth.model, "nodes", ())))
    exact, findings = truth.model._exact, truth.evidence(0.6)
    logs = log_derivatives(exact.factors, exact.question(findings, slice(None), NEEDED))
    for i, (scope, values) in enumerate(truth.tables):
        rest = replace(truth, tables=truth.tables[:i] + truth.tables[i + 1 :])
        first = exact.factors.value_start[truth.names.index(scope[-1]) if truth.directed else i]
        expected = rest.log_marginal(scope, findings).ravel()
        assert logs[first : first + values.size] == pytest.approx(expected, abs=1e-9)


@settings(max_examples=60)
@given(problems())
def test_influences_match_enumeration(problem):
    name = problem.truth.random.choice(list(problem.events)).item()
    found = problem.diagnosis().sensitivity(name, k=None)
    listed = {problem.address(influence.entry): influence for influence in found}
    assert set(listed) <= set(problem.addresses())
    swings = [influence.high - influence.low for influence in found]
    assert swings == pytest.approx(sorted(swings, reverse=True), abs=1e-8)
    for address in problem.addresses():
        x, unit = problem.value(address)
        if not problem.truth.directed:
            ends = x / 2, 2 * x or unit / 999
        elif x > 0.999:
            continue  # Too few of the digits of 1 - x are left for this oracle.
        else:
            ends = x / (2 - x), 2 * x / (1 + x) or 0.001
        low, high = sorted(problem.chance(name, address, end) for end in ends)
        if address not in listed:
            mirror = (*address[:2], (*address[2][:-1], 1 - address[2][-1]))
            assert mirror in listed or high - low < 1e-8
            continue
        entry, derivative, *reach, exact = listed[address]
        assert (entry.value, exact) == (x, True)
        assert reach == pytest.approx([low, high], abs=1e-9)
        # For a ratio of lines, a chord's slope is the tangent's times the ratio of the totals.
        (here, total), (there, further) = (problem.log_weights(address, at) for at in (x, ends[1]))
        rise = math.exp(there[name] - further) - math.exp(here[name] - total)
        if further - total < 600:
            chord = derivative * (ends[1] - x) * math.exp(total - further)
            assert chord == pytest.approx(rise, abs=1e-8)


@settings(max_examples=100)
@given(problems())
def test_no_smaller_change_flips_the_leader(problem):
    diagnosis = problem.diagnosis()
    flip, leader = diagnosis.smallest_flip, diagnosis.differential[0][0]
    assume(diagnosis.differential[0][1] > 0)
    top = 1.0 if problem.truth.directed else 1e300
    reach = 1e6 if flip is None else flip.change * (1 - 1e-6)
    for address in problem.addresses():
        x, unit = problem.value(address)
        for end in max(x - reach * unit, 0.0), min(x + reach * unit, top):
            if problem.distance(address, end) <= reach * (1 + 1e-7):  # Rounding may overshoot.
                weights, _ = problem.log_weights(address, end)
                assert max(weights.values()) <= weights[leader] + 1e-8
    if flip is not None:
        address, x = problem.address(flip.entry), flip.entry.value
        unit = problem.value(address)[1]
        assert abs(flip.value - x) == pytest.approx(flip.change * unit, rel=1e-12, abs=1e-12 * x)
        if flip.change * unit > 1e-6 * x and 1e-300 < flip.value < top * (1 - 1e-6):
            beyond = flip.value + math.copysign(1e-7, flip.value - x) * flip.value
            weights, _ = problem.log_weights(address, beyond)
            assert weights[flip.leader] >= max(weights.values()) - 1e-12
            assert weights[flip.leader] >= weights[leader]
            tied, _ = problem.log_weights(address, flip.value)
            assert tied[flip.leader] == pytest.approx(tied[leader], abs=1e-6)


def wrong_zero(signs):
    """Each of many signs is twice as likely under B, which one zero rules out."""
    return sp.BayesianNetwork(
        sp.Table("D", ["A", "B"], [0.5, 0.5]),
        sp.Table("Veto", NO_YES, [[0.5, 0.5], [1, 0]], ["D"]),
        *(sp.Table(f"S{i}", NO_YES, [[0.999, 0.001], [0.998, 0.002]], ["D"]) for i in range(signs)),
    )


def test_a_wrong_zero_comes_first_though_the_case_underflows():
    network = wrong_zero(200)
    diagnosis = sp.diagnose(network, "D", dict.fromkeys(network.variables[1:], "yes"))
    (influence,), flip = diagnosis.sensitivity(), diagnosis.smallest_flip
    assert str(influence.entry) == str(flip.entry) == "P(Veto=yes | D=B)"
    assert influence.derivative == pytest.approx(-(2.0**201))
    assert (flip.leader, flip.value / 2.0**-201) == ("B", pytest.approx(1))


def test_a_tie_goes_to_the_rival_that_gains_fastest():
    network = sp.BayesianNetwork(
        sp.Table("D", ["A", "B", "C"], [1 / 3] * 3),
        sp.Table("S", NO_YES, [[0.9, 0.1]] * 3, ["D"]),
    )
    flip = sp.diagnose(network, "D", {"S": "yes"}).smallest_flip
    assert (flip.change, flip.value) == (0, flip.entry.value)
    assert flip.entry.row == {"D": flip.leader} != {"D": "A"}


def test_logic_and_forced_nodes_have_no_entries():
    diagnosis = sp.diagnose(sp.examples.asia(), "either", do={"lung": "no", "tub": "no"})
    assert (diagnosis.sensitivity(), diagnosis.smallest_flip) == ([], None)


def test_a_noisy_or_with_many_causes_is_never_expanded():
    causes = [sp.Table(f"C{i}", NO_YES, [0.99, 0.01]) for i in range(100)]
    chances = {f"C{i}": 0.5 for i in range(100)} | {"C0": 0.9}
    network = sp.BayesianNetwork(*causes, sp.NoisyOr("E", NO_YES, chances, leak=0.01))
    found = sp.diagnose(network, ["C0", "C1"], {"E": "yes"}).sensitivity(k=None)
    slopes = {str(influence.entry): influence.derivative for influence in found}
    quiet = 0.99 * 0.995**99

    def chance(x):
        return 0.01 * (1 - quiet * (1 - x)) / (1 - quiet * (1 - 0.01 * x))

    assert len(slopes) == 201
    assert "P(E=yes | no cause)" in slopes
    expected = (chance(0.9 + 1e-6) - chance(0.9 - 1e-6)) / 2e-6
    assert slopes["P(E=yes | C0=yes alone)"] == pytest.approx(expected)


def test_rescaling_a_factor_changes_no_flip():
    model = sp.examples.misconception()
    states = {name: model.states(name) for name in model.variables}
    scaled = [sp.Factor(f.variables, f.values * 10.0**i) for i, f in enumerate(model.factors)]
    other = sp.MarkovNetwork(states, *scaled, sp.Factor([], 7.0))
    a, b = (sp.diagnose(each, "A", {"C": "c1"}).smallest_flip for each in (model, other))
    assert (str(a.entry), a.change) == (str(b.entry), pytest.approx(b.change))


@pytest.mark.parametrize("gaps", [False, True])
def test_a_posterior_goes_by_its_mean_tables(gaps):
    rows = sp.examples.student().sample(60, seed=0).astype(object)
    rows.loc[: 5 if gaps else -1, "Grade"] = None
    posterior = sp.examples.student().uncertain().fit(rows, seed=0)
    fitted, mean = (
        sp.diagnose(model, "Intelligence", {"Letter": "weak"}, do={"Difficulty": "hard"})
        for model in (posterior, posterior.mean_network())
    )
    assert fitted.sensitivity() == [each._replace(exact=not gaps) for each in mean.sensitivity()]
    assert fitted.smallest_flip == mean.smallest_flip._replace(exact=not gaps)


@pytest.mark.parametrize("target", ["Flu", ["Flu", "Malaria"]])
@pytest.mark.parametrize(("reading", "do"), [(38.2, None), (37.0, {"Cold": "yes"}), (300.0, None)])
def test_a_measurement_acts_as_its_likelihood(target, reading, do):
    nodes = [
        *sp.examples.fever().nodes,
        sp.Table("Rash", ["none", "mild", "bad"], [[0.79, 0.2, 0.01], [0.5, 0.5, 0]], ["Flu"]),
    ]
    means, sd = [37.0, 39.0], 1.0
    heat = sp.LinearGaussian("Heat", np.array(means), sd=sd, parents=["Fever"])
    logs = norm.logpdf(reading, means, sd)
    likelihood = sp.Likelihood(dict(zip(NO_YES, np.exp(logs - logs.max()), strict=True)))
    mixed, plain = (
        sp.diagnose(sp.BayesianNetwork(*nodes, *more), target, {"Rash": "bad", **seen}, do=do)
        for more, seen in [([heat], {"Heat": reading}), ([], {"Fever": likelihood})]
    )
    for name in plain.hypotheses:
        found, expected = (
            {str(entry): numbers for entry, *numbers in each.sensitivity(name, None)}
            for each in (mixed, plain)
        )
        assert found == {key: pytest.approx(numbers) for key, numbers in expected.items()}
    assert mixed.smallest_flip.entry == plain.smallest_flip.entry
    assert mixed.smallest_flip[1:] == pytest.approx(plain.smallest_flip[1:])


def test_pathfinder_flips_where_it_says(data):
    network = sp.load(data / "networks" / "pathfinder.bif.gz")
    case = network.sample(1, seed=3).iloc[0].drop("Fault").iloc[::6].to_dict()
    diagnosis = sp.diagnose(network, "Fault", case)
    entry, value, leader, *_ = diagnosis.smallest_flip
    index = tuple(network.states(n).index(s) for n, s in [*entry.row.items(), entry[::2][:2]])

    def leader_at(share):
        probs = moved(network.table(entry.node), index, entry.value + share * (value - entry.value))
        new = sp.Table(entry.node, network.states(entry.node), probs, list(entry.row))
        nodes = (new if node.name == entry.node else node for node in network.nodes)
        belief = sp.BayesianNetwork(*nodes).query("Fault", case)
        return max(belief, key=belief.get)

    assert [leader_at(0.999), leader_at(1.001)] == [diagnosis.differential[0][0], leader]


def test_bad_requests_are_refused():
    diagnosis = sp.diagnose(sp.examples.asia(), "lung", {"xray": "yes"})
    with pytest.raises(sp.DataError, match="k must be"):
        diagnosis.sensitivity(k=0)
    with pytest.raises(sp.DataError, match="did you mean 'yes'"):
        diagnosis.sensitivity("yess")
    with sp.limits(memory=1000), pytest.raises(sp.TooLarge, match="derivatives"):
        diagnosis.sensitivity()
