"""A search for a graph, by name."""

from functools import partial
from typing import get_args

import numpy as np

from sepset.arrays import Seed
from sepset.errors import DataError, suggest
from sepset.learning.structure.climbing import Climber
from sepset.learning.structure.problem import (
    CodedTable,
    Constraints,
    Found,
    Method,
    Progress,
    Score,
)
from sepset.learning.structure.reordering import search_orders
from sepset.learning.structure.rules import rules_of
from sepset.learning.structure.scores import Scorer
from sepset.learning.structure.trees import best_forest

_BIC, _NO_CONSTRAINTS = Score(), Constraints()


def find_graph(
    table: CodedTable,
    method: Method = "order",
    score: Score = _BIC,
    constraints: Constraints = _NO_CONSTRAINTS,
    seed: Seed = None,
    progress: Progress | None = None,
    target: int | None = None,
) -> Found:
    """The best graph that `method` finds. Only "order" is random, and only "tan" has a target.

    Constraints that no graph can keep are a `ModelError`.
    """
    _check(method, score, constraints, target)
    rules, scorer = rules_of(table, constraints), Scorer(table, score)
    report = progress or (lambda share, score: None)
    if method in ("chow-liu", "tan"):
        graph = best_forest(scorer, rules, target if method == "tan" else None, report).T.copy()
        return Found(graph, scorer.graph(graph))
    climber, tell = Climber(scorer, rules, rules.start), partial(report, None)
    climber.settle(rules.start.copy(), partial(report, 0.0) if method == "order" else tell)
    if method == "tabu":
        climber.settle(climber.wander(tell), tell)
    if method == "order":
        search_orders(climber, np.random.default_rng(seed), report)
    return Found(climber.graph.T.copy(), climber.score)


def _check(method: Method, score: Score, constraints: Constraints, target: int | None) -> None:
    if method not in (methods := get_args(Method)):
        raise DataError(f"there is no search {method!r}; {suggest(method, methods)}")
    if method == "tan" and target is None:
        raise DataError("tree-augmented naive Bayes needs a target")
    is_tree = method in ("chow-liu", "tan")
    if score.name == "loglik" and not is_tree and constraints.max_parents is None:
        raise DataError("every edge raises the likelihood; set max_parents, or score by 'bic'")
