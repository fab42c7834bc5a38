"""The verbs about a table of cases."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeAlias

from sepset.arrays import Floats, Seed
from sepset.cluster import by_partition, spread
from sepset.data.partitioned import Partitioned
from sepset.inference.approximation import InferenceMethod, requested
from sepset.inference.devices import Device, check_device
from sepset.inference.findings import is_one_case
from sepset.inference.offers import exact_only
from sepset.inference.prediction import Prediction
from sepset.learning.evaluation import Evaluation
from sepset.verbs.base import Answerable, Do, Model, Targets

OnImpossible: TypeAlias = Literal["error", "null"]
OnUnknown: TypeAlias = Literal["error", "missing"]


class TableVerbs(Answerable[Model]):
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
