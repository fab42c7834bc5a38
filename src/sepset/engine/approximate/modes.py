"""Belief propagation settles on one mode of a model. Other starts may find the others."""

import itertools
from collections.abc import Iterator

import numpy as np

from sepset.arrays import Floats
from sepset.engine.approximate.field import Field, normalised
from sepset.engine.approximate.loopy import Propagated, propagate, sweep_seconds

_RESTARTS = 14
_LEAN = 3.0  # Nats, in each message.
_APART = 0.3  # Two ends are different modes if some probability differs by this much.
_FAINT = 20.0  # Nats below the best at which a mode no longer matters.
_MOST_MODES = 4


def modes(
    field: Field, first: Propagated, seconds: float, random: np.random.Generator
) -> tuple[list[Propagated], float]:
    """The distinct ends, the heaviest first, and the work that was counted."""
    runs, spent, each = [first], 0.0, max(seconds / _RESTARTS, 10 * sweep_seconds(field))
    leans = _leans(field, first, random) if first.loops else iter(())
    for lean in itertools.islice(leans, _RESTARTS):
        if spent + each > seconds:
            break
        runs.append(propagate(field, each, lean=lean))
        spent += runs[-1].seconds
    return _distinct(field, runs), spent


def _leans(field: Field, first: Propagated, random: np.random.Generator) -> Iterator[Floats]:
    """Against the first end; all toward one label, as attractive models have it; then at random."""
    yield -_LEAN * normalised(field, first.beliefs)[0]
    labels = np.arange(len(field.own)) - np.repeat(
        field.state_start[:-1], np.diff(field.state_start)
    )
    for label in range(min(labels.max() + 1, _RESTARTS // 2)):
        yield _LEAN * (labels == label)
    while True:
        yield random.normal(size=len(labels))


def _distinct(field: Field, runs: list[Propagated]) -> list[Propagated]:
    """Bethe's estimate means little for a run that has not settled, so those come last."""
    possible = [run for run in runs if run.log_total > -np.inf]
    possible.sort(key=lambda run: (run.residual > 0.01, -run.log_total))
    kept: list[tuple[Propagated, Floats]] = []
    for run in possible:
        probs = normalised(field, run.beliefs)[0]
        faint = run.residual <= 0.01 and run.log_total < possible[0].log_total - _FAINT
        if not faint and all(np.abs(probs - other).max() > _APART for _, other in kept):
            kept.append((run, probs))
    return [run for run, _ in kept[:_MOST_MODES]]
