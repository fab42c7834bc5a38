"""A model laid out for the kernels, with its typical numbers or with draws of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np

from sepset.arrays import Floats
from sepset.engine.gaussian.conditioning import Equations
from sepset.inference.gaussian.cases import Places
from sepset.inference.gaussian.continuous import ContinuousPart
from sepset.inference.gaussian.discrete import DiscretePart
from sepset.inference.gaussian.draws import drawn, drawn_lines, node_stream
from sepset.limits import current_limits, too_large
from sepset.model.mixed import MixedModel


class Numbers:
    """Fixed numbers as they are, mean tables, and each learned variable as a Student-t."""

    draws = 1

    def __init__(self, model: MixedModel) -> None:
        if Numbers not in model.cache:
            places = Places(model)
            model.cache[Numbers] = places, ContinuousPart(model, places)
        self.model = model
        self.places, self.continuous = cast(tuple[Places, ContinuousPart], model.cache[Numbers])
        self.students = self.continuous.learned

    @property
    def discrete(self) -> DiscretePart:
        if DiscretePart not in self.model.cache:
            self.model.cache[DiscretePart] = DiscretePart(self.model, self.places)
        return cast(DiscretePart, self.model.cache[DiscretePart])

    @cached_property
    def equations(self) -> Equations:
        return self.continuous.equations

    @cached_property
    def drawn_tables(self) -> dict[str, Floats]:
        return {}

    @cached_property
    def tables(self) -> Floats:
        """(draws, the engine's cells), or one row if none is drawn."""
        factors = self.discrete.factors
        if not self.drawn_tables:
            return factors.values[None]
        self._check_room(len(factors.values))
        tables = np.tile(factors.values, (self.draws, 1))
        for name, own in self.drawn_tables.items():
            cells = self.discrete.cells(factors, self.places.discrete[name])
            tables[:, cells] = own.reshape(self.draws, -1)
        return tables

    def _check_room(self, cells: int) -> None:
        if (needed := 32.0 * self.draws * cells) > (budget := current_limits().memory):
            raise too_large(f"a set of {self.draws:,} draws of the parameters", needed, budget)


class DrawnNumbers(Numbers):
    """Each node has a stream of its own, so an intervention leaves the others' draws alone."""

    def __init__(self, model: MixedModel, draws: int, entropy: Sequence[int]) -> None:
        super().__init__(model)
        self.draws, self.students, self._entropy = draws, frozenset(), entropy

    @cached_property
    def equations(self) -> Equations:
        part = self.continuous
        self._check_room(part.equations.coefficients.size)
        parts = [
            drawn_lines(own, self.draws, self._random(part.names[p]))
            for p, own in part.lines.items()
        ]
        coefficients, sd = (
            np.concatenate([array.reshape(self.draws, -1) for array in arrays], axis=1)
            for arrays in zip(*parts, strict=True)
        )
        return part.equations._replace(coefficients=coefficients.copy(), sd=sd.copy())

    @cached_property
    def drawn_tables(self) -> dict[str, Floats]:
        names = list(filter(self.model.has_prior, self.places.discrete))
        self._check_room(sum(getattr(self.model.conditionals[name], "size", 0) for name in names))
        return {n: drawn(self.model, n, self.draws, self._random(n))[n] for n in names}

    def _random(self, name: str) -> np.random.Generator:
        return node_stream(self.model, name, self._entropy)
