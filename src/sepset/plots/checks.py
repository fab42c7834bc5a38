"""Predictive checks: the data beside data sets that the model makes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Seed
from sepset.data.observed import present
from sepset.errors import DataError
from sepset.model.mixed import MixedModel
from sepset.model.variable import State
from sepset.plots.canvas import axes, check_axes, ink, label, label_ticks
from sepset.plots.columns import column, read

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CURVES, _STEPS = 50, 400


def check(
    posterior: Any,
    data: Any,
    name: str,
    statistic: Callable[[NDArray[Any]], float] | None = None,
    *,
    sets: int = 200,
    seed: Seed = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A column of `data` beside `sets` replicates, which have the same inputs, groups and gaps.

    It shows their distributions, or a `statistic` of each: a function from an array of the
    column's numbers or states to one number.
    """
    if not hasattr(posterior, "replicate"):
        raise DataError(f"a check needs a posterior from `fit`, not {type(posterior).__name__}")
    if statistic is not None and not callable(statistic):
        raise DataError(f"a statistic is a function, such as np.std, not {statistic!r}")
    check_axes(ax)
    states = column(posterior._model.variables, name).variable.states
    values = _with_replicates(posterior, data, name, sets, seed)
    if statistic is not None:
        shown = np.array(states, object if len(set(map(type, states))) > 1 else None)
        found = _statistics(statistic, shown[values] if states else values)
        _draw_statistic(ax := axes(ax), found, _title(statistic, name))
    elif states:
        _draw_shares(ax := axes(ax), values, states, name)
    else:
        _draw_distributions(ax := axes(ax), values, name)
    return ax


def _with_replicates(posterior: Any, data: Any, name: str, sets: int, seed: Seed) -> NDArray[Any]:
    """(1 + sets, rows with a value) Numbers or states' positions, the data's first."""
    model = posterior._model
    chosen, mixed = column(model.variables, name), isinstance(model, MixedModel)
    if mixed and chosen.variable.name not in model.modelled:
        raise DataError(f"the model takes {name!r} as given, so it has no replicates")
    values = chosen.within(read(model.variables, data))
    if not (seen := present(values)).any():
        raise DataError(f"the data has no value of {name!r}")
    frames = posterior.replicate(data if mixed else len(values), sets, seed)
    made = (frame[name].cat.codes if chosen.variable.states else frame[name] for frame in frames)
    return np.array([values, *made])[:, seen]


def _statistics(statistic: Callable[[NDArray[Any]], float], values: NDArray[Any]) -> Floats:
    found = [np.asarray(statistic(each)) for each in values]
    if any(one.shape or one.dtype.kind not in "biuf" or not np.isfinite(one) for one in found):
        raise DataError("the statistic must give one finite number for each data set")
    return np.array(found, float)


def _title(statistic: object, name: str) -> str:
    own = getattr(statistic, "__name__", "")
    return f"{own if own.isidentifier() else 'statistic'} of {name}"


def _draw_statistic(ax: "Axes", found: Floats, title: str) -> None:
    observed, replicated = found[0], found[1:]
    ax.hist(replicated, "sqrt", color="C0", alpha=0.5, label="replicates")
    ax.axvline(observed, color=ink(), linewidth=2, label="data")
    below, above = (replicated < observed).mean(), (replicated > observed).mean()
    label(
        ax, title, "data sets", f"{below:.0%} of replicates lie below the data, {above:.0%} above"
    )


def _draw_shares(ax: "Axes", codes: NDArray[Any], states: tuple[State, ...], name: str) -> None:
    shares = np.array([np.bincount(each, minlength=len(states)) / len(each) for each in codes])
    low, middle, high = np.quantile(shares[1:], [0.05, 0.5, 0.95], axis=0)
    places, spread = np.arange(len(states)), [middle - low, high - middle]
    ax.bar(places, shares[0], color="grey", alpha=0.4, label="data")
    ax.errorbar(places, middle, spread, fmt="o", color="C0", capsize=4, label="90% of replicates")
    label_ticks(ax, states)
    label(ax, name, "share of rows")


def _draw_distributions(ax: "Axes", values: Floats, name: str) -> None:
    """Cumulative, which needs no bins or bandwidth, and suits counts too."""
    ordered = np.sort(values[: 1 + _MOST_CURVES], axis=1)
    size = ordered.shape[1]
    ranks = np.unique(np.linspace(0, size - 1, _STEPS).round().astype(int))
    steps, shares = ordered[:, [0, *ranks]], np.append(0, ranks + 1) / size
    made = ax.step(steps[1:].T, shares, where="post", color="C0", alpha=0.25, linewidth=0.8)
    made[0].set_label("replicates")
    ax.step(steps[0], shares, where="post", color=ink(), linewidth=2, label="data")
    label(ax, name, "share of rows at or below")
