"""Populations that are cooled from the uniform distribution to the model's, by block moves.

A table is raised to the power of the *coldness*, from 0 to 1. A zero starts as a mild penalty and
hardens on the way, so a particle can cross between regions that the zeros will keep apart.
Resampling within each island then gives each region its due share.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sepset.arrays import Codes, Floats, Ints
from sepset.engine.approximate.blocks import Block
from sepset.engine.approximate.field import Field
from sepset.engine.approximate.islands import ISLANDS, effective_size, log_mean
from sepset.engine.ensembles.conditional import condition, room_for
from sepset.jit import kernel

_CALL_SECONDS = 1.5e-4
_NO_SUMS = np.zeros((0, 0))
_STEP_SURVIVAL = 0.7  # The share of the effective size that a chosen step keeps.
_RESAMPLE_BELOW = 0.7


class Population(NamedTuple):
    states: Codes
    """(particles, variables), island by island."""
    log_totals: Floats
    """(islands,) Estimates of log Z, which are unbiased for Z; -inf where no particle survived."""
    path: Floats
    """The coldness at each step."""


class Mover:
    """Moves particles by each of the `blocks` in turn, and counts the `seconds` of work."""

    def __init__(self, field: Field, blocks: list[Block], random: np.random.Generator) -> None:
        self.field, self.blocks, self.random, self.seconds = field, blocks, random, 0.0
        self._room, self._turn, self._zeros = room_for(blocks), 0, field.logs == -np.inf

    def step_seconds(self, particles: int) -> float:
        """About what one step takes, while cooling or after it."""
        moving = 2.7 * np.mean([block.seconds for block in self.blocks]) / 8
        return float(2 * _CALL_SECONDS + particles * moving + self._scoring_seconds(particles))

    def cooled(self, size: int, steps: int, path: Floats | None = None) -> Population:
        """Islands of `size`. Without a `path` to follow, each of at most `steps` is chosen."""
        states, log_count = _uniform(self.field, ISLANDS * size, self.random)
        log_totals, taken = np.full(ISLANDS, self.field.log_constant + log_count), [0.0]
        weights = np.zeros((ISLANDS, size))
        while (coldness := taken[-1]) < 1:
            if coldness:
                self.move(self._tempered(coldness), states, _NO_SUMS)
            scores = _scores(self.field, states).reshape(2, ISLANDS, size)
            self.seconds += _CALL_SECONDS + self._scoring_seconds(len(states))
            if path is None:
                taken.append(self._next_coldness(scores, coldness, steps, len(taken)))
            else:
                taken.append(float(np.interp(len(taken) / steps, _even(len(path)), path)))
            weights += _gains(scores, coldness, taken[-1])
            if taken[-1] == 1 or effective_size(weights).mean() < _RESAMPLE_BELOW * size:
                log_totals += log_mean(weights)
                states, weights = states[self._survivors(weights)], np.zeros_like(weights)
        return Population(states, log_totals, np.array(taken))

    def marginals(self, states: Codes, steps: int) -> Floats:
        """(particles, states) Each chain's average of its blocks' exact marginals."""
        sums = np.zeros((len(states), len(self.field.own)))
        visits = np.zeros(len(self.field.variables))
        while steps > 0 or not visits.all():
            visits, steps = visits + (self.move(self.field, states, sums).probe > 0), steps - 1
        sums /= np.repeat(visits, np.diff(self.field.state_start))
        return sums

    def move(self, field: Field, states: Codes, sums: Floats) -> Block:
        block, self._turn = self.blocks[self._turn % len(self.blocks)], self._turn + 1
        seconds = condition(field, block, self._room, states, sums, True, self.random)[1]
        self.seconds += _CALL_SECONDS + seconds
        return block

    def log_floor(self, states: Codes) -> float:
        """A certain lower bound on log Z, from the blocks around these particles."""
        found = [
            condition(self.field, block, self._room, states, _NO_SUMS, False, self.random)[0]
            for block in self.blocks[:4]
        ]
        return float(np.max(found) + self.field.log_constant)

    def _scoring_seconds(self, particles: int) -> float:
        field = self.field
        each = 30 + 1.5 * (len(field.scopes) + len(field.variables))
        return 1e-9 * (particles * each + 2 * len(field.logs))

    def _tempered(self, coldness: float) -> Field:
        logs = np.where(self._zeros, -_penalty(coldness), coldness * self.field.logs)
        return self.field._replace(logs=logs, own=coldness * self.field.own)

    def _next_coldness(self, scores: Floats, coldness: float, steps: int, step: int) -> float:
        """The longest step that keeps most of the particles useful, unless steps are short."""
        left = steps - step + 1
        shortest = 1 / left if left <= steps / 2 + 1 else 1e-6
        for share in _shares(shortest):
            colder = 1.0 if share == 1 else min(coldness + share * (1 - coldness), 1.0)
            gains = _gains(scores, coldness, colder).ravel()
            self.seconds += _CALL_SECONDS / 5
            if effective_size(gains) >= _STEP_SURVIVAL * len(gains):
                break
        return colder

    def _survivors(self, weights: Floats) -> Ints:
        """Systematic resampling in each island. One that has died out borrows another's."""
        size, alive = weights.shape[1], np.isfinite(weights).any(axis=1)
        source = np.where(alive, np.arange(ISLANDS), np.argmax(alive))
        if not alive.any():
            return np.arange(weights.size)
        shares = np.exp(weights[source] - weights[source].max(axis=1, keepdims=True)).cumsum(axis=1)
        passed = size * (shares / shares[:, -1:]) + self.random.uniform(0, 1 - 1e-9, (ISLANDS, 1))
        copies = np.diff(passed.astype(np.int64), axis=1, prepend=0)
        return np.repeat((source[:, None] * size + np.arange(size)).ravel(), copies.ravel())


def _even(count: int) -> Floats:
    return np.linspace(0, 1, count)


def _shares(shortest: float) -> Iterator[float]:
    share = 1.0
    while share > shortest:
        yield share
        share *= 0.6
    yield shortest


def _penalty(coldness: float) -> float:
    """For each zero, in nats. The second term outgrows any weight that could tempt a particle."""
    return -6 * math.log1p(-coldness) + 0.1 * coldness / (1 - coldness)


def _gains(scores: Floats, coldness: float, colder: float) -> Floats:
    logs, zeros = scores
    if colder == 1:
        return np.where(zeros > 0, -np.inf, (1 - coldness) * logs)
    gains: Floats = (colder - coldness) * logs - (_penalty(colder) - _penalty(coldness)) * zeros
    return gains


def _uniform(field: Field, count: int, random: np.random.Generator) -> tuple[Codes, float]:
    """Particles among the states that are not ruled out, and the log of how many there are."""
    allowed, first = np.flatnonzero(field.own > -np.inf), field.state_start[:-1]
    start = np.searchsorted(allowed, field.state_start)
    picks = random.integers(start[:-1], start[1:], (count, len(first)))
    return (allowed[picks] - first).astype(np.int32), float(np.log(np.diff(start)).sum())


@kernel
def _scores(field: Field, states: Codes) -> Floats:
    """(2, particles) The log of the product of each one's non-zero entries, and its zeros."""
    scores, state_start = np.zeros((2, len(states))), field.state_start
    for particle, row in enumerate(states):
        total, zeros = 0.0, 0
        for variable in range(len(row)):
            total += field.own[state_start[variable] + row[variable]]
        for table in range(len(field.scope_start) - 1):
            entry = 0
            for edge in range(field.scope_start[table], field.scope_start[table + 1]):
                variable = field.scopes[edge]
                entry = entry * (state_start[variable + 1] - state_start[variable]) + row[variable]
            value = field.logs[field.value_start[table] + entry]
            total, zeros = total + (value if value > -np.inf else 0.0), zeros + (value == -np.inf)
        scores[0, particle], scores[1, particle] = total, zeros
    return scores
