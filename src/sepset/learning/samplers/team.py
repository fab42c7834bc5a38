"""Chains that run side by side on threads, in one parameterisation."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

from sepset.arrays import Floats
from sepset.learning.mixed.chains import CHAINS, Target
from sepset.learning.samplers import warming
from sepset.learning.samplers.blas import serial_blas
from sepset.learning.samplers.chain import Chain, Run
from sepset.learning.samplers.compiling import compiled
from sepset.learning.samplers.kernel import STATISTICS, transitions
from sepset.limits import current_limits

_FEWEST_TO_COMPARE = 50
_RETUNED_FROM = 25
_NUMBERS_WATCHED_AT_ONCE = 2**22

Result = TypeVar("Result")


class Draws(NamedTuple):
    """Arrays of (chains, draws, ...)."""

    positions: Floats
    statistics: Floats
    parameters: Floats
    invariants: Floats

    def statistic(self, name: str) -> Floats:
        return self.statistics[..., STATISTICS.index(name)]


@contextmanager
def assembled(target: Target, entropy: Sequence[int], size: int) -> Iterator["Team"]:
    """Chains at their starts. Leaving, by an interrupt too, stops their threads."""
    stop, pool = Event(), ThreadPoolExecutor(min(current_limits().threads, size), "sepset")
    chains = [
        Chain(target.starts.shape[1], target.shared, np.random.default_rng(seed), stop)
        for seed in np.random.SeedSequence(list(entropy)).spawn(size)
    ]
    try:
        with jax.enable_x64(), np.errstate(all="ignore"):
            team = Team(target, chains, pool)
            with serial_blas():
                warming.start(chains, np.asarray(target.starts, float))
                yield team
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


class Team:
    def __init__(self, target: Target, chains: list[Chain], pool: ThreadPoolExecutor) -> None:
        self.target, self.chains, self._pool, self.iterations = target, chains, pool, 0
        self._use(target.data)

    def each(self, work: Callable[[Chain], Result]) -> list[Result]:
        def scoped(chain: Chain) -> Result:
            with jax.enable_x64(), np.errstate(all="ignore"):
                return work(chain)

        return list(self._pool.map(scoped, self.chains))

    def adapt(self, windows: Sequence[int]) -> list[Run]:
        """Learn metrics from runs of these lengths, with a better parameterisation between them."""
        for number, count in enumerate(windows, 1):
            runs = self.each(partial(warming.adapt, count=count))
            if count >= _FEWEST_TO_COMPARE:
                moves = warming.rescue(self.chains, [r.statistic("lp")[count // 2 :] for r in runs])
                runs = [runs[moves.get(chain, chain)] for chain in range(len(runs))]
            if number < len(windows):
                self._retune(runs)
        return runs

    @property
    def gradients_used(self) -> int:
        return sum(chain.gradients_used for chain in self.chains)

    def draw(self, count: int, stride: int) -> Draws:
        """In pieces, so that the rows' latents are never all held."""
        most = max(_NUMBERS_WATCHED_AT_ONCE // (CHAINS * self.target.starts.shape[1] + 1), 1)
        self.iterations += count * stride
        return joined([self._piece(min(most, count - n), stride) for n in range(0, count, most)])

    def _piece(self, count: int, stride: int) -> Draws:
        runs = self.each(lambda chain: chain.run(np.zeros(count * stride), stride=stride))
        positions = np.stack([run.positions for run in runs])
        statistics = _thinned(np.stack([run.statistics for run in runs]), stride)
        watched = map(np.asarray, self.target.watch(positions, self.data))
        return Draws(positions[..., : self.target.shared].copy(), statistics, *watched)

    def _use(self, data: Any) -> None:
        self.data, self.data_on_device = data, jax.device_put(data)
        kernel = compiled(transitions, self.target._replace(data=data), *self.chains[0].example())
        for chain in self.chains:
            chain.kernel = partial(kernel, self.data_on_device)

    def _retune(self, runs: Sequence[Run]) -> None:
        if self.target.retuned is None:
            return
        # As many each time, so that whatever `retuned` compiles is used again.
        count = len(runs[0].positions)
        rows = np.linspace(count - 1, 0, min(count, _RETUNED_FROM)).astype(int)[::-1]
        before = np.stack([run.positions[rows] for run in runs])
        after, data = self.target.retuned(before, self.data)
        if np.array_equal(after := np.asarray(after), before) or not np.isfinite(after).all():
            return
        old = self.data
        self._use(data)
        if all(warming.move(c, points) for c, points in zip(self.chains, after, strict=True)):
            return
        self._use(old)
        for chain, points in zip(self.chains, before, strict=True):
            warming.move(chain, points)


def _thinned(statistics: Floats, stride: int) -> Floats:
    """Each kept draw answers for the divergences since the one before."""
    groups = statistics.reshape(len(statistics), -1, stride, len(STATISTICS))
    kept, column = groups[:, :, -1].copy(), STATISTICS.index("diverging")
    kept[..., column] = groups[..., column].sum(axis=2)
    return kept


def halved(draws: Draws) -> Draws:
    kept = Draws(*(array[:, 1::2] for array in draws))
    return kept._replace(statistics=_thinned(draws.statistics, 2))


def joined(pieces: Sequence[Draws]) -> Draws:
    return Draws(*(np.concatenate(arrays, axis=1) for arrays in zip(*pieces, strict=True)))
