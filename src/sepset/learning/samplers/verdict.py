"""Whether chains have converged, by ArviZ's rank R-hat and effective sample sizes."""

from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats
from sepset.learning.mixed.chains import Watched

MOST_R_HAT = 1.01
LEAST_ESS = 400
_MOST_R_HAT_ALONE = 1.05
_R_HAT_OF_SEPARATE_MODES = 1.1


class Verdict(NamedTuple):
    mixed: bool
    r_hat: float
    ess: float
    median_ess: float
    tail_ess: float
    symmetric: Flags


def judge(watched: Watched, log_density: Floats) -> Verdict:
    """Symmetric parameters count by how each chain mixes alone, and are left out of `r_hat`."""
    values = np.concatenate([*watched, log_density[..., None]], axis=-1)
    values = np.ascontiguousarray(np.moveaxis(values, -1, 0), float)
    count = watched.parameters.shape[-1]
    # Rounding alone makes a constant vary, and differently in each chain. Logs have a natural unit.
    rounding = 1e-14 * np.abs(values).max(axis=(1, 2)) + 1e-9 * (np.arange(len(values)) >= count)
    varies = ~(np.ptp(values, axis=(1, 2)) <= rounding) | np.isinf(rounding)
    r_hat, bulk, tail = measures = np.tile([[1.0], [values[0].size], [values[0].size]], len(values))
    measures[:, varies] = _measures(values[varies])
    failed = ~((r_hat <= MOST_R_HAT) & (np.minimum(bulk, tail) >= LEAST_ESS))
    symmetric = np.zeros(len(values), bool)
    # Without one plain difference between the chains, slow mixing would pass for a symmetry.
    if not failed[count:].any() and (r_hat > _R_HAT_OF_SEPARATE_MODES).any():
        alone = _ess_alone(values[failed])
        symmetric[failed] = alone > 0
        bulk[symmetric] = alone[alone > 0]
    sizes = bulk[:-1] if len(bulk) > 1 and not failed[-1] else bulk
    return Verdict(
        not (failed & ~symmetric).any(),
        float(r_hat[~symmetric].max()),
        float(sizes.min()),
        float(np.median(sizes)),
        float(tail[~symmetric].min()),
        symmetric[:count],
    )


def _measures(values: Floats) -> Floats:
    """R-hat, bulk ESS and tail ESS of (quantities, chains, draws)."""
    from arviz_stats.base import array_stats

    if not len(values):
        return np.zeros((3, 0))
    with np.errstate(all="ignore"):
        r_hat = np.nan_to_num(array_stats.rhat(values), nan=np.inf, posinf=np.inf)
        bulk = array_stats.ess(values, method="bulk")
        tail = array_stats.ess(values, method="tail", prob=(0.05, 0.95))
    return np.array([r_hat, np.nan_to_num(bulk), np.nan_to_num(tail)])


def _ess_alone(values: Floats) -> Any:
    """Each quantity's bulk ESS summed over its chains, or 0 unless all mix well by themselves."""
    count, chains, draws = values.shape
    halves = values[..., : draws // 2 * 2].reshape(count * chains, 2, -1)
    r_hat, bulk, tail = _measures(halves).reshape(3, count, chains)
    good = (r_hat <= _MOST_R_HAT_ALONE) & (np.minimum(bulk, tail) >= LEAST_ESS / chains)
    return bulk.sum(axis=1) * good.all(axis=1)
