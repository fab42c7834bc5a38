"""A plan that fits the limits: a good tree, and the variables to slice it on.

Times are estimates for one core, from counts of operations. No choice here looks at a clock or
at the number of threads, so an answer is the same on every run.
"""

import math
from typing import NamedTuple

import numpy as np

from sepset.arrays import Flags, Floats, Ints
from sepset.engine.dense.annealing import annealed, replayed
from sepset.engine.factors import MAXIMISED, Roles
from sepset.engine.part import Part
from sepset.engine.single import PATIENCE, bytes_needed, fits
from sepset.engine.tree import Size, Tree, cheap_tree, is_heavy, price, tree_below
from sepset.errors import TooLarge
from sepset.limits import Limits, too_large, too_slow

LIGHT = 5e7  # In `tree.price`. A lighter plan that fits is not worth a second look.

_PASS_SECONDS = 0.6e-9  # For each unit of a tree's price.
_SLICE_SECONDS, _TENSOR_SECONDS, _FRESH_BYTE_SECONDS = 100e-6, 60e-9, 0.15e-9
_MOVE_SECONDS = 35e-9
_ORDERING_SHARE, _ANNEALING_SHARE = 0.1, 0.2  # Of the run that they shorten.
_SHARE_OF_LIMIT, _SEARCH_SECONDS = 0.005, (0.2, 5.0)  # So that a refusal is quick too.
_FIRST_SWEEPS, _LONGEST_ROUND = 50, 0.5
_HOT, _COLD = 0.4, 0.06
_CACHED_BYTES = 16e6
_STEP_BYTES = 28.0  # The offsets of one column, one row and one term.
_NEARLY_FREE = 1.25  # A smaller workspace wins this much work back in the caches.
_HEAVIEST = 4096  # Only this many steps are looked at in choosing a variable.


class Demand(NamedTuple):
    """What will be done with each slice."""

    passes: float
    """Its time, in forward passes."""
    gradients: bool = True
    """Whether it takes a second number for each entry."""
    answer: int = 0
    """The entries of its answer."""
    eager: bool = True
    """Whether to slice a plan that fits, where that is no slower."""
    runs: float = 1.0
    """How often it is run."""


class Plan(NamedTuple):
    part: Part
    """The whole, before slicing."""
    roles: Roles
    demand: Demand
    tree: Tree
    """That of one slice."""
    sliced: tuple[int, ...] = ()

    @property
    def slices(self) -> int:
        """How many, with any that zeros rule out."""
        return math.prod(int(self.part.sizes[variable]) for variable in self.sliced)

    @property
    def memory(self) -> float:
        """Bytes, for one slice at a time."""
        return bytes_needed(self.tree.size, 1) - self._spared

    @property
    def seconds(self) -> float:
        each = self.demand.passes * _PASS_SECONDS * price(self.tree.size)
        each += _SLICE_SECONDS + _TENSOR_SECONDS * len(self.tree.tensors)
        each += _PASS_SECONDS * self.demand.answer
        return self.demand.runs * self.slices * each + _FRESH_BYTE_SECONDS * self.memory

    @property
    def maximised(self) -> Flags:
        flags: Flags = self.roles & MAXIMISED == MAXIMISED
        return flags

    @property
    def one_slice(self) -> Part:
        """The shape of every slice, before zeros are followed up."""
        sizes = self.part.sizes.copy()
        sizes[list(self.sliced)] = 1
        return narrowed(self.part, sizes, self.part.kept)

    def following(self, tree: Tree, part: Part) -> Tree:
        """The steps of `tree`, on a slice."""
        return replayed(part, self.maximised, tree.tensors[len(part.source) :])

    def fits(self, budget: float) -> bool:
        return fits(self.tree.size, 1, budget + self._spared)

    def within(self, limits: Limits) -> bool:
        quick = not self.sliced and not is_heavy(self.tree, LIGHT)
        return self.fits(limits.memory) and (quick or self.seconds <= limits.seconds)

    def refusal(self, work: str, limits: Limits) -> TooLarge:
        if not self.fits(limits.memory):
            return too_large(work, self.memory, limits.memory, math.inf)
        whole = self._replace(tree=self.following(self.tree, self.part)) if self.sliced else self
        return too_slow(work, self.seconds, whole.memory, limits, whole.seconds <= limits.seconds)

    @property
    def _spared(self) -> float:
        return 0.0 if self.demand.gradients else 8 * self.tree.size.entries


def planned(part: Part, roles: Roles, demand: Demand, limits: Limits) -> Plan:
    """The quickest plan found that fits in memory; or an unsliced one, if none does."""
    plan = Plan(part, roles, demand, tree_below(part, roles, PATIENCE, LIGHT))
    heavy = is_heavy(plan.tree, LIGHT)
    if not len(plan.tree.tensors) or (not heavy and plan.fits(limits.memory)):
        return plan
    search = float(np.clip(_SHARE_OF_LIMIT * limits.seconds, *_SEARCH_SECONDS))
    if heavy:
        patience = min(_ORDERING_SHARE * plan.seconds, search / 4) * 2e9 / price(plan.tree.size)
        plan = _annealed(plan._replace(tree=cheap_tree(part, roles, patience)), search / 2)
    return _sliced(plan, limits, search / 2)


def narrowed(part: Part, sizes: Ints, kept: Ints) -> Part:
    """The same leaves over fewer states. Some may be left with no axes."""
    scopes = part.scopes[: part.scope_start[-1]]
    stays = sizes[scopes] > 1
    scope_start = np.append(0, np.cumsum(stays))[part.scope_start]
    return part._replace(sizes=sizes, kept=kept, scope_start=scope_start, scopes=scopes[stays])


def _annealed(plan: Plan, most_seconds: float, share: float = _ANNEALING_SHARE) -> Plan:
    """Ever longer rounds, each from the best tree so far, while they are cheap beside the run."""
    part, spent, sweeps = plan.one_slice, 0.0, _FIRST_SWEEPS
    sweep = _MOVE_SECONDS * (len(plan.tree.tensors) - len(part.source) + 1)
    while (spent := spent + sweeps * sweep) < min(share * plan.seconds, most_seconds):
        temperatures = 1 / np.linspace(1 / _HOT, 1 / _COLD, sweeps)
        steps = annealed(plan.tree, part, temperatures, int(spent / sweep) + len(plan.sliced))
        tree = replayed(part, plan.maximised, steps)
        if price(tree.size) < price(plan.tree.size):
            plan = plan._replace(tree=tree)
        sweeps *= 2 if 2 * sweeps * sweep < _LONGEST_ROUND else 1
    return plan


def _sliced(whole: Plan, limits: Limits, search: float) -> Plan:
    """Slice until the plan fits, and on while that is nearly free: threads can then share it."""
    plan, tensors, budget = whole, len(whole.tree.tensors), limits.memory
    least = Size(0.0, tensors, 1.0, _STEP_BYTES * (tensors - len(whole.part.source)))
    if not fits(least, 1, budget):  # Even with every tensor cut down to one number.
        return whole
    while not plan.fits(budget):
        if (thinner := _sliced_once_more(plan)) is None:
            return whole
        plan = _annealed(thinner, search / max(16, len(thinner.sliced) ** 1.5), 0.05)
    quickest = plan.seconds
    while plan.demand.eager and plan.memory > _CACHED_BYTES:
        thinner = _sliced_once_more(plan)
        if thinner is None or thinner.seconds > min(_NEARLY_FREE * quickest, limits.seconds):
            break
        plan, quickest = thinner, min(quickest, thinner.seconds)
    return plan


def _sliced_once_more(plan: Plan) -> Plan | None:
    """On the variable that adds least work for the memory that it saves."""
    tree, sizes = plan.tree, plan.part.sizes
    in_entries, in_operations = _loads(plan)
    # A maximum of sums is not a sum of maxima, so only maximised variables split one.
    choices = np.flatnonzero(in_entries * (plan.maximised if plan.maximised.any() else 1))
    if not len(choices):
        return None
    saved = 1 - 1 / sizes[choices]
    entries = tree.size.entries - saved * in_entries[choices]
    operations = tree.size.operations - saved * in_operations[choices]
    overhead = _SLICE_SECONDS / _PASS_SECONDS / plan.demand.passes
    growth = sizes[choices] * (operations + 3 * entries + overhead) / (price(tree.size) + overhead)
    scores = np.log(growth * 1.01) / np.maximum(np.log(tree.size.entries / entries), 1e-15)
    plan = plan._replace(sliced=(*plan.sliced, int(choices[np.argmin(scores)])))
    return plan._replace(tree=plan.following(tree, plan.one_slice))


def _loads(plan: Plan) -> tuple[Floats, Floats]:
    """(variables,) The entries of the tensors that have each one, and the steps' operations."""
    tensors, n = plan.tree.tensors, len(plan.roles)

    def scopes(indices: Ints) -> Ints:
        present = np.arange(plan.tree.scopes.shape[1]) < tensors["axes"][indices, None]
        return np.where(present, plan.tree.scopes[indices], n)

    def load(variables: Ints, amounts: Floats) -> Floats:
        spread = np.repeat(amounts, variables.shape[1])
        return np.bincount(variables.ravel(), spread, n + 1)[:n].astype(float)

    operations = tensors["entries"] * tensors["terms"]
    largest = np.argsort(-tensors["entries"], kind="stable")[:_HEAVIEST]
    steps = np.argsort(-operations, kind="stable")[:_HEAVIEST]
    both = np.sort(np.hstack([scopes(tensors["a"][steps]), scopes(tensors["b"][steps])]))
    both[:, 1:][both[:, 1:] == both[:, :-1]] = n
    return load(scopes(largest), tensors["entries"][largest]), load(both, operations[steps])
