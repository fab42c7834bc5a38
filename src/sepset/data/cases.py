"""A table of cases, matched to a model's variables and read in blocks of coded rows."""

import os
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sepset.arrays import Floats
from sepset.data.encoding import Encoder, Where
from sepset.data.files import file_source, refuse_columns
from sepset.data.frames import as_arrow, frame_source
from sepset.data.header import Expected
from sepset.data.names import expectations
from sepset.data.partitioned import refuse_partitioned
from sepset.data.roles import Choices, Roles, assign_roles
from sepset.data.source import Column, Piece, Source, piece_rows
from sepset.errors import DataError
from sepset.model.variable import Variables


@dataclass(frozen=True)
class Span:
    """Consecutive rows of a table. It stays valid after later blocks have been read."""

    start: int
    size: int
    kept: pa.Table | None
    weights: Floats | None
    """Those that the file itself gives its rows, if it gives any."""


@dataclass(frozen=True)
class Cells(Span):
    """Rows as the table holds them."""

    columns: dict[str, Column]
    """By variable."""
    where: Where


@dataclass(frozen=True)
class Block(Span):
    _encoder: Encoder

    def codes(self) -> NDArray[np.int32]:
        """A new (columns, size) array of state positions, -1 where unobserved. Thread-safe."""
        return self._encoder.codes(self.start, self.size)


@dataclass(frozen=True)
class Cases:
    """A table with a checked header."""

    _source: Source
    _roles: Roles
    _variables: Variables
    _strict: bool

    @property
    def columns(self) -> tuple[str, ...]:
        """The variables that it gives evidence on."""
        return tuple(self._roles.evidence)

    @property
    def rows(self) -> int | None:
        """How many rows there are, or None if only reading them all would tell."""
        return self._source.rows

    def blocks(self, size: int) -> Iterator[Block]:
        """Every row in order, at most `size` at a time.

        A table with no rows gives one empty block, so that its answer still has columns.
        """
        variables = [self._variables[name] for name in self.columns]
        for cells in self.cells(size):
            observed = list(cells.columns.values())
            encoder = Encoder(variables, observed, cells.start, self._strict, cells.where)
            for offset in range(0, max(cells.size, 1), size):
                rows = min(size, cells.size - offset)
                kept = None if cells.kept is None else cells.kept.slice(offset, rows)
                weights = None if cells.weights is None else cells.weights[offset : offset + rows]
                yield Block(cells.start + offset, rows, kept, weights, encoder)

    def cells(self, size: int) -> Iterator[Cells]:
        """Every row in order, in long pieces that are meant to be cut into blocks of `size`."""
        evidence, copied, spare = self._roles
        wanted = list(dict.fromkeys([*evidence.values(), *copied.values(), *spare]))
        start = 0
        for piece in self._source.read(wanted, piece_rows(len(wanted), size)):
            columns = dict(zip(wanted, piece.columns, strict=True))
            where = partial(self._cell, piece, start)
            for position in spare:
                _check_empty(columns[position], position + 1, start, where)
            arrays = {name: as_arrow(columns[position]) for name, position in copied.items()}
            kept = pa.table(arrays) if arrays else None
            observed = dict(zip(evidence, piece.columns, strict=False))
            yield Cells(start, piece.rows, kept, piece.weights, observed, where)
            start += piece.rows

    def _cell(self, piece: Piece, start: int, row: int, column: str | int) -> str:
        place = f" ({piece.place(row - start)} of {self._source.label})" if piece.place else ""
        return f"row {row}, column {column!r}{place}"


def open_cases(
    cases: object,
    variables: Variables,
    withheld: Iterable[str] = (),
    ignore: Iterable[str] = (),
    keep: Iterable[str] = (),
    unknown: Literal["error", "missing"] = "error",
    columns: Iterable[str] | None = None,
    carry: bool = True,
) -> Cases:
    """Check a frame, dict of columns, list of dicts or file against a model's variables.

    Columns in `withheld` (variables) and `ignore` (anything) are never evidence. If `carry`,
    columns in `keep` and those that are no variable are copied to each block. `unknown` says what
    a value that is no state becomes. `columns` names those of a file with no header.
    """
    strict = is_strict(unknown)
    source, expected = open_source(cases, variables, columns)
    roles = assign_roles(source, variables, Choices.of(withheld, ignore, keep), expected.is_name)
    return Cases(source, roles if carry else roles._replace(kept={}), variables, strict)


def is_strict(unknown: str) -> bool:
    if unknown not in ("error", "missing"):
        raise DataError(f"unknown must be 'error' or 'missing', not {unknown!r}")
    return unknown == "error"


def open_source(
    cases: object, variables: Variables, columns: Iterable[str] | None
) -> tuple[Source, Expected]:
    """A table of any kind, whose header is found by the names of `variables`."""
    names = None if columns is None else _in_order(columns)
    if isinstance(cases, Source):
        return cases, expectations(variables, names)
    if isinstance(cases, str | os.PathLike):
        expected = expectations(variables, names)
        return file_source(cases, expected), expected
    refuse_partitioned(cases)
    refuse_columns(Expected(names), "a table in memory")
    return frame_source(cases, variables), Expected()


def _in_order(columns: Iterable[str]) -> list[str]:
    listed = isinstance(columns, Iterable) and not isinstance(columns, str | Set)
    if not listed or not (names := list(map(str, columns))):
        raise DataError(f"columns must be a list of names in the file's order, not {columns!r}")
    return names


def _check_empty(column: Column, number: int, start: int, where: Where) -> None:
    """A value past the header's last name may have been pushed there by a stray separator."""
    cells = as_arrow(column)
    for row, cell in enumerate(cells.to_pylist() if cells.null_count < len(cells) else (), start):
        if cell is not None and str(cell).strip():
            raise DataError(
                f"{where(row, number)}: {str(cell)[:80]!r} is in a column with no name; name the "
                'column, or leave out every such column with ignore=[""] or --ignore ""'
            )
