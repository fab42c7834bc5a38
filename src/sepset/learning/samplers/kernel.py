"""The one compiled program: a run of NumPyro's NUTS transitions in a metric's coordinates.

Compiling is most of a small fit's time. So all that varies is an argument, the gradient appears
once, and the momenta are drawn outside.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl
from numpyro.infer.hmc_util import build_tree, euclidean_kinetic_energy, velocity_verlet

from sepset.learning.samplers.metric import Metric

DEEPEST = 10
STATISTICS = ("lp", "energy", "acceptance_rate", "step_size", "n_steps", "tree_depth", "diverging")


class Point(NamedTuple):
    """Where a chain is, in the metric's coordinates."""

    whitened: Any
    potential: Any
    """The negative log density."""
    gradient: Any
    """Of the potential."""
    log_step: Any


class Orders(NamedTuple):
    """The transitions to make. Arrays have a row for each that one call has room for."""

    momenta: Any
    keys: Any
    gains: Any
    """How far the log step size moves for each unit by which acceptance passes its aim."""
    acceptance: Any
    depth: Any
    first: Any
    last: Any
    gradients: Any
    """The call returns early once it has used this many, so that it can be interrupted."""


def transitions(
    log_density: Any, data: Any, origin: Any, metric: Metric, point: Point, orders: Orders
) -> tuple[Point, Any, Any]:
    """The last point, the next row, and by row: the position, its gradient and `STATISTICS`."""

    def potential(whitened: Any) -> Any:
        value = -log_density(origin + metric.displacement(whitened, jnp), data)
        return jnp.where(value == -jnp.inf, jnp.inf, value)  # A pole would trap the chain.

    leapfrog = velocity_verlet(potential, euclidean_kinetic_energy)[1]

    def advance(carry: Any) -> Any:
        point, row, used, records = carry
        step = jnp.exp(point.log_step)
        tree = build_tree(
            leapfrog,
            euclidean_kinetic_energy,
            (point.whitened, _row(orders.momenta, row), point.potential, point.gradient),
            np.ones(len(origin)),
            step,
            jax.random.wrap_key_data(_row(orders.keys, row), impl=_SPLITMIX),
            max_tree_depth=(orders.depth, DEEPEST),
        )
        acceptance = tree.sum_accept_probs / tree.num_proposals
        log_step = point.log_step + _row(orders.gains, row) * (acceptance - orders.acceptance)
        point = Point(tree.z_proposal, tree.z_proposal_pe, tree.z_proposal_grad, log_step)
        statistics = [-point.potential, tree.z_proposal_energy, acceptance, step]
        statistics += [tree.num_proposals, tree.depth, tree.diverging]
        record = jnp.concatenate([point.whitened, point.gradient, jnp.array(statistics, float)])
        records = jax.lax.dynamic_update_index_in_dim(records, record, row, 0)
        return point, row + 1, used + tree.num_proposals, records

    def unfinished(carry: Any) -> Any:
        return (carry[1] < orders.last) & (carry[2] < orders.gradients)

    records = jnp.zeros((len(orders.gains), 2 * len(origin) + len(STATISTICS)))
    point, row, _, records = jax.lax.while_loop(
        unfinished, advance, (point, orders.first, np.int64(0), records)
    )
    return point, row, records


_row = partial(jax.lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)


def _splitmix(key: Any, shape: tuple[int, ...]) -> Any:
    """The first outputs of SplitMix64 from the state `key`."""
    counts = np.arange(1, np.prod(shape, dtype=int) + 1, dtype=np.uint64)
    state = (key[0].astype(np.uint64) << np.uint64(32)) | key[1].astype(np.uint64)
    bits = state + (counts * np.uint64(0x9E3779B97F4A7C15)).reshape(shape)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _split(key: Any, shape: tuple[int, ...]) -> Any:
    return jax.lax.bitcast_convert_type(_splitmix(key, shape), np.uint32)


def _random_bits(key: Any, width: int, shape: tuple[int, ...]) -> Any:
    return _splitmix(key, shape).astype(f"uint{width}")


# The tree only tosses coins, from a fresh key for each transition. JAX's own generator would
# put a loop at every toss, which takes longer to compile and to run than a small model does.
_SPLITMIX = define_prng_impl(
    key_shape=(2,), seed=None, split=_split, random_bits=_random_bits, fold_in=None, tag="mix"
)
