"""A function that sees its outside NumPy arrays through new views.

JAX 0.10 remembers, by an array's identity, the precision in which it was first traced, and fails
on it in the other. A user's work in 32 bits would break ours, and ours would break theirs.
"""

from contextlib import suppress
from copy import copy
from functools import partial
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numpyro.distributions import Distribution
from numpyro.primitives import Messenger


def isolated(function: Any) -> Any:
    """The helpers in its own module are followed too."""
    if isinstance(function, Distribution):
        vars(same := copy(function)).update(
            {n: isolated(_viewed(v)) for n, v in vars(function).items()}
        )
        return same
    if isinstance(function, Messenger):
        handler = copy(function)
        handler.fn = isolated(function.fn)
        return handler
    if isinstance(function, partial):
        keywords = {name: _viewed(value) for name, value in function.keywords.items()}
        return partial(isolated(function.func), *map(_viewed, function.args), **keywords)
    return _Module(function.__globals__).own(function) if _is_function(function) else function


class _Module:
    def __init__(self, names: dict[str, Any]) -> None:
        self._theirs, self._ours, self._made = names, dict(names), dict[Any, Any]()
        self._ours.update({name: self.own(value) for name, value in self._ours.items()})

    def own(self, value: Any) -> Any:
        if not _is_function(value) or value.__globals__ is not self._theirs:
            return _viewed(value)
        return self._made.get(value) or self._rebuilt(value)

    def _rebuilt(self, old: Any) -> Any:
        cells = tuple(CellType() for _ in old.__closure__ or ())
        defaults = tuple(map(_viewed, old.__defaults__ or ()))
        new = self._made[old] = FunctionType(old.__code__, self._ours, None, defaults, cells)
        new.__kwdefaults__ = old.__kwdefaults__
        vars(new).update(vars(old))
        for cell, theirs in zip(cells, old.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is empty.
                cell.cell_contents = self.own(theirs.cell_contents)
        return new


def _is_function(value: Any) -> bool:
    return type(value) is FunctionType


def _viewed(value: Any) -> Any:
    return value.view() if type(value) is np.ndarray else value
