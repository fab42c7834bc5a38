"""What was predicted against what happened."""

from typing import TYPE_CHECKING

import numpy as np

from sepset.errors import DataError
from sepset.learning.evaluation import Evaluation
from sepset.model.variable import State
from sepset.plots.canvas import axes, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def calibration(
    evaluation: Evaluation, state: State | None = None, bins: int = 10, *, ax: "Axes | None" = None
) -> "Axes":
    """The points of `evaluation.calibration`, each with the range that chance alone would give."""
    from scipy.stats import binom

    if not isinstance(evaluation, Evaluation):
        raise DataError("this draws what `evaluate` or `leave_one_out` returns")
    predicted, observed, cases = evaluation.calibration(state, bins)
    trials = np.maximum(cases.round(), 1)
    low, high = np.array(binom.interval(0.9, trials, predicted.clip(0, 1))) / trials
    ax = axes(ax)
    ax.plot([0, 1], [0, 1], color="grey", linestyle="--", linewidth=1, label="calibrated")
    ax.vlines(predicted, low, high, color="grey", alpha=0.35, lw=5, label="90% range if calibrated")
    ax.plot(predicted, observed, "o-", color="C0", label="observed")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    if evaluation.forecasts is None:
        label(ax, f"level of the interval for {evaluation.target}", "share of outcomes inside")
    else:
        event = "the likeliest state" if state is None else state
        label(ax, f"predicted P({evaluation.target} = {event})", "observed frequency")
    return ax
