"""Evidence and interventions, from the command line.

An option holds one name and one value. No character separates states, and the
model decides which `=` ends the name, so names and states may contain anything.
"""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import sepset as sp
from sepset.atomic import expanded
from sepset.cli.doubt import is_mixed
from sepset.cli.options import Model
from sepset.errors import DataError, FormatError
from sepset.model.quantity import Grouping, Quantity
from sepset.model.variable import Variable, Variables

_SOFT = "--any and --likelihood are"


def read_findings(
    model: Model,
    given: list[str] | None,
    any_of: list[str] | None,
    likelihoods: list[str] | None,
    file: Path | None,
) -> dict[str, Any]:
    """The `given` argument of the library's verbs."""
    pairs = [_pair(model, text) for text in given or ()]
    pairs += read_sets(model, any_of or [], _SOFT).items()
    pairs += _likelihoods(model, likelihoods or []).items()
    if file is not None:
        is_json = file.suffix.lower() == ".json"
        pairs += (_json_findings(model, file) if is_json else sp.load_evidence(file, model)).items()
    return each_once(pairs, "is given twice; to allow several states, name each with --any")


def read_interventions(model: Model, do: list[str] | None) -> dict[str, Any]:
    return each_once((_pair(model, text) for text in do or ()), "is set twice by --do")


def _pair(model: Model, text: str) -> tuple[str, Any]:
    """The variable and the value in NAME=VALUE."""
    splits = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == "="]
    if not splits:
        raise DataError(f"expected NAME=STATE, not {text!r}")
    columns = _columns(model)
    named = [split for split in splits if split[0] in columns] or splits[:1]
    readings = [(columns[name], value) for name, value in named]
    valid = [reading for reading in readings if _can_be(*reading)]
    if len(valid) > 1:
        raise DataError(
            f"{text!r} could be about {valid[0][0].name!r} or {valid[1][0].name!r}; "
            "put it in a JSON file for --evidence"
        )
    variable, value = valid[0] if valid else readings[-1]
    return variable.name, _value(variable, value)


def _can_be(variable: Variable, text: str) -> bool:
    if variable.states:
        return variable.find(text) is not None
    return isinstance(variable, Grouping) or "=" not in text


def _value(variable: Variable, text: str) -> Any:
    if isinstance(variable, Quantity):
        return _number(variable, text)
    if not variable.states and not text.strip():
        raise DataError(f"{variable.name!r} needs the label of a group")
    return variable.states[variable.index(text)] if variable.states else text


def _number(variable: Quantity, text: str) -> float:
    from sepset.data.measured import one_case

    if variable.shape:
        example = f"{variable.columns[0]}=1.5"
        raise DataError(f"{variable.name!r} is an array; give each entry, as in {example}")
    number: float = (
        one_case({variable.name: text}, Variables([variable])).values[variable.name].item()
    )
    if math.isnan(number):
        raise DataError(f"{variable.name!r} needs a number, not {text!r}")
    return number


def _columns(model: Model) -> Variables:
    """What an option can name: the variables, and the entries of any that are arrays."""
    variables: Variables = model._model.variables
    if not is_mixed(model):
        return variables
    from sepset.data.shaped import Spread

    return Spread(variables).columns


def _state_pair(model: Model, text: str, option: str) -> tuple[str, Any]:
    name, state = _pair(model, text)
    if not _columns(model)[name].states:
        raise DataError(f"{option} for states; set {name!r} with --given")
    return name, state


def read_sets(model: Model, texts: list[str], option: str) -> dict[str, set[Any]]:
    sets: dict[str, set[Any]] = {}
    for name, state in (_state_pair(model, text, option) for text in texts):
        sets.setdefault(name, set()).add(state)
    return sets


def _likelihoods(model: Model, texts: list[str]) -> dict[str, sp.Likelihood]:
    weights: dict[str, list[tuple[Any, float]]] = {}
    for text in texts:
        finding, weight = _split_weight(text)
        name, state = _state_pair(model, finding, _SOFT)
        weights.setdefault(name, []).append((state, weight))
    return {
        name: sp.Likelihood(each_once(pairs, f"of {name!r} has two weights"))
        for name, pairs in weights.items()
    }


def _split_weight(text: str) -> tuple[str, float]:
    finding, _, weight = text.rpartition("=")
    if "=" in finding:
        with suppress(ValueError):
            return finding, float(weight)
    raise DataError(f"expected NAME=STATE=WEIGHT with a number for the weight, not {text!r}")


def _json_findings(model: Model, file: Path) -> dict[str, Any]:
    from sepset.diagnosis.report_findings import given_from

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return each_once(pairs, "appears twice")

    try:
        findings = json.loads(expanded(file).read_bytes(), object_pairs_hook=members)
        if not isinstance(findings, dict):
            raise FormatError(f"{file} must hold a JSON object from names to states")
        return given_from(model._model.variables, findings)
    except FormatError:
        raise
    except (ValueError, RecursionError, TypeError) as error:
        raise FormatError(f"{file} does not hold findings as JSON: {error}") from None


def each_once(pairs: Iterable[tuple[Any, Any]], complaint: str) -> dict[Any, Any]:
    merged = {}
    for key, value in pairs:
        if key in merged:
            raise DataError(f"{key!r} {complaint}")
        merged[key] = value
    return merged
