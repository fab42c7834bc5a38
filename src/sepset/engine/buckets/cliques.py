"""A plan's tables, and what every pass does to one mini-bucket's clique.

Cliques are not stored. One is rebuilt from its inputs when needed, its summed variable last.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.arrays import Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.buckets.plan import Plan, Sized, shifted_states, summed_sizes
from sepset.jit import hot


class Tables(NamedTuple):
    """All but `weights` and `heat` are logs."""

    values: Floats
    """The field's tables, and then the messages."""
    beliefs: Floats
    """At each message's place, the distribution of its scope, from the last pass down."""
    shifts: Floats
    """For each mini-bucket, a table over its variable. A bucket's add up to the field's `own`."""
    weights: Floats
    """(tensors,) Each mini-bucket's share of its bucket."""
    heat: Floats
    """(variables,) 1 to sum a variable out, and 0 to maximise it."""
    clique: Floats
    offsets: NDArray[np.uint32]
    """For each of the clique's entries, its place in a table over fewer variables."""
    sums: Floats
    strides: Ints
    """(variables,) Zeros, between uses."""


def tables_for(field: Field, sized: Sized, heat: Floats) -> Tables:
    plan, largest = sized.plan, sized.largest_table
    values = np.zeros(plan.tensors["entries"].sum())
    values[: len(field.logs)] = field.logs
    pieces = np.diff(plan.bucket_start)
    weights = np.append(np.ones(plan.bucket_start[0]), np.repeat(1 / pieces, pieces))
    shares = weights[plan.bucket_start[0] :].repeat(summed_sizes(plan))
    shifts, strides = shares * field.own[shifted_states(field, plan)], np.zeros_like(plan.order)
    scratch = np.empty(largest), np.empty(largest, np.uint32), np.empty(largest)
    return Tables(values, np.zeros(len(values)), shifts, weights, heat, *scratch, strides)


@hot
def build(plan: Plan, tables: Tables, own: int) -> int:
    """Add up a mini-bucket's shift and its inputs, and count the entries."""
    message, clique, offsets = plan.tensors[own], tables.clique, tables.offsets
    size = plan.sizes[plan.scopes[message.end]]
    for row in range(message.entries):
        for state in range(size):
            clique[row * size + state] = tables.shifts[message.shift + state]
    tensor = np.int64(message.inputs)
    while tensor >= 0:
        source = plan.tensors[tensor]
        locate(plan, tables, own, source.first, source.end)
        values = tables.values[source.at :]
        for entry in range(message.entries * size):
            clique[entry] += values[offsets[entry]]
        tensor = source.next
    return int(message.entries * size)


@hot
def locate(plan: Plan, tables: Tables, own: int, first: int, end: int) -> None:
    """Point `offsets` from a mini-bucket's clique into a table over `scopes[first:end]`."""
    message, stride, count = plan.tensors[own], 1, 1
    for axis in range(end - 1, first - 1, -1):
        tables.strides[plan.scopes[axis]] = stride
        stride *= plan.sizes[plan.scopes[axis]]
    offsets = tables.offsets
    offsets[0] = 0
    for axis in range(message.end, message.first - 1, -1):
        variable = plan.scopes[axis]
        for state in range(1, plan.sizes[variable]):
            block, step = offsets[state * count :], state * tables.strides[variable]
            for entry in range(count):
                block[entry] = offsets[entry] + step
        count *= plan.sizes[variable]
        tables.strides[variable] = 0


@hot
def soft_maxima(tables: Tables, entries: int, heat: float, out: Floats) -> None:
    """Along `offsets`, heat × log Σ exp(clique / heat), which is the maximum at no heat."""
    clique, offsets, sums = tables.clique, tables.offsets, tables.sums
    for place in range(len(out)):
        out[place], sums[place] = -np.inf, 0.0
    for entry in range(entries):
        out[offsets[entry]] = max(out[offsets[entry]], clique[entry])
    if heat == 0:
        return
    for entry in range(entries):
        if clique[entry] > -np.inf:
            sums[offsets[entry]] += math.exp((clique[entry] - out[offsets[entry]]) / heat)
    for place in range(len(out)):
        if sums[place] > 1:
            out[place] += heat * math.log(sums[place])


@hot
def send_up(plan: Plan, tables: Tables, own: int, heat: float) -> None:
    message, entries = plan.tensors[own], build(plan, tables, own)
    locate(plan, tables, own, message.first, message.end)
    soft_maxima(tables, entries, heat, tables.values[message.at : message.at + message.entries])


@hot
def believe(plan: Plan, tables: Tables, own: int) -> int:
    """Make the clique its distribution: its scope's, times its variable's given the scope."""
    message, entries = plan.tensors[own], build(plan, tables, own)
    size, sharpness = entries // message.entries, 1 / tables.weights[own]
    for row in range(message.entries):
        total, belief = tables.values[message.at + row], tables.beliefs[message.at + row]
        for entry in range(row * size, (row + 1) * size):
            if tables.clique[entry] > -np.inf:
                tables.clique[entry] = (tables.clique[entry] - total) * sharpness + belief
    return entries


@hot
def send_down(plan: Plan, tables: Tables, own: int, entries: int, heat: float) -> None:
    """From a clique that holds its distribution, that of each message that came in."""
    tensor = np.int64(plan.tensors[own].inputs)
    while tensor >= 0:
        source = plan.tensors[tensor]
        if tensor >= plan.bucket_start[0]:
            locate(plan, tables, own, source.first, source.end)
            beliefs = tables.beliefs[source.at : source.at + source.entries]
            soft_maxima(tables, entries, heat, beliefs)
        tensor = source.next
