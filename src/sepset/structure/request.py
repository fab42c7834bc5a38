"""What a user asks of a search, checked before any row is read."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np

from sepset.arrays import Seed
from sepset.errors import DataError, ModelError, suggest
from sepset.inference.arguments import entropy_from
from sepset.learning.structure.finder import FOR_TARGETS, METHODS, USUAL_ALPHA, Finder
from sepset.learning.structure.knowledge import Knowledge, checked_knowledge
from sepset.learning.structure.problem import Score
from sepset.learning.structure.rows import Rows
from sepset.model.priors import BDeu

ScoreChoice: TypeAlias = str | BDeu


@dataclass(frozen=True)
class Request:
    method: str | None
    """None for the usual one, or with a target for the one that predicts it best."""
    score: Score | None
    target: str | None
    knowledge: Knowledge
    alpha: float
    entropy: list[int]

    @classmethod
    def of(
        cls,
        method: str | None,
        score: ScoreChoice | None,
        seed: Seed,
        target: str | None,
        knowledge: Knowledge | None,
        alpha: float | None = None,
    ) -> Self:
        if method not in (None, *METHODS):
            raise DataError(f"there is no search {method!r}; {suggest(method, METHODS)}")
        check_target(target)
        if method in FOR_TARGETS and target is None:
            raise DataError(f"the search {method!r} needs a `target`")
        if method == "pc":
            knowledge = knowledge_for_pc(knowledge)
        if score is not None and method in ("pc", "naive"):
            raise DataError(f"the search {method!r} takes no `score`")
        if alpha is not None and method != "pc":
            raise DataError("`alpha` is only for the search 'pc'")
        level = checked_alpha(USUAL_ALPHA if alpha is None else alpha)
        chosen = None if score is None else checked_score(score, ("bic", "bdeu"))
        return cls(method, chosen, target, checked_knowledge(knowledge), level, entropy_from(seed))

    @property
    def names(self) -> list[str]:
        """The columns that it needs."""
        return [*([] if self.target is None else [self.target]), *self.knowledge.names]

    def finder(self, rows: Rows, method: str) -> Finder:
        target = None if self.target is None else rows.number(self.target)
        if method == "regression" and target is not None and rows.sizes[target]:
            raise DataError(f"a regression needs a continuous target, and {self.target!r} is not")
        # BIC would prune most of a tree, and leave little more than naive Bayes.
        score = self.score or Score("loglik" if method == "tan" else "bic")
        guarded = self.score is None and method != "tan"
        return Finder(method, score, self.knowledge.constraints(rows), target, self.alpha, guarded)

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([*self.entropy, 2, *purpose])


def check_target(target: object) -> None:
    if not isinstance(target, str | None):
        raise ModelError(f"`target` is one column's name, not {target!r}")


def checked_score(score: Any, names: tuple[str, ...]) -> Score:
    if isinstance(score, BDeu):
        return Score("bdeu", float(score.strength))
    if not isinstance(score, str) or score.lower() not in names:
        raise DataError(f"there is no score {score!r} here; {suggest(score, names)}")
    return Score(score.lower())  # type: ignore[arg-type]


def checked_alpha(alpha: Any) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise DataError(f"`alpha` is a number between 0 and 1, such as 0.01, not {alpha!r}")
    return float(alpha)


def knowledge_for_pc(knowledge: Knowledge | None) -> Knowledge:
    known = checked_knowledge(knowledge)
    if known.max_parents is not None or known.start is not None:
        raise ModelError("PC takes no starting graph and no cap on parents; a scored search does")
    return known
