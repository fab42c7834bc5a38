"""What a fitted estimator holds, as `sepset info` tells it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sepset.cli.printing import aligned, finite, show, show_json


def estimator_facts(estimator: Any) -> dict[str, Any]:
    inner = getattr(estimator, "classifier_", estimator)
    settings = estimator.get_params(deep=False).items()
    facts = {
        "kind": type(estimator).__name__,
        "settings": {name: _plain(value) for name, value in settings if value is not None},
        "features" if inner is estimator else "terms": getattr(inner, "n_features_in_", None),
        "feature_names": getattr(estimator, "feature_names_in_", None),
        "entity_types": getattr(estimator, "types_", None),
        "classes": getattr(estimator, "classes_", None),
        "training_cases": getattr(inner, "class_count_", None),
    }
    return {name: _plain(fact) for name, fact in facts.items() if fact is not None}


def show_facts(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(finite(facts))
        return
    rest = dict(facts)
    settings, cases = rest.pop("settings"), rest.pop("training_cases", None)
    classes = () if cases is None else rest.pop("classes")
    rows = [(name.replace("_", " "), _cell(fact)) for name, fact in rest.items()]
    show(aligned([*rows, *((name, _cell(value)) for name, value in settings.items())]))
    if cases is not None:
        sizes = zip(classes, (f"{count:,.10g}" for count in cases), strict=True)
        show(["", *aligned([("class", "training cases"), *sizes])])


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, str | int | float) else repr(value)


def _cell(value: Any, most: int = 20) -> str:
    if isinstance(value, dict):
        value = [f"{key}={member}" for key, member in value.items()]
    if isinstance(value, list):
        more = f" and {len(value) - most:,} more" if len(value) > most else ""
        return ", ".join(map(str, value[:most])) + more or "none"
    return f"{value:,}" if type(value) is int else str(value)
