"""A continuous or mixed network fitted to data."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sepset.arrays import Seed
from sepset.learning.evaluation import Evaluation
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Estimate
from sepset.mixed.verbs import MixedVerbs
from sepset.network import wrapped
from sepset.posterior import Posterior
from sepset.verbs import OnUnknown


class MixedPosterior(MixedVerbs, Posterior):
    def __init__(self, fit: MixedFit) -> None:
        self.__dict__.update(_model=fit.model, _fit=fit)

    # Fits of one prior to different data share their model, so that cannot tell them apart.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def with_new_groups(self) -> "MixedPosterior":
        """The same posterior, in which the rows of each unseen group share a fresh effect."""
        return MixedPosterior(replace(self._mixed, new_groups=True))

    def mean_network(self) -> Any:
        """A plain network of the mean numbers, if its nodes are tables or linear-Gaussian."""
        from sepset.learning.mixed.export import mean_model

        return wrapped(mean_model(self._mixed))

    def update(
        self,
        data: Any,
        seed: Seed = None,
        *,
        weights: Any = None,
        keep_rows: bool | None = None,
        ignore: Iterable[str] = (),
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
    ) -> "MixedPosterior":
        from sepset.learning.mixed.fit import updated

        rows = self._rows(data, weights, ignore, unknown, columns)
        return MixedPosterior(updated(self._mixed, rows, seed, keep_rows))

    def joint_log_prob(
        self,
        cases: Any,
        seed: Seed = None,
        *,
        ignore: Iterable[str] = (),
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
    ) -> Estimate:
        from sepset.learning.mixed.joint import joint_log_prob

        rows = self._rows(cases, None, ignore, unknown, columns)
        return joint_log_prob(self._mixed, self._exact, rows, seed)

    def leave_one_out(
        self,
        data: Any,
        target: str | None = None,
        *,
        weights: Any = None,
        ignore: Iterable[str] = (),
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
    ) -> Evaluation:
        from sepset.learning.mixed.left_out import left_out

        rows = self._rows(data, weights, ignore, unknown, columns)
        return left_out(self._mixed, self._exact, rows, target)

    def to_arviz(self) -> Any:
        """The chains and the sampler's statistics, with the rows and their likelihoods if held."""
        from sepset.learning.mixed.inference_data import to_arviz

        return to_arviz(self._mixed)

    def save(self, path: str | os.PathLike[str]) -> None:
        from sepset.formats import is_native
        from sepset.storage.mixed import save_mixed_fit

        return save_mixed_fit(self._mixed, path) if is_native(path) else super().save(path)

    def _rows(self, data: Any, *options: Any) -> Any:
        from sepset.learning.mixed.reading import rows_of
        from sepset.learning.training import Reading

        return rows_of(self._model.variables, data, Reading(*options))
