"""Which entries a diagnosis rests on, and the smallest change to one that overturns it."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.diagnosis.case import Case
from sepset.diagnosis.entries import Entry, Sheet
from sepset.diagnosis.hypotheses import Allowed, Hypotheses
from sepset.diagnosis.lines import Cells, Line, log_excess
from sepset.inference.arguments import check_count
from sepset.model.softening import USUAL_FLOOR
from sepset.model.variable import State

_LOG_ERROR = math.log(2)  # How far off an entry's odds are supposed to be.
_DIGITS = 9  # Logs that agree to this many places are tied.
_SLACK = 1e-6  # Keeps rounding from making a bound too tight.


class Influence(NamedTuple):
    entry: Entry
    derivative: float
    """Of the hypothesis's probability. The rest of the entry's row keeps its proportions."""
    low: float
    """The least that the probability becomes if the entry's odds are halved or doubled."""
    high: float
    """The most. An entry of 0 or 1 has no odds to double, so it moves by 0.001."""
    exact: bool


class Flip(NamedTuple):
    entry: Entry
    value: float
    """Here the two hypotheses tie, and just beyond it `leader` leads."""
    leader: State
    change: float
    """How far the entry moves. In a factor, this is a share of its largest entry."""
    exact: bool


class _Gradients(Protocol):
    sheets: list[Sheet]
    exact: bool
    """Whether every answer so far was free of sampling, and of a sampled fit's mean tables."""

    def within(self, event: Allowed) -> Floats:
        """The logs of the derivatives of the event's weight, for the sheets' cells end to end."""


class _Crossing(NamedTuple):
    """Where a rival overtakes the leader. The best one compares least."""

    rounded: float
    lateness: float
    """Of rivals that overtake together, the one that gains fastest then leads."""
    cell: int
    log_change: float
    value: float


class Sensitivity:
    def __init__(self, case: Case, hypotheses: Hypotheses) -> None:
        self._hypotheses, self._gradients = hypotheses, _gradients_of(case, hypotheses.targets)
        self._sides: dict[State, tuple[Line, Line]] = {}

    def influences(self, hypothesis: State, k: int | None) -> list[Influence]:
        """By how far a plausible error in each entry moves the probability, largest first."""
        if k is not None:
            check_count(k, "k")
        if not self._gradients.sheets:
            return []
        cells, (holds, fails) = self._cells, self._for_and_against(hypothesis)
        total, listed = holds.plus(fails), cells.listed
        u, v = cells.log_u[listed], cells.log_v[listed]
        # The probability is a ratio of lines, so its slope is their determinant over total².
        gain, loss = holds.at_one + fails.at_zero, holds.at_zero + fails.at_one
        determinant = np.maximum(log_excess(gain, loss), log_excess(loss, gain))
        below, above = _plausible(u, v)
        width = log_excess(below[0] + above[1], above[0] + below[1])
        swings = determinant + width - total.at(*below) - total.at(*above)
        ranked = np.argsort(-swings.round(_DIGITS), kind="stable")[: np.isfinite(swings).sum()]
        with np.errstate(over="ignore"):  # At a zero, the slope may pass the largest float.
            slopes = np.exp(determinant - 2 * total.at(u, v) - cells.log_unit[listed])
        slopes[loss > gain] *= -1
        ends = np.sort([np.exp(holds.at(*end) - total.at(*end)) for end in (below, above)], axis=0)
        numbers, exact = np.column_stack([slopes, *np.minimum(ends, 1.0)]), self._gradients.exact
        return [
            Influence(cells.entry(listed.item(i)), *numbers[i].tolist(), exact)  # type: ignore[call-arg]
            for i in ranked[:k].tolist()
        ]

    def smallest_flip(self, differential: Sequence[tuple[State, float]]) -> Flip | None:
        """Each rival costs a pass, so a bound drops the cells that must lose until none is left."""
        (leader, most), *rivals = differential
        if not rivals or not self._gradients.sheets:
            return None
        cells, (ahead, fails) = self._cells, self._for_and_against(leader)
        ceiling = fails if self._hypotheses.exclusive else fails.plus(ahead)
        hopeful, best, winner = np.arange(len(cells.listed)), None, leader
        for rival, probability in rivals:
            share = probability / most if self._gradients.exact and most else 1.0
            bound = self._least_changes(ahead, ceiling, share, hopeful)
            least = np.inf if best is None else best.log_change
            hopeful = hopeful[(bound < np.inf) & (bound <= least + _SLACK)]
            if not len(hopeful):
                break
            behind = self._line(self._hypotheses.holds(rival), cells.listed[hopeful])
            found = self._first_crossing(ahead.only(hopeful), behind, cells.listed[hopeful])
            if found is not None and (best is None or found < best):
                best, winner = found, rival
        if best is None:
            return None
        change = _exp(best.log_change)
        return Flip(cells.entry(best.cell), best.value, winner, change, self._gradients.exact)

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self._gradients.sheets)

    def _line(self, event: Allowed, cells: Ints) -> Line:
        return self._cells.line(self._gradients.within(event), cells)

    def _for_and_against(self, name: State) -> tuple[Line, Line]:
        if name not in self._sides:
            holds, fails, listed = (
                self._hypotheses.holds,
                self._hypotheses.fails,
                self._cells.listed,
            )
            self._sides[name] = self._line(holds(name), listed), self._line(fails(name), listed)
        return self._sides[name]

    def _least_changes(self, ahead: Line, ceiling: Line, share: float, hopeful: Ints) -> Floats:
        """For any rival that now has at most this `share` of the leader's weight."""
        cells, ahead = self._cells.listed[hopeful], ahead.only(hopeful)
        now = ahead.at(self._cells.log_u[cells], self._cells.log_v[cells])
        lead = log_excess(now, now + math.log(share + _SLACK))
        down, up = self._changes(lead, _excesses(ceiling.only(hopeful), ahead), cells)
        return np.asarray(np.minimum(down, up))

    def _changes(self, lead: Floats, excesses: Floats, cells: Ints) -> Floats:
        """(2, cells) The logs of the moves down and up that use up the lead; inf if none does."""
        room = np.array([self._cells.log_v[cells], self._cells.log_u[cells]])
        gains = np.logaddexp(lead, excesses)
        if not self._cells.in_rows:  # Raising a factor's entry takes nothing from the others.
            gains[1] = excesses[1]
        possible = (excesses > -np.inf) & (room > -np.inf)
        return np.where(possible, room + lead - np.where(possible, gains, 0.0), np.inf)

    def _first_crossing(self, ahead: Line, behind: Line, cells: Ints) -> _Crossing | None:
        place = self._cells.log_u[cells], self._cells.log_v[cells]
        lead, excesses = log_excess(ahead.at(*place), behind.at(*place)), _excesses(behind, ahead)
        changes = self._changes(lead, excesses, cells)
        rounded = changes.round(_DIGITS)
        if (least := rounded.min()) == np.inf:
            return None
        up, i = np.unravel_index(
            np.where(rounded == least, excesses, -np.inf).argmax(), rounded.shape
        )
        cell, excess = cells.item(i), excesses.item(up, i)
        value = self._cells.values.item(cell)
        if up:
            value += _exp(changes[up, i] + self._cells.log_unit[cell])
            value = min(value, 1.0) if self._cells.in_rows else value
        else:  # As a product, so that a value near zero keeps its digits.
            value *= math.exp(excess - np.logaddexp(lead[i], excess))
        return _Crossing(least, -excess, cell, changes.item(up, i), value)


def _gradients_of(case: Case, targets: Sequence[str]) -> _Gradients:
    if case.is_mixed:
        from sepset.diagnosis.mixed_gradients import MixedGradients

        return MixedGradients(case, targets)
    from sepset.diagnosis.gradients import DiscreteGradients

    return DiscreteGradients(case, targets)


def _excesses(rival: Line, leader: Line) -> Floats:
    """(2, cells) By how much the rival leads at each end of the line."""
    return np.array(list(map(log_excess, rival, leader)))


def _plausible(u: Floats, v: Floats) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """The logs of (u, v), up to a constant, with each entry too low and too high."""
    odds = math.log(USUAL_FLOOR / (1 - USUAL_FLOOR))
    below = np.where(u > -np.inf, u + _LOG_ERROR, v + odds), v
    above = u, np.where(v > -np.inf, v + _LOG_ERROR, u + odds)
    return below, above


def _exp(log_value: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(log_value))
