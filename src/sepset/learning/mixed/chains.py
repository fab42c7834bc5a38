"""What a sampler takes and returns. It knows nothing of models."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from sepset.arrays import Flags, Floats
from sepset.learning.result import Diagnostics

CHAINS = 4


class Watched(NamedTuple):
    """Quantities as (chains, draws, quantities)."""

    parameters: Floats
    """Chains may differ on these by a symmetry, such as the order of a mixture's components."""
    invariants: Floats
    """Chains must agree on these: the log likelihoods of some rows."""


class Target(NamedTuple):
    """An unnormalised log density over flat, unconstrained vectors."""

    log_density: Callable[[Any, Any], Any]
    """From a position and `data`. Compiled code lives in `compiled`, for as long as the model."""
    data: Any
    """A tree of arrays."""
    compiled: dict[Any, Any]
    """The sampler's own cache, which is the same object whenever `log_density` is."""
    starts: Floats
    """(candidates, dimensions) Scattered points, at which the density may be zero."""
    shared: int
    """How many leading dimensions are parameters. The rest are rows' latents, and are not kept."""
    watch: Callable[[Floats, Any], Watched]
    """From positions as (chains, draws, dimensions), and `data`."""
    retuned: Callable[[Floats, Any], tuple[Floats, Any]] | None = None
    """From warm-up positions as (..., dimensions) and `data`, to the same points and the `data`
    of a better parameterisation. The arrays keep their shapes, so nothing is compiled again."""


class Chains(NamedTuple):
    positions: Floats
    """(chains, draws, shared)"""
    data: Any
    """That of the parameterisation which the positions are in."""
    statistics: Mapping[str, NDArray[Any]]
    """(chains, draws) Under ArviZ's names."""
    diagnostics: Diagnostics
    """With `cases` left at 0."""
    symmetric: Flags
    """Which of the watched parameters differ between chains by a symmetry alone."""
