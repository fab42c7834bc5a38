"""What the documents of all posteriors have."""

from collections.abc import Container, Iterable
from typing import Any

import numpy as np

from sepset.formats.native.entries import Entry, plain
from sepset.learning.result import Diagnostics

MOST_DRAWS = 2**31

_DIAGNOSTICS = (
    *("method", "cases", "converged", "iterations", "chains"),
    *("r_hat", "ess", "median_ess", "divergences"),
)


def diagnostics_document(diagnostics: Diagnostics, *more: str) -> dict[str, Any]:
    return {name: plain(getattr(diagnostics, name)) for name in (*_DIAGNOSTICS, *more)}


def read_diagnostics(entry: Entry, methods: Iterable[str]) -> Diagnostics:
    if not 0 <= (cases := entry["cases"].number()) < np.inf:
        raise entry["cases"].fault("must be finite and not negative")
    optional: dict[str, Any] = {
        name: optional_number(entry[name]) for name in ("r_hat", "ess", "median_ess")
    }
    return Diagnostics(
        method=entry.chosen({method: method for method in methods}, "method"),
        cases=cases,
        converged=entry["converged"].of_type(bool),
        iterations=entry["iterations"].whole(),
        chains=entry["chains"].whole(),
        divergences=entry["divergences"].whole(),
        **optional,
    )


def optional_number(entry: Entry) -> float | None:
    return None if entry.is_null else entry.number()


def read_entropy(entry: Entry) -> list[int]:
    return [number.whole() for number in entry.listed(2)]


def read_names(entry: Entry, known: Container[str]) -> tuple[str, ...]:
    if not all(name in known for name in entry.texts()):
        raise entry.fault("must name variables of the model")
    return tuple(entry.texts())
