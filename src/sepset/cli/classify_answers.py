"""The rows that `sepset classify apply` writes."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sepset.cli.printing import encodable, finite
from sepset.errors import DataError
from sepset.estimators.words.classifier import TextClassifier
from sepset.estimators.words.explanation import WordExplanation
from sepset.model.variable import first_repeat
from sepset.text.words.corpus import Corpus

Columns = list[tuple[str, Any]]
Batch = tuple[Any, Columns]
"""Documents, and the columns to copy beside their answers."""

_CELLS = 1 << 20  # Of probabilities in one table.


def given(texts: Sequence[str], name: str) -> Iterator[Batch]:
    try:
        column = pa.array(texts, pa.string())
    except UnicodeEncodeError as error:
        raise DataError(f"--text is not UTF-8 text: {error.object!a:.60}") from None
    yield column, [(name, column)]


def read(corpus: Corpus, ignore: Sequence[str]) -> Iterator[Batch]:
    ignored = {corpus.position(name, "--ignore") for name in ignore}
    kept = [at for at in range(len(corpus.names)) if at not in ignored]
    positions = list(dict.fromkeys([*kept, corpus.text]))
    names = [corpus.names[at] or f"column {at + 1}" for at in kept]
    step = max(_CELLS // len(corpus.wanted.classes), 1)
    for rows in corpus.rows(positions):
        texts = rows.texts(positions.index(corpus.text))
        columns = [(name, rows.column(at)) for at, name in enumerate(names)]
        for start in range(0, max(len(texts), 1), step):
            span = slice(start, start + step)
            yield texts[span], [(name, column[span]) for name, column in columns]


class Request(NamedTuple):
    model: TextClassifier
    label: str
    level: float | None
    terms: int

    def answered(self, texts: Any, copied: Columns) -> pa.Table:
        names, columns = zip(*copied, *self._answers(texts), strict=True)
        if repeated := first_repeat(names):
            raise DataError(
                f"two columns of the answers would both be named {repeated!r}; "
                "leave the file's out with --ignore"
            )
        return pa.table(list(columns), names=list(names))

    def _answers(self, texts: Any) -> Iterator[tuple[str, Any]]:
        model, classes = self.model, self.model.classes_
        if isinstance(classes[0], str):
            classes = np.array(list(map(encodable, classes)), object)
        probs = model.predict_proba(texts)
        yield "prediction", pa.array(classes).take(probs.argmax(axis=1))
        ends = () if self.level is None else model.credible_interval(texts, self.level)
        for place, label in enumerate(classes.tolist()):
            for suffix, array in zip(("", " low", " high"), (probs, *ends), strict=False):
                yield f"{self.label}={label}{suffix}", array[:, place]
        if self.level is not None:
            yield "epistemic", model.epistemic(texts)
        yield "unseen", pa.array(model.unseen_share(texts), from_pandas=True)
        if self.terms:
            yield "because", pa.array(map(self._reasons, model.explain(texts)), pa.string())

    def _reasons(self, explanation: WordExplanation) -> str:
        strongest = islice(explanation.ratios.items(), self.terms)
        return ", ".join(f"{term} ×{ratio:.3g}" for term, ratio in strongest)


def show_records(tables: Iterable[pa.Table]) -> None:
    """One JSON list, written as it comes. After an error it is not closed, so nothing takes it."""
    before = "["
    for record in (record for table in tables for record in table.to_pylist()):
        sys.stdout.write(f"{before}\n{json.dumps(finite(record), default=str)}")
        before = ","
    sys.stdout.write("[]\n" if before == "[" else "\n]\n")
