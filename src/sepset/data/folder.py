"""A folder of Parquet files, read as one table."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from sepset.data.listing import Listed, parquet_files
from sepset.data.parquet import Footer, parquet_footer, parquet_source
from sepset.data.source import MAX_COLUMNS, Piece, Source, check_limit, filled_pieces
from sepset.data.states import as_numbers
from sepset.errors import FormatError
from sepset.model.variable import first_repeat


class Part(NamedTuple):
    """Consecutive row groups of one file."""

    path: Path
    name: str
    """Within the folder."""
    keys: Mapping[str, object]
    groups: range
    bounds: Sequence[int]
    """The row at which each of the file's groups starts, and its end."""

    @property
    def start(self) -> int:
        return self.bounds[self.groups.start]

    @property
    def rows(self) -> int:
        return self.bounds[self.groups.stop] - self.start


@dataclass(frozen=True)
class Folder:
    """It holds no rows and no open files, so it can be sent to another process."""

    label: str
    types: Mapping[str, pa.DataType]
    """For each column of any file, one that holds the values of all."""
    lacking: Mapping[str, str]
    """For a column that is not in every file, the first without it."""
    parts: Sequence[Part]

    def source(self) -> Source:
        rows = sum(part.rows for part in self.parts)
        omitted = frozenset(self.lacking)
        return Source(list(self.types), rows, self._read, self.label, omitted=omitted)

    def without_rows(self) -> "Folder":
        return replace(self, parts=[])

    def divided(self, rows: int) -> list["Folder"]:
        """One for each file, or for each stretch of a long file that has about so many rows."""
        return [replace(self, parts=[own]) for part in self.parts for own in _divided(part, rows)]

    def _read(self, wanted: Sequence[int], rows: int) -> Iterator[Piece]:
        every = list(self.types)
        names = [every[position] for position in wanted]
        for name in filter(self.lacking.__contains__, names):
            message = (
                f"some files of {self.label} have no column {name!r}, such as "
                f"{self.lacking[name]}; their rows have gaps there"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=1)
        pieces = (piece for part in self.parts for piece in self._pieces(part, names, rows))
        return filled_pieces(pieces, [self.types[name] for name in names])

    def _pieces(self, part: Part, names: list[str], rows: int) -> Iterator[Piece]:
        source, start = parquet_source(part.path, part.groups), part.start
        held = {name: position for position, name in enumerate(source.names)}
        stored = [name for name in names if name in held]
        for piece in source.read([held[name] for name in stored], rows):
            found = dict(zip(stored, piece.columns, strict=True))
            columns = [self._column(part, name, found.get(name), piece.rows) for name in names]
            yield Piece(piece.rows, columns, partial(_place, part.name, start))
            start += piece.rows

    def _column(self, part: Part, name: str, stored: Any, rows: int) -> pa.Array:
        try:
            column = pa.repeat(part.keys.get(name), rows) if stored is None else stored
            return _as_type(column, self.types[name])
        except pa.ArrowException as error:
            raise FormatError(
                f"column {name!r} of {part.name} does not fit the same column of the other files "
                f"of {self.label} ({error}); write them with one type, or name it under ignore"
            ) from None


def open_folder(path: Path) -> Folder:
    """Only the files' footers are read. A single file is a folder of one."""
    root = path if path.is_dir() else path.parent
    files = parquet_files(path) if path.is_dir() else [Listed(path, {})]
    values, parts = _key_values(files), []
    types: dict[str, dict[pa.DataType, None]] = {}
    headers: dict[frozenset[str], str] = {}
    for file in files:
        footer, name = parquet_footer(file.path), str(file.path.relative_to(root))
        keys = {key: values[key].get(text) for key, text in file.keys.items()}
        own = _types(footer, keys, file.path)
        for column, kind in own.items():
            types.setdefault(column, {})[kind] = None
        check_limit(len(types), MAX_COLUMNS, "columns", path)
        if footer.bounds[-1]:
            headers.setdefault(frozenset(own), name)
        groups = range(len(footer.bounds) - 1)
        parts.append(Part(file.path.absolute(), name, keys, groups, footer.bounds))
    lacking = {c: name for own, name in reversed(headers.items()) for c in types if c not in own}
    return Folder(str(path), {c: _common(list(own)) for c, own in types.items()}, lacking, parts)


def _key_values(files: Sequence[Listed]) -> dict[str, dict[str | None, object]]:
    """What each folder's name stands for: numbers if all of a column's are written as such."""
    texts: dict[str, dict[str | None, None]] = {}
    for file in files:
        for key, text in file.keys.items():
            texts.setdefault(key, {})[text] = None
    written = {key: [text for text in own if text is not None] for key, own in texts.items()}
    return {key: dict(zip(own, as_numbers([*own]), strict=True)) for key, own in written.items()}


def _types(footer: Footer, keys: Mapping[str, object], path: Path) -> dict[str, pa.DataType]:
    """Some writers put a folder's column in its files as well."""
    if repeated := first_repeat([field.name for field in footer.fields]):
        raise FormatError(f"{path} has two columns named {repeated!r}")
    stored = {field.name: field.type for field in footer.fields}
    return stored | {key: pa.scalar(v).type for key, v in keys.items() if key not in stored}


def _common(types: list[pa.DataType]) -> pa.DataType:
    """The narrowest that holds them all: as they are, without dictionaries, as numbers, or text."""
    plain = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in types]
    numbers = [pa.int8() if pa.types.is_boolean(kind) else kind for kind in plain]
    for kinds in (types, plain, numbers):
        try:
            schemas = [pa.schema([("", kind)]) for kind in kinds]
            return pa.unify_schemas(schemas, promote_options="permissive")[0].type
        except pa.ArrowException:
            continue
    return pa.string()


def _as_type(column: pa.Array, kind: pa.DataType) -> pa.Array:
    if column.type == kind:
        return column
    if (column.type, kind) == (pa.float32(), pa.float64()):
        column = column.cast(pa.string())  # A 32-bit 0.1 must be the other files' 0.1.
    return column.cast(kind)


def _divided(part: Part, rows: int) -> Iterator[Part]:
    first = part.groups.start
    for end in part.groups[1:]:
        if part.bounds[end] - part.bounds[first] >= rows:
            yield part._replace(groups=range(first, end))
            first = end
    yield part._replace(groups=range(first, part.groups.stop))


def _place(name: str, start: int, row: int) -> str:
    return f"row {start + row} in {name}"
