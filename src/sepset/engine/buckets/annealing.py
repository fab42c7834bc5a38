"""Simulated annealing, one variable at a time. A zero is a steep cost, so it can be escaped."""

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.approximate.field import Field
from sepset.engine.buckets.walk import choose
from sepset.jit import kernel

_COOLING = 8.0  # The first heat over the last.
_BATCH_STATES = 2**18
_STATE, _SLOT = 15.0, 2.5  # Nanoseconds.


class Annealer:
    def __init__(self, field: Field) -> None:
        self._field, self._sizes = field, np.diff(field.state_start)
        losses = -field.logs[np.isfinite(field.logs)]
        self.scale = float(losses.mean()) if losses.any() else 1.0
        """The heat at which the tables begin to matter."""
        self._floor = -(2 * float(losses.max(initial=0.0)) + 8 * self.scale)
        self._strides = np.empty_like(field.scopes)  # Every run fills these in.
        self.sweep_work = float(_STATE * len(field.own) + _SLOT * self._sizes[field.scopes].sum())

    def restarted(self, start: Codes, work: float, random: np.random.Generator) -> Codes:
        """The heaviest end of several runs."""
        sweeps = work / self.sweep_work
        runs = int(np.clip(sweeps / 100, 1, 32))
        length = int(np.clip(sweeps / runs, 1, 1000))
        ends = (self.annealed(start, length, random) for _ in range(runs))
        return max(ends, key=self._log_weight)

    def _log_weight(self, states: Codes) -> float:
        field = self._field
        entries = field.value_start[:-1].copy()
        np.add.at(entries, field.table_of, self._strides * states[field.scopes])
        return float(field.logs[entries].sum() + field.own[field.state_start[:-1] + states].sum())

    def annealed(self, start: Codes, sweeps: int, random: np.random.Generator) -> Codes:
        """Cool from a random heat, and end by climbing."""
        states, field, heat = start.copy(), self._field, self.scale * 2 ** random.uniform(-1, 2)
        heats = np.append(np.geomspace(heat, heat / _COOLING, sweeps), [0.0, 0.0])
        scratch = np.empty_like(field.value_start), self._strides
        scores, batch = np.empty(self._sizes.max()), max(_BATCH_STATES // len(states), 4)
        for first in range(0, len(heats), batch):
            some = heats[first : first + batch]
            uniforms = random.random((len(some), len(states)))
            _sweeps(field, self._sizes, self._floor, some, uniforms, states, scores, *scratch)
        return states


@kernel
def _sweeps(
    field: Field,
    sizes: Ints,
    floor: float,
    heats: Floats,
    uniforms: Floats,
    states: Codes,
    scores: Floats,
    entries: Ints,
    strides: Ints,
) -> None:
    """`entries` follows each table's present entry, so a move costs nothing for its scope."""
    for table in range(len(entries) - 1):
        entries[table], stride = field.value_start[table], 1
        for edge in range(field.scope_start[table + 1] - 1, field.scope_start[table] - 1, -1):
            entries[table] += stride * states[field.scopes[edge]]
            strides[edge], stride = stride, stride * sizes[field.scopes[edge]]
    for sweep in range(len(heats)):
        for variable in range(len(sizes)):
            first, end = field.edge_start[variable], field.edge_start[variable + 1]
            size, was = sizes[variable], states[variable]
            for state in range(size):
                scores[state] = field.own[field.state_start[variable] + state]
            for i in range(first, end):
                stride = strides[field.edges[i]]
                at = entries[field.table_of[field.edges[i]]] - was * stride
                for state in range(size):
                    scores[state] += max(field.logs[at + state * stride], floor)
            states[variable] = choose(scores, size, heats[sweep], uniforms[sweep, variable])[0]
            for i in range(first, end if states[variable] != was else first):
                step = (states[variable] - was) * strides[field.edges[i]]
                entries[field.table_of[field.edges[i]]] += step
