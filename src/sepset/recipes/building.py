"""From a recipe's name and its plain arguments to a network."""

from collections.abc import Mapping
from typing import Any

from sepset.errors import FormatError, ModelError, SepsetError, suggest
from sepset.extras import import_extra
from sepset.model.gaussian import LinearGaussian
from sepset.model.mixed import AnyNode
from sepset.model.normal_gamma import NormalInverseGamma
from sepset.network import BayesianNetwork
from sepset.recipes.columns import Column, input_nodes

_NAMES = (
    *("linear_regression", "polynomial_regression", "neural_regression", "logistic_regression"),
    *("latent_regression", "concept_bottleneck", "factor_analysis", "gaussian_mixture"),
)
_LISTS = ("inputs", "concepts", "measured")


def rebuilt(name: str, arguments: Mapping[str, Any]) -> BayesianNetwork:
    """The network that a saved file describes. It runs none but the recipes' own code."""
    if name not in _NAMES:
        raise FormatError(f"there is no ready-made model {name!r:.80}; {suggest(name, _NAMES)}")
    try:
        return built(name, **arguments)
    except (SepsetError, TypeError, ValueError, LookupError, OverflowError) as error:
        if isinstance(error, ImportError):
            raise
        raise FormatError(f"the arguments of {name!r} are not valid: {error!s:.300}") from None


def built(name: str, /, **arguments: Any) -> BayesianNetwork:
    parsed = {key: _parsed(key, value) for key, value in arguments.items()}
    nodes = _closed_form(**parsed) if name == "linear_regression" else None
    if nodes is None:
        import_extra("numpyro", "continuous", f"this {name}")
        from sepset.recipes import models

        nodes = getattr(models, name)(**parsed)
    network = BayesianNetwork(*nodes)
    vars(network._model)["recipe"] = name, arguments
    return network


def _parsed(key: str, value: Any) -> Any:
    if key in _LISTS:
        return [Column.of(entry) for entry in value]
    if key != "target":
        return value
    if (target := Column.of(value)).shape:
        raise ModelError(f"the target {target.name!r} must have one value in each row")
    return target


def _closed_form(target: Column, inputs: list[Column]) -> list[AnyNode] | None:
    """With a category for a parent, the node would fit each state a line of its own."""
    if target.states or any(column.states or column.shape for column in inputs):
        return None
    parents = [column.name for column in inputs]
    line = LinearGaussian(target.name, parents=parents, prior=NormalInverseGamma())
    return [*input_nodes(inputs), line]
