"""Copies of models in which no finding can rule anything out for good."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TypeVar

import numpy as np

from sepset.arrays import Floats
from sepset.errors import DataError, ModelError
from sepset.model.deterministic import Deterministic
from sepset.model.directed import DirectedModel
from sepset.model.factor import Factor
from sepset.model.mixed import MixedModel
from sepset.model.nodes import Node, Table
from sepset.model.noisy import NoisyMax
from sepset.model.priors import Rows
from sepset.model.undirected import UndirectedModel
from sepset.model.variable import Variable

USUAL_FLOOR = 1e-3

_MOST = 0.5  # Of a row, for all its zeros together.

Model = TypeVar("Model", DirectedModel, UndirectedModel, MixedModel)


def softened(model: Model, floor: float, names: str | Iterable[str] | None) -> Model:
    """The model itself if it has no zero to raise."""
    if not isinstance(floor, Real) or not 0 < float(floor) <= _MOST:
        raise ModelError(f"the floor must be above 0 and at most {_MOST}, not {floor!r}")
    chosen = None if names is None else model.variables.selected(names)
    if isinstance(model, UndirectedModel):
        return _undirected(model, float(floor), chosen)
    nodes = {
        node.name: new
        for node in _chosen_nodes(model, chosen)
        if (new := _node(node, model.parents_of(node), float(floor))) is not node
    }
    if not nodes:
        return model
    if isinstance(model, MixedModel):
        return model.with_nodes(nodes.values())
    return DirectedModel([nodes.get(node.name, node) for node in model.nodes], model.about)


def _chosen_nodes(model: DirectedModel | MixedModel, names: Sequence[str] | None) -> list[Node]:
    if names is None:
        return [n for n in model.nodes if isinstance(n, Node) and not isinstance(n, Deterministic)]
    nodes = []
    for name in names:
        if not isinstance(node := model.node(name), Node):
            raise DataError(f"{name!r} has no table to soften")
        nodes.append(node)
    return nodes


def _node(node: Node, parents: Sequence[Variable], floor: float) -> Node:
    if isinstance(node, Deterministic):
        probs = _raised(node.table(parents), floor)
        return Table(
            node.name, node.states, probs, node.parents, latent=node.latent, about=node.about
        )
    old = node.rows(parents)
    states = [np.ones(len(node.states), bool)] * len(old)
    if isinstance(node, NoisyMax):
        # The leak can then bring about any level, as long as every cause can fail to act.
        states[1:] = [np.array(node.parameters(parents).ranks) == 0] * len(parents)
    new = [
        Rows(_raised(probs, floor, among), counts)
        for (probs, counts), among in zip(old, states, strict=True)
    ]
    same = all(np.array_equal(a.probs, b.probs) for a, b in zip(old, new, strict=True))
    return node if same else node.with_rows(parents, new)


def _raised(probs: Floats, floor: float, among: np.ndarray | bool = True) -> Floats:
    """Each row's zeros `among` these states get the floor, and the rest shrink in proportion."""
    zeros = (probs == 0) & among
    count = zeros.sum(axis=-1, keepdims=True)
    each = np.minimum(floor, _MOST / np.maximum(count, 1))
    return np.asarray(np.where(zeros, each, probs * (1 - each * count)))


def _undirected(
    model: UndirectedModel, floor: float, names: Sequence[str] | None
) -> UndirectedModel:
    chosen = set(model.variables if names is None else names)
    factors = [
        _factor(factor, floor) if chosen.intersection(factor.variables) else factor
        for factor in model.factors
    ]
    states = {variable.name: variable.states for variable in model.variables.in_order}
    return model if tuple(factors) == model.factors else UndirectedModel(states, factors)


def _factor(factor: Factor, floor: float) -> Factor:
    """A zero never rises above an entry that was possible."""
    positive = factor.values[factor.values > 0]
    weight = min(floor * positive.max(), positive.min()) or positive.min()
    return Factor(factor.variables, np.where(factor.values > 0, factor.values, weight))
