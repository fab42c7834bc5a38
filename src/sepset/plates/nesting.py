"""A product with some variables integrated out, written with each integral as far in as it goes."""

from collections.abc import Sequence, Set

from sepset.graph.search import across_scopes, reachable
from sepset.plates.expression import Density, Expectation, Expression, Product, Sum


def pieces(densities: Sequence[Density], unknown: Set[str]) -> list[list[Density]]:
    """The sets of densities that unknown variables tie together, each in the order given."""
    scopes = [[name for name in (*d.names, *d.given) if name in unknown] for d in densities]
    scopes_of: dict[str, list[list[str]]] = {}
    for scope in scopes:
        for name in scope:
            scopes_of.setdefault(name, []).append(scope)
    step = across_scopes(scopes_of, frozenset())
    found: list[list[Density]] = []
    piece_of: dict[str, list[Density]] = {}
    for density, scope in zip(densities, scopes, strict=True):
        if scope and scope[0] in piece_of:
            piece_of[scope[0]].append(density)
        else:
            found.append([density])
            piece_of |= dict.fromkeys(reachable(scope, step), found[-1])
    return found


def integrated(densities: Sequence[Density], unknown: Set[str], discrete: Set[str]) -> Expression:
    """Each unknown has its own density among `densities`, which come parents first."""
    factors = [_integrated_piece(piece, unknown, discrete) for piece in pieces(densities, unknown)]
    factors.sort(key=lambda factor: isinstance(factor, Sum))
    return factors[0] if len(factors) == 1 else Product(tuple(factors))


def _integrated_piece(
    piece: Sequence[Density], unknown: Set[str], discrete: Set[str]
) -> Expression:
    if len(piece) == 1:
        return piece[0]
    outer = _outermost(piece, unknown, discrete)
    inner = unknown - set(outer.names)
    if outer.names[0] not in discrete:
        return Expectation(outer, integrated([d for d in piece if d != outer], inner, discrete))
    body = integrated(piece, inner, discrete)
    if isinstance(body, Sum):
        return Sum(outer.names + body.names, body.body)
    return Sum(outer.names, body)


def _outermost(piece: Sequence[Density], unknown: Set[str], discrete: Set[str]) -> Density:
    """The first of those that split the rest most evenly.

    A sum can go anywhere, but an expectation only inside all that its density depends on.
    """

    def most_left_together(density: Density) -> int:
        rest = unknown - set(density.names)
        return max(sum(d.names[0] in rest for d in part) for part in pieces(piece, rest))

    own = (density for density in piece if density.names[0] in unknown)
    ready = (d for d in own if d.names[0] in discrete or unknown.isdisjoint(d.given))
    return min(ready, key=most_left_together)
