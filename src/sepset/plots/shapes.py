"""What every picture is made of. Lengths are in pixels, with y down."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from sepset.plots.graphviz import Pair

# A picture brings its own paper, so it reads the same on a dark page.
PAPER, INK, FAINT, LINE = "#ffffff", "#1b2430", "#566170", "#7d8896"


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    fill: str
    outline: str = "none"


class Line(NamedTuple):
    points: Sequence[Pair]
    colour: str
    fill: str = "none"
    dashed: bool = False
    width: float = 1.0


class Text(NamedTuple):
    x: float
    baseline: float
    words: str
    size: float
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    whole: str = ""
    """The words before they were shortened, if they were."""


Shape: TypeAlias = Rect | Line | Text
