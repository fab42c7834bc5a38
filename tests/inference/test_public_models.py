"""Real networks against pyAgrum, and competition problems against their published answers."""

import gzip
import math

import numpy as np
import pyagrum as gum
import pytest
from public_data import DATA

import sepset as sp
from sepset.engine import batch


def names(pattern):
    """With no data there is one case, so that the skip is reported."""
    return sorted(path.name.split(".")[0] for path in DATA.glob(pattern)) or ["none"]


NETWORKS, PROBLEMS = names("networks/*.bif.gz"), names("uai/*.uai.PR")
SEARCHES = sorted(set(names("uai/map/*.uai.MAP")) - {"Grids_26"})


def sampled_cases(network, rows, share):
    frame = network.sample(rows, seed=0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) > share)
    return frame, [row.dropna().to_dict() for _, row in frame.iterrows()]


@pytest.mark.parametrize("name", NETWORKS)
def test_agreement_with_pyagrum(data, tmp_path, name):
    source, plain = data / "networks" / f"{name}.bif.gz", tmp_path / "model.bif"
    network = sp.load(source)
    if name == "child":  # pyAgrum cannot parse its state names, but reads our stand-ins.
        network.save(plain)
    else:
        plain.write_bytes(gzip.decompress(source.read_bytes()))
    peer = gum.loadBN(str(plain))
    # With less evidence, pyAgrum takes minutes on link.
    frame, cases = sampled_cases(network, 3, 0.5 if name == "link" else 0.2)
    prediction = network.predict(frame)
    for row, given in enumerate(cases):
        engine = gum.LazyPropagation(peer)
        engine.setEvidence({v: network.states(v).index(state) for v, state in given.items()})
        engine.makeInference()
        marginals = network.marginals(given)
        for variable in network.variables:
            expected = engine.posterior(variable).toarray()
            assert marginals[variable].probs == pytest.approx(expected, abs=1e-6)
            assert prediction.probs(variable)[row] == pytest.approx(expected, abs=1e-6)
        assert network.query(variable, given).probs == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", sorted(set(NETWORKS) - {"link", "munin1"}))
@pytest.mark.parametrize("plan", ["plan", "listed_plan"])
def test_the_shared_plan_agrees_with_each_cases_own(data, monkeypatch, name, plan):
    monkeypatch.setattr(batch, "_choose", lambda pattern, *_: (getattr(pattern, plan), 1.0))
    network = sp.load(data / "networks" / f"{name}.bif.gz")
    frame, cases = sampled_cases(network, 11, 0.2)
    prediction, log_probs = network.predict(frame), network.log_prob(frame)
    for row, given in enumerate(cases):
        marginals = network.marginals(given)
        np.testing.assert_allclose(
            np.concatenate([prediction.probs(variable)[row] for variable in marginals]),
            np.concatenate([belief.probs for belief in marginals.values()]),
            rtol=1e-9,
        )
        assert log_probs[row] == pytest.approx(network.log_prob(given), rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("name", PROBLEMS)
def test_published_answers(data, name):
    stem = data / "uai" / f"{name}.uai"
    network = sp.load(f"{stem}.gz")
    given = sp.load_evidence(f"{stem}.evid", network)
    log10_z = float(stem.with_suffix(".uai.PR").read_text().split()[1])
    assert network.log_partition(given) / math.log(10) == pytest.approx(log10_z, rel=1e-5)
    numbers = iter(stem.with_suffix(".uai.MAR").read_text().split()[2:])
    for belief in network.marginals(given).values():
        published = [float(next(numbers)) for _ in range(int(next(numbers)))]
        assert belief.probs == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("memory", ["4GB", "2MB"])
@pytest.mark.parametrize("name", SEARCHES)
def test_published_assignments_are_matched_or_bettered(data, name, memory):
    stem = data / "uai" / "map" / f"{name}.uai"
    network = sp.load(f"{stem}.gz")
    given = sp.load_evidence(f"{stem}.evid", network)
    codes = stem.with_suffix(".uai.MAP").read_text().split()[-len(network.variables) :]
    published = {
        v: network.states(v)[int(c)] for v, c in zip(network.variables, codes, strict=True)
    }
    with sp.limits(memory):
        ((found, score),) = network.most_probable(given)
    weight = network.log_partition(found)
    assert score == pytest.approx(weight - network.log_partition(given), rel=1e-10)
    assert weight >= network.log_partition(published) - 1e-9
