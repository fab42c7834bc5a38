"""PC against a d-separation oracle, and on samples."""

import numpy as np
import pytest

import sepset as sp
from sepset.graph import DirectedGraph, EquivalenceClass
from sepset.learning.structure.pc import pc_pattern
from sepset.structure import Knowledge

STUDENT = sp.examples.student()
NAMES = list("ABCDEFGH")


def random_graph(random):
    order, density = random.permutation(NAMES).tolist(), random.uniform(0.15, 0.6)
    earlier = {name: order[: order.index(name)] for name in NAMES}
    return DirectedGraph({n: [p for p in earlier[n] if random.random() < density] for n in NAMES})


def by_oracle(graph, required=(), forbidden=()):
    def test(a, b, given):
        return float(graph.independent(NAMES[a], NAMES[b], [NAMES[c] for c in given])), 0.0

    flags = np.zeros((2, 8, 8), bool)
    for own, edges in zip(flags, (required, forbidden), strict=True):
        for a, b in edges:
            own[NAMES.index(a), NAMES.index(b)] = True
    return EquivalenceClass.of_pattern(NAMES, pc_pattern(test, 0.05, *flags))


def test_an_oracle_gives_the_true_class():
    random = np.random.default_rng(0)
    for graph in (random_graph(random) for _ in range(40)):
        assert by_oracle(graph) == EquivalenceClass.of(graph)


def test_true_knowledge_only_adds_arrows():
    random = np.random.default_rng(1)
    for graph in (random_graph(random) for _ in range(30)):
        required = [edge for edge in graph.edges if random.random() < 0.2]
        absent = [(a, b) for a in NAMES for b in NAMES if a != b and (a, b) not in graph.edges]
        forbidden = [edge for edge in absent if random.random() < 0.4]
        fixed = [edge for edge in graph.edges if edge in required or edge[::-1] in forbidden]
        assert by_oracle(graph, required, forbidden) == EquivalenceClass.of(graph, fixed)


def test_a_sample_gives_its_networks_class():
    rows = STUDENT.sample(3000, seed=0)
    expected = sp.structure.equivalence_class(STUDENT)
    assert sp.structure.pc(rows) == sp.structure.pc(rows[rows.columns[::-1]]) == expected
    assert sp.structure.search(rows, "pc", alpha=0.001).equivalence_class == expected
    assert len(sp.structure.compare(sp.structure.pc(rows, max_given=0), STUDENT).extra) == 4


def test_only_a_network_must_keep_numbers_below_states():
    x, y, noise = np.random.default_rng(0).normal(size=(3, 2000))
    rows = {"x": x, "y": y, "high": x + y + noise > 0}
    assert sp.structure.pc(rows).directed == (("x", "high"), ("y", "high"))
    assert sp.structure.search(rows, "pc").graph.children("high") == ("x", "y")


def test_knowledge_against_the_data_still_gives_a_graph():
    noise = np.random.default_rng(0).normal(size=(4, 500))
    rows = dict(zip("ABC", noise[:3] + noise[3], strict=True))
    around = [("B", "A"), ("C", "B"), ("A", "C")]
    found = sp.structure.search(rows, "pc", knowledge=Knowledge(forbidden=around))
    assert len(found.graph.edges) == 2
    assert not set(found.graph.edges) & set(around)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 5}, "between 0 and 1"),
        ({"max_given": -1}, "`max_given` must be"),
        ({"knowledge": Knowledge(max_parents=2)}, "no cap on parents"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(sp.SepsetError, match=message):
        sp.structure.pc({"A": [0, 1]}, **options)
