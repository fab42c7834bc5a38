"""A formula rests on structure alone, so it must hold when every node is given a random table."""

import itertools
import math
from dataclasses import replace

import numpy as np
import numpyro.distributions as dist
import pytest

import sepset as sp
from sepset.plates.expression import DATA, Density, Expectation, Product, Ratio, Sum
from sepset.plates.formula import predictive_formula
from sepset.plates.template import Training

NORMAL, COIN = dist.Normal(0, 1), dist.Bernoulli(0.5)


def some(random, names, share):
    return [name for name in names if random.random() < share]


def settings(names):
    return [dict(zip(names, v, strict=True)) for v in itertools.product((0, 1), repeat=len(names))]


class World:
    """Two values for each node, parameters too, so that every integral is a short sum."""

    def __init__(self, random):
        self.parents, self.parameters, self.variables = {}, [], []
        nodes, discrete = [sp.Input("x")], []
        for name in "pqr":
            self.parents[name] = some(random, self.parameters, 0.2)
            nodes.append(sp.Parameter(name, NORMAL, parents=self.parents[name]))
            self.parameters.append(name)
        for name in "abcde":
            kind = random.choice(["table", "coin", "normal"])
            if kind == "table":
                parents = some(random, discrete, 0.6)
                nodes.append(sp.Table(name, [0, 1], sp.Dirichlet(1.0), parents))
                self.parents |= {f"θ_{name}": [], name: [*parents, f"θ_{name}"]}
                self.parameters.append(f"θ_{name}")
            else:
                parents = some(random, ["x", *self.variables], 0.5) + some(random, "pqr", 0.3)
                nodes.append(sp.Random(name, COIN if kind == "coin" else NORMAL, parents=parents))
                self.parents[name] = parents
            discrete += [name] * (kind != "normal")
            self.variables.append(name)
        self.model, self.discrete = sp.BayesianNetwork(*nodes), discrete
        self.tables = {
            name: random.dirichlet([0.7, 0.7], (2,) * len(parents))
            for name, parents in self.parents.items()
        }
        self.axes = ["x", *self.parameters, *self.variables]

    def product(self, names):
        grid = dict(zip(self.axes, np.indices((2,) * len(self.axes), sparse=True), strict=True))
        return math.prod(self.chance(name, grid) for name in names)

    def chance(self, name, values):
        return self.tables[name][tuple(values[v] for v in (*self.parents[name], name))]

    def likelihood(self, row):
        """Of the row's values, with an axis for each parameter."""
        joint = np.broadcast_to(self.product(self.variables), (2,) * len(self.axes))
        chosen = joint[tuple(row.get(name, slice(None)) for name in self.axes)]
        return chosen.sum(axis=tuple(range(len(self.parameters), chosen.ndim)))

    def learn(self, rows):
        self.prior = self.product(self.parameters).reshape((2,) * len(self.parameters))
        posterior = self.prior * math.prod(map(self.likelihood, rows))
        self.posterior = posterior / posterior.sum()

    def value(self, expression, values):
        """A name that is used before it is bound is a KeyError."""
        match expression:
            case Density(names, given) if names[0] in self.parameters:
                table = {(): self.prior, (DATA,): self.posterior}[given]
                index = (values[name] if name in names else slice(None) for name in self.parameters)
                return table[tuple(index)].sum()
            case Density((name,), given):
                assert set(given) == set(self.parents[name])
                return self.chance(name, values)
            case Product(factors):
                return math.prod(self.value(factor, values) for factor in factors)
            case Sum(names, body):
                assert set(names) <= set(self.discrete)
                return sum(self.value(body, values | each) for each in settings(names))
            case Expectation(over, body):
                assert set(over.names).isdisjoint(self.discrete)
                cases = (values | each for each in settings(over.names))
                return sum(self.value(over, case) * self.value(body, case) for case in cases)
            case Ratio(numerator, denominator):
                return self.value(numerator, values) / self.value(denominator, values)


@pytest.mark.parametrize("seed", range(30))
def test_formulas_match_enumeration(seed):
    random = np.random.default_rng(seed)
    world = World(random)

    def row_of(names):
        return {name: random.integers(2) for name in ("x", *names)}

    for _ in range(6):
        seen = some(random, world.variables, 0.8)
        gaps = some(random, seen, 0.15)
        world.learn([row_of(seen), row_of(seen), row_of(n for n in seen if n not in gaps)])
        order = random.permutation(world.variables).tolist()
        targets, given = order[: random.integers(1, 3)], some(random, order[2:], 0.5)
        template = replace(
            world.model._template, training=Training(frozenset(seen), frozenset(gaps))
        )
        formula = predictive_formula(template, targets, given)
        evidence = row_of(given)
        row = row_of(targets) | evidence
        above, below = ((world.posterior * world.likelihood(r)).sum() for r in (row, evidence))
        assert world.value(formula.expression, row) == pytest.approx(above / below, rel=1e-10)
