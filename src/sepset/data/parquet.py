"""Reading Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from sepset.data.source import MAX_COLUMNS, Piece, Source, check_limit, filled_pieces
from sepset.errors import FormatError

_MAX_DEPTH = 32
_PIECE_BYTES = 2**26
_SAMPLED_ROWS = 16
# pandas and Dask store an unnamed index as a column. It is not one of the user's.
_INDEXES = ("__index_level_", "__null_dask_index__")


class Footer(NamedTuple):
    metadata: Any
    fields: list[pa.Field]
    bounds: list[int]
    """The row at which each row group starts, and the end."""


def parquet_footer(path: Path) -> Footer:
    with _opened(path) as file:
        metadata = file.metadata
        _check_size(metadata, path)
        fields = [field for field in file.schema_arrow if not field.name.startswith(_INDEXES)]
        sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        return Footer(metadata, fields, list(accumulate(sizes, initial=0)))


def parquet_source(path: Path, groups: range | None = None) -> Source:
    """Of the whole file, or of some of its row groups."""
    metadata, fields, bounds = parquet_footer(path)
    names, chosen = [f.name for f in fields], range(len(bounds) - 1) if groups is None else groups
    if chosen.stop >= len(bounds):
        raise FormatError(f"{path} has changed since it was first opened")
    total = bounds[chosen.stop] - bounds[chosen.start]

    def pieces(wanted: list[str], rows: int) -> Iterator[Piece]:
        with _opened(path, metadata) as file:
            for batch in _batches(file, wanted, _rows_that_fit(file, wanted, rows), chosen, total):
                yield Piece(batch.num_rows, [batch.column(name) for name in wanted])

    def read(wanted: Sequence[int], rows: int) -> Iterator[Piece]:
        types = [fields[position].type for position in wanted]
        return filled_pieces(pieces([names[position] for position in wanted], rows), types)

    return Source(names, total, read, str(path))


def _check_size(metadata: Any, path: Path) -> None:
    # Nothing here asks about a row group's columns: Arrow aborts if their record is damaged.
    check_limit(metadata.num_columns, MAX_COLUMNS, "columns", path)
    for column in metadata.schema:
        check_limit(column.max_definition_level, _MAX_DEPTH, "levels of nesting", path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    if sum(abs(group.num_rows) for group in groups) != metadata.num_rows:
        raise pa.ArrowInvalid("its row groups do not add up to its rows")


def _rows_that_fit(file: Any, names: list[str], rows: int) -> int:
    """Long text that repeats is stored once, so a small file can fill the memory."""
    sample = next(file.iter_batches(_SAMPLED_ROWS, columns=names, use_threads=False), None)
    size = 0 if sample is None else sample.nbytes
    return min(rows, max(_PIECE_BYTES * _SAMPLED_ROWS // max(size, 1), _SAMPLED_ROWS))


def _batches(
    file: Any, names: list[str], rows: int, groups: range, left: int
) -> Iterator[pa.RecordBatch]:
    for batch in file.iter_batches(rows, list(groups), columns=names, use_threads=False):
        if (left := left - batch.num_rows) < 0:
            break
        for column in batch.columns:  # Arrow passes on text that is not UTF-8.
            column.validate(full=not _is_ascii(column))
        yield batch
    if left:
        raise pa.ArrowInvalid("it does not hold the rows that it declares")


def _is_ascii(column: pa.Array) -> bool:
    """This is several times quicker than validating each cell."""
    is_text = column.type in (pa.string(), pa.large_string())
    return is_text and bytes(column.buffers()[2] or b"").isascii()


@contextmanager
def _opened(path: Path, metadata: Any = None) -> Iterator[Any]:
    path.open("rb").close()  # a missing file is an ordinary OSError
    try:
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, metadata=metadata) as file:
            yield file
    except (pa.ArrowException, OSError, UnicodeDecodeError, KeyError) as error:
        raise FormatError(f"{path} cannot be read as Parquet: {error}") from None
