"""Fits to Dask frames equal those to the same rows in one process."""

import dask
import numpy as np
import pandas as pd
import pytest
from cluster.cases import ASIA, STUDENT, assert_same_fit, divided, joined, rows_of

import sepset as sp

pytestmark = pytest.mark.usefixtures("in_turn")

PRIOR = STUDENT.uncertain(5)
COMPLETE, GAPPY = rows_of(STUDENT, 400), rows_of(STUDENT, 400, 0.2)
EDGES = [("Intelligence", "Grade"), ("Difficulty", "Grade"), ("Grade", "Letter")]
CUTS = [(), (0, 1, 1, 250, 400), range(10, 400, 10)]


@pytest.mark.parametrize("cuts", CUTS)
def test_complete_rows(cuts):
    assert_same_fit(PRIOR.fit(divided(COMPLETE, *cuts)), PRIOR.fit(COMPLETE))


@pytest.mark.parametrize("cuts", CUTS)
def test_em(cuts):
    frame = GAPPY.assign(w=np.random.default_rng(0).random(400))
    options = {"seed": 3, "method": "maximum-likelihood", "weights": "w"}
    assert_same_fit(PRIOR.fit(divided(frame, *cuts), **options), PRIOR.fit(frame, **options), 1e-12)


def test_em_with_a_latent_variable_in_several_shards():
    frame = COMPLETE.drop(columns="Intelligence")
    options = {"seed": 3, "method": "map", "latent": ["Intelligence"]}
    expected = STUDENT.uncertain(200).fit(frame, **options)
    with sp.limits(memory="64kB"), dask.config.set(scheduler="threads"):
        found = STUDENT.uncertain(200).fit(divided(frame, 100, 200), **options)
    assert_same_fit(found, expected, 1e-12)


@pytest.mark.parametrize("cuts", CUTS[1:])
def test_a_sampled_posterior_has_the_very_same_draws(cuts):
    found, expected = PRIOR.fit(divided(GAPPY, *cuts), 5, draws=40), PRIOR.fit(GAPPY, 5, draws=40)
    assert found.diagnostics == expected.diagnostics
    assert found.diagnostics.method == "gibbs"
    np.testing.assert_array_equal(found.draws(3, 0)["Grade"], expected.draws(3, 0)["Grade"])
    assert (found._fit.checksum, found._fit.rows) == (expected._fit.checksum, None)


def test_sampling_never_fetches_many_rows_in_silence(monkeypatch):
    with sp.limits(memory="200kB"), pytest.raises(sp.TooLarge, match='method="map"'):
        PRIOR.fit(divided(GAPPY, 200), draws=20)
    monkeypatch.setattr("sepset.cluster.fitting._FEW_ROWS", 0)
    with pytest.warns(RuntimeWarning, match="rows were fetched from the workers"):
        PRIOR.fit(divided(GAPPY[GAPPY.Grade.isna()].dropna(subset="Letter")[:6], 3), 0, draws=20)


def test_rows_whose_gaps_touch_only_fixed_tables_are_not_tallied():
    names = [f"X{i}" for i in range(12)]
    model = sp.BayesianNetwork(
        sp.Table("T", [0, 1], sp.Dirichlet(1.0)),
        sp.Table("Z", [0, 1], [0.5, 0.5], latent=True),
        *(sp.Table(name, [0, 1], [[0.3, 0.7], [0.6, 0.4]], ["Z"]) for name in names),
    )
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (998, 13)), None, ["T", *names])
    with sp.limits(memory="200kB"):
        for table in (frame, divided(frame, 400)):
            ones = model.fit(table).mean_network().table("T")[1]
            assert ones == pytest.approx((frame["T"].sum() + 1) / 1000)


def test_such_rows_must_still_be_possible():
    # The findings rule out one state of Z after another, so no single table objects.
    model = sp.BayesianNetwork(
        sp.Table("T", [0, 1], sp.Dirichlet(1.0)),
        sp.Table("Z", range(4), [0.25] * 4, latent=True),
        sp.Table("X", [0, 1], [[1, 0], [1, 0], [0.5, 0.5], [0.5, 0.5]], ["Z"]),
        sp.Table("Y", [0, 1], [[0.5, 0.5], [0.5, 0.5], [1, 0], [1, 0]], ["Z"]),
    )
    frame = pd.DataFrame({"T": 1, "X": [0, 1, 0, 1], "Y": [0, 0, 0, 1]})
    with pytest.raises(sp.ImpossibleEvidence, match=r"^partition 1: row 1 is impossible"):
        model.fit(divided(frame, 2))


def test_an_update_adds_to_kept_rows_and_keeps_more_only_on_request():
    options = {"method": "map", "keep_rows": True}
    first = PRIOR.fit(divided(GAPPY[:200], 50), 1, **options)
    found, expected = first.update(divided(GAPPY[200:], 70), 1), PRIOR.fit(GAPPY, 1, **options)
    assert_same_fit(found, expected, 1e-12)
    with pytest.raises(sp.DataError, match="keep_rows=True"):
        found.update(GAPPY)
    kept = first.update(divided(GAPPY[200:], 70), 1, keep_rows=True)._fit.rows
    np.testing.assert_array_equal(kept.codes, expected._fit.rows.codes)


def test_a_markov_network():
    states = {name: STUDENT.states(name) for name in ("Grade", "SAT", "Letter")}
    factors = (sp.Factor(["Grade", other], np.ones((3, 2))) for other in ("SAT", "Letter"))
    network, frame = sp.MarkovNetwork(states, *factors), GAPPY[list(states)]
    found, expected = network.fit(divided(frame, 0, 90), 0), network.fit(frame, 0)
    np.testing.assert_allclose(found.log_prob(frame), expected.log_prob(frame), atol=1e-6)


def test_learn_finds_states_in_any_partition():
    frame = COMPLETE.sort_values("Grade", ascending=False)
    assert_same_fit(sp.learn(divided(frame, 0, 5, 300), EDGES), sp.learn(frame, EDGES))


def test_categories_that_differ_between_partitions():
    frame = COMPLETE.sort_values("Grade", ascending=False)
    unknown = divided(frame, 0, 5, 300).astype("category")
    assert not unknown.Grade.cat.known
    assert_same_fit(sp.learn(unknown, EDGES), sp.learn(frame.astype("category"), EDGES))
    assert_same_fit(PRIOR.fit(unknown), PRIOR.fit(frame))


def test_declared_categories_keep_their_order():
    frame = STUDENT.sample(50, seed=0)
    assert sp.learn(divided(frame, 0, 20), EDGES).states("Intelligence") == ("low", "high")
    assert sp.learn(divided(frame[:0], 0), EDGES).states("Intelligence") == ("low", "high")


def test_types_that_differ_between_partitions():
    columns = [pd.Categorical([2, 1]), [1, 3], [2.0, None], np.array([None], object)]
    frame = joined(*(pd.DataFrame({"N": column}) for column in columns))
    assert_same_fit(sp.learn(frame, []), sp.learn({"N": [2, 1, 1, 3, 2, None, None]}, []))


def test_an_identifier_is_noticed_although_each_partition_is_short():
    frame = pd.DataFrame({"id": [f"case {i}" for i in range(30)]})
    with pytest.raises(sp.DataError, match="looks like an identifier"):
        sp.learn(divided(frame, *range(3, 30, 3)), [])


@pytest.mark.parametrize("lung", ["no", None])
def test_an_impossible_row_is_named_with_its_partition(lung):
    frame = rows_of(ASIA, 30)
    frame.loc[frame.index[23], ["tub", "lung", "either"]] = ["yes", lung, "no"]
    with pytest.raises(sp.ImpossibleEvidence, match=r"^partition 2: row 3 is impossible") as e:
        ASIA.uncertain().fit(divided(frame, 10, 20), method="map")
    assert (e.value.partition, e.value.row) == (2, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": np.ones(400)}, "must be a column's name"),
        ({"weights": "w"}, r"^partition \d: row \d+ has a gap and the weight 0.5"),
        ({"ignore": ["SAT"]}, "^'SAT' has no column"),
        ({"columns": ["a"]}, "names its own columns"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(sp.DataError, match=message):
        PRIOR.fit(divided(GAPPY.assign(w=0.5), 100), **options)


def test_work_that_needs_the_rows_here_says_so():
    posterior, frame = PRIOR.fit(COMPLETE), divided(COMPLETE, 100)
    line = sp.BayesianNetwork(sp.LinearGaussian("y", prior=sp.NormalInverseGamma()))
    for verb in (
        posterior.leave_one_out,
        posterior.joint_log_prob,
        STUDENT.predict_blocks,
        line.fit,
    ):
        with pytest.raises(sp.DataError, match=r"pass frame\.compute\(\)"):
            verb(frame)
