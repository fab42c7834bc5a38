"""CoNLL files: a token on each line, and a blank line after each sentence."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import NamedTuple

from sepset.atomic import expanded
from sepset.data.text import Row, TextFile
from sepset.errors import DataError
from sepset.text.entities import OUTSIDE, not_a_tag, parsed_tag, spans_of, tags_of

_NEW_DOCUMENT = re.compile(r" *-DOCSTART-(\s|$)|# *newdoc( id\b|\s*$)")
_REMARK = re.compile(r"# (\S+ = |id \S+\s+\w+=)")
_NUMBERING = re.compile(r"\d+(?:[-.]\d+)?")
_SAMPLED_SENTENCES = 20


@dataclass(frozen=True)
class Document:
    sentences: list[list[str]]
    """The tokens of each."""
    tags: list[list[str]] | None = None
    """A tag for each token. Those read from a file are in IOB2, whatever the file's scheme."""


class _Block(NamedTuple):
    """One sentence's lines."""

    rows: list[Row]
    opens_document: bool


def read_conll(
    path: str | os.PathLike[str],
    *,
    token_column: int | None = None,
    tag_column: int | None = None,
    tagged: bool = True,
) -> list[Document]:
    """The documents in a UTF-8 file, which is gzipped if its name ends in .gz.

    `-DOCSTART-` divides documents. Columns count from 1. By default the tag is in the last, and
    the token is in the first, or in the second if the first numbers each sentence's lines.
    Where those are in doubt, a `FormatError` asks for them. With `tagged=False` no tags are read.
    """
    file = text_file(path)
    blocks = _blocks(file)
    if not (sample := list(islice(blocks, _SAMPLED_SENTENCES))):
        return []
    first = sample[0].rows[0]
    token_at = _position(file, first, token_column, default=int(_is_numbered(sample, tagged)))
    tag_at = _position(file, first, tag_column, default=len(first.cells) - 1)
    if tagged and token_at == tag_at:
        raise file.fault(first.line, "it needs a token and a tag, with spaces or a tab between")
    if token_column is None and len(first.cells) > 1 + tagged:
        _check_words(file, sample, token_at)
    documents: list[Document] = []
    endings: set[tuple[str, ...]] = set()
    for rows, opens_document in chain(sample, blocks):
        _check_widths(file, rows, first)
        if opens_document:
            documents.append(Document([], [] if tagged else None))
        documents[-1].sentences.append(_tokens(file, rows, token_at))
        if (tags := documents[-1].tags) is not None:
            tags.append(_tags(file, rows, tag_at))
        if tagged and tag_column is None and tag_at - 1 > token_at:
            endings.update(tuple(row.cells[-2:]) for row in rows)
    _check_layers(file, first, endings)
    return documents


def text_file(path: str | os.PathLike[str]) -> TextFile:
    return TextFile(expanded(path), os.fspath(path).lower().endswith(".gz"))


def _lines(file: TextFile) -> Iterator[str]:
    """CR CR LF, which is what converting CRLF again leaves, is one ending and no blank line."""
    for before, line in pairwise(chain([""], file.lines())):
        if not (line == "\r\n" and before.endswith("\r")):
            yield line


def _blocks(file: TextFile) -> Iterator[_Block]:
    rows: list[Row] = []
    opens_document, width = True, 0
    for number, line in enumerate(_lines(file), 1):
        line = line.removeprefix("\ufeff")  # Files that were joined keep their marks.
        divides = _NEW_DOCUMENT.match(line) is not None
        if divides or not line.strip():
            if rows:
                yield _Block(rows, opens_document)
            rows, opens_document = [], divides or (opens_document and not rows)
        elif rows or not _is_comment(line, width):
            rows.append(Row(number, _cells(line)))
            width = len(rows[0].cells)
    if rows:
        yield _Block(rows, opens_document)


def _cells(line: str) -> list[str]:
    """Only tabs divide a line that has one, and otherwise only ASCII spaces.

    So a token can hold a no-break space, and in a file with tabs a plain one too.
    """
    line = line.rstrip("\r\n\t ")
    if "\t" in line:
        first, *rest = line.split("\t")
        return [first.strip(" ") or first, *(cell.strip(" ") or cell for cell in rest if cell)]
    return list(filter(None, line.split(" ")))


def _is_comment(line: str, width: int) -> bool:
    """Above a sentence, "# id = 7" is a comment, but "# O" and "#fun O" are tokens."""
    if not line.startswith("# "):
        return False
    cells = _cells(line)
    is_row = len(cells) in (1, width) or any(map(parsed_tag, cells[1:])) or cells[-1][1:2] == "-"
    return _REMARK.match(line) is not None or not is_row


def _is_numbered(sample: list[_Block], tagged: bool) -> bool:
    width = len(sample[0].rows[0].cells)
    firsts = [[row.cells[0] for row in block.rows] for block in sample]
    return width > 1 + tagged and any(
        all(cells == list(map(str, range(origin, origin + len(cells)))) for cells in firsts)
        for origin in (0, 1)
    )


def _check_words(file: TextFile, sample: list[_Block], position: int) -> None:
    """Numbering of another kind must not be taken for the tokens."""
    rows = [row for block in sample for row in block.rows]
    if all(_NUMBERING.fullmatch(cell) for row in rows for cell in row.cells[position:][:1]):
        raise file.fault(
            rows[0].line, f"column {position + 1} holds only numbers; name the column of tokens"
        )


def _check_layers(file: TextFile, first: Row, endings: set[tuple[str, ...]]) -> None:
    """Nested entities, or predictions beside the truth, fill two columns with the same types."""
    layers = [set(map(parsed_tag, column)) for column in zip(*endings, strict=True)]
    if layers and None not in layers[0]:
        before, last = ({tag[1] for tag in layer if tag and tag[0] != OUTSIDE} for layer in layers)
        if before & last:
            width = len(first.cells)
            raise file.fault(
                first.line,
                f"columns {width - 1} and {width} both hold entity tags; name the column of tags",
            )


def _position(file: TextFile, first: Row, column: int | None, default: int) -> int:
    if column is None:
        return default
    if not isinstance(column, int) or column < 1:
        raise DataError(f"columns count from 1, so there is no column {column!r}")
    if column > len(first.cells):
        raise file.fault(first.line, f"it has no column {column}, only {len(first.cells)}")
    return column - 1


def _check_widths(file: TextFile, rows: list[Row], first: Row) -> None:
    for line, cells in rows:
        if len(cells) != len(first.cells):
            raise file.fault(
                line,
                f"{' '.join(cells)!r:.60} has {len(cells)} column{'s' * (len(cells) > 1)}, but "
                f"line {first.line} has {len(first.cells)}; each line is one token, "
                "and a token that holds a space needs a tab after it",
            )


def _tokens(file: TextFile, rows: list[Row], position: int) -> list[str]:
    tokens = [cells[position] for _, cells in rows]
    if "" in tokens:
        raise file.fault(rows[tokens.index("")].line, "the token is missing")
    return tokens


def _tags(file: TextFile, rows: list[Row], position: int) -> list[str]:
    tags = [cells[position] for _, cells in rows]
    for row, tag in zip(rows, tags, strict=True):
        if parsed_tag(tag) is None:
            elsewhere = len(row.cells) > 2 or any(map(parsed_tag, row.cells))
            hint = "; name the columns of tokens and tags if they are others" * elsewhere
            raise file.fault(row.line, not_a_tag(tag) + hint)
    return tags_of(spans_of(tags), len(tags))
