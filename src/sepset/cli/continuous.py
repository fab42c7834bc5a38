"""What `sepset query` shows of continuous variables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import sepset as sp
from sepset.cli.doubt import has_doubt
from sepset.cli.options import Model
from sepset.cli.printing import measured

Table = list[tuple[object, ...]]

_INTERVALS = {"prediction_interval": "interval", "credible_interval": "interval of the mean"}
_SPLIT = ("aleatoric", "epistemic")


def facts(model: Model, belief: sp.ContinuousBelief, level: float | None) -> dict[str, Any]:
    """For JSON. Each is a number, or nested lists for an array; an interval is a pair of those."""
    found = {"mean": belief.mean, "sd": belief.sd}
    if level is not None:
        found["prediction_interval"] = belief.prediction_interval(level)
        if has_doubt(model):
            found["credible_interval"] = belief.credible_interval(level)
            found |= {part: getattr(belief, part) for part in _SPLIT}
    return {key: np.asarray(value).tolist() for key, value in found.items()}


def columns_of(model: Model, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(column for name in names for column in model._model.variables[name].columns)


def tables(
    by_columns: Mapping[tuple[str, ...], dict[str, Any]], level: float | None
) -> list[Table]:
    """From the `facts` about each target, under the names of its entries."""
    entries = [
        (column, {key: _entry(key, value, position) for key, value in found.items()})
        for columns, found in by_columns.items()
        for position, column in enumerate(columns)
    ]
    intervals = [key for key in _INTERVALS if key in entries[0][1]]
    headings = (f"{100 * (level or 0):.10g}% {_INTERVALS[key]}" for key in intervals)
    main: Table = [("variable", "mean", "sd", *headings)]
    main += [(column, *_cells(entry, intervals)) for column, entry in entries]
    if _SPLIT[0] not in entries[0][1]:
        return [main]
    split = ((column, *(f"{entry[part]:.4g}" for part in _SPLIT)) for column, entry in entries)
    return [main, [("variance", *_SPLIT), *split]]


def covariance_table(columns: tuple[str, ...], covariance: list[list[float]]) -> Table:
    rows = zip(columns, covariance, strict=True)
    return [("covariance", *columns), *((name, *(f"{c:.4g}" for c in row)) for name, row in rows)]


def _entry(key: str, value: Any, position: int) -> Any:
    flat = np.reshape(value, (2, -1) if key in _INTERVALS else -1)
    return flat[..., position].tolist()


def _cells(entry: dict[str, Any], intervals: list[str]) -> list[str]:
    sd = entry["sd"]
    ranges = (" to ".join(measured(end, sd) for end in entry[key]) for key in intervals)
    return [measured(entry["mean"], sd), f"{sd:.4g}", *ranges]
