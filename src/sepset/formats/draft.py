"""A node as a file has it: under the file's own words, and with its numbers by position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.errors import TooLarge
from sepset.model.about import NOTHING, About
from sepset.model.gaussian import Lines
from sepset.model.noisy import NoisyParameters
from sepset.model.probabilities import MAX_TABLE_ENTRIES

Array = TypeVar("Array", Floats, Ints)
Item = TypeVar("Item")


class Outcomes(NamedTuple):
    """A deterministic node: the position of its state in each row."""

    positions: Ints


Body: TypeAlias = Floats | Outcomes | NoisyParameters | Lines


@dataclass(slots=True)
class Draft:
    """In each array the last parent varies fastest, and in a table the node's own state is last.

    A reader may leave arrays flat. A writer gets them with an axis for each parent. A continuous
    node has no states, and `Lines` under its parents' words.
    """

    word: str
    states: Sequence[str]
    parents: Sequence[str]
    body: Body
    about: About = NOTHING
    experience: Floats | None = None
    at: int = 0
    """Where a reader found the numbers, in its own terms."""

    @property
    def table(self) -> Floats:
        """The body, for a writer that knows it to be a full table."""
        assert isinstance(self.body, np.ndarray)
        return self.body


def about_node(word: str, title: str, description: str, position: Iterable[float] | None) -> About:
    """Most files say no more about a node than its name again, which then costs nothing."""
    title = "" if title == word else title
    return About(title, description, position) if title or description or position else NOTHING


def implied_entries(body: Outcomes | NoisyParameters | Lines, states: int) -> int:
    """The size of a deterministic node's table, or of a noisy node's chain while it is made."""
    if isinstance(body, Lines):  # Its terms of weight 0 may have been left out.
        return body.coefficients.size
    if isinstance(body, Outcomes):
        return body.positions.size * states
    return states**3 + states**2 * sum(map(len, body.effects))


def check_implied(entries: int, word: str) -> None:
    """Compact nodes cost a file few bytes, so all that they expand to shares one limit."""
    if entries > MAX_TABLE_ENTRIES:
        raise TooLarge(
            f"with {word!r}, the tables that are not spelt out would fill "
            f"more than {MAX_TABLE_ENTRIES:,} entries"
        )


def rearranged(draft: Draft, orders: Mapping[str, Sequence[int]]) -> Draft:
    """The same node when the states of some variables are listed in other orders.

    An order holds old positions. The arrays must have their axes.
    """
    own = orders.get(draft.word)
    theirs = [orders.get(parent) for parent in draft.parents]
    body, about = draft.body, draft.about
    if isinstance(body, NoisyParameters):
        body = NoisyParameters(
            [_taken(rows, [order, own]) for rows, order in zip(body.effects, theirs, strict=True)],
            _taken(body.leak, [own]),
            _listed(body.ranks, own),
        )
    elif isinstance(body, Lines):
        axes = [orders.get(parent) for parent in body.discrete]
        body = body._replace(coefficients=_taken(body.coefficients, axes), sd=_taken(body.sd, axes))
    elif isinstance(body, Outcomes):
        positions = _taken(body.positions, theirs)
        body = Outcomes(positions if own is None else np.argsort(own)[positions])
    else:
        body = _taken(body, [*theirs, own])
    if about.state_titles:
        about = replace(about, state_titles=tuple(_listed(about.state_titles, own)))
    counts = None if draft.experience is None else _taken(draft.experience, theirs)
    states = _listed(draft.states, own)
    return Draft(draft.word, states, draft.parents, body, about, counts, draft.at)


def _taken(array: Array, orders: Sequence[Sequence[int] | None]) -> Array:
    for axis, order in enumerate(orders):
        if order is not None:
            array = array.take(order, axis)
    return array


def _listed(items: Sequence[Item], order: Sequence[int] | None) -> Sequence[Item]:
    return items if order is None else [items[position] for position in order]
