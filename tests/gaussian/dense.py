"""Conditional-Gaussian networks answered by brute force: a dense normal for each discrete case."""

import itertools

import numpy as np
from scipy import stats
from scipy.special import logsumexp

import sepset as sp


def joint_normal(intercepts, weights, sd):
    """`weights[child, parent]`"""
    spread = np.linalg.inv(np.eye(len(sd)) - weights)
    return spread @ intercepts, (spread * sd**2) @ spread.T


def conditioned(mean, covariance, values):
    """The log density of the values that are not NaN, and the moments given them."""
    seen = ~np.isnan(values)
    if not seen.any():
        return 0.0, mean, covariance
    own = covariance[np.ix_(seen, seen)]
    gain = np.linalg.solve(own, covariance[seen]).T
    log = stats.multivariate_normal.logpdf(values[seen], mean[seen], own)
    return log, mean + gain @ (values - mean)[seen], covariance - gain @ covariance[seen]


class Dense:
    """Discrete variables d0, d1, ... and continuous ones x0, x1, ..., with random numbers."""

    def __init__(self, seed, discrete=4, continuous=5):
        random = np.random.default_rng(seed)
        self.sizes = random.integers(2, 4, discrete)
        self.tables, self.lines, nodes = [], [], []
        for i, size in enumerate(self.sizes):
            parents = random.permutation(i)[: random.integers(3)]
            table = random.dirichlet(np.ones(size), tuple(self.sizes[parents]))
            self.tables.append((parents, table))
            nodes.append(sp.Table(f"d{i}", range(size), table, [f"d{p}" for p in parents]))
        for i in range(continuous):
            switches = random.permutation(discrete)[: random.integers(3)]
            parents, shape = random.permutation(i)[: random.integers(3)], self.sizes[switches]
            terms = random.normal(size=(1 + len(parents), *shape))
            sd = random.uniform(0.3, 2, tuple(shape))
            self.lines.append((switches, parents, terms, sd))
            weights = {f"x{p}": own for p, own in zip(parents, terms[1:], strict=True)}
            nodes.append(
                sp.LinearGaussian(f"x{i}", terms[0], weights, sd, [f"d{s}" for s in switches])
            )
        self.network = sp.BayesianNetwork(*(nodes[i] for i in random.permutation(len(nodes))))
        self.states = np.array(list(itertools.product(*map(range, self.sizes))))
        self._normals = list(map(self._normal, self.states))

    def given(self, case, likelihoods=None):
        """log p(case); and each discrete case's weight, means and covariance."""
        logs = np.zeros(len(self.states))
        for i, (parents, table) in enumerate(self.tables):
            logs += np.log(table[tuple(self.states[:, [*parents, i]].T)])
            logs += np.log((likelihoods or {}).get(f"d{i}", np.ones(3)))[self.states[:, i]]
            if case.get(f"d{i}") is not None:
                logs[self.states[:, i] != case[f"d{i}"]] = -np.inf
        values = np.array([case.get(f"x{i}") for i in range(len(self.lines))], float)
        found = [
            conditioned(*normal, values if log > -np.inf else values * np.nan)
            for normal, log in zip(self._normals, logs, strict=True)
        ]
        densities, means, covariances = map(np.array, zip(*found, strict=True))
        total = logsumexp(logs + densities)
        return total, np.exp(logs + densities - total), means, covariances

    def _normal(self, states):
        count = len(self.lines)
        intercepts, weights, sds = np.zeros(count), np.zeros((count, count)), np.zeros(count)
        for i, (switches, parents, terms, sd) in enumerate(self.lines):
            own = terms[(slice(None), *states[switches])]
            intercepts[i], weights[i, parents], sds[i] = (
                own[0],
                own[1:],
                sd[tuple(states[switches])],
            )
        return joint_normal(intercepts, weights, sds)


def mixed_moments(weights, means, covariances):
    centred = means - weights @ means
    return weights @ means, np.tensordot(weights, covariances, 1) + (weights * centred.T) @ centred


def gappy(network, rows, seed, share=0.5):
    frame = network.sample(rows, seed=seed).astype(object)
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share, None)
