"""Each training row's prediction from all the other rows, with no refitting.

A row is taken out of a Dirichlet by subtracting it. With gaps, what is subtracted is the row's own
completion, and each component is reweighted by 1 / p(row | the component without it). Those weights
are far steadier than the usual 1 / p(row | tables).
"""

import warnings
from typing import Any

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.ensembles.cases import Case, Ensemble, answers, completions
from sepset.engine.factors import WANTED
from sepset.engine.lanes import LANES
from sepset.errors import DataError
from sepset.inference.dirichlets import Dirichlets
from sepset.inference.uncertain import Uncertain, normalised_weights
from sepset.inference.uncertain_rows import distinct_columns
from sepset.learning.checksums import rows_checksum
from sepset.learning.digest import settled
from sepset.learning.evaluation import Evaluation
from sepset.learning.held_out import Scored, evaluated, other_rows, target_column
from sepset.learning.result import Fit
from sepset.learning.rising import log_rising
from sepset.learning.training import Chunk, Reading, Training, TrainingTable, tallied, widened
from sepset.model.directed import DirectedModel

_FEW_DRAWS = 20
_LEAST_LEFT = 1e-9  # A smaller pseudo-count is lost to rounding when a case is added and removed.


def left_out(
    fit: Fit, uncertain: Uncertain, data: Any, reading: Reading, target: str | None
) -> Evaluation:
    """A row of weight w loses one case, or w if that is less."""
    table = TrainingTable(uncertain, data, reading)
    column, chunks = target_column(table, target), list(table.chunks())
    training = tallied(uncertain, table.positions, chunks)
    training, _ = settled(uncertain.factors, training, uncertain.dirichlets.learned_factors)
    _check_same_rows(fit, uncertain, training)
    remover = _Remover(fit, uncertain, training, table.positions, column)
    evaluation = evaluated(table.columns, column, chunks, remover.score, uncertain.exact)
    if remover.unsteady:
        message = (
            f"{remover.unsteady:,} of the leave-one-out scores rest on under {_FEW_DRAWS} "
            "effective draws and may be too high; fit with more draws, or score held-out rows"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return evaluation


class _Remover:
    def __init__(
        self, fit: Fit, uncertain: Uncertain, training: Training, columns: Ints, target: int | None
    ) -> None:
        assert isinstance(fit.prior, DirectedModel)
        self._uncertain, self._entropy, self._columns = uncertain, [*fit.entropy, 2], columns
        self._target = None if target is None else int(columns[target])
        self._entries = np.zeros(0, np.int64)
        if self._target is not None:
            self._entries = np.arange(*uncertain.factors.state_start[self._target :][:2])
        dirichlets = Dirichlets(fit.prior)
        self._has_faint_prior = dirichlets.prior[dirichlets.free].min() < _LEAST_LEFT
        self._sampled_rows = training.open_rows.numbers
        self._tables = uncertain.means if uncertain.exact else uncertain.drawn_tables
        self._counted = self._tables if uncertain.exact else self._recounted(dirichlets, training)
        self.unsteady = 0

    def score(self, chunk: Chunk) -> Scored:
        codes = widened(chunk.codes.T, self._columns, len(self._uncertain.factors.state_start) - 1)
        rows, amounts = chunk.start + np.arange(len(codes)), np.minimum(chunk.weights, 1.0)
        # Equal rows are left out alike, unless each has its own completion.
        own = np.where(np.isin(rows, self._sampled_rows), rows - chunk.start, -1)
        kinds = np.unique(amounts, return_inverse=True)[1]
        firsts, inverse = distinct_columns(np.vstack([codes.T, own, kinds], dtype=np.int32))
        found = np.array(
            [self._without(codes[i], chunk.start + i, amounts[i]) for i in firsts.tolist()]
        )
        found = found.reshape(len(firsts), 1 + len(self._entries))[inverse]
        return Scored(found[:, 0], found[:, 1:])

    def _without(self, codes: Codes, row: int, amount: float) -> Floats:
        """The row's score, then the target's distribution."""
        case = self._case(codes)
        cells = self._completion(case if amount else None, self._random(row))
        if self._has_faint_prior and self._counts_at(cells)[0].min() - amount < _LEAST_LEFT:
            raise DataError(
                f"row {row} alone supports an entry whose prior is under {_LEAST_LEFT:g} cases, "
                "so it cannot be left out precisely; use a stronger prior, or held-out rows"
            )
        log_probs = self._answers(case, cells, amount)[1]
        log_weights = -log_probs if amount == 1 else -self._log_share(cells, amount)
        log_joint = normalised_weights(log_weights + log_probs)[1]
        if self._target is None:
            return np.array([log_joint - self._steady(log_weights)[1]])
        found, log_totals = self._answers(self._case(codes, self._target), cells, amount)
        weights, log_evidence = self._steady(log_weights + log_totals)
        if log_evidence == -np.inf:  # Only a row of no weight can be impossible.
            return np.append(-np.inf, np.full(len(found), np.nan))
        return np.append(log_joint - log_evidence, found @ weights)

    def _answers(self, case: Case | None, cells: Ints, amount: float) -> tuple[Floats, Floats]:
        if case is None:
            members = len(cells) * LANES
            return np.zeros((len(self._entries), members)), np.full(members, -np.inf)
        return answers(case, self._counted, cells, np.full(cells.shape, -amount))

    def _steady(self, log_weights: Floats) -> tuple[Floats, float]:
        weights, log_mean = normalised_weights(log_weights)
        if not self._uncertain.exact and weights @ weights * _FEW_DRAWS > 1:
            self.unsteady += 1
        return weights, log_mean

    def _log_share(self, cells: Ints, amount: float) -> Floats:
        """What a fraction of a case adds to each component's log marginal likelihood."""
        counts, totals = self._counts_at(cells)
        gains = log_rising(counts - amount, amount) - log_rising(totals - amount, amount)
        logs: Floats = gains.sum(axis=1).ravel()
        return logs

    def _counts_at(self, cells: Ints) -> tuple[Floats, Floats]:
        """Pseudo-counts and their rows' totals. Both are 2 where a table is fixed or barren."""
        values = np.take_along_axis(self._counted.values, cells, 1)
        totals = np.take_along_axis(self._counted.totals, self._counted.row_of[cells], 1)
        learned = (cells >= 0) & (totals < np.inf)
        totals = np.where(learned, totals, 2.0)
        return np.where(learned, values, 1.0) * totals, totals

    def _recounted(self, dirichlets: Dirichlets, training: Training) -> Ensemble:
        """One more Gibbs step from each draw, whose completions `_without` can make again."""
        settled = dirichlets.prior + training.counts
        counts = np.tile(np.append(settled, 0.0)[:, None], self._uncertain.draws)  # Barren is -1.
        members = np.arange(self._uncertain.draws).reshape(-1, 1, LANES)
        for codes, weight, row in zip(*training.open_rows, strict=True):
            case, random = self._case(codes), self._random(int(row))
            for _ in range(int(weight)):
                counts[self._completion(case, random), members] += 1
        return dirichlets.ensemble(counts[:-1], counts.shape[1])

    def _case(self, codes: Codes, target: int | None = None) -> Case | None:
        question = self._uncertain.coded_question(codes)
        if target is None:
            return self._uncertain.case(question)
        question.weights[self._entries], question.roles[target] = 1.0, WANTED
        return self._uncertain.case(question, self._entries, len(question.weights))

    def _completion(self, case: Case | None, random: np.random.Generator) -> Ints:
        blocks = len(self._tables.values)
        cells = np.full((blocks, len(self._uncertain.factors.order), LANES), -1, np.int64)
        if case is not None:
            uniform = random.random((blocks, len(case.program.steps), LANES))
            completions(case, self._tables, uniform, cells)
        return cells

    def _random(self, row: int) -> np.random.Generator:
        return np.random.default_rng([*self._entropy, row])


def _check_same_rows(fit: Fit, uncertain: Uncertain, training: Training) -> None:
    dirichlets, rows = uncertain.dirichlets, training.open_rows
    ours = np.append(training.counts * dirichlets.free, training.cases)
    theirs = np.append(dirichlets.flat(fit.counts, 1), fit.diagnostics.cases)
    checksum = rows_checksum(rows.codes, rows.weights) if len(rows.weights) else None
    if checksum != fit.checksum or not np.allclose(ours, theirs, rtol=1e-9, atol=0):
        raise other_rows()
