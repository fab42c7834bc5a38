"""The default search, over orders of the columns. `engine/structure/kicks.py` makes the moves."""

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.engine.structure.kicks import advance
from sepset.engine.structure.memo import FULL, Memo
from sepset.engine.structure.orders import FAMILY, Walk
from sepset.learning.structure.problem import Progress
from sepset.learning.structure.rules import Rules, parents_first
from sepset.learning.structure.scores import Scorer
from sepset.limits import checkpoint

ROUNDS = 16
SWEEPS = 6
"""In a round, each column moves this often, and then come the kicks."""
KICKS, COLUMNS_A_KICK = 6, 16

_MEMO_BYTES = 2**29  # Not the user's budget, since a full memo changes the path of the search.
_FAMILIES_A_COLUMN, _CHANGES_A_FAMILY = 512, 32
_CELLS_A_CALL = 2**27  # Rows × columns that are counted between two returns to Python.


def best_of_orders(
    scorer: Scorer, rules: Rules, start: Flags, random: np.random.Generator, report: Progress
) -> Flags:
    """A graph at least as good as `start`, and `start` itself if none is found to be better."""
    count, graph = len(start), start
    memo, walk = _new_memo(scorer, rules), _new_walk(start, random)
    quota = 1 + _CELLS_A_CALL // scorer.scoring.rows.codes.size
    advance(memo, scorer.scoring, walk, graph, np.empty(0, np.int64), quota)
    score = first_score = float(memo.scores[walk.state[FAMILY]].sum())
    for turn in range(ROUNDS):
        tasks, done = _tasks(count, random), 0
        while done < len(tasks):
            done += advance(memo, scorer.scoring, walk, graph, tasks[done:], quota)
            score = float(memo.scores[walk.state[FAMILY]].sum())
            checkpoint()
            report((turn + done / len(tasks)) / ROUNDS, score)
            if memo.state[FULL] or (turn + 1, done) == (ROUNDS, len(tasks)):
                graph, memo = _graph(memo, walk), _new_memo(scorer, rules)
    return graph if score > first_score + scorer.tolerance else start


def _tasks(count: int, random: np.random.Generator) -> Ints:
    sweeps = random.permuted(np.tile(np.arange(count), (SWEEPS, 1)), axis=1)
    return np.append(sweeps, -1 - random.integers(count, size=KICKS + count // COLUMNS_A_KICK))


def _new_walk(graph: Flags, random: np.random.Generator) -> Walk:
    count, shuffled = len(graph), random.permutation(len(graph))
    order = shuffled[parents_first(graph[np.ix_(shuffled, shuffled)])]
    state = np.array([order, np.argsort(order), np.zeros(count, np.int64)])
    trail, noise = np.zeros((2, count), np.int64), random.integers(2**63, size=1, dtype=np.uint64)
    return Walk(state, state.copy(), np.zeros(count, np.bool_), trail, np.zeros(count), noise)


def _new_memo(scorer: Scorer, rules: Rules) -> Memo:
    count = len(rules.fixed)
    words = -(-count // 32)
    affordable = _MEMO_BYTES // (8 * words + 8 * _CHANGES_A_FAMILY + 36)
    families = max(min(_FAMILIES_A_COLUMN * count, affordable), 4 * count)
    changes = _CHANGES_A_FAMILY * families + count**2  # The graph itself always fits.
    return Memo(
        keys=np.zeros((families, words + 1), np.uint32),
        wanted=np.zeros((families, words), np.uint32),
        scores=np.empty(families),
        ends=np.zeros(families, np.int64),
        changes=np.empty(changes, np.uint32),
        gains=np.empty(changes, np.float32),
        table=np.zeros(2 << families.bit_length(), np.uint32),
        state=np.zeros(2, np.int64),
        fixed=rules.fixed,
        max_parents=rules.max_parents,
        tolerance=scorer.tolerance,
        scratch=np.empty(count),
    )


def _graph(memo: Memo, walk: Walk) -> Flags:
    words = memo.keys[walk.state[FAMILY], :-1].astype("<u4", order="C")
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=len(words), bitorder="little")
    return bits.astype(np.bool_)
