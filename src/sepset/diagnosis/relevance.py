"""The targets that a test still depends on once all the others are known."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from sepset.diagnosis.case import Case


def targets_behind(
    case: Case, targets: list[str], tests: list[str]
) -> dict[tuple[str, ...], list[str]]:
    """The tests, grouped by those targets. A test says as much about them as about all.

    So hundreds of faults stay exact where each test depends on a few.
    """
    search = _in_directed if case.network._exact.factors.directed else _in_undirected
    groups = defaultdict(list)
    for test, behind in zip(tests, search(case, targets, tests), strict=True):
        groups[behind].append(test)
    return groups


def _in_directed(case: Case, targets: list[str], tests: list[str]) -> Iterator[tuple[str, ...]]:
    from sepset.engine.ensembles.requisite import requisite_weights
    from sepset.engine.factors import WANTED

    exact, position = case.network._exact, case.variables.position
    known = case.observing({name: case.variables[name].states[0] for name in targets})
    lasts = exact.factors.state_start[[position(name) + 1 for name in targets]] - 1
    question = exact.question(known.findings, [], 0)
    for test in tests:
        question.roles[position(test)] = WANTED
        still_held = requisite_weights(exact.factors, question)[lasts] == 0
        question.roles[position(test)] = 0
        yield tuple(targets[i] for i in np.flatnonzero(still_held))


def _in_undirected(case: Case, targets: list[str], tests: list[str]) -> Iterator[tuple[str, ...]]:
    graph = case.network.graph
    behind: dict[str, tuple[str, ...]] = {}
    for group in graph.factorisation(case.observed().union(targets)).groups:
        around = set(graph.markov_blanket(group.variables))
        behind |= dict.fromkeys(group.variables, tuple(n for n in targets if n in around))
    return map(behind.__getitem__, tests)
