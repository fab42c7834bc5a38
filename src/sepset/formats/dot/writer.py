"""A model's graph, with titles as labels and descriptions as tooltips."""

import json
import re
from collections.abc import Iterator

from sepset.model.about import NOTHING, About
from sepset.model.directed import DirectedModel
from sepset.model.mixed import MixedModel
from sepset.model.undirected import UndirectedModel

# Graphviz expands backslashes and HTML entities in a label.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def render(model: DirectedModel | UndirectedModel | MixedModel) -> Iterator[str]:
    if not isinstance(model, UndirectedModel):
        abouts, link = {node.name: node.about for node in model.nodes}, "->"
        yield "digraph {\n"
        if model.about.title:
            yield f"  label={_text(model.about.title)};\n"
    else:
        abouts, link = dict.fromkeys(model.variables, NOTHING), "--"
        yield "graph {\n"
    ids = {name: json.dumps(name, ensure_ascii=False) for name in abouts}
    for name, about in abouts.items():
        attributes = [*_attributes(name, about), *_look(model, name)]
        yield f"  {ids[name]} [{', '.join(attributes)}];\n"
    for start, end in (model.row_graph if isinstance(model, MixedModel) else model.graph).edges:
        yield f"  {ids[start]} {link} {ids[end]};\n"
    yield "}\n"


def _attributes(name: str, about: About) -> Iterator[str]:
    yield f"label={_text(about.title or name)}"
    if about.description:
        yield f"tooltip={_text(about.description)}"
    if about.position:
        yield f'pos="{about.position[0]},{-about.position[1]}"'  # Its y axis points up.


def _look(model: object, name: str) -> Iterator[str]:
    """A continuous variable has two outlines, as in Hugin."""
    if not isinstance(model, MixedModel):
        return
    if name in model.parameters:
        yield "style=dashed"
    elif not model.variables[name].states:
        yield "peripheries=2"
    if name in model.inputs:
        yield "shape=box"
    if per := model.per(name):
        yield f"xlabel={_text(f'per {per}')}"


def _text(text: str) -> str:
    return '"' + re.sub(r"[\x00-\x1f]", " ", text.translate(_ESCAPES)) + '"'
