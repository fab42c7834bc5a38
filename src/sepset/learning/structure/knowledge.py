"""What an expert knows about a graph before any data."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.arrays import Flags
from sepset.errors import ModelError
from sepset.graph.equivalence import Edge
from sepset.graph.stated import stated_edges, stated_graph
from sepset.learning.blank import check_kinds
from sepset.learning.structure.problem import Constraints
from sepset.model.variable import first_repeat

if TYPE_CHECKING:
    from sepset.learning.structure.rows import Rows


@dataclass(frozen=True, init=False)
class Knowledge:
    """Constraints on a search, by the columns' names. A contradiction is a `ModelError`.

    `required` and `forbidden` are (parent, child) pairs. `tiers` are lists of names, earliest
    first, and no edge points to an earlier tier. `start` is a graph to search from.
    """

    required: tuple[Edge, ...]
    forbidden: tuple[Edge, ...]
    tiers: tuple[tuple[str, ...], ...]
    max_parents: int | None
    start: tuple[Edge, ...] | None

    def __init__(
        self,
        required: Any = (),
        forbidden: Any = (),
        tiers: Iterable[str | Iterable[str]] = (),
        max_parents: int | None = None,
        start: Any = None,
    ) -> None:
        vars(self).update(
            required=_acyclic(required, "required"),
            forbidden=tuple(sorted(stated_edges(forbidden, "forbidden"))),
            tiers=_tiers(tiers),
            max_parents=_cap(max_parents),
            start=None if start is None else _acyclic(start, "start"),
        )
        self._check(self.required, "required")
        self._check(self.start or (), "starting")
        if self.start is not None:
            together = _acyclic([*self.required, *self.start], "required` with `start")
            self._check(together, "required and starting")

    @property
    def names(self) -> list[str]:
        groups = (*self.required, *self.forbidden, *self.tiers, *(self.start or ()))
        return list(dict.fromkeys(name for group in groups for name in group))

    def constraints(self, rows: "Rows") -> Constraints:
        check_kinds(rows.variables, (*self.required, *(self.start or ())))
        start = None if self.start is None else rows.flags(self.start)
        return Constraints(*self.edge_flags(rows), self.max_parents, start)

    def edge_flags(self, rows: "Rows") -> tuple[Flags, Flags]:
        """The required edges, and the forbidden ones."""
        forbidden, ranks = rows.flags(self.forbidden), np.full(len(rows.nodes), np.nan)
        for rank, tier in enumerate(self.tiers):
            ranks[list(map(rows.number, tier))] = rank
        return rows.flags(self.required), forbidden | (ranks[:, None] > ranks)

    def _check(self, edges: Iterable[Edge], kind: str) -> None:
        rank = {name: number for number, tier in enumerate(self.tiers, 1) for name in tier}
        forbidden, parents = set(self.forbidden), dict[str, int]()
        for parent, child in edges:
            edge = f"the {kind} edge {parent!r} → {child!r}"
            if (parent, child) in forbidden:
                raise ModelError(f"{edge} is also forbidden; take it out of one list")
            if rank.get(parent, 0) > rank.get(child, len(self.tiers)):
                raise ModelError(f"{edge} points from tier {rank[parent]} back to {rank[child]}")
            parents[child] = parents.get(child, 0) + 1
            if self.max_parents is not None and parents[child] > self.max_parents:
                raise ModelError(
                    f"the {kind} edges give {child!r} more parents than the cap of "
                    f"{self.max_parents}"
                )


def checked_knowledge(knowledge: object) -> Knowledge:
    if not isinstance(knowledge, Knowledge | None):
        raise ModelError(f"`knowledge` is an sp.structure.Knowledge(...), not {knowledge!r:.80}")
    return knowledge or Knowledge()


def _acyclic(edges: Any, option: str) -> tuple[Edge, ...]:
    pairs = sorted(stated_edges(edges, option))
    try:
        stated_graph(pairs, option)
    except ModelError as error:
        raise ModelError(f"`{option}`: {error}") from None
    return tuple(pairs)


def _tiers(tiers: Any) -> tuple[tuple[str, ...], ...]:
    if isinstance(tiers, str | Set | Mapping) or not isinstance(tiers, Iterable):
        raise ModelError(f"`tiers` is a list of lists of names, earliest first, not {tiers!r:.80}")
    groups = ([t] if isinstance(t, str) or not isinstance(t, Iterable) else t for t in tiers)
    listed = tuple(tuple(sorted(set(map(str, group)))) for group in groups)
    if repeated := first_repeat(name for tier in listed for name in tier):
        raise ModelError(f"{repeated!r} is in two tiers")
    return listed


def _cap(most: Any) -> int | None:
    if most is not None and (isinstance(most, bool) or not isinstance(most, Integral) or most < 0):
        raise ModelError(f"`max_parents` is a whole number from 0 up, not {most!r}")
    return None if most is None else int(most)
