"""How the hidden variables of a pattern of gaps are integrated out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sepset.errors import TooLarge
from sepset.inference.traced.sites import Sites

MOST_COMBINATIONS = 2**14
_MOST_WEIGHTED = 4  # Entries. With more, weights cost more precision than even points gain.


class Pattern(NamedTuple):
    """What a group of rows holds of the modelled variables."""

    seen: frozenset[str]
    gappy: frozenset[str]
    """Seen in some rows or entries."""
    soft: frozenset[str] = frozenset()
    new_groups: frozenset[str] = frozenset()
    """The grouping columns that may hold an unseen group."""

    @property
    def has_evidence(self) -> bool:
        return bool(self.seen or self.gappy or self.soft)


class Plan(NamedTuple):
    """Names are in topological order. A gappy variable with observed descendants is hidden too."""

    pattern: Pattern
    outer: tuple[str, ...]
    """The variables whose densities involve no hidden continuous variable."""
    inner: tuple[str, ...]
    """Those whose densities do. They are integrated for each combination of `kept`."""
    eliminated: tuple[str, ...]
    """Hidden discrete variables that are summed out of `outer` one at a time, in this order."""
    kept: tuple[str, ...]
    """Hidden discrete variables whose combinations are listed."""
    gaussian: tuple[str, ...]
    """Hidden, and integrated in closed form."""
    sampled: tuple[str, ...]
    """Hidden, and integrated by sampling."""
    forward: tuple[str, ...]
    """The targets and their ancestors that have no observed descendant."""

    @property
    def hidden(self) -> tuple[str, ...]:
        return (*self.eliminated, *self.kept, *self.gaussian, *self.sampled)


def planned(
    sites: Sites, pattern: Pattern, targets: Sequence[str] = (), *, summing: bool = False
) -> Plan:
    """With `summing`, discrete ancestors of the targets are summed over where that is free."""
    wanted = _with_ancestors(sites, targets)
    uneven = [name for name in wanted if summing and _needs_weights(sites, name, wanted)]
    around = (sites.family(n) for n in _with_ancestors(sites, uneven) if n not in pattern.seen)
    if sum(math.prod(f.shape) for f in around if f.support is None) > _MOST_WEIGHTED:
        uneven = []
    scored = _with_ancestors(sites, [*pattern.seen, *pattern.gappy, *pattern.soft, *uneven])
    parents = {parent for name in scored for parent in sites.parents(name)}.union(uneven)
    masked = [n for n in scored if n in pattern.gappy - parents and _can_be_masked(sites, n)]
    hidden = [name for name in scored if name not in pattern.seen and name not in masked]
    if summing:
        extra = _summable(sites, wanted, {*scored} - {*masked}, hidden)
        hidden, scored = _ordered(sites, hidden + extra), _ordered(sites, scored + extra)
    discrete = [name for name in hidden if sites.family(name).support is not None]
    numbers = [name for name in hidden if name not in discrete]
    inner = [name for name in scored if {name, *sites.parents(name)}.intersection(numbers)]
    forward = [name for name in wanted if name not in pattern.seen and name not in hidden]
    listed = _scope(sites, inner + (forward if summing else []), discrete)
    kept = _ordered(sites, listed | {name for name in targets if summing and name in discrete})
    outer = [name for name in scored if name not in inner]
    gaussian = _gaussian(sites, numbers, inner)
    return Plan(
        pattern,
        tuple(outer),
        tuple(inner),
        _elimination_order(sites, outer, discrete, kept),
        tuple(kept),
        tuple(gaussian),
        tuple(name for name in numbers if name not in gaussian),
        tuple(forward),
    )


def combinations(sites: Sites, names: Iterable[str]) -> int:
    families = map(sites.family, names)
    return math.prod(len(family.support or ()) ** math.prod(family.shape) for family in families)


def ever_samples(sites: Sites) -> bool:
    """Whether some pattern of gaps would have to be integrated by sampling."""
    names = sites.model.modelled
    parents = {parent for name in names for parent in sites.parents(name)}
    numbers = [name for name in names if name in parents and sites.family(name).support is None]
    return _gaussian(sites, numbers, names) != numbers


def _with_ancestors(sites: Sites, names: Iterable[str]) -> list[str]:
    listed = list(names)
    return _ordered(sites, [*listed, *sites.model.row_graph.ancestors(listed)])


def _ordered(sites: Sites, names: Iterable[str]) -> list[str]:
    chosen = set(names)
    return [name for name in sites.model.modelled if name in chosen]


def _needs_weights(sites: Sites, name: str, wanted: list[str]) -> bool:
    """With no quantile function its draws cannot be spread evenly, but weighted points can."""
    family = sites.family(name)
    is_drawn = not family.has_moments or any(name in sites.parents(other) for other in wanted)
    return is_drawn and not (family.unconstrained is None or family.gaussian or family.invertible)


def _can_be_masked(sites: Sites, name: str) -> bool:
    """A correlated Gaussian array may lack some entries, and any other is all there or all gaps."""
    family = sites.family(name)
    return family.entrywise or not family.gaussian


def _summable(sites: Sites, wanted: list[str], settled: set[str], hidden: list[str]) -> list[str]:
    """As many as can be listed, of those that descend from no continuous unknown."""
    extra: list[str] = []
    settled = settled - {name for name in hidden if sites.family(name).support is None}
    for name in wanted:
        if name not in settled and sites.family(name).support is not None:
            children = set(sites.model.row_graph.children(name)).intersection(wanted)
            small = combinations(sites, [*extra, name]) <= 256
            if children and small and settled.issuperset(sites.parents(name)):
                extra.append(name)
                settled.add(name)
    return extra


def _scope(sites: Sites, names: Iterable[str], among: Iterable[str]) -> set[str]:
    return {member for name in names for member in (name, *sites.parents(name))} & set(among)


def _gaussian(sites: Sites, numbers: Sequence[str], scored: Sequence[str]) -> list[str]:
    chosen: list[str] = []
    for name in numbers:
        involved = (other for other in scored if other == name or name in sites.parents(other))
        if all(sites.is_affine(other, {*chosen, name}) for other in involved):
            chosen.append(name)
    return chosen


def _elimination_order(
    sites: Sites, outer: list[str], discrete: list[str], kept: list[str]
) -> tuple[str, ...]:
    """Greedily, by the size of the table that each step makes."""
    scopes, order = [_scope(sites, [name], discrete) for name in outer], []

    def joined(name: str) -> set[str]:
        return set().union(*(scope for scope in scopes if name in scope))

    _check_size(sites, kept)
    left = [name for name in discrete if name not in kept]
    while left:
        name = min(left, key=lambda name: combinations(sites, joined(name)))
        _check_size(sites, clique := joined(name))
        scopes = [*(scope for scope in scopes if name not in scope), clique - {name}]
        left.remove(name)
        order.append(name)
    return tuple(order)


def _check_size(sites: Sites, names: Iterable[str]) -> None:
    if (count := combinations(sites, listed := _ordered(sites, names))) > MOST_COMBINATIONS:
        raise TooLarge(
            f"summing out {', '.join(listed[:6])}{', ...' * (len(listed) > 6)} together takes "
            f"about 10^{math.log10(count):.0f} terms a row; the limit is {MOST_COMBINATIONS:,}"
        )
