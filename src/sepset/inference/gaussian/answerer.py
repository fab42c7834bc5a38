"""Answers from inputs, tables and linear-Gaussian nodes: closed forms first, and else draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.data.observed import Observed
from sepset.engine.best import Scored
from sepset.inference.gaussian import readings
from sepset.inference.gaussian.best import best_states
from sepset.inference.gaussian.cases import Cases
from sepset.inference.gaussian.closed import Closed
from sepset.inference.gaussian.numbers import DrawnNumbers, Numbers
from sepset.inference.gaussian.solver import Reading, Request, Solved, answered, read
from sepset.inference.gaussian.summaries import Summaries
from sepset.inference.mixed import weighted
from sepset.inference.mixed.answerer import Answerer, Completed, Fresh, Moments, Scores, Summary
from sepset.model.mixed import MixedModel

_CHUNK_ROWS = 2**14
_SAMPLES = 4096
_CELLS = 2**21  # Rows × samples × variables that are completed at once.


class GaussianAnswerer(Answerer):
    def __init__(self, model: MixedModel, draws: int, entropy: Sequence[int]) -> None:
        super().__init__(model, draws)
        self._entropy, self._typical = entropy, Numbers(model)
        self._drawn = DrawnNumbers(model, draws, entropy) if model.has_doubt else self._typical
        self._places = self._typical.places

    def is_exact(self, rows: Observed, targets: Sequence[str]) -> bool:
        return not self.model.has_doubt

    def chunk_rows(self, targets: Sequence[str]) -> int:
        return super().chunk_rows(targets) if self.model.has_doubt else _CHUNK_ROWS

    def summary_rows(self, targets: Sequence[str]) -> int:
        """Passes bound their own memory."""
        return _CHUNK_ROWS

    def log_likelihoods(self, rows: Observed, smooth: bool = False) -> Floats:
        return self._by_draw(rows, Request(), lambda solved: [solved.logs])[0]

    def scores(self, rows: Observed) -> Scores:
        cases = self._places.cases(rows)
        closed = self._closed(cases).evidence
        found = self._by_row(cases, closed, Request(), lambda own: weighted.log_mean(own.logs))
        return Scores(found[0], None if closed.all() else found[1])

    def moments(self, rows: Observed, targets: Sequence[str]) -> Moments:
        places = self._request(targets).continuous
        logs, *arrays = self._by_draw(
            rows, Request(places), lambda own: [own.logs, *readings.moments(own, places)]
        )
        return Moments(logs, *(dict(zip(targets, arrays[i::2], strict=True)) for i in (0, 1)))

    def chances_by_draw(self, rows: Observed, targets: Sequence[str]) -> tuple[Floats, Floats]:
        request = self._request(targets, together=True)
        logs, probs = self._by_draw(rows, request, lambda own: [own.logs, *own.discrete])
        return weighted.normalised(logs), probs

    def summaries(self, rows: Observed, targets: Sequence[str]) -> dict[str, Summary]:
        return dict(
            zip(targets, self._summaries(rows).of([[name] for name in targets]), strict=True)
        )

    def joint_summary(self, rows: Observed, targets: Sequence[str]) -> Summary:
        return self._summaries(rows).of([targets])[0]

    def split(self, rows: Observed, targets: Sequence[str]) -> Summary:
        return self._summaries(rows).split(targets)

    def credible(self, rows: Observed, targets: Sequence[str], chances: Floats) -> Floats:
        if (place := self._places.continuous.get(targets[0])) is None:
            return super().credible(rows, targets, chances)

        def ends(solved: Solved) -> list[Floats]:
            if solved.logs.shape[1] == 1:
                mixture = readings.mixture(solved, outcome=False)
                return [mixture.quantile(chance) for chance in chances]
            means = readings.moments(solved, [place])[0]
            return list(weighted.quantiles(weighted.normalised(solved.logs), means, chances))

        cases = self._places.cases(rows)
        return np.array(
            self._by_row(cases, self._closed(cases).alone(place), Request([place]), ends)
        )

    def quantiles(self, rows: Observed, target: str, chances: Floats) -> Floats:
        def ends(solved: Solved) -> list[Floats]:
            return list(map(readings.mixture(solved).quantile, chances))

        cases, place = self._places.cases(rows), self._places.continuous[target]
        closed = self._closed(cases).target(place)
        return np.array(self._by_row(cases, closed, Request([place]), ends))

    def chances_below(self, rows: Observed, target: str, values: Floats) -> tuple[Floats, Floats]:
        cases, place = self._places.cases(rows), self._places.continuous[target]
        closed = self._closed(cases).target(place)
        under, up_to = self._by_row(
            cases,
            closed,
            Request([place]),
            lambda solved: list(readings.mixture(solved).below(values[solved.rows])),
        )
        return under, up_to

    def covariance(self, rows: Observed, targets: Sequence[str]) -> Floats:
        """With uncertain numbers the correlations rest on draws. The variances may not."""
        own = self.summaries(rows, targets).values()
        variances = np.stack([summary.aleatoric + summary.epistemic for summary in own], axis=-1)
        if len(targets) == 1:
            return variances[..., None]
        request = self._request(targets)._replace(jointly=True)
        (found,) = self._by_draw(rows, request, lambda solved: [readings.covariance(solved)])
        drawn = np.diagonal(found, 0, 1, 2)
        ratios = np.sqrt(variances / np.where(drawn > 0, drawn, 1))
        with np.errstate(invalid="ignore"):  # A heavy tail has no variance.
            return np.where(found == 0, 0, found * ratios[:, None] * ratios[..., None])

    def best(self, row: Observed, targets: Sequence[str], k: int) -> list[Scored] | None:
        cases = self._places.cases(row)
        if not self._closed(cases).evidence.all():
            return None
        return best_states(self._typical, cases, [self._places.discrete[n] for n in targets], k)

    def samples_exactly(self, rows: Observed) -> bool:
        return not self.model.has_doubt or super().samples_exactly(rows)

    def completed(self, rows: Observed, targets: Sequence[str], fresh: Fresh | None) -> Completed:
        cases, picks = self._places.cases(rows), np.arange(max(self.draws, _SAMPLES)) % self.draws
        cells = len(rows) * len(fresh.picks) * len(self.model.nodes) if fresh else np.inf
        blocks = np.array_split(np.arange(len(rows)), int(min(cells / _CELLS, len(rows))) or 1)
        each = [
            self._completed(
                cases[own], targets, fresh or Fresh(picks, np.random.default_rng(self._entropy))
            )
            for own in blocks
        ]
        if len(each) == 1:
            return each[0]
        values = {name: np.concatenate([own.values[name] for own in each]) for name in targets}
        return Completed(np.concatenate([own.log_weights for own in each]), values)

    def _completed(self, cases: Cases, targets: Sequence[str], fresh: Fresh) -> Completed:
        shape, places = (len(cases), len(fresh.picks)), self._request(targets).continuous
        request = Request(places, samples=1 if self.model.has_doubt else shape[1])
        cases = cases.repeated(fresh.picks) if self.model.has_doubt else cases
        logs, codes, numbers = answered(
            self._drawn, cases, request, lambda _, own: own.sampled(fresh.random)
        )
        columns = iter(numbers.swapaxes(0, 1))
        discrete = self._places.discrete
        values: dict[str, Any] = {
            name: (codes[:, discrete[name]] if name in discrete else next(columns)).reshape(shape)
            for name in targets
        }
        return Completed(logs.repeat(request.samples).reshape(shape), values)

    def _request(self, targets: Sequence[str], together: bool = False) -> Request:
        continuous, discrete = self._places.continuous, self._places.discrete
        if together:
            return Request(scopes=[tuple(discrete[name] for name in targets)])
        return Request([continuous[name] for name in targets if name in continuous])

    def _summaries(self, rows: Observed) -> Summaries:
        return Summaries(self._typical, self._drawn, self._places.cases(rows))

    def _closed(self, cases: Cases) -> Closed:
        return Closed(self._typical.continuous, cases)

    def _by_draw(self, rows: Observed, request: Request, reading: Reading) -> list[Floats]:
        return read(self._drawn, self._places.cases(rows), request, reading)

    def _by_row(
        self, cases: Cases, closed: Flags, request: Request, reading: Reading
    ) -> list[Floats]:
        """In closed form for the rows that have one, and from draws for the others."""
        if closed.all():
            return read(self._typical, cases, request, reading)
        parts = [(self._typical, np.flatnonzero(closed)), (self._drawn, np.flatnonzero(~closed))]
        found = [
            read(numbers, cases, request, reading, rows) for numbers, rows in parts if len(rows)
        ]
        order = np.argsort(np.concatenate([rows for _, rows in parts]))
        return [np.concatenate(arrays)[order] for arrays in zip(*found, strict=True)]
