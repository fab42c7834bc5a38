"""The derivatives in a mixed model's discrete tables, from scores of the case.

The weight is linear in a table. So with the table made uniform, the score of the case together
with one state of the table's family is that cell's derivative, up to a constant, even at a zero.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis.case import Case
from sepset.diagnosis.entries import Sheet, node_sheets, table_sheet
from sepset.diagnosis.hypotheses import Allowed
from sepset.errors import DataError
from sepset.inference.mixed.asked import Asked
from sepset.inference.mixed.inputs import needed_rows
from sepset.learning.mixed.answering import asker_of
from sepset.learning.mixed.result import MixedFit
from sepset.mixed.verbs import MixedVerbs
from sepset.model.mixed import MixedModel
from sepset.model.nodes import Node, Table
from sepset.model.noisy import NoisyMax
from sepset.model.probabilities import shape_of
from sepset.model.variable import Variable


class MixedGradients:
    def __init__(self, case: Case, targets: Sequence[str]) -> None:
        network = cast(MixedVerbs, case.network)
        self._fit, asker = network._mixed, network._exact
        self._rows = asker.asked(case.row(), targets).rows
        # Only the names count here: the rows already hold the values that `do` sets.
        self._cut = [name for name in self._fit.model.modelled if name not in asker.model.modelled]
        needed = needed_rows(asker.model, self._rows, targets)
        nodes = [node for node in asker.model.nodes if isinstance(node, Node) and needed[node.name]]
        self.sheets = [sheet for node in nodes for sheet in _sheets(self._fit, node)]
        self.exact, self._targets = not self._fit.sampled, targets
        self._scores: dict[str, list[Floats]] = {}

    def within(self, event: Allowed) -> Floats:
        ((name, states),) = event.items()
        if not self._scores:
            by_sheet = zip(*map(self._scored, self.sheets), strict=True)
            self._scores = dict(zip(self._targets, map(list, by_sheet), strict=True))
        columns = list(map(self._fit.model.variables[name].index, states))
        scores = np.concatenate(self._scores[name])[:, columns]
        return np.asarray(np.logaddexp.reduce(scores, axis=1, initial=-np.inf))

    def _scored(self, sheet: Sheet) -> list[Floats]:
        """For each target, the logs of the derivatives as (cells, its states)."""
        fit, family = _made_uniform(self._fit, sheet)
        answerer = asker_of(_intervened(fit, self._cut)).answerer
        found = []
        for target in self._targets:
            names = list(dict.fromkeys([*family, target]))
            outcomes = answerer.each_outcome(self._rows, names)
            logs = answerer.log_fits(self._rows, names)[0]
            scores = Asked(answerer, outcomes[logs > -np.inf]).scores()
            logs[logs > -np.inf] += scores.log_probs
            self.exact &= scores.errors is None
            found.append(_by_state(logs, sheet, family, fit.model.variables[target]))
        return found


def _sheets(fit: MixedFit, node: Node) -> list[Sheet]:
    parents = fit.model.parents_of(node)
    if node.name not in fit.sampled:
        return node_sheets(node, parents)
    if node.name in fit.diagnostics.symmetric:
        raise DataError(
            f"the chains label the states in the table of {node.name!r} differently, so it has no "
            "mean to vary; fit with a prior that tells those states apart"
        )
    return [table_sheet([*parents, node.variable], fit.sampled[node.name].mean(axis=(0, 1)))]


def _made_uniform(fit: MixedFit, sheet: Sheet) -> tuple[MixedFit, list[str]]:
    """The fit with a uniform table in place of the sheet, and that table's family."""
    *parents, own = sheet.family
    names, node = [parent.name for parent in parents], fit.model.node(own.name)
    uniform = np.full(shape_of(sheet.family), 1 / len(own.states))
    if isinstance(node, NoisyMax):
        # A name longer than any other cannot be taken.
        hidden = max([*fit.model.variables, *fit.model.parameters], key=len) + " effect"
        table = Table(hidden, own.states, uniform, names)
        nodes = [table, _with_own_effect(fit.model, node, table)]
    else:
        nodes = [table := Table(own.name, own.states, uniform, names)]
    model, prior = (_with(old, nodes) for old in (fit.model, fit.prior))
    sampled = {name: draws for name, draws in fit.sampled.items() if name != own.name}
    return replace(fit, model=model, prior=prior, sampled=sampled), [*names, table.name]


def _with_own_effect(model: MixedModel, node: NoisyMax, effect: Table) -> NoisyMax:
    """With the level that one cause produces, or else the leak, taken from a node of its own."""
    parents = model.parents_of(node)
    effects, leak, ranks = node.parameters(parents)
    causes = {
        parent.name: dict(zip(parent.states, rows, strict=True))
        for parent, rows in zip(parents, effects, strict=True)
        if parent.name not in effect.parents
    }
    causes[effect.name] = {state: {state: 1.0} for state in node.states}
    order = [node.states[position] for position in np.argsort(ranks)]
    return NoisyMax(node.name, node.states, causes, leak if effect.parents else None, order)


def _with(model: MixedModel, nodes: Sequence[Node]) -> MixedModel:
    named = {node.name: node for node in (*model.nodes, *nodes)}
    return MixedModel(named.values())


def _intervened(fit: MixedFit, cut: Sequence[str]) -> MixedFit:
    if not cut:
        return fit
    return replace(fit, model=fit.model.with_inputs(cut), prior=fit.prior.with_inputs(cut))


def _by_state(logs: Floats, sheet: Sheet, family: list[str], target: Variable) -> Floats:
    """(cells, states) A target in the family has its one state in each cell."""
    if target.name not in family:
        return logs.reshape(sheet.values.size, -1)
    states = np.indices(sheet.values.shape)[family.index(target.name)].reshape(-1, 1)
    return np.where(states == np.arange(len(target.states)), logs[:, None], -np.inf)
