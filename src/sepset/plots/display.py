"""The picture that a network or an answer gives of itself."""

from typing import Any

from sepset.plots.beliefs import belief, quick_picture
from sepset.plots.networks import network
from sepset.plots.picture import Picture
from sepset.verbs import Network

MOST_SHOWN = 150
"""Variables in a picture that nobody asked for. It may have twice as many edges."""


def picture_of(thing: Any) -> Picture:
    return network(thing) if isinstance(thing, Network) else belief(thing)


def glance(thing: Any) -> str | None:
    """SVG for a notebook, with no inference. None makes the notebook show the text instead."""
    try:
        if not isinstance(thing, Network):
            return None if (picture := quick_picture(thing, MOST_SHOWN)) is None else picture.svg()
        if len(thing.graph.nodes) <= MOST_SHOWN and len(thing.graph.edges) <= 2 * MOST_SHOWN:
            return network(thing).svg()
    except Exception:  # Such as a missing extra. Asking `sp.plots` for the picture gives the error.
        pass
    return None
