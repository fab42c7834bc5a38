"""The weight of an event as a straight line in each entry, with all that follows kept in logs.

With an entry at x, the weight is u × `at_zero` + v × `at_one`. In a row of probabilities,
(u, v) = (1 - x, x) and the rest of the row keeps its proportions. In a factor, (u, v) is
(1, x / the factor's largest entry). Both ends are sums of positive terms, so neither cancels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.diagnosis.entries import Entry, Sheet

_DOMINANT = -0.5  # The log of a share that only one term of a sum can pass.
_ROUNDING = 1e-12  # Of a log, as a share of its size.


class Line(NamedTuple):
    at_zero: Floats
    at_one: Floats

    def at(self, log_u: Floats, log_v: Floats) -> Floats:
        return np.logaddexp(log_u + self.at_zero, log_v + self.at_one)

    def plus(self, other: "Line") -> "Line":
        return Line(*map(np.logaddexp, self, other))

    def only(self, cells: Ints) -> "Line":
        return Line(self.at_zero[cells], self.at_one[cells])


class Cells:
    """Some sheets' entries, end to end. They are all factors, or none is."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets, self.in_rows = sheets, sheets[0].kind != "factor"
        self.values = np.concatenate([sheet.values for sheet in sheets], axis=None)
        self.listed = np.flatnonzero(np.concatenate([s.listed for s in sheets], axis=None))
        sizes = np.array([sheet.values.size for sheet in sheets])
        widths = np.array([sheet.values.shape[-1] for sheet in sheets]) if self.in_rows else sizes
        self._starts, self._tables = np.cumsum(sizes) - sizes, _Runs(sizes // widths)
        self._rows, self._logs = _Runs(np.repeat(widths, sizes // widths)), log(self.values)
        self.log_u = self.log_unit = np.zeros(len(self.values))
        if self.in_rows:
            self.log_u = self._rows.others(self._logs, slice(None))
        else:
            self.log_unit = np.repeat(np.maximum.reduceat(self._logs, self._starts), sizes)
        self.log_v = self._logs - self.log_unit

    def entry(self, cell: int) -> Entry:
        sheet = int(np.searchsorted(self._starts, cell, "right")) - 1
        return self._sheets[sheet].entry(cell - self._starts.item(sheet))

    def line(self, gradients: Floats, cells: Ints) -> Line:
        """For some `cells`, from the logs of the weight's derivatives in all of them."""
        rows, terms = self._rows, self._logs + gradients
        rest = rows.others(terms, cells)
        if not self.in_rows:
            return Line(rest, gradients[cells] + self.log_unit[cells])
        own = rows.run_of[cells]
        certain = self.log_u[cells] == -np.inf
        rest[~certain] -= self.log_u[cells[~certain]]
        if certain.any():  # The rest of such a row has no proportions, so it shares equally.
            zeros = rows.sums(np.where(self.values == 0, gradients, -np.inf))[own[certain]]
            rest[certain] = zeros - np.log(rows.lengths[own[certain]] - 1)
        elsewhere = self._tables.others(rows.sums(terms), own)
        return Line(np.logaddexp(elsewhere, rest), np.logaddexp(elsewhere, gradients[cells]))


class _Runs:
    """Sums, in logs, over consecutive runs of an array. Evidence makes most of the terms zero."""

    def __init__(self, lengths: Ints) -> None:
        self.lengths, self.run_of = lengths, np.repeat(np.arange(len(lengths)), lengths)

    def sums(self, logs: Floats) -> Floats:
        live = np.flatnonzero(logs > -np.inf)
        runs, tops = self.run_of[live], np.full(len(self.lengths), -np.inf)
        np.maximum.at(tops, runs, logs[live])
        scaled = np.bincount(runs, np.exp(logs[live] - tops[runs]), len(tops))
        return np.asarray(tops + log(np.asarray(scaled, float)))

    def others(self, logs: Floats, places: Ints | slice) -> Floats:
        """Each place's run without it. A term that dominates its run cannot be subtracted."""
        totals, runs = self.sums(logs), self.run_of[places]
        shares = np.exp(logs[places] - np.where(totals > -np.inf, totals, 0.0)[runs])
        minor = self.sums(np.where(logs > (totals + _DOMINANT)[self.run_of], -np.inf, logs))
        dominant = logs[places] > (totals + _DOMINANT)[runs]
        remains = totals[runs] + np.log1p(-np.where(dominant, 0.0, shares))
        return np.where(dominant, minor[runs], remains)


def log(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


def log_excess(a: Floats, b: Floats) -> Floats:
    """log(e^a - e^b), or -inf unless `a` is the larger by more than rounding."""
    excess = np.full(a.shape, -np.inf)
    over = a > -np.inf
    over[over] = a[over] - b[over] > _ROUNDING * (1 + np.abs(a[over]))
    excess[over] = a[over] + np.log(-np.expm1(b[over] - a[over]))
    return excess
