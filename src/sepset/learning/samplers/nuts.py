"""Four chains of NUTS, which try harder until they converge or reach a limit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, NamedTuple, TypeVar

import jax
import numpy as np

from sepset.arrays import Floats
from sepset.learning.mixed.chains import Chains, Target, Watched
from sepset.learning.result import Diagnostics
from sepset.learning.samplers import warming
from sepset.learning.samplers.chain import Chain, Run
from sepset.learning.samplers.compiling import compiled
from sepset.learning.samplers.kernel import STATISTICS, transitions
from sepset.learning.samplers.verdict import Verdict, judge
from sepset.limits import current_limits

CHAINS = 4
_FEWEST_JUDGED = 500
"""Draws in each chain. With fewer, some R-hat among hundreds would pass 1.01 by chance."""
_ACCEPTANCES = (0.8, 0.93, 0.98, 0.995)
_MOST_ATTEMPTS = 6
_MOST_GRADIENTS = 4_000_000
_NUMBERS_WATCHED_AT_ONCE = 2**22

Result = TypeVar("Result")


class _Draws(NamedTuple):
    """Arrays of (chains, draws, ...)."""

    positions: Floats
    statistics: Floats
    parameters: Floats
    invariants: Floats

    def statistic(self, name: str) -> Floats:
        return self.statistics[..., STATISTICS.index(name)]


def sample(target: Target, entropy: Sequence[int], draws: int) -> Chains:
    kept = -(-draws // CHAINS)
    with jax.enable_x64(), np.errstate(all="ignore"), _Team(target, entropy) as team:
        found, verdict = _persevere(team, max(kept + kept % 2, _FEWEST_JUDGED))
    divergences = int(found.statistic("diverging").sum())
    most = np.inf if kept >= _FEWEST_JUDGED else float(CHAINS * kept)
    diagnostics = Diagnostics(
        "nuts",
        0,
        converged=verdict.mixed and not divergences,
        iterations=team.iterations,
        chains=CHAINS,
        r_hat=verdict.r_hat,
        ess=min(verdict.ess, most),
        median_ess=min(verdict.median_ess, most),
        divergences=divergences,
    )
    rows = np.arange(kept) * found.positions.shape[1] // kept
    types = {"diverging": bool, "n_steps": int, "tree_depth": int}
    statistics = {n: found.statistic(n)[:, rows].astype(types.get(n, float)) for n in STATISTICS}
    return Chains(found.positions[:, rows], team.data, statistics, diagnostics, verdict.symmetric)


def _persevere(team: "_Team", count: int) -> tuple[_Draws, Verdict]:
    """Divergences call for shorter steps, and slow mixing for a better metric and longer runs."""
    team.each(warming.approach)
    team.warm_up([25, 50, 100])
    stride, found = 1, team.draw(count, 1)
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        verdict = judge(Watched(found.parameters, found.invariants), found.statistic("lp"))
        diverged = found.statistic("diverging").any()
        spent = sum(chain.gradients_used for chain in team.chains) > _MOST_GRADIENTS / 2
        if (verdict.mixed and not diverged) or spent or attempt == _MOST_ATTEMPTS:
            break
        moved = not verdict.mixed and warming.rescue(team.chains, list(found.statistic("lp")))
        if diverged or moved or (attempt == 1 and verdict.r_hat > 1.05):
            if diverged and not moved:
                team.take_more_care()
            team.warm_up([100, 200])
            found = team.draw(count, stride)
        else:
            stride *= 2
            found = _joined([_halved(found), team.draw(count // 2, stride)])
    return found, verdict


class _Team:
    """The chains, the threads that run them, and the parameterisation that they share."""

    def __init__(self, target: Target, entropy: Sequence[int]) -> None:
        self.target, self.iterations, self._stop = target, 0, Event()
        self.chains = [
            Chain(target.starts.shape[1], target.shared, np.random.default_rng(seed), self._stop)
            for seed in np.random.SeedSequence(list(entropy)).spawn(CHAINS)
        ]
        self._kernel = compiled(transitions, target, *self.chains[0].example())
        self._use(target.data)
        warming.start(self.chains, np.asarray(target.starts, float))
        self._pool = ThreadPoolExecutor(min(current_limits().threads, CHAINS), "sepset")

    def __enter__(self) -> "_Team":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)

    def each(self, work: Callable[[Chain], Result]) -> list[Result]:
        def scoped(chain: Chain) -> Result:
            with jax.enable_x64(), np.errstate(all="ignore"):
                return work(chain)

        return list(self._pool.map(scoped, self.chains))

    def warm_up(self, windows: Sequence[int]) -> None:
        for number, count in enumerate(windows, 1):
            runs = self.each(partial(warming.adapt, count=count))
            if number < len(windows):
                self._retune(runs)
            warming.rescue(self.chains, [run.statistic("lp")[count // 2 :] for run in runs])
        self.each(partial(warming.settle, count=60))

    def take_more_care(self) -> None:
        for chain in self.chains:
            higher = [level for level in _ACCEPTANCES if level > chain.acceptance]
            chain.acceptance = min(higher, default=chain.acceptance)

    def draw(self, count: int, stride: int) -> _Draws:
        """In pieces, so that the rows' latents are never all held."""
        most = max(_NUMBERS_WATCHED_AT_ONCE // (CHAINS * self.target.starts.shape[1]), 1)
        self.iterations += count * stride
        return _joined([self._piece(min(most, count - n), stride) for n in range(0, count, most)])

    def _piece(self, count: int, stride: int) -> _Draws:
        runs = self.each(lambda chain: chain.run(np.zeros(count * stride), stride=stride))
        positions = np.stack([run.positions for run in runs])
        statistics = _thinned(np.stack([run.statistics for run in runs]), stride)
        watched = map(np.asarray, self.target.watch(positions, self.data))
        return _Draws(positions[..., : self.target.shared].copy(), statistics, *watched)

    def _use(self, data: Any) -> None:
        self.data = data
        kernel = partial(self._kernel, jax.device_put(data))
        for chain in self.chains:
            chain.kernel = kernel

    def _retune(self, runs: Sequence[Run]) -> None:
        if self.target.retuned is None:
            return
        before = np.stack(
            [
                np.vstack([run.positions, c.position])
                for run, c in zip(runs, self.chains, strict=True)
            ]
        )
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
    groups = statistics.reshape(CHAINS, -1, stride, len(STATISTICS))
    kept, column = groups[:, :, -1].copy(), STATISTICS.index("diverging")
    kept[..., column] = groups[..., column].sum(axis=2)
    return kept


def _halved(draws: _Draws) -> _Draws:
    halved = _Draws(*(array[:, 1::2] for array in draws))
    return halved._replace(statistics=_thinned(draws.statistics, 2))


def _joined(pieces: Sequence[_Draws]) -> _Draws:
    return _Draws(*(np.concatenate(arrays, axis=1) for arrays in zip(*pieces, strict=True)))
