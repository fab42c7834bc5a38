"""Files of documents: tables, tab-separated lines, or a document on each line."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from sepset.atomic import expanded
from sepset.data.files import PARQUET, file_kind, file_source, is_typed
from sepset.data.frames import as_arrow
from sepset.data.header import Expected
from sepset.data.source import Piece, Source
from sepset.data.text import TextFile
from sepset.errors import DataError, FormatError, suggest
from sepset.model.spelling import Spellings, folded
from sepset.text.words.plain import PlainFile

Layout: TypeAlias = Literal["table", "tabs", "lines"]

_TABLES = (".csv", ".tsv", ".tab", ".arff", ".xlsx", ".xlsm", ".xls", ".ods", *PARQUET)
_OTHERS = (".json", ".jsonl", ".ndjson", ".sepset")
_ROWS = 1 << 14


class Wanted(NamedTuple):
    """What to look for in a file."""

    text: str
    label: str
    labelled: bool  # whether the labels are needed
    layout: Layout | None = None
    columns: Sequence[str] | None = None  # for a file with no header
    classes: Collection[str] = ()  # the labels that are known already


class Rows(NamedTuple):
    """Consecutive rows, with the columns that were asked for."""

    piece: Piece
    start: int
    file: str

    def column(self, position: int) -> pa.Array | pa.ChunkedArray:
        return as_arrow(self.piece.columns[position])

    def texts(self, position: int) -> pa.Array | pa.ChunkedArray:
        """A file cannot tell an empty text from a missing one."""
        try:
            return self.column(position).cast(pa.large_string()).fill_null("")
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise DataError(f"{self.file}: a column cannot be read as text: {error}") from None

    def where(self, row: int) -> str:
        place = self.piece.place
        return f"{self.file}, {place(row) if place else f'row {self.start + row}'}"


class Corpus:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        path = Path("/dev/stdin") if str(path) == "-" else expanded(path)
        kind, self.wanted = file_kind(path), wanted
        if wanted.layout is None and Path(path.name.lower().removesuffix(".gz")).suffix in _OTHERS:
            raise FormatError(f"{path} is no table or plain text; use CSV, Parquet or text lines")
        self.assumed = False  # whether nothing says that the lines are label TAB text
        plain = self._as_plain(path)
        self._source = self._table(path) if plain is None else self._plain(plain)
        self._quoted = wanted.layout is None and plain is None and kind.separator is not None
        self.names, self.file = list(self._source.names), self._source.label
        self.text, self.typed = self.position(wanted.text, "--text-column"), is_typed(path)

    def position(self, name: str, option: str) -> int:
        return _position(name, option, self.names, self.file)

    def rows(self, positions: Sequence[int]) -> Iterator[Rows]:
        """`positions` includes the text's."""
        start = 0
        text = positions.index(self.text)
        labels = Spellings([self.names[at] for at in positions]).of_text(self.wanted.label)
        for piece in self._source.read(positions, _ROWS):
            rows = Rows(piece, start, self.file)
            if self._quoted:
                own = [label for at in labels for label in _distinct(rows.column(at))]
                _refuse_swallowed(rows, text, {*self.wanted.classes, *own})
            yield rows
            start += piece.rows

    def _as_plain(self, path: Path) -> PlainFile | None:
        """None for a table."""
        kind, (text, label, _, layout, _, _) = file_kind(path), self.wanted
        if layout == "table" or (layout is None and (kind.suffix in _TABLES or path.is_dir())):
            return None
        file = PlainFile(TextFile(path, kind.gzipped))
        is_csv = {folded(text), folded(label)} <= set(map(folded, file.first_cells(",;|")))
        return None if layout is None and is_csv else file

    def _plain(self, file: PlainFile) -> Source:
        text, label, labelled, layout, columns, classes = self.wanted
        first, known = file.first_cells(), set(map(folded, classes))
        header = self._is_header(list(map(folded, first)), known)
        leads, trails = file.has_label(0, known), file.has_label(-1, known)
        has_tabs = labelled or header or columns or leads or trails
        if layout == "lines" or (layout is None and not has_tabs):
            return file.lines(text)
        self.assumed = not header and columns is None and layout is None
        if self.assumed:
            file.refuse_more_columns()
        usual = [text, label] if trails and not leads else [label, text]
        names = first if header else columns or usual
        return file.tabs(names, _position(text, "--text-column", names, "the file"), header)

    def _is_header(self, cells: list[str], labels: set[str]) -> bool:
        text, label, labelled, _, columns, _ = self.wanted
        if columns is not None:
            return cells == list(map(folded, columns))
        if len(cells) < 2 or folded(text) not in cells:
            return False
        return folded(label) in cells or (not labelled and labels.isdisjoint(cells))

    def _table(self, path: Path) -> Source:
        wanted = self.wanted
        names = {folded(wanted.text), folded(wanted.label)}
        expected = Expected(wanted.columns, lambda cell: folded(cell) in names)
        source = file_source(path, expected)
        if source.plain or not source.names_from_row:
            return source
        # There are rows above the header. One that holds a label is a document, and no title.
        if labels := Spellings(source.names).of_text(wanted.label):
            seen = _distinct(as_arrow(next(source.read(labels, _ROWS)).columns[0]))
            known = set(map(folded, [*seen, *wanted.classes])) - names
            if known:
                return file_source(path, expected._replace(is_state=lambda c: folded(c) in known))
        is_document = lambda cell: folded(cell) not in {"", *names}  # noqa: E731
        return file_source(path, expected._replace(is_state=is_document))


def _position(name: str, option: str, names: Sequence[str], file: str) -> int:
    exact = [at for at, each in enumerate(names) if each == name]
    found = exact or Spellings(names).of_text(name)
    if len(found) > 1:
        raise DataError(f"{file} has {len(found)} columns named {name!r}; rename all but one")
    if not found:
        raise DataError(
            f"{file} has no column {name!r}; {suggest(name, (n[:40] for n in names))}. Name the "
            f"column with {option}; for a file with no header, use --columns or --layout"
        )
    return found[0]


def _distinct(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return [str(value) for value in pc.unique(column).to_pylist()[:1000] if value is not None]


def _refuse_swallowed(rows: Rows, text: int, labels: Collection[str]) -> None:
    """Two stray quotes can make one valid cell of all the rows between them."""
    column = rows.texts(text)
    if not pc.any(pc.match_substring_regex(column, r"[\r\n]")).as_py():
        return
    some = sorted(each[:100] for each in labels)[:200]  # A pattern's size is limited.
    label = "|".join(re.sub(r"([^\w\x80-\U0010ffff])", r"\\\1", each) for each in some)
    patterns = [r"[\r\n][^\r\n\t]+\t", r"\t[^\r\n\t]+[\r\n]", r"[\r\n]\d+[,;|][^\d\s]"]
    patterns += [rf"[\r\n](?:.*[,;|])?(?:{label})[,;|]", rf"[,;|](?:{label})[\r\n]"] * bool(some)
    row = pc.index(pc.match_substring_regex(column, "|".join(patterns)), True).as_py()
    if row >= 0:
        raise FormatError(
            f"{rows.where(row)}: this quoted text runs over lines that look like rows; pass "
            "--layout table if it is one document, or --layout tabs if quotes mean nothing here"
        )
