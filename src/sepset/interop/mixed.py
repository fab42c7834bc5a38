"""Refusing the nodes of a mixed model that another program has no place for."""

from typing import NoReturn, TypeVar

from sepset.errors import FormatError
from sepset.model.continuous import ContinuousNode
from sepset.model.gaussian import LinearGaussian
from sepset.model.mixed import AnyNode, MixedModel

Discrete = TypeVar("Discrete")


def discrete_only(model: Discrete | MixedModel, holder: str) -> Discrete:
    if isinstance(model, MixedModel):
        refuse(model, next(n for n in model.nodes if isinstance(n, ContinuousNode)), holder)
    return model


def check_fixed_lines(model: MixedModel, holder: str) -> None:
    """That each node is discrete, or linear-Gaussian with known numbers."""
    for node in _beyond_lines(model):
        refuse(model, node, holder)


def refuse(model: MixedModel, node: AnyNode, holder: str) -> NoReturn:
    prior = " with a prior" * (isinstance(node, LinearGaussian) and model.has_prior(node.name))
    raise FormatError(
        f"{holder} cannot hold the {type(node).__name__} node {node.name!r}{prior}; "
        f"save the network as .sepset{'' if _beyond_lines(model) else ' or .net'}"
    )


def _beyond_lines(model: MixedModel) -> list[ContinuousNode]:
    return [
        node
        for node in model.nodes
        if isinstance(node, ContinuousNode)
        and (not isinstance(node, LinearGaussian) or model.has_prior(node.name))
    ]
