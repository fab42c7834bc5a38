"""Lazy answers about a Dask frame, which keep its partitions and its index."""

from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence, ValuesView
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sepset.cluster.graphs import shared
from sepset.cluster.worker import Caller, run
from sepset.inference.arguments import entropy_from
from sepset.inference.prediction import Prediction
from sepset.model.variable import State

Frame: TypeAlias = Any
"""A Dask frame or series."""


@dataclass(frozen=True)
class Request:
    """A model, and all of a verb's arguments but the cases."""

    model: Any
    arguments: Sequence[Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, model: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> "Request":
        named = {name: deepcopy(_repeatable(value)) for name, value in options.items()}
        if named.get("method", "exact") != "exact" and named.get("seed") is None:
            named["seed"] = entropy_from(None)[0]  # A partition that runs twice must agree.
        return cls(model, list(map(_repeatable, arguments)), named)

    def ask(self, verb: str, cases: object) -> Any:
        options = deepcopy(self.options)  # A generator as the seed starts alike for each partition.
        return getattr(self.model, verb)(cases, *self.arguments, **options)

    def rehearsal(self) -> "Request":
        """For a table with no rows, on a machine that may lack the workers' GPUs."""
        on_card = self.options.get("device") == "cuda"
        return replace(self, options={**self.options, "device": "cpu"}) if on_card else self


class _Mapper:
    """Mistakes in the arguments or the header show at once, on a partition with no rows."""

    def __init__(self, frame: Frame, request: Request) -> None:
        self._frame, self._request = frame, request
        self._sent, self._caller = shared(request), Caller.here()

    def __call__(self, job: Callable[..., Any], *arguments: Any) -> Frame:
        meta = job(self._frame._meta, self._request.rehearsal(), *arguments)
        return self._frame.map_partitions(
            _answer, self._sent, _Job(self._caller, job, arguments), meta=meta
        )


@dataclass(frozen=True)
class _Job:
    caller: Caller
    function: Callable[..., Any]
    arguments: Sequence[Any]


class LazyPrediction:
    """What `predict` gives for a Dask frame: a `Prediction` with Dask frames for its arrays.

    Nothing runs until one of those is computed or written, and each reads the cases again.
    """

    def __init__(self, frame: Frame, request: Request) -> None:
        self._empty: Prediction = request.rehearsal().ask("predict", frame._meta)
        self._map = _Mapper(frame, request)

    @property
    def targets(self) -> tuple[str, ...]:
        return self._empty.targets

    def states(self, name: str) -> tuple[State, ...]:
        return self._empty.states(name)

    def to_frame(self, level: float | None = None) -> Frame:
        """The kept and extra columns, then the answers, with intervals if there is a `level`."""
        return self._map(_frame, level)

    @property
    def exact(self) -> Frame:
        """A lazy bool, since for a mixed model it depends on the rows."""
        return self._map(_flags, "exact").all()

    @property
    def impossible(self) -> Frame:
        return self._map(_flags, "impossible")

    def probs(self, name: str) -> Frame:
        """With a column for each state."""
        return self._map(_numbers, "probs", name)

    def errors(self, name: str) -> Frame:
        """NaN unless an approximate method gives standard errors."""
        return self._map(_numbers, "errors", name)

    def mean(self, name: str) -> Frame:
        return self._map(_numbers, "mean", name)

    def sd(self, name: str) -> Frame:
        return self._map(_numbers, "sd", name)

    def epistemic(self, name: str) -> Frame:
        return self._map(_numbers, "epistemic", name)

    def aleatoric(self, name: str) -> Frame:
        return self._map(_numbers, "aleatoric", name)

    def credible_interval(self, name: str, level: float = 0.9) -> tuple[Frame, Frame]:
        return self._ends("credible_interval", name, level)

    def prediction_interval(self, name: str, level: float = 0.9) -> tuple[Frame, Frame]:
        return self._ends("prediction_interval", name, level)

    def __repr__(self) -> str:
        return f"LazyPrediction({len(self.targets):,} targets)"

    def _ends(self, method: str, name: str, level: float) -> tuple[Frame, Frame]:
        low, high = (self._map(_end, method, name, level, end) for end in (0, 1))
        return low, high


def lazy_log_prob(frame: Frame, request: Request) -> Frame:
    return _Mapper(frame, request)(_log_prob)


LAZY: dict[str, Callable[[Frame, Request], Any]] = {
    "predict": LazyPrediction,
    "log_prob": lazy_log_prob,
}


def _repeatable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterator | KeysView | ValuesView) else value


def _answer(rows: pd.DataFrame, request: Request, job: _Job, partition_info: Any = None) -> Any:
    number = partition_info["number"]
    return run(job.caller, number, job.function, rows, request, *job.arguments)


def _log_prob(rows: pd.DataFrame, request: Request) -> pd.Series | pd.DataFrame:
    """An approximate method gives a frame, so that its numbers do not pass as exact."""
    found = request.ask("log_prob", rows)
    logs = pd.Series(np.asarray(found), rows.index, np.float64, "log_prob")
    if not hasattr(found, "approximation"):
        return logs
    errors = np.nan if found.errors is None else found.errors
    return logs.to_frame().assign(error=errors, approximation=str(found.approximation))


def _frame(rows: pd.DataFrame, request: Request, level: float | None) -> pd.DataFrame:
    prediction: Prediction = request.ask("predict", rows)
    answers = prediction.to_frame(level)
    # By way of Arrow a column's type depends on its values, and so would vary with the partition.
    own = {text(name): name for text in (lambda n: str(n).strip(), str) for name in rows.columns}
    for title in () if prediction._kept is None else prediction._kept.column_names:
        if title in own:
            answers[title] = rows[own[title]]
    return answers


def _flags(rows: pd.DataFrame, request: Request, name: str) -> pd.Series:
    return pd.Series(getattr(request.ask("predict", rows), name), rows.index, np.bool_, name)


def _numbers(rows: pd.DataFrame, request: Request, method: str, name: str) -> Any:
    prediction: Prediction = request.ask("predict", rows)
    if method == "sd" and prediction.states(name):
        prediction.mean(name)  # This explains that the target is discrete.
    if (found := getattr(prediction, method)(name)) is None:
        found = np.full(prediction.probs(name).shape, np.nan)
    return _labelled(found, rows, prediction, name)


def _end(
    rows: pd.DataFrame, request: Request, method: str, name: str, level: float, end: int
) -> Any:
    prediction: Prediction = request.ask("predict", rows)
    return _labelled(getattr(prediction, method)(name, level)[end], rows, prediction, name)


def _labelled(array: Any, rows: pd.DataFrame, prediction: Prediction, name: str) -> Any:
    """A series, or a frame with a column for each state or each entry of an array."""
    if array.ndim == 1:
        return pd.Series(array, rows.index, name=name)
    target: Any = prediction._targets[prediction.targets.index(name)]
    columns = list(target.states or target.columns)
    return pd.DataFrame(array.reshape(len(rows), len(columns)), rows.index, columns)
