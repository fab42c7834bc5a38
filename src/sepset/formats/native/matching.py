"""Whether a model that is handed back has the nodes and the numbers that a file has."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.model.continuous import Input, Parameter, Random
from sepset.model.gaussian import LinearGaussian, Lines
from sepset.model.mixed import AnyNode, MixedModel
from sepset.model.nodes import Node
from sepset.model.noisy import NoisyMax
from sepset.model.quantity import Quantity
from sepset.model.variable import State

_ROUNDING = 1e-9


class Profile(NamedTuple):
    """A node without its distribution."""

    kind: str
    """The name of its class. "Table" stands for noisy and deterministic nodes too."""
    parents: list[str]
    """Sorted, since their order means nothing."""
    states: list[State]
    shape: tuple[int, ...] = ()
    columns: Sequence[str] = ()
    per: str | None = None
    whole: bool = False


def profile_of(model: MixedModel, node: AnyNode) -> Profile:
    parents, variable = sorted(node.parents), model.variables.get(node.name)
    states = list(variable.states) if variable else []
    if isinstance(node, Node | LinearGaussian):
        return Profile("Table" if states else "LinearGaussian", parents, states)
    kind = next(kind.__name__ for kind in (Input, Parameter, Random) if isinstance(node, kind))
    form = model.forms.get(node.name)
    shape = form.shape if form else getattr(variable, "shape", ())
    columns = list(variable.columns) if isinstance(variable, Quantity) else []
    return Profile(kind, parents, states, shape, columns, node.per, bool(form and form.whole))


def differs(name: str, how: str) -> ModelError:
    return ModelError(f"the model is not the one that was saved: {name!r} {how}")


def check_profiles(stored: Mapping[str, Profile], handed: MixedModel) -> None:
    own = {node.name: profile_of(handed, node) for node in handed.nodes}
    for name in (*stored, *own):
        if name not in own or name not in stored:
            raise differs(name, f"is in the {'model' if name in own else 'file'} alone")
    for name, profile in stored.items():
        for part, here, saved in zip(Profile._fields, own[name], profile, strict=True):
            if repr(here) != repr(saved):  # The states 1 and True are not the same.
                raise differs(name, f"has {part}={here!r:.200}, but the file has {saved!r:.200}")


def check_numbers(stored: MixedModel, handed: MixedModel) -> None:
    """A prior that takes its scale from data stands for whichever the file has."""
    for name, own in handed.conditionals.items():
        if isinstance(own, Lines) and own.unscaled and stored.has_prior(name):
            continue
        here, saved = _numbers(handed, name), _numbers(stored, name)
        if len(here) != len(saved) or not all(map(_close, here, saved)):
            raise differs(name, "has other numbers, or another prior, than in the file")


def _numbers(model: MixedModel, name: str) -> list[Any]:
    """All of a node's, with its parents in sorted order."""
    if not isinstance(node := model.node(name), Node):
        return _line_numbers(model.conditionals[name])
    parents, order = model.parents_of(node), _order(node.parents)
    if isinstance(node, NoisyMax):
        leak, *causes = node.rows(parents)
        return [node.parameters(parents).ranks, *leak, *(part for i in order for part in causes[i])]
    table, experience = model.conditionals[name], node.experience(parents)
    experience = np.zeros(table.shape[:-1]) if experience is None else experience
    return [table.transpose(*order, -1), experience.transpose(order)]


def _line_numbers(lines: Lines) -> list[Floats]:
    axes, terms = _order(lines.discrete), [0, *(1 + i for i in _order(lines.continuous))]
    arrays = [lines.coefficients[..., terms], lines.sd]
    if (prior := lines.prior) is not None:
        root = prior.root[..., terms]
        sizes = np.linalg.norm(root, axis=-2, keepdims=True)
        # Shifted, because a correlation of 0 may come out as rounding error.
        arrays += [prior.shape, sizes, 2 + (root / sizes).swapaxes(-1, -2) @ (root / sizes)]
    return [array.transpose([*axes, *range(len(axes), array.ndim)]) for array in arrays]


def _order(names: Sequence[str]) -> list[int]:
    return sorted(range(len(names)), key=names.__getitem__)


def _close(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and np.allclose(a, b, _ROUNDING, 0)
