"""Whatever a `.sepset` file holds."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar

from sepset import formats
from sepset.formats.native.entries import Entry
from sepset.formats.native.mixed import NETWORK, Supplier, read_mixed
from sepset.formats.native.models import READERS
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Fit
from sepset.storage import discrete, mixed

Held: TypeAlias = formats.AnyModel | Fit | MixedFit
Estimator = TypeVar("Estimator")


def load_native(
    path: formats.PathLike, supplier: Supplier, read_estimator: Callable[[Entry], Estimator]
) -> Held | Estimator:
    readers: dict[str, Any] = {
        **READERS,
        "estimator": read_estimator,
        discrete.KIND: discrete.read_fit,
        NETWORK: partial(read_mixed, supplier=supplier),
        mixed.KIND: partial(mixed.read_fit, supplier=supplier),
    }
    with formats.opened_native(path) as entry:
        held: Held | Estimator = entry.chosen(readers)(entry)
        return held
