"""Pathfinder's full network against naive Bayes, and both learned from ever more cases.

The network is that of Heckerman, Horvitz and Nathwani (1992), from the bnlearn repository. The 53
cases of their study are not public, so all cases here are sampled from the network itself.

    python examples/pathfinder.py pathfinder.bif.gz
"""

import sys

import numpy as np
import pandas as pd

import sepset as sp

DISEASE = "Fault"
SIZES = (100, 1_000, 10_000, 100_000)
TEST_CASES = 10_000


def naive_bayes(network):
    """The same P(finding | disease), with the findings independent given the disease."""
    diseases = network.states(DISEASE)
    given_each = [network.marginals({DISEASE: disease}) for disease in diseases]
    findings = [
        sp.Table(name, network.states(name), [each[name].probs for each in given_each], [DISEASE])
        for name in network.variables
        if name != DISEASE
    ]
    return sp.BayesianNetwork(sp.Table(DISEASE, diseases, network.query(DISEASE).probs), *findings)


def learned(network, cases, **options):
    """The same graph and states, with new numbers."""
    states = {name: network.states(name) for name in network.variables}
    return sp.learn(cases, network.graph, states=states, **options)


def scores(model, cases):
    """A case that rules out every disease counts as wrong, and as ruling out the true one."""
    probs = np.nan_to_num(model.predict(cases, DISEASE, impossible="null").probs(DISEASE))
    truth = cases[DISEASE].cat.codes.to_numpy()
    of_truth = probs[np.arange(len(cases)), truth]
    with np.errstate(divide="ignore"):
        return {
            "accuracy": np.mean((probs.argmax(axis=1) == truth) & (of_truth > 0)),
            "log score": np.mean(np.log(of_truth)),
            "truth ruled out": np.mean(of_truth == 0),
        }


def models(network, sizes):
    """Counting alone gives a zero to all that was never seen; a prior leaves none."""
    graphs = {"network": network, "naive Bayes": naive_bayes(network)}
    for graph, model in graphs.items():
        yield (graph, "expert", "with zeros"), model
        yield (graph, "expert", "softened"), model.softened()
        for size in sizes:
            cases = network.sample(size, seed=size)
            yield (graph, size, "with zeros"), learned(model, cases, method="maximum-likelihood")
            yield (graph, size, "with a prior"), learned(model, cases, prior=sp.BDeu(1.0))


def study(network, sizes=SIZES, test_cases=TEST_CASES):
    cases = network.sample(test_cases, seed=0)
    rows = {key: scores(model, cases) for key, model in models(network, sizes)}
    return pd.DataFrame(rows).T.rename_axis(["graph", "numbers from", "tables"])


if __name__ == "__main__":
    print(study(sp.load(sys.argv[1])).round(3).to_string())
