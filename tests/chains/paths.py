"""Every labelling of a chain, without sepset's help."""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp


def enumerated(scores, transitions, starts):
    """All the paths (paths, tokens), their log probabilities, and log Z."""
    paths = np.array(list(product(range(len(starts)), repeat=len(scores))), int)
    totals = scores[np.arange(len(scores)), paths].sum(axis=1) + starts[paths[:, :1]].sum(axis=1)
    for before, after in pairwise(paths.T):
        totals += transitions[before, after]
    log_z = logsumexp(totals)
    return paths, totals - log_z, log_z
