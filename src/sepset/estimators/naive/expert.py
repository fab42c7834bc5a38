"""A model's numbers as an expert writes them: by label, and then by feature."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError, suggest
from sepset.estimators.base import Labels, coded_labels
from sepset.model.priors import check_strength
from sepset.model.probabilities import as_numbers
from sepset.model.variable import Variable, checked_name


@dataclass(frozen=True, eq=False, repr=False)
class ExpertTable:
    """It is one of an estimator's settings, so that `fit` and `clone` keep it."""

    family: str
    classes: Labels
    names: tuple[str, ...]
    numbers: Floats
    """(classes, ...), as the family lays them out."""
    strength: float | None
    """The cases that each class's numbers are worth, or None if they are known."""
    variables: tuple[Variable, ...] = ()
    """Of categorical features."""

    def __post_init__(self) -> None:
        if self.strength is not None:
            check_strength(self.strength)

    def __repr__(self) -> str:
        return f"<table of {len(self.classes)} classes and {len(self.names)} features>"

    def shaped(self, *shape: int) -> Floats:
        if self.numbers.shape != (len(self.classes), *shape):
            raise ModelError(f"the table has shape {self.numbers.shape}, which fits no model")
        return self.numbers

    def pseudo_counts(self, *shape: int) -> Floats:
        """A known table gives its probabilities, and meets no counts."""
        if not ((self.shaped(*shape) >= 0) & (self.numbers <= 1)).all():
            raise ModelError("the table must hold probabilities")
        return self.numbers * (self.strength or 1.0)


def aligned(table: Any) -> tuple[Labels, tuple[str, ...], list[list[Any]]]:
    """The sorted classes, the features in the first label's order, and the cells in both orders."""
    if not isinstance(table, Mapping) or not all(isinstance(r, Mapping) for r in table.values()):
        raise ModelError(
            "a table maps each label to a mapping by feature; a frame with a row for each label "
            "gives that with `.to_dict('index')`"
        )
    names = tuple(dict.fromkeys(checked_name(name) for row in table.values() for name in row))
    if not names:
        raise ModelError("a table needs at least one label and one feature")
    for label, row in table.items():
        for name in (name for name in names if name not in row):
            raise ModelError(f"the table has no {name!r} under {label!r}; {suggest(name, row)}")
    classes = coded_labels(list(table))[0]
    return classes, names, [[table[label][name] for name in names] for label in classes.tolist()]


def probabilities(table: Any) -> tuple[Labels, tuple[str, ...], Floats]:
    """Like `aligned`, where each cell is one probability."""
    classes, names, cells = aligned(table)
    if (probs := as_numbers(cells, "the table")).ndim != 2:
        raise ModelError("the table needs one probability for each label and feature")
    for label, feature in np.argwhere(~((probs >= 0) & (probs <= 1))):
        raise ModelError(
            f"the table has {probs[label, feature]} for {names[feature]!r} under "
            f"{classes.tolist()[label]!r}, which is not a probability"
        )
    return classes, names, probs
