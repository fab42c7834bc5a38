"""Four chains of NUTS, which try harder until they converge or reach a limit."""

from collections.abc import Sequence
from functools import partial

import jax
import numpy as np

from sepset.learning.mixed.chains import CHAINS, Chains, Target, Watched
from sepset.learning.result import Diagnostics
from sepset.learning.samplers import warming
from sepset.learning.samplers.kernel import STATISTICS
from sepset.learning.samplers.team import Draws, Team, assembled, halved, joined
from sepset.learning.samplers.verdict import LEAST_ESS, Verdict, judge

_FEWEST_JUDGED = 500
"""Draws in each chain. With fewer, some R-hat among hundreds would pass 1.01 by chance."""
_ACCEPTANCES = (0.8, 0.92, 0.98, 0.995)
_MOST_RETRIES = 7
_CHEAP = 1e8
"""Gradients times size, below which more draws cost less than compiling did."""
_TYPES = {"diverging": "bool", "n_steps": "int64", "tree_depth": "int64"}


def sample(target: Target, entropy: Sequence[int], draws: int) -> Chains:
    kept = -(-draws // CHAINS)
    with assembled(target, entropy, CHAINS) as team:
        found, verdict = _persevere(team, max(kept + kept % 2, _FEWEST_JUDGED))
    divergences = int(found.statistic("diverging").sum())
    frozen = (np.ptp(found.positions, axis=1) == 0).any()  # It would pass for a constant.
    most = np.inf if kept >= _FEWEST_JUDGED else float(CHAINS * kept)
    diagnostics = Diagnostics(
        "nuts",
        0,
        converged=verdict.mixed and not divergences and not frozen,
        iterations=team.iterations,
        chains=CHAINS,
        r_hat=verdict.r_hat,
        ess=min(verdict.ess, most),
        median_ess=min(verdict.median_ess, most),
        tail_ess=min(verdict.tail_ess, most),
        divergences=divergences,
    )
    rows = np.arange(kept) * found.positions.shape[1] // kept
    statistics = {
        n: found.statistic(n)[:, rows].astype(_TYPES.get(n, "float64")) for n in STATISTICS
    }
    return Chains(found.positions[:, rows], team.data, statistics, diagnostics, verdict.symmetric)


def _persevere(team: Team, count: int) -> tuple[Draws, Verdict]:
    """Divergences call for shorter steps, and slow mixing for a better metric and longer runs."""
    team.each(warming.approach)
    _warm_up(team, [25, 50, 100])
    stride, found = 1, team.draw(count, 1)
    for retries in range(_MOST_RETRIES + 1):
        verdict = judge(Watched(found.parameters, found.invariants), found.statistic("lp"))
        diverged = found.statistic("diverging").any()
        cost = stride * found.statistic("n_steps").sum()
        worth_more = verdict.ess < CHAINS * count / 2 and cost * _size(team) < _CHEAP
        if verdict.mixed and not diverged and (retries or not worth_more):
            break
        if retries == _MOST_RETRIES or not _affordable(team, cost, verdict, retries):
            break
        moved = not verdict.mixed and warming.rescue(team.chains, list(found.statistic("lp")))
        if diverged and not moved and not _shorten_steps(team):
            break
        if diverged or moved or (retries == 0 and verdict.r_hat > 1.05):
            _warm_up(team, [100, 200])
            found = team.draw(count, stride)
        else:
            stride *= 2
            found = joined([halved(found), team.draw(count // 2, stride)])
    return found, verdict


def _warm_up(team: Team, windows: Sequence[int]) -> None:
    team.adapt(windows)
    runs = team.each(partial(warming.settle, count=60))
    # The first steps of a run are still too long, and may diverge anywhere.
    if any(run.statistic("diverging")[20:].any() for run in runs) and not team.iterations:
        _shorten_steps(team)
        team.each(partial(warming.settle, count=60))


def _shorten_steps(team: Team) -> bool:
    """Aim at the next higher acceptance rate, if there is one."""
    higher = [level for level in _ACCEPTANCES if level > team.chains[0].acceptance]
    for chain in team.chains if higher else ():
        chain.acceptance = higher[0]
    return bool(higher)


def _affordable(team: Team, cost: float, verdict: Verdict, retries: int) -> bool:
    """Whether enough gradients are left to succeed, when the last draws took `cost` of them.

    The limit is on work and not on time, so that a seed always gives the same result.
    """
    left = np.clip(2e10 / _size(team), 1e6, 1e7) - team.gradients_used
    shortfall = LEAST_ESS / max(verdict.ess, 1) - 1 if retries else 0
    return bool(cost * max(shortfall, 1) < left)


def _size(team: Team) -> int:
    """A stand-in for the cost of a gradient."""
    return sum(map(np.size, jax.tree.leaves((team.data, team.target.starts[0])))) + 1
