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
    symmetric: Flags


def judge(watched: Watched, log_density: Floats) -> Verdict:
    """Symmetric parameters count by how each chain mixes alone, and are left out of `r_hat`."""
    values = np.concatenate([*watched, log_density[..., None]], axis=-1)
    values = np.ascontiguousarray(np.moveaxis(values, -1, 0), float)
    count = watched.parameters.shape[-1]
    r_hat, bulk, tail = _measures(values)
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
        symmetric[:count],
    )


def _measures(values: Floats) -> Floats:
    """R-hat, bulk ESS and tail ESS of (quantities, chains, draws)."""
    from arviz_stats.base import array_stats

    measures = np.tile([[1.0], [values[0].size], [values[0].size]], len(values))
    # Rounding alone makes a constant vary, and differently in each chain.
    spread, size = np.ptp(values, axis=(1, 2)), np.abs(values).max(axis=(1, 2))
    varies = ~(spread <= 1e-13 * size)
    if varies.any():
        measures[:, varies] = [
            np.nan_to_num(array_stats.rhat(values[varies]), nan=np.inf, posinf=np.inf),
            np.nan_to_num(array_stats.ess(values[varies], method="bulk")),
            np.nan_to_num(array_stats.ess(values[varies], method="tail", prob=(0.05, 0.95))),
        ]
    return measures


def _ess_alone(values: Floats) -> Any:
    """Each quantity's bulk ESS summed over its chains, or 0 unless all mix well by themselves."""
    count, chains, draws = values.shape
    halves = values[..., : draws // 2 * 2].reshape(count * chains, 2, -1)
    r_hat, bulk, tail = _measures(halves).reshape(3, count, chains)
    good = (r_hat <= _MOST_R_HAT_ALONE) & (np.minimum(bulk, tail) >= LEAST_ESS / chains)
    return bulk.sum(axis=1) * good.all(axis=1)
