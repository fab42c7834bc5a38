"""A learned graph, drawn with the doubt about it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sepset.errors import DataError
from sepset.plots.cards import Card
from sepset.plots.graphviz import Pair
from sepset.plots.lettering import ems
from sepset.plots.networks import edge_shapes
from sepset.plots.picture import Picture, on_paper
from sepset.plots.placement import placed
from sepset.plots.shapes import INK, PAPER, Rect, Shape, Text

if TYPE_CHECKING:
    from sepset.structure.strengths import Strengths

Room: TypeAlias = tuple[float, float, float, float]
"""A centre and a size."""

_SPOTS = np.array([0.45, 0.55, 0.35, 0.65, 0.25, 0.75, 0.15])
_WEAK = 0.5
_THINNEST, _THICKEST, _LABEL = 0.6, 2.0, 9.0


def structure(graph: Any, strengths: "Strengths | None" = None) -> Picture:
    """A graph's equivalence class, in which only a compelled edge has an arrowhead.

    With `strengths`, each edge is as thick as it is strong. Given in place of the graph, they are
    drawn on their consensus.
    """
    from sepset.structure.classes import equivalence_class
    from sepset.structure.strengths import Strengths

    if isinstance(graph, Strengths):
        graph, strengths = graph.consensus(), graph
    if not isinstance(strengths, Strengths | None):
        raise DataError(f"`strengths` come from sp.structure.bootstrap, not {strengths!r:.80}")
    # A search knows which arrows the user's knowledge has settled.
    found = getattr(graph, "structure", None) or graph
    shown = equivalence_class(getattr(found, "equivalence_class", graph))
    cards, directed = {name: Card(name) for name in shown.nodes}, set(shown.directed)
    places = placed(shown.member(), {name: card.size for name, card in cards.items()})
    taken = [(*places.centres[name], *card.size) for name, card in cards.items()]
    lines: list[Shape] = []
    labels: list[Shape] = []
    for edge, route in places.routes.items():
        if strengths is None:
            lines += edge_shapes(route, edge in directed)
            continue
        share = strengths[edge].strength
        width = _THINNEST + share * (_THICKEST - _THINNEST)
        lines += edge_shapes(route, edge in directed, share < _WEAK, width)
        labels += _label(f"{min(share, 0.99):.2f}", route, taken) if share < 1 else []
    boxes = [shape for name, card in cards.items() for shape in card.shapes(places.centres[name])]
    notes = ["An edge with no head could point either way.", "An arrow need not be a cause."]
    if strengths is not None:
        notes.append(f"A number is a share of {strengths.resamples:,} resamples, if under 1.")
    description = f"equivalence class of {len(cards):,} nodes and {len(places.routes):,} edges"
    return on_paper([*lines, *labels, *boxes], places.width, places.height, description, notes)


def _label(words: str, route: Sequence[Pair], taken: list[Room]) -> list[Shape]:
    """On the route, as near its middle as there is room. Its place is added to `taken`."""
    along = np.cumsum([0, *map(math.dist, route, route[1:])])
    spots = np.transpose(
        [np.interp(along[-1] * _SPOTS, along, axis) for axis in np.transpose(route)]
    )
    width, others = ems(words) * _LABEL + 2, np.array(taken)
    overlaps = (others[:, 2:] + (width, _LABEL)) / 2 - np.abs(spots[:, None] - others[:, :2])
    x, y = spots[overlaps.clip(0).prod(axis=2).sum(axis=1).argmin()].tolist()
    taken.append((x, y, width, _LABEL))
    backing = Rect(x - width / 2, y - _LABEL / 2, width, _LABEL, PAPER)
    return [backing, Text(x, y + 0.36 * _LABEL, words, _LABEL, INK, "middle")]
