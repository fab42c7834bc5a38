"""A total weight and its posteriors, summed over slices."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sepset.arrays import Floats, Ints
from sepset.engine.dense.planning import Demand
from sepset.engine.dense.slices import Slices
from sepset.engine.factors import PAIRED, Factors, Question
from sepset.engine.part import Part
from sepset.engine.program import Program
from sepset.engine.single import posteriors_into, write_answer
from sepset.jit import kernel

Spread: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like `map`, and in its order, but perhaps on threads."""

_BOTH_PASSES = 3.0


class _Share(NamedTuple):
    """One slice's answer, without its zeros: a slice fills little of a large joint table."""

    log_total: float
    places: Ints = np.zeros(0, np.int64)
    probs: Floats = np.zeros(0)


def summing(entries: int) -> Demand:
    """For an answer of this size, or for the total alone."""
    return Demand(_BOTH_PASSES, True, entries) if entries else Demand(1.0, False)


def summed(
    slices: Slices, out: Floats, spread: Spread = map, factors: Factors | None = None
) -> float:
    """As `single.solve`. Other `factors` must have the same zeros as the slices' own."""
    peak, total = -math.inf, 0.0  # The sums so far are in units of the heaviest slice.
    for share in spread(partial(_share, slices, factors or slices.factors, len(out)), slices):
        if share.log_total > peak:
            shrunk, peak = math.exp(peak - share.log_total), share.log_total
            out *= shrunk
            total *= shrunk
        if share.log_total > -math.inf:
            weight = math.exp(share.log_total - peak)
            out[share.places] += weight * share.probs
            total += weight
    if not total:
        return -math.inf
    out /= total
    return peak + math.log(total)


def _share(slices: Slices, factors: Factors, entries: int, part: Part) -> _Share:
    question = slices.question
    with slices.bench() as bench:
        workspace = bench.evaluate(factors, question.weights, part)
        if not entries or workspace.log_total == -math.inf:
            return _Share(workspace.log_total)
        program, out = bench.program(part), np.zeros(entries)
        found = posteriors_into(program, workspace, bench.gradients(workspace))
        _write(factors, question, part, _without_held_pairs(slices, part, program), found, out)
    places = np.flatnonzero(out)
    return _Share(workspace.log_total, places, out[places])


def _without_held_pairs(slices: Slices, part: Part, program: Program) -> Program:
    """`write_answer` expects no leaf for a paired variable that has one state left."""
    paired = (slices.question.roles & PAIRED == PAIRED) & (slices.plan.part.sizes > 1)
    held = np.flatnonzero(part.sizes[paired] == 1)
    if not len(held):
        return program
    return program._replace(start=np.delete(program.start, len(part.source) - paired.sum() + held))


@kernel
def _write(
    factors: Factors, question: Question, part: Part, program: Program, found: Floats, out: Floats
) -> None:
    write_answer(factors, question, part, program, found, out)
