"""What can be known about a variable in one case."""

from collections.abc import Iterable, Mapping, Set
from typing import TypeAlias

from sepset.model.findings import Likelihood as Likelihood
from sepset.model.findings import is_soft
from sepset.model.variable import State

Finding: TypeAlias = State | Set[State] | Likelihood | None
Given: TypeAlias = Mapping[str, Finding]


def is_one_case(cases: object) -> bool:
    """Whether `cases` is written like `given`, or is a frame's row, and so is not a table."""
    if not (isinstance(cases, Mapping) or type(cases).__name__ == "Series"):
        return False
    findings = cases.values() if isinstance(cases, Mapping) else cases
    return not any(
        isinstance(finding, Iterable) and not isinstance(finding, str | Set)
        for finding in findings  # type: ignore[attr-defined]
    )


def describe(name: str, finding: Finding) -> str:
    if is_soft(finding) and not isinstance(finding, Likelihood):
        return f"{name} in {{{', '.join(sorted(map(str, finding)))}}}"
    return f"{name}={finding}"
