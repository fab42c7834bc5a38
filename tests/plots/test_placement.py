import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from public_data import DATA

import sepset as sp
from sepset.graph import DirectedGraph, UndirectedGraph
from sepset.plots.placement import MOST_NODES, placed, stored_positions


def random_graph(count, chance, seed=0):
    random, names = np.random.default_rng(seed), [f"n{i}" for i in range(count)]
    return DirectedGraph(
        {name: [p for p in names[:i] if random.random() < chance] for i, name in enumerate(names)}
    )


def star(count):
    return DirectedGraph({"hub": [], **{f"n{i}": ["hub"] for i in range(count)}})


def sizes_of(graph):
    random = np.random.default_rng(len(graph.nodes))
    return {name: tuple(random.uniform([60, 25], [200, 110]).tolist()) for name in graph.nodes}


def checked(graph, positions=None):
    """A placement, after checking all that it promises."""
    sizes = sizes_of(graph)
    found = placed(graph, sizes, positions)
    assert list(found.centres) == list(graph.nodes)
    assert list(found.routes) == list(graph.edges)
    centres, halves = np.array(list(found.centres.values())), np.array(list(sizes.values())) / 2
    overlapping = (np.abs(centres[:, None] - centres) < halves[:, None] + halves).all(axis=2)
    assert overlapping.sum() == len(centres)
    points = np.concatenate([centres - halves, centres + halves, *found.routes.values()])
    assert ((points > 0) & (points < [found.width, found.height])).all()
    for edge, route in found.routes.items():
        for name, end in zip(edge, (route[0], route[-1]), strict=True):
            beyond = np.abs(np.subtract(end, found.centres[name])) - np.divide(sizes[name], 2)
            assert beyond.max() == pytest.approx(0, abs=0.02)
    return found


GRAPHS = {
    "one node": star(0),
    "no edges": random_graph(60, 0),
    "pieces": random_graph(40, 0.03),
    "tangled": random_graph(30, 0.15),
    "too dense for layers": random_graph(40, 0.8),
    "undirected": random_graph(20, 0.1).moral(),
    "too many for Graphviz": star(MOST_NODES),
    "names": DirectedGraph({'"];{': [], "<b>\\N\0": ['"];{'], "node": ['"];{']}),
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_boxes_are_apart_and_edges_join_their_borders(graph, capfd):
    checked(graph)
    assert capfd.readouterr() == ("", "")


def test_an_empty_graph():
    assert placed(UndirectedGraph([]), {}).centres == {}


def test_a_hubs_children_wrap_below_it():
    found = checked(graph := star(100))
    assert found.width < 3 * found.height
    assert all(found.centres[a][1] < found.centres[b][1] for a, b in graph.edges)


@pytest.mark.skipif(not DATA.exists(), reason="needs the public data")
def test_pathfinder_is_compact():
    graph = sp.load(DATA / "networks" / "pathfinder.bif.gz").graph
    found = checked(graph)
    assert found.width < 3500
    assert all(found.centres[a][1] < found.centres[b][1] for a, b in graph.edges)


def test_threads_get_the_same_places():
    graphs = [GRAPHS["pieces"], GRAPHS["undirected"]] * 4
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda graph: placed(graph, sizes_of(graph)), graphs))
    assert found == [placed(graph, sizes_of(graph)) for graph in graphs[:2]] * 4


def test_stored_positions_are_scaled_and_otherwise_kept():
    graph = GRAPHS["pieces"]
    positions = {name: (i % 8 * 7 - 20, i // 8 * 5 + i % 2) for i, name in enumerate(graph.nodes)}
    centres = np.array(list(checked(graph, positions).centres.values()))
    for axis, stored in enumerate(zip(*positions.values(), strict=True)):
        assert np.corrcoef(centres[:, axis], stored)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("gap", [0, 1])
def test_boxes_in_one_place_are_parted_without_spreading_the_rest(gap):
    places = [(0, 0), (gap, 0), *itertools.product([200, 400], [0, 150])]
    assert checked(star(5), dict(zip(star(5).nodes, places, strict=True))).width < 2000


def test_positions_are_ignored_unless_every_node_has_its_own():
    graph = star(4)
    assert checked(graph, dict.fromkeys(graph.nodes, (0, 0))) == checked(graph)
    assert checked(graph, {"hub": (5, 500), "n0": (0, 0)}) == checked(graph)


def test_positions_come_from_the_nodes():
    node = sp.Table("a", [0, 1], [0.5, 0.5], about=sp.About(position=(3, 4)))
    network = sp.BayesianNetwork(node, sp.Table("b", [0], [1]))
    assert stored_positions(network) == {"a": (3, 4)}
    assert stored_positions(sp.examples.misconception()) == {}


@pytest.mark.parametrize("sizes", [{}, {"hub": (0, 5)}, {"hub": (np.nan, 5)}, {"hub": 5}])
def test_bad_sizes(sizes):
    with pytest.raises(sp.DataError, match="size of 'hub'"):
        placed(star(0), sizes)


def test_neither_matplotlib_nor_a_program_is_needed():
    script = (
        "import os, sys; os.environ['PATH'] = ''; sys.modules['matplotlib'] = None; "
        "import sepset as sp; from sepset.plots.placement import placed; "
        "g = sp.examples.asia().graph; print(len(placed(g, dict.fromkeys(g.nodes, (9, 9))).routes))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("8\n", "")
