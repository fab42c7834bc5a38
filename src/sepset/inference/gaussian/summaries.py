"""Means and their doubt: in closed form for each row and target that has one, else from draws."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from sepset.arrays import Flags, Ints
from sepset.inference.gaussian import readings
from sepset.inference.gaussian.cases import Cases
from sepset.inference.gaussian.closed import Closed
from sepset.inference.gaussian.numbers import Numbers
from sepset.inference.gaussian.solver import Request, read
from sepset.inference.mixed.answerer import Summary

Target: TypeAlias = Sequence[str]
"""One continuous variable, or some discrete ones together."""


class Summaries:
    def __init__(self, typical: Numbers, drawn: Numbers, cases: Cases) -> None:
        self._typical, self._drawn, self._cases = typical, drawn, cases
        self._closed, self._places = Closed(typical.continuous, cases), typical.places

    def of(self, targets: Sequence[Target]) -> list[Summary]:
        """A closed form for a mixture has only the total doubt, so its split is put off."""
        if self._drawn is self._typical or not len(self._cases):
            found = self._read(self._typical, dict(enumerate(targets)))
            return [found[i] for i in range(len(targets))]
        flags = list(map(self._has_closed_form, targets))
        found = self._read(self._typical, {i: t for i, t in enumerate(targets) if flags[i].any()})
        for i, own in found.items():
            found[i] = own._replace(split=bool(self._alone(targets[i])[flags[i]].all()))
        rest = np.flatnonzero(~np.all(flags, axis=0))
        spread = np.searchsorted(rest, np.arange(len(self._cases))).clip(max=len(rest) - 1)
        others = {i: target for i, target in enumerate(targets) if not flags[i].all()}
        for i, own in self._read(self._drawn, others, rest).items():
            own = _of_rows(own, spread)
            found[i] = _either(flags[i], found[i], own) if i in found else own
        return [found[i] for i in range(len(targets))]

    def split(self, target: Target) -> Summary:
        (own,), drawn = self.of([target]), self._read(self._drawn, {0: target})[0]
        total = own.aleatoric + own.epistemic
        doubt = np.minimum(drawn.epistemic, total)
        shared = Summary(own.mean, total - doubt, doubt, drawn.effective, False)
        return _either(self._alone(target), own, shared)._replace(split=True)

    def _has_closed_form(self, target: Target) -> Flags:
        place = self._places.continuous.get(target[0])
        if place is None:
            return self._closed.evidence | self._alone(target)
        return self._closed.target(place)

    def _alone(self, target: Target) -> Flags:
        """Where the closed form has the split too."""
        if (place := self._places.continuous.get(target[0])) is not None:
            return self._closed.alone(place)
        codes = self._cases.codes[[self._places.discrete[name] for name in target]]
        return np.asarray((codes >= 0).all(axis=0))

    def _read(
        self, numbers: Numbers, targets: dict[int, Target], rows: Ints | None = None
    ) -> dict[int, Summary]:
        if not targets:
            return {}
        continuous, discrete = self._places.continuous, self._places.discrete
        places = {key: continuous[own[0]] for key, own in targets.items() if own[0] in continuous}
        scopes = {
            key: tuple(map(discrete.__getitem__, own))
            for key, own in targets.items()
            if key not in places
        }
        request = Request(list(places.values()), list(scopes.values()))
        reading = partial(readings.summarised, targets=request.continuous)
        effective, *arrays = read(numbers, self._cases, request, reading, rows)
        parts = zip([*places, *scopes], arrays[::3], arrays[1::3], arrays[2::3], strict=True)
        exact = numbers is self._typical
        return {
            key: Summary(mean, noise, doubt, effective, exact) for key, mean, noise, doubt in parts
        }


def _of_rows(summary: Summary, rows: Ints) -> Summary:
    mean, aleatoric, epistemic, effective = (array[rows] for array in summary[:4])
    return Summary(mean, aleatoric, epistemic, effective, summary.exact)


def _either(first: Flags, a: Summary, b: Summary) -> Summary:
    """Row by row."""
    mean, aleatoric, epistemic, effective = (
        np.where(first, x.T, y.T).T for x, y in zip(a[:4], b[:4], strict=True)
    )
    return Summary(mean, aleatoric, epistemic, effective, False, a.split)
