"""Models with loops, zeros or several modes, small enough for the exact engine to check."""

import itertools

import numpy as np

import sepset as sp


def ising(pairs, couplings, fields):
    names = [f"x{i}" for i in range(len(fields))]
    agree = np.array([[1.0, -1.0], [-1.0, 1.0]])
    return sp.MarkovNetwork(
        dict.fromkeys(names, (0, 1)),
        *(sp.Factor([name], np.exp([-h, h])) for name, h in zip(names, fields, strict=True)),
        *(
            sp.Factor([names[a], names[b]], np.exp(j * agree))
            for (a, b), j in zip(pairs, np.broadcast_to(couplings, len(pairs)), strict=True)
        ),
    )


def grid_pairs(side):
    cells = np.arange(side * side).reshape(side, side)
    across, down = (cells[:, :-1], cells[:, 1:]), (cells[:-1], cells[1:])
    return [pair for a, b in (across, down) for pair in zip(a.flat, b.flat, strict=True)]


def spin_glass(side=6, strength=1.0):
    random, pairs = np.random.default_rng(0), grid_pairs(side)
    return ising(pairs, random.normal(0, strength, len(pairs)), random.normal(0, 0.3, side * side))


def two_modes(count=14):
    """All agree, with odds of about 3 to 1, and no small block can cross to the other side."""
    return ising(list(itertools.combinations(range(count), 2)), 0.6, np.full(count, 0.04))


def locked(count=10):
    """Zeros make every pair equal, so only three assignments are possible."""
    names = [f"x{i}" for i in range(count)]
    return sp.MarkovNetwork(
        dict.fromkeys(names, (0, 1, 2)),
        *(sp.Factor([name], [1.0, 1.05, 1.1]) for name in names),
        *(sp.Factor(pair, np.eye(3)) for pair in itertools.combinations(names, 2)),
    )


def colouring(count, colours):
    """Every pair differs."""
    names = [f"x{i}" for i in range(count)]
    differ = (sp.Factor(pair, 1 - np.eye(colours)) for pair in itertools.combinations(names, 2))
    return sp.MarkovNetwork(dict.fromkeys(names, range(colours)), *differ)


def flat(marginals, field="probs"):
    """Every state's probability, or its standard error."""
    beliefs = marginals.values()
    if field == "errors":
        return np.concatenate([list(belief.errors.values()) for belief in beliefs])
    return np.concatenate([belief.probs for belief in beliefs])
