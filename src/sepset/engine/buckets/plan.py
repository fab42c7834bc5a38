"""Buckets, split into mini-buckets whose tables stay under a cap.

Tensors are numbered with the field's tables first, and then each mini-bucket's message.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sepset.arrays import Floats, Ints, Records
from sepset.engine.approximate.field import Field, spans
from sepset.engine.buckets.orders import Order
from sepset.jit import hot, inlined, kernel

TENSOR = np.dtype(
    [
        ("first", "i8"),  # Its scope is scopes[first:end], the last varying fastest.
        ("end", "i8"),  # A message's summed variable follows, which completes its clique.
        ("at", "i8"),  # Where its values begin.
        ("entries", "i8"),
        ("shift", "i8"),  # Where a mini-bucket's own table over the summed variable begins.
        ("inputs", "i4"),  # A mini-bucket's first input.
        ("next", "i4"),  # The next input of the same mini-bucket; -1 ends the list.
    ],
    align=True,
)

_WIDEST = 65  # Variables in a clique.
_WINDOW = 64  # Tensors compared at once, so that a hub's bucket takes linear time.
_LARGEST = 2**30  # Entries. Offsets into a clique have 32 bits.
_MOST_ORDERS = 200
_SEARCH = 0.15  # The share of a budget that goes on trying orders.
# Nanoseconds.
_PASS_ENTRY, _PASS_TENSOR, _PLAN_AXIS, _PLAN_CALL = 40.0, 220.0, 18.0, 60_000.0


class Budget(NamedTuple):
    seconds: float
    memory: float
    """Bytes."""
    largest_table: float = math.inf
    """Entries. A table of the model's own that is larger still stays whole."""

    def share(self, part: float) -> "Budget":
        return self._replace(seconds=part * self.seconds)

    @property
    def work(self) -> float:
        return 1e9 * self.seconds


class Plan(NamedTuple):
    sizes: Ints
    order: Ints
    bucket_start: Ints
    """(order + 1,) The messages that each variable's bucket sends."""
    tensors: Records
    scopes: Ints


class Sized(NamedTuple):
    plan: Plan
    largest_table: int
    splits: int
    """Mini-buckets beyond one for each variable. With none, elimination is exact."""
    work: float
    """Of one pass up and one down."""
    memory: float


def fitted_plan(field: Field, orders: Iterator[Order], budget: Budget, passes: int) -> Sized:
    """The plan with the fewest splits that can be run `passes` times, or twice if it is exact."""
    best, spent = None, 0.0
    for trial, order in enumerate(orders, 1):
        found, planning = _widest(field, order.variables, budget, passes)
        if best is None or (found.splits, found.work) < (best.splits, best.work):
            best = found
        spent += order.work + planning
        worth = min(_SEARCH * budget.work, math.inf if best.splits else best.work)
        if trial == _MOST_ORDERS or (trial > 1 and spent + spent / trial > worth):
            break
    assert best is not None
    return best


def _widest(field: Field, order: Ints, budget: Budget, passes: int) -> tuple[Sized, float]:
    """Bisect on the cap. If nothing fits, the narrowest plan is about the model's own size."""
    low, spent, best = 0, 0.0, None
    high = int(math.log2(np.clip(budget.work / _PASS_ENTRY, 1, _LARGEST)))
    high = min(high, int(math.log2(min(budget.largest_table, _LARGEST))))
    bits = high
    while low <= high:
        found = plan_for(field, order, 2**bits)
        spent += planning_work(found.plan)
        runs = passes if found.splits else 2
        if bits == 0 or (runs * found.work <= budget.work and found.memory <= budget.memory):
            best, low = found, bits + 1 if found.splits else high + 1
        else:
            high = bits - 1
        bits = (low + high) // 2
    assert best is not None
    return best, spent


def planning_work(plan: Plan) -> float:
    return _PLAN_CALL + _PLAN_AXIS * (len(plan.scopes) + 4 * len(plan.tensors))


def plan_for(field: Field, order: Ints, cap: float) -> Sized:
    tables, edges, rank = len(field.scope_start) - 1, len(field.scopes), np.empty_like(order)
    rank[order] = np.arange(len(order))
    capacity, count = 8 * (edges + len(order)) + _WIDEST, -1
    while count < 0:
        tensors = np.zeros(tables + edges + len(order), TENSOR)
        own, scopes = tensors[:tables], np.empty(capacity, np.int64)
        own["first"], own["end"] = field.scope_start[:-1], field.scope_start[1:]
        own["at"], own["entries"] = field.value_start[:-1], np.diff(field.value_start)
        scopes[:edges], bucket_start = field.scopes, np.full(len(order) + 1, tables)
        plan = Plan(np.diff(field.state_start), order, bucket_start, tensors, scopes)
        waiting, marks = np.full((2, len(order)), -1)
        count = _partition(plan, rank, float(cap), edges, len(field.logs), waiting, marks)
        capacity *= 4
    used = scopes[: tensors["end"][count - 1] + 1]
    return _sized(plan._replace(tensors=tensors[:count], scopes=used))


def messages(plan: Plan) -> Records:
    return plan.tensors[plan.bucket_start[0] :]


def summed_sizes(plan: Plan) -> Ints:
    """For each mini-bucket, its variable's number of states."""
    sizes: Ints = plan.sizes[plan.scopes[messages(plan)["end"]]]
    return sizes


def shifted_states(field: Field, plan: Plan) -> Ints:
    """For each entry of the mini-buckets' own tables, its place among the field's states."""
    return spans(field.state_start[plan.scopes[messages(plan)["end"]]], summed_sizes(plan))


def _sized(plan: Plan) -> Sized:
    cliques: Floats = messages(plan)["entries"] * summed_sizes(plan).astype(np.float64)
    largest, stored = cliques.max(initial=1), plan.tensors["entries"].sum(dtype=np.float64)
    work = _PASS_ENTRY * cliques.sum() + _PASS_TENSOR * len(plan.tensors)
    memory = 16 * stored + 20 * largest + plan.tensors.nbytes + plan.scopes.nbytes
    return Sized(plan, int(largest), len(cliques) - len(plan.order), float(work), float(memory))


@kernel
def _partition(
    plan: Plan, rank: Ints, cap: float, free: int, at: int, waiting: Ints, marks: Ints
) -> int:
    """Fill in the messages, and count the tensors; -1 if `plan.scopes` is too short."""
    count, shift = plan.bucket_start[0], 0
    for table in range(count):
        _enqueue(plan, table, rank, waiting)
    for position in range(len(plan.order)):
        variable = plan.order[position]
        while waiting[position] >= 0 or count == plan.bucket_start[position]:
            if free + _WIDEST > len(plan.scopes):
                return -1
            message, marks[variable] = plan.tensors[count], count
            message.first, message.end, message.at, message.shift = free, free, at, shift
            message.entries, message.inputs = 1, -1
            _gather(plan, count, position, cap / plan.sizes[variable], waiting, marks)
            plan.scopes[message.end] = variable
            if message.end > free:
                _enqueue(plan, count, rank, waiting)
            free, at, shift = message.end + 1, at + message.entries, shift + plan.sizes[variable]
            count += 1
        plan.bucket_start[position + 1] = count
    return int(count)


@inlined
def _enqueue(plan: Plan, tensor: int, rank: Ints, waiting: Ints) -> None:
    """Put a tensor in the bucket of the first of its variables to go."""
    first = len(waiting)
    for axis in range(plan.tensors[tensor].first, plan.tensors[tensor].end):
        first = min(first, rank[plan.scopes[axis]])
    plan.tensors[tensor].next, waiting[first] = waiting[first], tensor


@hot
def _gather(plan: Plan, own: int, position: int, cap: float, waiting: Ints, marks: Ints) -> None:
    """Start with the bucket's largest tensor, and add whichever shares most while any fits."""
    tensors, message = plan.tensors, plan.tensors[own]
    while True:
        tensor, previous, chosen, before, best = waiting[position], -1, -1, -1, 0.0
        for _ in range(_WINDOW):
            if tensor < 0:
                break
            growth = 1.0
            for axis in range(tensors[tensor].first, tensors[tensor].end):
                if marks[plan.scopes[axis]] != own:
                    growth *= plan.sizes[plan.scopes[axis]]
            score = float(tensors[tensor].entries)
            if message.inputs >= 0:
                fits = growth == 1 or growth * message.entries <= cap
                score = fits * (score + 1) / growth
            if score > best:
                chosen, before, best = tensor, previous, score
            tensor, previous = tensors[tensor].next, tensor
        if chosen < 0:
            return
        if before >= 0:
            tensors[before].next = tensors[chosen].next
        else:
            waiting[position] = tensors[chosen].next
        tensors[chosen].next, message.inputs = message.inputs, chosen
        for axis in range(tensors[chosen].first, tensors[chosen].end):
            variable = plan.scopes[axis]
            if marks[variable] != own:
                marks[variable], plan.scopes[message.end] = own, variable
                message.end += 1
                message.entries *= plan.sizes[variable]
