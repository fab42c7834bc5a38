"""The keyword arguments that a model function is trained on."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from sepset.errors import DataError, ModelError, suggest
from sepset.model.isolation import isolated

_NOT_KEYWORDS = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Call(NamedTuple):
    """Arrays of numbers are NumPy's, in 64 bits."""

    function: Callable[..., Any]
    data: Mapping[str, Any]
    constants: Mapping[str, Any]

    def with_data(self, changed: Mapping[str, Any]) -> "Call":
        return self._replace(data={**self.data, **changed})

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: value for name, value in self.data.items() if isinstance(value, np.ndarray)}


def call_of(function: Any, data: Any, constants: Mapping[str, Any] | None) -> Call:
    if not callable(function):
        raise ModelError(f"a NumPyro model is a function, not {type(function).__name__}")
    constants, signature = dict(constants or {}), inspect.signature(function)
    own = [name for name, p in signature.parameters.items() if p.kind not in _NOT_KEYWORDS]
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    if not isinstance(data, Mapping):
        data = _columns(data, None if takes_any else own)
    for name in [] if takes_any else [*data, *constants]:
        if name not in own:
            raise DataError(f"the model has no argument {name!r}; {suggest(name, own)}")
    for name in data.keys() & constants.keys():
        raise DataError(f"{name!r} is both in the data and among the constants")
    try:
        signature.bind(**data, **constants)
    except TypeError as error:
        raise DataError(f"the data does not fit the model's arguments: {error}") from None
    # A short list is more likely a setting, such as the widths of layers.
    rows = max((len(v) for v in data.values() if isinstance(v, list) or _is_array(v)), default=0)
    data = {n: _array(v) if isinstance(v, list) and len(v) == rows else v for n, v in data.items()}
    parts = ({name: plain(value) for name, value in part.items()} for part in (data, constants))
    return Call(isolated(function), *parts)


def plain(value: Any) -> Any:
    if _is_array(value):
        return _array(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _columns(frame: Any, wanted: list[str] | None) -> dict[str, Any]:
    try:
        table = nw.from_native(frame, eager_only=True)
    except TypeError:
        raise DataError(
            f"the data is a dict of the model's arguments or a frame, not {type(frame).__name__}"
        ) from None
    return {n: table[n].to_numpy() for n in table.columns if wanted is None or n in wanted}


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and bool(getattr(value, "shape", ()))


def _array(value: Any) -> Any:
    """Anything but numbers is left as it is."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "US":
            return list(value)
        return array.astype({"b": bool, "i": np.int64, "u": np.int64}.get(array.dtype.kind, float))
    except (TypeError, ValueError):
        return list(value)
