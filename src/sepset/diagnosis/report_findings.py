"""Findings to and from JSON's values."""

import math
from collections.abc import Mapping, Set
from typing import Any, cast

import numpy as np

from sepset.diagnosis.report import Finding, Number
from sepset.model.findings import Likelihood
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variable, Variables


def given_from(variables: Variables, findings: Mapping[str, Any]) -> dict[str, Any]:
    """A list is a set of states unless the variable holds numbers. An object is a likelihood."""
    return {
        name: value if isinstance(variables.get(name), Quantity) else _finding(value)
        for name, value in findings.items()
    }


def plain_findings(variables: Variables, given: Mapping[str, Any]) -> dict[str, Finding]:
    return {name: plain_finding(variables.get(name), value) for name, value in given.items()}


def plain_finding(variable: Variable | None, finding: Any) -> Finding:
    """With each state as it was declared. An entry of an array has no variable of its own."""
    if isinstance(variable, Grouping):
        return str(finding)
    if variable is None or not variable.states:
        return cast(Finding, _measurement(finding))
    texts = list(map(str, variable.states))
    if isinstance(finding, Likelihood):
        weights = {variable.index(state): weight for state, weight in finding.weights.items()}
        return {texts[position]: weights[position] for position in sorted(weights)}
    if isinstance(finding, Set):
        return [texts[position] for position in sorted(set(map(variable.index, finding)))]
    return texts[variable.index(finding)]


def plain_number(value: float) -> Number | None:
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return None if math.isnan(value) else float(value)


def _finding(value: Any) -> Any:
    if isinstance(value, dict):
        return Likelihood(value)
    return set(value) if isinstance(value, list) else value


def _measurement(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_measurement, value))
    return value if value is None or isinstance(value, str) else plain_number(value)
