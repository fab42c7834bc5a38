"""The PC-stable algorithm (Colombo and Maathuis), over any test of independence."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, count
from typing import TypeAlias

import numpy as np

from sepset.arrays import Flags
from sepset.graph.pattern import Link, Pattern
from sepset.progress import Report, unreported

Test: TypeAlias = Callable[[int, int, Sequence[int]], tuple[float, float]]
"""For two columns given some others: the p-value, and a statistic that grows with dependence."""


def pc_pattern(
    test: Test,
    alpha: float,
    required: Flags,
    forbidden: Flags,
    max_given: int | None = None,
    report: Report = unreported,
) -> Pattern:
    """The user's knowledge directs edges first, and then colliders, the clearest first."""
    skeleton = _Skeleton(test, alpha, required | required.T, ~(forbidden & forbidden.T), max_given)
    skeleton.thin(report)
    pattern = Pattern(len(required), skeleton.links())
    for a, b in np.argwhere(required).tolist():
        pattern.point(a, b)
    for b, a in np.argwhere(forbidden).tolist():
        if b in pattern.undecided[a]:
            (pattern.point if pattern.may_point(a, b) else pattern.erase)(a, b)
    for _, a, middle, b in sorted(skeleton.colliders()):
        if pattern.may_point(a, middle) and pattern.may_point(b, middle):
            pattern.point(a, middle)
            pattern.point(b, middle)
    pattern.complete()
    return pattern


class _Skeleton:
    def __init__(
        self, test: Test, alpha: float, kept: Flags, allowed: Flags, max_given: int | None
    ) -> None:
        self._test, self._alpha, self._kept = test, alpha, kept
        self._most = len(kept) if max_given is None else max_given
        self._adjacent = [set(np.flatnonzero(row).tolist()) - {a} for a, row in enumerate(allowed)]
        self._strength = np.zeros(kept.shape)
        self._separators: dict[Link, tuple[int, ...] | None] = {}

    def links(self) -> list[Link]:
        return [(a, b) for a, others in enumerate(self._adjacent) for b in sorted(others) if a < b]

    def thin(self, report: Report) -> None:
        """Edges go only when a level ends, so the order of the columns cannot matter."""
        for size in count():
            if size > self._most or size >= max(map(len, self._adjacent)):
                return
            found = {}
            for a, b in self.links():
                report(None)
                if not self._kept[a, b] and (given := self._separator(a, b, size)) is not None:
                    found[a, b] = given
            for a, b in found:
                self._adjacent[a].remove(b)
                self._adjacent[b].remove(a)
            self._separators |= found

    def colliders(self) -> Iterator[tuple[float, int, int, int]]:
        """A middle that separates nothing may only be weak. A collider also opens the path."""
        for middle, around in enumerate(self._adjacent):
            for a, b in combinations(sorted(around), 2):
                given = None if b in self._adjacent[a] else self._known_separator(a, b)
                if given is not None and middle not in given:
                    p_value, _ = self._test(a, b, (*given, middle))
                    if p_value <= self._alpha:
                        yield p_value, a, middle, b

    def _known_separator(self, a: int, b: int) -> tuple[int, ...] | None:
        """A pair that the user kept apart has not been tested yet."""
        if (a, b) not in self._separators:
            sizes = range(min(self._most, max(len(self._adjacent[end]) for end in (a, b))) + 1)
            tried = (self._separator(a, b, size) for size in sizes)
            self._separators[a, b] = next((given for given in tried if given is not None), None)
        return self._separators[a, b]

    def _separator(self, a: int, b: int, size: int) -> tuple[int, ...] | None:
        for given in self._candidates(a, b, size) if size else [()]:
            p_value, strength = self._test(a, b, given)
            if not size:
                self._strength[a, b] = self._strength[b, a] = strength
            if p_value > self._alpha:
                return given
        return None

    def _candidates(self, a: int, b: int, size: int) -> Iterator[tuple[int, ...]]:
        """Neighbours that are tied closely to both come first, since they separate most often."""
        ties = np.minimum(self._strength[a], self._strength[b])
        first, second = self._adjacent[a] - {b}, self._adjacent[b] - {a}
        ranked = sorted(first | second, key=lambda other: (-ties[other], other))
        yield from combinations([other for other in ranked if other in first], size)
        for given in combinations([other for other in ranked if other in second], size):
            if not first.issuperset(given):
                yield given
