"""From a model to the engine's factors."""

import numpy as np

from sepset.arrays import Floats
from sepset.engine.factors import Factors, pack
from sepset.model.directed import DirectedModel
from sepset.model.noisy import NoisyChain, NoisyMax
from sepset.model.priors import Rows
from sepset.model.probabilities import shape_of
from sepset.model.undirected import UndirectedModel


def lower(model: DirectedModel | UndirectedModel) -> Factors:
    """The model's own variables keep their positions; any hidden ones follow them."""
    if isinstance(model, DirectedModel):
        return Lowering(model).factors
    return _lower_undirected(model)


class Lowering:
    """`holders[name]` lists the factors that hold a node's `rows`, in their order.

    A noisy node has such factors only if it has priors, or with `by_cause`.
    """

    def __init__(self, model: DirectedModel, by_cause: bool = False) -> None:
        self._sizes = list(shape_of(model.variables.in_order))
        self._families: dict[int, tuple[list[int], Floats]] = {}
        self.holders: dict[str, list[int]] = {}
        position = model.variables.position
        for name in model.graph.topological_order:
            node, variable = model.node(name), position(name)
            parents = list(map(position, node.parents))
            conditional = model.conditionals[name]
            if not isinstance(conditional, NoisyChain):
                self._families[variable] = [*parents, variable], conditional
                self.holders[name] = [variable]
            elif (by_cause or name in model.priors) and isinstance(node, NoisyMax):
                rows = model.priors.get(name) or node.rows(model.parents_of(node))
                self.holders[name] = self._add_causes(variable, parents, rows, node.maximum())
            else:
                self._add_chain(variable, parents, conditional)
        scopes, tables = zip(*map(self._families.__getitem__, range(len(self._sizes))), strict=True)
        self.factors = pack(self._sizes, scopes, tables, list(self._families))

    def _add_chain(self, variable: int, parents: list[int], chain: NoisyChain) -> None:
        """A hidden variable holds the running maximum after each cause, so tables stay small."""
        highest = self._hidden([], chain.leak)
        # Chains that share causes must meet them in one order, or they tangle into a dense graph.
        links = dict(zip(parents, chain.links, strict=True))
        for parent in sorted(links):
            highest = self._hidden([highest, parent], links[parent])
        self._copy(highest, variable)

    def _add_causes(
        self, variable: int, parents: list[int], rows: list[Rows], maximum: Floats
    ) -> list[int]:
        """The same chain with each cause's own effect as a variable, so that it can be counted."""
        highest = leak = self._hidden([], rows[0].probs)
        effects, holders = dict(zip(parents, rows[1:], strict=True)), {}
        for parent in sorted(effects):
            holders[parent] = self._hidden([parent], effects[parent].probs)
            highest = self._hidden([highest, holders[parent]], maximum)
        self._copy(highest, variable)
        return [leak, *map(holders.__getitem__, parents)]

    def _hidden(self, parents: list[int], table: Floats) -> int:
        variable = len(self._sizes)
        self._sizes.append(table.shape[-1])
        self._families[variable] = [*parents, variable], table
        return variable

    def _copy(self, highest: int, variable: int) -> None:
        """The effect copies the last maximum. Ordering then starts there, so fronts stay small."""
        self._families[variable] = [highest, variable], np.eye(self._sizes[variable])


def _lower_undirected(model: UndirectedModel) -> Factors:
    sizes = shape_of(model.variables.in_order)
    scopes = [list(map(model.variables.position, factor.variables)) for factor in model.factors]
    tables = [factor.values for factor in model.factors]
    for alone in sorted(set(range(len(sizes))).difference(*scopes)):
        scopes.append([alone])
        tables.append(np.ones(sizes[alone]))
    return pack(sizes, scopes, tables)
