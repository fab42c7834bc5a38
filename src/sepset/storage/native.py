"""Whatever a `.sepset` file holds."""

from functools import partial
from typing import Any, TypeAlias

from sepset import formats
from sepset.formats.native.mixed import NETWORK, Supplier, read_mixed
from sepset.formats.native.models import READERS
from sepset.learning.mixed.result import MixedFit
from sepset.learning.result import Fit
from sepset.storage import discrete, mixed

Held: TypeAlias = formats.AnyModel | Fit | MixedFit


def load_native(path: formats.PathLike, supplier: Supplier) -> Held:
    readers: dict[str, Any] = {
        **READERS,
        discrete.KIND: discrete.read_fit,
        NETWORK: partial(read_mixed, supplier=supplier),
        mixed.KIND: partial(mixed.read_fit, supplier=supplier),
    }
    with formats.opened_native(path) as entry:
        held: Held = entry.chosen(readers)(entry)
        return held
