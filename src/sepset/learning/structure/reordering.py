"""The default search, over orders of the columns. `engine/structure/kicks.py` makes the moves."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.engine.structure import kicks
from sepset.engine.structure.families import score_changes
from sepset.engine.structure.memo import BUCKET, CHILD, END, MISSING, NEW, WORDS, Memo
from sepset.engine.structure.orders import FAMILY, ORDER, PLACE, STATE_ROWS, Walk
from sepset.learning.structure.problem import Progress
from sepset.learning.structure.rules import Rules, parents_first
from sepset.learning.structure.scores import Scorer
from sepset.limits import checkpoint

ROUNDS = 16
SWEEPS = 6
"""In a round, each column moves this often, and then come the kicks."""
KICK_LENGTH = 2.5
"""The mean number of forced moves in a kick."""

_MEMO_BYTES = 2**29  # A larger memo is emptied after its round.
_ROOM = 64  # Families that are scored between two looks at the memo's room and the progress.
_NO_TASKS = np.empty(0, np.int64)


def best_of_orders(
    scorer: Scorer, rules: Rules, start: Flags, random: np.random.Generator, report: Progress
) -> Flags:
    """A graph at least as good as `start`, and `start` itself if none is found to be better."""
    walker = _Walker(scorer, rules, start, random)
    first_score = best = walker.score
    for turn in range(ROUNDS):
        walker.run(_tasks(len(start), random), partial(report, turn / ROUNDS, best))
        best = max(best, walker.score)
        if walker.memo.families.nbytes + walker.memo.changes.nbytes > _MEMO_BYTES:
            walker = _Walker(scorer, rules, walker.graph, random)
    return walker.graph if best > first_score + scorer.tolerance else start


def _tasks(count: int, random: np.random.Generator) -> Ints:
    sweeps = random.permuted(np.tile(np.arange(count), (SWEEPS, 1)), axis=1)
    number = max(4 + count // 16, 128 // count)  # Among few columns, nearly all are cached.
    lengths = random.geometric(1 / KICK_LENGTH, number)
    each = ([kicks.BEGIN, *[kicks.FORCE] * length, kicks.GRAFT, kicks.REPAIR] for length in lengths)
    return np.concatenate([sweeps.ravel(), *each])


class _Walker:
    """An order and a graph that follows it. It scores the families that the kernel asks for."""

    def __init__(
        self, scorer: Scorer, rules: Rules, graph: Flags, random: np.random.Generator
    ) -> None:
        count, shuffled = len(graph), random.permutation(len(graph))
        self.scorer, self.rules, self.gains = scorer, rules, np.empty(count)
        state = np.zeros((STATE_ROWS, count), np.int64)
        state[ORDER] = shuffled[parents_first(graph[np.ix_(shuffled, shuffled)])]
        state[PLACE], state[FAMILY] = np.argsort(state[ORDER]), 1 + np.arange(count)
        self.walk = Walk(state, np.zeros(count), rules.fixed, rules.max_parents)
        self.cursor = np.zeros(4, np.int64)
        self.cursor[kicks.NOISE] = random.integers(2**61)
        self.memo = _unscored(graph, scorer.tolerance)
        for child, family in enumerate(graph):
            self._make_room()
            parents = np.flatnonzero(family)
            score, self.gains = scorer.changes(
                child, parents, rules.fixed[child], rules.max_parents
            )
            self.memo.state[[MISSING, BUCKET]] = True, 0  # Any bucket will do: it is only a cache.
            self._advance(_NO_TASKS, score)

    @property
    def score(self) -> float:
        return float(self.memo.scores[self.walk.state[FAMILY]].sum())

    @property
    def graph(self) -> Flags:
        words = self.memo.families[self.walk.state[FAMILY], WORDS::2].astype("<u4", order="C")
        bits = np.unpackbits(words.view(np.uint8), axis=1, count=len(words), bitorder="little")
        return bits.astype(np.bool_)

    def run(self, tasks: Ints, report: Callable[[], object]) -> None:
        scoring, fixed, cap = self.scorer.scoring, self.rules.fixed, self.rules.max_parents
        self.cursor[kicks.TASK], score = 0, 0.0
        while True:
            report()
            self._make_room()
            for _ in range(_ROOM):
                if (child := self._advance(tasks, score)) < 0:
                    return
                count = int(self.cursor[kicks.PARENTS])
                score = score_changes(scoring, child, count, fixed[child], cap, self.gains)

    def _advance(self, tasks: Ints, score: float) -> int:
        parents = self.scorer.scoring.parents
        return kicks.advance(self.memo, self.walk, tasks, self.cursor, parents, score, self.gains)

    def _make_room(self) -> None:
        checkpoint()
        memo, new = self.memo, self.memo.state[NEW]
        if new + _ROOM >= len(memo.families):
            memo = memo._replace(families=_doubled(memo.families), scores=_doubled(memo.scores))
        if int(memo.families[new - 1, END]) + _ROOM * len(self.gains) > len(memo.changes):
            memo = memo._replace(changes=_doubled(memo.changes))
        self.memo = memo


def _unscored(graph: Flags, tolerance: float) -> Memo:
    """A memo whose first rows hold the families of `graph`."""
    count = len(graph)
    words = np.packbits(np.pad(graph, ((0, 0), (0, -count % 32))), axis=1, bitorder="little")
    families = np.zeros((count + 2 * _ROOM, WORDS + words.shape[1] // 2), np.uint32)
    families[1 : count + 1, CHILD] = np.arange(count)
    families[1 : count + 1, WORDS::2] = words.view("<u4")
    changes, buckets = np.zeros((_ROOM * count, 2), np.float32), np.zeros(257 * count, np.uint32)
    return Memo(families, np.zeros(len(families)), changes, buckets, np.array([1, 0, 0]), tolerance)


def _doubled(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array, np.zeros_like(array)])
