"""Rough fits to standardised rows, which say what each factor or component is to mean.

Without them each chain would turn the factors, or number the components, in its own way, and an
average over the chains would say nothing of a row's latent.
"""

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.linalg import qr

from sepset.arrays import Floats, Ints

_MOST_ROWS = 5000


def loadings(rows: Floats, factors: int) -> tuple[Floats, Ints]:
    """(columns, factors) Principal axes, turned so that each has an anchor column; and those."""
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    shared = variances[-factors:] - variances[:-factors].mean()
    triangle, order = qr((axes[:, -factors:] * np.sqrt(shared.clip(0))).T, mode="r", pivoting=True)
    triangle *= np.where(np.diag(triangle) < 0, -1, 1)[:, None]
    return triangle.T[np.argsort(order)], order[:factors]


def clusters(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """(count, columns) The means and sds of k-means clusters, in order of their first column."""
    random = np.random.default_rng(0)
    rows = rows[random.permutation(len(rows))[:_MOST_ROWS]]
    found, _ = kmeans(rows, min(count, len(rows)), seed=random)
    means = np.vstack([found, np.zeros((count - len(found), rows.shape[1]))])
    means = means[np.lexsort(means.T[::-1])]
    labels, _ = vq(rows, means)
    squares = (rows - means[labels]) ** 2
    # One row more, of the usual size, serves a cluster that has few.
    variances = [np.vstack([squares[labels == k], squares.mean(0)]).mean(0) for k in range(count)]
    return means, np.sqrt(variances)
