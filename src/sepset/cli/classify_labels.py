"""Labelled documents from a file, for `sepset classify`."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sepset.arrays import Floats
from sepset.data.labels import group_codes, labels_in, levels_of
from sepset.data.weights import as_weights
from sepset.errors import DataError
from sepset.model.spelling import folded
from sepset.model.variable import Variable
from sepset.text.words.corpus import Corpus, Rows

_FEW_CLASSES = 20  # So few may have one document each.


class Labelled(NamedTuple):
    rows: Rows
    texts: Any
    labels: Any
    weights: Floats
    """0 for a row with no label and no text, as spreadsheets leave."""


def labelled(corpus: Corpus, weights: str | None) -> Iterator[Labelled]:
    positions = [corpus.text, corpus.position(corpus.wanted.label, "--label-column")]
    positions += [corpus.position(weights, "--weights")] if weights else []
    if len(set(positions)) < len(positions):
        raise DataError("the text, the labels and the weights must be different columns")
    for rows in corpus.rows(positions):
        texts, labels = rows.texts(0), rows.column(1)
        blank = np.asarray(pc.and_(_is_blank(texts), _is_blank(rows.texts(1))), bool)
        own = np.ones(len(texts)) if rows.piece.weights is None else rows.piece.weights
        if weights:
            given = pc.if_else(blank, "0", rows.texts(2))
            if (row := pc.index(_is_blank(given), True).as_py()) >= 0:
                raise DataError(f"{rows.where(row)}: the document has no weight; give it one")
            own = own * as_weights(given.to_numpy(zero_copy_only=False), rows.start)
        yield Labelled(rows, texts, labels, own * ~blank)


def training_set(corpus: Corpus, weights: str | None) -> tuple[Any, Any, Floats]:
    """The texts, labels and weights. Labels are read as the groups of a table are."""
    parts = list(labelled(corpus, weights))
    starts, name = [part.rows.start for part in parts], corpus.wanted.label

    def where(row: int) -> str:
        rows = parts[bisect_right(starts, row) - 1].rows
        return rows.where(row - rows.start)

    column = pa.chunked_array([_whole(part.labels) for part in parts])
    labels = labels_in(column, Variable(name, [name]), corpus.typed, where)
    given = np.concatenate([part.weights for part in parts])
    if not (used := given > 0).any():
        raise DataError(f"{corpus.file} has no labelled documents")
    for row in np.flatnonzero(used & np.equal(labels, np.array(None)))[:1].tolist():
        written = column[row].as_py()
        gap = f" ({written!r} marks a gap)" if written else ""
        raise DataError(f"{where(row)}: the document has no label{gap}; label it or remove it")
    classes = levels_of(name, labels[used])
    codes = group_codes(labels[used], classes)
    _check_alike(corpus, classes)
    _check_classes(corpus, classes, np.bincount(codes), where(int(used.argmax())))
    whole = all(isinstance(state, int) for state in classes.states)
    states = np.array(classes.states if whole else list(map(str, classes.states)), object)
    texts = pa.chunked_array([_whole(part.texts) for part in parts])
    return texts.filter(used), states[codes], given[used]


def _check_alike(corpus: Corpus, classes: Variable) -> None:
    firsts: dict[str, object] = {}
    for label in classes.states:
        first = firsts.setdefault(folded(normalize("NFKC", str(label))).rstrip("."), label)
        if first != label:
            raise DataError(
                f"{corpus.file} has the labels {first!r} and {label!r}; write them alike if they "
                "are one class, or else give them clearly different names"
            )


def _check_classes(corpus: Corpus, classes: Variable, sizes: Any, first: str) -> None:
    """Without a header, nothing else shows that the columns are not what they were taken for."""
    if not corpus.assumed:
        return
    if len(sizes) > _FEW_CLASSES and 2 * len(sizes) > sizes.sum():
        raise DataError(
            f"{corpus.file} has {len(sizes):,} labels for {sizes.sum():,} documents; name its "
            "columns, as in --columns text,label, or pass --layout tabs if that is right"
        )
    if sizes[0] == 1 and sizes.sum() >= 2 * len(sizes):
        raise DataError(
            f"{first}: no other line has the label {classes.states[0]!r}; if this is a header, "
            "name its columns with --label-column and --text-column, or else pass --layout tabs"
        )


def _is_blank(texts: Any) -> Any:
    return pc.equal(pc.utf8_trim_whitespace(texts), "")


def _whole(column: Any) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
