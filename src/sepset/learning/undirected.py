"""Fitting a Markov network's factors by penalised maximum likelihood."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sepset.arrays import Floats, Seed
from sepset.engine.lanes import LANES
from sepset.errors import DataError
from sepset.inference.arguments import entropy_from
from sepset.inference.exact import Exact
from sepset.inference.lowering import lower
from sepset.learning.digest import Digester, Summary, digested
from sepset.learning.fragments import cut, merged
from sepset.learning.gaps import Gaps
from sepset.learning.result import Diagnostics, Fit
from sepset.learning.shards import Shards
from sepset.learning.training import OpenRows, Reading
from sepset.model.factor import Factor
from sepset.model.undirected import UndirectedModel

_MOST_ITERATIONS = 2000
_TOLERANCE = 1e-8  # On the gradient for one case.
_REACH = 100.0  # How far a log weight may move, which keeps an unpenalised fit finite.


def fit(
    start: UndirectedModel,
    data: Any,
    reading: Reading,
    seed: Seed,
    latent: Iterable[str],
    penalty: float,
) -> Fit:
    """The penalty is half of `penalty` times the squared distance of the logs from `start`'s."""
    from scipy.optimize import minimize

    if not isinstance(penalty, int | float | np.number) or not 0 <= penalty < np.inf:
        raise DataError(f"the penalty must be a number from 0 up, not {penalty!r}")
    exact, entropy = Exact(start, lower(start)), entropy_from(seed)
    latent, learned = start.variables.selected(latent), np.ones(len(exact.factors.order), np.bool_)
    stated = sum(factor.values.size for factor in start.factors)
    with digested(Digester(exact, learned, reading, latent), data) as (summary, gaps):
        loss = _Loss(exact, summary, gaps, stated, penalty)
        # With gaps the loss is not convex, and a symmetric start would stay symmetric.
        spread = 0.3 if summary.has_gaps else 0.0
        shifts = np.random.default_rng(entropy).normal(0, spread, len(loss.cells))
        options = {"maxiter": _MOST_ITERATIONS, "gtol": _TOLERANCE, "ftol": 0}
        bounds = [(-_REACH, _REACH)] * len(shifts)
        found = minimize(loss, shifts, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    # The search may also end where rounding hides any further gain.
    converged = bool(found.success or np.abs(found.jac).max() < 1e3 * _TOLERANCE)
    diagnostics = Diagnostics("penalised-likelihood", summary.cases, converged, int(found.nit))
    diagnostics.warn_unless_converged()
    model = _with_values(start, loss.values(found.x))
    return Fit(model, start, diagnostics, entropy, 0, latent, {}, {}, None)


class _Loss:
    """Minus the penalised log likelihood for one case, as a function of shifts in the logs."""

    def __init__(
        self, exact: Exact, summary: Summary, gaps: Gaps | Shards, stated: int, penalty: float
    ) -> None:
        factors = exact.factors
        learned = np.ones(len(factors.order), np.bool_)
        self._start, self._penalty, self._cases = factors.values, penalty, summary.cases
        self.cells = np.flatnonzero(factors.values[:stated])
        if not len(self.cells):
            raise DataError("this network has no factors to fit")
        self._gaps = gaps
        # The partition function is the weight of a row with nothing observed.
        nothing = np.full((1, len(exact.variables)), -1, np.int32)
        whole = cut(factors, OpenRows(nothing, np.ones(1), np.zeros(1, np.int64)))
        self._whole = Gaps(exact, merged([whole.found]), learned)
        counts = summary.counts + summary.beside - self._cases * whole.counts
        self._counts = counts[self.cells]

    def values(self, shifts: Floats) -> Floats:
        values = self._start.copy()
        values[self.cells] *= np.exp(shifts)
        return values

    def __call__(self, shifts: Floats) -> tuple[float, Floats]:
        tables = np.repeat(self.values(shifts)[:, None], LANES, axis=1)
        filled, log_weights = self._gaps.expected(tables)
        expected, log_partition = self._whole.completed(tables, None)
        objective = self._counts @ shifts + log_weights[0]
        objective -= self._cases * log_partition[:, 0].sum() + self._penalty * (shifts @ shifts) / 2
        gradient = self._counts + (filled - self._cases * expected)[self.cells, 0]
        scale = -1 / (max(self._cases, min(self._penalty, 1.0)) or 1.0)
        return float(scale * objective), scale * (gradient - self._penalty * shifts)


def _with_values(model: UndirectedModel, values: Floats) -> UndirectedModel:
    pieces = np.split(values, np.cumsum([factor.values.size for factor in model.factors]))
    return UndirectedModel(
        {name: variable.states for name, variable in model.variables.items()},
        [
            Factor(factor.variables, piece.reshape(factor.values.shape))
            for factor, piece in zip(model.factors, pieces, strict=False)
        ],
    )
