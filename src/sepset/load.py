"""Models and evidence from files, and models from other libraries."""

import os
from typing import Any

from sepset import formats
from sepset.learning.result import Fit
from sepset.model.variable import State
from sepset.network import BayesianNetwork, MarkovNetwork, wrapped
from sepset.posterior import Posterior
from sepset.verbs import Network


def load(path: str | os.PathLike[str]) -> BayesianNetwork | MarkovNetwork | Posterior:
    """Read a model in the format that the suffix names. Only `.sepset` holds a posterior."""
    if not formats.is_native(path):
        return wrapped(formats.read_model(path))
    from sepset.storage.discrete import load_native

    held = load_native(path)
    return Posterior(held) if isinstance(held, Fit) else wrapped(held)


def from_pgmpy(model: Any) -> BayesianNetwork | MarkovNetwork:
    """A copy of a discrete or linear-Gaussian Bayesian network, or a `DiscreteMarkovNetwork`."""
    from sepset.interop.pgmpy import imported

    return wrapped(imported(model))


def from_pyagrum(model: Any) -> BayesianNetwork | MarkovNetwork:
    """A copy of a `BayesNet` or a `MarkovRandomField`."""
    from sepset.interop.agrum import imported

    return wrapped(imported(model))


def from_networkx(graph: Any) -> BayesianNetwork | MarkovNetwork:
    """The network in a graph whose attributes are like those that `to_networkx` sets."""
    from sepset.interop.networkx import imported

    return wrapped(imported(graph))


def load_evidence(path: str | os.PathLike[str], network: Network[Any]) -> dict[str, State]:
    """Read a UAI evidence file, as a `given` for `network`."""
    return formats.read_evidence(path, network._model.variables)


def save_evidence(
    given: dict[str, State], network: Network[Any], path: str | os.PathLike[str]
) -> None:
    """Write observed states as a UAI evidence file."""
    formats.write_evidence(given, network._model.variables, path)
