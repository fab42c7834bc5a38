"""A target along one variable, with what the model does not know about it."""

import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Seed
from sepset.data.observed import Observed, present
from sepset.errors import DataError
from sepset.inference.arguments import check_count, entropy_from
from sepset.inference.doubt import check_level
from sepset.model.mixed import MixedModel
from sepset.model.quantity import Quantity
from sepset.model.variable import State, Variable
from sepset.plots.canvas import axes, check_axes, ink, label
from sepset.plots.columns import Column, column, column_names, read

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sepset.inference.mixed.asked import Asked

_POINTS = 120


class _Answers(NamedTuple):
    mean: Floats
    """(points, states or entries) The others stack such arrays, or none where they do not apply."""
    total: Floats
    epistemic: Floats
    ensemble: Floats


def curves(
    posterior: Any,
    x: str,
    y: str,
    data: Any = None,
    *,
    given: Mapping[str, Any] | None = None,
    state: State | None = None,
    span: tuple[float, float] | None = None,
    level: float = 0.9,
    draws: int = 30,
    seed: Seed = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The mean of `y` along `x` under `draws` parameter draws, with intervals and the data.

    Other inputs and groups are held at `given`, or else at their median or commonest value in
    `data`, which by default is the training rows. A discrete `y` shows the probability of `state`:
    by default the second of two, or each of more.
    """
    model = getattr(posterior, "_model", None)
    if not isinstance(model, MixedModel):
        raise DataError("curves need a posterior or a network that has a continuous variable")
    check_axes(ax)
    check_level(level)
    check_count(draws, "the number of draws", least=0)
    along, target = _checked_columns(model, x, y)
    states = _states(target, state)
    rows = posterior._mixed.rows if data is None else read(model.variables, data)
    rows = Observed.of(0, {}) if rows is None else rows
    grid = _grid(x, along.within(rows), span)
    held = _held(model, rows, x, target, {} if given is None else given)
    cases: dict[str, Any] = {name: [None] * len(grid) for name in column_names(along.variable)}
    cases |= {name: [value] * len(grid) for name, value in held.items()} | {x: grid}
    answers = _answers(posterior, cases, target.variable, level, draws, seed)
    ax = axes(ax)
    for index, entry in enumerate(states or [target.entry]):
        title = f"P({y} = {target.variable.states[entry]})" if states else "mean"
        _draw_doubt(ax, grid, answers, entry, index, level)
        ax.plot(grid, answers.mean[:, entry], color=f"C{index}", linewidth=2, label=title)
    _draw_data(ax, along.within(rows), target.within(rows), states)
    if span is not None:
        ax.set_xlim(grid[0], grid[-1])
    label(ax, x, "probability" if states else y, _described(held))
    return ax


def _checked_columns(model: MixedModel, x: str, y: str) -> tuple[Column, Column]:
    along, target = column(model.variables, x), column(model.variables, y)
    if not isinstance(along.variable, Quantity):
        raise DataError(f"a curve runs along a continuous variable, which {x!r} is not")
    if per := model.per(along.variable.name):
        raise DataError(f"{x!r} is the same throughout a {per!r}, so no curve can run along it")
    if target.variable.name not in model.modelled or target.variable is along.variable:
        raise DataError(f"{y!r} is given, so it cannot be the target too")
    return along, target


def _states(target: Column, state: State | None) -> list[int]:
    count = len(target.variable.states)
    if state is None:
        return [1] if count == 2 else list(range(count))
    if not count:
        raise DataError(f"{target.variable.name!r} is continuous, so it has no `state`")
    return [target.variable.index(state)]


def _grid(x: str, values: Floats, span: tuple[float, float] | None) -> Floats:
    seen = values[present(values)]
    try:
        low, high = map(float, (seen.min(), seen.max()) if span is None else span)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -np.inf < low < high < np.inf:
        raise DataError(
            f"{x!r} has no range; give `data` in which it varies, or `span=(low, high)`"
        )
    return np.linspace(low, high, _POINTS)


def _held(
    model: MixedModel, rows: Observed, x: str, target: Column, given: Mapping[str, Any]
) -> dict[str, Any]:
    """A value for each column that is given, or that the question needs apart from `x`."""
    held = _by_column(model, given)
    owners = {column(model.variables, name).variable.name for name in held}
    if x in held or target.variable.name in owners:
        raise DataError("`given` holds the other variables, and cannot hold those on the axes")
    asked = {*owners, column(model.variables, x).variable.name, target.variable.name}
    asked -= set(model.groupings)
    needed = asked.union(model.row_graph.ancestors(asked))
    # A known group brings its own inputs.
    wanted = [name for name in model.inputs if name in needed and not model.per(name)]
    wanted += [per for per in model.groupings if per in map(model.per, needed)]
    for name in (title for each in wanted for title in column_names(model.variables[each])):
        if name != x and name not in held:
            held[name] = _typical(name, column(model.variables, name), rows)
    return held


def _by_column(model: MixedModel, given: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise DataError(f"`given` is a mapping from names to values, not {given!r}")
    held: dict[str, Any] = {}
    for name, value in given.items():
        titles = column_names(model.variables[name]) if name in model.variables else (name,)
        values = np.array(value, object).ravel()
        if len(values) != len(titles) or not all(map(np.isscalar, values)):
            raise DataError(f"{name!r} must be held at one value, not {value!r}")
        held.update(zip(titles, values, strict=True))
    return held


def _typical(name: str, chosen: Column, rows: Observed) -> Any:
    values = chosen.within(rows)
    if not len(seen := values[present(values)]):
        raise DataError(f"there is no value to hold {name!r} at; put it in `given` or in `data`")
    if isinstance(chosen.variable, Quantity):
        return float(np.quantile(seen, 0.5, method="lower"))  # So a count or a flag stays one.
    ((commonest, _),) = Counter(seen.tolist()).most_common(1)
    return chosen.variable.states[commonest] if chosen.variable.states else commonest


def _described(held: Mapping[str, Any]) -> str:
    parts = [f"{n} = {v:.4g}" if isinstance(v, float) else f"{n} = {v}" for n, v in held.items()]
    return textwrap.fill(", ".join(parts), 70, max_lines=3, placeholder=" …")


def _answers(
    posterior: Any, cases: Any, target: Variable, level: float, draws: int, seed: Seed
) -> _Answers:
    name, doubt = target.name, posterior._model.has_doubt
    answer = posterior.predict(cases, name)
    mean = (answer.probs(name) if target.states else answer.mean(name)).reshape(len(answer), -1)

    def stacked(arrays: Any) -> Floats:
        return np.reshape(arrays, (-1, *mean.shape))

    return _Answers(
        mean,
        stacked(() if target.states else answer.prediction_interval(name, level)),
        stacked(answer.credible_interval(name, level) if doubt else ()),
        stacked(_ensemble(answer._asked, name, draws, seed) if doubt and draws else ()),
    )


def _ensemble(asked: "Asked", name: str, draws: int, seed: Seed) -> Floats:
    """`mean_draws` would switch draws along a curve, where x itself bears on the parameters."""
    random = np.random.default_rng(entropy_from(seed))
    picks = random.permutation(asked.answerer.draws)[:draws]
    parts = asked.each([name], lambda rows: asked.answerer.by_draw(rows, [name])[1][:, picks])
    return np.concatenate(parts).swapaxes(0, 1)


def _draw_doubt(
    ax: "Axes", grid: Floats, answers: _Answers, entry: int, index: int, level: float
) -> None:
    """Only the first of several states has entries in the legend."""
    colour, hidden = f"C{index}", "_" * bool(index)
    for kind, ends, alpha in ("total", answers.total, 0.13), ("epistemic", answers.epistemic, 0.3):
        if len(ends):
            title = f"{hidden}{100 * level:g}% {kind}"
            ax.fill_between(grid, *ends[..., entry], color=colour, alpha=alpha, lw=0, label=title)
    if len(answers.ensemble):
        lines = ax.plot(grid, answers.ensemble[..., entry].T, color=colour, alpha=0.35, lw=0.6)
        lines[0].set_label(hidden + "parameter draws")


def _draw_data(ax: "Axes", xs: Floats, ys: NDArray[Any], states: list[int]) -> None:
    if (both := present(xs) & present(ys)).any() and len(states) <= 1:
        heights = ys[both] == states[0] if states else ys[both]
        ax.scatter(xs[both], heights, s=10, color=ink(), alpha=0.5, lw=0, zorder=3, label="data")
