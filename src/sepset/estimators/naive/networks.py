"""Discrete naive Bayes as a Bayesian network."""

from collections.abc import Sequence

from sepset.arrays import Floats
from sepset.errors import ModelError
from sepset.estimators.naive.fitted import Fitted, Learned
from sepset.model.nodes import Table
from sepset.model.variable import State
from sepset.network import BayesianNetwork


def feature_names(learned: Learned) -> Sequence[str]:
    return learned.names or [f"x{feature}" for feature in range(learned.width)]


def as_network(
    fit: Fitted, target: str, features: Sequence[tuple[Sequence[State], Floats]]
) -> BayesianNetwork:
    """From each feature's states and pseudo-counts (classes, states).

    Rows keep what they are worth, so the network gives the same intervals too.
    """
    names = feature_names(fit.learned)
    if target in names:
        raise ModelError(f"a feature is named {target!r}; give the class another name as `target`")
    labels, (probs, experience) = fit.learned.tally.classes.tolist(), fit.classes
    nodes = [Table(target, labels, probs, experience=experience or None)]
    for name, (states, counts) in zip(names, features, strict=True):
        totals = counts.sum(axis=1)
        worth = None if fit.likelihood.known else totals
        nodes.append(Table(name, states, counts / totals[:, None], [target], experience=worth))
    return BayesianNetwork(*nodes)
