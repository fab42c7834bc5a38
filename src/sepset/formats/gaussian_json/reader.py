"""A linear-Gaussian network from `nodes`, `arcs` and `cpds`."""

import json
import math
from typing import Any

from sepset.errors import FormatError
from sepset.formats.native.entries import Entry, Pools
from sepset.formats.text import decoded
from sepset.model.gaussian import LinearGaussian
from sepset.model.mixed import MixedModel
from sepset.model.variable import first_repeat

_INTERCEPT = "(Intercept)"


def parse(data: bytes) -> MixedModel:
    document = Entry(_document(decoded(data)), Pools({}))
    names, cpds = document["nodes"].texts(), document["cpds"]
    if not names:
        raise FormatError("the file holds no variables")
    if spare := set(cpds.of_type(dict)).difference(names):
        raise cpds.fault(f"has {min(spare)!r}, which /nodes does not list")
    model = MixedModel(_node(name, cpds[name]) for name in names)
    arcs = {tuple(end.of_type(str) for end in arc.listed(2)) for arc in document["arcs"].listed()}
    if unmatched := arcs.symmetric_difference(model.graph.edges):
        parent, child = min(unmatched)
        raise document["arcs"].fault(f"and /cpds disagree on the edge from {parent!r} to {child!r}")
    return model


def _document(text: str) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_members)
    except json.JSONDecodeError as error:
        raise FormatError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise FormatError(f"the JSON cannot be read: {error}") from None
    if not isinstance(document, dict) or not {"nodes", "arcs", "cpds"} <= document.keys():
        raise FormatError(
            "a .json model must be a linear-Gaussian network as pgmpy saves one, "
            "with the members nodes, arcs and cpds"
        )
    return document


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if (repeat := first_repeat(key for key, _ in pairs)) is not None:
        raise FormatError(f"an object has the member {repeat!r} twice")
    return dict(pairs)


def _node(name: str, cpd: Entry) -> LinearGaussian:
    parents, coefficients = cpd["parents"].texts(), cpd["coefficients"]
    if sorted(coefficients.of_type(dict)) != sorted([_INTERCEPT, *parents]):
        raise coefficients.fault(f"must have {_INTERCEPT!r} and each parent once, and no more")
    if not (variance := _number(cpd["variance"])) > 0:
        raise cpd["variance"].fault("must be above 0")
    weights = {parent: _number(coefficients[parent]) for parent in parents}
    return LinearGaussian(name, _number(coefficients[_INTERCEPT]), weights, math.sqrt(variance))


def _number(entry: Entry) -> float:
    """The layout comes from R, where a number is a list of one."""
    return entry.listed(1)[0].number()
