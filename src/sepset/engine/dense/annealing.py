"""Local search on a tree of contractions, by simulated annealing.

A move turns ((kept, moved), other) into ((kept, other), moved). That changes one tensor, so it is
priced from four scopes. Moves reach trees that no elimination order gives, such as one that
multiplies two small products in place of building a large one factor by factor.
"""

from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Ints, Records
from sepset.engine.part import Part
from sepset.engine.steps import add_leaf, contract, new_builder, size_of
from sepset.engine.tree import Tree
from sepset.jit import hot, inlined, kernel

MOST_AXES = 64

_ENTRY_PRICE = 3.0  # As in `tree.price`.


class _Search(NamedTuple):
    """The last tensor is scratch space, for the one that a move would make."""

    children: Ints
    """(tensors, 2)"""
    maximise: Flags
    axes: Ints
    scopes: np.ndarray
    entries: Floats
    operations: Floats
    sizes: Ints
    marks: Ints
    """(variables + 1,) Each one's last stamp, and then the newest stamp."""


@kernel
def replayed(part: Part, maximised: Flags, steps: Records) -> Tree:
    """The tree that pairs the tensors as `steps` do. Their part may have had more states."""
    leaves = len(part.source)
    builder = new_builder(part.sizes, maximised, leaves + len(steps), MOST_AXES, 0)
    for leaf in range(leaves):
        add_leaf(builder, part, leaf)
    for index in range(len(steps)):
        step = steps[index]
        contract(builder, step.a, step.b, leaves + index, step.maximise)
    return Tree(builder.tensors, builder.scopes, size_of(builder.tensors, leaves))


def annealed(tree: Tree, part: Part, temperatures: Floats, seed: int) -> Records:
    """Steps for `replayed`, after one sweep of moves at each temperature."""
    tensors, leaves = np.append(tree.tensors, tree.tensors[-1:]), len(part.source)
    if len(tree.tensors) == leaves:
        return tree.tensors[leaves:]
    scopes = np.zeros((len(tensors), MOST_AXES), np.int32)
    scopes[:-1, : tree.scopes.shape[1]] = tree.scopes[: len(tree.tensors)]
    search = _Search(
        np.stack([tensors["a"], tensors["b"]], axis=1).astype(np.int64),
        tensors["maximise"].copy(),
        tensors["axes"].astype(np.int64),
        scopes,
        tensors["entries"].copy(),
        tensors["entries"] * tensors["terms"],
        part.sizes,
        np.zeros(len(part.sizes) + 1, np.int64),
    )
    order = np.empty(len(tree.tensors) - leaves, np.int64)
    _anneal(search, temperatures, seed, order)
    order = order[::-1]
    number = np.arange(len(tensors))
    number[order] = leaves + np.arange(len(order))
    steps = tensors[order]
    steps["a"], steps["b"] = number[search.children[order]].T
    return steps


@kernel
def _anneal(search: _Search, temperatures: Floats, seed: int, order: Ints) -> None:
    """`order` receives the steps, each before those below it."""
    root = len(search.axes) - 2
    leaves, noise = root + 1 - len(order), np.uint64(seed)
    for temperature in temperatures:
        noise = _sweep(search, leaves, temperature, noise)
    # The stack of steps still to be listed grows down from the end of `order`.
    order[-1], top = root, len(order) - 1
    for position in range(len(order)):
        step = order[top]
        order[position], top = step, top + 1
        for side in range(2):
            if search.children[step, side] >= leaves:
                top -= 1
                order[top] = search.children[step, side]


@hot
def _sweep(search: _Search, leaves: int, temperature: float, noise: np.uint64) -> np.uint64:
    children, scratch = search.children, len(search.axes) - 1
    for parent in range(leaves, scratch):
        noise = noise * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        bits = np.int64(noise >> np.uint64(32))
        side, turn = bits >> 31, bits >> 30 & 1
        side ^= children[parent, side] < leaves
        child, other = children[parent, side], children[parent, 1 - side]
        # Sums stay below maxima.
        if child < leaves or search.maximise[child] != search.maximise[parent]:
            continue
        kept, moved = children[child, turn], children[child, 1 - turn]
        below, above = _try(search, parent, kept, moved, other)
        before = search.operations[child] + search.operations[parent]
        before += _ENTRY_PRICE * search.entries[child]
        ratio = (below + above + _ENTRY_PRICE * search.entries[scratch]) / before
        if ratio <= 1 or np.log(ratio) < -temperature * np.log((bits % 2**30 + 1) / 2**30):
            children[child, 1 - turn], children[parent, 1 - side] = other, moved
            search.operations[child], search.operations[parent] = below, above
            search.axes[child], search.entries[child] = search.axes[-1], search.entries[-1]
            for axis in range(search.axes[child]):
                search.scopes[child, axis] = search.scopes[scratch, axis]
    return noise


@inlined
def _try(search: _Search, parent: int, kept: int, moved: int, other: int) -> tuple[float, float]:
    """Contract `kept` with `other` into the scratch tensor. Returns both steps' operations."""
    scopes, marks, sizes = search.scopes, search.marks, search.sizes
    scratch, axes, entries, below = len(scopes) - 1, 0, 1.0, 1.0
    marks[-1] += 2
    stamp = marks[-1]
    for tensor in (parent, moved):
        for axis in range(search.axes[tensor]):
            marks[np.uint32(scopes[tensor, axis])] = stamp
    for tensor in (kept, other):
        for axis in range(search.axes[tensor]):
            variable = np.uint32(scopes[tensor, axis])
            mark = marks[variable]
            marks[variable] = stamp + 1
            below *= sizes[variable] if mark <= stamp else 1
            entries *= sizes[variable] if mark == stamp else 1
            scopes[scratch, min(axes, MOST_AXES - 1)] = variable
            axes += mark == stamp
    above = entries
    for axis in range(search.axes[moved]):
        variable = np.uint32(scopes[moved, axis])
        above *= sizes[variable] if marks[variable] == stamp else 1
    search.axes[scratch], search.entries[scratch] = axes, entries
    return below, above if axes < MOST_AXES else np.inf
