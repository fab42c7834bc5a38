"""Every error and warning that sepset raises on purpose."""

from collections.abc import Iterable, Mapping


class SepsetError(Exception):
    """The base of all errors that bad input or an impossible request can cause."""

    partition: int | None = None
    """Which partition of a Dask frame holds the fault. Rows are then counted within it."""


class ModelError(SepsetError, ValueError):
    """A model is incomplete or does not define a distribution."""


class DataError(SepsetError, ValueError):
    """A question or a table of cases does not fit the model."""


class UnknownName(DataError, KeyError):
    """A variable or state that the model lacks. Also a `KeyError`, so mappings behave."""

    __str__ = Exception.__str__


class FormatError(SepsetError, ValueError):
    """A file cannot be read, or a format cannot hold the model."""


class ImpossibleEvidence(SepsetError, ValueError):
    """The evidence has probability zero.

    `findings` is a minimal conflict: without any one of them, the rest are possible.
    `row` is the case's position in its table, counted from 0, or None for a single case.
    """

    def __init__(
        self, message: str, findings: Mapping[str, object] | None = None, row: int | None = None
    ) -> None:
        super().__init__(message)
        self.findings = dict(findings or {})
        self.row = row


class TooLarge(SepsetError):
    """The work would pass a limit. For memory, `needed` and `budget` are in bytes.

    For an exact answer, `needed` is for its plan in one piece. `seconds` is its estimated time
    within the budget, which is infinite if no slices are small enough.
    """

    def __init__(
        self,
        message: str,
        needed: float | None = None,
        budget: int | None = None,
        seconds: float | None = None,
    ) -> None:
        super().__init__(message)
        self.needed = needed
        self.budget = budget
        self.seconds = seconds


class BadModelInFile(FormatError, ModelError):
    """A file can be read, but what it holds is no model."""


class FileTooLarge(FormatError, TooLarge):
    """A file, or the model that it would hold, passes a limit."""


class NotConverged(RuntimeWarning):
    """A fit or an approximate answer reached its limit first. Its own record says so too."""


def suggest(wrong: object, known: Iterable[object]) -> str:
    """The end of a message about a misspelt name: the nearest known names, or the first few."""
    import difflib

    names = list(known)
    folded = {str(name).casefold(): name for name in names}
    if near := difflib.get_close_matches(str(wrong).casefold(), folded, n=3):
        return "did you mean " + " or ".join(repr(folded[name]) for name in near) + "?"
    listed = ", ".join(map(repr, names[:8])) or "none"
    return f"the choices are {listed}" + (f" and {len(names) - 8} more" if len(names) > 8 else "")
