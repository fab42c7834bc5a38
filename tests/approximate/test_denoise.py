import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sepset as sp

STATES = {"A": ["a0", "a1"], "B": ["b0", "b1"], "C": ["c0", "c1"], "D": [0, 1, 2]}
PAIRS = [("A", "B"), ("C", "B")]
TABLES = np.array([[[1.0, 2.0], [3.0, 0.0]], [[5.0, 1.0], [2.0, 7.0]]])


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / "denoise.py"))


def test_the_example_cleans_its_picture(example, tmp_path, capsys):
    example["main"](tmp_path / "out.png", 64, 0.3)
    counts = re.search(r"(\d+) before, (\d+) after", capsys.readouterr().out)
    assert int(counts[2]) < int(counts[1]) / 3
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_a_full_size_grid_makes_no_factor_objects(example, monkeypatch):
    monkeypatch.delattr(sp.Factor, "__init__")
    model = example["network"](example["drawing"](256))
    assert repr(model) == "MarkovNetwork(65,536 variables, 196,096 factors)"
    assert len(model._exact.factors.order) == 196_096


def test_many_factors_are_the_same_as_single_ones(tmp_path):
    lone, scalar = sp.Factor(["B", "D"], [[1, 2, 3], [4, 5, 6]]), sp.Factor([], 2.0)
    stacks = sp.Factor.many(PAIRS, TABLES), lone, scalar, sp.Factor.many(["A", "C"], [1, 4])
    many = sp.MarkovNetwork(STATES, *stacks, sp.Factor.many([], TABLES[0]))
    singles = *map(sp.Factor, PAIRS, TABLES), lone, scalar, *(sp.Factor(v, [1, 4]) for v in "AC")
    single = sp.MarkovNetwork(STATES, *singles)
    weights = 2 * np.einsum("ab,cb,bd,a,c->abcd", *TABLES, lone.values, [1, 4], [1, 4])
    assert many.query(list(STATES)).probs == pytest.approx(weights / weights.sum())
    assert many.log_partition() == pytest.approx(np.log(weights.sum()))
    assert many == single == pickle.loads(pickle.dumps(many))
    assert many.factors == singles
    assert many.graph.independent("A", "C", given=["B"])
    many.save(tmp_path / "many.sepset")
    assert sp.load(tmp_path / "many.sepset") == single
    rows = single.sample(50, seed=0)
    assert many.fit(rows, seed=0).mean_network() == single.fit(rows, seed=0).mean_network()


def test_many_factors_keep_their_own_copy():
    scopes, tables = np.array(PAIRS), TABLES.copy()
    model = sp.MarkovNetwork(STATES, sp.Factor.many(scopes, tables))
    scopes[0], tables[0] = "C", 9.0
    assert model.factors == tuple(map(sp.Factor, PAIRS, TABLES))


@pytest.mark.parametrize(
    ("scopes", "values", "message"),
    [
        (PAIRS, TABLES * [[[1]], [[-1]]], r"over \['C', 'B'\] holds -5"),
        (PAIRS, TABLES * [[[1]], [[np.nan]]], r"over \['C', 'B'\] holds nan"),
        (PAIRS, TABLES * [[[1]], [[0]]], r"over \['C', 'B'\] is zero everywhere"),
        (PAIRS, [1, 2], "one table with 2 axes"),
        (PAIRS, TABLES[:1], "one such table for each"),
        (PAIRS, np.ones((2, 0)), "their states need"),
        ([("A", "B"), ("C", "C")], TABLES, "'C' twice"),
        ([("A", "B"), ("C", 1)], TABLES, "must be names"),
        ([("A", "B"), {"C", "B"}], TABLES, "their order matters"),
        ([("A", "B"), ("C",)], TABLES, "one length"),
        ([("A", "B"), ("C", "b")], TABLES, "'b', which has no states; did you mean 'B'"),
        ([("A", "B"), ("C", "D")], TABLES, r"their states need \(2, 3\)"),
        (set(PAIRS), TABLES, "ordered list of scopes"),
        (pd.DataFrame(PAIRS, columns=["A", "B"]), TABLES[0], "to_numpy"),
    ],
)
def test_a_fault_among_many_factors_is_named(scopes, values, message):
    with pytest.raises(sp.ModelError, match=message):
        sp.MarkovNetwork(STATES, sp.Factor.many(scopes, values))


def test_shared_states_still_check_each_name():
    with pytest.raises(sp.ModelError, match="non-empty text"):
        sp.MarkovNetwork(dict.fromkeys(["A", 7], (0, 1)))
