"""The slices of a plan, and the memory that they are run in, one after another."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from sepset.arrays import Floats
from sepset.engine.dense.planning import Plan, narrowed
from sepset.engine.factors import Factors, Question
from sepset.engine.part import Part, relevant_part
from sepset.engine.program import Program, lay_out
from sepset.engine.single import Workspace, evaluate_into
from sepset.limits import checkpoint


class Bench:
    """One thread's memory. It keeps its program while the slices keep their shape."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._shape = plan, b""
        self._program: Program | None = None
        entries = int(plan.tree.size.entries)
        self._values = np.empty(entries)
        self._gradients = np.empty(entries if plan.demand.gradients else 0)

    def program(self, part: Part) -> Program:
        plan, shape = self._plan, part.sizes.tobytes()
        if self._program is None or shape != self._shape:
            self._program = None  # Freed before the next is made.
            tree = plan.following(plan.tree, part) if plan.sliced else plan.tree
            self._program, self._shape = lay_out(part, plan.roles, tree), shape
        return self._program

    def evaluate(
        self, factors: Factors, weights: Floats, part: Part, in_logs: bool = False
    ) -> Workspace:
        """It lasts until the next."""
        program = self.program(part)
        values = self._values[: program.start[-1]]
        return evaluate_into(factors, weights, part, program, in_logs, values)

    def gradients(self, workspace: Workspace) -> Floats:
        return self._gradients[: len(workspace.values)]


class Slices:
    """In a fixed order. The zeros of `factors` rule some out, and shrink others."""

    def __init__(self, factors: Factors, question: Question, plan: Plan) -> None:
        self.factors, self.question, self.plan = factors, question, plan
        self._has_zeros = bool(factors.has_zero.any())
        self._benches: queue.SimpleQueue[Bench] = queue.SimpleQueue()

    def __iter__(self) -> Iterator[Part]:
        whole, shape = self.plan.part, self.plan.one_slice
        for part in self._below(whole, self.plan.sliced):
            checkpoint()
            if np.array_equal(part.sizes, shape.sizes):
                yield shape._replace(kept=part.kept)
            else:
                yield narrowed(whole, part.sizes, part.kept)

    @contextmanager
    def bench(self) -> Iterator[Bench]:
        try:
            bench = self._benches.get_nowait()
        except queue.Empty:
            bench = Bench(self.plan)
        yield bench
        self._benches.put(bench)

    def _below(self, part: Part, sliced: tuple[int, ...]) -> Iterator[Part]:
        """Only `sizes` and `kept` are right in these."""
        if not sliced:
            yield part
            return
        variable, first = sliced[0], self.factors.state_start[sliced[0]]
        for state in part.kept[first : first + part.sizes[variable]]:
            held = part._replace(sizes=part.sizes.copy(), kept=part.kept.copy())
            held.sizes[variable], held.kept[first] = 1, state
            if self._has_zeros:
                question = self.question._replace(weights=self._allowed(held))
                held = relevant_part(self.factors, question)
            if held.log_constant > -np.inf:
                yield from self._below(held, sliced[1:])

    def _allowed(self, part: Part) -> Floats:
        """The evidence, without the states that `part` has lost."""
        start = self.factors.state_start
        widths = np.diff(start)
        first = np.repeat(start[:-1], widths)
        listed = np.arange(start[-1]) - first < np.repeat(part.sizes, widths)
        allowed = np.repeat(part.sizes == 0, widths)
        allowed[first[listed] + part.kept[listed]] = True
        return np.where(allowed, self.question.weights, 0.0)
