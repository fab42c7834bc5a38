"""Estimators in `.sepset` files."""

from abc import ABCMeta, abstractmethod
from typing import Any, Self

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from sepset import estimators, formats
from sepset.errors import FormatError
from sepset.estimators.base import NotFitted
from sepset.formats.native.entries import Entry


class Stored(metaclass=ABCMeta):
    def save(self, path: formats.PathLike) -> None:
        """Write the fitted estimator as a `.sepset` file, which `sp.load` reads."""
        try:
            check_is_fitted(self)
        except NotFittedError:
            raise NotFitted.of(self) from None
        if not formats.is_native(path):
            raise FormatError(f"only a {formats.NATIVE} file can hold a {type(self).__name__}")
        formats.write_native(lambda: document_of(self), path)

    @abstractmethod
    def _document(self) -> dict[str, Any]:
        """Its settings and what it learned, as JSON values and NumPy arrays."""

    @classmethod
    @abstractmethod
    def _read(cls, entry: Entry) -> Self:
        """The estimator that `_document` described."""


def document_of(estimator: Stored) -> dict[str, Any]:
    """A user's subclass is saved as the estimator that it extends."""
    name = next(c.__name__ for c in type(estimator).__mro__ if c.__name__ in estimators.MODULES)
    return {"kind": "estimator", "estimator": name, **estimator._document()}


def read_estimator(entry: Entry) -> Stored:
    name = entry.chosen({name: name for name in estimators.MODULES}, "estimator")
    kind: type[Stored] = getattr(estimators, name)
    return kind._read(entry)
