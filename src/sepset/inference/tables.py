"""Exact answers about a table of cases, by name."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from sepset.arrays import Codes, Floats
from sepset.data.cases import Block, Cases, open_cases
from sepset.engine.batch import Pattern
from sepset.engine.factors import starts
from sepset.inference.arguments import check_impossible, index_of
from sepset.inference.devices import Device
from sepset.inference.exact import Exact
from sepset.inference.prediction import Prediction
from sepset.inference.stream import Stream
from sepset.inference.uncertain import Uncertain
from sepset.inference.uncertain_rows import UncertainRows
from sepset.limits import current_limits

_KEPT_PLANS = 4


class Tables:
    """Opens tables for a model, and keeps the plans for the last few sets of columns."""

    def __init__(self, exact: Exact) -> None:
        self._exact = exact
        self._pattern = lru_cache(_KEPT_PLANS)(partial(Pattern, exact.factors))

    def predictor(
        self,
        cases: object,
        targets: str | Iterable[str] | None,
        ignore: Iterable[str],
        keep: Iterable[str],
        impossible: Literal["error", "null"],
        unknown: Literal["error", "missing"],
        columns: Iterable[str] | None,
        device: Device,
    ) -> "Predictor":
        check_impossible(impossible)
        variables = self._exact.variables
        positions = self._exact.positions(variables if targets is None else targets)
        withheld = [] if targets is None else [variables.names[i] for i in positions]
        table = open_cases(cases, variables, withheld, ignore, keep, unknown, columns)
        in_order = sorted(positions)
        first = starts([len(variables.in_order[i].states) for i in in_order])
        prediction = partial(
            Prediction,
            [variables.in_order[i] for i in positions],
            first[np.searchsorted(in_order, positions)].tolist(),
            _marked=impossible == "null",
            _index=index_of(cases),
        )
        return self._predictor(table, in_order, impossible == "error", device, prediction)

    def log_totals(
        self,
        cases: object,
        ignore: Iterable[str],
        unknown: Literal["error", "missing"],
        columns: Iterable[str] | None,
        device: Device,
    ) -> Floats:
        table = open_cases(
            cases, self._exact.variables, (), ignore, (), unknown, columns, carry=False
        )
        return self._log_totals(table, device)

    def _predictor(
        self,
        table: Cases,
        wanted: list[int],
        strict: bool,
        device: Device,
        prediction: Callable[..., Prediction],
    ) -> "Predictor":
        return Predictor(self._stream(table, wanted, strict, device), prediction)

    def _log_totals(self, table: Cases, device: Device) -> Floats:
        blocks = _answered(self._stream(table, [], strict=False, device=device))
        return np.concatenate([log_totals for _, _, log_totals, _ in blocks])

    def _stream(self, table: Cases, wanted: list[int], strict: bool, device: Device) -> Stream:
        observed = tuple(map(self._exact.variables.position, table.columns))
        pattern = self._pattern(observed, tuple(wanted), current_limits().memory)
        return Stream(self._exact, table, pattern, strict, device)


class Predictor:
    """A checked request for predictions, to be answered whole or block by block."""

    def __init__(self, stream: Stream, prediction: Callable[..., Prediction]) -> None:
        self._stream, self._prediction = stream, prediction

    def whole(self) -> Prediction:
        rows = self._stream.rows
        probs = None if rows is None else np.zeros((self._stream.width, rows))
        blocks = [(block.kept, *rest) for block, *rest in _answered(self._stream, probs)]
        kept, pieces, log_totals, codes = zip(*blocks, strict=True)
        return self._finished(
            np.concatenate(pieces, axis=1) if probs is None else probs,
            np.concatenate(log_totals),
            None if codes[0] is None else np.concatenate(codes, axis=1),
            _kept=None if kept[0] is None else pa.concat_tables(kept),
        )

    def blocks(self) -> Iterator[Prediction]:
        for block, probs, log_totals, codes in _answered(self._stream):
            yield self._finished(probs, log_totals, codes, _kept=block.kept, _start=block.start)

    def _finished(
        self, probs: Floats, log_totals: Floats, codes: Codes | None, **rest: Any
    ) -> Prediction:
        impossible, exact = log_totals == -np.inf, self._stream.exact
        if codes is not None and isinstance(exact, Uncertain):
            rest["_doubt"] = UncertainRows(exact, self._stream.pattern, codes, impossible)
        return self._prediction(probs, impossible, **rest)


def _answered(
    stream: Stream, whole: Floats | None = None
) -> Iterator[tuple[Block, Floats, Floats, Codes | None]]:
    """With uncertain tables, also each block's codes, from which intervals can be made later.

    The stream answers from the mean tables. For a mixture, that only finds the impossible rows.
    """
    exact = stream.exact
    for block, probs, log_totals in stream.blocks(whole):
        codes = None
        if isinstance(exact, Uncertain) and (stream.width or not exact.exact):
            codes, at = block.codes(), 0 if whole is None else block.start
            if not exact.exact:
                rows = UncertainRows(exact, stream.pattern, codes, log_totals == -np.inf)
                probs[:, at : at + block.size], log_totals = rows.mixed()
        yield block, probs, log_totals, codes
