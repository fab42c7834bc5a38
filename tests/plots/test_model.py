import itertools
import subprocess
import sys

import matplotlib
import plated_models as models
import pytest
from matplotlib.patches import BoxStyle, FancyArrowPatch, FancyBboxPatch, Rectangle
from matplotlib.transforms import Bbox

import sepset as sp


def of_type(ax, kind):
    return [patch for patch in ax.patches if isinstance(patch, kind)]


def holding(ax, kind):
    """Each patch of this kind, by the first text that is written within it."""
    return {
        next(t.get_text() for t in ax.texts if p.get_bbox().contains(*t.get_position())): p
        for p in of_type(ax, kind)
    }


def plates(ax):
    nodes = holding(ax, FancyBboxPatch)
    return {
        title: {name for name in nodes if plate.get_bbox().overlaps(nodes[name].get_bbox())}
        for title, plate in holding(ax, Rectangle).items()
    }


def arrows(ax):
    boxes = {name: p.get_bbox().padded(1e-6) for name, p in holding(ax, FancyBboxPatch).items()}
    ends = (arrow._path_original.vertices[[0, -1]] for arrow in of_type(ax, FancyArrowPatch))
    return {
        tuple(next(name for name in boxes if boxes[name].contains(*end)) for end in pair)
        for pair in ends
    }


def test_plates_hold_their_own_nodes_alone(ax):
    assert sp.plots.model(models.radon(), ax=ax) is ax
    assert plates(ax) == {"each county": {"uranium", "level"}, "rows": {"floor", "y"}}
    assert arrows(ax) == set(models.radon().graph.edges)


def test_each_kind_of_node_looks_different(ax):
    nodes = holding(sp.plots.model(models.latent_regression(), ax=ax), FancyBboxPatch)
    fills = {name: patch.get_facecolor() for name, patch in nodes.items()}
    assert fills["z"][3] == 0
    assert fills["x"] == fills["y"]
    assert len({fills["θ"], fills["y"], fills["z"]}) == 3
    assert [n for n in nodes if isinstance(nodes[n].get_boxstyle(), BoxStyle.Square)] == ["x"]


def test_a_fixed_network_has_no_plate_and_shades_what_is_named(ax):
    asia = sp.examples.asia()
    nodes = holding(sp.plots.model(asia, observed="xray", ax=ax), FancyBboxPatch)
    assert not plates(ax)
    assert [name for name in nodes if nodes[name].get_facecolor()[3]] == ["xray"]
    assert arrows(ax) == set(asia.graph.edges)
    assert all(nodes[a].get_y() > nodes[b].get_y() for a, b in asia.graph.edges)


def test_tables_with_priors_have_parameters_outside_the_plate(ax):
    network = sp.examples.asia().uncertain(names=["smoke", "dysp"])
    nodes = holding(sp.plots.model(network, ax=ax), FancyBboxPatch)
    assert plates(ax) == {"rows": set(network.variables)}
    assert arrows(ax) == {*network.graph.edges, ("θ_smoke", "smoke"), ("θ_dysp", "dysp")}
    for one, other in itertools.combinations(nodes.values(), 2):
        assert Bbox.intersection(one.get_bbox(), other.get_bbox()) is None
    ax.clear()
    sp.plots.model(network, parameters=False, ax=ax)
    assert set(holding(ax, FancyBboxPatch)) == set(network.variables)


def test_many_parameters_lie_above_the_plate(ax):
    nodes = holding(sp.plots.model(sp.examples.asia().uncertain(), ax=ax), FancyBboxPatch)
    top = holding(ax, Rectangle)["rows"].get_bbox().y1
    assert {n for n in nodes if nodes[n].get_y() > top} == {n for n in nodes if n.startswith("θ")}


def test_a_tangle_still_gets_its_plate(ax):
    names = [f"n{i}" for i in range(40)]
    nodes = (
        sp.LinearGaussian(n, parents=names[:i], prior=sp.NormalInverseGamma())
        for i, n in enumerate(names)
    )
    drawn = holding(sp.plots.model(sp.BayesianNetwork(*nodes), ax=ax), FancyBboxPatch)
    plate = holding(ax, Rectangle)["rows"].get_bbox()
    assert {n for n in drawn if plate.overlaps(drawn[n].get_bbox())} == set(names)


def test_a_new_figure_holds_names_as_text_and_changes_no_setting(render):
    from matplotlib import pyplot

    name = r"$\nonsense$ and a long name"
    pyplot.get_current_fig_manager()  # This settles the backend.
    before = dict(matplotlib.rcParams)
    try:
        ax = sp.plots.model(sp.BayesianNetwork(sp.Table(name, [0, 1], [0.5, 0.5])))
        render(ax)
        ax.figure.draw_without_rendering()
        assert ax.texts[0].get_window_extent().width < ax.patches[0].get_window_extent().width
    finally:
        pyplot.close("all")
    assert dict(matplotlib.rcParams) == before


def test_bad_arguments(ax):
    with pytest.raises(sp.DataError, match="MarkovNetwork"):
        sp.plots.model(sp.examples.misconception(), ax=ax)
    with pytest.raises(sp.DataError, match="did you mean 'xray'"):
        sp.plots.model(sp.examples.asia(), observed="xry", ax=ax)
    with pytest.raises(sp.DataError, match="not Figure"):
        sp.plots.model(sp.examples.asia(), ax=ax.figure)


def test_matplotlib_is_needed_only_to_draw():
    script = (
        "import sys; sys.modules['matplotlib'] = None; import sepset as sp; "
        "print('imported'); sp.plots.model(sp.examples.asia())"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "imported\n"
    assert 'plot extra: pip install "matplotlib' in run.stderr
