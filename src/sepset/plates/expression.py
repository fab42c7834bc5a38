"""A formula as a tree, and how each part of it is written."""

from dataclasses import dataclass
from typing import TypeAlias

from sepset.graph.notation import Notation

DATA = ""
"""Stands for the training data among a density's conditions. No node can have this name."""


@dataclass(frozen=True)
class Density:
    """p(names | given)"""

    names: tuple[str, ...]
    given: tuple[str, ...]

    def written(self, notation: Notation) -> str:
        return f"p({notation.names(self.names, self.given)})"


@dataclass(frozen=True)
class Product:
    factors: tuple["Expression", ...]

    def written(self, notation: Notation) -> str:
        """A sum reaches to the end of its product, so one with a factor after it is bracketed."""
        *first, last = self.factors
        parts = [
            _bracketed(factor, notation) if isinstance(factor, Sum) else factor.written(notation)
            for factor in first
        ]
        return f" {notation.symbol('·')} ".join([*parts, last.written(notation)])


@dataclass(frozen=True)
class Sum:
    """Over every combination of some discrete variables' values."""

    names: tuple[str, ...]
    body: "Expression"

    def written(self, notation: Notation) -> str:
        sign = f"{notation.symbol('Σ')}_{{{notation.names(self.names)}}}"
        return f"{sign} {self.body.written(notation)}"


@dataclass(frozen=True)
class Expectation:
    """The mean of `body` when `over.names` are drawn from `over`."""

    over: Density
    body: "Expression"

    def written(self, notation: Notation) -> str:
        sign = f"{notation.symbol('E')}_{{{self.over.written(notation)}}}"
        if isinstance(self.body, Expectation):
            return f"{sign} {self.body.written(notation)}"
        return sign + _bracketed(self.body, notation)


@dataclass(frozen=True)
class Ratio:
    numerator: "Expression"
    denominator: "Expression"

    def written(self, notation: Notation) -> str:
        parts = (self.numerator.written(notation), self.denominator.written(notation))
        return notation.symbol("({}) / ({})").format(*parts)


Expression: TypeAlias = Density | Product | Sum | Expectation | Ratio


def _bracketed(expression: Expression, notation: Notation) -> str:
    return notation.symbol("[") + expression.written(notation) + notation.symbol("]")
