"""A block's exact distribution given the cut variables, for eight particles at a time.

Each particle makes its own set of tables. This lies beside `work.py`, which it is compiled with.
"""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.approximate.blocks import Block
from sepset.engine.approximate.field import Field
from sepset.engine.ensembles.work import Work, new_work, spread, walk, weigh, weigh_logs
from sepset.engine.lanes import (
    LANES,
    Number,
    constant,
    larger,
    load,
    multiply_add,
    store,
    two_to_the_minus,
    zero_unless,
)
from sepset.engine.program import leaf_count
from sepset.jit import hot, inlined, kernel

_LOWEST = -700.0  # The exponential of anything higher is a normal float.
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_IN_LOGS = 3.0  # What a lane costs in logs, beside all the lanes in plain numbers.


class Room(NamedTuple):
    work: Work
    logs: Floats
    """(leaf entries + 1, LANES) Last is what was taken off them."""
    uniform: Floats
    within: Ints
    """Where a leaf's entries lie in one of its tables, and then each lane's offset."""


def room_for(blocks: list[Block]) -> Room:
    programs = [block.program for block in blocks]
    entries = max(int(program.start[-1]) for program in programs)
    tensors = max(len(program.tracked) for program in programs)
    work = new_work(entries, tensors, max(len(program.terms) for program in programs))
    logs, within = np.empty((entries + 1, LANES)), np.empty(entries + LANES, np.int64)
    return Room(work, logs, np.empty((tensors, LANES)), within)


@kernel
def condition(
    field: Field,
    block: Block,
    room: Room,
    states: Codes,
    sums: Floats,
    move: bool,
    random: np.random.Generator,
) -> tuple[Floats, float]:
    """Each particle's log weight with the block summed out, and the work that was counted.

    `states` is (particles, variables). If `move`, the block's are drawn afresh, which needs
    possible particles. Unless `sums` is empty, the block's marginals are added to its rows.
    """
    work, program, log_totals, passes = room.work, block.program, np.empty(len(states)), 0.0
    for first in range(0, len(states), LANES):
        _fill(field, block, room, states[first : first + LANES])
        passes += 1 + _IN_LOGS * _weigh(block, room)
        for lane in range(LANES):
            log_totals[first + lane] = work.log_totals[lane] + room.logs[-1, lane]
        if len(sums):
            spread(program, work)
            _add_marginals(field, block, work, sums[first : first + LANES])
        if move:
            for step in range(len(program.steps)):
                summing = program.rows[program.steps[step].first_row]
                for lane in range(LANES if summing.end_term - summing.first_term > 1 else 0):
                    room.uniform[step, lane] = random.random()
            walk(program, work, room.uniform)
            _read_states(block, work, states[first : first + LANES])
    return log_totals, passes * block.seconds * (1 + 0.7 * (len(sums) > 0) + move)


@hot
def _fill(field: Field, block: Block, room: Room, states: Codes) -> None:
    """The leaves in logs. The unit's holds all that the cut variables settle by themselves."""
    logs, start = room.logs, block.program.start
    for entry in range(start[leaf_count(block.program)]):
        store(logs, entry, constant(logs, 0.0))
    for variable, probe in enumerate(block.probe):
        first = field.state_start[variable]
        for j in range(start[probe + 1] - start[probe] if probe else 0):
            store(logs, start[probe] + j, constant(logs, field.own[first + j]))
        for lane in range(0 if probe else LANES):
            logs[0, lane] += field.own[first + states[lane, variable]]
    for table in range(len(block.leaf_of)):
        _add_table(field, block, room, states, table)


@inlined
def _add_table(field: Field, block: Block, room: Room, states: Codes, table: int) -> None:
    within, logs, at = room.within, room.logs, block.program.start[block.leaf_of[table]]
    base, count, stride = len(within) - LANES, 1, 1
    within[0] = field.value_start[table]
    for lane in range(LANES):
        within[base + lane] = 0
    for edge in range(field.scope_start[table + 1] - 1, field.scope_start[table] - 1, -1):
        variable = field.scopes[edge]
        size = field.state_start[variable + 1] - field.state_start[variable]
        if block.probe[variable]:
            for i in range(count, count * size):
                within[i] = within[i - count] + stride
            count *= size
        else:
            for lane in range(LANES):
                within[base + lane] += stride * states[lane, variable]
        stride *= size
    for i in range(count):
        if count == stride:  # Nothing is cut, so the lanes agree.
            store(logs, at + i, load(logs, at + i) + constant(logs, field.logs[within[i]]))
        else:
            for lane in range(LANES):
                logs[at + i, lane] += field.logs[np.uint64(within[i] + within[base + lane])]


@hot
def _weigh(block: Block, room: Room) -> int:
    """The forward pass. Returns how many lanes needed logs."""
    logs, work, program = room.logs, room.work, block.program
    taken, leaves = constant(logs, 0.0), leaf_count(program)
    for leaf in range(leaves):
        top = constant(logs, -1e300)
        for entry in range(program.start[leaf], program.start[leaf + 1]):
            top = larger(top, load(logs, entry))
        for entry in range(program.start[leaf], program.start[leaf + 1]):
            store(logs, entry, multiply_add(top, constant(logs, -1.0), load(logs, entry)))
            store(work.values, entry, _exponential(logs, load(logs, entry)))
        taken = taken + top
    store(logs, len(logs) - 1, taken)
    weigh(program, work)
    in_logs = 0
    for lane in range(LANES):
        in_logs += work.in_logs[lane]
        clipped = False
        for entry in range(program.start[leaves] if work.in_logs[lane] else 0):
            work.single[0, entry] = logs[entry, lane]
            clipped |= -np.inf < logs[entry, lane] < _LOWEST
        if clipped:
            weigh_logs(program, work, lane)
    return in_logs


@inlined
def _exponential(like: Floats, logs: Number) -> Number:
    """In all the lanes at once, to about 13 digits. Only -inf gives 0: the rest are clipped."""
    clipped = larger(logs, constant(like, _LOWEST))
    halvings = clipped * constant(like, -1 / math.log(2)) + constant(like, _ROUNDER)
    halvings = halvings + constant(like, -_ROUNDER)
    rest, series = multiply_add(halvings, constant(like, math.log(2)), clipped), constant(like, 0.0)
    for coefficient in _TAYLOR:
        series = multiply_add(series, rest, constant(like, coefficient))
    finite = larger(logs + constant(like, 1e300), constant(like, 0.0))
    return zero_unless(series * two_to_the_minus(halvings), finite)


@hot
def _add_marginals(field: Field, block: Block, work: Work, sums: Floats) -> None:
    start = block.program.start
    for lane in range(LANES):
        for variable, probe in enumerate(block.probe):
            shift = field.state_start[variable] - start[probe]
            if probe and work.log_totals[lane] > -np.inf:
                for entry in range(start[probe], start[probe + 1]):
                    sums[lane, entry + shift] += work.gradients[entry, lane]


@hot
def _read_states(block: Block, work: Work, states: Codes) -> None:
    for lane in range(LANES):
        for variable, probe in enumerate(block.probe):
            if probe:
                states[lane, variable] = work.chosen[lane, probe] - block.program.start[probe]
