"""Whether a column that no model describes holds states, measurements or identifiers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from sepset.data.numerals import readings
from sepset.data.source import Column
from sepset.data.states import FEWEST_IDS, FEWEST_MEASUREMENTS, MANY, MOST_STATES, MOSTLY, Survey
from sepset.errors import DataError
from sepset.model.quantity import Quantity
from sepset.model.variable import State, Variable

_MOST_LEVELS = 20  # More whole numbers than these are a measurement.
_STRAY_WORDS = 2  # So few among numbers are mistakes, which reading the rows will point out.
_GLANCE = 32  # These rows settle most columns of measurements.
_NAMED_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z](Id|ID)$")
_PADDED = re.compile(r"0\d")


class Kinds(NamedTuple):
    """What the user has said of some columns."""

    states: Mapping[str, Iterable[State]]
    discrete: Sequence[str] = ()
    continuous: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [*self.states, *self.discrete, *self.continuous]

    def survey(self, name: str, declares_unordered: bool) -> "KindSurvey":
        return KindSurvey(name, declares_unordered, name in self.discrete)


class _Enough(Exception):
    """More values could change nothing."""


class KindSurvey(Survey):
    def __init__(self, name: str, declares_unordered: bool, discrete: bool) -> None:
        super().__init__(name, declares_unordered)
        self._discrete, self._glanced, self._done = discrete, discrete, False

    def add(self, column: Column) -> None:
        with suppress(_Enough):
            if not self._glanced and not self._declares(column):
                self._glanced = True
                super().add(column[:_GLANCE])
                self._done, column = _are_fractions(self._numbers()), column[_GLANCE:]
            if not self._done:
                super().add(column)

    def absorb(self, later: Survey) -> None:
        with suppress(_Enough):
            super().absorb(later)

    def variable(self, typed: bool) -> Variable | None:
        """None for an identifier."""
        if not self._discrete and not self._categories:
            numbers = self._numbers()
            if _are_fractions(numbers):
                return Quantity(self._name)
            if self._is_numbering(numbers) if numbers else self._is_naming():
                return None
            if len(numbers) > _MOST_LEVELS or (numbers and self._hardly_repeats()):
                return Quantity(self._name)
        return Variable(self._name, self.states(typed))

    @property
    def summary(self) -> str:
        count, first = len(self._counts), next(iter(self._counts))
        amount = f"over {MOST_STATES:,}" if count > MOST_STATES else f"{count:,}"
        return f"{self._name!r} ({amount} different values, such as {first!r:.30})"

    def _overflow(self) -> None:
        if self._discrete or self._categories:
            raise DataError(
                f"column {self.summary} has too many to be discrete; cut it into ranges first (as "
                "pandas.cut does), name it under `ignore`, or list its states under `states`"
            )
        self._done = True
        raise _Enough

    def _check_discrete(self, states: list[State]) -> None:
        """`variable` has seen to it."""

    def _numbers(self) -> list[float]:
        """The distinct values, if all but a few are numbers."""
        numbers = [number for value in self._counts for number in _number_in(value)]
        words = len(self._counts) - len(numbers)
        return numbers if words <= max(_STRAY_WORDS, (1 - MOSTLY) * len(numbers)) else []

    def _hardly_repeats(self) -> bool:
        count = len(self._counts)
        return count >= FEWEST_IDS and count > MOSTLY * sum(self._counts.values())

    def _is_numbering(self, numbers: list[float]) -> bool:
        crowded = max(numbers) - min(numbers) < 2 * len(numbers)
        return self._is_called_id() or (self._hardly_repeats() and (crowded or len(numbers) > MANY))

    def _is_naming(self) -> bool:
        count = len(self._counts)
        return count > MOST_STATES or self._is_called_id() or self._is_sparse(count, FEWEST_IDS)

    def _is_called_id(self) -> bool:
        many = len(self._counts) > _MOST_LEVELS or self._hardly_repeats()
        return many and bool(_NAMED_ID.search(self._name))


def surveyed_variables(surveys: Mapping[str, KindSurvey], typed: bool) -> dict[str, Variable]:
    """All the identifiers are refused at once."""
    found = {name: survey.variable(typed) for name, survey in surveys.items()}
    if refused := [surveys[name].summary for name, variable in found.items() if variable is None]:
        listed = ", ".join(refused[:8]) + (f" and {len(refused) - 8} more" * (len(refused) > 8))
        subject = f"column {listed}" if len(refused) == 1 else f"each of the columns {listed}"
        raise DataError(
            f"{subject} looks like an identifier or free text; name it under `ignore`, or else "
            "under `continuous` or `discrete`"
        )
    return {name: variable for name, variable in found.items() if variable is not None}


def _are_fractions(numbers: list[float]) -> bool:
    return len(numbers) >= FEWEST_MEASUREMENTS and any(number % 1 for number in numbers)


def _number_in(value: State) -> list[float]:
    """None in True, or in a code such as 007."""
    if not isinstance(value, str):
        return [] if isinstance(value, bool) else [value]
    return [] if value.isalpha() or _PADDED.match(value) else readings(value)[:1]
