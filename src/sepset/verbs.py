"""The verbs that every model shares."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np

from sepset.arrays import Floats, Seed
from sepset.cluster import by_partition, spread
from sepset.data.partitioned import Partitioned
from sepset.display import Drawn, is_picture
from sepset.errors import DataError
from sepset.graph import Graph
from sepset.inference.approximation import InferenceMethod, Request, requested
from sepset.inference.belief import Belief, Marginals
from sepset.inference.devices import Device, check_device
from sepset.inference.findings import Given, is_one_case
from sepset.inference.offers import exact_only
from sepset.inference.prediction import Prediction
from sepset.learning.evaluation import Evaluation
from sepset.model.directed import DirectedModel
from sepset.model.undirected import UndirectedModel
from sepset.model.variable import State

if TYPE_CHECKING:
    import pandas as pd

    from sepset.inference.approximate.answerer import Approximate
    from sepset.inference.exact import Cost, Exact
    from sepset.inference.tables import Tables

Model = TypeVar("Model", DirectedModel, UndirectedModel)
Targets: TypeAlias = str | Iterable[str]
Do: TypeAlias = Mapping[str, State] | None
OnImpossible: TypeAlias = Literal["error", "null"]
OnUnknown: TypeAlias = Literal["error", "missing"]


@dataclass(frozen=True, init=False, repr=False)
class Network(ABC, Drawn, Generic[Model]):
    """An immutable model.

    `given` maps a name to a value, a set of states, or a `Likelihood`. `do` maps a name to the
    value that it is forced into, and needs a directed model. A table of `cases` is a frame, a
    dict of columns, a list of dicts or a path; a null cell is unobserved.

    `method` is "exact", or else "approximate", "loopy", "importance", "gibbs" or "mini-bucket".
    Those take a `seed` and a budget of `seconds`, which for a table is for each distinct row.
    """

    _model: Model

    @classmethod
    def _wrap(cls, model: Model) -> Self:
        network = cls.__new__(cls)
        network.__dict__["_model"] = model
        return network

    @property
    def variables(self) -> tuple[str, ...]:
        return self._model.variables.names

    def states(self, name: str) -> tuple[State, ...]:
        return self._model.variables[name].states

    @property
    @abstractmethod
    def graph(self) -> Graph: ...

    def query(
        self,
        target: Targets,
        given: Given | None = None,
        do: Do = None,
        *,
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> Belief | Any:
        """The distribution of one variable, or the joint distribution of a list of them.

        For continuous variables it is a `ContinuousBelief`.
        """
        return self._under(do)._by(method, seconds, seed).query(target, or_nothing(given))

    def marginals(
        self,
        given: Given | None = None,
        do: Do = None,
        *,
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> Marginals:
        """A mapping from every name to its belief."""
        return self._under(do)._by(method, seconds, seed).marginals(or_nothing(given))

    def most_probable(
        self,
        given: Given | None = None,
        targets: Targets | None = None,
        k: int = 1,
        do: Do = None,
        *,
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> list[tuple[dict[str, State], float]]:
        """The `k` best `(assignment, log P(assignment | given))`, best first.

        Variables outside `targets` are summed out; by default every variable is a target.
        Impossible assignments are never listed, so there may be fewer than `k`.
        """
        return (
            self._under(do)._by(method, seconds, seed).most_probable(or_nothing(given), targets, k)
        )

    @by_partition
    def predict(
        self,
        cases: Any,
        targets: Targets | None = None,
        *,
        do: Do = None,
        ignore: Iterable[str] = (),
        keep: Iterable[str] = (),
        impossible: OnImpossible = "error",
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
        device: Device = "cpu",
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> Prediction:
        """Each target's distribution for each case. A named target's column is never evidence.

        A column that is no variable is copied to the answers, as are those in `keep`, unless it
        is in `ignore`. With `impossible="null"`, a row of probability zero is marked and gets
        nulls. With `unknown="missing"`, a value that is no state is unobserved. `columns` names
        those of a file with no header. With `device="cuda"`, an NVIDIA GPU answers the rows.
        For a Dask frame the prediction is lazy, and its tables and arrays are Dask frames.
        """
        tables = self._under(do)._tables_by(method, seconds, seed)
        asked = tables.predictor(cases, targets, ignore, keep, impossible, unknown, columns, device)
        return asked.whole()

    def predict_blocks(
        self,
        cases: Any,
        targets: Targets | None = None,
        *,
        do: Do = None,
        ignore: Iterable[str] = (),
        keep: Iterable[str] = (),
        impossible: OnImpossible = "error",
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
        device: Device = "cpu",
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> Iterator[Prediction]:
        """`predict`, a block of rows at a time, in memory that does not grow with the rows."""
        tables = self._under(do)._tables_by(method, seconds, seed)
        asked = tables.predictor(cases, targets, ignore, keep, impossible, unknown, columns, device)
        return asked.blocks()

    @by_partition
    def log_prob(
        self,
        cases: Any,
        do: Do = None,
        *,
        ignore: Iterable[str] = (),
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
        device: Device = "cpu",
        method: InferenceMethod = "exact",
        seconds: float | None = None,
        seed: Seed = None,
    ) -> Any:
        """Each row's log probability, with its gaps summed out; -inf for an impossible row.

        One case, written like `given`, gives a float. A table gives an array, and a Dask frame a
        lazy series.
        """
        network, one_case = self._under(do), is_one_case(cases) and columns is None
        # Z is the likelier to be refused, so it goes first. It is kept for later calls.
        log_z = network._exact.log_normaliser if method == "exact" else None
        found: Floats | float
        if one_case and isinstance(ignore, tuple) and not ignore and unknown == "error":
            check_device(device)
            if request := requested(method, seconds, seed):
                return network._approximate(request).log_prob(cases)
            found = network._exact.log_total(cases)
        else:
            table, tables = (
                [dict(cases)] if one_case else cases,
                network._tables_by(method, seconds, seed),
            )
            found = tables.log_totals(table, ignore, unknown, columns, device)
            found = found.item() if one_case else found
        return found if log_z is None else found - log_z

    @exact_only()
    def evaluate(
        self,
        cases: Any,
        target: str | None = None,
        *,
        weights: Any = None,
        ignore: Iterable[str] = (),
        unknown: OnUnknown = "error",
        columns: Iterable[str] | None = None,
    ) -> Evaluation:
        """Score the prediction of `target` from the rest of each row, or else the whole rows.

        The cases should be ones that the model was not fitted to. The options are those of `fit`.
        """
        from sepset.learning.held_out import HeldOut, evaluated, target_column
        from sepset.learning.training import Reading, TrainingTable

        reading = Reading(weights, ignore, unknown, columns)
        if isinstance(cases := spread(cases), Partitioned):
            from sepset.cluster.scoring import evaluated_by_partition

            return evaluated_by_partition(self, cases, target, reading)
        table = TrainingTable(self._exact, cases, reading)
        column = target_column(table, target)
        score = HeldOut(self.predict, self.log_prob, table.columns, column).score
        return evaluated(table.columns, column, table.chunks(), score, self._exact.exact)

    def sample(
        self, n: int, given: Given | None = None, seed: Seed = None, do: Do = None
    ) -> "pd.DataFrame":
        """`n` exact, independent rows, as categorical columns."""
        from sepset.inference.sampling import sampled_codes, to_frame

        blocks = sampled_codes(self._under(do)._exact, n, or_nothing(given), seed)
        return to_frame(self._model.variables, np.concatenate(list(blocks), axis=1))

    def sample_blocks(
        self, n: int, given: Given | None = None, seed: Seed = None, do: Do = None
    ) -> "Iterator[pd.DataFrame]":
        """The same rows as `sample`, a block at a time."""
        from sepset.inference.sampling import sampled_codes, to_frame

        blocks = sampled_codes(self._under(do)._exact, n, or_nothing(given), seed)
        return (to_frame(self._model.variables, codes) for codes in blocks)

    def cost(self, given: Given | None = None) -> "Cost":
        """What `marginals(given)` would take, found without running it."""
        return self._exact.cost(or_nothing(given))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the format that the suffix names, or its graph as `.svg` or `.png`."""
        from sepset.formats import write_model

        return super().save(path) if is_picture(path) else write_model(self._model, path)

    def to_pgmpy(self) -> Any:
        """A `DiscreteBayesianNetwork` or a `DiscreteMarkovNetwork`."""
        from sepset.interop.pgmpy import exported

        return exported(self._model)

    def to_pyagrum(self) -> Any:
        """A `BayesNet` or a `MarkovRandomField`, whose states are text."""
        from sepset.interop.agrum import exported

        return exported(self._model)

    def to_networkx(self) -> Any:
        """The graph, with the states and the numbers in its attributes."""
        from sepset.interop.networkx import exported

        return exported(self._model)

    def __getstate__(self) -> dict[str, Model]:
        return {"_model": self._model}  # Plans are made again where they are needed.

    # The engine and the table libraries are slow to import, so they wait for their first use.

    @cached_property
    def _exact(self) -> "Exact":
        return self._answerer()

    def _answerer(self, **posterior: Any) -> "Exact":
        if isinstance(self._model, DirectedModel) and self._model.has_doubt:
            from sepset.inference.uncertain import Uncertain

            return Uncertain(self._model, **posterior)
        from sepset.inference.exact import Exact
        from sepset.inference.lowering import lower

        return Exact(self._model, lower(self._model))

    @cached_property
    def _tables(self) -> "Tables":
        from sepset.inference.tables import Tables

        return Tables(self._exact)

    def _by(self, method: str, seconds: float | None, seed: Seed) -> "Exact":
        request = requested(method, seconds, seed)
        return self._exact if request is None else self._approximate(request)

    def _tables_by(self, method: str, seconds: float | None, seed: Seed) -> "Tables":
        if (request := requested(method, seconds, seed)) is None:
            return self._tables
        from sepset.inference.approximate.tables import ApproximateTables

        return ApproximateTables(self._approximate(request))

    def _approximate(self, request: Request) -> "Approximate":
        from sepset.inference.approximate.answerer import Approximate

        return Approximate(self._model, self._exact, request)

    def _under(self, do: Do) -> Self:
        """The network after an intervention."""
        if do is not None and len(do):
            raise DataError("`do` needs a directed model: a Markov network has no causes to cut")
        return self


def or_nothing(given: Given | None) -> Given:
    return {} if given is None else given
