import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from native_samples import COMPLETE, GAPS, MAKERS, coin, document, every_node, numbers

import sepset as sp


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.sepset"


def reloaded(model, path):
    model.save(path)
    return sp.load(path)


def answers(model):
    """Everything that a user could compare, to the bit."""
    last = model.variables[-2]
    beliefs = model.marginals({last: model.states(last)[0]}).values()
    found = [dict(belief) for belief in beliefs], model.sample(20, seed=1).to_dict("list")
    if isinstance(model, sp.MarkovNetwork) or "point estimate" in repr(model):
        return found
    return found, [(belief.credible_interval(), belief.epistemic) for belief in beliefs]


@pytest.mark.parametrize("kind", MAKERS)
def test_a_loaded_model_answers_and_saves_the_same(kind, path):
    model = MAKERS[kind]()
    loaded = reloaded(model, path)
    first = path.read_bytes()
    assert (type(loaded), loaded) == (type(model), model)
    assert answers(loaded) == answers(model)
    loaded.save(path)
    assert path.read_bytes() == first


def test_nodes_keep_their_kind_flags_titles_and_types_of_state(path):
    def facts(network):
        return [network.about(), *((repr(n), n.latent, n.about) for n in network.nodes)]

    assert facts(reloaded(every_node(), path)) == facts(every_node())


@pytest.mark.parametrize(
    "state", ["\0", "\ud800", " a\r\n", "\U0001f600", "inf", 2**70, -0.0, 1.0, 5e-324, -np.inf]
)
def test_any_state_survives(state, path):
    network = sp.BayesianNetwork(sp.Table(f"{state}", [state, "other"], [0.5, 0.5]))
    assert repr(reloaded(network, path).nodes) == repr(network.nodes)


def test_a_noisy_or_with_many_parents_stays_small(path):
    causes = [sp.Table(f"c{i}", ["no", "yes"], [0.9, 0.1]) for i in range(200)]
    effect = sp.NoisyOr("e", ["no", "yes"], {cause.name: 0.3 for cause in causes})
    network = sp.BayesianNetwork(*causes, effect)
    assert reloaded(network, path) == network
    assert len(numbers(path, "float64")) == 200 * 2 + 401 * 3


def test_a_sampled_posterior_of_every_kind_of_node(path):
    rows = every_node().sample(12, seed=0).drop(columns="Flag")
    posterior = every_node().fit(rows, seed=0, keep_rows=True)
    loaded = reloaded(posterior, path)
    assert (loaded.diagnostics, loaded.prior) == (posterior.diagnostics, posterior.prior)
    assert answers(loaded) == answers(posterior)
    assert loaded.predict(rows).to_arrow(0.9) == posterior.predict(rows).to_arrow(0.9)


@pytest.mark.parametrize("kind", ["exact", "sampled", "point"])
def test_a_loaded_posterior_updates_the_same(kind, path):
    posterior = MAKERS[kind]()
    ours, theirs = (each.update(GAPS, seed=3) for each in (reloaded(posterior, path), posterior))
    assert (ours.diagnostics, answers(ours)) == (theirs.diagnostics, answers(theirs))


@pytest.mark.parametrize(("kind", "data"), [("exact", COMPLETE), ("sampled", GAPS)])
def test_a_loaded_posterior_leaves_rows_out_the_same(kind, data, path):
    posterior = MAKERS[kind]()
    ours, theirs = (each.leave_one_out(data) for each in (reloaded(posterior, path), posterior))
    assert ours.scores.tolist() == theirs.scores.tolist()


def test_every_part_of_a_fit_is_stored(path):
    (posterior := MAKERS["sampled"]()).save(path)
    stored = document(path)
    assert set(stored) == {"format", "version", "kind", *vars(posterior._fit)}
    mixed_only = {"tail_ess", "pareto_k", "integrated", "symmetric"}
    assert set(stored["diagnostics"]) == set(vars(posterior.diagnostics)) - mixed_only


def test_diagnostics_that_are_not_finite(path):
    fit = MAKERS["sampled"]()._fit
    diagnostics = dataclasses.replace(fit.diagnostics, r_hat=np.inf, converged=False)
    posterior = sp.Posterior(dataclasses.replace(fit, diagnostics=diagnostics))
    assert reloaded(posterior, path).diagnostics == diagnostics


def test_training_rows_are_stored_only_on_request(path):
    loaded = reloaded(coin().fit(GAPS, seed=0), path)
    assert (document(path)["rows"], len(numbers(path, "int32"))) == (None, 0)
    with pytest.raises(sp.DataError, match="keep_rows=True"):
        loaded.update(COMPLETE)
    coin().fit(COMPLETE, keep_rows=True).save(path)
    assert len(numbers(path, "int32")) == 0
    coin().fit(GAPS, seed=0, keep_rows=True).save(path)
    assert sorted(numbers(path, "int32").reshape(-1, 2).tolist()) == [[-1, 0], [-1, 1]]


def test_other_formats_take_only_a_drawing_or_a_point_estimate(tmp_path):
    with pytest.raises(sp.FormatError, match=r"a\.net would drop .* `mean_network\(\)`"):
        MAKERS["exact"]().save(tmp_path / "a.net")
    MAKERS["exact"]().save(tmp_path / "a.dot")
    point = MAKERS["point"]()
    assert reloaded(point, tmp_path / "a.bif") == point.mean_network()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.bif", "a.dot"]


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    path.write_text("earlier")
    monkeypatch.setattr("sepset.formats.native.container._header", fail)
    with pytest.raises(OSError, match="full"):
        coin().save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_loading_a_posterior_imports_neither_the_engine_nor_a_table_library(path):
    MAKERS["sampled"]().save(path)
    code = "import sys, sepset; sepset.load(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True)
    assert not {b"numba", b"pandas", b"pyarrow", b"scipy"} & set(done.stdout.split())
