"""Text files in which a line is a row, whatever quotes it holds."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from sepset.data.source import Piece, Source, filled_pieces
from sepset.data.text import Chunk, TextFile
from sepset.errors import FormatError
from sepset.model.spelling import folded


class PlainFile:
    """It is opened once, so it may be a pipe, and only one source may be read from it."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        batches = map(_lines, file.chunks(0))
        first = next(batches, (1, pa.array([], pa.string())))
        self._batches = chain([first], batches)
        self.top: list[str] = first[1][:1000].to_pylist()

    def first_cells(self, separators: str = "\t") -> list[str]:
        line = next((line for line in self.top if line.strip()), "")
        return [cell.strip('"') for cell in re.split(f"[{separators}]", line)]

    def has_label(self, place: int, labels: Container[str]) -> bool:
        """Whether a line near the top has tabs, and one of these folded labels in this place."""
        rows = (line.split("\t") for line in self.top if "\t" in line)
        return any(folded(cells[place].strip('"')) in labels for cells in rows)

    def refuse_more_columns(self) -> None:
        """Tabs in a text are rare. The same number on every line are columns."""
        tabs = [line.count("\t") for line in self.top if line.strip()]
        if len(tabs) > 1 and min(tabs) == max(tabs) > 1:
            raise FormatError(
                f"{self._file.path} has {tabs[0] + 1} columns; name them, as in --columns "
                "id,label,text, or pass --layout tabs if all but the first are text"
            )

    def lines(self, name: str) -> Source:
        """A blank line is an empty document, so that answers line up with the file."""
        return self._source(
            [name], (_piece([lines], range(n, n + len(lines))) for n, lines in self._batches)
        )

    def tabs(self, names: Sequence[str], text: int, header: bool) -> Source:
        """Further tabs belong to the column `text` if it is the first or last."""
        return self._source(names, self._split(names, text, header))

    def _source(self, names: Sequence[str], pieces: Iterator[Piece]) -> Source:
        def read(wanted: Sequence[int], _: int) -> Iterator[Piece]:
            chosen = (p._replace(columns=[p.columns[at] for at in wanted]) for p in pieces)
            return filled_pieces(chosen, [pa.string()] * len(wanted))

        return Source(names, None, read, str(self._file.path))

    def _split(self, names: Sequence[str], text: int, header: bool) -> Iterator[Piece]:
        most = len(names) - 1 if text in (0, len(names) - 1) else None
        for first, lines in self._batches:
            filled = pc.indices_nonzero(pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
            if header and len(filled):
                filled, header = filled[1:], False
            numbers = filled.to_numpy() + first
            cells = pc.split_pattern(lines.take(filled), "\t", max_splits=most, reverse=text == 0)
            widths = pc.list_value_length(cells).to_numpy()
            for row in (widths != len(names)).nonzero()[0][:1]:
                raise self._file.fault(
                    numbers[row],
                    f"expected {' TAB '.join(names)}, but found {widths[row] - 1} tabs; each "
                    "document must be on one line",
                )
            columns = [pc.list_element(cells, at) for at in range(len(names))]
            yield _piece([c if at == text else _bare(c) for at, c in enumerate(columns)], numbers)


def _bare(cells: pa.Array) -> pa.Array:
    """Some programs put quotes around every label."""
    return pc.replace_substring_regex(cells, '^"([^"]*)"$', r"\1")


def _lines(chunk: Chunk) -> tuple[int, pa.Array]:
    text = chunk.encoded
    if "\r" in chunk.text:
        text = pc.replace_substring(pc.replace_substring(text, "\r\n", "\n"), "\r", "\n")
    return chunk.line, pc.split_pattern(text, "\n").flatten()[:-1]


def _piece(columns: list[pa.Array], lines: Sequence[int]) -> Piece:
    return Piece(len(lines), columns, lambda row: f"line {lines[row]}")
