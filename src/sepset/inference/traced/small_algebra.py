"""Cholesky factors as plain array steps, which vectorise over rows where LAPACK's do not."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

_UNROLLED = 6


def cholesky(matrix: Any, least: Any = None) -> Any:
    """Lower triangular. With `least`, each pivot is made positive and at least that."""
    size = len(matrix)
    if size > _UNROLLED:
        if least is not None:
            scales = jnp.sqrt(least)
            values, vectors = jnp.linalg.eigh(matrix / jnp.outer(scales, scales))
            vectors = scales[:, None] * vectors
            matrix = (vectors * jnp.maximum(abs(values), 1)) @ vectors.T
        return jnp.linalg.cholesky(matrix)
    columns = []
    for index in range(size):
        pivot = matrix[index, index]
        pivot = jnp.sqrt(pivot if least is None else jnp.maximum(abs(pivot), least[index]))
        below = matrix[:, index] / pivot * (np.arange(size) > index)
        columns.append(below + pivot * (np.arange(size) == index))
        matrix = matrix - jnp.outer(below, below)
    return jnp.stack(columns, axis=1)


def solve(root: Any, vector: Any, transposed: bool = False) -> Any:
    """root⁻¹ vector, or with the root transposed."""
    size = len(root)
    if size > _UNROLLED:
        return solve_triangular(root, vector, lower=True, trans=int(transposed))
    found: dict[int, Any] = {}
    for i in reversed(range(size)) if transposed else range(size):
        settled = sum((root[j, i] if transposed else root[i, j]) * x for j, x in found.items())
        found[i] = (vector[i] - settled) / root[i, i]
    return jnp.stack([found[i] for i in range(size)])


def log_determinant(root: Any) -> Any:
    return jnp.log((root * np.eye(len(root))).sum(axis=1)).sum()
