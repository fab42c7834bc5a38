"""Warm-up: finding where the posterior is, then a metric and a step size that suit it."""

from collections.abc import Sequence

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.learning.samplers.chain import Chain, Run
from sepset.learning.samplers.metric import diagonal, learnt

_FAR = 1e10
_MOST_DESCENTS = 300
_MOST_APPROACHES = 60
_NUMBERS_IN_A_WINDOW = 2**22


def start(chains: Sequence[Chain], candidates: Floats) -> None:
    """At the likelier candidates, and far apart, so that R-hat can notice a second mode."""
    scout = chains[0]
    found = [(scout.potential, n) for n, position in enumerate(candidates) if scout.place(position)]
    if not found:
        raise ModelError(
            "the model gives the data no probability, or no finite gradient, at each of "
            f"{len(candidates)} starting points; check that every value is one that its "
            "distribution can take, and that every scale is positive"
        )
    likelier = candidates[[n for _, n in sorted(found)[: max(len(found) // 2, len(chains))]]]
    distances = np.full(len(likelier), np.inf)
    for chain in chains:
        chain.place(chosen := likelier[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(likelier - chosen, axis=1))


def approach(chain: Chain) -> None:
    """Short runs, each with a new metric, until the density stops rising."""
    _descend(chain)
    _guess_scales(chain)
    calm = 0
    for _ in range(_MOST_APPROACHES):
        before = chain.potential
        run = chain.run(np.full(10, 1.5), depth=6)
        if run.statistic("acceptance_rate").max() < 0.1:
            continue
        _adopt(chain, run)
        rise = before - chain.potential
        calm = calm + 1 if rise < 2 + np.sqrt(len(chain.position)) else 0
        if calm == 2:
            return


def adapt(chain: Chain, count: int) -> Run:
    """Learn the metric from `count` transitions."""
    stride = min(1 + count * len(chain.position) // _NUMBERS_IN_A_WINDOW, count // 10)
    run = chain.run(_gains(count), depth=8 if count < 100 else 10, stride=stride)
    _adopt(chain, run)
    return run


def settle(chain: Chain, count: int) -> Run:
    """Fix the step size, at its average over the later transitions."""
    run = chain.run(_gains(count) * 0.45 / np.sqrt(1 - chain.acceptance), stride=count)
    chain.log_step = float(np.log(run.statistic("step_size")[count // 3 :]).mean())
    return run


def move(chain: Chain, positions: Floats) -> bool:
    """Go to the last of `positions`, which are recent ones in a new parameterisation."""
    gradients = []
    for position in positions:
        if not chain.place(position):
            return False
        gradients.append(chain.gradient)
    chain.metric = learnt(chain.metric, positions, np.array(gradients))
    return True


def rescue(chains: Sequence[Chain], densities: Sequence[Floats]) -> dict[int, int]:
    """Move chains out of modes where the log density is clearly lower and there is less mass.

    Returns the chain that each of them joined.
    """
    levels = np.array([density.mean() for density in densities])
    masses = levels + [
        np.log(chain.metric.scales).sum() + np.log(chain.metric.stretches).sum() for chain in chains
    ]
    best = int(np.argmax(masses))
    margin = 2 + 2 * densities[best].std()
    stuck = (levels < levels[best] - margin) & (masses < masses[best] - 7)
    moves = dict.fromkeys(np.flatnonzero(stuck).tolist(), best)
    for number in moves:
        chains[number].join(chains[best])
    return moves


def _guess_scales(chain: Chain) -> None:
    scales = 1 / np.sqrt(np.maximum(np.abs(chain.gradient), 1))
    chain.metric = diagonal(scales, chain.metric.directions.shape[1])
    chain.log_step = -np.log(np.abs(scales * chain.gradient).max(initial=4))


def _descend(chain: Chain) -> None:
    """Climb by Rprop until rounding no longer swamps changes in energy, far short of a funnel."""
    steps = np.full(len(chain.position), 0.1)
    for _ in range(_MOST_DESCENTS):
        if chain.potential <= _FAR:
            return
        signs = np.sign(chain.gradient)
        if chain.place(chain.position - steps * signs):
            steps *= np.where(np.sign(chain.gradient) * signs > 0, 1.5, 0.5)
        else:
            steps /= 2


def _gains(count: int) -> Floats:
    return 1.5 / (1 + np.arange(count) / 2) ** 0.6


def _adopt(chain: Chain, run: Run) -> None:
    old = chain.metric
    chain.metric = learnt(old, run.positions, run.gradients)
    # The step size follows the gradients' new scale.
    slopes = run.gradients - run.gradients.mean(axis=0)
    before, after = (np.linalg.norm(m.whitened_gradient(slopes)) for m in (old, chain.metric))
    if 0 < before < np.inf and 0 < after < np.inf:
        chain.log_step = min(chain.log_step + np.log(before / after), 0.0)
