"""A fit in a `.sepset` file: its settings and its tally, from which the rest follows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sepset.errors import DataError, ModelError
from sepset.estimators.base import Labels, coded_labels
from sepset.estimators.naive.expert import ExpertTable
from sepset.estimators.naive.fitted import Fitted, Learned
from sepset.estimators.naive.tallies import Tally
from sepset.formats.native.entries import Entry, plain
from sepset.model.normal_gamma import NormalInverseGamma
from sepset.model.variable import Variable, distinct_names

_PARTS = ("mean", "precision", "shape", "rate")


def document(fit: Fitted, settings: Sequence[str]) -> dict[str, Any]:
    tally, width, names, closed, headings = fit.learned
    return {
        "settings": {name: _setting(fit.settings[name]) for name in settings},
        "classes": tally.classes.tolist(),
        "closed": closed,
        "width": width,
        "names": names,
        "tally": tally.document(),
        **({"headings": headings} if headings else {}),
    }


def read_settings(entry: Entry, names: Sequence[str]) -> dict[str, Any]:
    entry.members(names)
    return {name: _read_setting(entry[name]) for name in names}


def read_learned(entry: Entry, read_tally: Callable[[Entry, Labels, int], Tally]) -> Learned:
    width = entry["width"].whole(1, 2**31 - 1)
    names = None if entry["names"].is_null else _names(entry["names"], width)
    tally = read_tally(entry["tally"], _classes(entry["classes"]), width)
    listed = entry.members().get("headings")
    headings = None if listed is None else tuple(h.of_type(str) for h in listed.listed(width))
    return Learned(tally, width, names, entry["closed"].of_type(bool), headings)


def read_variable(name: str, entry: Entry) -> Variable:
    try:
        return Variable(name, [state.state() for state in entry.listed()])
    except ModelError as error:
        raise entry.fault(f"is no list of categories: {error}") from None


def _setting(value: Any) -> dict[str, Any] | None:
    if value is None:
        return None
    if isinstance(value, ExpertTable):
        return {"kind": "table", **_table(value)}
    if isinstance(value, NormalInverseGamma):
        return {"kind": "normal", **{part: _setting(getattr(value, part)) for part in _PARTS}}
    if hasattr(value, "items"):
        return {"kind": "mapping", "items": [[plain(key), float(p)] for key, p in value.items()]}
    if np.ndim(value):
        return {"kind": "numbers", "numbers": np.asarray(value, float)}
    return {"kind": "value", "value": plain(np.asarray(value).item())}


def _read_setting(entry: Entry) -> Any:
    return None if entry.is_null else entry.chosen(_READERS)(entry)


def _table(table: ExpertTable) -> dict[str, Any]:
    return {
        "family": table.family,
        "classes": table.classes.tolist(),
        "names": table.names,
        "numbers": table.numbers,
        "strength": plain(table.strength),
        "states": [list(map(plain, variable.states)) for variable in table.variables],
    }


def _read_table(entry: Entry) -> ExpertTable:
    names, states = _names(entry["names"]), entry["states"].listed()
    strength = None if entry["strength"].is_null else entry["strength"].number()
    if len(states) not in (0, len(names)) or not (strength is None or 0 < strength < np.inf):
        raise entry.fault("has categories or a strength that fit no table")
    family, classes = entry["family"].of_type(str), _classes(entry["classes"])
    variables = tuple(map(read_variable, names, states))
    return ExpertTable(family, classes, names, _numbers(entry), strength, variables)


def _read_normal(entry: Entry) -> NormalInverseGamma:
    try:
        return NormalInverseGamma(*(_read_setting(entry[part]) for part in _PARTS))
    except ModelError as error:
        raise entry.fault(f"is no prior: {error}") from None


def _read_mapping(entry: Entry) -> dict[Any, float]:
    pairs = (item.listed(2) for item in entry["items"].listed())
    return {key.state(): value.number() for key, value in pairs}


def _numbers(entry: Entry) -> Any:
    return entry["numbers"].reals((None,) * len(entry["numbers"]["shape"].listed()))


def _names(entry: Entry, count: int | None = None) -> tuple[str, ...]:
    try:
        return distinct_names([name.of_type(str) for name in entry.listed(count)], "the features")
    except ModelError as error:
        raise entry.fault(f"is no list of names: {error}") from None


def _classes(entry: Entry) -> Labels:
    listed = [label.state() for label in entry.listed()]
    try:
        classes = coded_labels(listed)[0]
    except DataError as error:
        raise entry.fault(f"is no list of classes: {error}") from None
    if not listed or classes.tolist() != listed:
        raise entry.fault("must list the classes once each, in order")
    return classes


_READERS: dict[str, Callable[[Entry], Any]] = {
    "value": lambda entry: entry["value"].state(),
    "numbers": _numbers,
    "mapping": _read_mapping,
    "table": _read_table,
    "normal": _read_normal,
}
