"""Move one column to its best place in an order, where each column's parents come before it.

The column passes its neighbours one at a time. A pass changes what two columns may have as
parents, and mostly neither cares, which a bit of the memo shows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.structure.memo import FULL, Memo, changed, has
from sepset.engine.structure.records import Scoring
from sepset.jit import hot, inlined

ORDER, PLACE, FAMILY = range(3)  # The rows of `Walk.state`.

_MOST_LOSSES = 2
"""A column goes no further after this many passes that lose. Beyond them lie large families,
which take most of the counting and are seldom chosen."""
_OWN, _PASSED = range(2)


class Walk(NamedTuple):
    state: Ints
    """(3, columns) The order, each column's place in it, and each column's family in the memo."""
    saved: Ints
    """The state before a kick."""
    restless: Flags
    """The columns near a family that has changed since they last moved."""
    trail: Ints
    """(2, columns) At each place, the family of the moving column, and of the one it passed."""
    totals: Floats
    """The gain from moving to each place."""
    noise: NDArray[np.uint64]


@inlined
def random_below(walk: Walk, count: int) -> int:
    walk.noise[0] = walk.noise[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(walk.noise[0] >> np.uint64(33))) * count >> 31


@hot
def move(memo: Memo, scoring: Scoring, walk: Walk, column: int, goal: int) -> None:
    """Move a column towards a goal at any loss, or, if that is -1, to a best place at random."""
    home, family = walk.state[PLACE, column], walk.state[FAMILY, column]
    own = _improved(memo, scoring, walk.state[PLACE], family, home, home)
    walk.trail[_OWN, home], walk.totals[home] = own, memo.scores[own] - memo.scores[family]
    forced, last = goal >= 0, len(walk.totals) - 1
    low = _scan(memo, scoring, walk, home, min(goal, home) if forced else 0, forced)
    high = _scan(memo, scoring, walk, home, max(goal, home) if forced else last, forced)
    if memo.state[FULL]:
        return
    goal = low + high - home if forced else _best_place(walk, low, high, memo.tolerance)
    stirs, step = forced or walk.totals[goal] > memo.tolerance, 1 if goal > home else -1
    for at in range(home + step, goal + step, step):
        other = walk.state[ORDER, at]
        _put(memo, walk, other, at - step, walk.trail[_PASSED, at], stirs)
    _put(memo, walk, column, goal, walk.trail[_OWN, goal], stirs)


@hot
def _scan(memo: Memo, scoring: Scoring, walk: Walk, home: int, end: int, forced: bool) -> int:
    """Fill the trail from `home` towards `end`, and give the last place reached."""
    state, scores, step = walk.state, memo.scores, 1 if end > home else -1
    column, own, total, losses = state[ORDER, home], walk.trail[_OWN, home], walk.totals[home], 0
    for at in range(home + step, end + step, step):
        other = state[ORDER, at]
        theirs = state[FAMILY, other]
        earlier, later = (theirs, own) if step > 0 else (own, theirs)
        first, second = (other, column) if step > 0 else (column, other)
        loses, gains = has(memo.keys, earlier, second), has(memo.wanted, later, first)
        if loses or gains:
            if loses and memo.fixed[first, second]:
                return at - step
            # The places are still those from before the move.
            if loses:
                earlier = changed(memo, scoring, earlier, second)
                earlier = _improved(memo, scoring, state[PLACE], earlier, at, home)
            if gains:
                later = _improved(memo, scoring, state[PLACE], later, at + (step > 0), -1 - home)
            gain = scores[earlier] + scores[later] - scores[own] - scores[theirs]
            theirs, own = (earlier, later) if step > 0 else (later, earlier)
            total += gain
            if gain < -memo.tolerance:
                losses += not forced
            elif total > walk.totals[home] + memo.tolerance:
                losses = 0
            if losses == _MOST_LOSSES:
                return at - step
        walk.trail[_OWN, at], walk.trail[_PASSED, at], walk.totals[at] = own, theirs, total
    return end


@hot
def _improved(memo: Memo, scoring: Scoring, places: Ints, family: int, limit: int, odd: int) -> int:
    """Climb by single changes among the places before `limit`, less `odd` or with `-1 - odd`."""
    while True:
        best, most = -1, 0.0
        for at in range(memo.ends[family - 1], memo.ends[family]):
            place = places[memo.changes[at]]
            if ((place < limit and place != odd) or place == -1 - odd) and memo.gains[at] > most:
                best, most = np.int64(memo.changes[at]), memo.gains[at]
        better = changed(memo, scoring, family, best) if best >= 0 else family
        if memo.scores[better] <= memo.scores[family]:
            return family
        family = better


@inlined
def _best_place(walk: Walk, low: int, high: int, tolerance: float) -> int:
    """A random one of the best, so that the order drifts across graphs of equal score."""
    totals, best, ties = walk.totals[low : high + 1], -np.inf, 0
    for at in range(len(totals)):
        best = max(best, totals[at])
    for at in range(len(totals)):
        ties += totals[at] >= best - tolerance
    skipped, at = random_below(walk, ties), -1
    while skipped >= 0:
        at += 1
        skipped -= totals[at] >= best - tolerance
    return low + at


@inlined
def _put(memo: Memo, walk: Walk, column: int, place: int, family: int, stirs: bool) -> None:
    state, old = walk.state, walk.state[FAMILY, column]
    state[ORDER, place], state[PLACE, column], state[FAMILY, column] = column, place, family
    if stirs and old != family:
        for other in range(len(walk.restless)):
            near = other == column or has(memo.keys, old, other) or has(memo.keys, family, other)
            walk.restless[other] |= near
