"""A `NetworkClassifier` in a `.sepset` file: its settings, and its network."""

from dataclasses import asdict
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from sepset.data.roles import Choices
from sepset.errors import DataError, FormatError, ModelError
from sepset.estimators.base import coded_labels
from sepset.formats.native.entries import Entry
from sepset.formats.native.mixed import NETWORK, Supplier, mixed_document, read_mixed
from sepset.formats.native.models import READERS, model_document
from sepset.learning.structure.knowledge import Knowledge
from sepset.model.directed import DirectedModel
from sepset.model.priors import BDeu
from sepset.network import wrapped


def document(estimator: Any) -> dict[str, Any]:
    model, criterion, seed = estimator.network_._model, estimator.criterion, estimator.random_state
    _, discrete, continuous = Choices.of((), estimator.discrete, estimator.continuous)
    settings = {
        "search": estimator.search,
        "criterion": None if isinstance(criterion, BDeu) else criterion,
        "strength": float(criterion.strength) if isinstance(criterion, BDeu) else None,
        "knowledge": estimator.knowledge and asdict(estimator.knowledge),
        "discrete": discrete,
        "continuous": continuous,
        "unknown": estimator.unknown,
        "random_state": int(seed) if isinstance(seed, Integral) and int(seed) < 2**63 else None,
    }
    named = hasattr(estimator, "feature_names_in_")
    network = model_document(model) if isinstance(model, DirectedModel) else mixed_document(model)
    return {"settings": settings, "named": named, "network": network}


def read_settings(entry: Entry) -> dict[str, Any]:
    def optional(name: str, kind: type) -> Any:
        return None if entry[name].is_null else entry[name].of_type(kind)

    strength = optional("strength", float)
    try:
        return {
            "search": optional("search", str),
            "criterion": optional("criterion", str) if strength is None else BDeu(strength),
            "knowledge": None if entry["knowledge"].is_null else _knowledge(entry["knowledge"]),
            "discrete": tuple(entry["discrete"].texts()),
            "continuous": tuple(entry["continuous"].texts()),
            "unknown": entry.chosen({"error": "error", "missing": "missing"}, "unknown"),
            "random_state": optional("random_state", int),
        }
    except ModelError as error:
        raise entry.fault(f"are no settings: {error}") from None


def read_fitted(entry: Entry) -> dict[str, Any]:
    """The network's first node is the class, and the others are the features in order."""
    readers: dict[str, Any] = {
        "bayesian-network": READERS["bayesian-network"],
        NETWORK: lambda own: read_mixed(own, Supplier(None, _no_recipe)),
    }
    model = entry["network"].chosen(readers)(entry["network"])
    target, *features = model.variables.in_order
    try:
        classes = coded_labels(list(target.states))[0]
    except DataError as error:
        raise entry["network"].fault(f"has no list of classes: {error}") from None
    if not features or not target.states or tuple(classes.tolist()) != target.states:
        raise entry["network"].fault("must have the classes first, in order, and then features")
    fitted = {"network_": wrapped(model), "target_": target.name, "classes_": classes}
    if entry["named"].of_type(bool):
        fitted["feature_names_in_"] = np.array([feature.name for feature in features], object)
    return fitted | {"n_features_in_": len(features), "structure_": None}


def _knowledge(entry: Entry) -> Knowledge:
    def groups(name: str) -> list[list[str]]:
        return [group.texts() for group in entry[name].listed()]

    most = None if entry["max_parents"].is_null else entry["max_parents"].whole()
    start = None if entry["start"].is_null else groups("start")
    return Knowledge(groups("required"), groups("forbidden"), groups("tiers"), most, start)


def _no_recipe(_: object) -> NoReturn:
    raise FormatError("the file is damaged: a classifier's network holds no functions")
