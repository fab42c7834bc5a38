"""A count as a test, against sums over its values."""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy.stats import entropy, poisson

import sepset as sp

PRIOR, RATES = np.array([0.7, 0.3]), np.array([0.05, 2.0])


def test_a_count_has_its_own_chances_and_its_information():
    model = sp.BayesianNetwork(
        sp.Table("kind", ["well", "ill"], PRIOR),
        sp.Random("cells", lambda kind: dist.Poisson(jnp.asarray(RATES)[kind])),
    )
    found, joint = sp.diagnose(model, "kind"), PRIOR * poisson.pmf(np.arange(30)[:, None], RATES)
    outcomes = found.outcomes("cells")
    assert sum(outcome.probability for outcome in outcomes) > 0.99
    for count, chance, differential in outcomes:
        assert chance == pytest.approx(joint[count].sum())
        assert dict(differential)["ill"] == pytest.approx(joint[count, 1] / chance)
    truth = (entropy(joint.sum(1)) + entropy(PRIOR) - entropy(joint.ravel())) / np.log(2)
    assert abs((bits := found.information["cells"]) - truth) < 3 * bits.error < 0.1 * truth
