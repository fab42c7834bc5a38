"""Finding a graph from data, testing one against data, and saying how much doubt remains."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sepset.graph import EquivalenceClass
    from sepset.learning.structure.found import Structure
    from sepset.learning.structure.knowledge import Knowledge
    from sepset.structure.classes import compare, equivalence_class
    from sepset.structure.scoring import score
    from sepset.structure.searching import columns, search
    from sepset.structure.strengths import Strengths, bootstrap
    from sepset.structure.testing import check, independence, pc

# They need pandas and Numba, so each waits until it is named.
_MODULES = {
    "graph": ("EquivalenceClass",),
    "learning.structure.found": ("Structure",),
    "learning.structure.knowledge": ("Knowledge",),
    "structure.classes": ("compare", "equivalence_class"),
    "structure.scoring": ("score",),
    "structure.searching": ("columns", "search"),
    "structure.strengths": ("Strengths", "bootstrap"),
    "structure.testing": ("check", "independence", "pc"),
}

__all__ = [
    "EquivalenceClass",
    "Knowledge",
    "Strengths",
    "Structure",
    "bootstrap",
    "check",
    "columns",
    "compare",
    "equivalence_class",
    "independence",
    "pc",
    "score",
    "search",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"sepset.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
