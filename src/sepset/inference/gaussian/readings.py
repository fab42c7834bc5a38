"""What a solved pass says of its targets. Arrays have the rows' axis first."""

from collections.abc import Sequence

import numpy as np

from sepset.arrays import Floats
from sepset.inference.doubt import entropy
from sepset.inference.gaussian.mixtures import Mixture
from sepset.inference.gaussian.solver import Posterior, Solved
from sepset.inference.mixed import weighted
from sepset.inference.mixed.answerer import chances_summary


def moments(solved: Solved, targets: Sequence[int]) -> list[Floats]:
    """(rows, draws, targets) Means, variances under known numbers, and a Student-t's remainder."""
    wanted = [place for own in solved.continuous for place in own.wanted]
    order = np.argsort(wanted)[np.searchsorted(sorted(wanted), targets)]
    stacked = map(np.concatenate, zip(*map(_moments, solved.continuous), strict=True))
    return [np.moveaxis(array[order], 0, -1) for array in stacked]


def summarised(solved: Solved, targets: Sequence[int]) -> list[Floats]:
    """The effective draws, and then means and their aleatoric and epistemic parts.

    Those three come for all the continuous targets together, and then for each discrete scope.
    """
    weights, one = weighted.normalised(solved.logs), solved.logs.shape[1] == 1
    arrays = [np.where(weights[:, 0] > 0, np.inf, 0) if one else weighted.effective(weights)]
    if not len(targets):
        arrays += [np.zeros((len(weights), 0))] * 3
    elif one:
        arrays += [array[:, 0] * weights for array in moments(solved, targets)]
    else:
        means, noise, _ = moments(solved, targets)
        # About one draw's, so that a value which all the draws share comes back as it is.
        mean = means[:, 0] + weighted.mean(weights, means - means[:, :1])
        spread = weighted.mean(weights, (means - mean[:, None]) ** 2)
        arrays += [mean, weighted.mean(weights, noise), spread]
    for probs in solved.discrete:
        if one:
            mean = probs[:, 0] * weights
            arrays += [mean, entropy(mean), 0 * weights[:, 0]]
        else:
            arrays += chances_summary(weights, probs, False)[:3]
    return arrays


def mixture(solved: Solved, outcome: bool = True) -> Mixture:
    """For a pass with one continuous target."""
    (own,) = solved.continuous
    return Mixture.of(_weights(solved, own), own.parts, outcome)


def covariance(solved: Solved) -> Floats:
    """For a pass that took its targets jointly."""
    (own,) = solved.continuous
    weights, means, count = _weights(solved, own), own.parts.means, len(own.wanted)
    centred = means - np.einsum("rdk,trdk->tr", weights, means)[..., None, None]
    within = np.einsum("rdk,prdk->rp", weights, own.parts.noise).reshape(-1, count, count)
    return np.asarray(within + np.einsum("irdk,jrdk->rij", weights * centred, centred))


def _weights(solved: Solved, own: Posterior) -> Floats:
    return weighted.normalised(solved.logs)[..., None] * own.weights


def _moments(own: Posterior) -> tuple[Floats, Floats, Floats]:
    """(targets, rows, draws)"""
    means, (noise, doubt) = own.parts.means, own.parts.variances()
    doubt = np.zeros(noise.shape) if doubt is None else doubt
    if means.shape[-1] == 1:
        return means[..., 0], noise[..., 0], doubt[..., 0]

    def average(values: Floats) -> Floats:
        """An outcome with no weight may have an infinite variance."""
        return np.asarray((np.where(own.weights > 0, values, 0) * own.weights).sum(axis=-1))

    likeliest = np.take_along_axis(means, own.weights.argmax(axis=-1)[None, ..., None], -1)
    mean = likeliest[..., 0] + average(means - likeliest)
    return mean, average(noise + (means - mean[..., None]) ** 2), average(doubt)
