"""A graph whose edges are given their directions one by one. Nodes are numbers."""

from collections.abc import Iterable
from itertools import combinations
from typing import TypeAlias

from sepset.graph.search import shortest_route

Link: TypeAlias = tuple[int, int]


class Pattern:
    """It starts with no arrows, and its arrows never form a cycle."""

    def __init__(self, size: int, links: Iterable[Link]) -> None:
        self.parents: list[set[int]] = [set() for _ in range(size)]
        self.children: list[set[int]] = [set() for _ in range(size)]
        self.adjacent: list[set[int]] = [set() for _ in range(size)]
        for a, b in links:
            self.adjacent[a].add(b)
            self.adjacent[b].add(a)
        self.undecided = [set(others) for others in self.adjacent]

    @property
    def arrows(self) -> list[Link]:
        return [(a, b) for a, children in enumerate(self.children) for b in sorted(children)]

    @property
    def lines(self) -> list[Link]:
        return [(a, b) for a, others in enumerate(self.undecided) for b in sorted(others) if a < b]

    def may_point(self, a: int, b: int) -> bool:
        """Whether a → b is there already, or could be."""
        if b not in self.undecided[a]:
            return b in self.children[a]
        return shortest_route([b], self.children.__getitem__, a.__eq__) is None

    def point(self, a: int, b: int) -> None:
        self.undecided[a].discard(b)
        self.undecided[b].discard(a)
        self.children[a].add(b)
        self.parents[b].add(a)

    def erase(self, a: int, b: int) -> None:
        """Take out a line."""
        for links in (self.adjacent, self.undecided):
            links[a].discard(b)
            links[b].discard(a)

    def complete(self) -> None:
        """Add the arrows that the others compel, by Meek's four rules."""
        changed = True
        while changed:
            changed = False
            for line in self.lines:
                for a, b in (line, line[::-1]):
                    if self._is_compelled(a, b) and self.may_point(a, b):
                        self.point(a, b)
                        changed = True

    def settle(self) -> None:
        """Give every line a direction, with no new collider if that can be (Dor and Tarsi)."""
        left = set(range(len(self.adjacent)))
        while left:
            sinks = [node for node in sorted(left, reverse=True) if not self.children[node] & left]
            sink = next((node for node in sinks if self._adds_no_collider(node, left)), sinks[0])
            for other in list(self.undecided[sink]):
                self.point(other, sink)
            left.remove(sink)

    def _is_compelled(self, a: int, b: int) -> bool:
        """Whether b → a would lead to a new collider or a cycle."""
        if self.parents[a] - self.adjacent[b] or self.children[a] & self.parents[b]:
            return True
        between = self.undecided[a] & self.parents[b]
        if any(d not in self.adjacent[c] for c, d in combinations(between, 2)):
            return True
        distant = self.undecided[a] - self.adjacent[b] - {b}
        return any(self.parents[d] & distant for d in self.adjacent[a] & self.parents[b])

    def _adds_no_collider(self, sink: int, left: set[int]) -> bool:
        around = self.adjacent[sink] & left
        return all(around - {other} <= self.adjacent[other] for other in self.undecided[sink])
