"""Many tests' distributions, from as few passes as stay cheap.

A test that nobody asks about is barren and costs nothing. Asked about together, thousands of tests
can join all their causes into one table, though each alone is easy.
"""

from collections.abc import Sequence

import numpy as np

from sepset.arrays import Floats
from sepset.diagnosis.case import Case

_MOST_AT_ONCE = 256  # Finding that more are too dear takes long itself.
_OPERATIONS_A_VARIABLE = 20  # What any pass costs for each variable of the model.


def distributions(cases: Sequence[Case], tests: list[str]) -> Floats:
    """A row for each of some similar cases, with the discrete tests' marginals end to end."""
    batches = [tests] if cases[0].is_mixed else _cheap_batches(cases[0], tests)
    each = ([b.probs for batch in batches for b in c.beliefs(batch).values()] for c in cases)
    return np.array(list(map(np.concatenate, each)))


def _cheap_batches(case: Case, tests: list[str]) -> list[list[str]]:
    """A batch is halved if it costs more than a pass for each of its tests would."""
    from sepset.engine.factors import WANTED
    from sepset.engine.part import relevant_part
    from sepset.engine.tree import cheap_tree

    exact = case.network._exact
    question = exact.question(case.findings, [], 0)

    def operations(batch: list[str]) -> float:
        question.roles[:] = 0
        question.roles[list(map(case.variables.position, batch))] = WANTED
        part = relevant_part(exact.factors, question)
        return float(cheap_tree(part, question.roles, 0.0).size.operations)

    def split(batch: list[str]) -> list[list[str]]:
        count = len(batch)
        if count == 1 or (count <= _MOST_AT_ONCE and operations(batch) <= count * one_pass):
            return [batch]
        return split(batch[: count // 2]) + split(batch[count // 2 :])

    one_pass = operations([]) + _OPERATIONS_A_VARIABLE * len(question.roles)
    return split(tests)
