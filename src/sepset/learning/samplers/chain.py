"""One chain: its place, its metric and step size, and runs of the compiled kernel."""

import copy
import time
from concurrent.futures import CancelledError
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.learning.samplers.kernel import DEEPEST, STATISTICS, Orders, Point
from sepset.learning.samplers.metric import Metric, diagonal

_NUMBERS_IN_A_CALL = 2**18
_SECONDS_IN_A_CALL = 0.2
_UNKNOWN_POTENTIAL = 1e300


class Run(NamedTuple):
    """The kept transitions of a run, in the target's coordinates."""

    positions: Floats
    gradients: Floats
    statistics: Floats
    """(transitions, `STATISTICS`) For every transition, kept or not."""

    def statistic(self, name: str) -> Floats:
        return self.statistics[:, STATISTICS.index(name)]


class Chain:
    def __init__(self, dimensions: int, shared: int, random: np.random.Generator, stop: Event):
        self.kernel: Any = None
        self.random, self.stop = random, stop
        self.position, self.gradient = np.zeros(dimensions), np.zeros(dimensions)
        self.potential = _UNKNOWN_POTENTIAL
        self.metric: Metric = diagonal(np.ones(dimensions), shared)
        self.log_step = 0.0
        self.acceptance = 0.8
        self.gradients_used = 0
        self._room = int(np.clip(_NUMBERS_IN_A_CALL // max(dimensions, 1), 2, 128))
        self._gradients_in_a_call = 64

    def example(self) -> tuple[Any, ...]:
        """Arguments with the types and shapes that the kernel will get."""
        return self.position, self.metric, self._point(), self._orders(np.zeros(0), 1)

    def place(self, position: Floats) -> bool:
        """Go to `position`, and say whether the density and its gradient are finite there.

        A step of size zero from a point of no density is always taken, and brings both.
        """
        probe = copy.copy(self)
        probe.position, probe.gradient = position, np.zeros_like(position)
        probe.potential, probe.log_step = _UNKNOWN_POTENTIAL, -np.inf
        probe.metric = diagonal(np.ones_like(position), self.metric.directions.shape[1])
        probe.run(np.zeros(1), depth=1)
        if finite := probe.potential < _UNKNOWN_POTENTIAL:
            self.position, self.gradient, self.potential = position, probe.gradient, probe.potential
        return finite

    def join(self, other: "Chain") -> None:
        self.position, self.gradient = other.position, other.gradient
        self.potential, self.metric, self.log_step = other.potential, other.metric, other.log_step

    def run(self, gains: Floats, depth: int = DEEPEST, stride: int = 1) -> Run:
        """Make a transition for each gain, and keep the last of every `stride`."""
        size = len(self.position)
        point, kept, statistics = self._point(), [], []
        for start in range(0, len(gains), self._room):
            orders = self._orders(gains[start : start + self._room], depth)
            point, records = self._carry_out(point, orders)
            kept.append(records[(-start - 1) % stride :: stride, : 2 * size].copy())
            statistics.append(records[:, 2 * size :].copy())
        states = np.vstack([*kept, np.concatenate([point.whitened, point.gradient])])
        positions = self.position + self.metric.displacement(states[:, :size])
        gradients = self.metric.gradient(states[:, size:])
        self.position, self.gradient = positions[-1].copy(), gradients[-1].copy()
        self.potential, self.log_step = float(point.potential), float(point.log_step)
        run = Run(positions[:-1], gradients[:-1], np.vstack(statistics))
        self.gradients_used += int(run.statistic("n_steps").sum())
        return run

    def _point(self) -> Point:
        gradient = self.metric.whitened_gradient(self.gradient)
        return Point(
            np.zeros_like(gradient), np.float64(self.potential), gradient, np.float64(self.log_step)
        )

    def _orders(self, gains: Floats, depth: int) -> Orders:
        count = len(gains)
        momenta, padded = np.zeros((self._room, len(self.position))), np.zeros(self._room)
        self.random.standard_normal(out=momenta[:count])
        padded[:count] = gains
        keys = np.zeros((self._room, 2), np.uint32)
        keys[:count] = self.random.integers(2**32, size=(count, 2), dtype=np.uint32)
        return Orders(momenta, keys, padded, self.acceptance, depth, 0, count, 0)

    def _carry_out(self, point: Point, orders: Orders) -> tuple[Point, Floats]:
        """In short calls. The clock decides where they end, which changes no number."""
        row, pieces = 0, []
        while row < orders.last:
            if self.stop.is_set():
                raise CancelledError
            began = time.perf_counter()
            orders = orders._replace(first=row, gradients=self._gradients_in_a_call)
            point, end, records = self.kernel(self.position, self.metric, point, orders)
            pieces.append(np.asarray(records)[row : int(end)])
            pace = pieces[-1][:, STATISTICS.index("n_steps") - len(STATISTICS)].sum()
            pace /= max(time.perf_counter() - began, 1e-6)
            self._gradients_in_a_call = 1 + int(pace * _SECONDS_IN_A_CALL)
            row = int(end)
        return point, np.vstack(pieces)
