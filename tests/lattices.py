"""Random grid models, for what needs loops."""

import numpy as np

import sepset as sp


def potts(side, states, strength, seed, zeros=0.0):
    """Each edge favours or shuns agreement. `zeros` is the share of forbidden entries."""
    random = np.random.default_rng(seed)
    names = np.array([f"v{i}" for i in range(side * side)]).reshape(side, side)
    edges = [*zip(names[:-1].flat, names[1:].flat, strict=True)]
    edges += zip(names[:, :-1].flat, names[:, 1:].flat, strict=True)
    tables = np.exp(random.uniform(-strength, strength, (len(edges), 1, 1)) * np.eye(states))
    allowed = random.random(tables.shape) >= zeros
    planted = dict(zip(names.flat, random.integers(states, size=names.size), strict=True))
    for table, (a, b) in zip(allowed, edges, strict=True):
        table[planted[a], planted[b]] = True
    return sp.MarkovNetwork(
        dict.fromkeys(names.flat, range(states)),
        sp.Factor.many(edges, tables * allowed),
        sp.Factor.many(names.ravel(), np.exp(random.uniform(-1, 1, (names.size, states)))),
    )


def pigeonhole(holes):
    """One more pigeon than holes, and no two in one: impossible, though no one table says so."""
    names = [f"pigeon{i}" for i in range(holes + 1)]
    pairs = [(a, b) for i, a in enumerate(names) for b in names[:i]]
    return sp.MarkovNetwork(
        dict.fromkeys(names, range(holes)), sp.Factor.many(pairs, 1 - np.eye(holes))
    )
