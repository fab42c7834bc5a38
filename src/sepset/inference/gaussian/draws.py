"""Draws of a table's or a linear-Gaussian node's numbers from its prior."""

from collections.abc import Sequence

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.gaussian import Lines, require_scaled
from sepset.model.mixed import MixedModel
from sepset.model.nodes import Table
from sepset.model.priors import Rows

_WIDEST = 200.0  # The log of the largest variance drawn; a tiny shape's can overflow.


def drawn(model: MixedModel, name: str, n: int, random: np.random.Generator) -> dict[str, Floats]:
    """Arrays with the draws' axis first, keyed like a fit's `sampled`."""
    if isinstance(lines := model.conditionals[name], Lines):
        require_scaled(name, lines)
        coefficients, sd = drawn_lines(lines, n, random)
        return {f"{name} | coefficients": coefficients, f"{name} | sd": sd}
    return {name: _drawn_rows(table_rows(model, name), n, random)}


def node_stream(model: MixedModel, name: str, entropy: Sequence[int]) -> np.random.Generator:
    return np.random.default_rng([*entropy, 1 + model.variables.position(name)])


def table_rows(model: MixedModel, name: str) -> Rows:
    if not isinstance(node := model.node(name), Table):
        raise ModelError(
            f"{name!r} has a prior, but in a network with continuous variables or inputs only a "
            "Table's can be learned; give it fixed numbers, or make it a Table"
        )
    return node.rows(model.parents_of(node))[0]


def drawn_lines(lines: Lines, n: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The coefficients and the sd."""
    if (prior := lines.prior) is None:
        return np.repeat(lines.coefficients[None], n, 0), np.repeat(lines.sd[None], n, 0)
    log_variance = np.log(prior.rate) - _log_gammas(prior.shape, n, random)
    sd = np.exp(np.minimum(log_variance, _WIDEST) / 2)
    steps = np.linalg.solve(prior.root, random.standard_normal((*prior.mean.shape, n)))
    return prior.mean + sd[..., None] * np.moveaxis(steps, -1, 0), sd


def _drawn_rows(rows: Rows, n: int, random: np.random.Generator) -> Floats:
    free = rows.experience[..., None] > 0
    concentration = rows.probs * np.where(free, rows.experience[..., None], 1.0)
    possible = concentration > 0
    logs = np.where(possible, _log_gammas(np.where(possible, concentration, 1), n, random), -np.inf)
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.where(free, weights / weights.sum(axis=-1, keepdims=True), rows.probs)


def _log_gammas(shapes: Floats, n: int, random: np.random.Generator) -> Floats:
    """Gamma(a) is Gamma(a + 1) times U^(1 / a), which does not underflow in logs."""
    size = (n, *shapes.shape)
    larger = np.log(random.standard_gamma(shapes + 1, size))
    return np.asarray(larger - random.standard_exponential(size) / shapes)
