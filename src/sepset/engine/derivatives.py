"""The derivative of the total weight with respect to every cell of the tables.

A question's usual plan leans on the tables' numbers: zeros rule states out, and a fully observed
table becomes a constant. This one rests on the evidence alone, so it is right at zeros too. It
runs in logs, since the plain backward pass clears the gradient wherever a value is zero.
"""

import numpy as np

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.dense.planning import Demand, Plan, planned
from sepset.engine.dense.slices import Slices
from sepset.engine.factors import Factors, Question
from sepset.engine.part import Part, fill_leaves, relevant_part
from sepset.engine.passes import LOG_SUMS, backward
from sepset.engine.program import Program
from sepset.engine.single import Workspace
from sepset.jit import kernel
from sepset.limits import current_limits, too_large

_WORK = "the derivatives of the tables"
_PASSES_IN_LOGS = 15.0
_CELL_BYTES = 40  # The stand-in tables, the result, and each leaf entry's cell.


def log_derivatives(factors: Factors, question: Question, fixed: Flags | None = None) -> Floats:
    """(cells,) The log of d(total weight) / d(cell), with every other cell held.

    A barren table is left out of the total, so its logs are -inf. The role NEEDED keeps it in.
    The zeros of the `fixed` tables do shape the plan, so those tables' own logs are of no use.
    """
    count = len(factors.values)
    logs = np.full(count, -np.inf)
    fixed = np.zeros_like(factors.has_zero) if fixed is None else fixed
    possible = (factors.values > 0) | np.repeat(~fixed, np.diff(factors.value_start))
    ones = factors._replace(values=possible.astype(float), has_zero=factors.has_zero & fixed)
    part = relevant_part(ones, question)
    if part.log_constant == -np.inf:
        return logs
    part = _with_observed_tables(factors, part)
    slices, log_total = Slices(ones, question, _planned(part, question, count)), -np.inf
    for piece in slices:
        with slices.bench() as bench:
            workspace = bench.evaluate(factors, question.weights, piece, True)
            program = _tracking_tables(piece, bench.program(piece))
            entries, cells = _cells_of_leaves(factors, question, piece, program)
            own = _log_gradients(program, workspace, bench.gradients(workspace))[entries]
        logs[cells] = np.logaddexp(logs[cells], own + part.log_constant)
        log_total = np.logaddexp(log_total, workspace.log_total)
    # A factor over no variables is no leaf. It is never zero, so it can be divided out.
    scalars = factors.value_start[:-1][np.diff(factors.scope_start) == 0]
    log_scalars = np.log(factors.values[scalars])
    logs[scalars] = log_total - log_scalars
    logs += log_scalars.sum()
    return logs


def _with_observed_tables(factors: Factors, part: Part) -> Part:
    """Each table that the evidence reduces to one number becomes a leaf with no axes."""
    observed = part.sizes > 0 if factors.directed else np.diff(factors.scope_start) > 0
    observed[part.source[part.source >= 0]] = False
    added = np.flatnonzero(observed)
    return part._replace(
        source=np.append(part.source, added),
        scope_start=np.append(part.scope_start, np.full(len(added), part.scope_start[-1])),
    )


def _planned(part: Part, question: Question, cells: int) -> Plan:
    limits, beside = current_limits(), _CELL_BYTES * cells
    left = limits._replace(memory=limits.memory - beside)
    plan = planned(part, question.roles, Demand(_PASSES_IN_LOGS, answer=cells), left)
    if not plan.fits(left.memory):
        raise too_large(_WORK, plan.memory + beside, limits.memory)
    if not plan.within(left):
        raise plan.refusal(_WORK, limits)
    return plan


def _tracking_tables(part: Part, program: Program) -> Program:
    tracked = np.ones_like(program.tracked)
    tracked[: len(part.source)] = part.source >= 0
    return program._replace(tracked=tracked)


def _cells_of_leaves(
    factors: Factors, question: Question, part: Part, program: Program
) -> tuple[Ints, Ints]:
    """Where the tables' entries lie in the workspace, and the cell that each came from."""
    start = program.start[: len(part.source) + 1]
    numbered, leaves = np.arange(float(len(factors.values))), np.empty(start[-1])
    fill_leaves(factors._replace(values=numbered), question.weights, part, program.start, leaves)
    entries = np.flatnonzero(np.repeat(part.source >= 0, np.diff(start)))
    return entries, leaves[entries].astype(np.int64)


@kernel
def _log_gradients(program: Program, workspace: Workspace, gradients: Floats) -> Floats:
    backward(program, workspace.values, workspace.scales, gradients, LOG_SUMS)
    return gradients
