"""The numbers that a model's author chose, and their names."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.model.nodes import Node
from sepset.model.noisy import NoisyMax
from sepset.model.undirected import UndirectedModel
from sepset.model.variable import State, Variable

Kind: TypeAlias = Literal["table", "cause", "leak", "factor"]


class Entry(NamedTuple):
    """One number of a model: P(node = state | row), unless `kind` says otherwise."""

    node: str
    row: dict[str, State]
    state: State
    value: float
    kind: Kind = "table"
    """A noisy node has a "leak", and a "cause" whose `row` holds that one parent. For a "factor",
    `node` is its last variable and `row` holds the others."""
    factor: int | None = None
    """Its position in a Markov network's `factors`."""

    def __str__(self) -> str:
        own = f"{self.node}={self.state}"
        row = [f"{name}={state}" for name, state in self.row.items()]
        if self.kind == "factor":
            return f"factor {self.factor} at ({', '.join([*row, own])})"
        condition = {"cause": " alone", "leak": "no cause"}.get(self.kind, "")
        return f"P({own} | {', '.join(row)}{condition})" if row or condition else f"P({own})"


class Sheet(NamedTuple):
    """An array of entries, of which the model's weight takes one in every assignment."""

    kind: Kind
    family: Sequence[Variable]
    """A variable for each axis."""
    values: Floats
    listed: Flags
    """False for a cell that is no free choice: half of a two-state row, or a cause's off state."""
    factor: int | None = None

    @property
    def node(self) -> str:
        return self.family[-1].name

    def entry(self, cell: int) -> Entry:
        positions = np.unravel_index(cell, self.values.shape)
        row = {v.name: v.states[i] for v, i in zip(self.family, positions, strict=True)}
        state = row.pop(self.node)
        return Entry(self.node, row, state, self.values.item(cell), self.kind, self.factor)


def node_sheets(node: Node, parents: Sequence[Variable]) -> list[Sheet]:
    """In the order of the node's `rows`. A deterministic node has none."""
    if not isinstance(node, NoisyMax):
        return [table_sheet([*parents, node.variable], rows.probs) for rows in node.rows(parents)]
    effects, leak, ranks = node.parameters(parents)
    levels = np.array(ranks) >= (len(ranks) <= 2)  # Of two levels, the effect is the one to name.
    sheets = [Sheet("leak", [node.variable], leak, levels)]
    for parent, rows in zip(parents, effects, strict=True):
        idle = ~rows[:, np.array(ranks) > 0].any(axis=1)
        is_off = idle & (idle.sum() == 1)
        sheets.append(Sheet("cause", [parent, node.variable], rows, np.outer(~is_off, levels)))
    return sheets


def table_sheet(family: Sequence[Variable], probs: Floats) -> Sheet:
    """A two-state row goes by its smaller entry, which a float holds more precisely."""
    width = probs.shape[-1]
    if width == 2:
        return Sheet("table", family, probs, probs.argmin(axis=-1)[..., None] == np.arange(2))
    return Sheet("table", family, probs, np.full(probs.shape, width > 2))


def factor_sheet(model: UndirectedModel, position: int) -> Sheet:
    factor = model.factors[position]
    family = [model.variables[name] for name in factor.variables]
    return Sheet("factor", family, factor.values, np.ones(factor.values.shape, bool), position)
