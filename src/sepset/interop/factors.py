"""Markov network factors in the form that other libraries accept."""

import numpy as np

from sepset.errors import FormatError
from sepset.model.factor import Factor
from sepset.model.undirected import UndirectedModel


def distinct_factors(model: UndirectedModel) -> list[Factor]:
    """The same product, with every variable in some scope, and no scope empty or repeated."""
    by_scope: dict[frozenset[str], list[Factor]] = {}
    for factor in model.factors:
        by_scope.setdefault(frozenset(factor.variables), []).append(factor)
    constants = by_scope.pop(frozenset(), [])
    covered = set().union(*by_scope)
    for name, variable in model.variables.items():
        if name not in covered:
            by_scope[frozenset([name])] = [Factor([name], np.ones(len(variable.states)))]
    next(iter(by_scope.values())).extend(constants)
    return [_product(*factors) for factors in by_scope.values()]


def _product(first: Factor, *others: Factor) -> Factor:
    values = first.values
    try:
        with np.errstate(over="raise", under="raise"):
            for other in others:
                axes = map(other.variables.index, first.variables if other.variables else ())
                values = values * other.values.transpose(*axes)
    except FloatingPointError:
        message = (
            f"the factors over {list(first.variables)} must be merged, but pass a float's range"
        )
        raise FormatError(message) from None
    return Factor(first.variables, values) if others else first
